//! Decides which values stay in registers and which go through a line buffer, and groups the work
//! into kernels: loops over one row.

use std::collections::{BTreeMap, BTreeSet};

use super::lanes::{ColumnSpan, LaneId, LaneOp, LaneType, Lanes, Simd};

/// Row pointers beyond about this many no longer fit the registers.
const MOST_ROWS: usize = 12;

/// A loop that filters and then has a chain this long runs short of registers, and overlaps too few of
/// its iterations.
const LONG_CHAIN: usize = 16;

/// What one loop over a row computes.
#[derive(Clone, Default)]
pub(super) struct RowKernel {
    /// Sinks, and values for line buffers.
    pub products: BTreeSet<LaneId>,
    /// Everything held in registers. Any other operand is loaded.
    pub nodes: BTreeSet<LaneId>,
    /// Each line read, with the offset of the row.
    rows: BTreeSet<(LaneId, i32)>,
}

pub(super) enum RowWork {
    Kernel(RowKernel),
    /// The least or the greatest of some columns, or both.
    Columns(Vec<LaneId>),
    Stage(LaneId),
}

/// Work that needs only the lines of earlier levels, and those of its own stages.
#[derive(Default)]
struct Level {
    stages: Vec<RowWork>,
    /// On pixels, and on bits.
    kernels: [Vec<RowKernel>; 2],
}

struct Placement<'a> {
    lanes: &'a Lanes,
    /// How many line buffers are between a node and the sources, on the longest way.
    level: Vec<usize>,
    buffered: Vec<bool>,
    /// Computed wherever it is used, rather than as early as it can be.
    rematerialised: Vec<bool>,
}

/// For each node, whether it is the bytes that a filter gives to a long chain of operations.
fn filters_before_long_chains(lanes: &Lanes, live: &[LaneId]) -> Vec<bool> {
    let (mut chain, mut has_taps) = (vec![0; lanes.len()], vec![false; lanes.len()]);
    for &at in live.iter().rev().filter(|&&at| !lanes[at].loads()) {
        for &arg in &lanes[at].args {
            chain[arg] = chain[arg].max(chain[at] + 1);
        }
    }
    let mut ends = vec![false; lanes.len()];
    for &at in live {
        let node = &lanes[at];
        let passes_taps = |&arg: &LaneId| has_taps[arg] && !ends[arg] && !node.loads();
        has_taps[at] = matches!(
            node.op,
            LaneOp::Tap { .. } | LaneOp::Extreme(_) | LaneOp::RowSum(_)
        ) || node.args.iter().any(passes_taps);
        let is_bytes = node.op == LaneOp::Simd(Simd::Narrow) && node.ty == LaneType::U8;
        ends[at] = is_bytes && has_taps[at] && chain[at] >= LONG_CHAIN;
    }
    ends
}

impl Placement<'_> {
    fn new<'a>(lanes: &'a Lanes, live: &[LaneId]) -> Placement<'a> {
        let count = lanes.len();
        let (mut level, mut users) = (vec![0; count], vec![0; count]);
        let mut buffered = vec![false; count];
        let ends_filter = filters_before_long_chains(lanes, live);
        for &at in live {
            for &arg in &lanes[at].args {
                let stored = !lanes[arg].is_line()
                    && (lanes[at].loads() || lanes[arg].op == LaneOp::Pack || ends_filter[arg]);
                level[at] = level[at].max(level[arg] + usize::from(stored));
                buffered[arg] |= stored;
                users[arg] += 1;
            }
        }
        // A value is buffered for a later level unless that level can make it as cheaply from
        // one other value, which it would otherwise not need to load.
        let is_load = |at: LaneId| {
            lanes[at].is_line()
                || lanes[at].loads()
                    && !matches!(lanes[at].op, LaneOp::Extreme(_) | LaneOp::RowSum(_))
        };
        let mut rematerialised = vec![false; count];
        let mut latest = vec![0; count];
        for &at in live.iter().rev() {
            let node = &lanes[at];
            let varying: Vec<LaneId> = (node.args.iter().copied())
                .filter(|&arg| lanes.uniform(arg).is_none())
                .collect();
            rematerialised[at] = match (&node.op, &varying[..]) {
                (
                    LaneOp::Splat(_) | LaneOp::Tap { .. } | LaneOp::Unpack | LaneOp::Channel(_),
                    _,
                ) => true,
                (LaneOp::Simd(Simd::Narrow | Simd::NarrowMask), _) => false,
                (LaneOp::Simd(Simd::Widen | Simd::WidenUnsigned), _) => !buffered[at],
                (LaneOp::Simd(_), &[arg]) => !buffered[at] && (users[at] == 1 || is_load(arg)),
                (LaneOp::Simd(_), []) => true,
                _ => false,
            };
            buffered[at] |= !rematerialised[at] && !node.is_line() && latest[at] > level[at];
            let computed = if rematerialised[at] {
                latest[at].max(level[at])
            } else {
                level[at]
            };
            for &arg in node.args.iter().filter(|_| !node.loads()) {
                latest[arg] = latest[arg].max(computed);
            }
        }
        Placement {
            lanes,
            level,
            buffered,
            rematerialised,
        }
    }

    /// The kernel for one product alone.
    fn kernel(&self, product: LaneId) -> RowKernel {
        let mut kernel = RowKernel::default();
        kernel.products.insert(product);
        let mut pending = vec![product];
        while let Some(at) = pending.pop() {
            let node = &self.lanes[at];
            let earlier = !self.rematerialised[at] && self.level[at] < self.level[product];
            if node.is_line() || earlier {
                kernel.rows.insert((at, 0));
            } else if kernel.nodes.insert(at) {
                match node.loads() {
                    true => (kernel.rows)
                        .extend(node.offsets().0.iter().map(|&(_, dy)| (node.args[0], dy))),
                    false => pending.extend(&node.args),
                }
            }
        }
        kernel
    }

    /// Whether one loop is better than two: it computes or loads something once instead of twice,
    /// or saves a call for a short row of bits.
    fn pays(&self, a: &RowKernel, b: &RowKernel, bits: bool) -> bool {
        let is_work = |&&at: &&LaneId| !self.rematerialised[at];
        let shared_work = a.nodes.intersection(&b.nodes).filter(is_work).count();
        let rows = a.rows.union(&b.rows).count() + a.products.len() + b.products.len();
        let shares_rows = !a.rows.is_disjoint(&b.rows);
        shared_work > 0 || rows <= MOST_ROWS && (bits || shares_rows)
    }
}

fn columns(lanes: &Lanes, at: LaneId) -> Option<(LaneId, ColumnSpan)> {
    let (_, window) = lanes[at].column()?;
    Some((lanes[at].args[0], window))
}

/// The work of a pass, in an order in which lines are written before they are read.
pub(super) fn fuse(lanes: &Lanes) -> Vec<RowWork> {
    let live = lanes.live().into_iter().zip(0..);
    let live: Vec<LaneId> = live.filter_map(|(live, at)| live.then_some(at)).collect();
    let placement = Placement::new(lanes, &live);
    let mut levels: BTreeMap<usize, Level> = BTreeMap::new();
    for at in live {
        let node = &lanes[at];
        let Level { stages, kernels } = levels.entry(placement.level[at]).or_default();
        if let Some(own) = columns(lanes, at) {
            let sharing_loads = stages.iter_mut().find_map(|work| match work {
                RowWork::Columns(group) if columns(lanes, group[0]) == Some(own) => Some(group),
                _ => None,
            });
            match sharing_loads {
                Some(group) => group.push(at),
                None => stages.push(RowWork::Columns(vec![at])),
            }
        } else if matches!(node.op, LaneOp::Stage(..)) {
            stages.push(RowWork::Stage(at));
        } else if node.is_sink() || placement.buffered[at] {
            let bits = node.ty == LaneType::Bit && node.op != LaneOp::Pack;
            let (kernels, own) = (&mut kernels[usize::from(bits)], placement.kernel(at));
            match kernels
                .iter_mut()
                .find(|kernel| placement.pays(kernel, &own, bits))
            {
                Some(kernel) => {
                    kernel.products.extend(own.products);
                    kernel.nodes.extend(own.nodes);
                    kernel.rows.extend(own.rows);
                }
                None => kernels.push(own),
            }
        }
    }
    let in_order = |Level { stages, kernels }| {
        let kernels = kernels.into_iter().flatten().map(RowWork::Kernel);
        stages.into_iter().chain(kernels)
    };
    levels.into_values().flat_map(in_order).collect()
}
