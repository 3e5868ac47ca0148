//! One pass as operations on vector lanes: what every instruction set can do in an instruction or
//! two. Equal nodes are shared.

mod extreme;
mod linear;
mod luma;
mod network;
mod node;
mod row_sum;

use std::collections::HashMap;
use std::ops::Index;

pub(super) use self::extreme::{Extreme, Run};
pub(super) use self::linear::Term;
pub(super) use self::luma::Luma;
pub(super) use self::node::*;
pub(super) use self::row_sum::RowSum;
use super::uniform::Uniform;
use freia_graph::Border;
use freia_graph::range::Range;

/// Operands come before their users.
#[derive(Default)]
pub(super) struct Lanes {
    nodes: Vec<LaneNode>,
    known: HashMap<LaneNode, LaneId>,
}

impl Index<LaneId> for Lanes {
    type Output = LaneNode;

    fn index(&self, node: LaneId) -> &LaneNode {
        &self.nodes[node]
    }
}

impl Lanes {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn add(&mut self, op: LaneOp, args: &[LaneId], ty: LaneType) -> LaneId {
        let args = args.to_vec();
        *self
            .known
            .entry(LaneNode { op, args, ty })
            .or_insert_with_key(|node| {
                self.nodes.push(node.clone());
                self.nodes.len() - 1
            })
    }

    /// Keeps the low bits of the value.
    pub fn splat(&mut self, ty: LaneType, value: impl Into<Uniform>) -> LaneId {
        let value: Uniform = value.into();
        let wrapped = value.constant().map(|value| ty.int().convert(value).into());
        self.add(LaneOp::Splat(wrapped.unwrap_or(value)), &[], ty)
    }

    pub fn uniform(&self, node: LaneId) -> Option<&Uniform> {
        match &self[node].op {
            LaneOp::Splat(value) => Some(value),
            _ => None,
        }
    }

    fn constant(&self, node: LaneId) -> Option<i128> {
        self.uniform(node)?.constant()
    }

    pub fn tap(&mut self, node: LaneId, dx: i32, dy: i32, pad: Border) -> LaneId {
        let pad = if (dx, dy) == (0, 0) {
            Border::Replicate
        } else {
            pad
        };
        self.add(LaneOp::Tap { dx, dy, pad }, &[node], self[node].ty)
    }

    /// Without a tap, it is the value that changes no extreme.
    pub fn extreme(&mut self, node: LaneId, extreme: Extreme) -> LaneId {
        let ty = self[node].ty;
        match extreme.taps[..] {
            [] => self.splat(ty, ty.identity(extreme.morph)),
            [(dx, dy)] => self.tap(node, dx, dy, extreme.pad),
            _ => self.add(LaneOp::Extreme(extreme), &[node], ty),
        }
    }

    pub fn apply(&mut self, op: Simd, left: LaneId, right: LaneId) -> LaneId {
        use Simd::*;
        let ty = self[left].ty;
        debug_assert_eq!(ty, self[right].ty);
        let rank = |node: LaneId| (self.constant(node).is_some(), node);
        if op.commutes() && rank(right) < rank(left) {
            return self.apply(op, right, left);
        }
        if let (Add, Some(value), Some((rest, other))) =
            (op, self.constant(right), self.offset(left))
        {
            return self.with(Add, rest, value + other);
        }
        let (ones, range) = (ty.int().convert(-1), ty.range());
        match (op, self.constant(right)) {
            (Xor, Some(value)) if self.constant(left).is_some() => {
                self.splat(ty, self.constant(left).unwrap_or(0) ^ value)
            }
            (Or | Xor | Add | Sub | AddSat | SubSat, Some(0)) | (Mul, Some(1)) => left,
            (And | Mul | AndNot, Some(0)) => right,
            (And, Some(value)) if value == ones => left,
            (Min, Some(value)) if value == range.high => left,
            (Max, Some(value)) if value == range.low => left,
            (And | Or | Min | Max, _) if left == right => left,
            (AndNot, _) if self.constant(left) == Some(0) => right,
            _ => self.add(LaneOp::Simd(op), &[left, right], ty),
        }
    }

    /// What a constant is added to, and that constant.
    fn offset(&self, node: LaneId) -> Option<(LaneId, i128)> {
        let LaneNode { op, args, .. } = &self[node];
        (*op == LaneOp::Simd(Simd::Add)).then(|| Some((args[0], self.constant(args[1])?)))?
    }

    /// An operation with the same right operand in every lane.
    pub fn with(&mut self, op: Simd, left: LaneId, right: impl Into<Uniform>) -> LaneId {
        let right = self.splat(self[left].ty, right);
        self.apply(op, left, right)
    }

    /// An operation on one operand that keeps their type.
    pub fn unary(&mut self, op: Simd, node: LaneId) -> LaneId {
        match op {
            Simd::Shr(0) | Simd::ShrUnsigned(0) => node,
            _ => self.add(LaneOp::Simd(op), &[node], self[node].ty),
        }
    }

    /// `yes` where the mask is set, and `no` elsewhere.
    pub fn blend(&mut self, mask: LaneId, yes: LaneId, no: LaneId) -> LaneId {
        let mask = self.resize_mask(mask, self[yes].ty);
        if self.constant(yes) == Some(0) {
            return self.apply(Simd::AndNot, mask, no);
        }
        if self.constant(yes) == Some(self[yes].ty.int().convert(-1)) {
            return self.apply(Simd::Or, mask, no);
        }
        if self.constant(no) != Some(0) && self.uniform(yes).and(self.uniform(no)).is_none() {
            return self.add(LaneOp::Simd(Simd::Select), &[mask, yes, no], self[yes].ty);
        }
        let difference = self.apply(Simd::Xor, yes, no);
        let change = self.apply(Simd::And, mask, difference);
        self.apply(Simd::Xor, change, no)
    }

    /// The low bits of numbers that lie in `range`, in other lanes.
    pub fn convert(&mut self, node: LaneId, range: Range, to: LaneType) -> LaneId {
        let from = self[node].ty;
        if (from, to) == (LaneType::I16, LaneType::I32) && range.low >= 0 {
            return self.add(LaneOp::Simd(Simd::WidenUnsigned), &[node], to);
        }
        if to >= from || range.within(to.range()) {
            return self.resize(node, to);
        }
        let ones = (1 << to.bits()) - 1;
        let low = self.with(
            Simd::And,
            node,
            if range.within(Range::new(0, ones)) {
                -1
            } else {
                ones
            },
        );
        // Narrowing saturates, so the numbers are moved into the signed range and back.
        let centred = self.with(Simd::Add, low, to.range().low);
        let narrow = self.resize(centred, to);
        self.with(Simd::Xor, narrow, to.range().low)
    }

    /// The same numbers in other lanes, saturated.
    pub fn resize(&mut self, node: LaneId, ty: LaneType) -> LaneId {
        let from = self[node].ty;
        let (op, step) = match ty.cmp(&from) {
            std::cmp::Ordering::Equal => return node,
            std::cmp::Ordering::Greater => (
                Simd::Widen,
                [LaneType::I16, LaneType::I32][from as usize - 1],
            ),
            std::cmp::Ordering::Less => (
                Simd::Narrow,
                [LaneType::U8, LaneType::I16][from as usize - 2],
            ),
        };
        let resized = match self[node].op {
            // A stage of dot products can narrow its high halves, which saves a kernel.
            LaneOp::Stage(DriverStage::Dots(_), _)
                if self[self[node].args[0]].ty == from && op == Simd::Narrow =>
            {
                let LaneNode { op, args, .. } = self[node].clone();
                self.add(op, &args, step)
            }
            LaneOp::Simd(Simd::Widen) if op == Simd::Narrow => self[node].args[0],
            LaneOp::Simd(Simd::Widen) if op == Simd::Widen => {
                self.add(LaneOp::Simd(Simd::WidenUnsigned), &[node], step)
            }
            LaneOp::Simd(Simd::WidenUnsigned) if self.is_widened(self[node].args[0]) => {
                self[node].args[0]
            }
            _ => self.add(LaneOp::Simd(op), &[node], step),
        };
        self.resize(resized, ty)
    }

    /// The first channel of an image that a node is made of.
    pub fn channel_of(&self, mut node: LaneId) -> Option<usize> {
        loop {
            match self[node].op {
                LaneOp::Channel(load) => return Some(load.channel),
                _ => {
                    node = *self[node]
                        .args
                        .iter()
                        .find(|&&arg| self.uniform(arg).is_none())?
                }
            }
        }
    }

    fn is_widened(&self, node: LaneId) -> bool {
        self[node].op == LaneOp::Simd(Simd::Widen)
    }

    /// The same mask in other lanes.
    pub fn resize_mask(&mut self, node: LaneId, ty: LaneType) -> LaneId {
        use {LaneType::*, Simd::*};
        let from = self[node].ty;
        if from == ty {
            return node;
        }
        if let Some(value) = self.uniform(node) {
            return self.splat(ty, value.test(Range::exactly(0), 0, -1));
        }
        let (op, undoes, step) = match (from, ty) {
            (Bit, _) => (LaneOp::Unpack, LaneOp::Pack, U8),
            (U8, Bit) => (LaneOp::Pack, LaneOp::Unpack, Bit),
            (U8, _) => (LaneOp::Simd(WidenMask), LaneOp::Simd(NarrowMask), I16),
            (I16, I32) => (LaneOp::Simd(Widen), LaneOp::Simd(Narrow), I32),
            (I16, _) => (LaneOp::Simd(NarrowMask), LaneOp::Simd(WidenMask), U8),
            (I32, _) => (LaneOp::Simd(Narrow), LaneOp::Simd(Widen), I16),
        };
        let resized = match self[node].op == undoes {
            true => self[node].args[0],
            false => self.add(op, &[node], step),
        };
        self.resize_mask(resized, ty)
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
