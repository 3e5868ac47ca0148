//! A function's new body, in the form that the `accelerate` attribute reads.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::ops::Range;

use super::Wrapping;
use super::claims::stating;
use crate::frontend::rust::source::{LexemeKind, SourceFile};
use crate::frontend::rust::{FunctionSource, InsertionSite, LoweredCrate, SiteKind};
use freia_graph::Span;

#[derive(Clone, PartialEq, Eq)]
pub struct NewBody {
    /// Of the opening brace, as `line:column`.
    pub position: String,
    /// The old body's tokens, by which the attribute knows it.
    pub words: String,
    pub text: String,
    /// The `cfg` options without which it is right.
    pub unset_options: String,
}

/// Names the tokens of one body.
pub(super) struct Tokens<'a> {
    pub file: &'a SourceFile,
    first: usize,
    /// For each token of the body. Closing delimiters are not counted.
    numbers: Vec<usize>,
}

impl<'a> Tokens<'a> {
    pub fn new(file: &'a SourceFile, source: &FunctionSource) -> Self {
        let (first, end) = (
            file.token_at(source.body.start) + 1,
            file.token_at(source.body.end) - 1,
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

    /// What gives the tokens in the brackets after it the place of a token of the body.
    fn span_of(&self, token: usize) -> String {
        let copy = self.copy(token).unwrap_or_default();
        copy.replace("token", "span")
    }

    /// The texts that go around an expression to give it the place of a token of the body. One that
    /// starts or ends with a token of the attribute's would panic at the attribute's line.
    pub fn identity_like(&self, token: usize) -> (String, &'static str) {
        // The path keeps the attribute's edition inside its brackets.
        (self.span_of(token) + "[(::core::convert::identity)(", ")]")
    }

    fn spelt(&self, token: usize) -> String {
        let copy = self.copy(token).unwrap_or_default();
        match self.file.tokens[token].kind {
            LexemeKind::Open => copy + "(",
            LexemeKind::Close => ")".to_owned(),
            LexemeKind::Word(_) => copy,
        }
    }

    /// The texts around a body that run a copy of it as written, unless these proofs hold.
    fn versioning(
        &self,
        body: Range<usize>,
        has_braces: bool,
        glue: &str,
        proofs: &[&str],
    ) -> [String; 2] {
        let tags = String::from_iter(proofs.iter().map(|it| format!("let {it} = {glue}::tag();")));
        let hold =
            Vec::from_iter(proofs.iter().map(|it| format!("{glue}::holds({it})"))).join(" && ");
        // The edition of a block's braces says when the temporaries of its value end.
        let block = self.span_of(body.start);
        let copy = String::from_iter(body.map(|it| self.spelt(it) + " "));
        let [opening, closing] = if has_braces { ["", ""] } else { ["{", "}"] };
        [
            format!("{opening} {tags} if {hold} {block}[{{"),
            format!("}}] else {block}[{{ {copy} }}] {closing}"),
        ]
    }

    fn all(&self) -> Range<usize> {
        self.first..self.first + self.numbers.len()
    }
}

enum Insertion<'a> {
    Text(String),
    /// The `let` of an expression that is taken out of its statement, and the text after that.
    Hoist(&'a InsertionSite, &'a str, String),
}

struct Writer<'a> {
    tokens: Tokens<'a>,
    /// By the token that they stand before, their tick, and whether they are a `Hoist`.
    insertions: BTreeMap<(usize, usize, bool), Insertion<'a>>,
    /// The first token of each expression that has been taken out, with its end and its variable.
    taken: BTreeMap<usize, (usize, &'a str)>,
    text: String,
}

pub fn new_body(
    lowered: &LoweredCrate,
    file: &SourceFile,
    function: Span,
    source: &FunctionSource,
    wrappings: &[Wrapping],
    runtime: &str,
) -> NewBody {
    let (tokens, glue) = (Tokens::new(file, source), format!("::{runtime}::__glue"));
    let mut insertions = BTreeMap::new();
    // The tags of proofs, each with a tick of the code that needs it.
    let mut proofs = Vec::new();
    for Wrapping {
        span,
        range,
        before,
        after,
        proof,
    } in wrappings
    {
        proofs.extend(proof.clone().map(|name| (span.start, name)));
        insertions.insert(
            (file.token_at(range.start), span.start, false),
            Insertion::Text(before.clone()),
        );
        insertions.insert(
            (file.token_at(range.end), span.end, false),
            Insertion::Text(after.clone()),
        );
    }
    // An expression moves if a region parts it from its use. Those before it keep their order.
    let region_at = |point: usize| {
        wrappings
            .iter()
            .position(|it| it.span.range().contains(&point))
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
            .uses_from(site.span.end)
            .find(|it| it.path.var == var);
        if moving.contains(&before)
            || used.is_some_and(|it| region_at(it.point) != region_at(site.span.start))
        {
            moving.insert(before);
            let (name, mut after) = (&lowered.program[var].name, String::new());
            if lowered.locals[var.0].needs_trivial_drop {
                let proof = format!("{name}_proof");
                let question = format!("{glue}::tag_at(&raw const {name}).__freia_is_quiet()");
                after = stating(&glue, &proof, &[&question]);
                proofs.push((site.span.start, proof));
            }
            let hoist = Insertion::Hoist(site, name, after);
            insertions.insert((file.token_at(before), site.span.start, true), hoist);
        }
    }

    for body in lowered
        .bodies
        .iter()
        .filter(|it| function.contains(it.span))
    {
        let is_its = |point| {
            lowered
                .body_around(point)
                .is_some_and(|it| it.span == body.span)
        };
        let names = Vec::from_iter(proofs.iter().filter(|it| is_its(it.0)).map(|it| &*it.1));
        if !names.is_empty() {
            let (start, end) = (
                file.token_at(body.range.start),
                file.token_at(body.range.end),
            );
            let [before, after] = tokens.versioning(start..end, body.has_braces, &glue, &names);
            insertions.insert((start, body.span.start, false), Insertion::Text(before));
            insertions.insert((end, body.span.end, false), Insertion::Text(after));
        }
    }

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
    writer.write(all.clone(), function.range());
    let (line, column) = file.position(source.body.start);
    NewBody {
        position: format!("{line}:{column}"),
        words: all.map(word).collect(),
        text: writer.text,
        unset_options: lowered.unset_options.clone(),
    }
}

impl Writer<'_> {
    /// Writes some tokens, with the insertions among them that are for these ticks.
    fn write(&mut self, tokens: Range<usize>, points: Range<usize>) {
        let (file, mut at) = (self.tokens.file, tokens.start);
        loop {
            let due = (at, points.start, false)..(at, points.end, false);
            let key = self.insertions.range(due).next().map(|(key, _)| *key);
            match key.and_then(|key| self.insertions.remove(&key)) {
                Some(Insertion::Text(text)) => self.text += &text,
                Some(Insertion::Hoist(site, name, after)) => {
                    let moved = file.token_at(site.range.start)..file.token_at(site.range.end);
                    let _ = write!(self.text, "let mut {name} = ");
                    self.write(moved.clone(), site.span.start + 1..site.span.end);
                    let _ = write!(self.text, "; {after}");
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
            // A call would take its type to be the one that a reference to it is coerced to.
            self.text += &format!("{}[({name},).0]", self.tokens.span_of(at));
            return end;
        }
        self.text += &self.tokens.spelt(at);
        at + 1
    }
}
