//! One pass as operations on vector lanes: what every instruction set can do in an instruction or
//! two. Equal nodes are shared.

mod node;

use std::collections::HashMap;
use std::ops::Index;

pub(super) use self::node::*;
use super::uniform::Uniform;
use freia_graph::range::Range;

/// Operands come before their users.
#[derive(Default)]
pub(super) struct Lanes {
    nodes: Vec<Node>,
    known: HashMap<Node, Ref>,
}

impl Index<Ref> for Lanes {
    type Output = Node;

    fn index(&self, node: Ref) -> &Node {
        &self.nodes[node]
    }
}

impl Lanes {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn add(&mut self, op: Lane, args: &[Ref], kind: Kind) -> Ref {
        let args = args.to_vec();
        *self
            .known
            .entry(Node { op, args, kind })
            .or_insert_with_key(|node| {
                self.nodes.push(node.clone());
                self.nodes.len() - 1
            })
    }

    /// Keeps the low bits of the value.
    pub fn splat(&mut self, kind: Kind, value: impl Into<Uniform>) -> Ref {
        let value: Uniform = value.into();
        let wrapped = value
            .constant()
            .map(|value| kind.int().convert(value).into());
        self.add(Lane::Splat(wrapped.unwrap_or(value)), &[], kind)
    }

    pub fn uniform(&self, node: Ref) -> Option<&Uniform> {
        match &self[node].op {
            Lane::Splat(value) => Some(value),
            _ => None,
        }
    }

    fn constant(&self, node: Ref) -> Option<i128> {
        self.uniform(node)?.constant()
    }

    pub fn tap(&mut self, node: Ref, dx: i32, dy: i32, pad: Pad) -> Ref {
        let pad = if (dx, dy) == (0, 0) { Pad::Edge } else { pad };
        self.add(Lane::Tap { dx, dy, pad }, &[node], self[node].kind)
    }

    pub fn within(&mut self, node: Ref, pad: i128) -> Ref {
        self.add(Lane::Within(pad), &[node], self[node].kind)
    }

    /// `node` is made of nothing but one [`Lanes::within`] and its slides.
    pub fn slide(&mut self, node: Ref, dx: i32, pad: i128) -> Ref {
        match dx {
            0 => node,
            _ => self.add(Lane::Slide { dx, pad }, &[node], self[node].kind),
        }
    }

    /// The operation and the row that keep pixels outside the tile from counting.
    pub fn valid(&mut self, fold: Fold, kind: Kind) -> (Prim, Ref) {
        let (prim, inside, outside) = fold.masking(kind);
        (
            prim,
            self.add(Lane::Source(Source::Valid { inside, outside }), &[], kind),
        )
    }

    pub fn apply(&mut self, prim: Prim, left: Ref, right: Ref) -> Ref {
        use Prim::*;
        let kind = self[left].kind;
        debug_assert_eq!(kind, self[right].kind);
        let commutes = matches!(prim, And | Or | Xor | Add | Mul | AddSat | Min | Max | Eq);
        let rank = |node: Ref| (self.constant(node).is_some(), node);
        if commutes && rank(right) < rank(left) {
            return self.apply(prim, right, left);
        }
        let (ones, range) = (kind.int().convert(-1), kind.range());
        match (prim, self.constant(right)) {
            (Or | Xor | Add | Sub | AddSat | SubSat, Some(0)) | (Mul, Some(1)) => left,
            (And | Mul | AndNot, Some(0)) => right,
            (And, Some(value)) if value == ones => left,
            (Min, Some(value)) if value == range.high => left,
            (Max, Some(value)) if value == range.low => left,
            (And | Or | Min | Max, _) if left == right => left,
            (AndNot, _) if self.constant(left) == Some(0) => right,
            _ => self.add(Lane::Prim(prim), &[left, right], kind),
        }
    }

    /// An operation with the same right operand in every lane.
    pub fn with(&mut self, prim: Prim, left: Ref, right: impl Into<Uniform>) -> Ref {
        let right = self.splat(self[left].kind, right);
        self.apply(prim, left, right)
    }

    pub fn shift(&mut self, prim: Prim, node: Ref) -> Ref {
        match prim {
            Prim::Shr(0) | Prim::ShrUnsigned(0) => node,
            _ => self.add(Lane::Prim(prim), &[node], Kind::I16),
        }
    }

    /// The same numbers in other lanes, saturated.
    pub fn resize(&mut self, node: Ref, kind: Kind) -> Ref {
        let from = self[node].kind;
        let (prim, step) = match kind.cmp(&from) {
            std::cmp::Ordering::Equal => return node,
            std::cmp::Ordering::Greater => (Prim::Widen, [Kind::I16, Kind::I32][from as usize - 1]),
            std::cmp::Ordering::Less => (Prim::Narrow, [Kind::U8, Kind::I16][from as usize - 2]),
        };
        let resized = match self[node].op {
            Lane::Prim(Prim::Widen) if prim == Prim::Narrow => self[node].args[0],
            _ => self.add(Lane::Prim(prim), &[node], step),
        };
        self.resize(resized, kind)
    }

    /// The same truths in other lanes.
    pub fn resize_truth(&mut self, node: Ref, kind: Kind) -> Ref {
        let from = self[node].kind;
        if from == kind {
            return node;
        }
        if let Some(value) = self.uniform(node) {
            return self.splat(kind, value.test(Range::exactly(0), 0, -1));
        }
        let (op, undoes, step) = match (from, kind) {
            (Kind::Bit, _) => (Lane::Unpack, Lane::Pack, Kind::U8),
            (Kind::U8, Kind::Bit) => (Lane::Pack, Lane::Unpack, kind),
            (Kind::U8, _) => (
                Lane::Prim(Prim::WidenTruth),
                Lane::Prim(Prim::NarrowTruth),
                kind,
            ),
            _ => (
                Lane::Prim(Prim::NarrowTruth),
                Lane::Prim(Prim::WidenTruth),
                Kind::U8,
            ),
        };
        let resized = match self[node].op == undoes {
            true => self[node].args[0],
            false => self.add(op, &[node], step),
        };
        self.resize_truth(resized, kind)
    }

    /// For each node, whether a sink needs it.
    pub fn live(&self) -> Vec<bool> {
        let mut live = vec![false; self.len()];
        for (at, node) in self.nodes.iter().enumerate().rev() {
            if live[at] || node.is_sink() {
                live[at] = true;
                node.args.iter().for_each(|&arg| live[arg] = true);
            }
        }
        live
    }
}
