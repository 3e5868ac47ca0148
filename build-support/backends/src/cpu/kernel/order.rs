//! The order in which pixels are held in lanes that are wider than a byte.
//!
//! AVX2 and AVX-512 widen and narrow fastest if they may leave the wide vectors out of order. That does
//! not matter to arithmetic. Values that come from bytes and go back to bytes therefore stay out of
//! order, even in line buffers. Others are reordered only to be stored, or to meet one that is in order.

use std::collections::{HashMap, HashSet};

use petgraph::unionfind::UnionFind;

use super::super::fuse::RowKernel;
use super::super::lanes::{DriverStage, LaneId, LaneOp, LaneType, Lanes, Simd};

/// How a vector of bytes becomes two of halves. Those are always widened further by zipping.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Widening {
    /// The first and the second half of each 16 bytes.
    Zip,
    /// The even pixels and the odd ones. A dot product then takes neighbours as they lie in memory.
    Parity,
}

/// The values of a pass that are never put in order.
#[derive(Default)]
pub struct Orders(HashMap<LaneId, Widening>);

impl Orders {
    pub fn new(lanes: &Lanes) -> Orders {
        let is_wide = |&at: &LaneId| lanes[at].ty > LaneType::U8 && lanes.uniform(at).is_none();
        let live = Vec::from_iter(
            (0..)
                .zip(lanes.live())
                .filter_map(|(at, it)| it.then_some(at)),
        );
        let wide_ends = |at: LaneId| lanes[at].args.iter().copied().chain([at]).filter(is_wide);
        let mut groups = UnionFind::new(lanes.len());
        for &at in live.iter().filter(|at| is_wide(at)) {
            wide_ends(at).for_each(|other| _ = groups.union(at, other));
        }
        // For each group, the instructions that parity saves, unless it must be in order.
        let mut savings = HashMap::new();
        for &at in &live {
            for end in wide_ends(at).take(if is_wide(&at) { 1 } else { usize::MAX }) {
                let total = savings.entry(groups.find(end)).or_insert(Some(0));
                *total = total.zip(saving(lanes, at)).map(|(total, own)| total + own);
            }
        }
        let order = |at: LaneId| match savings[&groups.find(at)]? {
            1.. => Some((at, Widening::Parity)),
            _ => Some((at, Widening::Zip)),
        };
        Orders(
            live.iter()
                .copied()
                .filter(is_wide)
                .filter_map(order)
                .collect(),
        )
    }

    pub fn of(&self, at: LaneId) -> Option<Widening> {
        self.0.get(&at).copied()
    }
}

/// The instructions that parity saves at a node. `None` if its wide pixels must be in order.
fn saving(lanes: &Lanes, at: LaneId) -> Option<i32> {
    let node = &lanes[at];
    let takes_bytes = node
        .args
        .first()
        .is_some_and(|&it| lanes[it].ty == LaneType::U8);
    match node.op {
        LaneOp::RowSum(ref sum) => Some(sum.saving_by_parity()),
        LaneOp::Simd(Simd::Dot([_, second])) if takes_bytes => {
            Some(if second == 0 { 2 } else { -2 })
        }
        LaneOp::Simd(op) if op == Simd::WidenMask || op.narrows() && node.ty == LaneType::U8 => {
            Some(-1)
        }
        // Its kernel knows no other way to be out of order.
        LaneOp::Stage(DriverStage::Box(_), _) if takes_bytes => Some(1 << 16),
        LaneOp::Extreme(ref it) => it.taps.iter().all(|&(dx, _)| dx == 0).then_some(0),
        LaneOp::Simd(_)
        | LaneOp::Lookup(..)
        | LaneOp::Total(..)
        | LaneOp::Column(..)
        | LaneOp::Tap { dx: 0, .. } => Some(0),
        _ => None,
    }
}

/// For each other value of a kernel, by how many zips it is out of order. A splat suits any order.
#[derive(Default)]
pub(super) struct Disorder {
    of_result: HashMap<LaneId, u8>,
    of_operands: HashMap<LaneId, u8>,
}

/// Whether a node widens, and could do so in order.
fn has_choice(lanes: &Lanes, at: LaneId) -> bool {
    matches!(lanes[at].op, LaneOp::Simd(op) if op.widens() && !matches!(op, Simd::Dot(_)))
}

impl Disorder {
    /// What would be reordered to meet a value that is in order is widened in order instead.
    pub fn new(lanes: &Lanes, orders: &Orders, kernel: &RowKernel) -> Disorder {
        let first = Disorder::with_ordered(lanes, orders, kernel, &HashSet::new());
        let mut ordered = HashSet::new();
        for &at in kernel
            .nodes
            .iter()
            .rev()
            .filter(|at| first.of_operands.contains_key(at))
        {
            let is_reordered = |arg: &LaneId| {
                first.of_result(*arg) > first.of_operands(at) || ordered.contains(&at)
            };
            ordered.extend(Vec::from_iter(
                lanes[at]
                    .args
                    .iter()
                    .copied()
                    .filter(|it| lanes[*it].ty > LaneType::U8)
                    .filter(is_reordered),
            ));
        }
        Disorder::with_ordered(lanes, orders, kernel, &ordered)
    }

    fn with_ordered(
        lanes: &Lanes,
        orders: &Orders,
        kernel: &RowKernel,
        ordered: &HashSet<LaneId>,
    ) -> Disorder {
        let mut all = Disorder::default();
        // What a user takes as it comes.
        let mut accepted = HashSet::<LaneId>::new();
        for &at in &kernel.nodes {
            let node = &lanes[at];
            let (widens, narrows) = match node.op {
                _ if node
                    .args
                    .iter()
                    .chain([&at])
                    .any(|&it| orders.of(it).is_some()) =>
                {
                    continue;
                }
                LaneOp::RowSum(_) => {
                    all.of_result.insert(at, 1);
                    continue;
                }
                LaneOp::Simd(op) => (op.widens(), op.narrows()),
                LaneOp::Lookup(..) | LaneOp::Total(..) => (false, false),
                _ => continue,
            };
            let varying = node
                .args
                .iter()
                .filter(|&&arg| lanes.uniform(arg).is_none());
            let least = varying.map(|&arg| all.of_result(arg)).min().unwrap_or(0);
            accepted.extend(node.args.iter().filter(|_| least > 0));
            all.of_operands.insert(at, least);
            let widens = widens && !(least == 0 && has_choice(lanes, at) && ordered.contains(&at));
            let own = (least + u8::from(widens)).saturating_sub(narrows.into());
            all.of_result.insert(at, own);
        }
        // If every user would reorder it, a value is widened in order at once.
        (all.of_result)
            .retain(|&at, &mut own| !has_choice(lanes, at) || own > 1 || accepted.contains(&at));
        all
    }

    pub fn of_result(&self, at: LaneId) -> u8 {
        self.of_result.get(&at).copied().unwrap_or(0)
    }

    pub fn of_operands(&self, at: LaneId) -> u8 {
        self.of_operands.get(&at).copied().unwrap_or(0)
    }
}
