//! Weighted sums and means: separated where they can be, in the narrowest lanes that hold them.

use std::collections::BTreeMap;

use super::super::lanes::{LaneId, LaneOp, LaneType, RowSource, Simd, SlowPath};
use super::PassLowering;
use super::divide::SMALL_LIMIT;
use super::window::MOST_TAPS;
use crate::shape::separate;
use freia_graph::range::Range;
use freia_graph::{Border, Combine, Grid, Id, Tap, Window};

/// The taps of each stage, one or two, unless a stage has too many.
fn stages(grid: &Grid) -> Option<Vec<Vec<Tap>>> {
    let stages = match separate(grid).map(|factors| factors.map(|factor| factor.taps())) {
        Some(both) if both.iter().all(|taps| taps.len() > 1) => both.into(),
        _ => vec![grid.taps()],
    };
    stages
        .iter()
        .all(|taps| taps.len() <= MOST_TAPS)
        .then_some(stages)
}

impl PassLowering<'_> {
    /// Wraps to lanes of type `ty`.
    fn weighted_sum(&mut self, node: LaneId, taps: &[Tap], border: Border, ty: LaneType) -> LaneId {
        let mut alike: BTreeMap<i128, Vec<Tap>> = BTreeMap::new();
        for &tap in taps {
            alike.entry(tap.weight).or_default().push(tap);
        }
        let row = match border {
            Border::Constant(pad) if taps.iter().all(|tap| tap.dy == 0) => {
                Some((self.lanes.within(node, pad.into()), pad.into()))
            }
            _ => None,
        };
        let zero = self.lanes.splat(ty, 0);
        let mut total = zero;
        for (weight, taps) in alike.into_iter().rev() {
            let sum = taps.into_iter().fold(zero, |sum, Tap { dx, dy, .. }| {
                let tap = match row {
                    Some((row, pad)) => self.lanes.slide(row, dx, pad),
                    None => self.lanes.tap(node, dx, dy, border),
                };
                let tap = self.lanes.resize(tap, ty);
                self.lanes.apply(Simd::Add, sum, tap)
            });
            let product = match weight.abs() {
                2 => self.lanes.apply(Simd::Add, sum, sum),
                factor => self.lanes.with(Simd::Mul, sum, factor),
            };
            let op = if weight < 0 { Simd::Sub } else { Simd::Add };
            total = self.lanes.apply(op, total, product);
        }
        total
    }

    fn staged_sum(
        &mut self,
        mut node: LaneId,
        stages: &[Vec<Tap>],
        mut border: Border,
        ty: LaneType,
    ) -> LaneId {
        for taps in stages {
            node = self.weighted_sum(node, taps, border, ty);
            // Outside the image, the next stage finds this one's sum of the constant.
            if let Border::Constant(value) = &mut border {
                let total: i128 = taps.iter().map(|tap| tap.weight).sum();
                *value = (total * i128::from(*value)) as i32;
            }
        }
        node
    }

    pub(super) fn sum(&mut self, window: Window, id: Id) -> LaneId {
        let (args, range) = (&self.graph[id].args, self.ranges[id]);
        let ty = LaneType::holding(range).max(LaneType::I16);
        // Taps are widened with their sign.
        let taps = LaneType::ordering(self.ranges.of_taps(window, args[0]));
        let taps = taps.max(self.lane_type(args[0]));
        match self.graph.constant_grid(args).as_ref().and_then(stages) {
            Some(stages) => {
                let pixels = self.pixels(args[0], taps.min(ty));
                self.staged_sum(pixels, &stages, window.border, ty)
            }
            None => {
                let pixels = self.pixels(args[0], taps);
                let sum = self.grid_stage(id, Combine::Sum, window.border, pixels);
                self.lanes.convert(sum, LaneType::I32.range(), ty)
            }
        }
    }

    pub(super) fn float_sum(&mut self, border: Border, id: Id) -> LaneId {
        let args = &self.graph[id].args;
        let pixels = self.pixels(args[0], LaneType::I32);
        let taps = self.graph.constant_grid(args).map(|grid| grid.taps());
        let Some(taps) = taps.filter(|taps| taps.len() <= MOST_TAPS) else {
            return self.grid_stage(id, Combine::Sum, border, pixels);
        };
        let zero = self.lanes.splat(LaneType::I32, 0);
        taps.into_iter().fold(zero, |sum, Tap { dx, dy, weight }| {
            let tap = self.lanes.tap(pixels, dx, dy, border);
            let product = self.lanes.with(Simd::FloatMul, tap, weight);
            self.lanes.apply(Simd::FloatAdd, sum, product)
        })
    }

    pub(super) fn mean(&mut self, id: Id) -> LaneId {
        let ty = self.depth(id).into();
        if let Some(quotient) = self.unrolled_mean(id) {
            return self.lanes.resize(quotient, ty);
        }
        let pixels = self.pixels(self.graph[id].args[0], ty);
        self.grid_stage(id, Combine::Mean, Border::Constant(0), pixels)
    }

    /// Only vectors at the border divide by anything but a constant.
    fn unrolled_mean(&mut self, id: Id) -> Option<LaneId> {
        let args = &self.graph[id].args;
        let grid = self.graph.constant_grid(args)?;
        // Any tap may be absent.
        let range = self.ranges[args[0]].with(0).weighted_sum(&grid.weights);
        let divisors = Range::new(0, 1).weighted_sum(&grid.weights);
        let greatest = range.magnitude().max(divisors.magnitude());
        let stages = stages(&grid).filter(|_| greatest <= i32::MAX.into())?;
        let ty = LaneType::holding(range)
            .max(LaneType::ordering(divisors))
            .max(LaneType::I16);

        let pixels = self.pixels(args[0], self.lane_type(args[0]).min(ty));
        let sum = self.staged_sum(pixels, &stages, Border::Constant(0), ty);
        let total: i128 = grid.weights.iter().sum();
        let inner = self.by_constant(sum, range, if total == 0 { 1 } else { total });
        let inner = self.lanes.resize(inner, LaneType::I16);

        let weights = RowSource::Weights(self.grid_scalars(id));
        let divisors = self.lanes.add(LaneOp::Source(weights), &[], ty);
        let sum = self.lanes.convert(sum, range, LaneType::I32);
        let divisors = self.lanes.resize(divisors, LaneType::I32);
        let op = if greatest < SMALL_LIMIT {
            Simd::DivSmall
        } else {
            Simd::DivLarge
        };
        let near_border = self.lanes.apply(op, sum, divisors);
        let near_border = self.lanes.resize(near_border, LaneType::I16);
        let reach = |side: i32, anchor: i32| anchor.max(side - 1 - anchor) as usize;
        let slow_path = SlowPath::Border {
            columns: reach(grid.width, grid.anchor.0),
            rows: reach(grid.height, grid.anchor.1),
        };
        Some(self.lanes.add(
            LaneOp::SlowPath(slow_path),
            &[near_border, inner],
            LaneType::I16,
        ))
    }
}
