//! From a range of preprocessed text back to the bytes that the user wrote.
//!
//! Line markers tell which file each line came from. A file is read and aligned with its output
//! only when a range in it is asked for.

mod align;
mod expand;
pub mod lex;
mod macros;
mod original;
#[cfg(test)]
mod tests;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use freia_build::internal::LineMarker;

pub use macros::Macro;
pub use original::Original;

use align::{AlignedSpan, OutputSpan, SpanOrigin};
use macros::Macros;

/// A range of an original file.
#[derive(Clone)]
pub struct Location {
    pub file: Rc<Original>,
    pub range: Range<usize>,
    /// False if the range holds more tokens than was asked for, as when that starts or ends inside the
    /// expansion of a macro or inside an included file.
    pub exact: bool,
}

/// The original files that have been read, shared by the maps of one build.
#[derive(Default)]
pub struct Originals(RefCell<HashMap<PathBuf, Rc<Original>>>);

impl Originals {
    pub fn read(&self, path: &Path) -> io::Result<Rc<Original>> {
        let real = path.canonicalize()?;
        if let Some(known) = self.0.borrow().get(&real) {
            return Ok(known.clone());
        }
        let tidy = path
            .strip_prefix(".")
            .unwrap_or(path)
            .components()
            .collect();
        let original = Rc::new(Original::new(tidy, fs::read(path)?));
        self.0.borrow_mut().insert(real, original.clone());
        Ok(original)
    }
}

/// The source file, or one visit to an included file.
struct Inclusion {
    path: PathBuf,
    lines: Vec<OutputSpan>,
    /// `None` if the file cannot be read.
    aligned: OnceCell<Option<AlignedText>>,
}

struct AlignedText {
    file: Rc<Original>,
    pieces: Vec<AlignedSpan>,
}

pub struct SourceMap<'a> {
    text: &'a [u8],
    originals: &'a Originals,
    macros: Macros<'a>,
    source: Rc<Original>,
    /// The first is the source file.
    inclusions: Vec<Inclusion>,
}

impl<'a> SourceMap<'a> {
    /// `text` is what `-E -dD` made of `source`, with the compiler working in `folder`.
    pub fn new(
        text: &'a [u8],
        source: &Path,
        folder: &Path,
        originals: &'a Originals,
    ) -> Result<Self> {
        let inclusion = |path: &Path| Inclusion {
            path: folder.join(path),
            lines: Vec::new(),
            aligned: OnceCell::new(),
        };
        let mut inclusions = vec![inclusion(source)];
        let mut macros = Macros::default();
        // The inclusions around the current one, each with where its `#include` started.
        let mut outer = Vec::new();
        let (mut current, mut line, mut end) = (0, 1, 0);
        for content in freia_regions::preprocessed::lines(text) {
            let range = end..end + content.len();
            end = range.end;
            let Some(marker) = LineMarker::parse(content) else {
                match content.trim_ascii_start() {
                    [] => {}
                    [b'#', ..] => macros.record(content, range.start),
                    _ => inclusions[current].lines.push(OutputSpan {
                        range,
                        line,
                        included: None,
                    }),
                }
                // A raw string may span lines.
                line += content.iter().filter(|&&byte| byte == b'\n').count();
                continue;
            };
            line = marker.line;
            if marker.enters() {
                outer.push((current, range.start));
                current = inclusions.len();
                inclusions.push(inclusion(&marker.included_file().unwrap_or_default()));
            } else if let Some((parent, start)) = outer.pop_if(|_| marker.returns()) {
                if !inclusions[current].lines.is_empty() {
                    inclusions[parent].lines.push(OutputSpan {
                        range: start..end,
                        // What the command line includes has no `#include` in the file.
                        line: if marker.is_built_in() {
                            0
                        } else {
                            line.saturating_sub(1)
                        },
                        included: Some(current),
                    });
                }
                current = parent;
            }
        }
        let path = &inclusions[0].path;
        Ok(SourceMap {
            source: originals
                .read(path)
                .with_context(|| path.display().to_string())?,
            text,
            originals,
            macros,
            inclusions,
        })
    }

    /// The file that was preprocessed.
    pub fn source(&self) -> &Original {
        &self.source
    }

    fn aligned(&self, inclusion: usize) -> Option<&AlignedText> {
        let Inclusion {
            path,
            lines,
            aligned,
        } = &self.inclusions[inclusion];
        let align = || {
            let file = self.originals.read(path).ok()?;
            let pieces = align::align(lines, self.text, &self.macros, &file);
            Some(AlignedText { file, pieces })
        };
        aligned.get_or_init(align).as_ref()
    }

    /// The innermost readable file that holds all of `range`, and its pieces that `range` touches.
    fn pieces(&self, range: &Range<usize>) -> Option<(&Rc<Original>, &[AlignedSpan])> {
        let mut around = vec![0];
        loop {
            let lines = &self.inclusions[around[around.len() - 1]].lines;
            let line = lines.get(lines.partition_point(|line| line.range.end <= range.start));
            let holds =
                |line: &&OutputSpan| line.range.start <= range.start && range.end <= line.range.end;
            match line.filter(holds).and_then(|line| line.included) {
                Some(inner) => around.push(inner),
                None => break,
            }
        }
        let aligned = around.iter().rev().find_map(|&it| self.aligned(it))?;
        Some((&aligned.file, touched(&aligned.pieces, range)))
    }

    /// The least range of one original file that `range` of the preprocessed text came from.
    /// An empty range stands for the token after it.
    pub fn locate(&self, mut range: Range<usize>) -> Location {
        if range.is_empty() {
            let token = lex::Lexer::new(&self.text[range.start..]).next();
            range.end += token.map_or(0, |token| token.range.end);
        }
        let Some((file, [first, .., last] | [first @ last])) = self.pieces(&range) else {
            return Location {
                file: self.source.clone(),
                range: self.source.line(1),
                exact: false,
            };
        };
        let is_exact = |piece: &AlignedSpan, is_covered: bool| match &piece.kind {
            SpanOrigin::Code(macros) => is_covered || macros.is_empty(),
            _ => false,
        };
        let ends = [&first.original, &last.original];
        Location {
            file: file.clone(),
            range: ends[0].start.min(ends[1].start)..ends[0].end.max(ends[1].end),
            exact: is_exact(first, range.start <= first.output.start)
                && is_exact(last, last.output.end <= range.end),
        }
    }

    /// The macros that were expanded in what [`locate`](Self::locate) returns, at any depth, in the
    /// order of their definitions.
    pub fn macros(&self, range: Range<usize>) -> Vec<&Macro<'a>> {
        let mut found = BTreeMap::new();
        let mut pending = Vec::from_iter(self.pieces(&range).map(|(_, pieces)| pieces));
        while let Some(pieces) = pending.pop() {
            for piece in pieces {
                match &piece.kind {
                    SpanOrigin::Code(names) => {
                        let find = |name: &Vec<u8>| self.macros.find(name, piece.output.start);
                        found.extend(names.iter().filter_map(find).map(|used| (used.at, used)));
                    }
                    &SpanOrigin::Included(inner) => {
                        pending.extend(self.aligned(inner).map(|inner| inner.pieces.as_slice()));
                    }
                    SpanOrigin::Unmatched => {}
                }
            }
        }
        found.into_values().collect()
    }
}

/// At least one piece, if any ends after the start of `range`.
fn touched<'p>(pieces: &'p [AlignedSpan], range: &Range<usize>) -> &'p [AlignedSpan] {
    let pieces = &pieces[pieces.partition_point(|piece| piece.output.end <= range.start)..];
    // Macros that expand to nothing lie at the start of the token after them.
    let empty = pieces.iter().take_while(|piece| piece.output.is_empty());
    let pieces = &pieces[empty.count()..];
    let count = pieces.partition_point(|piece| piece.output.start < range.end);
    &pieces[..count.max(1).min(pieces.len())]
}
