//! Medians, by a sorting network where the taps are few and known.

use super::super::lanes::{DriverStage, LaneId, LaneOp};
use super::PassLowering;
use freia_graph::{Combine, Id, Taps, Window};

/// The network grows faster than the taps, and soon outgrows the registers.
const MOST_SORTED: usize = 25;

impl PassLowering<'_> {
    pub(super) fn median(&mut self, window: Window, id: Id) -> LaneId {
        let args = &self.graph[id].args;
        let (node, key) = self.sort_keys(args[0], self.ranges[id]);
        let border = key.of_border(window.border);
        let median = if window.taps == Taps::Element {
            let stage = LaneOp::Stage(DriverStage::ElementMedian, vec![self.scalar(args[1])]);
            self.lanes.add(stage, &[node], self.lanes[node].ty)
        } else {
            match self.graph.constant_grid(args).map(|grid| grid.taps()) {
                Some(taps) if taps.is_empty() => node,
                Some(taps) if taps.len() <= MOST_SORTED => {
                    let taps = taps
                        .iter()
                        .map(|tap| self.lanes.tap(node, tap.dx, tap.dy, border));
                    let taps = taps.collect();
                    self.lanes.median(taps)
                }
                _ => self.grid_stage(id, Combine::Median, border, node),
            }
        };
        key.of_lanes(&mut self.lanes, median)
    }
}
