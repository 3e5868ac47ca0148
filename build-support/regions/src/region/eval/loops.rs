//! Loops: unrolled while they are short and their bounds are known, otherwise kept in the graph.

use super::{Control, Doubt, Evaluator, Outcome, Stop, Tally};
use crate::ir::{Jump, Loop};
use crate::region::{Reason, Refusal, limits};
use freia_graph::Id;
use freia_graph::Span;

/// A state to go back to. Guards stay: they say what the statements need on any reading.
pub(super) struct Checkpoint {
    pub journal: usize,
    pub effects: usize,
    frames: usize,
    rolled: usize,
    remarks: usize,
    open_loops: usize,
    pub control: Control,
    pub active: Id,
    uncertain_since: Option<Doubt>,
    pub tally: Tally,
}

#[derive(PartialEq)]
enum Unrolled {
    Wholly,
    /// The number of iterations is known only at run time.
    Open,
    TooManyIterations,
    /// It could go on, but a loop makes less code.
    TooManyStages,
    /// It could go on under a predicate, since it may have been left.
    Uncertain,
}

impl Evaluator<'_> {
    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            journal: self.memory.journal.len(),
            effects: self.effects.len(),
            frames: self.frames.len(),
            rolled: self.rolled.len(),
            remarks: self.remarks.len(),
            open_loops: self.open_loops.len(),
            control: self.control().clone(),
            active: self.active,
            uncertain_since: self.uncertain_since,
            tally: self.tally,
        }
    }

    pub(super) fn go_back(&mut self, to: &Checkpoint) {
        self.memory.undo_to(to.journal);
        self.effects.truncate(to.effects);
        self.frames.truncate(to.frames);
        self.rolled.truncate(to.rolled);
        self.remarks.truncate(to.remarks);
        self.open_loops.truncate(to.open_loops);
        self.frame().control = to.control.clone();
        (self.active, self.uncertain_since, self.tally) = (to.active, to.uncertain_since, to.tally);
    }

    pub(super) fn run_loop(&mut self, looped: &Loop, span: Span) -> Outcome<()> {
        looped
            .init
            .iter()
            .try_for_each(|init| self.statement(init))?;
        let start = self.checkpoint();
        let unrolled = self.unroll(looped, false)?;
        if unrolled == Unrolled::Wholly {
            return Ok(());
        }
        self.go_back(&start);
        let long = Reason::LongLoop.at(span);
        let is_long = matches!(
            unrolled,
            Unrolled::TooManyIterations | Unrolled::TooManyStages
        );
        let refusal = match self.roll(looped, span) {
            Err(Stop::Refused(refusal)) => {
                if is_long {
                    long
                } else {
                    refusal
                }
            }
            rolled => {
                self.remarks
                    .extend((is_long && self.tally != start.tally).then_some(long));
                return rolled;
            }
        };
        if matches!(unrolled, Unrolled::TooManyStages | Unrolled::Uncertain) {
            self.go_back(&start);
            match self.unroll(looped, true) {
                Ok(Unrolled::Wholly) => return Ok(()),
                Ok(_)
                | Err(Stop::Refused(Refusal {
                    reason: Reason::TooLong,
                    ..
                })) => {}
                Err(stop) => return Err(stop),
            }
        }
        Err(Stop::Refused(refusal))
    }

    pub(super) fn test(&mut self, looped: &Loop) -> Outcome<Id> {
        match &looped.test {
            Some(test) if self.is_reached() => self.truth(test),
            _ => Ok(self.graph.truth(self.is_reached())),
        }
    }

    pub(super) fn iteration(&mut self, looped: &Loop) -> Outcome<()> {
        self.catching(Jump::Continue, |this| this.block(&looped.body))?;
        self.advance(looped)
    }

    pub(super) fn advance(&mut self, looped: &Loop) -> Outcome<()> {
        match &looped.step {
            Some(step) if self.is_reached() => self.value(step).map(drop),
            _ => Ok(()),
        }
    }

    fn unroll(&mut self, looped: &Loop, at_any_cost: bool) -> Outcome<Unrolled> {
        let (active, stages) = (self.active, self.tally.stages);
        let midway = self
            .midway(looped)
            .filter(|_| self.is_certain() && !at_any_cost);
        for number in 0..=limits::UNROLLED_ITERATIONS {
            if number > 0 || looped.tests_first {
                let go = self.test(looped)?;
                match self.settled(go) {
                    Some(true) => {}
                    Some(false) => return Ok(Unrolled::Wholly),
                    None => return Ok(Unrolled::Open),
                }
            }
            if !at_any_cost && self.active != active {
                return Ok(Unrolled::Uncertain);
            }
            if !at_any_cost && self.tally.stages > stages + limits::UNROLLED_STAGES {
                return Ok(Unrolled::TooManyStages);
            }
            let Some(midway) = &midway else {
                self.iteration(looped)?;
                continue;
            };
            self.run_all(midway.before)?;
            let leaves = self.truth(midway.test)?;
            match self.settled(leaves) {
                Some(true) => return self.block(midway.exit).map(|()| Unrolled::Wholly),
                Some(false) => self.run_all(midway.after)?,
                None => return Ok(Unrolled::Uncertain),
            }
            self.advance(looped)?;
        }
        Ok(Unrolled::TooManyIterations)
    }
}
