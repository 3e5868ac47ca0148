//! Chooses how far each loop is peeled or unrolled, by planning the graph with a few values.

use std::collections::BTreeMap;

use super::legalise::{LegalGraph, legalise};
use super::loops::{self, LoopChoices, UnrolledLoop};
use super::plan::{DevicePlan, PieceMapper};
use freia_graph::{Graph, LoopId};

/// Bounds the nodes of all the plans that are tried, so that a large graph keeps its defaults.
const BUDGET: usize = 6000;

pub(super) struct PlannedGraph<'a> {
    pub legal: LegalGraph,
    pub unrolled: BTreeMap<LoopId, UnrolledLoop>,
    /// Whether the graph has one more result, which says whether the others and the images are right.
    pub speculates: bool,
    pub plan: DevicePlan<'a>,
}

impl PlannedGraph<'_> {
    /// Calls on the host, cycles and operations, to be compared in that order.
    pub fn cost(&self) -> (usize, u64, usize) {
        let graph = &self.legal.graph;
        let operations = graph.ids().filter(|&id| graph[id].op.is_image_work());
        let host = self.legal.host.keys();
        (
            host.filter(|&&id| !loops::is_overflow_fallback(graph, id))
                .count(),
            self.plan.cycles(),
            operations.count(),
        )
    }
}

pub(super) fn plan<'a>(
    mapper: &PieceMapper<'a>,
    graph: &Graph,
    may_speculate: bool,
) -> PlannedGraph<'a> {
    let with = |choices: &LoopChoices| {
        let expanded = loops::expand(graph, mapper.device, choices);
        let legal = legalise(&expanded.graph, &*mapper.device.machine);
        PlannedGraph {
            plan: mapper.cheapest(&legal, &expanded.unrolled),
            speculates: expanded.graph.results.len() > graph.results.len(),
            unrolled: expanded.unrolled,
            legal,
        }
    };
    let mut choices = LoopChoices {
        may_speculate,
        steps: BTreeMap::new(),
    };
    let mut best = with(&choices);
    let mut trials = BUDGET / best.legal.graph.len().max(1);
    for (own, unrolled) in best.unrolled.clone() {
        let (least, most) = unrolled.options.into_inner();
        let mut chosen = unrolled.chosen;
        // Cost falls with each step that a pass has room for, and jumps with the next. So both ends
        // are tried, and then ever smaller strides upwards.
        let strides = (0..(most - least).checked_ilog2().map_or(0, |it| it + 1)).rev();
        let (mut tried, mut strides) = (vec![chosen], strides.map(|it| 1 << it));
        let mut ends = [least, most].into_iter();
        while let Some(steps) = ends.next().or_else(|| Some(chosen + strides.next()?)) {
            if steps > most || tried.contains(&steps) || trials == 0 {
                continue;
            }
            tried.push(steps);
            trials -= 1;
            choices.steps.insert(own, steps);
            let other = with(&choices);
            if (other.plan.cycles(), steps) < (best.plan.cycles(), chosen) {
                (best, chosen) = (other, steps);
            }
        }
        choices.steps.insert(own, chosen);
    }
    best
}
