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

/// A row that a kernel reads: `reach` pixels beyond each end must hold `pad`.
#[derive(Clone, Copy)]
pub(super) struct Read {
    pub line: Ref,
    pub dy: i32,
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

/// What a kernel takes from memory, in the order of the lines.
fn reads(lanes: &Lanes, kernel: &Kernel) -> Vec<Read> {
    let mut taps = BTreeSet::new();
    for node in kernel.nodes.iter().map(|&at| &lanes[at]) {
        for &arg in &node.args {
            match node.op {
                Lane::Tap { dx, dy, pad } => taps.insert((arg, dy, dx == 0, pad, dx.abs())),
                _ if node.op != Lane::Unpack && kernel.nodes.contains(&arg) => false,
                _ => taps.insert((arg, 0, true, Pad::Edge, 0)),
            };
        }
    }
    let mut reads: Vec<Read> = vec![];
    for (line, dy, _, pad, reach) in taps {
        match find(&reads, line, reach, dy, pad) {
            Some(at) => reads[at].reach = reads[at].reach.max(reach),
            None => reads.push(Read {
                line,
                dy,
                reach,
                pad,
            }),
        }
    }
    reads
}

fn find(reads: &[Read], line: Ref, dx: i32, dy: i32, pad: Pad) -> Option<usize> {
    let serves = |read: &Read| read.pad == pad || (dx, dy) == (0, 0);
    reads
        .iter()
        .position(|read| (read.line, read.dy) == (line, dy) && serves(read))
}

pub(super) fn compile(lanes: &Lanes, kernel: &Kernel) -> Compiled {
    let reads = reads(lanes, kernel);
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
        code: shapes.map(|shape| body::write(lanes, kernel, &reads, shape)),
        reads,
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
