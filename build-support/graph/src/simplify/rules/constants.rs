//! Constant folding, for images that hold one value and for chains of constant operands.

use crate::Point::*;
use crate::simplify::element::has_centre;
use crate::simplify::rewriter::Rewriter;
use crate::simplify::view::{operands, pixel, point, with_constant};
use crate::{Arith, Footprint, Freia, Id, Int, Measure, Node, Op};

/// A pointwise operation on nothing but constants.
pub(super) fn constant_image(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let is_constant = |&id: &Id| {
        let value = operands(&g[id], Op::Freia(Freia::Fill)).map_or(id, |[value]| value);
        g.as_constant(value).is_some()
    };
    if !node.args.iter().all(is_constant) || node.op.describe().footprint != Footprint::Pixel {
        return None;
    }
    super::ranges::decided_value(g, node)
}

/// Without a centre, a pixel at the border may have no neighbour, and an erosion then makes it white.
pub(super) fn flat_neighbourhood(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let image = node.args[0];
    match node.op {
        _ if g[image].op != Op::Freia(Freia::Fill) => None,
        Op::Freia(Freia::Morph(_)) => has_centre(g, node.args[1]).then_some(image),
        Op::Freia(Freia::Median) => Some(image),
        Op::Freia(Freia::Convolve { .. }) => {
            let weights = &node.args[1..];
            let is_mean = weights.iter().all(|&weight| g.range(weight).low >= 0);
            (is_mean && g.range(weights[weights.len() / 2]).low > 0).then_some(image)
        }
        _ => None,
    }
}

pub(super) fn flat_measure(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let Op::Freia(Freia::Measure(measure)) = node.op else {
        return None;
    };
    let value = g.filling(node.args[0])?;
    match measure {
        Measure::Min | Measure::Max => Some(value),
        Measure::MinAt | Measure::MaxAt => Some(g.make(Op::Const(0), &[], node.ty)),
        Measure::Vol => (g.as_constant(value) == Some(0)).then_some(value),
        Measure::Sad => None,
    }
}

/// In a pointwise operation with another image, a filled image becomes a scalar operand.
pub(super) fn flat_operand(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let (_, left, right) = point(node)?;
    if g[left].ty != g[right].ty {
        return None;
    }
    let args = match g.filling(right) {
        Some(right) => [left, right],
        None => [g.filling(left)?, right],
    };
    Some(g.make(node.op, &args, node.ty))
}

pub(super) fn merged_constants(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let (second, inner, b) = with_constant(g, node)?;
    let (first, image, a) = with_constant(g, &g[inner])?;
    let signed = |op, constant: i128| {
        if matches!(op, Sub | SubSat) {
            -constant
        } else {
            constant
        }
    };
    let (up, further) = (signed(first, a), signed(second, b));
    let (sum, pixel) = (up + further, pixel(node));
    let (op, constant) = match (first, second) {
        (Add | Sub, Add | Sub) => (
            if sum < 0 { Sub } else { Add },
            sum.abs() % (1 << pixel.bits),
        ),
        // Saturating steps merge only if they go the same way: the second cannot restore what the
        // first clipped.
        (AddSat | SubSat, AddSat | SubSat) if up * further >= 0 => {
            (if sum < 0 { SubSat } else { AddSat }, sum.abs())
        }
        (Div, Div) if a > 0 && b > 0 => (Div, a * b),
        (Mul, Mul) => (Mul, a * b % (1 << pixel.bits)),
        (Inf, Inf) => (Inf, a.min(b)),
        (Sup, Sup) => (Sup, a.max(b)),
        (And, And) => (And, a & b),
        (Or, Or) => (Or, a | b),
        (Xor, Xor) => (Xor, a ^ b),
        _ => return None,
    };
    // Any divisor or saturating term this large has the same effect.
    Some(g.point_with(op, image, constant.min(Int::I32.highest())))
}

/// Two numbers in turn, of which one or both are known only at run time.
pub(super) fn merged_scalars(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let with_scalar = |node: &Node| point(node).filter(|it| g[it.2].ty.scalar().is_some());
    let (second, inner, b) = with_scalar(node)?;
    let (first, image, a) = with_scalar(&g[inner]).filter(|_| g.used_once(inner))?;
    let scalars = g.scalars();
    let merged = match (first, second) {
        (Add, Add) | (Sub, Sub) => scalars.arith(Arith::Add, a, b),
        (Add, Sub) | (Sub, Add) => scalars.arith(Arith::Sub, a, b),
        (Mul, Mul) => scalars.arith(Arith::Mul, a, b),
        (And, And) => scalars.arith(Arith::And, a, b),
        (Or, Or) => scalars.arith(Arith::Or, a, b),
        (Xor, Xor) => scalars.arith(Arith::Xor, a, b),
        (Inf, Inf) | (Sup, Sup) => {
            let is_less = scalars.arith(Arith::Lt, a, b);
            let (if_less, otherwise) = if first == Inf { (a, b) } else { (b, a) };
            scalars.select(is_less, if_less, otherwise)
        }
        _ => return None,
    };
    Some(g.make(Op::Freia(Freia::Point(first)), &[image, merged], node.ty))
}

pub(super) fn merged_thresholds(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let parts = |node: &Node| {
        let [image, low, high, binarize] = operands(node, Op::Freia(Freia::Threshold))?;
        let [low, high, binarize] = [low, high, binarize].map(|id| g.as_constant(id));
        Some((image, low?..=high?, binarize? == 1))
    };
    let (inner, second, second_binarizes) = parts(node)?;
    let (image, first, first_binarizes) = parts(&g[inner])?;
    if second_binarizes && second.contains(&0) {
        // The second threshold would accept the zeros that the first wrote for rejected pixels.
        return None;
    }
    if first_binarizes {
        let keeps_white = second.contains(&pixel(node).highest());
        return Some(if keeps_white {
            inner
        } else {
            g.fill(0, node.ty)
        });
    }
    let low = g.int32(*first.start().max(second.start()));
    let high = g.int32(*first.end().min(second.end()));
    Some(g.make(node.op, &[image, low, high, node.args[3]], node.ty))
}
