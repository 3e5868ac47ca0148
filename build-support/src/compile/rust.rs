//! The compiler's stages for one Rust crate. From the IR on, they are the same as for C.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;

use super::cpp::CompiledTraces;
use super::findings::{Findings, LeftAlone};
use super::{BackEnd, RegionTotals, generate};
use freia_backends::ImagePassing;
use freia_graph::Span;
use freia_graph::simplify::Passes;
use freia_regions::analysis::Facts;
use freia_regions::emit::rust::{HelperCall, NewBody, new_body, wrapping};
use freia_regions::frontend::rust::source::{Config, SourceFile};
use freia_regions::frontend::rust::{Positions, lower};
use freia_regions::ir::FnId;
use freia_regions::region::{Detection, Reason, Refusal, Segment, TargetProperties, detect_in};
use freia_regions::trace::{self, rust::CrateOutput};

pub struct CompiledCrate {
    /// A C99 file, unless nothing is worth fusing.
    pub helpers: Option<String>,
    /// For each marked function: its file, where its body starts, and the new body if it has one.
    pub bodies: Vec<(PathBuf, usize, Option<NewBody>)>,
    pub findings: Findings,
    pub positions: Positions,
    /// What became of its calls of the `opencv` crate, if it may have any.
    pub traced: Option<(TracedCrate, Findings)>,
}

pub struct TracedCrate {
    file_starts: Vec<usize>,
    /// `None` if nothing is worth fusing.
    pub output: Option<CrateOutput>,
}

/// With `explaining`, the findings also name the unmarked functions that would gain.
pub(crate) fn compile_crate(
    files: &[SourceFile],
    config: &Config,
    back_end: &BackEnd,
    passes: &Passes,
    explaining: bool,
) -> CompiledCrate {
    let lowered = lower(files, config, explaining);
    let (program, sources) = (&lowered.program, &lowered.sources);
    let facts = Facts::new(program);
    let wrap = |segment: &Segment, calls: &[HelperCall]| {
        wrapping((&lowered, &facts, files), &config.runtime, segment, calls)
    };
    let detect = |marked: bool| {
        let mut functions = facts.flow.callers_first();
        functions.retain(|id| sources[id.0].marked == marked && !sources[id.0].uneditable);
        detect_in(
            &facts,
            TargetProperties::of(&*back_end.target),
            functions,
            &|segment| wrap(segment, &[]).map(drop),
        )
    };
    let mut detection = detect(true);
    let segments = Vec::from_iter(&detection.segments);
    let locate = |origin: Span| {
        let (file, offset) = lowered.positions[origin.start];
        Some((files[file].path.clone(), files[file].position(offset).0))
    };
    let (helpers, signatures, regions) = generate(program, &segments, back_end, passes, &locate);

    let mut wrappings = BTreeMap::<FnId, Vec<_>>::new();
    for ((segment, signatures), region) in segments.iter().zip(signatures).zip(&regions) {
        let mut versions = region.versions.iter();
        let mut call = |name| {
            Some(HelperCall {
                name,
                needs_rows: back_end.target.images() == ImagePassing::Native,
                zero_results: zero_results(versions.next()?),
            })
        };
        let calls = signatures
            .into_iter()
            .map(|it| it.and_then(|it| call(it.name)).unwrap_or_default());
        wrappings
            .entry(segment.function)
            .or_default()
            .extend(wrap(segment, &Vec::from_iter(calls)));
    }
    let body = |id: FnId| {
        let (source, file) = (&sources[id.0], &files[sources[id.0].file]);
        let body = wrappings.get(&id).map(|it| {
            new_body(
                &lowered,
                file,
                program[id].span,
                source,
                it,
                &config.runtime,
            )
        });
        (file.path.clone(), source.body.start, body)
    };
    let bodies = program
        .function_ids()
        .filter(|id| sources[id.0].marked)
        .map(body)
        .collect();

    let inlined = always_inlined(&facts, &detection);
    detection.absorbed = program
        .function_ids()
        .filter(|id| !sources[id.0].marked || inlined.contains(id))
        .collect();
    let mut findings = Findings::new(&facts, &detection);
    findings.regions = regions;
    // An inlined copy of a closure needs no remark: if it is not fused the closure's own body runs,
    // and the calls in that body have their own remarks.
    let is_copy = |call: Span| lowered.inlined.iter().any(|copy| copy.contains(call));
    findings.left_alone.retain(|left| !is_copy(left.span));
    for left in &mut findings.left_alone {
        let is_around = |id: &FnId| program[*id].span.contains(left.span);
        if program
            .function_ids()
            .find(is_around)
            .is_some_and(|id| sources[id.0].uneditable)
        {
            left.why.reason = Reason::Opaque(
                "a function that is `const`, defines a macro, or has an attribute macro after its mark",
            );
        }
    }
    let gaining = if explaining {
        detect(false).segments
    } else {
        vec![]
    };
    let is_marked = |call: Span| {
        let mut functions = program.function_ids();
        functions.any(|id| sources[id.0].marked && program[id].span.contains(call))
    };
    // A function that only calls marked ones has nothing of its own to fuse.
    let gaining: BTreeSet<FnId> = gaining
        .iter()
        .filter(|segment| !calls_in(segment).all(is_marked))
        .map(|it| it.function)
        .filter(|id| !inlined.contains(id))
        .collect();
    findings.left_alone.extend(gaining.into_iter().map(|id| {
        let span = sources[id.0].name;
        LeftAlone {
            function: program[id].name.clone(),
            span,
            why: Refusal {
                reason: Reason::Unmarked,
                at: span,
            },
        }
    }));
    let helpers = Some(helpers).filter(|_| !findings.regions.is_empty());
    drop(facts);
    CompiledCrate {
        helpers,
        bodies,
        findings,
        positions: lowered.into_positions(),
        traced: None,
    }
}

/// The image calls that a segment fuses, wherever they stand.
fn calls_in(segment: &Segment) -> impl Iterator<Item = Span> {
    let variants = segment.helpers().flat_map(|helper| &helper.variants);
    let graphs = variants.map(|variant| &variant.graph);
    graphs.flat_map(|graph| graph.ids().filter_map(|id| graph[id].origin))
}

fn zero_results(version: &super::findings::CompiledVersion) -> Vec<bool> {
    let graphs = || version.variants.iter().map(|variant| &variant.after);
    let count = graphs().next().map_or(0, |graph| graph.results.len());
    (0..count)
        .map(|at| graphs().all(|graph| graph.as_constant(graph.results[at]) == Some(0)))
        .collect()
}

/// The functions that are called, and only from regions.
fn always_inlined(facts: &Facts, detection: &Detection) -> BTreeSet<FnId> {
    let mut inlined = BTreeSet::new();
    for id in facts.flow.callers_first() {
        let is_covered = |&(caller, call): &(FnId, Span)| {
            inlined.contains(&caller) || detection.segments.iter().any(|it| it.span.contains(call))
        };
        let callers = &facts.flow[id].callers;
        if !callers.is_empty() && callers.iter().all(is_covered) {
            inlined.insert(id);
        }
    }
    inlined
}

impl TracedCrate {
    /// The number of the file that a span is in, and its bytes there.
    pub fn locate(&self, span: Span) -> (usize, Range<usize>) {
        let file = self.file_starts.partition_point(|it| *it <= span.start) - 1;
        let start = self.file_starts[file];
        (file, span.start - start..span.end - start)
    }
}

impl CompiledCrate {
    /// Gives the marked functions that have no new body yet one that defers their calls of the `opencv`
    /// crate. `headers` is as [`trace::rust::analyse`] takes it.
    pub(crate) fn trace_opencv(
        &mut self,
        files: &[SourceFile],
        config: &Config,
        headers: Result<&[u8], Reason>,
        (back_end, passes): (&BackEnd, &Passes),
    ) {
        let position = |all: &[(PathBuf, usize, _)], file: usize, start| {
            all.iter()
                .position(|it| it.0 == files[file].path && it.1 == start)
        };
        let is_taken = |file, start| {
            position(&self.bodies, file, start).is_some_and(|at| self.bodies[at].2.is_some())
        };
        let analysis = trace::rust::analyse(files, config, headers, &is_taken);
        let compiled = CompiledTraces::new(&analysis.analysis, Span::default(), back_end, passes);
        let output = analysis.finish(files, &compiled.code, &compiled.names, back_end.linking);
        for (file, start, body) in output.iter().flat_map(|it| &it.bodies) {
            let at = position(&self.bodies, *file, *start).expect("only marked functions change");
            self.bodies[at].2 = Some(body.clone());
        }
        let findings = Findings {
            files: Vec::new(),
            regions: compiled.regions,
            left_alone: compiled.left_alone,
        };
        self.traced = Some((
            TracedCrate {
                file_starts: analysis.file_starts().into(),
                output,
            },
            findings,
        ));
    }

    pub fn marked_files(&self) -> usize {
        BTreeSet::from_iter(self.bodies.iter().map(|body| &body.0)).len()
    }

    pub fn summary(&self) -> RegionTotals {
        let traced = self.traced.iter().flat_map(|it| &it.1.regions);
        RegionTotals::of(self.findings.regions.iter().chain(traced))
    }
}
