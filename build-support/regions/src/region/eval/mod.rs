//! Runs a segment's statements at build time, on symbols in place of what is not yet known.
//!
//! Every image call is taken to succeed, and what that takes becomes a guard. Statuses are then
//! constants, so error blocks drop out, and loops, calls, kernels and pointers fold away. What is
//! left is a graph of image values in SSA form and a list of effects.
//!
//! A branch on an unknown is run under a predicate for as long as it only moves numbers. Past that
//! it is a doubt: the caller evaluates again, once for each outcome.

mod aliases;
mod atomic;
mod branches;
mod calls;
mod checked;
mod composite;
mod constants;
mod depths;
mod entry;
mod expr;
mod failures;
mod fates;
mod finish;
mod formats;
mod guards;
mod helper;
mod images;

mod loops;
mod memory;
mod midway;
mod outputs;
mod pointers;
mod prints;
mod reals;
mod rolled;
mod stmt;
mod swaps;
mod values;

use std::collections::{BTreeMap, HashMap};

use super::place::Symbolic;
use super::{Destruction, Print, Reason, Refusal, limits};
use crate::analysis::Facts;
use crate::ir::{FnId, Jump, Language, Program, Stmt, VarId};
use freia_graph::Span;
use freia_graph::{Graph, Id};

/// An open question that can be answered when the segment starts, numbered as they come up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Doubt(usize);

/// The answers that one way through a segment assumes.
#[derive(Clone, Default)]
pub(super) struct Choices(BTreeMap<Doubt, bool>);

impl Choices {
    /// Later doubts are numbered afresh after an answer, so theirs are dropped.
    pub fn split(&self, doubt: Doubt) -> [Choices; 2] {
        let earlier = || {
            self.0
                .range(..doubt)
                .map(|(&doubt, &answer)| (doubt, answer))
        };
        [true, false].map(|answer| Choices(earlier().chain([(doubt, answer)]).collect()))
    }
}

pub(super) enum Stop {
    Refused(Refusal),
    Split(Doubt),
}

type Outcome<T> = Result<T, Stop>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Leave {
    Jump(Jump),
    Return,
}

/// Where control is in one function.
#[derive(Clone, Default)]
struct Control {
    /// The predicates under which jumps have been taken that have not landed yet.
    leaving: BTreeMap<Leave, Id>,
    result: Option<Symbolic>,
}

struct Frame {
    function: FnId,
    locals: HashMap<VarId, usize>,
    control: Control,
}

#[derive(Clone)]
enum Effect {
    Print(Print),
    Destroy(Destruction),
}

/// How much image work has been seen.
#[derive(Clone, Copy, Default, PartialEq)]
struct Tally {
    calls: usize,
    /// Those made by one call to a function whose own segments serve just as well.
    delegated: usize,
    /// Atomic operations as written.
    operations: usize,
    /// Operations that neither copy nor merely lengthen the one before.
    stages: usize,
    /// Some of it repeats a number of times that is known only at run time.
    repeats: bool,
    destructions: usize,
}

pub(super) struct Evaluator<'a> {
    facts: &'a Facts<'a>,
    program: &'a Program,
    /// The position of the first statement.
    start: usize,
    choices: Choices,
    doubts: usize,

    graph: Graph,
    entry: entry::Entries,
    guards: guards::Guards,
    constants: constants::Constants,
    memory: memory::Memory,
    images: images::Images,
    effects: Vec<Effect>,

    frames: Vec<Frame>,
    /// The predicate under which the current code runs.
    active: Id,
    /// What first made `active` uncertain, unless that depends on a measure.
    uncertain_since: Option<Doubt>,
    /// The loops of the graph around the current code, the outermost first.
    rolled: Vec<rolled::Rolled>,
    loop_count: usize,
    /// The variable that is set where Rust's arithmetic would panic, once it may have been.
    overflow: Option<VarId>,
    /// The loops of the graph that only a jump ends, with where they are written.
    open_loops: Vec<(Id, Span)>,

    /// The code being evaluated.
    at: Span,
    statements: usize,
    steps: usize,
    tally: Tally,
    remarks: Vec<Refusal>,
}

impl<'a> Evaluator<'a> {
    pub fn new(facts: &'a Facts<'a>, function: FnId, start: usize, choices: Choices) -> Self {
        let mut graph = Graph::default();
        graph.keeps_endless_loops = facts.program.language == Language::Rust;
        Evaluator {
            facts,
            program: facts.program,
            start,
            choices,
            doubts: 0,
            active: graph.truth(true),
            graph,
            entry: Default::default(),
            guards: Default::default(),
            constants: Default::default(),
            memory: Default::default(),
            images: Default::default(),
            effects: vec![],
            frames: vec![Frame {
                function,
                locals: HashMap::new(),
                control: Control::default(),
            }],
            uncertain_since: None,
            rolled: vec![],
            loop_count: 0,
            overflow: None,
            open_loops: vec![],
            at: Span { start, end: start },
            statements: 0,
            steps: 0,
            tally: Tally::default(),
            remarks: vec![],
        }
    }

    /// Runs the segment's next statement. Tells whether it computed on or destroyed an image.
    pub fn run(&mut self, stmt: &Stmt) -> Outcome<bool> {
        let before = self.tally;
        self.statements += 1;
        self.memory.forget_accesses();
        self.statement(stmt)?;
        self.at = stmt.span;
        let labels = &self.facts.flow[self.frames[0].function].labels;
        let lands_inside = |leave: &Leave| match leave {
            Leave::Jump(Jump::Goto(name)) => labels
                .get(name)
                .is_none_or(|label| (self.start..stmt.span.end).contains(&label.start)),
            _ => false,
        };
        if self.control().leaving.keys().any(lands_inside) {
            return self.refuse(Reason::Unstructured);
        }
        if self.graph.as_constant(self.active).is_none() || self.control().leaving.len() > 1 {
            return Err(self.doubt());
        }
        Ok(self.tally != before)
    }

    /// Whether control has gone where no later statement of the segment is.
    pub fn has_left(&self) -> bool {
        self.control()
            .leaving
            .keys()
            .any(|leave| !matches!(leave, Leave::Jump(Jump::Goto(_))))
    }

    pub fn has_computed(&self) -> bool {
        self.tally.calls > self.tally.delegated
    }

    /// Whether no image has been created or used yet.
    pub fn is_idle(&self) -> bool {
        self.images.list.is_empty()
    }

    /// Whether it follows one way of several.
    pub fn has_chosen(&self) -> bool {
        self.choices.0.keys().any(|doubt| doubt.0 < self.doubts)
    }

    pub fn statements_run(&self) -> usize {
        self.statements
    }

    pub fn remarks(&self) -> Vec<Refusal> {
        self.remarks.clone()
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames
            .last_mut()
            .expect("the segment's own frame stays")
    }

    fn current_function(&self) -> FnId {
        self.frames[self.frames.len() - 1].function
    }

    fn control(&self) -> &Control {
        &self.frames[self.frames.len() - 1].control
    }

    /// Whether the segment starts in one of these stretches of text.
    fn starts_within(&self, scopes: &[Span]) -> bool {
        scopes
            .iter()
            .any(|scope| scope.range().contains(&self.start))
    }

    fn refusal(&self, reason: Reason) -> Stop {
        Stop::Refused(reason.at(self.at))
    }

    fn refuse<T>(&self, reason: Reason) -> Outcome<T> {
        Err(self.refusal(reason))
    }

    fn step(&mut self, at: Span) -> Outcome<()> {
        self.at = at;
        self.steps += 1;
        if self.steps > limits::STEPS {
            self.refuse(Reason::TooLong)
        } else {
            Ok(())
        }
    }
}
