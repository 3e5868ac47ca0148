//! The kernels that the driver's own stages call, in the order and with the rows it expects.

use super::fuse::RowKernel;
use super::kernel::{self, CompiledKernel, GROUP, KernelCode, KernelRows, Orders, Ports, Widening};
use super::lanes::{DriverStage, LaneId, LaneOp, LaneType, Lanes, RowSource, Simd};
use super::uniform::Uniform;
use freia_graph::{Combine, Morph, element};
use freia_templates::CpuKernel;

/// How the driver calls a kernel of its own.
pub(super) struct DriverKernel<'a> {
    pub rows: KernelRows,
    /// How many of its operands, and then of its results, each port has. Any further port has one.
    pub port_sizes: &'a [usize],
}

/// For `fr_apply`.
const ONE_ROW: DriverKernel = DriverKernel {
    rows: KernelRows::One,
    port_sizes: &[16],
};
const BLOCK: DriverKernel = DriverKernel {
    rows: KernelRows::Block(1),
    port_sizes: &[],
};

impl DriverKernel<'_> {
    /// A kernel that reads a row of each type and writes what `build` makes of them.
    pub fn compile(
        &self,
        types: &[LaneType],
        build: impl FnOnce(&mut Lanes, &[LaneId]) -> Vec<LaneId>,
    ) -> CompiledKernel {
        let mut lanes = Lanes::default();
        let source = |(view, &ty)| lanes.add(LaneOp::Source(RowSource::View(view)), &[], ty);
        let rows: Vec<LaneId> = types.iter().enumerate().map(source).collect();
        let mut kernel = RowKernel::default();
        for (view, value) in build(&mut lanes, &rows).into_iter().enumerate() {
            let is_sink = lanes[value].is_sink();
            let write =
                |lanes: &mut Lanes| lanes.add(LaneOp::Write(view), &[value], lanes[value].ty);
            kernel
                .products
                .insert(if is_sink { value } else { write(&mut lanes) });
        }
        let live = lanes.live();
        kernel.nodes = (rows.len()..lanes.len()).filter(|&at| live[at]).collect();
        let sizes = || {
            self.port_sizes
                .iter()
                .copied()
                .chain(std::iter::repeat(1))
                .enumerate()
        };
        let places =
            || sizes().flat_map(|(port, size)| (0..size as i32).map(move |row| (port, row)));
        let ports = Ports::new(&lanes, &kernel, self.rows)
            .moved(|at| places().nth(at).expect("they never end"));
        kernel::compile(&lanes, &Orders::default(), &kernel, &ports)
    }

    fn code(
        &self,
        types: &[LaneType],
        build: impl FnOnce(&mut Lanes, &[LaneId]) -> Vec<LaneId>,
    ) -> KernelCode {
        self.compile(types, build).code
    }
}

fn extreme(op: Simd, ty: LaneType, arity: usize) -> KernelCode {
    BLOCK.code(&vec![ty; arity], |lanes, rows| {
        Vec::from_iter(
            rows.iter()
                .copied()
                .reduce(|best, row| lanes.apply(op, best, row)),
        )
    })
}

fn extremes(op: Simd, ty: LaneType, arities: &[usize]) -> Vec<KernelCode> {
    let column = ONE_ROW.code(&[ty; 3], |lanes, rows| {
        let start = lanes.apply(op, rows[0], rows[1]);
        vec![rows[0], start, lanes.apply(op, start, rows[2])]
    });
    let of_taps = arities.iter().map(|&arity| extreme(op, ty, arity));
    [column].into_iter().chain(of_taps).collect()
}

/// The medians of 3×3 for a group of rows, which share the sorting of each row of taps. There is a port for each
/// column of taps.
fn square_median(ty: LaneType) -> KernelCode {
    const ROWS: usize = GROUP as usize + 2;
    let kernel = DriverKernel {
        rows: KernelRows::Groups,
        port_sizes: &[ROWS, ROWS, ROWS, GROUP as usize],
    };
    kernel.code(&[ty; 3 * ROWS], |lanes, taps| {
        let mut sorted = vec![];
        let mut medians = vec![];
        for row in 0..ROWS {
            sorted.push(lanes.sorted(&[0, 1, 2].map(|column| vec![taps[column * ROWS + row]])));
            medians.extend(sorted.last_chunk::<3>().map(|it| lanes.median_of_nine(it)));
        }
        medians
    })
}

/// Stands for a number that the driver passes. A kernel takes them in the order of their first use.
fn passed(name: &str) -> Uniform {
    Uniform::new(name.to_owned(), LaneType::I32.range())
}

/// Adds three taps, each times its weight, to a row of sums.
fn accumulate(ty: LaneType, [multiply, add]: [Simd; 2]) -> KernelCode {
    ONE_ROW.code(&[ty, ty, ty, LaneType::I32], |lanes, rows| {
        let add = |sum, tap: usize| {
            let wide = lanes.resize(rows[tap], LaneType::I32);
            let product = lanes.with(multiply, wide, passed(&format!("weight{tap}")));
            lanes.apply(add, sum, product)
        };
        vec![(0..3).fold(rows[3], add)]
    })
}

/// The median is found a bit at a time. The first kernel counts which of three taps reach the
/// bits found so far plus the next; the second adds that bit where enough did.
fn radix_select(ty: LaneType, has_few_taps: bool) -> Vec<KernelCode> {
    let counts = if has_few_taps {
        ty
    } else {
        ty.max(LaneType::I16)
    };
    let compare = if ty == LaneType::U8 {
        Simd::Ge
    } else {
        Simd::Gt
    };
    let count = ONE_ROW.code(&[ty, ty, ty, counts, ty], |lanes, rows| {
        let level = lanes.with(Simd::Add, rows[4], passed("margin"));
        let count = |count, tap: usize| {
            let exceeds = lanes.apply(compare, rows[tap], level);
            let minus_one = lanes.resize_mask(exceeds, counts);
            lanes.apply(Simd::Sub, count, minus_one)
        };
        vec![(0..3).fold(rows[3], count)]
    });
    let decide = ONE_ROW.code(&[counts, ty], |lanes, rows| {
        let enough = lanes.splat(counts, passed("enough"));
        let highest = lanes.apply(Simd::Max, rows[0], enough);
        let is_enough = lanes.apply(Simd::Eq, highest, rows[0]);
        let is_enough = lanes.resize_mask(is_enough, ty);
        let bit = lanes.with(Simd::And, is_enough, passed("bit"));
        vec![lanes.apply(Simd::Add, rows[1], bit)]
    });
    vec![count, decide]
}

fn grid(
    combine: Combine,
    on_floats: bool,
    has_few_taps: bool,
    [ty, to]: [LaneType; 2],
) -> Vec<KernelCode> {
    match combine {
        Combine::Extreme(morph) if ty == LaneType::Bit => vec![
            CpuKernel::BitRuns {
                erodes: morph == Morph::Erode,
            }
            .render(1, 1),
        ],
        Combine::Extreme(morph) => vec![extreme(ty.extreme(morph), ty, 4)],
        Combine::Median => radix_select(ty, has_few_taps),
        Combine::Sum if on_floats => vec![accumulate(ty, [Simd::FloatMul, Simd::FloatAdd])],
        Combine::Sum => vec![accumulate(ty, [Simd::Mul, Simd::Add])],
        Combine::Mean => {
            let wide = LaneType::I32;
            let divide = |op| {
                BLOCK.code(&[wide; 2], |lanes, rows| {
                    let quotient = lanes.apply(op, rows[0], rows[1]);
                    vec![lanes.resize(quotient, to)]
                })
            };
            let sums =
                [CpuKernel::Dots, CpuKernel::Box { by_parity: false }].map(|it| it.render(16, 32));
            sums.into_iter()
                .chain([Simd::DivSmall, Simd::DivLarge].map(divide))
                .collect()
        }
    }
}

/// `ty` is that of the stage's operand, and `to` and `order` those of its result.
pub(super) fn kernels(
    stage: DriverStage,
    [ty, to]: [LaneType; 2],
    order: Option<Widening>,
    scalars: &[Uniform],
) -> Vec<KernelCode> {
    match stage {
        DriverStage::Steps(morph) => {
            // Elements of up to four entries, and the square, never take more than four taps.
            let small = |element: i128| element.count_ones() <= 4 || element == element::CONNEX_8;
            let arities = if scalars[0].constant().is_some_and(small) {
                2
            } else {
                4
            };
            extremes(ty.extreme(morph), ty, &[3, 4, 7, 9][..arities])
        }
        DriverStage::ElementMedian => {
            let any = ONE_ROW.code(&[ty; 9], |lanes, rows| vec![lanes.median(rows.to_vec())]);
            let may_be_square = scalars[0].constant().is_none_or(|it| it & 0o777 == 0o777);
            Vec::from_iter(
                [any]
                    .into_iter()
                    .chain(may_be_square.then(|| square_median(ty))),
            )
        }
        DriverStage::Grid {
            combine,
            on_floats,
            has_few_taps,
            ..
        } => grid(combine, on_floats, has_few_taps, [ty, to]),
        DriverStage::Box(_) => vec![
            CpuKernel::Box {
                by_parity: order.is_some(),
            }
            .render(ty.bits(), to.bits()),
        ],
        DriverStage::Dots(_) => vec![CpuKernel::Dots.render(ty.bits(), to.bits())],
        DriverStage::Locate(fold, _) => {
            vec![ONE_ROW.code(&[ty], |lanes, rows| {
                vec![lanes.add(LaneOp::Total(fold, 0), rows, ty)]
            })]
        }
        DriverStage::Histogram(_) => vec![],
    }
}
