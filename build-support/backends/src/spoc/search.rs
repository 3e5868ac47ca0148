//! Searches for the fewest passes that compute a piece.
//!
//! Passes are chosen one after another, and the best few sequences are kept at each step. A value
//! that no pass has stored is simply computed again by the next that needs it.

use std::collections::HashSet;
use std::rc::Rc;

use super::dag::{Dag, Unit};
use super::route::{Route, routes};

/// The most sequences that are kept.
const WIDEST_BEAM: usize = 12;
/// Sequences times nodes, so that a large piece has fewer.
const BUDGET: usize = 1500;

/// A sequence of passes, last first.
struct Passes {
    route: Route,
    before: Option<Rc<Passes>>,
}

struct Partial {
    left: Vec<bool>,
    passes: Option<Rc<Passes>>,
    transfers: usize,
}

/// How far off the end seems, or 0 at the end.
fn distance(dag: &Dag, left: &[bool]) -> usize {
    // Three to a stage: its poc, its ALU and its threshold.
    let mut time = vec![0; left.len()];
    let (mut longest, mut nodes, mut pocs, mut alus, mut loads) = (0, 0, 0usize, 0, 0);
    for value in (0..left.len()).filter(|&value| left[value]) {
        let mut ready: usize = 0;
        for &operand in &dag.operands[value] {
            ready = ready.max(time[operand]);
            loads += usize::from(!left[operand]);
        }
        time[value] = match dag.units[value] {
            Unit::Poc => ready.next_multiple_of(3) + 1,
            Unit::Alu => (ready + 2).next_multiple_of(3) - 1,
            Unit::Threshold => (ready + 1).next_multiple_of(3),
            _ => ready,
        };
        longest = longest.max(time[value]);
        nodes += 1;
        pocs += usize::from(dag.units[value] == Unit::Poc);
        alus += usize::from(dag.units[value] == Unit::Alu);
    }
    let stages = longest.div_ceil(3).max(pocs.div_ceil(2)).max(alus);
    2 * stages + nodes + loads
}

pub(super) fn fewest_passes(dag: &Dag, depth: usize) -> Vec<Route> {
    let width = (BUDGET / dag.units.len().max(1)).clamp(1, WIDEST_BEAM);
    let mut beam = vec![Partial {
        left: dag.units.iter().map(|&unit| unit != Unit::None).collect(),
        passes: None,
        transfers: 0,
    }];
    while beam[0].left.contains(&true) {
        let mut next = Vec::new();
        for partial in &beam {
            for route in routes(dag, &partial.left, depth) {
                let moved = route.inputs.iter().chain(&route.outputs).flatten().count();
                let before = partial.passes.clone();
                next.push(Partial {
                    left: dag.left_after(&partial.left, &route.achieves()),
                    passes: Some(Rc::new(Passes { route, before })),
                    transfers: partial.transfers + moved,
                });
            }
        }
        next.sort_by_cached_key(|partial| (distance(dag, &partial.left), partial.transfers));
        let mut seen = HashSet::new();
        let distinct = next.into_iter().filter(|it| seen.insert(it.left.clone()));
        beam = distinct.take(width).collect();
    }
    let passes = std::iter::successors(beam[0].passes.as_ref(), |it| it.before.as_ref());
    let mut routes = Vec::from_iter(passes.map(|it| it.route.clone()));
    routes.reverse();
    routes
}
