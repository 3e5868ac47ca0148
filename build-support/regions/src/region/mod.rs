//! Finds the runs of statements that can be fused.

mod eval;
mod paths;
pub mod place;
mod refusal;
mod search;
mod segment;

use std::collections::BTreeSet;

pub use eval::{CallBuilder, DepthHint, EvalResult, Fork, Grid, Made, NodeCost, PlaneCall, Stop};
pub use place::GlueCall;
pub use refusal::{Reason, Refusal};
pub use segment::*;

use crate::analysis::Facts;
use crate::ir::FnId;
use freia_backends::{ImagePassing, Target};
use freia_graph::Span;
use search::{SegmentCheck, SegmentSearch};

pub mod limits {
    pub const CALL_DEPTH: usize = 32;
    /// Paths through one segment. Each is compiled on its own.
    pub const VERSIONS: usize = 8;
    pub const UNROLLED_ITERATIONS: usize = 1024;
    /// Paths that a shortcut leaves to the segments inside it.
    pub const SKIPPED_PATHS: usize = 32;
    /// Distinct stages past which a loop stays a loop, if it can.
    pub const UNROLLED_STAGES: usize = 48;
    /// Operations on both sides of a branch on a measure, if the segment is to go on.
    pub const SELECTED_OPERATIONS: usize = 4;
    /// Distinct stages in one segment.
    pub const STAGES: usize = 512;
    /// Images that exist before one segment.
    pub const IMAGES: usize = 64;
    /// Scalars that one segment reads, tests or leaves behind.
    pub const SCALARS: usize = 1024;
    /// Statements and expressions evaluated for one segment.
    pub const STEPS: usize = 400_000;
}

#[derive(Default)]
pub struct Detection {
    /// In the order of the text, a shortcut before the segments inside it.
    pub segments: Vec<Segment>,
    /// Statements that are left as written. Segments may lie inside them.
    pub refused: Vec<(Span, Refusal)>,
    /// Functions that run only when the guards of a segment that calls them fail.
    pub absorbed: BTreeSet<FnId>,
}

/// What the search has to know about the target.
#[derive(Clone, Copy, Default)]
pub struct TargetProperties {
    /// Any call is worth a segment, even with nothing to fuse it with.
    pub takes_lone_calls: bool,
    /// It computes from the core of the graph, so it is not limited to a library's instructions.
    pub takes_core_nodes: bool,
    /// It runs on the processor that the library runs on, so their costs can be compared.
    pub runs_on_host: bool,
}

impl TargetProperties {
    pub fn of(target: &dyn Target) -> Self {
        TargetProperties {
            takes_lone_calls: target.takes_lone_calls(),
            takes_core_nodes: target.images() == ImagePassing::Neutral,
            runs_on_host: target.runs_on_host(),
        }
    }
}

pub fn detect(facts: &Facts, target: TargetProperties) -> Detection {
    let check = |segment: &Segment| crate::emit::check_call_site(facts.program, segment);
    detect_in(facts, target, facts.flow.callers_first(), &check)
}

/// Searches these functions alone, in this order, for segments that pass `check`.
pub fn detect_in(
    facts: &Facts,
    target: TargetProperties,
    functions: Vec<FnId>,
    check: SegmentCheck,
) -> Detection {
    let mut found = Detection::default();
    let mut fused = BTreeSet::<Span>::new();
    for id in functions {
        let function = &facts.program[id];
        let covered = |&(caller, call): &(FnId, Span)| {
            let before = fused
                .range(
                    ..Span {
                        start: call.start,
                        end: usize::MAX,
                    },
                )
                .next_back();
            found.absorbed.contains(&caller) || before.is_some_and(|segment| segment.contains(call))
        };
        if !function.called_unseen && facts.flow[id].callers.iter().all(covered) {
            found.absorbed.insert(id);
            continue;
        }
        let mut search = SegmentSearch::new(facts, target, id, check);
        function.body.iter().for_each(|body| search.block(body));
        // A lone operation is compiled only if its function has other work that gains.
        if search
            .segments
            .iter()
            .flat_map(Segment::helpers)
            .any(|helper| helper.is_profitable || target.takes_lone_calls)
        {
            let certain = search.segments.iter().filter(|it| !it.is_shortcut);
            fused.extend(certain.map(|segment| segment.span));
            found.segments.append(&mut search.segments);
        }
        let alone = |segment: Segment| {
            (
                segment.span,
                segment.cut.unwrap_or(Reason::Alone.at(segment.span)),
            )
        };
        found.refused.extend(
            search.refused.into_iter().chain(
                search
                    .segments
                    .into_iter()
                    .filter(|it| !it.is_shortcut)
                    .map(alone),
            ),
        );
    }
    found.segments.sort_by_key(|segment| segment.span.start);
    found
        .refused
        .sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
    found
}
