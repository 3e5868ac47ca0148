//! Picks the traces that are compiled, and groups them into the regions that users see.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use freia_graph::Span;

use super::predict::Predicted;

/// Helpers are compiled for about this many operations on planes, beyond the likeliest trace of each
/// run of calls. It keeps a file's compile time to a few seconds.
const BUDGET: usize = 260;

/// The most for those likeliest traces.
const LIMIT: usize = 1500;

fn calls(it: &Predicted) -> impl Iterator<Item = Span> + '_ {
    it.trace.steps.iter().map(|step| step.origin)
}

fn cost(it: &Predicted) -> usize {
    let graph = &it.trace.graph;
    8 + graph
        .ids()
        .filter(|&id| graph[id].op.is_image_work())
        .count()
}

/// Returns them in the order in which the recorder tries them, and the calls that had to be left out.
pub fn select(mut all: Vec<Rc<Predicted>>) -> (Vec<Rc<Predicted>>, BTreeSet<Span>) {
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
    let (mut chosen, mut covered, mut spent) = (Vec::new(), BTreeSet::new(), 0);
    let mut rest = Vec::new();
    for it in distinct {
        if calls(&it).all(|call| covered.contains(&call)) || spent + cost(&it) > LIMIT {
            rest.push(it);
        } else {
            spent += cost(&it);
            covered.extend(calls(&it));
            chosen.push(it);
        }
    }
    let left_out = rest
        .iter()
        .flat_map(|it| calls(it))
        .filter(|it| !covered.contains(it))
        .collect();
    for it in rest {
        if spent + cost(&it) <= BUDGET {
            spent += cost(&it);
            chosen.push(it);
        }
    }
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
