//! Replacing nodes by others, wherever in the graph those stand.

use std::collections::HashMap;

use crate::{Graph, Id, Node};

/// Makes every use of a key a use of its value, and returns the number of keys.
///
/// A replacement may come later in the graph than what it replaces, or be replaced itself, but must
/// not depend on it. Nodes keep their order as far as their new operands allow.
pub(super) fn substitute(graph: &mut Graph, replacements: &HashMap<Id, Id>) -> usize {
    if replacements.is_empty() {
        return 0;
    }
    let mut sorted = Graph::default();
    let mut renamed: Vec<Option<Id>> = vec![None; graph.len()];
    let mut pending: Vec<Id> = graph.ids().rev().collect();
    while let Some(id) = pending.pop() {
        if renamed[id.index()].is_some() {
            continue;
        }
        let replacement = replacements.get(&id);
        let needs = replacement.map_or(&graph[id].args[..], std::slice::from_ref);
        let args: Option<Vec<Id>> = needs.iter().map(|arg| renamed[arg.index()]).collect();
        renamed[id.index()] = match args {
            Some(args) if replacement.is_some() => Some(args[0]),
            Some(args) => Some(sorted.keep(Node { args, ..graph[id] })),
            None => {
                pending.push(id);
                pending.extend(needs.iter().rev());
                None
            }
        };
    }
    let rename = |id: Id| renamed[id.index()].expect("every node was visited");
    *graph = with_roots_of(graph, sorted, rename);
    replacements.len()
}

/// Gives `new` the stores and results of `old`, and drops what they do not need.
pub(super) fn with_roots_of(old: &Graph, mut new: Graph, rename: impl Fn(Id) -> Id) -> Graph {
    new.stores.clone_from(&old.stores);
    for store in &mut new.stores {
        store.value = rename(store.value);
    }
    new.results = old.results.iter().copied().map(rename).collect();
    new.keeps_endless_loops = old.keeps_endless_loops;
    new.rebuild(Graph::keep)
}
