//! A file as the user saved it.

use std::ops::Range;
use std::path::PathBuf;

use super::lex::{BYTE_ORDER_MARK, Lexer, Token};

pub struct Original {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    line_starts: Vec<usize>,
    /// Those outside directives, and one for each whole `#include`.
    pub(super) tokens: Vec<Token>,
    pub(super) blocks: Vec<SourceBlock>,
    /// The block after which line numbers only rise.
    pub(super) last_renumbering: usize,
}

/// What lies between two directives, and so is compiled or skipped as a whole.
pub(super) enum SourceBlock {
    Tokens(Range<usize>),
    /// The token that stands for an `#include`.
    Include(usize),
    /// What a `#line` adds to the numbers of the lines after it, unless a macro gives its number.
    Renumber(Option<isize>),
}

impl Original {
    pub fn new(path: PathBuf, bytes: Vec<u8>) -> Self {
        let first = usize::from(bytes.starts_with(BYTE_ORDER_MARK)) * BYTE_ORDER_MARK.len();
        let ends_line = |&at: &usize| match bytes[at] {
            b'\r' => bytes.get(at + 1) != Some(&b'\n'),
            byte => byte == b'\n',
        };
        let later = (0..bytes.len()).filter(ends_line).map(|at| at + 1);
        let mut original = Original {
            path,
            line_starts: [first].into_iter().chain(later).collect(),
            bytes,
            tokens: Vec::new(),
            blocks: Vec::new(),
            last_renumbering: 0,
        };
        original.divide();
        original
    }

    fn divide(&mut self) {
        let all: Vec<Token> = Lexer::new(&self.bytes).collect();
        let mut after_directive = true;
        for line in all.chunk_by(|_, next| !next.starts_line) {
            let word = |at: usize| line.get(at).map(|token| token.spelling(&self.bytes));
            let next = self.tokens.len();
            if word(0).as_deref() != Some(b"#") {
                self.tokens.extend_from_slice(line);
                match self.blocks.last_mut() {
                    Some(SourceBlock::Tokens(open)) if !after_directive => open.end += line.len(),
                    _ => self
                        .blocks
                        .push(SourceBlock::Tokens(next..next + line.len())),
                }
                after_directive = false;
                continue;
            }
            after_directive = true;
            let range = line[0].range.start..line[line.len() - 1].range.end;
            let shift = |at: usize| {
                let number: isize = str::from_utf8(&word(at)?).ok()?.parse().ok()?;
                Some(number - self.line_of(range.end - 1) as isize - 1)
            };
            match word(1).as_deref() {
                Some(b"include" | b"include_next" | b"import") => {
                    self.tokens.push(Token { range, ..line[0] });
                    self.blocks.push(SourceBlock::Include(next));
                }
                Some(b"line") => self.blocks.push(SourceBlock::Renumber(shift(2))),
                Some([b'0'..=b'9', ..]) => self.blocks.push(SourceBlock::Renumber(shift(1))),
                _ => {}
            }
        }
        let renumbers = |block: &SourceBlock| matches!(block, SourceBlock::Renumber(_));
        self.last_renumbering = self.blocks.iter().rposition(renumbers).unwrap_or(0);
    }

    /// Counted from 1.
    pub fn line_of(&self, offset: usize) -> usize {
        let starts = &self.line_starts;
        starts.partition_point(|&start| start <= offset).max(1)
    }

    /// In characters, counted from 1.
    pub fn column_of(&self, offset: usize) -> usize {
        let start = self.line_starts[self.line_of(offset) - 1].min(offset);
        1 + String::from_utf8_lossy(&self.bytes[start..offset])
            .chars()
            .count()
    }

    pub fn line_count(&self) -> usize {
        self.line_of(self.bytes.len().saturating_sub(1))
    }

    /// The bytes of a line, without its ending.
    pub fn line(&self, number: usize) -> Range<usize> {
        let start = self.line_starts[number - 1];
        let next = self.line_starts.get(number).copied();
        let line = &self.bytes[start..next.unwrap_or(self.bytes.len())];
        let ending = line.iter().rev().take_while(|byte| b"\r\n".contains(byte));
        start..start + line.len() - ending.count()
    }
}
