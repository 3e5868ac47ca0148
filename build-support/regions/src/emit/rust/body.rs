//! A function's new body, in the form that the `accelerate` attribute reads.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::ops::Range;

use super::Wrapping;
use super::claims::proof_block;
use crate::frontend::rust::source::{LexemeKind, SourceFile};
use crate::frontend::rust::{FunctionSource, InsertionSite, LoweredCrate, SiteKind};
use freia_graph::Span;

#[derive(Clone, PartialEq, Eq)]
pub struct NewBody {
    /// The position of the opening brace, as `line:column`.
    pub position: String,
    /// The old body's tokens, by which the attribute recognises it.
    pub words: String,
    pub text: String,
    /// The `cfg` options that must be unset for it to be right.
    pub unset_options: String,
}

/// Spells the tokens of one body as placeholders. The attribute replaces each by the user's own
/// token, so that spans and hygiene survive.
pub(super) struct BodyTokens<'a> {
    pub file: &'a SourceFile,
    first: usize,
    /// The number of each token of the body. Closing delimiters are not counted.
    numbers: Vec<usize>,
}

impl<'a> BodyTokens<'a> {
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
        BodyTokens {
            file,
            first,
            numbers: numbers.collect(),
        }
    }

    /// The placeholder for a token of the body.
    pub fn copy(&self, token: usize) -> Option<String> {
        Some(format!(
            "__freia_token_{}",
            self.numbers.get(token.checked_sub(self.first)?)?
        ))
    }

    /// A placeholder that gives the bracketed tokens after it the span of a token of the body.
    pub fn span_of(&self, token: usize) -> String {
        let copy = self.copy(token).unwrap_or_default();
        copy.replace("token", "span")
    }

    /// The two halves of a call of `identity` that has the span of a token of the body. Without it,
    /// a panic in an expression that starts or ends with inserted code would name the attribute's
    /// line.
    pub fn identity_call_at(&self, token: usize) -> (String, &'static str) {
        // The path keeps the attribute's edition inside its brackets.
        (self.span_of(token) + "[(::core::convert::identity)(", ")]")
    }

    pub fn spelt(&self, token: usize) -> String {
        let copy = self.copy(token).unwrap_or_default();
        match self.file.tokens[token].kind {
            LexemeKind::Open => copy + "(",
            LexemeKind::Close => ")".to_owned(),
            LexemeKind::Word(_) => copy,
        }
    }

    /// The texts to put around a body, so that an unchanged copy of it runs unless these proofs
    /// hold.
    fn duplicate_body(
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

    pub fn all(&self) -> Range<usize> {
        self.first..self.first + self.numbers.len()
    }

    /// See [`NewBody::words`].
    pub fn words(&self) -> String {
        let word = |token: usize| match &self.file.tokens[token].kind {
            LexemeKind::Close => String::new(),
            LexemeKind::Word(word) if !word.contains(['"', '\'']) => format!("{word} "),
            _ => " ".to_owned(),
        };
        self.all().map(word).collect()
    }
}

enum BodyInsertion<'a> {
    Text(String),
    /// The `let` of a hoisted expression: its site, its variable, and the text that follows.
    Hoist(&'a InsertionSite, &'a str, String),
}

struct BodyWriter<'a> {
    tokens: BodyTokens<'a>,
    /// Keyed by the token that each precedes, its program point, and whether it is a `Hoist`.
    insertions: BTreeMap<(usize, usize, bool), BodyInsertion<'a>>,
    /// By its first token, the end and the variable of each expression that has been hoisted.
    hoisted: BTreeMap<usize, (usize, &'a str)>,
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
    let (tokens, glue) = (
        BodyTokens::new(file, source),
        format!("::{runtime}::__glue"),
    );
    let mut texts = BTreeMap::<_, String>::new();
    // The tag of each proof, with a program point of the code that needs it.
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
        // A shortcut comes before the regions inside it, which may start or end where it does.
        let (start, end) = (file.token_at(range.start), file.token_at(range.end));
        texts
            .entry((start, span.start, false))
            .or_default()
            .push_str(before);
        texts
            .entry((end, span.end, false))
            .or_default()
            .insert_str(0, after);
    }
    let texts = texts
        .into_iter()
        .map(|(at, text)| (at, BodyInsertion::Text(text)));
    let mut insertions = BTreeMap::from_iter(texts);
    // A hoisted expression is really moved only if a region's edge lies between it and its use. The
    // earlier ones of its statement then move too, to keep their order.
    let region_at =
        |point: usize| Vec::from_iter(wrappings.iter().map(|it| it.span.range().contains(&point)));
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
                let question =
                    format!("{glue}::tag_at(&raw const {name}).__freia_has_trivial_drop()");
                after = proof_block(&glue, &proof, &[&question]);
                proofs.push((site.span.start, proof));
            }
            let hoist = BodyInsertion::Hoist(site, name, after);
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
            let [before, after] = tokens.duplicate_body(start..end, body.has_braces, &glue, &names);
            insertions.insert((start, body.span.start, false), BodyInsertion::Text(before));
            insertions.insert((end, body.span.end, false), BodyInsertion::Text(after));
        }
    }

    let (all, words) = (tokens.all(), tokens.words());
    let mut writer = BodyWriter {
        tokens,
        insertions,
        hoisted: BTreeMap::new(),
        text: String::new(),
    };
    writer.write(all, function.range());
    let (line, column) = file.position(source.body.start);
    NewBody {
        position: format!("{line}:{column}"),
        words,
        text: writer.text,
        unset_options: lowered.unset_options.clone(),
    }
}

impl BodyWriter<'_> {
    /// Writes some tokens, with the insertions among them that belong to these program points.
    fn write(&mut self, tokens: Range<usize>, points: Range<usize>) {
        let (file, mut at) = (self.tokens.file, tokens.start);
        loop {
            let due = (at, points.start, false)..(at, points.end, false);
            let key = self.insertions.range(due).next().map(|(key, _)| *key);
            match key.and_then(|key| self.insertions.remove(&key)) {
                Some(BodyInsertion::Text(text)) => self.text += &text,
                Some(BodyInsertion::Hoist(site, name, after)) => {
                    let moved = file.token_at(site.range.start)..file.token_at(site.range.end);
                    let _ = write!(self.text, "let mut {name} = ");
                    self.write(moved.clone(), site.span.start + 1..site.span.end);
                    let _ = write!(self.text, "; {after}");
                    self.hoisted.insert(moved.start, (moved.end, name));
                }
                None if at >= tokens.end => return,
                None => at = self.write_token(at),
            }
            self.text += " ";
        }
    }

    /// Writes a token, or the variable of the hoisted expression that starts there. Returns the
    /// next token to write.
    fn write_token(&mut self, at: usize) -> usize {
        if let Some((end, name)) = self.hoisted.remove(&at) {
            // `(name,).0` moves the value, so that it is dropped with its statement as the
            // temporary was. It may hold a lock. A call of `identity` would also move it, but could
            // change the inferred type.
            self.text += &format!("{}[({name},).0]", self.tokens.span_of(at));
            return end;
        }
        self.text += &self.tokens.spelt(at);
        at + 1
    }
}
