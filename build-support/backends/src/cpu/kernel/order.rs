//! The order in which a kernel holds the pixels of its wider values.
//!
//! AVX2 and AVX-512 widen and narrow fastest within each 16 bytes, which leaves the wide vectors out of
//! order. That does not matter to arithmetic, so they are reordered only to be stored or slid, or to
//! meet a value that is in order.

use std::collections::{HashMap, HashSet};

use super::super::fuse::RowKernel;
use super::super::lanes::{LaneId, LaneOp, Lanes, Simd};
use super::timing::VectorShape;

/// For each node, by how many such widenings it is out of order. A splat suits any order, and has none.
#[derive(Default)]
pub(super) struct Disorder {
    of_result: HashMap<LaneId, u8>,
    of_operands: HashMap<LaneId, u8>,
}

impl Disorder {
    pub fn new(lanes: &Lanes, kernel: &RowKernel, shape: VectorShape) -> Disorder {
        let mut all = Disorder::default();
        if shape.bytes <= 16 {
            return all;
        }
        // What a user takes as it comes.
        let mut accepted = HashSet::<LaneId>::new();
        for &at in &kernel.nodes {
            let node = &lanes[at];
            let (widens, narrows) = match node.op {
                LaneOp::Simd(op) => (op.widens(), op.narrows()),
                LaneOp::Lookup(..) => (false, false),
                _ => continue,
            };
            let varying = node
                .args
                .iter()
                .filter(|&&arg| lanes.uniform(arg).is_none());
            let least = varying.map(|&arg| all.of_result(arg)).min().unwrap_or(0);
            accepted.extend(node.args.iter().filter(|_| least > 0));
            all.of_operands.insert(at, least);
            let own = (least + u8::from(widens)).saturating_sub(narrows.into());
            all.of_result.insert(at, own);
        }
        // If every user would reorder it, a value is widened in order at once.
        all.of_result.retain(|&at, &mut own| {
            let has_choice = matches!(lanes[at].op, LaneOp::Simd(op) if op.widens() && !matches!(op, Simd::Dot(_)));
            !has_choice || own > 1 || accepted.contains(&at)
        });
        all
    }

    pub fn of_result(&self, at: LaneId) -> u8 {
        self.of_result.get(&at).copied().unwrap_or(0)
    }

    pub fn of_operands(&self, at: LaneId) -> u8 {
        self.of_operands.get(&at).copied().unwrap_or(0)
    }
}
