//! Executes a segment's statements symbolically, at build time.
//!
//! Every image call is assumed to succeed, and its preconditions become guards. Statuses are then
//! constants, so error blocks drop out, and loops, calls, kernels and pointers fold away. What is
//! left is a graph of image values in SSA form and a list of effects.
//!
//! A branch on an unknown condition runs under a predicate for as long as it only computes numbers.
//! Past that, evaluation forks: the caller starts again, once for each outcome.
//!
//! The state is in a few parts, each of which uses only those above it:
//!
//! | Part | Owns |
//! |---|---|
//! | [`PathState`] | The graph, the guards, and the predicate under which the current code runs |
//! | [`CallStack`] | The inlined calls, with their variables and pending jumps |
//! | [`Memory`] | What each place holds, what is read on entry, and what may alias |
//! | [`Images`] | Each image's shape, and when it is read and written |
//! | [`Effects`] | The prints and destructions that wait for the helper |
//!
//! `interpret` walks the IR and updates them. `finish` turns them into a version of the segment.

mod count;
mod effects;
mod error_paths;
mod finish;
mod fork;
mod formats;
mod guards;
mod images;
mod interpret;
mod library_call;
mod lift;
mod logger;
mod memory;
mod mid_test;
mod overflow;
mod path;
mod pixel_loop;
mod plane_call;
mod planes;
mod reals;
mod scope;
mod stack;
mod swaps;

pub use count::NodeCost;
pub use fork::{EvalResult, Fork, ForkChoices, Stop};
pub use images::DepthHint;
pub use library_call::CallBuilder;
pub use plane_call::{Made, PlaneCall};
pub use planes::Grid;

use super::{Reason, Refusal, Table, TargetProperties};
use crate::analysis::Facts;
use crate::ir::{FnId, Jump, Stmt};
use count::WorkCount;
use effects::Effects;
use freia_graph::{Id, Span};
use images::Images;
use memory::Memory;
use overflow::OverflowFlag;
use path::PathState;
use pixel_loop::PixelLoop;
use scope::EntryScope;
use stack::{CallStack, Transfer};

pub(super) struct Evaluator<'a> {
    path: PathState<'a>,
    stack: CallStack,
    memory: Memory,
    images: Images,
    tables: Vec<Table>,
    pixel_loop: Option<PixelLoop>,
    /// The images that a branch on a measure need not allocate, each with its test.
    spared: Vec<(Id, Span)>,
    effects: Effects,
    overflow: OverflowFlag,
    count: WorkCount,
    statements: usize,
    remarks: Vec<Refusal>,
}

impl<'a> Evaluator<'a> {
    /// `start` is the position of the first statement.
    pub fn new(
        facts: &'a Facts<'a>,
        target: TargetProperties,
        function: FnId,
        start: usize,
        choices: ForkChoices,
    ) -> Self {
        Evaluator {
            path: PathState::new(EntryScope::new(facts, target, function, start), choices),
            stack: CallStack::new(function),
            memory: Memory::default(),
            images: Images::default(),
            tables: vec![],
            pixel_loop: None,
            spared: vec![],
            effects: Effects::default(),
            overflow: OverflowFlag::default(),
            count: WorkCount::default(),
            statements: 0,
            remarks: vec![],
        }
    }

    /// Runs the segment's next statement. Tells whether it computed on or destroyed an image.
    pub fn run(&mut self, stmt: &Stmt) -> EvalResult<bool> {
        let (before, scope) = (self.count, self.path.scope);
        self.statements += 1;
        self.memory.aliasing.start_statement();
        self.statement(stmt)?;
        self.path.at = stmt.span;
        let labels = &scope.facts.flow[scope.function].labels;
        let lands_inside = |transfer: &Transfer| match transfer {
            Transfer::Jump(Jump::Goto(name)) => labels
                .get(name)
                .is_none_or(|label| (scope.start..stmt.span.end).contains(&label.start)),
            _ => false,
        };
        if self.stack.pending().keys().any(lands_inside) {
            return self.path.refuse(Reason::Unstructured);
        }
        let is_conditional = self.path.is_reached() && !self.path.is_unconditional();
        if is_conditional || self.stack.pending().len() > 1 {
            return Err(self.path.cannot_speculate());
        }
        Ok(self.count != before)
    }

    /// Whether control has gone where no later statement of the segment is.
    pub fn has_left(&self) -> bool {
        let mut pending = self.stack.pending().keys();
        pending.any(|transfer| !matches!(transfer, Transfer::Jump(Jump::Goto(_))))
    }

    pub fn has_computed(&self) -> bool {
        self.count.has_own_calls()
    }

    /// Whether no image has been created or used yet.
    pub fn is_idle(&self) -> bool {
        self.images.count() == 0
    }

    /// Whether it follows one path of several.
    pub fn has_forked(&self) -> bool {
        self.path.has_forked()
    }

    /// The fork that decides whether the current code runs, if there is one.
    pub fn controlling_fork(&self) -> Option<Fork> {
        self.path.controlling_fork()
    }

    pub fn statements_run(&self) -> usize {
        self.statements
    }

    pub fn remarks(&self) -> Vec<Refusal> {
        self.remarks.clone()
    }
}
