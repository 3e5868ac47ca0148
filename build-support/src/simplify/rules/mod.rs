//! The book of local rules.

use super::passes::Pass;
use super::rewriter::Rewriter;
use crate::graph::{Id, Int, Node, Op, Type};

/// Looks at a node whose operands are already simplified, and may return an equal that is no dearer.
pub(super) struct Rule {
    pub name: &'static str,
    pub pass: Pass,
    pub apply: fn(&mut Rewriter, &Node) -> Option<Id>,
}

#[rustfmt::skip]
const BOOK: &[Rule] = &[
    Rule { name: "copy",         pass: Pass::Copies,     apply: copy },
    Rule { name: "merged-steps", pass: Pass::Morphology, apply: merged_steps },
];

pub(super) fn book() -> impl Iterator<Item = &'static Rule> {
    BOOK.iter()
}

fn copy(g: &mut Rewriter, node: &Node) -> Option<Id> {
    (node.op == Op::Cast && g[node.args[0]].ty == node.ty).then_some(node.args[0])
}

fn merged_steps(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let (Op::Morph(_), &[image, element, steps]) = (node.op, &node.args[..]) else {
        return None;
    };
    let inner = g[image].clone();
    if inner.op != node.op || inner.args[1] != element || !g.used_once(image) {
        return None;
    }
    let total = g.as_constant(steps)? + g.as_constant(inner.args[2])?;
    u32::try_from(total).ok()?;
    let total = g.make(Op::Const(total), &[], Type::Scalar(Int::U32));
    Some(g.make(node.op, &[inner.args[0], element, total], node.ty))
}
