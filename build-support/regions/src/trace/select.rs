//! Picks the traces that are compiled, and groups them into the regions that users see.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use freia_graph::Span;
use freia_graph::digest::digest;

use super::predict::Predicted;

/// What a file's helpers may cost to compile, in operations on planes. It keeps that to a few seconds.
pub const BUDGET: usize = 200;

/// A file with many runs of calls gets more: its likeliest traces up to this, and half as much again.
const LIMIT: usize = 1500;

/// What the tables and the guards of a step cost, even if its kernels are shared.
const STEP_COST: usize = 1;

fn calls(it: &Predicted) -> impl Iterator<Item = Span> + '_ {
    it.trace.steps.iter().map(|step| step.origin)
}

/// The operations of each call, by a digest of the steps up to it. Traces share the kernels of the
/// steps that they start with.
fn work(it: &Predicted) -> BTreeMap<u64, usize> {
    let graph = &it.trace.graph;
    let origins = Vec::from_iter(graph.ids().filter_map(|id| graph[id].origin));
    let mut so_far = 0;
    BTreeMap::from_iter(it.trace.steps.iter().map(|step| {
        so_far = digest(
            [&format!("{so_far} {}", step.site)]
                .into_iter()
                .chain(&step.guards),
        );
        let operations = origins.iter().filter(|it| **it == step.origin);
        (so_far, operations.count())
    }))
}

/// Returns them in the order in which the recorder tries them, and the calls that had to be left out.
pub fn select(mut all: Vec<Rc<Predicted>>, budget: usize) -> (Vec<Rc<Predicted>>, BTreeSet<Span>) {
    all.sort_by_key(|it| (it.penalty, usize::MAX - it.trace.steps.len(), it.span));
    let mut distinct = Vec::<Rc<Predicted>>::new();
    for it in all {
        // One that stores more serves as well, if more slowly.
        let same = distinct
            .iter()
            .filter(|known| known.trace.steps == it.trace.steps);
        let is_served = |known: &Rc<Predicted>| {
            it.trace
                .stores
                .iter()
                .all(|store| known.trace.stores.contains(store))
        };
        if !same.into_iter().any(is_served) {
            distinct.push(it);
        }
    }
    let (mut chosen, mut covered, mut compiled) =
        (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let (mut spent, mut most) = (0, LIMIT);
    // First the likeliest trace of each call, and then the others.
    for takes_any in [false, true] {
        for (number, it) in distinct.iter().enumerate() {
            let work = work(it);
            let new = work.iter().filter(|(work, _)| !compiled.contains(*work));
            let cost = STEP_COST * it.trace.steps.len()
                + new.map(|(_, operations)| operations).sum::<usize>();
            let is_wanted = takes_any || !calls(it).all(|call| covered.contains(&call));
            if is_wanted && spent + cost <= most && chosen.insert(number) {
                spent += cost;
                covered.extend(calls(it));
                compiled.extend(work.into_keys());
            }
        }
        most = budget.min(LIMIT).max(spent + spent / 2);
    }
    let left_out = distinct.iter().flat_map(|it| calls(it));
    let left_out = left_out.filter(|it| !covered.contains(it)).collect();
    let mut chosen = Vec::from_iter(chosen.into_iter().map(|at| distinct[at].clone()));
    chosen.sort_by_key(|it| it.trace.stores.len());
    (chosen, left_out)
}

/// The numbers of the traces of each region. Those of one function that share a call are one region.
pub fn regions(traces: &[Rc<Predicted>]) -> Vec<Vec<usize>> {
    let mut groups = Vec::<(BTreeSet<Span>, Vec<usize>)>::new();
    for (number, it) in traces.iter().enumerate() {
        let (mut own, mut members) = (BTreeSet::from_iter(calls(it)), vec![number]);
        let is_related = |(other, numbers): &mut (BTreeSet<Span>, Vec<usize>)| {
            traces[numbers[0]].root == it.root && calls(it).any(|call| other.contains(&call))
        };
        for (other, numbers) in Vec::from_iter(groups.extract_if(.., is_related)) {
            own.extend(other);
            members.extend(numbers);
        }
        members.sort_by_key(|&at| {
            (
                traces[at].penalty,
                usize::MAX - traces[at].trace.steps.len(),
                at,
            )
        });
        groups.push((own, members));
    }
    let by_start = groups.into_iter().map(|(_, members)| {
        (
            (members.iter().map(|&at| traces[at].span).min(), members[0]),
            members,
        )
    });
    BTreeMap::from_iter(by_start).into_values().collect()
}
