//! The size of a graph in the unit that users know.

use std::collections::HashSet;

use crate::{Freia, Graph, Measure, Op};

/// How many atomic library calls the graph stands for. What repeats at run time counts once, and
/// a morphology of no steps is a copy.
pub fn operation_count(graph: &Graph) -> usize {
    let located: HashSet<_> = graph
        .ids()
        .filter_map(|id| match graph[id].op {
            Op::Freia(Freia::Measure(Measure::MinAt)) => Some((Measure::Min, graph[id].args[0])),
            Op::Freia(Freia::Measure(Measure::MaxAt)) => Some((Measure::Max, graph[id].args[0])),
            _ => None,
        })
        .collect();
    let calls = graph.ids().map(|id| match (graph[id].op, &graph[id].args) {
        (Op::Freia(Freia::Morph(_)), args) => graph
            .as_constant(args[2])
            .map_or(1, |steps| steps.max(1) as usize),
        (Op::Freia(Freia::Measure(measure)), args) if located.contains(&(measure, args[0])) => 0,
        (op, _) => op.is_image_work().into(),
    });

    let mut stored = HashSet::new();
    let copies = graph.stores.iter().filter(|store| {
        matches!(graph[store.value].op, Op::Input(_)) || !stored.insert(store.value)
    });
    calls.fold(copies.count(), usize::saturating_add)
}
