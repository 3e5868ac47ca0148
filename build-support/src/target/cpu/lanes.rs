//! One pass as operations on vector lanes: what every instruction set can do in an instruction or
//! two. Equal nodes are shared.

use std::collections::HashMap;
use std::ops::Index;

use super::uniform::Uniform;
use crate::graph::range::Range;
use crate::graph::{Depth, Int, Morph};

/// What a lane holds. A truth is all ones or all zeros, of any kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Kind {
    Bit,
    U8,
    I16,
    I32,
}

impl Kind {
    pub fn bits(self) -> usize {
        [1, 8, 16, 32][self as usize]
    }

    /// Bits are handled as bytes of eight.
    fn int(self) -> Int {
        Int {
            bits: self.bits().max(8) as u8,
            signed: self > Kind::U8,
        }
    }

    pub fn range(self) -> Range {
        Range::of(self.int())
    }

    /// What erodes or dilates such lanes.
    pub fn extreme(self, morph: Morph) -> Prim {
        match (morph, self) {
            (Morph::Erode, Kind::Bit) => Prim::And,
            (Morph::Dilate, Kind::Bit) => Prim::Or,
            (Morph::Erode, _) => Prim::Min,
            (Morph::Dilate, _) => Prim::Max,
        }
    }

    /// The value that changes no such extreme.
    pub fn identity(self, morph: Morph) -> i128 {
        match morph {
            Morph::Erode => self.range().high,
            Morph::Dilate => self.range().low,
        }
    }

    pub fn suffix(self) -> String {
        self.int().to_string()
    }
}

impl From<Depth> for Kind {
    fn from(depth: Depth) -> Kind {
        match depth {
            Depth::U8 => Kind::U8,
            Depth::I16 => Kind::I16,
        }
    }
}

/// What stands for the pixels outside the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Pad {
    /// The nearest pixel inside.
    Edge,
    Value(i128),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Prim {
    And,
    Or,
    Xor,
    /// The second operand, without the bits of the first.
    AndNot,
    Add,
    Sub,
    Mul,
    AddSat,
    SubSat,
    Min,
    Max,
    Eq,
    /// Of 16-bit lanes.
    Gt,
    /// Of bytes.
    Ge,
    /// The place of a byte's highest bit, or 0.
    Log2,
    MulHigh,
    MulHighUnsigned,
    Shr(u32),
    ShrUnsigned(u32),
    /// Multiplies by the float whose bits are the second operand, and truncates.
    Scale,
    /// Of magnitudes below 2^23. Neither division takes a divisor of 0.
    DivSmall,
    DivLarge,
    Widen,
    WidenTruth,
    /// Saturates.
    Narrow,
    NarrowTruth,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Fold {
    Sum,
    Least,
    Greatest,
    /// Any bit set refutes what the pass assumes.
    Doubt,
}

impl Fold {
    /// The lanes of the running total of such pixels.
    pub fn total_kind(self, pixels: Kind) -> Kind {
        if self == Fold::Sum { Kind::I32 } else { pixels }
    }

    /// An operation, its operand that keeps a pixel, and the one that stops it from counting.
    pub fn masking(self, kind: Kind) -> (Prim, i128, i128) {
        let Range { low, high } = kind.range();
        match self {
            Fold::Sum | Fold::Doubt => (Prim::And, -1, 0),
            Fold::Least => (Prim::Max, low, high),
            Fold::Greatest => (Prim::Min, high, low),
        }
    }
}

/// The vectors of a row that need a slower way to the same value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Rim {
    /// Those that come this near the border of the image.
    Border { columns: usize, rows: usize },
    /// Those with a pixel that does not count in measures.
    Uncounted,
}

/// Rows that the driver provides.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    View(usize),
    /// Tells the pixels that a tile answers for from the rest.
    Valid {
        inside: i128,
        outside: i128,
    },
    /// What a convolution divides by, given its width, height and weights.
    Weights(Vec<Uniform>),
}

/// The rows from `up` above a row to `down` below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Window {
    pub up: i32,
    pub down: i32,
}

/// Work that is not fused with its neighbours: the driver runs it from kernels of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Routine {
    Morph(Morph),
    Median,
    Convolve,
    /// A sink: the first place of an extreme, as the total of this number. Takes `Valid` too.
    Locate(Fold, usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Lane {
    Source(Source),
    Stage(Routine, Vec<Uniform>),
    /// The extreme of a column, made for a block of rows at a time.
    Column(Morph, Window),
    Splat(Uniform),
    /// The operand at an offset, from its line.
    Tap {
        dx: i32,
        dy: i32,
        pad: Pad,
    },
    /// The operand on an endless row, which has this value beyond the sides of the image.
    Within(i128),
    /// An endless row at an offset, from registers. Far from the image, the row is `pad`.
    Slide {
        dx: i32,
        pad: i128,
    },
    Prim(Prim),
    /// From `U8` truths to bits, and back.
    Pack,
    Unpack,
    /// The second operand, or the first in the few vectors that need it.
    Rim(Rim),
    /// A sink: the view of this number.
    Write(usize),
    /// A sink: the total of this number.
    Total(Fold, usize),
}

pub(super) type Ref = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub op: Lane,
    pub args: Vec<Ref>,
    pub kind: Kind,
}

impl Node {
    pub fn is_sink(&self) -> bool {
        matches!(
            self.op,
            Lane::Write(_) | Lane::Total(..) | Lane::Stage(Routine::Locate(..), _)
        )
    }

    /// Whether this is only ever in memory.
    pub fn is_line(&self) -> bool {
        matches!(
            self.op,
            Lane::Source(_) | Lane::Stage(..) | Lane::Column(..)
        )
    }

    /// Whether this takes its operands from memory.
    pub fn loads(&self) -> bool {
        matches!(
            self.op,
            Lane::Tap { .. } | Lane::Unpack | Lane::Stage(..) | Lane::Column(..)
        )
    }

    pub fn column(&self) -> Option<(Morph, Window)> {
        match self.op {
            Lane::Column(morph, window) => Some((morph, window)),
            _ => None,
        }
    }
}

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
