//! Finds where a region's code goes in the user's file, and proves that it means the same there.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, anyhow};
use freia_build::internal::{
    CompilationUnit, CompiledRegion, CompilerArgument, LineMarker, PreprocessedText, run_compiler,
};
use freia_regions::emit;

use super::blocks::{self, InsertedBlock, SWITCH};
use super::scratch_source::{PLACEHOLDERS, ScratchSource, restore_macros};
use crate::source_map::lex::Lexer;
use crate::source_map::{Location, Original, SourceMap};

const PURPOSE: &str = "A helper replaces the statements below, unless a guard fails.";

/// Why a region that could be fused is not converted.
#[derive(Clone, Copy)]
pub(super) enum Obstacle {
    Included,
    InMacro,
    FileName,
    Captured,
}

impl Obstacle {
    /// A stable name for tools, what is wrong, and what to change.
    pub fn describe(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Included => (
                "included-file",
                "it lies in an included file, which other files may read differently",
                "move its function to a C file, or make it `static` and call it from one",
            ),
            Self::InMacro => (
                "inside-macro",
                "it starts or ends inside a macro",
                "turn the macro into a function",
            ),
            Self::FileName => (
                "file-name",
                "it uses `__FILE__`, `__DATE__` or `__TIME__` in a way that is fixed too early",
                "move that after the image calls",
            ),
            Self::Captured => (
                "changed-by-macro",
                "a macro or a `#line` would change the inserted code or the lines after it",
                "rename macros that are named like variables or fields",
            ),
        }
    }
}

/// All the code that is inserted for a region.
pub(super) fn inserted_code(region: &CompiledRegion) -> String {
    let lines = region.insertions.iter().flat_map(|it| &it.lines);
    lines.map(String::as_str).collect()
}

/// A region, with the position in the file of each of its insertions.
pub(super) struct RegionSite<'a> {
    pub region: &'a CompiledRegion,
    positions: Vec<usize>,
}

impl<'a> RegionSite<'a> {
    pub fn find(
        region: &'a CompiledRegion,
        map: &SourceMap,
        text: &PreprocessedText,
    ) -> Result<Self, Obstacle> {
        let insertions = &region.insertions;
        let mut positions = vec![0; insertions.len()];
        // They come in pairs, each around the next.
        for opening in 0..insertions.len() / 2 {
            let closing = insertions.len() - 1 - opening;
            let Location { file, range, exact } =
                map.locate(insertions[opening].at..insertions[closing].at);
            if !std::ptr::eq(&*file, map.source()) {
                return Err(Obstacle::Included);
            } else if !exact {
                return Err(Obstacle::InMacro);
            }
            (positions[opening], positions[closing]) = (range.start, range.end);
        }
        let code = inserted_code(region);
        let rest = restore_macros(&code, &PLACEHOLDERS);
        let is_left = |(_, value): &(&str, &str)| rest.contains(value.trim_matches('"'));
        let names_file = code.contains(PLACEHOLDERS[0].1);
        if PLACEHOLDERS.iter().any(is_left) || (names_file && !has_one_file_name(text, region)) {
            return Err(Obstacle::FileName);
        }
        Ok(RegionSite { region, positions })
    }
}

/// Whether every `__FILE__` gives what it would at the start of the region.
fn has_one_file_name(text: &PreprocessedText, region: &CompiledRegion) -> bool {
    let (mut name, mut names, mut end) = (&b""[..], Vec::new(), 0);
    for line in text.0.split_inclusive(|&byte| byte == b'\n') {
        let holds_start = (end..end + line.len()).contains(&region.span.start);
        end += line.len();
        let code = String::from_utf8_lossy(line);
        let uses = code.contains(PLACEHOLDERS[0].1) && !code.contains("__assert");
        match LineMarker::parse(line) {
            Some(marker) => name = marker.file,
            None if holds_start || (uses && !line.starts_with(b"#")) => names.push(name),
            None => {}
        }
    }
    names.iter().all(|&name| name == names[0])
}

/// Inserts the code of regions into one file.
pub(super) struct RegionInserter<'a> {
    pub file: &'a Original,
    pub text: &'a PreprocessedText,
    pub scratch: &'a ScratchSource<'a>,
    /// The file of the helpers, for the notes.
    pub helpers: &'a str,
}

/// The name of each function's switch.
type Switches<'a> = HashMap<&'a str, String>;

impl RegionInserter<'_> {
    /// The converted file, and the sites that had to be left out of it.
    pub fn finish<'s>(
        &self,
        sites: Vec<&'s RegionSite<'s>>,
        checker: Option<&Path>,
    ) -> Result<(Vec<u8>, Vec<&'s RegionSite<'s>>)> {
        let provisional = |(number, site): (usize, &&'s RegionSite)| {
            (site.region.function.as_str(), format!("{SWITCH}{number:x}"))
        };
        let switches: Switches = sites.iter().enumerate().map(provisional).collect();
        let attempt = |sites: &[&RegionSite]| {
            let try_with =
                |keep_lines| Some((keep_lines, self.verify(sites, &switches, keep_lines)?));
            try_with(false).or_else(|| try_with(true))
        };
        let (mut kept, mut dropped) = (sites.clone(), Vec::new());
        let mut verified = attempt(&kept);
        if verified.is_none() {
            kept.clear();
            let mut pending = vec![sites.as_slice()];
            while let Some(part) = pending.pop() {
                let more = [&kept, part].concat();
                match (attempt(&more), part) {
                    (Some(text), _) => (kept, verified) = (more, Some(text)),
                    (None, [site]) => dropped.push(*site),
                    (None, _) => pending.extend(part.chunks(part.len().div_ceil(2)).rev()),
                }
            }
        }
        let Some((keep_lines, text)) = verified else {
            return Ok((self.file.bytes.clone(), dropped));
        };
        let Some(checker) = checker else {
            return Ok((self.write(&kept, &switches, keep_lines), dropped));
        };
        let found = fingerprints(checker, self.scratch.unit, &text)?;
        let mut real = Switches::new();
        for site in &kept {
            let function = site.region.function.as_str();
            let unread = || anyhow!("the fingerprint of `{function}` cannot be taken");
            let switch = found.get(&switches[function]).ok_or_else(unread)?;
            real.insert(function, switch.clone());
        }
        Ok((self.write(&kept, &real, keep_lines), dropped))
    }

    fn write(&self, sites: &[&RegionSite], switches: &Switches, keep_lines: bool) -> Vec<u8> {
        let mut blocks: Vec<InsertedBlock> = Vec::new();
        for site in sites {
            let CompiledRegion {
                function,
                insertions,
                ..
            } = site.region;
            let switch = &switches[function.as_str()];
            let first = insertions.len() / 2 - 1;
            let mut own: Vec<InsertedBlock> = Vec::new();
            for (nth, (insertion, &at)) in insertions.iter().zip(&site.positions).enumerate() {
                let mut lines = Vec::from_iter(
                    insertion
                        .lines
                        .iter()
                        .map(|line| restore_macros(line, &PLACEHOLDERS)),
                );
                // The switch is a macro without a value, and shows the checker where it is used.
                if nth == first {
                    lines[0] = format!("{switch}{} /* {PURPOSE} */", lines[0]);
                }
                let note = match nth <= first {
                    true => format!("Generated, with {}: do not edit.", self.helpers),
                    false => "Generated: the region ends.".to_owned(),
                };
                match own.last_mut() {
                    Some(last) if last.at == at => last.lines.append(&mut lines),
                    _ if lines.is_empty() => {}
                    _ => own.push(InsertedBlock {
                        at,
                        beside: site.positions[first],
                        switch: switch.clone(),
                        note,
                        lines,
                    }),
                }
            }
            blocks.append(&mut own);
        }
        blocks.sort_by_key(|block| block.at);
        blocks::insert(self.file, &blocks, keep_lines)
    }

    /// Inserts `sites` and preprocesses the result. Returns that text only if its tokens equal
    /// those that a normal accelerated build would compile.
    fn verify(
        &self,
        sites: &[&RegionSite],
        switches: &Switches,
        keep_lines: bool,
    ) -> Option<PreprocessedText> {
        let converted = self.write(sites, switches, keep_lines);
        let text = self
            .scratch
            .preprocess(&converted, &PLACEHOLDERS, switches.values())
            .ok()?;
        let insertions = sites.iter().flat_map(|site| &site.region.insertions);
        let expected = emit::rewrite(
            &self.text.0,
            emit::edits(0, &Vec::from_iter(insertions.cloned())),
        );
        let is_reversible = blocks::strip(&converted).is_ok_and(|it| it.text == self.file.bytes);
        (is_reversible && code_of(&text.0).eq(code_of(&expected))).then_some(text)
    }
}

/// The tokens of preprocessed text that affect behaviour. The file and line of an assertion are
/// left out.
pub(super) fn code_of(text: &[u8]) -> impl Iterator<Item = Cow<'_, [u8]>> {
    let lines = text.split(|&byte| byte == b'\n');
    let lines = lines.filter(|line| !line.starts_with(b"#") || line.starts_with(b"#pragma"));
    let tokens = lines.flat_map(|line| Lexer::new(line).map(|token| token.spelling(line)));
    let mut in_assertion = false;
    tokens.filter(move |token| {
        in_assertion = token.starts_with(b"__assert_") || (in_assertion && **token != *b")");
        let is_position = in_assertion && (token[0].is_ascii_digit() || token[0] == b'"');
        !is_position && !token.starts_with(SWITCH.as_bytes())
    })
}

/// Runs the checker, which maps each provisional switch to the one named by its function's
/// fingerprint.
fn fingerprints(
    checker: &Path,
    unit: &CompilationUnit,
    text: &PreprocessedText,
) -> Result<HashMap<String, String>> {
    let mut input = tempfile::NamedTempFile::new()?;
    input
        .write_all(&text.0)
        .with_context(|| input.path().display().to_string())?;
    let mut command = Command::new(checker);
    command.args(&unit.compiler.leading);
    command.args(unit.flags.iter().flat_map(CompilerArgument::words));
    let output = run_compiler(command.stdin(input.reopen()?))?;
    let output = String::from_utf8_lossy(&output.stdout);
    let pair = |line: &str| {
        let mut words = line.split(' ').map(str::to_owned);
        words.next().zip(words.next())
    };
    Ok(output.lines().filter_map(pair).collect())
}
