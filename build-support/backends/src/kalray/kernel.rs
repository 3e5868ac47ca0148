//! An operation of a piece as one of the chip's kernels.

use crate::device::Piece;
use freia_graph::range::Range;
use freia_graph::{Footprint, Freia, Graph, Id, Measure, Op, element};

/// Cycles of one core for a pixel. DMA takes as long as a point operation.
pub(super) const POINT_CYCLES: u64 = 1;
pub(super) const NEIGHBOURHOOD_CYCLES: u64 = 9;

pub(super) fn reads_neighbours(op: Op) -> bool {
    op.describe().footprint == Footprint::Neighbours
}

pub(super) fn cycles(op: Op) -> u64 {
    match reads_neighbours(op) {
        true => NEIGHBOURHOOD_CYCLES,
        false => POINT_CYCLES,
    }
}

pub(super) fn is_measure(op: Op) -> bool {
    matches!(op, Op::Freia(Freia::Measure(_)))
}

/// Whether a measure has coordinates.
pub(super) fn is_located(op: Op) -> bool {
    matches!(
        op,
        Op::Freia(Freia::Measure(Measure::MinAt | Measure::MaxAt))
    )
}

pub(super) fn refuses_grid(op: Op, operands: &[Range]) -> Option<String> {
    let is_hexagonal = matches!(op, Op::Freia(Freia::Morph(_))) && operands[1].high >= element::HEX;
    is_hexagonal.then(|| "has no hexagonal grid".to_owned())
}

/// The name of the FREIA operation, as in `add_const`.
pub(super) fn name(graph: &Graph, id: Id) -> String {
    let node = &graph[id];
    let name = node.op.describe().name;
    let is_scalar = |at: usize| graph[node.args[at]].ty.scalar().is_some();
    match node.op {
        Op::Freia(Freia::Point(_)) if is_scalar(0) => format!("const_{name}"),
        Op::Freia(Freia::Point(_)) if is_scalar(1) => format!("{name}_const"),
        Op::Freia(Freia::Replace) => "replace_const".to_owned(),
        Op::Freia(Freia::Fill) => "set_constant".to_owned(),
        Op::Freia(Freia::Cast) => "copy".to_owned(),
        Op::Freia(Freia::Convolve { .. }) => "convolution".to_owned(),
        Op::Freia(Freia::Morph(_)) => format!("{name}_8c"),
        Op::Freia(Freia::Measure(_)) => format!("global_{}", name.replace("_at", "_coord")),
        _ => name.to_owned(),
    }
}

/// The scalar operands that the kernel takes.
pub(super) fn scalars(graph: &Graph, id: Id) -> Vec<Id> {
    let node = &graph[id];
    match node.op {
        Op::Freia(Freia::Morph(_)) => vec![node.args[1]],
        _ => graph.scalars(id).collect(),
    }
}

/// A structuring element in C, as the mask that `se2scal` gives. A constant one has an octal digit
/// for each row.
pub(super) fn mask(piece: &Piece, element: Id) -> String {
    match piece.graph.as_constant(element) {
        Some(bits) => format!("0{:03o}", (bits as u16).reverse_bits() >> 7),
        None => format!(
            "se2scal((const int32_t[]){{{}}})",
            piece.kernel(element).join(", ")
        ),
    }
}
