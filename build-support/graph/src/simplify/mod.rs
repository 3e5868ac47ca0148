//! Makes a graph cheaper on every target, without changing a pixel or a result.
//!
//! Local identities are rows in the table of [`rules`]. A rewrite that needs the whole graph is a
//! [`Transform`]. Both run in rounds, until they reach a fixed point.

mod checked;
mod count;
mod counted;
mod element;
mod loops;
mod order;
mod passes;
mod rewriter;
mod rules;
mod sharing;
mod substitute;
#[cfg(test)]
mod tests;
mod view;

use std::collections::BTreeMap;

pub use count::operation_count;
pub use passes::Passes;
use passes::SimplifyPass;

use crate::{Graph, Op};
use rules::Rule;

/// A round takes linear time, so this bound keeps the total linear. Real programs need only a few.
const MAX_ROUNDS: usize = 16;

/// How often each rule fired, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rewrites(BTreeMap<&'static str, usize>);

impl Rewrites {
    /// The rules that fired and their counts, in alphabetical order.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, usize)> + '_ {
        self.0.iter().map(|(&name, &count)| (name, count))
    }

    fn record(&mut self, name: &'static str, times: usize) {
        if times > 0 {
            *self.0.entry(name).or_default() += times;
        }
    }

    fn total(&self) -> usize {
        self.iter().map(|(_, count)| count).sum()
    }
}

/// A rewrite of the whole graph. It returns the number of changes that it made.
struct Transform {
    name: &'static str,
    pass: SimplifyPass,
    apply: fn(&mut Graph) -> usize,
}

/// Slots are pruned before loops are counted, because a dead slot can hide a repeated morphology.
#[rustfmt::skip]
const TRANSFORMS: &[Transform] = &[
    Transform { name: "zero-trip-loop",   pass: SimplifyPass::Loops,      apply: loops::zero_trips },
    Transform { name: "single-trip-loop", pass: SimplifyPass::Loops,      apply: loops::single_trips },
    Transform { name: "invariant-slot",   pass: SimplifyPass::Loops,      apply: loops::invariant_slots },
    Transform { name: "invariant-exit",   pass: SimplifyPass::Loops,      apply: loops::invariant_exits },
    Transform { name: "duplicate-slot",   pass: SimplifyPass::Loops,      apply: loops::duplicate_slots },
    Transform { name: "dead-slot",        pass: SimplifyPass::DeadCode,   apply: loops::dead_slots },
    Transform { name: "duplicate-loop",   pass: SimplifyPass::Duplicates, apply: loops::duplicate_loops },
    Transform { name: "counted-loop",     pass: SimplifyPass::Loops,      apply: counted::close_counted_loops },
    Transform { name: "checked-volume",   pass: SimplifyPass::Loops,      apply: checked::hoist_overflow_checks },
    Transform { name: "shared-steps",     pass: SimplifyPass::Sharing,    apply: sharing::share_steps },
    Transform { name: "unchanged-image",  pass: SimplifyPass::DeadCode,   apply: drop_unchanged_stores },
];

/// An equal graph with the same inputs, parameters and order of results. It stores the same images,
/// less those that would receive what they already hold. It has no node that nothing needs.
pub fn simplify(graph: &Graph, passes: &Passes) -> (Graph, Rewrites) {
    let enabled =
        |rule_table: &'static [Rule]| rule_table.iter().filter(|rule| passes.has(rule.pass));
    let mut rules: Vec<&Rule> = enabled(rules::MAIN_RULES).collect();
    let mut waiting = Some(enabled(rules::LATE_RULES));

    let mut rewrites = Rewrites::default();
    let written = image_work(graph);
    let mut graph = graph.rebuild(Graph::keep);
    rewrites.record("unused", written - image_work(&graph));

    for _ in 0..MAX_ROUNDS {
        let before = (rewrites.total(), graph.len());
        graph = rewriter::sweep(
            &graph,
            &rules,
            passes.has(SimplifyPass::Duplicates),
            &mut rewrites,
        );
        verify(&graph, "a local rule");
        for transform in TRANSFORMS.iter().filter(|it| passes.has(it.pass)) {
            let changes = (transform.apply)(&mut graph);
            if changes > 0 {
                rewrites.record(transform.name, changes);
                verify(&graph, transform.name);
            }
        }
        if before == (rewrites.total(), graph.len()) {
            match waiting.take() {
                Some(more) => rules.extend(more),
                None => break,
            }
        }
    }
    (graph, rewrites)
}

fn image_work(graph: &Graph) -> usize {
    let is_work = |&id: &_| graph[id].op.is_image_work();
    graph.ids().filter(is_work).count()
}

fn verify(graph: &Graph, culprit: &str) {
    if cfg!(debug_assertions)
        && let Err(fault) = graph.verify()
    {
        panic!("{culprit} left a malformed graph: {fault}");
    }
}

/// Drops stores of an input to its own image. Stored images never overlap, so no other store can
/// have changed it.
fn drop_unchanged_stores(graph: &mut Graph) -> usize {
    let mut stores = std::mem::take(&mut graph.stores);
    let before = stores.len();
    stores.retain(|store| graph[store.value].op != Op::Input(store.image));
    graph.stores = stores;
    before - graph.stores.len()
}
