//! Loops: unrolled while they are short and their bounds are known, otherwise kept in the graph.

use crate::ir::{Callee, ExprKind, Intrinsic, Jump, Loop};
use crate::region::eval::count::WorkCount;
use crate::region::eval::effects::EffectsSnapshot;
use crate::region::eval::mid_test::MidTestLoop;
use crate::region::eval::path::PathSnapshot;
use crate::region::eval::stack::StackSnapshot;
use crate::region::eval::{EvalResult, Evaluator, Stop};
use crate::region::{Reason, limits};
use freia_graph::{Id, Span};

/// The state before a loop, to go back to when it has to be evaluated in another way.
pub(in crate::region::eval) struct Checkpoint {
    pub path: PathSnapshot,
    pub stack: StackSnapshot,
    pub memory_time: usize,
    pub effects: EffectsSnapshot,
    pub count: WorkCount,
    remarks: usize,
}

#[derive(PartialEq)]
enum UnrollOutcome {
    Fully,
    UnknownTripCount,
    TooManyIterations,
    /// It could go on, but a loop makes less code.
    TooManyStages,
    /// It may have been left, so it could go on only under a predicate.
    ConditionalExit,
}

impl Evaluator<'_> {
    pub(in crate::region::eval) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            path: self.path.snapshot(),
            stack: self.stack.snapshot(),
            memory_time: self.memory.cells.time(),
            effects: self.effects.snapshot(),
            count: self.count,
            remarks: self.remarks.len(),
        }
    }

    pub(super) fn roll_back(&mut self, to: &Checkpoint) {
        self.path.restore(to.path);
        self.stack.restore(&to.stack);
        self.memory.cells.undo_to(to.memory_time);
        self.effects.restore(to.effects);
        self.count = to.count;
        self.remarks.truncate(to.remarks);
    }

    /// Tries to unroll it cheaply, then to keep it as a loop, and then to unroll it at any cost.
    pub(super) fn run_loop(&mut self, looped: &Loop, span: Span) -> EvalResult<()> {
        if let Some(ExprKind::Call(Callee::Intrinsic(Intrinsic::NextPixel(flag)), bounds)) =
            looped.test.as_ref().map(|it| &it.kind)
        {
            return self.each_pixel(looped, bounds, *flag);
        }
        self.run_all(looped.init.as_slice())?;
        let start = self.checkpoint();
        let unrolled = self.unroll(looped, false)?;
        if unrolled == UnrollOutcome::Fully {
            return Ok(());
        }
        if self.pixel_loop.is_some() {
            return self
                .path
                .refuse(Reason::PixelCode("has a loop of unknown length"));
        }
        self.roll_back(&start);
        let is_long = matches!(
            unrolled,
            UnrollOutcome::TooManyIterations | UnrollOutcome::TooManyStages
        );
        let too_long = is_long.then(|| Reason::LongLoop.at(span));
        let refusal = match self.keep_in_graph(looped, span) {
            Err(Stop::Refused(refusal)) => too_long.unwrap_or(refusal),
            kept => {
                (self.remarks).extend(too_long.filter(|_| self.count != start.count));
                return kept;
            }
        };
        if matches!(
            unrolled,
            UnrollOutcome::TooManyStages | UnrollOutcome::ConditionalExit
        ) {
            self.roll_back(&start);
            match self.unroll(looped, true) {
                Ok(UnrollOutcome::Fully) => return Ok(()),
                Ok(_) => {}
                Err(Stop::Refused(other)) if other.reason == Reason::TooLong => {}
                Err(stop) => return Err(stop),
            }
        }
        Err(Stop::Refused(refusal))
    }

    pub(super) fn loop_test(&mut self, looped: &Loop) -> EvalResult<Id> {
        let is_reached = self.path.is_reached();
        match &looped.test {
            Some(test) if is_reached => self.condition(test),
            _ => Ok(self.path.graph.truth(is_reached)),
        }
    }

    pub(in crate::region::eval) fn iteration(&mut self, looped: &Loop) -> EvalResult<()> {
        self.catching(Jump::Continue, |this| this.block(&looped.body))?;
        self.loop_step(looped)
    }

    pub(super) fn loop_step(&mut self, looped: &Loop) -> EvalResult<()> {
        match &looped.step {
            Some(step) if self.path.is_reached() => self.value(step).map(drop),
            _ => Ok(()),
        }
    }

    fn unroll(&mut self, looped: &Loop, at_any_cost: bool) -> EvalResult<UnrollOutcome> {
        let (predicate, stages) = (self.path.predicate(), self.count.stages());
        let mid_test = MidTestLoop::of(self.path.scope, looped)
            .filter(|_| self.path.is_unconditional() && !at_any_cost);
        for number in 0..=limits::UNROLLED_ITERATIONS {
            if number > 0 || looped.tests_first {
                let continues = self.loop_test(looped)?;
                match self.path.implied(continues) {
                    Some(true) => {}
                    Some(false) => return Ok(UnrollOutcome::Fully),
                    None => return Ok(UnrollOutcome::UnknownTripCount),
                }
            }
            if !at_any_cost && self.path.predicate() != predicate {
                return Ok(UnrollOutcome::ConditionalExit);
            }
            if !at_any_cost && self.count.stages() > stages + limits::UNROLLED_STAGES {
                return Ok(UnrollOutcome::TooManyStages);
            }
            let Some(mid_test) = &mid_test else {
                self.iteration(looped)?;
                continue;
            };
            self.run_all(mid_test.before)?;
            let exits = self.condition(mid_test.test)?;
            match self.path.implied(exits) {
                Some(true) => return self.block(mid_test.exit).map(|()| UnrollOutcome::Fully),
                Some(false) => self.run_all(mid_test.after)?,
                None => return Ok(UnrollOutcome::ConditionalExit),
            }
            self.loop_step(looped)?;
        }
        Ok(UnrollOutcome::TooManyIterations)
    }
}
