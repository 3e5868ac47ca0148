//! The compiler's stages for C++ that calls OpenCV.

use std::collections::BTreeSet;
use std::ops::Range;

use super::BackEnd;
use super::findings::{CompiledRegion, CompiledVariant, CompiledVersion, LeftAlone};
use freia_backends::{Routine, Schedule};
use freia_graph::simplify::{Passes, Rewrites, simplify};
use freia_graph::{Graph, Node, Span};
use freia_regions::emit::Interface;
use freia_regions::frontend::c::{Preprocessed, Unavailable};
use freia_regions::library::opencv::{Parameter, Trace};
use freia_regions::region::Refusal;
use freia_regions::trace;

pub(crate) struct TracedFile {
    /// Replacements for byte ranges of the preprocessed text, sorted and disjoint.
    pub edits: Vec<(Range<usize>, String)>,
    /// C99 that needs only `freia_helper.h`. Empty if there is no helper.
    pub helpers: String,
    pub regions: Vec<CompiledRegion>,
    pub left_alone: Vec<LeftAlone>,
}

/// `file` is where the source lies among the spans of the findings. Functions that hold one of
/// `skipped` stay as they are.
pub(crate) fn compile_opencv(
    source: &Preprocessed,
    file: Span,
    back_end: &BackEnd,
    passes: &Passes,
    skipped: &[Span],
) -> Result<TracedFile, Unavailable> {
    let local = |span: &Span| Span {
        start: span.start - file.start,
        end: span.end - file.start,
    };
    let analysis = trace::analyse(source, &Vec::from_iter(skipped.iter().map(local)))?;
    let compiled = CompiledTraces::new(&analysis, file, back_end, passes);
    let (edits, helpers) = analysis.finish(&compiled.code, &compiled.names, back_end.linking);
    Ok(TracedFile {
        edits,
        helpers,
        regions: compiled.regions,
        left_alone: compiled.left_alone,
    })
}

/// The routines of some traces, and what to say of them.
pub(super) struct CompiledTraces {
    pub code: String,
    /// The routine of each trace.
    pub names: Vec<String>,
    pub regions: Vec<CompiledRegion>,
    pub left_alone: Vec<LeftAlone>,
}

impl CompiledTraces {
    pub fn new(
        analysis: &trace::Analysis,
        file: Span,
        back_end: &BackEnd,
        passes: &Passes,
    ) -> Self {
        let traces = Vec::from_iter(analysis.traces.iter().map(|it| &it.trace));
        let simplified = Vec::from_iter(traces.iter().map(|it| simplify(&it.graph, passes)));

        // Traces that differ only in their guards share a routine.
        let (mut routines, mut texts) = (Vec::new(), Vec::new());
        let mut number = |graph: &Graph| {
            let text = graph.to_string();
            texts.iter().position(|it| *it == text).unwrap_or_else(|| {
                routines.push(Routine::new(
                    format!("routine{}", texts.len()),
                    graph.clone(),
                ));
                texts.push(text);
                texts.len() - 1
            })
        };
        let numbers = Vec::from_iter(simplified.iter().map(|(graph, _)| number(graph)));
        let names = Vec::from_iter(numbers.iter().map(|&at| routines[at].name.clone()));
        let emitted = back_end.target.emit(&routines);

        let version = |&at: &usize| {
            let schedule = emitted.schedules[numbers[at]].clone();
            version(traces[at], &simplified[at], schedule, file)
        };
        let refusal = |why: &Refusal| why.reason.clone().at(global(why.at, file));
        let regions = analysis.regions.iter().map(|region| CompiledRegion {
            function: region.function.clone(),
            span: global(region.span, file),
            is_shortcut: false,
            versions: region.traces.iter().map(version).collect(),
            cut: region.cut.as_ref().map(refusal),
            remarks: Vec::new(),
            insertions: Vec::new(),
        });
        let left_alone = analysis.untraced.iter().map(|call| LeftAlone {
            function: call.function.clone(),
            span: global(call.span, file),
            why: refusal(&call.why),
        });
        Self {
            regions: regions.collect(),
            left_alone: left_alone.collect(),
            code: emitted.code,
            names,
        }
    }
}

fn global(span: Span, file: Span) -> Span {
    Span {
        start: file.start + span.start,
        end: file.start + span.end,
    }
}

fn version(
    trace: &Trace,
    (after, rewrites): &(Graph, Rewrites),
    lines: Vec<String>,
    file: Span,
) -> CompiledVersion {
    let placed = |graph: &Graph| {
        graph.rebuild(|graph, node| {
            let origin = node.origin.map(|it| global(it, file));
            graph.keep(Node { origin, ..node })
        })
    };
    let names = |all: &[Parameter]| all.iter().map(|it| it.name.clone()).collect();
    let types = trace.inputs.iter();
    let working = BTreeSet::from_iter(after.ids().filter_map(|id| after[id].origin));
    let origins = trace.steps.iter().map(|it| it.origin);
    CompiledVersion {
        interface: Interface {
            images: names(&trace.images),
            scalars: names(&trace.scalars),
            guards: types.map(|(name, ty)| format!("{name} is {ty}")).collect(),
            ..Interface::default()
        },
        operations: trace.steps.len(),
        variants: vec![CompiledVariant {
            depths: Vec::new(),
            before: placed(&trace.graph),
            after: placed(after),
            operations: origins.filter(|it| working.contains(it)).count(),
            rewrites: rewrites.clone(),
            schedule: Schedule {
                lines,
                mapping: None,
            },
        }],
    }
}
