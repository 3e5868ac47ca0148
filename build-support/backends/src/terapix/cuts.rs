//! Cuts a DAG into passes. A long pass moves fewer images, but has wider margins and shorter tiles.

use std::collections::BTreeMap;

use super::dag::{MicrocodeDag, ValueNumber};
use super::machine::{Margins, Terapix};
use super::schedule::{MAX_STEPS, PassSchedule};
use crate::mapping::FRAME;
use crate::settings::CutStrategy;

/// The most places at which the search tries to cut each order, besides those that `compute` chose.
const MOST_PLACES: usize = 96;
/// The most of those places that one pass may span.
const LONGEST_SPAN: usize = 40;
/// A pass that does not fit may fit with more steps. This many more are tried.
const PATIENCE: usize = 12;
/// Decides between cuts that cost the same on a [`FRAME`].
const LARGE_FRAME: (usize, usize) = (1920, 1080);

pub(super) fn cut(machine: &Terapix, dag: &MicrocodeDag) -> Vec<PassSchedule> {
    let cutter = PassCutter { machine, dag };
    match machine.strategy {
        CutStrategy::None => cutter.none(),
        CutStrategy::Compute => cutter.compute(),
        CutStrategy::Enumerate => cutter.enumerate(),
    }
}

struct PassCutter<'a> {
    machine: &'a Terapix,
    dag: &'a MicrocodeDag,
}

/// The cycles on a [`FRAME`], those on a [`LARGE_FRAME`], and the number of passes, compared in
/// that order.
type PlanCost = [u64; 3];

fn sum(left: PlanCost, right: PlanCost) -> PlanCost {
    std::array::from_fn(|at| left[at] + right[at])
}

impl PassCutter<'_> {
    fn schedule(&self, steps: &[ValueNumber]) -> Option<PassSchedule> {
        let mut steps = steps.to_vec();
        steps.sort_unstable();
        PassSchedule::new(self.machine, self.dag, steps)
    }

    fn cost(&self, pass: &PassSchedule) -> PlanCost {
        let cycles = |size| pass.cycles(self.machine, size);
        [cycles(FRAME), cycles(LARGE_FRAME), 1]
    }

    /// Schedules the steps in as few passes as it can, with margins that leave at least a quarter
    /// of a tile in each direction.
    fn fit(&self, mut steps: &[ValueNumber]) -> Vec<PassSchedule> {
        let within_margins = |steps: &[ValueNumber]| {
            self.schedule(steps).filter(|it| {
                4 * it.margins.rows() <= 3 * it.rows
                    && 4 * it.margins.columns() <= 3 * self.machine.pes
            })
        };
        let mut passes = vec![];
        while !steps.is_empty() {
            let pass = (steps.len() <= MAX_STEPS)
                .then(|| within_margins(steps))
                .flatten();
            let pass = pass.unwrap_or_else(|| {
                let mut longest = self.schedule(&steps[..1]).expect("any one operation fits");
                for length in 2..steps.len() {
                    match within_margins(&steps[..length]) {
                        Some(pass) => longest = pass,
                        None if length > longest.steps.len() + PATIENCE => break,
                        None => {}
                    }
                }
                longest
            });
            steps = &steps[pass.steps.len()..];
            passes.push(pass);
        }
        passes
    }

    fn none(&self) -> Vec<PassSchedule> {
        self.dag
            .components
            .iter()
            .flat_map(|it| self.fit(it))
            .collect()
    }

    /// PIPS's heuristic: makes as many cuts as the computation can hide the transfers of, and
    /// spaces them evenly by depth of margin.
    fn compute(&self) -> Vec<PassSchedule> {
        let mut passes = vec![];
        for steps in &self.dag.components {
            let depths = self.depths(steps);
            let deepest = depths.iter().copied().max().unwrap_or(0);
            let per_band = deepest
                .div_ceil(self.hidden_cuts(steps).min(deepest) + 1)
                .max(1);
            let mut bands = BTreeMap::<_, Vec<ValueNumber>>::new();
            for (&step, depth) in steps.iter().zip(depths) {
                bands
                    .entry(depth.saturating_sub(1) / per_band)
                    .or_default()
                    .push(step);
            }
            passes.extend(bands.values().flat_map(|band| self.fit(band)));
        }
        passes
    }

    fn depths(&self, steps: &[ValueNumber]) -> Vec<usize> {
        self.dag
            .spoilt(steps)
            .into_iter()
            .map(Margins::deepest)
            .collect()
    }

    /// How many cuts of one component would cost no time, because their transfers overlap its
    /// computation.
    fn hidden_cuts(&self, steps: &[ValueNumber]) -> usize {
        let (mut levels, mut widths) = (BTreeMap::new(), BTreeMap::<usize, usize>::new());
        let (mut cycles, mut outputs) = (0, 0);
        for (&value, step) in steps.iter().map(|it| (it, &self.dag.steps[*it])) {
            let operands = step
                .operands
                .iter()
                .map(|&it| *levels.entry(it).or_insert(0));
            let level = operands.max().unwrap_or(0) + 1;
            levels.insert(value, level);
            *widths.entry(level).or_default() += usize::from(step.entry.cells == 0);
            cycles += step.entry.cycles;
            outputs += usize::from(step.is_stored);
        }
        let images = levels.len() - steps.len() + outputs;
        let width = widths.into_values().max().unwrap_or(0).max(1);
        let transfers = cycles
            .checked_div(self.machine.dma_cycles)
            .unwrap_or(usize::MAX);
        transfers.saturating_sub(images) / (2 * width)
    }

    /// Returns the cheapest of the other strategies' plans and of the best cuts of three orders:
    /// depth first, by depth of margin, and the order of `compute`.
    fn enumerate(&self) -> Vec<PassSchedule> {
        let estimated = self.compute();
        let own = Vec::from_iter(0..self.dag.steps.len());
        let (mut by_depth, depths) = (own.clone(), self.depths(&own));
        by_depth.sort_by_key(|&step| depths[step]);
        let banded = Vec::from_iter(estimated.iter().flat_map(|pass| pass.steps.clone()));
        let ends = Vec::from_iter(estimated.iter().scan(0, |end, pass| {
            *end += pass.steps.len();
            Some(*end)
        }));

        let mut orders = vec![banded];
        for order in [own, by_depth] {
            if !orders.contains(&order) {
                orders.push(order);
            }
        }
        let searched = orders.iter().filter_map(|order| self.search(order, &ends));
        let plans = [estimated, self.none()].into_iter().chain(searched);
        let cost = |plan: &Vec<PassSchedule>| plan.iter().map(|it| self.cost(it)).fold([0; 3], sum);
        plans.min_by_key(cost).expect("there are plans")
    }

    /// What a pass costs does not depend on how the steps before or after it are cut, so the best
    /// cuts of an order are a shortest path.
    fn search(&self, order: &[ValueNumber], also: &[usize]) -> Option<Vec<PassSchedule>> {
        let evenly = (0..order.len()).step_by(order.len().div_ceil(MOST_PLACES).max(1));
        let mut places = Vec::from_iter(evenly.chain(also.iter().copied()).chain([order.len()]));
        places.sort_unstable();
        places.dedup();

        // For each place, the least cost up to it, and the place before.
        let mut best: Vec<Option<(PlanCost, usize)>> = vec![None; places.len()];
        best[0] = Some(([0; 3], 0));
        for end in 1..places.len() {
            let (mut computing, mut failures) = (0, 0);
            // A longer pass has margins at least as wide, so at least this many rows to compute.
            let mut fewest_rows = 0;
            for start in (end.saturating_sub(LONGEST_SPAN)..end).rev() {
                let added = &order[places[start]..places[start + 1]];
                computing += added
                    .iter()
                    .map(|&it| self.dag.steps[it].entry.cycles as u64)
                    .sum::<u64>();
                let Some((before, _)) = best[start] else {
                    continue;
                };
                let least = fewest_rows * computing;
                if best[end].is_some_and(|(cost, _)| before[0] + least > cost[0]) {
                    continue;
                }
                match self.schedule(&order[places[start]..places[end]]) {
                    Some(pass) => {
                        let tallest = self.machine.memory / 2;
                        fewest_rows = self.machine.tile_rows(FRAME, tallest, pass.margins);
                        let found = (sum(before, self.cost(&pass)), start);
                        best[end] = Some(best[end].map_or(found, |known| known.min(found)));
                    }
                    None if failures == PATIENCE => break,
                    None => failures += 1,
                }
            }
        }

        let (mut passes, mut end) = (vec![], places.len() - 1);
        while end > 0 {
            let (_, start) = best[end]?;
            passes.push(self.schedule(&order[places[start]..places[end]])?);
            end = start;
        }
        passes.reverse();
        Some(passes)
    }
}
