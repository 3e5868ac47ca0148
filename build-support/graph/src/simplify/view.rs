//! Taking nodes apart and putting them together, in the terms that rules use.

use super::rewriter::Rewriter;
use crate::{Freia, Graph, Id, Int, Morph, Node, Op, Point, Type};

/// A morphology node.
#[derive(Clone, Copy)]
pub(super) struct Steps {
    pub morph: Morph,
    pub image: Id,
    pub element: Id,
    pub count: Id,
}

pub(super) fn steps(node: &Node) -> Option<Steps> {
    match (node.op, &node.args[..]) {
        (Op::Freia(Freia::Morph(morph)), &[image, element, count]) => Some(Steps {
            morph,
            image,
            element,
            count,
        }),
        _ => None,
    }
}

pub(super) fn point(node: &Node) -> Option<(Point, Id, Id)> {
    match node.op {
        Op::Freia(Freia::Point(op)) => Some((op, node.args[0], node.args[1])),
        _ => None,
    }
}

/// A pointwise operation on an image and, to its right, a constant.
pub(super) fn with_constant(graph: &Graph, node: &Node) -> Option<(Point, Id, i128)> {
    let (op, image, constant) = point(node)?;
    Some((op, image, graph.as_constant(constant)?))
}

/// The operands of a node, if it is this operation.
pub(super) fn operands<const N: usize>(node: &Node, op: Op) -> Option<[Id; N]> {
    (node.op == op).then(|| node.args[..].try_into().ok())?
}

/// The type of an image node's pixels.
pub(super) fn pixel(node: &Node) -> Int {
    node.ty.image().expect("the node is an image").depth.int()
}

impl Rewriter<'_> {
    pub fn int32(&mut self, value: i128) -> Id {
        self.scalars().constant(Int::I32, value)
    }

    pub fn fill(&mut self, value: i128, ty: Type) -> Id {
        let value = self.int32(value);
        self.make(Op::Freia(Freia::Fill), &[value], ty)
    }

    /// An image as it is, or a scalar wrapped into every pixel.
    pub fn as_image(&mut self, id: Id, ty: Type) -> Id {
        if self[id].ty == ty {
            return id;
        }
        self.make(Op::Freia(Freia::Fill), &[id], ty)
    }

    /// The `i32` that every pixel of a filled image holds.
    pub fn filling(&mut self, id: Id) -> Option<Id> {
        let [value] = operands(&self[id], Op::Freia(Freia::Fill))?;
        let pixel = pixel(&self[id]);
        let wrapped = self.scalars().convert(pixel, value);
        Some(self.scalars().convert(Int::I32, wrapped))
    }

    pub fn point_with(&mut self, op: Point, image: Id, constant: i128) -> Id {
        let constant = self.int32(constant);
        self.make(
            Op::Freia(Freia::Point(op)),
            &[image, constant],
            self[image].ty,
        )
    }

    pub fn morph(&mut self, steps: Steps) -> Id {
        let args = [steps.image, steps.element, steps.count];
        self.make(
            Op::Freia(Freia::Morph(steps.morph)),
            &args,
            self[steps.image].ty,
        )
    }
}
