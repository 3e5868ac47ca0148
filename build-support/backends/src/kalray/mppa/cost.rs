//! The cycles of a list of commands, on images of any size.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use crate::estimate::PassCost;
use crate::kalray::kernel::POINT_CYCLES;
use crate::kalray::order::LinearOrder;
use crate::kalray::{CLUSTER_ROWS, CLUSTERS, WIDEST};
use crate::mapping::FrameSize;
use freia_graph::{Freia, Graph, Id, Node, Op};

/// Those of a cluster share the pixels of each kernel.
const CORES: u64 = 16;

#[derive(Clone, Copy, Default)]
pub(super) struct ListCost {
    slots: usize,
    halo: [usize; 2],
    pub loads: u64,
    pub stores: u64,
    /// The cycles a pixel of the kernels that run on the halo too.
    pub computing: u64,
    /// The same for those that run only on a tile's own rows.
    pub measuring: u64,
}

/// The rows above and below a pixel that an operation reads. An unknown element has both.
pub(super) fn reach(node: &Node, known: impl Fn(Id) -> Option<i128>) -> [usize; 2] {
    let element = match node.op {
        Op::Freia(Freia::Morph(_)) => known(node.args[1]).unwrap_or(-1),
        _ => 0,
    };
    [0o007, 0o700].map(|row| usize::from(element & row != 0))
}

/// The rows above and below a tile that a run needs, given the reach at each place of the order.
pub(super) fn halo(
    order: &LinearOrder,
    run: &Range<usize>,
    reach: impl Fn(usize) -> [usize; 2],
) -> [usize; 2] {
    let wider = |a: [usize; 2], b: [usize; 2]| [a[0].max(b[0]), a[1].max(b[1])];
    let mut reaches: Vec<[usize; 2]> = Vec::with_capacity(run.len());
    for place in run.clone() {
        let operands = order.operands[place].iter();
        let operands = operands.filter_map(|&it| Some(reaches[order.within(it, run)?]));
        let ([above, below], own) = (operands.fold([0, 0], wider), reach(place));
        reaches.push([above + own[0], below + own[1]]);
    }
    reaches.into_iter().fold([0, 0], wider)
}

impl ListCost {
    pub fn new(slots: usize, halo: [usize; 2]) -> ListCost {
        ListCost {
            slots,
            halo,
            ..ListCost::default()
        }
    }

    /// The halo follows the masks in the list, so an element that is known only at run time changes it.
    pub fn at_run_time(self, graph: &Graph, order: &LinearOrder, run: Range<usize>) -> PassCost {
        let (graph, order) = (graph.clone(), order.clone());
        let operands = order.nodes[run.clone()]
            .iter()
            .flat_map(|&id| &graph[id].args);
        let is_parameter = |id: &Id| matches!(graph[*id].op, Op::Param(_));
        let parameters = BTreeSet::from_iter(operands.copied().filter(is_parameter));
        Arc::new(move |size, scalars| {
            let known = |id: Id| match parameters.iter().position(|&it| it == id) {
                Some(number) => *scalars.get(number)?,
                None => graph.as_constant(id),
            };
            let halo = halo(&order, &run, |place| {
                reach(&graph[order.nodes[place]], known)
            });
            ListCost { halo, ..self }.cycles(size)
        })
    }

    /// Those of the busiest cluster. Bands of equal height are dealt to the clusters in turn, in as
    /// few rounds as fit the slots.
    pub fn cycles(&self, (width, height): FrameSize) -> u64 {
        let [above, below] = self.halo;
        let slot_rows = CLUSTER_ROWS * WIDEST / self.slots.max(1) / width;
        let tallest = match height <= slot_rows {
            true => height,
            false => slot_rows.saturating_sub(above + below).max(1),
        };
        let rows = height.div_ceil(height.div_ceil(tallest).next_multiple_of(CLUSTERS));
        let band = |top: usize| {
            let pixels = |from: usize, to: usize| (to.min(height) - from) as u64 * width as u64;
            let owned = pixels(top, top + rows);
            let held = pixels(top.saturating_sub(above), top + rows + below);
            (held * self.loads + owned * self.stores) * POINT_CYCLES
                + held.div_ceil(CORES) * self.computing
                + owned.div_ceil(CORES) * self.measuring
        };
        let mut busy = [0; CLUSTERS];
        for (number, top) in (0..height).step_by(rows).enumerate() {
            busy[number % CLUSTERS] += band(top);
        }
        busy.into_iter().max().unwrap_or(0)
    }
}
