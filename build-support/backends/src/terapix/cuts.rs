//! Cuts a DAG into passes. A long pass moves few images, and pays with wide margins and low tiles.

use std::collections::BTreeMap;

use super::dag::{Dag, Value};
use super::machine::{Margins, Terapix};
use super::schedule::{MAX_STEPS, Schedule};
use crate::mapping::FRAME;
use crate::settings::CutStrategy;

/// The search tries at most this many places to cut in each order, beyond those of `compute`,
const MOST_PLACES: usize = 96;
/// and passes that span at most this many of them.
const LONGEST_SPAN: usize = 40;
/// How many steps a pass that does not fit is given to come to fit.
const PATIENCE: usize = 12;
/// Decides between cuts that cost the same on a [`FRAME`].
const LARGE_FRAME: (usize, usize) = (1920, 1080);

pub(super) fn cut(machine: &Terapix, dag: &Dag) -> Vec<Schedule> {
    let cutter = Cutter { machine, dag };
    match machine.strategy {
        CutStrategy::None => cutter.none(),
        CutStrategy::Compute => cutter.compute(),
        CutStrategy::Enumerate => cutter.enumerate(),
    }
}

struct Cutter<'a> {
    machine: &'a Terapix,
    dag: &'a Dag,
}

/// Cycles on the two frames, then passes.
type Cost = [u64; 3];

fn sum(left: Cost, right: Cost) -> Cost {
    std::array::from_fn(|at| left[at] + right[at])
}

impl Cutter<'_> {
    fn schedule(&self, steps: &[Value]) -> Option<Schedule> {
        let mut steps = steps.to_vec();
        steps.sort_unstable();
        Schedule::new(self.machine, self.dag, steps)
    }

    fn cost(&self, pass: &Schedule) -> Cost {
        let cycles = |size| pass.cycles(self.machine, size);
        [cycles(FRAME), cycles(LARGE_FRAME), 1]
    }

    /// As one pass if margins then leave a quarter of a tile each way; else as the longest that do.
    fn fit(&self, mut steps: &[Value]) -> Vec<Schedule> {
        let roomy = |steps: &[Value]| {
            self.schedule(steps).filter(|it| {
                4 * it.margins.rows() <= 3 * it.rows
                    && 4 * it.margins.columns() <= 3 * self.machine.pes
            })
        };
        let mut passes = vec![];
        while !steps.is_empty() {
            let pass = (steps.len() <= MAX_STEPS).then(|| roomy(steps)).flatten();
            let pass = pass.unwrap_or_else(|| {
                let mut longest = self.schedule(&steps[..1]).expect("any one operation fits");
                for length in 2..steps.len() {
                    match roomy(&steps[..length]) {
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

    fn none(&self) -> Vec<Schedule> {
        self.dag
            .components
            .iter()
            .flat_map(|it| self.fit(it))
            .collect()
    }

    /// PIPS's estimate: as many cuts as the computation can hide the transfers of, evenly spaced
    /// along the deepest margin.
    fn compute(&self) -> Vec<Schedule> {
        let mut passes = vec![];
        for steps in &self.dag.components {
            let depths = self.depths(steps);
            let deepest = depths.iter().copied().max().unwrap_or(0);
            let per_band = deepest
                .div_ceil(self.hidden_cuts(steps).min(deepest) + 1)
                .max(1);
            let mut bands = BTreeMap::<_, Vec<Value>>::new();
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

    fn depths(&self, steps: &[Value]) -> Vec<usize> {
        self.dag
            .spoilt(steps)
            .into_iter()
            .map(Margins::deepest)
            .collect()
    }

    /// For one component.
    fn hidden_cuts(&self, steps: &[Value]) -> usize {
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

    /// The cheapest of the other strategies' cuts, and of the best cuts of three orders: the DAG's
    /// own, which ends one branch before the next; by depth of margin; and the order of `compute`.
    fn enumerate(&self) -> Vec<Schedule> {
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
        let cost = |plan: &Vec<Schedule>| plan.iter().map(|it| self.cost(it)).fold([0; 3], sum);
        plans.min_by_key(cost).expect("there are plans")
    }

    /// What a pass costs does not depend on how the steps before or after it are cut, so the best
    /// cuts of an order are a shortest path.
    fn search(&self, order: &[Value], also: &[usize]) -> Option<Vec<Schedule>> {
        let evenly = (0..order.len()).step_by(order.len().div_ceil(MOST_PLACES).max(1));
        let mut places = Vec::from_iter(evenly.chain(also.iter().copied()).chain([order.len()]));
        places.sort_unstable();
        places.dedup();

        // For each place, the least cost up to it, and the place before.
        let mut best: Vec<Option<(Cost, usize)>> = vec![None; places.len()];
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
