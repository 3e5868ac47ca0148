//! The compiler's stages for C and C++, in order. Nothing here reads or writes a file.

mod cpp;
pub(crate) mod findings;
pub(crate) mod rust;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::thread;

use crate::driver::line_table::LineTable;
use findings::{CompiledRegion, Findings};
use freia_backends::{ImagePassing, Linking, Target};
use freia_graph::Span;
use freia_graph::simplify::{Passes, simplify};
use freia_regions::analysis::Facts;
use freia_regions::emit::{self, HelperFile, Links, Signature};
use freia_regions::frontend::{
    self,
    c::{Preprocessed, Unavailable},
};
use freia_regions::ir::Program;
use freia_regions::region::{self, Segment, TargetProperties};

/// A target with its settings applied, and how its helpers are linked.
pub(crate) struct BackEnd {
    pub target: Box<dyn Target>,
    pub linking: Linking,
}

/// The output for a file that has a region, or that defines something which a region relies on.
#[derive(Default, Hash)]
pub struct AcceleratedFile {
    /// The preprocessed text with calls to helpers inserted.
    pub rewritten: Vec<u8>,
    /// A C99 file that defines the helpers. It needs the runtime's headers and nothing of the user's.
    /// Empty if the file has no region.
    pub helpers: String,
    /// The same for its OpenCV calls. These need nothing of FREIA, and the object carries their support.
    pub opencv_helpers: String,
    pub summary: RegionTotals,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegionTotals {
    pub regions: usize,
    /// Atomic operations in those regions, as written.
    pub operations_before: usize,
    pub operations_after: usize,
}

impl RegionTotals {
    pub fn of<'a>(regions: impl IntoIterator<Item = &'a CompiledRegion>) -> RegionTotals {
        let mut summary = RegionTotals::default();
        regions.into_iter().for_each(|region| summary.add(region));
        summary
    }

    pub fn add(&mut self, region: &CompiledRegion) {
        self.regions += 1;
        // The regions inside a shortcut hold the same operations.
        if !region.is_shortcut {
            self.operations_before += region.operations_before();
            self.operations_after += region.operations_after();
        }
    }
}

pub struct CompiledFiles {
    /// For each source, `None` if it has nothing worth fusing.
    pub files: Vec<Option<AcceleratedFile>>,
    pub findings: Findings,
}

/// The stages recurse over nested code, up to fixed depths, so they get a large stack. Pages that
/// are never touched cost nothing.
pub(crate) const STACK_BYTES: usize = 1 << 29;

/// A file, and which of the stages read it.
pub(crate) struct SourceFile<'a> {
    pub preprocessed: Preprocessed<'a>,
    pub is_read_for_freia: bool,
    pub is_read_for_opencv: bool,
}

/// What the stages have made of one file so far.
#[derive(Default)]
struct FileChanges {
    edits: Vec<emit::Edit>,
    output: AcceleratedFile,
}

impl FileChanges {
    fn apply_to(self, text: &[u8]) -> Option<AcceleratedFile> {
        (!self.edits.is_empty()).then(|| AcceleratedFile {
            rewritten: emit::rewrite(text, self.edits),
            ..self.output
        })
    }
}

/// Compiles files that are always rebuilt together: what one of them is turned into may rely on the
/// functions and constants of the others.
pub(crate) fn compile(
    sources: &[SourceFile],
    back_end: &BackEnd,
    passes: &Passes,
) -> Result<CompiledFiles, Unavailable> {
    thread::scope(|scope| {
        let worker = thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, || run_stages(sources, back_end, passes));
        let worker = worker.map_err(|cause| Unavailable::Unreadable(cause.to_string()))?;
        worker
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn run_stages(
    sources: &[SourceFile],
    back_end: &BackEnd,
    passes: &Passes,
) -> Result<CompiledFiles, Unavailable> {
    let for_freia = sources.iter().filter(|it| it.is_read_for_freia);
    let for_freia = Vec::from_iter(for_freia.map(|it| it.preprocessed));
    let (changes, mut findings) = compile_freia(&for_freia, back_end, passes)?;
    // The other files get the spans after these.
    let mut end = findings.files.last().map_or(0, |file| file.end);
    let mut lowered = std::mem::take(&mut findings.files).into_iter().zip(changes);
    let mut files = Vec::new();
    for source in sources {
        let text = source.preprocessed.text;
        let done = source.is_read_for_freia.then(|| lowered.next()).flatten();
        let (file, mut changes) = done.unwrap_or_else(|| {
            let start = end;
            end += text.len();
            (Span { start, end }, FileChanges::default())
        });
        findings.files.push(file);
        let regions = findings.regions.iter().map(|region| region.span);
        let skipped = Vec::from_iter(regions.filter(|&span| file.contains(span)));
        if source.is_read_for_opencv {
            let traced =
                cpp::compile_opencv(&source.preprocessed, file, back_end, passes, &skipped)?;
            changes.edits.extend(traced.edits);
            changes.output.opencv_helpers = traced.helpers;
            (traced.regions.iter()).for_each(|region| changes.output.summary.add(region));
            findings.regions.extend(traced.regions);
            findings.left_alone.extend(traced.left_alone);
        }
        files.push(changes.apply_to(text));
    }
    Ok(CompiledFiles { files, findings })
}

fn compile_freia(
    sources: &[Preprocessed],
    back_end: &BackEnd,
    passes: &Passes,
) -> Result<(Vec<FileChanges>, Findings), Unavailable> {
    let program = match sources {
        [] => Program::default(),
        _ => frontend::c::lower(sources)?,
    };
    let facts = Facts::new(&program);
    let detection = region::detect(&facts, TargetProperties::of(&*back_end.target));
    let mut findings = Findings::new(&facts, &detection);
    let mut links = Links::new(&program, sources, back_end.linking);
    let mut files = Vec::from_iter(sources.iter().map(|_| FileChanges::default()));
    for ((source, file), changes) in sources.iter().zip(&program.files).zip(&mut files) {
        let segments: Vec<&Segment> = detection
            .segments
            .iter()
            .filter(|segment| file.contains(segment.span))
            .collect();
        if segments.is_empty() {
            continue;
        }
        let lines = LineTable::new(source.text);
        let locate =
            |origin: Span| lines.at(file.contains(origin).then(|| origin.start - file.start)?);
        let (mut helpers, signatures, mut regions) =
            generate(&program, &segments, back_end, passes, &locate);
        // Numbered within its function, so that its code does not depend on the other functions.
        let functions = segments.chunk_by(|one, next| one.function == next.function);
        let numbered = functions.flat_map(|function| function.iter().enumerate());
        let (mut insertions, mut tests) = (Vec::new(), BTreeMap::new());
        for (((number, segment), signatures), region) in numbered.zip(&signatures).zip(&mut regions)
        {
            let test = tests.entry(segment.function);
            let test = test.or_insert_with(|| links.test_for(segment.function));
            region.insertions = emit::call_site(&program, source, segment, signatures, number);
            test.guard(&mut region.insertions, source, segment, number);
            insertions.extend_from_slice(&region.insertions);
        }
        // Functions that rely on the same names share a test.
        helpers.extend(BTreeSet::from_iter(
            tests.into_values().map(|it| it.definition),
        ));
        changes.edits = emit::edits(file.start, &insertions);
        changes.output.helpers = helpers;
        changes.output.summary = RegionTotals::of(&regions);
        findings.regions.extend(regions);
    }
    for (number, (source, changes)) in sources.iter().zip(&mut files).enumerate() {
        let (aliases, end) = (links.aliases_in(number), source.text.len());
        changes
            .edits
            .extend((!aliases.is_empty()).then_some((end..end, aliases)));
    }
    Ok((files, findings))
}

/// Simplifies the graphs of one file's segments and runs the back end on them. Returns the C of the
/// helpers, the helper signature for each version of each segment, and the findings.
pub(crate) fn generate(
    program: &Program,
    segments: &[&Segment],
    back_end: &BackEnd,
    passes: &Passes,
    locate: &dyn Fn(Span) -> Option<(PathBuf, usize)>,
) -> (String, Vec<Vec<Option<Signature>>>, Vec<CompiledRegion>) {
    let are_images_lent = program.language.properties().images_are_values
        && back_end.target.images() == ImagePassing::Neutral;
    let mut helpers = HelperFile::new(back_end.linking, are_images_lent);
    let (mut calls, mut regions, mut routines) = (Vec::new(), Vec::new(), Vec::new());
    for segment in segments {
        let mut region = CompiledRegion::new(program, segment);
        let mut signatures = Vec::new();
        for version in &segment.versions {
            signatures.push(version.work.as_ref().map(|work| {
                let simplified: Vec<_> = work
                    .helper
                    .variants
                    .iter()
                    .map(|variant| simplify(&variant.graph, passes))
                    .collect();
                let graphs: Vec<_> = simplified.iter().map(|(graph, _)| graph.clone()).collect();
                let (signature, numbers) = helpers.add(work, &graphs);
                routines.extend(numbers);
                region.versions.push(findings::CompiledVersion::new(
                    emit::describe(program, version),
                    &work.helper,
                    simplified,
                ));
                signature
            }));
        }
        calls.push(signatures);
        regions.push(region);
    }
    helpers.locate(locate);
    let (text, schedules) = helpers.finish(&*back_end.target);
    let variants = regions
        .iter_mut()
        .flat_map(|region| &mut region.versions)
        .flat_map(|version| &mut version.variants);
    variants
        .zip(routines)
        .for_each(|(variant, number)| variant.schedule = schedules[number].clone());
    (text, calls, regions)
}
