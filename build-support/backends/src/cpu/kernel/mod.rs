//! A kernel as C. Its text names no line and no number, so equal loops share one function.

mod body;
mod operands;
mod timing;

use std::collections::{BTreeMap, BTreeSet};

use freia_templates::VECTOR_BYTES;

use self::timing::Shape;
use super::fuse::Kernel;
use super::lanes::{Kind, Lane, Lanes, Pad, Prim, Ref};
use super::uniform::Uniform;

/// How many rows a stage makes before the next one runs: `FR_BLOCK` in the driver.
pub(super) const BLOCK: i32 = 4;

/// What one call of a kernel makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rows {
    One,
    /// Up to a block. Each row pointer is followed by those for the further rows.
    Block,
}

impl Rows {
    fn count(self) -> i32 {
        if self == Rows::One { 1 } else { BLOCK }
    }
}

/// The `rows` of a line, from `dy` on, that a call reads. `reach` pixels beyond each end, and the
/// rows outside the image, must hold `pad`.
#[derive(Clone, Copy)]
pub(super) struct Read {
    pub line: Ref,
    pub dy: i32,
    pub rows: i32,
    pub reach: i32,
    pub pad: Pad,
}

/// A kernel's body for each size of vector.
pub(super) type Code = [String; VECTOR_BYTES.len()];

/// Its row pointers are the reads, then the products.
pub(super) struct Compiled {
    pub code: Code,
    pub reads: Vec<Read>,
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
type Tap = (Ref, Option<Pad>, i32, i32);

fn tap(line: Ref, dx: i32, dy: i32, pad: Pad) -> Tap {
    (line, ((dx, dy) != (0, 0)).then_some(pad), dy, dx.abs())
}

/// The row pointers that a kernel is given.
struct Pointers {
    count: Rows,
    reads: Vec<Read>,
    of_taps: BTreeMap<Tap, i32>,
    of_products: BTreeMap<Ref, i32>,
}

impl Pointers {
    fn new(lanes: &Lanes, kernel: &Kernel, count: Rows) -> Pointers {
        let mut taps = BTreeSet::new();
        for node in kernel.nodes.iter().map(|&at| &lanes[at]) {
            for &arg in &node.args {
                match node.op {
                    Lane::Tap { dx, dy, pad } => taps.insert(tap(arg, dx, dy, pad)),
                    _ if node.op != Lane::Unpack && kernel.nodes.contains(&arg) => false,
                    _ => taps.insert(tap(arg, 0, 0, Pad::Edge)),
                };
            }
        }
        // Taps on rows that are near each other share their pointers.
        let mut taps = Vec::from_iter(taps);
        taps.sort_by_key(|&(line, pad, ..)| (line, pad.is_none()));
        let (mut reads, mut places) = (Vec::<Read>::new(), vec![]);
        for &(line, pad, dy, reach) in &taps {
            let serves = |read: &Read| {
                (read.line, read.pad) == (line, pad.unwrap_or(read.pad))
                    && (read.dy..read.dy + read.rows).contains(&dy)
            };
            let at = reads.iter().position(serves).unwrap_or_else(|| {
                let (rows, pad) = (0, pad.unwrap_or(Pad::Edge));
                reads.push(Read {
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

pub(super) fn compile(lanes: &Lanes, kernel: &Kernel, count: Rows) -> Compiled {
    let pointers = Pointers::new(lanes, kernel, count);
    let scalars = kernel.nodes.iter().filter_map(|&at| lanes.uniform(at));
    let scalars = scalars
        .filter(|value| !is_literal(value))
        .cloned()
        .collect();
    let kinds = kernel.nodes.iter().flat_map(|&at| {
        let operands = lanes[at].args.iter().copied();
        operands.chain([at]).map(|at| lanes[at].kind)
    });
    let narrowest = kinds
        .filter(|&kind| kind != Kind::Bit)
        .min()
        .unwrap_or(Kind::Bit);
    let shapes = VECTOR_BYTES.map(|bytes| Shape { bytes, narrowest });
    Compiled {
        code: shapes.map(|shape| body::write(lanes, kernel, &pointers, shape)),
        reads: pointers.reads,
        scalars,
        halo: halo(lanes, kernel),
    }
}

fn halo(lanes: &Lanes, kernel: &Kernel) -> i32 {
    let mut halos = BTreeMap::new();
    for &at in &kernel.nodes {
        let before = lanes[at].args.iter().filter_map(|arg| halos.get(arg)).max();
        let own = match lanes[at].op {
            Lane::Slide { dx, .. } => dx.abs(),
            _ => 0,
        };
        halos.insert(at, before.unwrap_or(&0) + own);
    }
    halos.into_values().max().unwrap_or(0)
}

/// The name of the lane operation in the templates, for operands of this kind.
fn name(prim: Prim, kind: Kind) -> String {
    let (stem, typed) = match prim {
        Prim::And => ("and", false),
        Prim::Or => ("or", false),
        Prim::Xor => ("xor", false),
        Prim::AndNot => ("andnot", false),
        Prim::Add => ("add", true),
        Prim::Sub => ("sub", true),
        Prim::Mul => ("mul", true),
        Prim::AddSat => ("addsat", true),
        Prim::SubSat => ("subsat", true),
        Prim::Min => ("min", true),
        Prim::Max => ("max", true),
        Prim::Eq => ("eq", true),
        Prim::Gt => ("gt", true),
        Prim::Ge => ("ge", true),
        Prim::Log2 => ("log2", true),
        Prim::MulHigh => ("mulhi", true),
        Prim::MulHighUnsigned => ("mulhi_u16", false),
        Prim::Shr(_) => ("shr", true),
        Prim::ShrUnsigned(_) => ("shr_u16", false),
        Prim::Scale => ("scale", false),
        Prim::DivSmall => ("div_small", false),
        Prim::DivLarge => ("div_large", false),
        Prim::Widen => ("widen", true),
        Prim::WidenTruth => ("widen_mask", false),
        Prim::Narrow => ("narrow", true),
        Prim::NarrowTruth => ("narrow_mask", false),
    };
    if typed {
        format!("{stem}_{}", kind.suffix())
    } else {
        stem.to_owned()
    }
}
