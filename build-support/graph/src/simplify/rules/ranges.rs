//! What follows from the values that operands can have, and from their order.

use crate::Point::*;
use crate::range::Range;
use crate::simplify::order::at_most;
use crate::simplify::rewriter::Rewriter;
use crate::simplify::view::{operands, pixel, point, with_constant};
use crate::{Freia, Id, Node, Op, Type};

/// An image or a scalar that can have only one value.
pub(super) fn decided_value(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let is_constant = node.op == Op::Freia(Freia::Fill) && g.as_constant(node.args[0]).is_some();
    if is_constant || node.ty == Type::Loop {
        return None;
    }
    let value = g.range_of(node).constant()?;
    Some(match node.ty {
        Type::Scalar(ty) => g.scalars().constant(ty, value),
        _ => g.fill(value, node.ty),
    })
}

/// To the other depth and back, with pixels that fit it.
pub(super) fn cast_round_trip(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let [between] = operands(node, Op::Freia(Freia::Cast))?;
    let [image] = operands(&g[between], Op::Freia(Freia::Cast))?;
    let fits = g.range(image).within(Range::of(pixel(&g[between])));
    (fits && g[image].ty == node.ty).then_some(image)
}

/// A threshold that changes no pixel. One that admits none, or whitens all, is a decided value.
pub(super) fn needless_threshold(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let [image, low, high, binarize] = operands(node, Op::Freia(Freia::Threshold))?;
    let [pixels, low, high] = [image, low, high].map(|id| g.range(id));
    // A pixel of 0 comes out the same whether it is admitted or not.
    let least = if pixels.low == 0 { 1 } else { pixels.low };
    let admits_all = low.high <= least && pixels.high <= high.low;
    (admits_all && g.as_constant(binarize) == Some(0)).then_some(image)
}

pub(super) fn needless_replace(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let [mask, image, key] = operands(node, Op::Freia(Freia::Replace))?;
    (g.range(mask).constant()? == g.range(key).constant()?).then_some(image)
}

/// One operand is known to be at most the other at every pixel.
pub(super) fn ordered_operands(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let (op @ (Inf | Sup | AbsDiff | SubSat), left, right) = point(node)? else {
        return None;
    };
    if op == SubSat {
        return (pixel(node).lowest() == 0 && at_most(g, left, right)).then(|| g.fill(0, node.ty));
    }
    let mut orders = [(left, right), (right, left)].into_iter();
    let (low, high) = orders.find(|&(low, high)| at_most(g, low, high))?;
    match op {
        AbsDiff => Some(g.make(Op::Freia(Freia::Point(SubSat)), &[high, low], node.ty)),
        // A scalar would still have to be saturated.
        _ => Some(if op == Inf { low } else { high }).filter(|&id| g[id].ty == node.ty),
    }
}

/// A mask that has every bit that a pixel can have.
pub(super) fn needless_mask(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let (And, image, mask) = with_constant(g, node)? else {
        return None;
    };
    let range = g.range(image);
    (range.low >= 0 && range.high >> mask.trailing_ones().min(32) == 0).then_some(image)
}

pub(super) fn self_division(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let [left, right] = operands(node, Op::Freia(Freia::Point(Div)))?;
    (left == right && !g.range(right).contains(0)).then(|| g.fill(1, node.ty))
}

/// A saturating operation that cannot overflow becomes the wrapping one, which other rules can
/// cancel and merge.
pub(super) fn no_saturation(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let (op @ (AddSat | SubSat), left, right) = point(node)? else {
        return None;
    };
    let exact = op
        .prim()
        .exact_range(node.ty.image()?.depth, g.range(left), g.range(right));
    let wrapping = Op::Freia(Freia::Point(if op == AddSat { Add } else { Sub }));
    let fits = exact.within(Range::of(pixel(node)));
    fits.then(|| g.make(wrapping, &node.args, node.ty))
}
