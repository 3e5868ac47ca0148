//! A second version of a pass, for 16-bit images that hold fewer bits. It checks every pixel.

use super::lanes::{Kind, Lane, Lanes, Prim};
use super::lower;
use super::views::Views;
use crate::split::Pass;
use freia_graph::range::{Range, Ranges};
use freia_graph::{Freia, Graph, Id, Op};

/// The depths that 16-bit images often really have, tried in this order.
const LIKELY_BITS: [u32; 3] = [12, 10, 8];

/// How many sums of convolutions take 32-bit lanes.
fn wide_sums(lanes: &Lanes) -> usize {
    let live = lanes.live();
    let is_wide = |at: &usize| {
        live[*at] && lanes[*at].kind == Kind::I32 && matches!(lanes[*at].op, Lane::Prim(Prim::Add))
    };
    (0..lanes.len()).filter(is_wide).count()
}

/// The bits that the pass hopes for and its lanes then, if that spares `general` its 32-bit ones.
pub(super) fn lower(
    graph: &Graph,
    ranges: &Ranges,
    pass: &Pass,
    views: &Views,
    general: &Lanes,
) -> Option<(u32, Lanes)> {
    if wide_sums(general) == 0 {
        return None;
    }
    let convolutions = pass
        .nodes
        .iter()
        .filter(|&&id| matches!(graph[id].op, Op::Freia(Freia::Convolve { .. })));
    let feeding = graph.needed_by(convolutions.copied());
    LIKELY_BITS.into_iter().find_map(|bits| {
        let range = Range::new(0, (1 << bits) - 1);
        let reads = pass.reads.iter().map(|&(id, _)| id);
        let doubted: Vec<Id> = reads
            .filter(|id| feeding.contains(id) && !ranges[*id].within(range))
            .collect();
        let assumed: Vec<_> = doubted.iter().map(|&id| (id, range)).collect();
        let ranges = Ranges::assuming(graph, &assumed);
        let lanes = lower::lower(graph, &ranges, pass, views, &doubted);
        (wide_sums(&lanes) == 0).then_some((bits, lanes))
    })
}
