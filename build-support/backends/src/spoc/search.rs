//! Searches for the fewest passes that compute a piece.
//!
//! This is a beam search: passes are chosen one after another, and the best few sequences are kept
//! at each step. A value that no pass has stored is computed again by the next pass that needs it.

use std::collections::HashSet;
use std::rc::Rc;

use super::dag::{SpocDag, SpocUnit};
use super::route::{Route, routes};

/// The most sequences that are kept.
const WIDEST_BEAM: usize = 12;
/// Bounds the beam's width times the number of nodes, so that a large piece gets a narrower beam.
const BUDGET: usize = 1500;

/// A sequence of passes, last first.
struct PassList {
    route: Route,
    before: Option<Rc<PassList>>,
}

struct BeamState {
    remaining: Vec<bool>,
    passes: Option<Rc<PassList>>,
    transfers: usize,
}

/// Estimates the work that remains. It is 0 when none does.
fn distance(dag: &SpocDag, remaining: &[bool]) -> usize {
    let (stages, nodes_and_loads) = work(dag, remaining);
    2 * stages + nodes_and_loads
}

/// No mapping has fewer passes than its stages, its inputs or its stores fill.
pub(super) fn lower_bound(dag: &SpocDag, depth: usize) -> usize {
    let all = Vec::from_iter(dag.units.iter().map(|&unit| unit != SpocUnit::None));
    let count = |test: &dyn Fn(usize) -> bool| (0..all.len()).filter(|&it| test(it)).count();
    let inputs = count(&|it| !all[it] && !dag.users[it].is_empty());
    let stores = count(&|it| dag.is_goal[it] && dag.units[it] != SpocUnit::Measure);
    let stages = work(dag, &all).0;
    stages.div_ceil(depth).max(inputs.max(stores).div_ceil(2))
}

/// The fewest stages that the remaining nodes take, and how many nodes and loads they are.
fn work(dag: &SpocDag, remaining: &[bool]) -> (usize, usize) {
    // Time counts three to a stage: its poc, its ALU and its threshold.
    let mut time = vec![0; remaining.len()];
    let (mut longest, mut nodes, mut pocs, mut alus, mut loads) = (0, 0, 0usize, 0, 0);
    for value in (0..remaining.len()).filter(|&value| remaining[value]) {
        let mut ready: usize = 0;
        for &operand in &dag.operands[value] {
            ready = ready.max(time[operand]);
            loads += usize::from(!remaining[operand]);
        }
        time[value] = match dag.units[value] {
            SpocUnit::Poc => ready.next_multiple_of(3) + 1,
            SpocUnit::Alu => (ready + 2).next_multiple_of(3) - 1,
            SpocUnit::Threshold => (ready + 1).next_multiple_of(3),
            _ => ready,
        };
        longest = longest.max(time[value]);
        nodes += 1;
        pocs += usize::from(dag.units[value] == SpocUnit::Poc);
        alus += usize::from(dag.units[value] == SpocUnit::Alu);
    }
    let stages = longest.div_ceil(3).max(pocs.div_ceil(2)).max(alus);
    (stages, nodes + loads)
}

pub(super) fn fewest_passes(dag: &SpocDag, depth: usize) -> Vec<Route> {
    let width = (BUDGET / dag.units.len().max(1)).clamp(1, WIDEST_BEAM);
    let mut beam = vec![BeamState {
        remaining: dag
            .units
            .iter()
            .map(|&unit| unit != SpocUnit::None)
            .collect(),
        passes: None,
        transfers: 0,
    }];
    while beam[0].remaining.contains(&true) {
        let mut next = Vec::new();
        for partial in &beam {
            for route in routes(dag, &partial.remaining, depth) {
                let moved = route.inputs.iter().chain(&route.outputs).flatten().count();
                let before = partial.passes.clone();
                next.push(BeamState {
                    remaining: dag.remaining_after(&partial.remaining, &route.achieves()),
                    passes: Some(Rc::new(PassList { route, before })),
                    transfers: partial.transfers + moved,
                });
            }
        }
        next.sort_by_cached_key(|partial| (distance(dag, &partial.remaining), partial.transfers));
        let mut seen = HashSet::new();
        let distinct = next
            .into_iter()
            .filter(|it| seen.insert(it.remaining.clone()));
        beam = distinct.take(width).collect();
    }
    let passes = std::iter::successors(beam[0].passes.as_ref(), |it| it.before.as_ref());
    let mut routes = Vec::from_iter(passes.map(|it| it.route.clone()));
    routes.reverse();
    routes
}
