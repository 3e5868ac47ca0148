//! A function's new body, in the form that the `accelerate` attribute reads.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::ops::Range;

use super::Wrapping;
use crate::frontend::rust::source::{File, LexemeKind};
use crate::frontend::rust::{Host, Lowered, Site, SiteKind};
use crate::span::Span;

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct NewBody {
    /// Of the opening brace, as `line:column`.
    pub position: String,
    /// The old body's tokens, by which the attribute knows it.
    pub words: String,
    pub text: String,
}

/// Names the tokens of one body.
pub(super) struct Tokens<'a> {
    pub file: &'a File,
    first: usize,
    /// For each token of the body. Closing delimiters are not counted.
    numbers: Vec<usize>,
}

impl<'a> Tokens<'a> {
    pub fn new(file: &'a File, host: &Host) -> Self {
        let (first, end) = (
            file.token_at(host.body.start) + 1,
            file.token_at(host.body.end) - 1,
        );
        let numbers = file.tokens[first..end].iter().scan(0, |count, token| {
            let number = *count;
            *count += usize::from(!matches!(token.kind, LexemeKind::Close));
            Some(number)
        });
        Tokens {
            file,
            first,
            numbers: numbers.collect(),
        }
    }

    /// What stands for a token of the body, span and all.
    pub fn copy(&self, token: usize) -> Option<String> {
        Some(format!(
            "__freia_token_{}",
            self.numbers.get(token.checked_sub(self.first)?)?
        ))
    }

    /// The texts that go around an expression to give it the place of a token of the body. One that
    /// starts or ends with a token of the attribute's would panic at the attribute's line.
    pub fn identity_like(&self, token: usize) -> (String, &'static str) {
        let span = self
            .copy(token)
            .unwrap_or_default()
            .replace("token", "span");
        // The path keeps the attribute's edition inside its brackets.
        (span + "[(::core::convert::identity)(", ")]")
    }

    fn all(&self) -> Range<usize> {
        self.first..self.first + self.numbers.len()
    }
}

enum Insertion<'a> {
    Text(&'a str),
    /// The `let` of an expression that is taken out of its statement.
    Hoist(&'a Site, &'a str),
}

struct Writer<'a> {
    tokens: Tokens<'a>,
    /// By the token that they stand before, their tick, and whether they are a `Hoist`.
    insertions: BTreeMap<(usize, usize, bool), Insertion<'a>>,
    /// The first token of each expression that has been taken out, with its end and its variable.
    taken: BTreeMap<usize, (usize, &'a str)>,
    text: String,
}

pub(crate) fn new_body(
    lowered: &Lowered,
    file: &File,
    function: Span,
    host: &Host,
    wrappings: &[Wrapping],
) -> NewBody {
    let mut insertions = BTreeMap::new();
    for Wrapping {
        span,
        range,
        before,
        after,
    } in wrappings
    {
        insertions.insert(
            (file.token_at(range.start), span.start, false),
            Insertion::Text(before),
        );
        insertions.insert(
            (file.token_at(range.end), span.end, false),
            Insertion::Text(after),
        );
    }
    // An expression moves if a region parts it from its use. Those before it keep their order.
    let region_at = |tick: usize| {
        wrappings
            .iter()
            .position(|it| it.span.range().contains(&tick))
    };
    let mut moving = BTreeSet::new();
    for site in lowered
        .sites
        .range(function.range())
        .rev()
        .map(|(_, site)| site)
    {
        let SiteKind::Hoisted { var, before } = site.kind else {
            continue;
        };
        let used = lowered
            .mentions_from(site.span.end)
            .find(|it| it.path.var == var);
        if moving.contains(&before)
            || used.is_some_and(|it| region_at(it.tick) != region_at(site.span.start))
        {
            moving.insert(before);
            let hoist = Insertion::Hoist(site, &lowered.program[var].name);
            insertions.insert((file.token_at(before), site.span.start, true), hoist);
        }
    }

    let tokens = Tokens::new(file, host);
    let all = tokens.all();
    let word = |token: usize| match &file.tokens[token].kind {
        LexemeKind::Close => String::new(),
        LexemeKind::Word(word) if !word.contains(['"', '\'']) => format!("{word} "),
        _ => " ".to_owned(),
    };
    let mut writer = Writer {
        tokens,
        insertions,
        taken: BTreeMap::new(),
        text: String::new(),
    };
    writer.write(all.clone(), function);
    let (line, column) = file.position(host.body.start);
    NewBody {
        position: format!("{line}:{column}"),
        words: all.map(word).collect(),
        text: writer.text,
    }
}

impl Writer<'_> {
    /// Writes some tokens, with the insertions among them that are for ticks inside `span`.
    fn write(&mut self, tokens: Range<usize>, span: Span) {
        let (file, mut at) = (self.tokens.file, tokens.start);
        loop {
            let due = (at, span.start + 1, false)..(at, span.end, false);
            let key = self.insertions.range(due).next().map(|(key, _)| *key);
            match key.and_then(|key| self.insertions.remove(&key)) {
                Some(Insertion::Text(text)) => self.text += text,
                Some(Insertion::Hoist(site, name)) => {
                    let moved = file.token_at(site.range.start)..file.token_at(site.range.end);
                    let _ = write!(self.text, "let mut {name} = ");
                    self.write(moved.clone(), site.span);
                    self.text += ";";
                    self.taken.insert(moved.start, (moved.end, name));
                }
                None if at >= tokens.end => return,
                None => at = self.write_token(at),
            }
            self.text += " ";
        }
    }

    /// Gives the next token to write.
    fn write_token(&mut self, at: usize) -> usize {
        if let Some((end, name)) = self.taken.remove(&at) {
            // Moved, so that it ends with its statement as the temporary did. It may hold a lock.
            let (opening, closing) = self.tokens.identity_like(at);
            self.text += &format!("{opening}{name}{closing}");
            return end;
        }
        let copy = self.tokens.copy(at).unwrap_or_default();
        match self.tokens.file.tokens[at].kind {
            LexemeKind::Open => self.text += &(copy + "("),
            LexemeKind::Close => self.text += ")",
            LexemeKind::Word(_) => self.text += &copy,
        }
        at + 1
    }
}
