//! Wrapping arithmetic that comes to one image times a constant, plus a constant.

use crate::Point::*;
use crate::simplify::rewriter::Rewriter;
use crate::simplify::view::{pixel, point};
use crate::{Freia, Id, Int, Node, Op};

/// How many operations below a node are looked into.
const DEPTH: usize = 3;

/// `factor × image + offset`. A constant has no image.
#[derive(Clone, Copy)]
struct Linear {
    image: Option<Id>,
    factor: i128,
    offset: i128,
}

impl Linear {
    fn constant(offset: i128) -> Linear {
        Linear {
            image: None,
            factor: 0,
            offset,
        }
    }

    fn times(self, scale: i128) -> Linear {
        Linear {
            factor: Int::I32.convert(self.factor * scale),
            offset: Int::I32.convert(self.offset * scale),
            ..self
        }
    }

    fn plus(self, other: Linear) -> Option<Linear> {
        let image = self.image.or(other.image);
        (image == other.image.or(self.image)).then_some(Linear {
            image,
            factor: self.factor + other.factor,
            offset: self.offset + other.offset,
        })
    }
}

fn of_operand(g: &Rewriter, id: Id, depth: usize) -> Option<Linear> {
    if g[id].ty.scalar().is_some() {
        return g.as_constant(id).map(Linear::constant);
    }
    let inner = depth
        .checked_sub(1)
        .and_then(|depth| of_node(g, &g[id], depth));
    Some(inner.unwrap_or(Linear {
        image: Some(id),
        factor: 1,
        offset: 0,
    }))
}

fn of_node(g: &Rewriter, node: &Node, depth: usize) -> Option<Linear> {
    let operand = |id| of_operand(g, id, depth);
    if node.op == Op::Freia(Freia::Not) {
        return operand(node.args[0])?.times(-1).plus(Linear::constant(-1));
    }
    match point(node)? {
        (Add, left, right) => operand(left)?.plus(operand(right)?),
        (Sub, left, right) => operand(left)?.plus(operand(right)?.times(-1)),
        (Mul, left, right) => Some(operand(left)?.times(g.as_constant(right)?)),
        _ => None,
    }
}

/// `x + x` is `x * 2`, `x * 3 - x` too, and `7 - (x + 2)` is `5 - x`.
pub(super) fn like_terms(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let found = of_node(g, node, DEPTH)?;
    let image = found.image?;
    let images = node.args.iter().filter(|&&arg| g[arg].ty == node.ty);
    if images.eq([&image]) {
        return None;
    }
    // Small negative numbers stay so, which keeps ranges narrow.
    let [factor, offset] = [found.factor, found.offset].map(|it| it % (1 << pixel(node).bits));
    Some(match (factor, offset) {
        (0, _) => g.fill(offset, node.ty),
        (1, _) => g.point_with(Add, image, offset),
        (-1, _) => {
            let args = [g.int32(offset), image];
            g.make(Op::Freia(Freia::Point(Sub)), &args, node.ty)
        }
        (_, 0) => g.point_with(Mul, image, factor),
        _ => return None,
    })
}
