//! Walks a file and the preprocessor's output for it side by side.
//!
//! Line numbers only say which block of the file comes next, since compilers disagree about the
//! line of what follows a long invocation. Within a block, tokens are matched one by one.

use std::ops::Range;

use super::expand::{MacroExpansion, expand};
use super::lex::Lexer;
use super::macros::Macros;
use super::original::{Original, SourceBlock};

/// How many `#line` directives in a row may turn out to be under a false `#if`.
const RENUMBERINGS: usize = 8;

/// Some of the preprocessed text of one file.
#[derive(Clone)]
pub(super) struct OutputSpan {
    pub range: Range<usize>,
    /// As the line markers count.
    pub line: usize,
    /// The number of the inclusion, if this is all that an `#include` brought in.
    pub included: Option<usize>,
}

/// A range of preprocessed text, and the range of the file that it came from.
pub(super) struct AlignedSpan {
    pub output: Range<usize>,
    pub original: Range<usize>,
    pub kind: SpanOrigin,
}

pub(super) enum SpanOrigin {
    /// A token or an invocation, with the names of the macros that it relied on.
    Code(Vec<Vec<u8>>),
    Included(usize),
    /// Somewhere in that range.
    Unmatched,
}

pub(super) fn align(
    lines: &[OutputSpan],
    text: &[u8],
    macros: &Macros,
    file: &Original,
) -> Vec<AlignedSpan> {
    let mut tokens = Vec::new();
    for line in lines {
        let start = line.range.start;
        match line.included {
            Some(_) => tokens.push(line.clone()),
            None => tokens.extend(
                Lexer::new(&text[line.range.clone()]).map(|token| OutputSpan {
                    range: start + token.range.start..start + token.range.end,
                    ..*line
                }),
            ),
        }
    }
    let mut walk = Walk {
        text,
        macros,
        file,
        next_block: 0,
        rest: 0..0,
        shift: 0,
        reach: 0,
        pieces: Vec::with_capacity(tokens.len()),
    };
    let mut rest = tokens.as_slice();
    while !rest.is_empty() {
        let taken = walk.matched(rest).unwrap_or_else(|| walk.recover(rest));
        rest = &rest[taken..];
    }
    walk.pieces
}

struct Walk<'w, 'a> {
    text: &'w [u8],
    macros: &'w Macros<'a>,
    file: &'w Original,
    next_block: usize,
    /// The tokens of the current block that are not matched yet.
    rest: Range<usize>,
    /// What `#line` adds to the file's own line numbers.
    shift: isize,
    /// The end of the last invocation that was tried, which may run over directives.
    reach: usize,
    pieces: Vec<AlignedSpan>,
}

impl Walk<'_, '_> {
    fn line_of(&self, token: usize) -> isize {
        self.file.line_of(self.file.tokens[token].range.start) as isize
    }

    fn bytes_of(&self, tokens: Range<usize>) -> Range<usize> {
        self.file.tokens[tokens.start].range.start..self.file.tokens[tokens.end - 1].range.end
    }

    /// Adds the next piece, and returns how many tokens of the output it has.
    fn matched(&mut self, output: &[OutputSpan]) -> Option<usize> {
        let first = &output[0];
        if self.rest.is_empty() {
            self.enter_block(first)?;
        }
        let start = self.rest.start;
        let (taken, count, kind) = match first.included {
            Some(inclusion) if self.is_include(start) => (1, 1, SpanOrigin::Included(inclusion)),
            _ => {
                let tokens = &self.file.tokens[start..];
                let MacroExpansion {
                    words,
                    taken,
                    macros,
                } = expand(tokens, &self.file.bytes, self.macros, first.range.start);
                self.reach = start + taken;
                let mut pairs = words.iter().zip(output.get(..words.len())?);
                let same = pairs.all(|(word, token)| {
                    token.included.is_none() && word.matches(&self.text[token.range.clone()])
                });
                let names = macros.iter().map(|used| used.name.to_vec()).collect();
                same.then_some((taken, words.len(), SpanOrigin::Code(names)))?
            }
        };
        self.push(
            &output[..count],
            first,
            self.bytes_of(start..start + taken),
            kind,
        );
        self.rest.start += taken;
        Some(count)
    }

    fn is_include(&self, token: usize) -> bool {
        self.file.bytes[self.file.tokens[token].range.start] == b'#'
    }

    fn push(
        &mut self,
        output: &[OutputSpan],
        first: &OutputSpan,
        original: Range<usize>,
        kind: SpanOrigin,
    ) {
        let end = output.last().map_or(first.range.start, |it| it.range.end);
        self.pieces.push(AlignedSpan {
            output: first.range.start..end,
            original,
            kind,
        });
    }

    /// Moves on to the block that `token` comes from, past those that `#if` left out.
    fn enter_block(&mut self, token: &OutputSpan) -> Option<()> {
        let line = token.line as isize;
        let mut shifts = vec![Some(self.shift)];
        for (number, block) in self.file.blocks.iter().enumerate().skip(self.next_block) {
            let tokens = match (block, token.included) {
                (SourceBlock::Tokens(tokens), None) => {
                    tokens.start.max(self.rest.start)..tokens.end
                }
                (&SourceBlock::Include(token), Some(_)) => token..token + 1,
                (&SourceBlock::Renumber(shift), _) => {
                    shifts.push(shift);
                    continue;
                }
                _ => continue,
            };
            if tokens.is_empty() {
                continue;
            }
            // The first token may have a continuation before it, and count as on the line above.
            let slack = isize::from(token.included.is_none());
            let first = self.line_of(tokens.start);
            let last = self.file.line_of(self.bytes_of(tokens.clone()).end - 1) as isize;
            let recent = shifts.iter().rev().take(RENUMBERINGS);
            let mut recent = recent.map(|shift| shift.unwrap_or(line - first));
            if let Some(shift) =
                recent.find(|shift| (first - slack..=last).contains(&(line - shift)))
            {
                (self.next_block, self.rest, self.shift) = (number + 1, tokens, shift);
                return Some(());
            }
            if shifts.len() == 1
                && number >= self.file.last_renumbering
                && first > line - self.shift
            {
                break;
            }
        }
        None
    }

    /// Gives up on one line of the output, and takes up the file again at the line of the next.
    fn recover(&mut self, output: &[OutputSpan]) -> usize {
        let first = &output[0];
        let on_line = |token: &&OutputSpan| token.line == first.line && token.included.is_none();
        let count = 1 + output[1..].iter().take_while(on_line).count();
        let next_line = output
            .get(count)
            .map(|next| next.line as isize - self.shift);
        let start = self.rest.start;
        let continues = |&token: &usize| {
            let in_block = token < self.rest.end || !self.file.tokens[token].starts_line;
            in_block && next_line.is_none_or(|line| self.line_of(token) < line)
        };
        let tokens = start.max(self.reach)..self.file.tokens.len();
        self.rest.start = tokens.start + tokens.clone().take_while(continues).count();
        let original = if self.rest.start > start {
            self.bytes_of(start..self.rest.start)
        } else {
            let line = (first.line as isize - self.shift).max(1) as usize;
            self.file.line(line.min(self.file.line_count()))
        };
        self.push(&output[..count], first, original, SpanOrigin::Unmatched);
        count
    }
}
