//! Other versions of a pass, for 16-bit images that hold fewer bits. They check every pixel.

use super::lanes::{LaneOp, LaneType, Lanes, Simd};
use super::lower::{self, LoweredPass};
use super::views::Views;
use crate::split::Pass;
use freia_graph::range::{Range, Ranges};
use freia_graph::{Combine, Core, Id, Op};

/// The depths that 16-bit images often really have. Of each list, the first that pays gets a version of the pass.
const LIKELY_BITS: [&[u32]; 2] = [&[8], &[12, 10]];

/// Whether any sum takes 32-bit lanes.
fn has_wide_sums(lanes: &Lanes) -> bool {
    let is_wide =
        |at: usize| lanes[at].ty == LaneType::I32 && lanes[at].op == LaneOp::Simd(Simd::Add);
    (0..)
        .zip(lanes.live())
        .any(|(at, live)| live && is_wide(at))
}

/// Lowers the pass assuming narrower pixels, from the narrowest on, and also returns their bits. A version
/// pays if it removes every 32-bit sum that the `general` one has.
pub(super) fn lower(
    graph: &Core,
    ranges: &Ranges,
    pass: &Pass,
    views: &Views,
    general: &Lanes,
) -> Vec<(u32, LoweredPass)> {
    if !has_wide_sums(general) {
        return vec![];
    }
    let is_sum = |id: &Id| matches!(graph[*id].op, Op::Window(it) if matches!(it.combine, Combine::Sum | Combine::Mean));
    let feeding = graph.needed_by(pass.nodes.iter().copied().filter(is_sum));
    let reads = pass.reads.iter().map(|&(id, _)| id);
    let reads =
        reads.filter(|&id| feeding.contains(&id) && graph.image_type(id).depth.bytes() == 2);
    let version = |&bits: &u32| {
        let range = Range::new(0, (1 << bits) - 1);
        let speculated = Vec::from_iter(reads.clone().filter(|&id| !ranges[id].within(range)));
        let assumed = Vec::from_iter(speculated.iter().map(|&id| (id, range)));
        let lowered = lower::lower(
            graph,
            &Ranges::assuming(graph, &assumed),
            pass,
            views,
            &speculated,
        );
        (!has_wide_sums(&lowered.lanes)).then_some((bits, lowered))
    };
    LIKELY_BITS
        .iter()
        .filter_map(|list| list.iter().find_map(version))
        .collect()
}
