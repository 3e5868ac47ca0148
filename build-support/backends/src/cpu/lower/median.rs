//! Medians, by a sorting network where the taps are few and known.

use super::super::lanes::{DriverStage, LaneId, LaneOp, LaneType, Simd};
use super::mask::TwoValued;
use super::sum::{SumStage, Summand, stages};
use super::{Held, PassLowering};
use freia_graph::range::Range;
use freia_graph::{Border, Combine, Depth, Grid, Id, Tap, Taps, Window};

/// The network grows faster than the taps, and soon outgrows the registers.
const MOST_SORTED: usize = 25;
const MOST_SORTED_BY_COLUMNS: usize = 49;

/// Whether it pays to sort each column once, for all the windows that hold it.
fn shares_columns(grid: &Grid) -> bool {
    let is_full = !grid.weights.contains(&0) && grid.width.min(grid.height) > 2;
    is_full && (10..=MOST_SORTED_BY_COLUMNS).contains(&grid.weights.len())
}

impl PassLowering<'_> {
    /// The sums that count the taps of a median, if those are all pixels of the image.
    pub(super) fn counting_stages(&self, window: Window, id: Id) -> Option<Vec<SumStage>> {
        let is_inside = !matches!(window.border, Border::Skip | Border::Constant(_));
        (window.combine == Combine::Median && is_inside).then_some(())?;
        let Some(mut grid) = self.graph.constant_grid(&self.graph[id].args) else {
            return self.run_time_box(id);
        };
        grid.weights
            .iter_mut()
            .for_each(|it| *it = (*it != 0).into());
        stages(&grid, Range::new(0, 1)).filter(|_| grid.weights.contains(&1))
    }

    /// The median of two values is the one that most taps have, or the greater.
    pub(super) fn majority(
        &mut self,
        plane: TwoValued,
        stages: &[SumStage],
        border: Border,
    ) -> TwoValued {
        let count = |stage: &SumStage| match stage {
            SumStage::Taps(taps) => Some(taps.len() as i128),
            SumStage::Box(_) => None,
        };
        let taps: Option<i128> = stages.iter().map(count).product();
        let wins_ties = i128::from(plane.on > plane.off);
        let mask = if let Some(taps @ ..=255) = taps {
            let bytes = self.lanes.resize_mask(plane.mask, LaneType::U8);
            let (node, range) = (self.lanes.with(Simd::And, bytes, 1), Range::new(0, 1));
            let set = self.staged_sum(
                Summand {
                    node,
                    range,
                    border,
                },
                stages,
                LaneType::U8,
            );
            self.lanes.with(Simd::Ge, set, (taps - wins_ties) / 2 + 1)
        } else {
            // Each tap that is set counts -1, and each other 1.
            let halves = self.lanes.resize_mask(plane.mask, LaneType::I16);
            let (node, range) = (self.lanes.with(Simd::Or, halves, 1), Range::new(-1, 1));
            let lead = self.staged_sum(
                Summand {
                    node,
                    range,
                    border,
                },
                stages,
                LaneType::I16,
            );
            let bound = self.lanes.splat(LaneType::I16, wins_ties);
            self.lanes.apply(Simd::Gt, bound, lead)
        };
        TwoValued { mask, ..plane }
    }

    fn median_by_columns(&mut self, node: LaneId, grid: &Grid, border: Border) -> LaneId {
        let (lanes, (x, y)) = (&mut self.lanes, grid.anchor);
        let taps =
            Vec::from_iter((0..grid.height).map(|row| vec![lanes.tap(node, 0, row - y, border)]));
        let ranks = lanes.sorted(&taps);
        let column =
            |at: i32| Vec::from_iter(ranks.iter().map(|&rank| lanes.tap(rank, at - x, 0, border)));
        let columns = Vec::from_iter((0..grid.width).map(column));
        lanes.median_of_sorted(&columns)
    }

    pub(super) fn median(&mut self, window: Window, id: Id) -> Held {
        let args = &self.graph[id].args;
        if let Held::TwoValued(plane) = self.value(args[0])
            && self.depth(id) != Depth::F32
            && let Some(stages) = self.counting_stages(window, id)
        {
            return Held::TwoValued(self.majority(plane, &stages, window.border));
        }
        let (node, key) = self.sort_keys(args[0], self.ranges[id]);
        let border = key.of_border(window.border);
        let median = if window.taps == Taps::Element {
            let stage = LaneOp::Stage(DriverStage::ElementMedian, vec![self.scalar(args[1])]);
            self.lanes.add(stage, &[node], self.lanes[node].ty)
        } else {
            let grid = self.graph.constant_grid(args);
            match grid.as_ref().map(Grid::taps) {
                _ if grid.as_ref().is_some_and(shares_columns) => {
                    self.median_by_columns(node, &grid.expect("it is known"), border)
                }
                Some(taps) if taps.is_empty() => node,
                // Rows that are made at once share the sorting of each row of taps.
                Some(taps) if taps.len() == 9 && grid.as_ref().is_some_and(|it| it.width == 3) => {
                    let row = |taps: &[Tap]| {
                        let taps = taps
                            .iter()
                            .map(|it| vec![self.lanes.tap(node, it.dx, it.dy, border)]);
                        let taps = Vec::from_iter(taps);
                        self.lanes.sorted(&taps)
                    };
                    let rows = Vec::from_iter(taps.chunks(3).map(row));
                    self.lanes.median_of_nine(&rows)
                }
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
        Held::Lanes(key.of_lanes(&mut self.lanes, median))
    }
}
