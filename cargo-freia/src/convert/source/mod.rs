//! Converts one C file: the code that a build would insert goes into the user's own text.
//!
//! That code is right only while all that it was derived from stays the same. So it stands under
//! `#ifdef` of a fingerprint, which the tree's launcher defines only after taking it again.

mod blocks;
mod place;
mod rewrite;
mod scratch_source;
mod survey;

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use freia_build::internal::{
    CompilationUnit, CompiledRegion, Findings, RegionTotals, compile_together,
};
use freia_regions::region::Reason;
use serde::{Deserialize, Serialize};

use crate::source_map::{Location, Original, Originals, SourceMap};
use blocks::Stripped;
use place::{Obstacle, RegionInserter, RegionSite, inserted_code};
pub use rewrite::rewrite;
pub use scratch_source::PLACEHOLDERS;
use scratch_source::{OTHER_PLACEHOLDERS, ScratchSource, restore_macros};
pub use survey::{SourceSurvey, missing_headers, survey};

/// A place in the file as it was read, or in one that it includes.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    /// Relative to the compiler's folder, if it is inside.
    pub file_name: String,
    /// Counted from 1.
    pub line_start: usize,
    /// In characters, counted from 1.
    pub column_start: usize,
}

/// Image calls that stay as written.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Remark {
    /// Where they are.
    pub span: Position,
    /// The function around them.
    pub function: String,
    /// The cause's stable name.
    pub code: String,
    /// What is wrong.
    pub message: String,
    /// What to change.
    pub help: String,
    /// A build would fuse them, but the code cannot go into the file's own text.
    #[serde(skip)]
    is_obstacle: bool,
}

/// What was done to a file.
#[derive(Default, Serialize, Deserialize)]
pub struct FileFindings {
    /// How many were converted.
    pub regions: usize,
    /// Atomic operations in those regions, as written.
    pub operations_before: usize,
    /// After simplification.
    pub operations_after: usize,
    /// In the order of the text.
    pub left_alone: Vec<Remark>,
    /// The regions of an earlier conversion that no longer match the code.
    pub stale: Vec<Position>,
    /// Why its flags keep the whole file as written.
    pub refusal: Option<String>,
}

/// A converted file.
pub struct Conversion {
    /// The file's new contents.
    pub text: Vec<u8>,
    /// A C file, unless there is no region.
    pub helpers: Option<String>,
    /// What to tell the user.
    pub findings: FileFindings,
    /// All that a build would fuse.
    pub regions: Vec<CompiledRegion>,
}

fn read(unit: &CompilationUnit) -> Result<Vec<u8>> {
    fs::read(unit.compiler.folder.join(unit.source))
        .with_context(|| unit.source.display().to_string())
}

fn strip(unit: &CompilationUnit, file: &Original) -> Result<Stripped> {
    blocks::strip(&file.bytes).map_err(|(at, cause)| {
        let (name, line) = (unit.source.display(), file.line_of(at));
        anyhow!("{name}:{line}:1: {cause}")
    })
}

/// Converts the file, afresh if it has been before. `checker` is the program that takes
/// fingerprints, and `helpers` the name by which the file is to refer to its helpers.
pub fn convert(unit: &CompilationUnit, checker: &Path, helpers: &str) -> Result<Conversion> {
    convert_with(unit, Some(checker), helpers)
}

/// Without a `checker`, switches are only numbered.
fn convert_with(
    unit: &CompilationUnit,
    checker: Option<&Path>,
    helpers: &str,
) -> Result<Conversion> {
    let file = Original::new(unit.source.into(), read(unit)?);
    let stripped = strip(unit, &file)?;
    let scratch = ScratchSource::new(unit, &stripped.text)?;
    let text = scratch.preprocess(&stripped.text, &PLACEHOLDERS, [])?;
    let read = (*unit, text);
    let has_work = read.1.has_image_calls() && unit.config.target.accelerates();
    let refusal = has_work.then(|| unit.dialect(&read.1).err()).flatten();
    let compiled = match has_work && refusal.is_none() {
        true => compile_together(&[&read])?,
        false => None,
    };
    let mut conversion = Conversion {
        text: stripped.text.clone(),
        helpers: None,
        findings: FileFindings::default(),
        regions: vec![],
    };
    if let Some(mut compiled) = compiled {
        let originals = Originals::default();
        let folder = &unit.compiler.folder;
        let map = SourceMap::new(&read.1.0, &scratch.path, folder, &originals)?;
        let position = |at: Location| match std::ptr::eq(&*at.file, map.source()) {
            true => Position::new(&file, stripped.in_file(at.range.start), folder),
            false => Position::new(&at.file, at.range.start, folder),
        };
        let inserter = RegionInserter {
            file: map.source(),
            text: &read.1,
            scratch: &scratch,
            helpers,
        };
        (conversion.text, conversion.findings) =
            convert_regions(&compiled.findings, &inserter, &map, checker, position)?;
        let accelerated = compiled.files.pop().flatten();
        let accelerated = accelerated.filter(|_| conversion.findings.regions > 0);
        conversion.helpers = accelerated.map(|accelerated| accelerated.helpers);
        conversion.regions = compiled.findings.regions;
    }
    let stale = stale_regions(&stripped, &conversion.text);
    let stale = stale.map(|at| Position::new(&file, stripped.in_file(at), Path::new("")));
    conversion.findings.stale = stale.collect();
    conversion.findings.refusal = refusal.map(|cause| cause.to_string());
    // Blocks that still fit keep the layout and the comments that they have been given.
    if blocks::code(&conversion.text) == blocks::code(&file.bytes) {
        conversion.text = file.bytes;
    }
    Ok(conversion)
}

fn convert_regions(
    found: &Findings,
    inserter: &RegionInserter,
    map: &SourceMap,
    checker: Option<&Path>,
    position: impl Fn(Location) -> Position,
) -> Result<(Vec<u8>, FileFindings)> {
    let (mut sites, mut obstacles) = (Vec::new(), Vec::new());
    let stable = code_with_other_placeholders(inserter)?;
    for region in &found.regions {
        let code = restore_macros(&inserted_code(region), &PLACEHOLDERS);
        match RegionSite::find(region, map, inserter.text) {
            Ok(_) if stable.as_ref().is_some_and(|all| !all.contains(&code)) => {
                obstacles.push((region, Obstacle::FileName));
            }
            Ok(site) => sites.push(site),
            Err(obstacle) => obstacles.push((region, obstacle)),
        }
    }
    let (text, dropped) = inserter.finish(sites.iter().collect(), checker)?;
    obstacles.extend(dropped.iter().map(|site| (site.region, Obstacle::Captured)));

    let remark = |span: freia_graph::Span, function: &str, cause: (&str, &str, &str)| Remark {
        span: position(map.locate(span.range())),
        function: function.to_owned(),
        code: cause.0.to_owned(),
        message: cause.1.to_owned(),
        help: cause.2.to_owned(),
        is_obstacle: false,
    };
    let calls = found.left_alone.iter().map(|left| {
        let (code, mut message, mut help) = left.why.reason.describe();
        if matches!(left.why.reason, Reason::UnknownCall(Some(_))) {
            help = "define it in this file or a header, or move it before or after the image calls";
        }
        if left.why.reason != Reason::Alone {
            let cause = position(map.locate(left.why.at.range()));
            message += &format!(" ({}:{})", cause.file_name, cause.line_start);
        }
        remark(left.span, &left.function, (code, &message, help))
    });
    let regions = obstacles.iter();
    let regions = regions.map(|(it, obstacle)| Remark {
        is_obstacle: true,
        ..remark(it.span, &it.function, obstacle.describe())
    });
    let mut findings = FileFindings {
        left_alone: calls.chain(regions).collect(),
        ..FileFindings::default()
    };
    findings.left_alone.sort();
    findings.left_alone.dedup();
    for site in &sites {
        if !dropped.iter().any(|other| std::ptr::eq(site, *other)) {
            findings.regions += 1;
            let summary = RegionTotals::of([site.region]);
            findings.operations_before += summary.operations_before;
            findings.operations_after += summary.operations_after;
        }
    }
    Ok((text, findings))
}

/// Compiles the file again with other values for `__FILE__` and the like, and returns each region's
/// code. A region whose code changes depends on such a value, as in `sizeof __FILE__`. `None` if
/// the file uses none of those macros.
fn code_with_other_placeholders(inserter: &RegionInserter) -> Result<Option<HashSet<String>>> {
    let is_placeholder = |token: &[u8]| PLACEHOLDERS.iter().any(|it| it.1.as_bytes() == token);
    if !place::code_of(&inserter.text.0).any(|token| is_placeholder(&token)) {
        return Ok(None);
    }
    let RegionInserter { scratch, file, .. } = inserter;
    let text = scratch.preprocess(&file.bytes, &OTHER_PLACEHOLDERS, [])?;
    let compiled = compile_together(&[&(*scratch.unit, text)])?;
    let regions = compiled.iter().flat_map(|it| &it.findings.regions);
    Ok(Some(
        regions
            .map(|it| restore_macros(&inserted_code(it), &OTHER_PLACEHOLDERS))
            .collect(),
    ))
}

/// Where the regions of `old` start, in each function whose blocks are not those of `converted`.
fn stale_regions(old: &Stripped, converted: &[u8]) -> impl Iterator<Item = usize> {
    let new = blocks::strip(converted).map_or_else(|_| vec![], |new| new.blocks);
    let functions = old.blocks.chunk_by(|one, next| one.switch == next.switch);
    let changed = functions.filter(move |old| {
        let same = new.iter().filter(|block| block.switch == old[0].switch);
        !same.eq(old.iter())
    });
    changed
        .flatten()
        .filter(|block| block.starts_region())
        .map(|block| block.at)
}

impl Position {
    fn new(file: &Original, offset: usize, folder: &Path) -> Self {
        let path = file.path.strip_prefix(folder).unwrap_or(&file.path);
        Position {
            file_name: path.display().to_string(),
            line_start: file.line_of(offset),
            column_start: file.column_of(offset),
        }
    }
}
