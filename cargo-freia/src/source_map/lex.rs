//! The preprocessing tokens of C and C++, in text of any ASCII-based encoding.
//!
//! Punctuators other than `##` are one byte each. Both texts that are compared are cut that way.

use std::borrow::Cow;
use std::ops::Range;

use freia_regions::preprocessed::literals;

pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Name,
    Number,
    /// A string or a character.
    Quoted,
    Punctuator,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub range: Range<usize>,
    /// Whether it is the first of a line, once continuations are joined and comments removed.
    pub starts_line: bool,
}

impl Token {
    /// The token without continuations.
    pub fn spelling<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let written = &text[self.range.clone()];
        if !written.contains(&b'\\') {
            return written.into();
        }
        let mut lexer = Lexer::new(written);
        std::iter::from_fn(|| lexer.take_if(|_| true)).collect()
    }
}

#[derive(Clone, Copy)]
pub struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    starts_line: bool,
}

fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_$\\".contains(&byte)
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let code = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        Lexer {
            text,
            at: text.len() - code.len(),
            starts_line: true,
        }
    }

    /// Where the next byte is. Compilers allow blanks between a backslash and its line's end.
    fn past_continuations(&self) -> usize {
        let mut at = self.at;
        while self.text.get(at) == Some(&b'\\') {
            let blanks = self.text[at + 1..].iter();
            let end = at + 1 + blanks.take_while(|byte| b" \t".contains(byte)).count();
            at = match self.text[end..] {
                [b'\r', b'\n', ..] => end + 2,
                [b'\r' | b'\n', ..] => end + 1,
                _ => break,
            };
        }
        at
    }

    fn take_if(&mut self, wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let at = self.past_continuations();
        let byte = self.text.get(at).copied().filter(|&byte| wanted(byte))?;
        self.at = at + 1;
        Some(byte)
    }

    fn take(&mut self, wanted: u8) -> bool {
        self.take_if(|byte| byte == wanted).is_some()
    }

    fn skip_block_comment(&mut self) {
        while let Some(byte) = self.take_if(|_| true) {
            if byte == b'*' && self.take(b'/') {
                return;
            }
        }
    }

    /// A quote that is never closed, as in prose under `#if 0`, ends with its line.
    fn finish_quoted(&mut self, quote: u8) -> TokenKind {
        while let Some(byte) = self.take_if(|byte| !is_line_end(byte)) {
            match byte {
                b'\\' => drop(self.take_if(|_| true)),
                _ if byte == quote => break,
                _ => {}
            }
        }
        TokenKind::Quoted
    }

    fn finish_number(&mut self) -> TokenKind {
        while let Some(byte) = self.take_if(|byte| is_in_name(byte) || byte == b'.') {
            if b"eEpP".contains(&byte) {
                self.take_if(|sign| b"+-".contains(&sign));
            }
        }
        // A digit separator, as in `1'000`.
        if let [b'\'', next, ..] = self.text[self.at..]
            && next.is_ascii_alphanumeric()
        {
            self.at += 1;
            return self.finish_number();
        }
        TokenKind::Number
    }

    /// Takes in a raw string, if the name from `start` on is its prefix.
    fn finish_name(&mut self, start: usize) -> TokenKind {
        while self.take_if(is_in_name).is_some() {}
        let is_quoted = self.text.get(self.at) == Some(&b'"');
        let literal = is_quoted
            .then(|| literals(&self.text[start..]).next())
            .flatten();
        match literal.filter(|it| it.is_raw) {
            Some(raw) => {
                self.at = start + raw.range.end;
                TokenKind::Quoted
            }
            None => TokenKind::Name,
        }
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        loop {
            let first = self.take_if(|_| true)?;
            let start = self.at - 1;
            let kind = match first {
                b'\n' | b'\r' => {
                    self.starts_line = true;
                    continue;
                }
                b' ' | b'\t' | b'\x0b' | b'\x0c' | 0 => continue,
                b'/' if self.take(b'*') => {
                    self.skip_block_comment();
                    continue;
                }
                b'/' if self.take(b'/') => {
                    while self.take_if(|byte| !is_line_end(byte)).is_some() {}
                    continue;
                }
                b'"' | b'\'' => self.finish_quoted(first),
                b'0'..=b'9' => self.finish_number(),
                b'#' if self.take(b'#') => TokenKind::Punctuator,
                _ if is_in_name(first) => self.finish_name(start),
                _ => TokenKind::Punctuator,
            };
            return Some(Token {
                kind,
                range: start..self.at,
                starts_line: std::mem::take(&mut self.starts_line),
            });
        }
    }
}
