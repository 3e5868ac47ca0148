//! Converts one C file: the code that a build would insert goes into the user's own text.
//!
//! That code is right only while all that it was derived from stays the same. So it stands under
//! `#ifdef` of a fingerprint, which the tree's launcher defines only after taking it again.

mod blocks;
mod place;

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::driver::compiler::run;
use crate::driver::flags::Argument;
use crate::driver::plan::compile_together;
use crate::driver::text::Text;
use crate::driver::unit::Unit;
use crate::region::Reason;
use crate::source_map::{Location, Original, Originals, SourceMap};
use blocks::Stripped;
use place::{Draft, Obstacle, Site};

/// Macros that differ from one build to the next, and what stands for them in a fingerprint.
pub const PLACEHOLDERS: [(&str, &str); 3] = [
    ("__FILE__", "\"<freia-file>\""),
    ("__DATE__", "\"<freia-day>\""),
    ("__TIME__", "\"<freiaT>\""),
];

/// What can be told about a file without libclang.
pub struct Survey {
    /// It has image calls, or has been converted.
    pub needs_conversion: bool,
    /// It is a program.
    pub defines_main: bool,
}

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
}

/// What was done to a file.
#[derive(Default, Serialize, Deserialize)]
pub struct Findings {
    /// How many were converted.
    pub regions: usize,
    /// Atomic operations in those regions, as written.
    pub operations_before: usize,
    /// After simplification.
    pub operations_after: usize,
    /// In the order of the text.
    pub left_alone: Vec<Remark>,
    /// The regions of an earlier conversion that no longer fit.
    pub stale: Vec<Position>,
}

/// A converted file.
pub struct Conversion {
    /// The file's new contents.
    pub text: Vec<u8>,
    /// A C file, unless there is no region.
    pub helpers: Option<String>,
    /// What to tell the user.
    pub findings: Findings,
}

/// Preprocesses other contents as though they were in a unit's file.
struct Workshop<'a> {
    unit: &'a Unit<'a>,
    stand_in: PathBuf,
    _folder: tempfile::TempDir,
}

impl<'a> Workshop<'a> {
    fn new(unit: &'a Unit<'a>) -> Result<Self, Error> {
        let folder = tempfile::tempdir().map_err(Error::new)?;
        // Deep enough for `#include "../../a.h"` to find nothing around it.
        let deep = folder.path().join("_/_/_/_/_/_/_/_");
        fs::create_dir_all(&deep).map_err(Error::at(&deep))?;
        Ok(Workshop {
            unit,
            stand_in: deep.join(unit.source.file_name().unwrap_or_default()),
            _folder: folder,
        })
    }

    fn preprocess(&self, text: &[u8], more: impl Iterator<Item = String>) -> Result<Text, Error> {
        fs::write(&self.stand_in, text).map_err(Error::at(&self.stand_in))?;
        let home = Path::new(".").join(self.unit.source.parent().unwrap_or(Path::new("")));
        let mut flags = Argument::parse(["-iquote".into(), home.into()]);
        flags.extend_from_slice(self.unit.flags);
        let placeholders = PLACEHOLDERS.map(|(name, value)| format!("-D{name}={value}"));
        flags.extend(Argument::parse(more.chain(placeholders).map(Into::into)));
        let unit = Unit {
            flags: &flags,
            source: &self.stand_in,
            ..*self.unit
        };
        unit.preprocess()
    }
}

impl Unit<'_> {
    fn read(&self) -> Result<Vec<u8>, Error> {
        fs::read(self.compiler.folder.join(self.source)).map_err(Error::at(self.source))
    }

    /// Fails with the compiler's own message if the file has an error.
    pub fn survey(&self) -> Result<Survey, Error> {
        let file = self.read()?;
        let is_converted = blocks::has_blocks(&file);
        // The compiler's message about half a block would not say what to do.
        if is_converted {
            self.strip(&Original::new(self.source.into(), file))?;
        }
        self.check()?;
        let text = self.preprocess()?;
        Ok(Survey {
            needs_conversion: is_converted || text.has_image_calls(),
            defines_main: defines_main(&text),
        })
    }

    /// The names, as they are written, of the included files that cannot be found.
    pub fn missing_headers(&self) -> Vec<PathBuf> {
        let rule = run(self.on_source(&[]).args(["-M", "-MG", "-w"]));
        let rule = rule.map(|output| output.stdout).unwrap_or_default();
        let rule = String::from_utf8_lossy(&rule).replace("\\ ", "\0");
        let names = rule.split_whitespace().map(|name| name.replace('\0', " "));
        let mut names = Vec::from_iter(names.map(PathBuf::from));
        let is_found = |name: &PathBuf| self.compiler.folder.join(name).exists();
        // One that is named from the compiler's folder cannot be told from one that was found.
        if !names
            .iter()
            .skip(1)
            .all(|name| is_found(name) || name == Path::new("\\"))
        {
            names.retain(|name| !is_found(name));
        }
        names.retain(|name| name != self.source);
        names
    }

    fn strip(&self, file: &Original) -> Result<Stripped, Error> {
        blocks::strip(&file.bytes).map_err(|(at, cause)| {
            let (name, line) = (self.source.display(), file.line_of(at));
            Error::new(format!("{name}:{line}:1: {cause}"))
        })
    }

    /// Converts the file, afresh if it has been before. `checker` is the program that takes
    /// fingerprints, and `helpers` the name by which the file is to refer to its helpers.
    pub fn convert(&self, checker: &Path, helpers: &str) -> Result<Conversion, Error> {
        let file = Original::new(self.source.into(), self.read()?);
        let stripped = self.strip(&file)?;
        let workshop = Workshop::new(self)?;
        let text = workshop.preprocess(&stripped.text, std::iter::empty())?;
        let read = (Unit { ..*self }, text);
        let compiled = match read.1.has_image_calls() {
            true => compile_together(&[&read]).map_err(Error::new)?,
            false => None,
        };
        let mut conversion = Conversion {
            text: stripped.text.clone(),
            helpers: None,
            findings: Findings::default(),
        };
        if let Some(mut compiled) = compiled {
            let originals = Originals::default();
            let folder = &self.compiler.folder;
            let map = SourceMap::new(&read.1.0, &workshop.stand_in, folder, &originals)?;
            let position = |at: Location| match std::ptr::eq(&*at.file, map.source()) {
                true => Position::new(&file, stripped.in_file(at.range.start), folder),
                false => Position::new(&at.file, at.range.start, folder),
            };
            let draft = Draft {
                file: map.source(),
                text: &read.1,
                workshop: &workshop,
                helpers,
            };
            (conversion.text, conversion.findings) =
                convert_regions(&compiled.findings, &draft, &map, checker, position)?;
            let accelerated = compiled.files.pop().flatten();
            let accelerated = accelerated.filter(|_| conversion.findings.regions > 0);
            conversion.helpers = accelerated.map(|accelerated| accelerated.helpers);
        }
        let stale = stale_regions(&stripped, &conversion.text);
        let stale = stale.map(|at| Position::new(&file, stripped.in_file(at), Path::new("")));
        conversion.findings.stale = stale.collect();
        Ok(conversion)
    }
}

fn convert_regions(
    found: &crate::findings::Findings,
    draft: &Draft,
    map: &SourceMap,
    checker: &Path,
    position: impl Fn(Location) -> Position,
) -> Result<(Vec<u8>, Findings), Error> {
    let (mut sites, mut obstacles) = (Vec::new(), Vec::new());
    for region in &found.regions {
        match Site::find(region, map, draft.text) {
            Ok(site) => sites.push(site),
            Err(obstacle) => obstacles.push((region, obstacle)),
        }
    }
    let (text, dropped) = draft.finish(sites.iter().collect(), checker)?;
    obstacles.extend(dropped.iter().map(|site| (site.region, Obstacle::Captured)));

    let remark = |span: crate::span::Span, function: &str, cause: (&str, &str, &str)| Remark {
        span: position(map.locate(span.range())),
        function: function.to_owned(),
        code: cause.0.to_owned(),
        message: cause.1.to_owned(),
        help: cause.2.to_owned(),
    };
    let calls = found.left_alone.iter().map(|left| {
        let (code, mut message, help) = left.why.reason.describe();
        if left.why.reason != Reason::Alone {
            let cause = position(map.locate(left.why.at.range()));
            message += &format!(" ({}:{})", cause.file_name, cause.line_start);
        }
        remark(left.span, &left.function, (code, &message, help))
    });
    let regions = obstacles.iter();
    let regions = regions.map(|(it, obstacle)| remark(it.span, &it.function, obstacle.describe()));
    let mut findings = Findings {
        left_alone: calls.chain(regions).collect(),
        ..Findings::default()
    };
    findings.left_alone.sort();
    findings.left_alone.dedup();
    for site in &sites {
        if !dropped.iter().any(|other| std::ptr::eq(site, *other)) {
            findings.regions += 1;
            findings.operations_before += site.region.operations_before();
            findings.operations_after += site.region.operations_after();
        }
    }
    Ok((text, findings))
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

fn defines_main(text: &Text) -> bool {
    let mut lines = text.0.split(|&byte| byte == b'\n');
    if !lines.any(|line| str::from_utf8(line).map_or(true, |line| line.contains("main"))) {
        return false;
    }
    let mut depth = 0;
    let outermost = place::code_of(&text.0).filter(|token| {
        let was_outside = depth == 0;
        depth += i32::from(b"({".contains(&token[0])) - i32::from(b")}".contains(&token[0]));
        was_outside
    });
    let outermost = Vec::from_iter(outermost);
    outermost
        .windows(3)
        .any(|three| *three[0] == *b"main" && *three[1] == *b"(" && !b";,_".contains(&three[2][0]))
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
