//! The kernels that the driver's own stages call, in the order and with the rows it expects.

use super::fuse::RowKernel;
use super::kernel::{self, KernelCode, KernelRows};
use super::lanes::{DriverStage, LaneId, LaneOp, LaneType, Lanes, RowSource, Simd, Term};
use super::uniform::Uniform;
use freia_graph::{Border, Combine, element};
use freia_templates::CpuKernel;

/// A kernel that reads a row of each type and writes what `build` makes of them.
pub(super) fn over_rows(
    types: &[LaneType],
    count: KernelRows,
    build: impl FnOnce(&mut Lanes, &[LaneId]) -> Vec<LaneId>,
) -> KernelCode {
    let mut lanes = Lanes::default();
    let source = |(view, &ty)| lanes.add(LaneOp::Source(RowSource::View(view)), &[], ty);
    let rows: Vec<LaneId> = types.iter().enumerate().map(source).collect();
    let mut kernel = RowKernel::default();
    for (view, value) in build(&mut lanes, &rows).into_iter().enumerate() {
        let is_sink = lanes[value].is_sink();
        let write = |lanes: &mut Lanes| lanes.add(LaneOp::Write(view), &[value], lanes[value].ty);
        kernel
            .products
            .insert(if is_sink { value } else { write(&mut lanes) });
    }
    let live = lanes.live();
    kernel.nodes = (rows.len()..lanes.len()).filter(|&at| live[at]).collect();
    kernel::compile(&lanes, &kernel, count).code
}

fn extreme(op: Simd, ty: LaneType, arity: usize) -> KernelCode {
    over_rows(&vec![ty; arity], KernelRows::Block, |lanes, rows| {
        Vec::from_iter(
            rows.iter()
                .copied()
                .reduce(|best, row| lanes.apply(op, best, row)),
        )
    })
}

fn extremes(op: Simd, ty: LaneType, arities: &[usize]) -> Vec<KernelCode> {
    let column = over_rows(&[ty; 3], KernelRows::One, |lanes, rows| {
        let start = lanes.apply(op, rows[0], rows[1]);
        vec![rows[0], start, lanes.apply(op, start, rows[2])]
    });
    let of_taps = arities.iter().map(|&arity| extreme(op, ty, arity));
    [column].into_iter().chain(of_taps).collect()
}

/// Stands for a number that the driver passes. A kernel takes them in the order of their first use.
fn passed(name: &str) -> Uniform {
    Uniform::new(name.to_owned(), LaneType::I32.range())
}

/// Adds three taps, each times its weight, to a row of sums.
fn accumulate(ty: LaneType, [multiply, add]: [Simd; 2]) -> KernelCode {
    over_rows(
        &[ty, ty, ty, LaneType::I32],
        KernelRows::One,
        |lanes, rows| {
            let add = |sum, tap: usize| {
                let wide = lanes.resize(rows[tap], LaneType::I32);
                let product = lanes.with(multiply, wide, passed(&format!("weight{tap}")));
                lanes.apply(add, sum, product)
            };
            vec![(0..3).fold(rows[3], add)]
        },
    )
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
    let count = over_rows(&[ty, ty, ty, counts, ty], KernelRows::One, |lanes, rows| {
        let level = lanes.with(Simd::Add, rows[4], passed("margin"));
        let count = |count, tap: usize| {
            let exceeds = lanes.apply(compare, rows[tap], level);
            let minus_one = lanes.resize_mask(exceeds, counts);
            lanes.apply(Simd::Sub, count, minus_one)
        };
        vec![(0..3).fold(rows[3], count)]
    });
    let decide = over_rows(&[counts, ty], KernelRows::One, |lanes, rows| {
        let enough = lanes.splat(counts, passed("enough"));
        let highest = lanes.apply(Simd::Max, rows[0], enough);
        let is_enough = lanes.apply(Simd::Eq, highest, rows[0]);
        let is_enough = lanes.resize_mask(is_enough, ty);
        let bit = lanes.with(Simd::And, is_enough, passed("bit"));
        vec![lanes.apply(Simd::Add, rows[1], bit)]
    });
    vec![count, decide]
}

/// The extreme of four rows of bits, each from a place within its first byte.
fn extreme_of_bits(op: Simd) -> KernelCode {
    let ty = LaneType::Bit;
    over_rows(&[ty; 4], KernelRows::Block, |lanes, rows| {
        let taps = Vec::from_iter(rows.iter().map(|&row| {
            let next = lanes.tap(row, 8, 0, Border::Replicate);
            let shift = lanes.splat(ty, passed(&format!("shift{row}")));
            lanes.add(LaneOp::Simd(Simd::Funnel), &[row, next, shift], ty)
        }));
        Vec::from_iter(
            taps.into_iter()
                .reduce(|best, tap| lanes.apply(op, best, tap)),
        )
    })
}

/// Adds one row to a row of sums, and takes another away.
fn running_sum(from: LaneType, to: LaneType) -> KernelCode {
    over_rows(&[from, from, to], KernelRows::One, |lanes, rows| {
        let term = |(&node, weight): (&LaneId, i128)| {
            let range = lanes[node].ty.range();
            Term {
                node,
                range,
                weight,
            }
        };
        let terms = rows.iter().zip([1, -1, 1]).map(term).collect();
        vec![lanes.sum(terms, to)]
    })
}

fn grid(combine: Combine, on_floats: bool, has_few_taps: bool, ty: LaneType) -> Vec<KernelCode> {
    match combine {
        Combine::Extreme(morph) if ty == LaneType::Bit => vec![extreme_of_bits(ty.extreme(morph))],
        Combine::Extreme(morph) => vec![extreme(ty.extreme(morph), ty, 4)],
        Combine::Median => radix_select(ty, has_few_taps),
        Combine::Sum if on_floats => vec![accumulate(ty, [Simd::FloatMul, Simd::FloatAdd])],
        Combine::Sum => vec![accumulate(ty, [Simd::Mul, Simd::Add])],
        Combine::Mean => {
            let divide = over_rows(&[LaneType::I32; 2], KernelRows::One, |lanes, rows| {
                let quotient = lanes.apply(Simd::DivLarge, rows[0], rows[1]);
                vec![lanes.resize(quotient, ty)]
            });
            vec![accumulate(ty, [Simd::Mul, Simd::Add]), divide]
        }
    }
}

/// `ty` is that of the stage's operand, and `to` that of its result.
pub(super) fn kernels(
    stage: DriverStage,
    [ty, to]: [LaneType; 2],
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
            extremes(ty.extreme(morph), ty, &[2, 4, 7, 9][..arities])
        }
        DriverStage::ElementMedian => {
            vec![over_rows(&[ty; 9], KernelRows::One, |lanes, rows| {
                vec![lanes.median(rows.to_vec())]
            })]
        }
        DriverStage::Grid {
            combine,
            on_floats,
            has_few_taps,
            ..
        } => grid(combine, on_floats, has_few_taps, ty),
        DriverStage::Box {
            is_column: true, ..
        } => vec![running_sum(ty, to)],
        DriverStage::Box { .. } => vec![CpuKernel::BoxRow.render(ty.bits(), to.bits())],
        DriverStage::Dots(_) => vec![CpuKernel::Dots.render(ty.bits(), to.bits())],
        DriverStage::Locate(fold, _) => {
            vec![over_rows(&[ty; 2], KernelRows::One, |lanes, rows| {
                let counted = lanes.apply(fold.masking(ty).0, rows[0], rows[1]);
                vec![lanes.add(LaneOp::Total(fold, 0), &[counted], ty)]
            })]
        }
        DriverStage::Histogram(_) => vec![],
    }
}
