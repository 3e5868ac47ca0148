//! Decides what stands around one statement, so that calls can wait across it.
//!
//! A condition, an arm and a block's last expression count as statements too. So all that a statement
//! does itself is done whenever it runs, and the rest is in its *bodies*.

use std::collections::BTreeSet;
use std::ops::Range;

use freia_graph::Span;

use super::Lowerer;
use super::blocks::{Body, interior};
use super::expr::{Subject, Value};
use super::guess::TypeClass;
use super::hooks::{self, BARRIER, FLUSH, NEST, SCOPE};
use crate::frontend::rust::syntax::range_of;
use crate::region::{Reason, Refusal};

const MOVE_IT: &str =
    "if it does not need their results, move it before the image calls or after them";

/// What the parts of a statement that have been lowered do.
#[derive(Default)]
pub struct Statement {
    pub range: Range<usize>,
    /// The call whose failure ends the statement, and after which nothing else runs in it.
    pub last_call: Option<Range<usize>>,
    /// That failure also ends the function.
    pub fails_with_it: bool,
    /// The first code in it that could see pixels.
    opaque: Option<Refusal>,
    /// The last such code, or a body that gave a value of it.
    pub last_opaque: Option<Span>,
    /// The first, if it may run before any call of its own is deferred.
    flush: Option<Refusal>,
    /// Such code that only gives values to the call being lowered.
    pub settled: Option<Refusal>,
    /// A value of such code came out of a body, and may have any destructor. With how many calls and
    /// bodies came before.
    tainted: Option<(Refusal, usize, usize)>,
    /// Its calls that may be left waiting, each with the note that follows it.
    deferring: Vec<(Range<usize>, usize)>,
    /// The statements of a block, or else an expression, each with its note.
    bodies: Vec<(Option<Range<usize>>, bool, usize)>,
    questions: BTreeSet<String>,
    /// If an answer is no, the rest of the function has to run as written.
    pub relies_on_answers: bool,
    pub nests: bool,
    /// More statements to run before it, unless it flushes anyway.
    pub hooks: String,
    /// By their places among the locals: those that it may do anything with, those that it moves, and those
    /// that have a new value after it.
    pub escaping: Vec<usize>,
    pub moved: Vec<usize>,
    pub renewed: Vec<usize>,
    /// The one that it ends by assigning.
    pub assigned: Option<usize>,
}

/// What the code after a statement has to know of it.
pub struct Ended {
    /// Why its values may have any destructor.
    pub opaque: Option<Refusal>,
    pub renewed: Vec<usize>,
    pub defers: bool,
}

impl Statement {
    pub fn is_opaque(&self) -> bool {
        self.opaque.is_some()
    }

    /// Whether its values are of their classes even if the function goes on after a wrong answer.
    pub fn is_proved(&self) -> bool {
        self.questions.is_empty() && !self.may_end_opaquely() && self.bodies.is_empty()
    }

    /// Whether it has made a temporary whose end could see pixels, or free them.
    pub fn may_end_opaquely(&self) -> bool {
        self.opaque.is_some() || self.tainted.is_some()
    }
}

impl Lowerer<'_> {
    pub(super) fn text(&self, range: &Range<usize>) -> String {
        let text = Vec::from_iter(self.file().text[range.clone()].split_whitespace()).join(" ");
        match text.char_indices().nth(40) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text,
        }
    }

    /// Notes that code which could see pixels runs now.
    pub(super) fn opaque_for(&mut self, range: &Range<usize>, reason: Reason) {
        let (why, own) = (reason.at(self.span(range)), &mut self.at.statement);
        own.last_opaque = Some(why.at);
        if own.opaque.is_none() {
            own.flush = own
                .flush
                .take()
                .or(own.deferring.is_empty().then(|| why.clone()));
            own.opaque = Some(why);
            if own.flush.is_some() && own.deferring.is_empty() {
                // Nothing waits for them to be wrong.
                (own.questions, own.hooks) = Default::default();
            }
        }
    }

    pub(super) fn opaque(&mut self, range: &Range<usize>, what: &str) {
        self.opaque_for(
            range,
            Reason::Worded("opaque", format!("{what} could see pixels"), MOVE_IT),
        );
    }

    pub(super) fn unknown_call(&mut self, range: &Range<usize>, name: &str) {
        self.opaque_for(range, Reason::UnknownCppCall(name.to_owned(), false));
    }

    pub(super) fn taint(&mut self, why: Option<Refusal>) {
        let own = &mut self.at.statement;
        own.last_opaque = why.as_ref().map(|it| it.at).or(own.last_opaque);
        let counts = (own.deferring.len(), own.bodies.len());
        own.tainted = own
            .tainted
            .take()
            .or(why.map(|it| (it, counts.0, counts.1)));
    }

    pub(super) fn ask(&mut self, question: String) {
        if !self.at.statement.is_opaque() {
            self.at.statement.questions.insert(question);
        }
    }

    /// Has rustc prove that a value's type is of a class. If it cannot be, `what` is opaque.
    pub(super) fn demand(&mut self, value: &mut Value, class: TypeClass, what: &str) {
        if value.class.is_some_and(|it| it <= class) || self.at.statement.is_opaque() {
            return;
        }
        let question = self.question_function(class);
        match &value.subject {
            _ if !value.guess.may_be(class) => self.opaque(&value.range, what),
            Subject::Place { text, is_item } => {
                self.ask(format!("{question}({})", self.tag(text, *is_item)))
            }
            Subject::Temporary(range) => {
                self.pass_to_scope(range, "checked", &format!("{question},"))
            }
            Subject::None => self.opaque(&value.range, what),
        }
        value.class = Some(class);
    }

    /// If the only code that could see pixels has given the statement's last call its arguments, that call may
    /// be left waiting after all, unless one of those values turns out to have a destructor. Says whether it is so.
    pub(super) fn settle_arguments(
        &mut self,
        call: &Range<usize>,
        arguments: &[&syn::Expr],
    ) -> bool {
        let (own, span) = (&self.at.statement, self.span(call));
        let is_only_there = own.opaque.as_ref().is_some_and(|it| {
            arguments
                .iter()
                .any(|argument| self.span(&range_of(*argument)).contains(it.at))
        }) && own.last_opaque.is_some_and(|it| span.contains(it));
        let is_simple = own.last_call.as_ref() == Some(call)
            && own.deferring.is_empty()
            && own.bodies.is_empty();
        let mut made = Vec::new();
        if !is_only_there || !is_simple || !arguments.iter().all(|it| temporaries(it, &mut made)) {
            return false;
        }
        made.iter()
            .for_each(|it| self.pass_to_scope(it, "temporary", ""));
        self.at.statement.settled = self.at.statement.opaque.take();
        true
    }

    /// Notes that the call at `range` has been made, and may have left calls waiting.
    pub(super) fn deferred(&mut self, range: &Range<usize>) {
        let (block, note) = self.noted_block(|_, note| note);
        self.at.model.push(block);
        if let Some(why) = self.at.statement.settled.take() {
            self.may_flush(&format!("a temporary at {}", range.start), Some(false), why);
        }
        let own = &mut self.at.statement;
        // Only harmless code leads from the earlier ones to this.
        if !own.may_end_opaquely() {
            own.deferring.clear();
        }
        own.deferring.push((range.clone(), note));
        self.at.discarded.clear();
        self.at.deferrals += 1;
    }

    pub(super) fn add_body(&mut self, body: Body, note: usize) {
        self.at.statement.bodies.push(match body {
            Body::Block(block) => (interior(block), true, note),
            Body::Expr(expr) => (Some(range_of(expr)), false, note),
        });
    }

    /// Lowers the statement at `range`. Unless it `is_in_block`, what goes before it needs braces.
    pub(super) fn statement<T>(
        &mut self,
        range: &Range<usize>,
        is_in_block: bool,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> (T, Ended) {
        let own = Statement {
            range: range.clone(),
            ..Statement::default()
        };
        let outer = std::mem::replace(&mut self.at.statement, own);
        let (dead, mut hooks) = self.discard(range.start);
        let deferrals = self.at.deferrals;
        self.at.depth += 1;
        let (block, (result, note)) = self.noted_block(|this, note| (lower(this), note));
        self.at.depth -= 1;
        self.at.model.push(block);
        let mut own = std::mem::replace(&mut self.at.statement, outer);

        let opaque = self.flush_around(&own);
        hooks.extend(own.flush.as_ref().map(|_| FLUSH));
        if !own.questions.is_empty() {
            let is_relied_on = own.relies_on_answers || self.at.deferrals > deferrals;
            let questions = Vec::from_iter(own.questions.iter().map(String::as_str));
            hooks += &self.proof(&questions, "require", &is_relied_on.to_string());
        }
        hooks += &own.hooks;
        hooks.extend((own.nests && own.flush.is_none()).then_some(NEST));
        let escapes = self.let_go(&mut own, &mut hooks);
        let note = &mut self.lowered.notes[note];
        (note.dead, note.escapes) = (dead, escapes);
        note.flush = own.flush;
        match is_in_block || hooks.is_empty() {
            true => self.wrap(range, hooks, ""),
            false => self.wrap(range, format!("{{ {hooks}"), "}"),
        }
        (
            result,
            Ended {
                opaque,
                renewed: own.renewed,
                defers: !own.deferring.is_empty(),
            },
        )
    }

    /// In a statement that could see pixels, no call may wait past its own end, or past that of its body.
    fn flush_around(&mut self, own: &Statement) -> Option<Refusal> {
        let (why, calls, bodies) = own
            .opaque
            .clone()
            .map(|it| (it, 0, 0))
            .or(own.tainted.clone())?;
        for (call, note) in &own.deferring[calls..] {
            self.pass_to_scope(call, "flushed", "");
            self.lowered.notes[*note].flush = Some(why.clone());
        }
        for (range, is_block, note) in &own.bodies[bodies..] {
            match (range, is_block) {
                (Some(range), true) => self.wrap(range, BARRIER, ""),
                (Some(range), false) => self.wrap(range, format!("{{ {BARRIER}"), "}"),
                (None, _) => {}
            }
            self.lowered.notes[*note].barrier = Some(why.clone());
        }
        Some(why)
    }

    /// The variables that are dead at an offset, and the statement that says so, unless nothing is new.
    pub(super) fn discard(&mut self, at: usize) -> (Vec<super::DeadLocal>, String) {
        let dead = self.dead_at(at);
        let may_wait = self.at.deferrals > 0
            || !self.at.loops.is_empty()
            || self.at.locals.iter().any(|it| it.is_parameter);
        if !may_wait || dead.iter().all(|it| self.at.discarded.contains(it)) {
            return Default::default();
        }
        self.at.discarded = dead.clone();
        let text = format!("unsafe {{ {SCOPE}.discard({}) }};", hooks::dead_list(&dead));
        (dead, text)
    }
}

/// Lists the parts of an expression that make a value. Fails if it may make others.
fn temporaries(expr: &syn::Expr, made: &mut Vec<Range<usize>>) -> bool {
    use syn::Expr::*;
    let (parts, makes_value): (Vec<&syn::Expr>, _) = match expr {
        Lit(_) | Path(_) => (Vec::new(), false),
        Field(syn::ExprField { base: inner, .. })
        | Reference(syn::ExprReference { expr: inner, .. })
        | Cast(syn::ExprCast { expr: inner, .. })
        | Paren(syn::ExprParen { expr: inner, .. })
        | Try(syn::ExprTry { expr: inner, .. }) => (vec![inner], false),
        Index(it) => (vec![&it.expr, &it.index], false),
        Unary(it) => (
            vec![&it.expr],
            !matches!(it.op, syn::UnOp::Deref(_)) && !matches!(*it.expr, Lit(_)),
        ),
        Binary(it) => (vec![&it.left, &it.right], true),
        Call(it) => (it.args.iter().chain([&*it.func]).collect(), true),
        MethodCall(it) => (it.args.iter().chain([&*it.receiver]).collect(), true),
        Tuple(it) if it.elems.iter().all(|it| matches!(it, Lit(_) | Unary(_))) => {
            (it.elems.iter().collect(), false)
        }
        _ => return false,
    };
    made.extend(makes_value.then(|| range_of(expr)));
    parts.into_iter().all(|it| temporaries(it, made))
}
