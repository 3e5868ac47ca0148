//! Makes a graph cheaper on every target, without changing a pixel or a result.
//!
//! Local identities are entries in the book of [`rules`]. What needs a view of the whole graph is
//! a [`Transform`]. Both run in rounds, until a round changes nothing.

mod count;
mod passes;
mod rewriter;
mod rules;
mod sharing;
mod substitute;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub(crate) use count::operation_count;
use passes::Pass;
pub(crate) use passes::Passes;

use crate::graph::{Graph, Op};
use rules::Rule;

/// A round takes linear time, so this keeps the whole linear. Programs settle in three or four.
const MAX_ROUNDS: usize = 16;

/// How often each rule fired, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Rewrites(BTreeMap<&'static str, usize>);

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
    pass: Pass,
    apply: fn(&mut Graph) -> usize,
}

#[rustfmt::skip]
const TRANSFORMS: &[Transform] = &[
    Transform { name: "shared-steps",    pass: Pass::Sharing,  apply: sharing::share_steps },
    Transform { name: "unchanged-image", pass: Pass::DeadCode, apply: drop_unchanged_stores },
];

/// An equal graph with the same inputs, parameters and order of results. It stores the same images,
/// less those that would receive what they already hold. It has no node that nothing needs.
pub(crate) fn simplify(graph: &Graph, passes: &Passes) -> (Graph, Rewrites) {
    let rules: Vec<&Rule> = rules::book().filter(|rule| passes.has(rule.pass)).collect();
    let transforms = || TRANSFORMS.iter().filter(|it| passes.has(it.pass));
    let merges_duplicates = passes.has(Pass::Duplicates);

    let mut rewrites = Rewrites::default();
    let written = image_work(graph);
    let mut graph = graph.rebuild(Graph::keep);
    rewrites.record("unused", written - image_work(&graph));

    for _ in 0..MAX_ROUNDS {
        let before = (rewrites.total(), graph.len());
        graph = rewriter::sweep(&graph, &rules, merges_duplicates, &mut rewrites);
        verify(&graph, "the rule book");
        for transform in transforms() {
            let changes = (transform.apply)(&mut graph);
            if changes > 0 {
                rewrites.record(transform.name, changes);
                verify(&graph, transform.name);
            }
        }
        if before == (rewrites.total(), graph.len()) {
            break;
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

/// No other store can reach such an image, since stored images never overlap.
fn drop_unchanged_stores(graph: &mut Graph) -> usize {
    let mut stores = std::mem::take(&mut graph.stores);
    let before = stores.len();
    stores.retain(|store| graph[store.value].op != Op::Input(store.image));
    graph.stores = stores;
    before - graph.stores.len()
}
