//! A kernel as C. Its text names no line and no number, so equal loops share one function.

mod body;
mod operands;
mod order;
mod timing;

use std::collections::{BTreeMap, BTreeSet};

use freia_templates::VECTOR_BYTES;

use self::timing::VectorShape;
use super::fuse::RowKernel;
use super::lanes::{LaneId, LaneOp, LaneType, Lanes, Simd};
use super::uniform::Uniform;
use freia_graph::Border;

/// How many rows a stage makes before the next one runs: `FR_BLOCK` in the driver.
pub(super) const BLOCK: i32 = 4;

/// What one call of a kernel makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum KernelRows {
    One,
    /// Up to a block. Each row pointer is followed by those for the further rows.
    Block,
}

impl KernelRows {
    fn count(self) -> i32 {
        if self == KernelRows::One { 1 } else { BLOCK }
    }
}

/// The `rows` of a line, from `dy` on, that a call reads. `reach` pixels beyond each end, and the
/// rows outside the image, must hold `pad`.
#[derive(Clone, Copy)]
pub(super) struct LineRead {
    pub line: LaneId,
    pub dy: i32,
    pub rows: i32,
    pub reach: i32,
    pub pad: Border,
}

/// A kernel's body for each size of vector.
pub(super) type KernelCode = [String; VECTOR_BYTES.len()];

/// Its row pointers are the reads, then the products.
pub(super) struct CompiledKernel {
    pub code: KernelCode,
    pub reads: Vec<LineRead>,
    pub scalars: Vec<Uniform>,
    /// How far it slides a pixel sideways.
    pub halo: i32,
}

/// Splats that cost less to make than to pass.
fn is_literal(value: &Uniform) -> bool {
    matches!(value.constant(), Some(0 | -1))
}

/// A line, its padding, the offset of a row, and how far sideways the row is read. The pixel's own
/// place needs no padding.
type TapKey = (LaneId, Option<Border>, i32, i32);

fn tap(line: LaneId, dx: i32, dy: i32, pad: Border) -> TapKey {
    (line, ((dx, dy) != (0, 0)).then_some(pad), dy, dx.abs())
}

/// The row pointers that a kernel is given.
struct Pointers {
    count: KernelRows,
    reads: Vec<LineRead>,
    of_taps: BTreeMap<TapKey, i32>,
    of_products: BTreeMap<LaneId, i32>,
}

impl Pointers {
    fn new(lanes: &Lanes, kernel: &RowKernel, count: KernelRows) -> Pointers {
        let mut taps = BTreeSet::new();
        for node in kernel.nodes.iter().map(|&at| &lanes[at]) {
            for &arg in &node.args {
                match node.op {
                    LaneOp::Tap { dx, dy, pad } => taps.insert(tap(arg, dx, dy, pad)),
                    _ if node.op != LaneOp::Unpack && kernel.nodes.contains(&arg) => false,
                    _ => taps.insert(tap(arg, 0, 0, Border::Replicate)),
                };
            }
        }
        // Taps on rows that are near each other share their pointers.
        let mut taps = Vec::from_iter(taps);
        taps.sort_by_key(|&(line, pad, ..)| (line, pad.is_none()));
        let (mut reads, mut places) = (Vec::<LineRead>::new(), vec![]);
        for &(line, pad, dy, reach) in &taps {
            let serves = |read: &LineRead| {
                (read.line, read.pad) == (line, pad.unwrap_or(read.pad))
                    && (read.dy..read.dy + read.rows).contains(&dy)
            };
            let at = reads.iter().position(serves).unwrap_or_else(|| {
                let (rows, pad) = (0, pad.unwrap_or(Border::Replicate));
                reads.push(LineRead {
                    line,
                    dy,
                    rows,
                    reach,
                    pad,
                });
                reads.len() - 1
            });
            let read = &mut reads[at];
            read.rows = read.rows.max(dy - read.dy + count.count());
            read.reach = read.reach.max(reach);
            places.push((at, dy - read.dy));
        }
        let start = |at: usize| reads[..at].iter().map(|read| read.rows).sum::<i32>();
        let places = places.into_iter().map(|(at, row)| start(at) + row);
        let products = (start(reads.len())..).step_by(count.count() as usize);
        Pointers {
            count,
            of_taps: taps.into_iter().zip(places).collect(),
            of_products: kernel.products.iter().copied().zip(products).collect(),
            reads,
        }
    }
}

pub(super) fn compile(lanes: &Lanes, kernel: &RowKernel, count: KernelRows) -> CompiledKernel {
    let pointers = Pointers::new(lanes, kernel, count);
    let scalars = kernel.nodes.iter().filter_map(|&at| lanes.uniform(at));
    let scalars = scalars
        .filter(|value| !is_literal(value))
        .cloned()
        .collect();
    let types = kernel.nodes.iter().flat_map(|&at| {
        let operands = lanes[at].args.iter().copied();
        operands.chain([at]).map(|at| lanes[at].ty)
    });
    let narrowest = types
        .filter(|&ty| ty != LaneType::Bit)
        .min()
        .unwrap_or(LaneType::Bit);
    let shapes = VECTOR_BYTES.map(|bytes| VectorShape { bytes, narrowest });
    CompiledKernel {
        code: shapes.map(|shape| body::write(lanes, kernel, &pointers, shape)),
        reads: pointers.reads,
        scalars,
        halo: halo(lanes, kernel),
    }
}

fn halo(lanes: &Lanes, kernel: &RowKernel) -> i32 {
    let mut halos = BTreeMap::new();
    for &at in &kernel.nodes {
        let before = lanes[at].args.iter().filter_map(|arg| halos.get(arg)).max();
        let own = match lanes[at].op {
            LaneOp::Slide { dx, .. } => dx.abs(),
            _ => 0,
        };
        halos.insert(at, before.unwrap_or(&0) + own);
    }
    halos.into_values().max().unwrap_or(0)
}

/// The name of the lane operation in the templates, for operands of this type.
fn name(op: Simd, ty: LaneType) -> String {
    let (stem, typed) = match op {
        Simd::And => ("and", false),
        Simd::Or => ("or", false),
        Simd::Xor => ("xor", false),
        Simd::AndNot => ("andnot", false),
        Simd::Select => ("blend", false),
        Simd::Add => ("add", true),
        Simd::Sub => ("sub", true),
        Simd::Mul => ("mul", true),
        Simd::AddSat => ("addsat", true),
        Simd::SubSat => ("subsat", true),
        Simd::Min => ("min", true),
        Simd::Max => ("max", true),
        Simd::Eq => ("eq", true),
        Simd::Gt => ("gt", true),
        Simd::Ge => ("ge", true),
        Simd::Log2 => ("log2", true),
        Simd::MulHigh => ("mulhi", true),
        Simd::MulHighUnsigned => ("mulhi_u16", false),
        Simd::Shr(_) => ("shr", true),
        Simd::ShrUnsigned(_) => ("shr_u16", false),
        Simd::ShrBy => ("shr_by", false),
        Simd::Funnel => ("funnel", false),
        Simd::Dot(_) => ("dot", true),
        Simd::WidenUnsigned => ("widen_u16", false),
        Simd::FloatDiv => ("div_f32", false),
        Simd::Scale => ("scale", false),
        Simd::DivSmall => ("div_small", false),
        Simd::DivLarge => ("div_large", false),
        Simd::Widen => ("widen", true),
        Simd::WidenMask => ("widen_mask", false),
        Simd::Narrow => ("narrow", true),
        Simd::NarrowMask => ("narrow_mask", false),
        Simd::ToFloat => ("to_f32", false),
        Simd::Round => ("round_f32", false),
        Simd::Truncate => ("truncate_f32", false),
        Simd::FloatAdd => ("add_f32", false),
        Simd::FloatSub => ("sub_f32", false),
        Simd::FloatMul => ("mul_f32", false),
        Simd::Fma => ("fma_f32", false),
        Simd::Sqrt => ("sqrt_f32", false),
        Simd::FloatGt => ("gt_f32", false),
        Simd::FloatEq => ("eq_f32", false),
        Simd::FloatMin => ("min_f32", false),
        Simd::FloatMax => ("max_f32", false),
    };
    if typed {
        format!("{stem}_{}", ty.suffix())
    } else {
        stem.to_owned()
    }
}
