//! Identities of pointwise operations that hold for every pixel.

use crate::Point::*;
use crate::simplify::rewriter::Rewriter;
use crate::simplify::view::{Steps, operands, pixel, point, steps, with_constant};
use crate::{Freia, Id, Measure, Node, Op};

pub(super) fn neutral_constant(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let (op, image, constant) = with_constant(g, node)?;
    let pixel = pixel(node);
    let wraps_to = |value: i128| pixel.convert(constant - value) == 0;
    let is_neutral = match op {
        Add | Sub | Or | Xor => wraps_to(0),
        Mul => wraps_to(1),
        And => wraps_to(-1),
        AddSat | SubSat => constant == 0,
        Div => constant == 1,
        Inf => constant >= pixel.highest(),
        Sup => constant <= pixel.lowest(),
        AbsDiff => false,
    };
    is_neutral.then_some(image)
}

pub(super) fn absorbing_constant(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let (op, _, constant) = with_constant(g, node)?;
    let pixel = pixel(node);
    let value = match op {
        Mul | And if pixel.convert(constant) == 0 => 0,
        Or if pixel.convert(constant + 1) == 0 => pixel.convert(-1),
        Div if constant == 0 => pixel.highest(),
        Inf if constant <= pixel.lowest() => pixel.lowest(),
        Sup if constant >= pixel.highest() => pixel.highest(),
        _ => return None,
    };
    Some(g.fill(value, node.ty))
}

/// Not `x / x`, which is the greatest pixel where `x` is 0.
pub(super) fn same_operands(g: &mut Rewriter, node: &Node) -> Option<Id> {
    match (node.op, &node.args[..]) {
        (_, [left, right]) if left != right => None,
        (Op::Freia(Freia::Point(Inf | Sup | And | Or)), &[image, _]) => Some(image),
        (Op::Freia(Freia::Point(Sub | SubSat | AbsDiff | Xor)), _) => Some(g.fill(0, node.ty)),
        (Op::Freia(Freia::Measure(Measure::Sad)), _) => Some(g.make(Op::Const(0), &[], node.ty)),
        _ => None,
    }
}

pub(super) fn double_not(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let [inner] = operands(node, Op::Freia(Freia::Not))?;
    operands(&g[inner], Op::Freia(Freia::Not)).map(|[image]| image)
}

fn dual(op: Op) -> Option<Op> {
    Some(Op::Freia(Freia::Point(match op {
        Op::Freia(Freia::Point(Inf)) => Sup,
        Op::Freia(Freia::Point(Sup)) => Inf,
        Op::Freia(Freia::Point(And)) => Or,
        Op::Freia(Freia::Point(Or)) => And,
        _ => return None,
    })))
}

/// `x & (x & y)` is `x & y`, and `x & (x | y)` is `x`. So for `|`, `inf` and `sup`.
pub(super) fn absorption(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let (dual, (_, left, right)) = (dual(node.op)?, point(node)?);
    let absorb = |(shared, inner): (Id, Id)| match g[inner].op {
        _ if !g[inner].args.contains(&shared) => None,
        op if op == node.op => Some(inner),
        op => (op == dual && g[shared].ty == node.ty).then_some(shared),
    };
    [(left, right), (right, left)].into_iter().find_map(absorb)
}

/// Wrapping arithmetic can be undone. Saturating arithmetic cannot.
pub(super) fn cancellation(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let (op, left, right) = point(node)?;
    let undo = |inner: Id, undone: Id, inner_is_left: bool| match (op, point(&g[inner])?) {
        (Sub, (Add, a, b)) if inner_is_left => other(a, b, undone),
        (Sub, (Sub, a, b)) if !inner_is_left && a == undone => Some(b),
        (Add, (Sub, a, b)) if b == undone => Some(a),
        (Xor, (Xor, a, b)) => other(a, b, undone),
        _ => None,
    };
    let rest = undo(left, right, true).or_else(|| undo(right, left, false))?;
    Some(g.as_image(rest, node.ty))
}

fn other(a: Id, b: Id, one: Id) -> Option<Id> {
    (a == one).then_some(b).or((b == one).then_some(a))
}

/// De Morgan's laws. `not` reverses the order of pixels, so they hold for morphology as well.
pub(super) fn duality(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let [inner] = operands(node, Op::Freia(Freia::Not)).filter(|&[inner]| g.used_once(inner))?;
    let negated = |id: Id| operands(&g[id], Op::Freia(Freia::Not)).map(|[image]| image);
    if let Some(steps) = steps(&g[inner]) {
        let (morph, image) = (steps.morph.dual(), negated(steps.image)?);
        return Some(g.morph(Steps {
            morph,
            image,
            ..steps
        }));
    }
    let (dual, (_, left, right)) = (dual(g[inner].op)?, point(&g[inner])?);
    let args = [negated(left)?, negated(right)?];
    Some(g.make(dual, &args, node.ty))
}
