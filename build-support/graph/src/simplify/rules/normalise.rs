//! One spelling for each operation, so that other rules and the search for duplicates see through it.

use crate::simplify::rewriter::Rewriter;
use crate::simplify::view::{operands, pixel, point};
use crate::{Arith, Freia, Id, Int, Node, Op, Point};

pub(super) fn copy(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let [image] = operands(node, Op::Freia(Freia::Cast))?;
    (g[image].ty == node.ty).then_some(image)
}

pub(super) fn constant_right(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let (_, left, right) = point(node)?;
    (g[left].ty != node.ty && node.op.describe().commutative)
        .then(|| g.make(node.op, &[right, left], node.ty))
}

/// An operation that wraps sees only the low bits of its constant.
pub(super) fn wrapped_constant(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let constant = g.as_constant(*node.args.last()?)?;
    let wrapped = match node.op {
        // A small negative constant stays one: it keeps ranges narrow.
        Op::Freia(Freia::Point(Point::Add | Point::Sub | Point::Mul)) => {
            constant % (1 << pixel(node).bits)
        }
        Op::Freia(Freia::Point(Point::And | Point::Or | Point::Xor)) | Op::Freia(Freia::Fill) => {
            pixel(node).convert(constant)
        }
        _ => return None,
    };
    (wrapped != constant).then(|| {
        let mut args = node.args.clone();
        args.pop();
        args.push(g.int32(wrapped));
        g.make(node.op, &args, node.ty)
    })
}

/// `x - -k` is `x + k`, and so on.
pub(super) fn negative_constant(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let (op, image, scalar) = point(node)?;
    let (opposite, wraps) = match op {
        Point::Add => (Point::Sub, true),
        Point::Sub => (Point::Add, true),
        Point::AddSat => (Point::SubSat, false),
        Point::SubSat => (Point::AddSat, false),
        _ => return None,
    };
    let negated = match (g[scalar].op, &g[scalar].args[..]) {
        // 32768 would not fit the 16 bits of an accelerator.
        (Op::Const(constant @ -32767..0), _) => g.int32(-constant),
        (Op::Arith(Arith::Sub), &[zero, value]) if wraps && g.as_constant(zero) == Some(0) => {
            g.scalars().convert(Int::I32, value)
        }
        _ => return None,
    };
    Some(g.make(
        Op::Freia(Freia::Point(opposite)),
        &[image, negated],
        node.ty,
    ))
}

/// `x ^ ones` and `ones - x` are `not x`.
pub(super) fn complement(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let ((Point::Xor, image, ones) | (Point::Sub, ones, image)) = point(node)? else {
        return None;
    };
    (pixel(node).convert(g.as_constant(ones)? + 1) == 0)
        .then(|| g.make(Op::Freia(Freia::Not), &[image], node.ty))
}

/// A threshold bound outside the range of the pixel type is clamped to that range.
pub(super) fn threshold_bounds(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let [image, mut low, mut high, binarize] = operands(node, Op::Freia(Freia::Threshold))?;
    let (lowest, highest) = (pixel(node).lowest(), pixel(node).highest());
    if g.as_constant(low).is_some_and(|low| low < lowest) {
        low = g.int32(lowest);
    }
    if g.as_constant(high).is_some_and(|high| high > highest) {
        high = g.int32(highest);
    }
    let args = [image, low, high, binarize];
    (args[..] != node.args).then(|| g.make(node.op, &args, node.ty))
}

/// A kernel's outer rows and columns of zeros add to neither the sum nor the divisor. A kernel with
/// only a non-zero centre is a copy.
pub(super) fn trimmed_kernel(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let Op::Freia(Freia::Convolve { width, height }) = node.op else {
        return None;
    };
    let (&image, weights) = node.args.split_first()?;
    let distance = |at: usize| {
        let (x, y) = (at % width, at / width);
        (x.abs_diff(width / 2), y.abs_diff(height / 2))
    };
    let used = (0..weights.len()).filter(|&at| g.as_constant(weights[at]) != Some(0));
    let (across, down) = used
        .map(distance)
        .fold((0, 0), |a, b| (a.0.max(b.0), a.1.max(b.1)));
    let kept = (0..weights.len()).filter(|&at| distance(at).0 <= across && distance(at).1 <= down);
    let args: Vec<Id> = [image]
        .into_iter()
        .chain(kept.map(|at| weights[at]))
        .collect();
    if let [_, weight] = args[..]
        && let Some(weight) = g.as_constant(weight)
    {
        return Some(if weight == 0 {
            g.fill(0, node.ty)
        } else {
            image
        });
    }
    let (width, height) = (2 * across + 1, 2 * down + 1);
    (args != node.args)
        .then(|| g.make(Op::Freia(Freia::Convolve { width, height }), &args, node.ty))
}
