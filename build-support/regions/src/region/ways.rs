//! Evaluates some statements once for each way through them.

use std::collections::VecDeque;
use std::ops::Range;

use super::eval::{Choices, Evaluator, Stop};
use super::search::Search;
use super::{Reason, Refusal, limits};
use crate::ir::Stmt;

#[derive(Default)]
pub(super) struct Ways<'a> {
    pub evaluators: Vec<Evaluator<'a>>,
    /// From the first statement that has an image to the last that computes on or destroys one.
    pub useful: Range<usize>,
    /// The ways that were given up, each with the number of the statement that stopped it.
    pub skipped: Vec<(usize, Refusal)>,
}

/// Which of the ways have to be followed to the end.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Follow {
    All,
    Any,
}

/// Why an attempt has to be made again with fewer statements.
pub(super) enum Setback {
    /// The statement of this number cannot be included.
    Refused(usize, Refusal),
    /// The same, though perhaps only on some of the ways.
    Optional(usize, Refusal),
    /// This many leading statements are better left out.
    Skip(usize),
}

impl Ways<'_> {
    /// How many statements the longest way runs.
    pub fn length(&self) -> usize {
        let lengths = self.evaluators.iter().map(Evaluator::statements_run);
        lengths.max().unwrap_or(0)
    }
}

impl<'a> Search<'a> {
    pub(super) fn explore(&self, stmts: &'a [Stmt], follow: Follow) -> Result<Ways<'a>, Setback> {
        let mut ways = Ways {
            useful: stmts.len()..0,
            ..Ways::default()
        };
        let mut pending = VecDeque::from([Choices::default()]);
        while let Some(choices) = pending.pop_front() {
            let start = stmts[0].span.start;
            let mut evaluator = Evaluator::new(self.facts, self.function, start, choices.clone());
            let (at, stop) = match self.run_way(&mut evaluator, stmts) {
                Ok(useful) => {
                    ways.useful =
                        useful.start.min(ways.useful.start)..useful.end.max(ways.useful.end);
                    ways.evaluators.push(evaluator);
                    continue;
                }
                Err(stopped) => stopped,
            };
            let doubt = match (stop, evaluator.open_doubt(), follow) {
                (Stop::Split(doubt), ..) | (_, Some(doubt), Follow::Any) => doubt,
                (Stop::Refused(refusal), None, _) if !evaluator.has_chosen() => {
                    return Err(Setback::Refused(at, refusal));
                }
                (Stop::Refused(refusal), _, Follow::Any)
                    if ways.skipped.len() < limits::SKIPPED_WAYS =>
                {
                    ways.skipped.push((at, refusal));
                    continue;
                }
                (Stop::Refused(refusal), ..) => return Err(Setback::Optional(at, refusal)),
            };
            if evaluator.is_idle() && !self.has_image_work(&stmts[..=at]) {
                return Err(Setback::Skip(at + 1));
            }
            if ways.evaluators.len() + pending.len() + 2 > limits::VERSIONS {
                let refusal = Reason::TooManyPaths.at(stmts[at].span);
                return Err(Setback::Refused(at, refusal));
            }
            pending.extend(choices.split(doubt));
        }
        match ways.skipped.iter().max_by_key(|(at, _)| at) {
            Some((at, refusal)) if *at >= ways.length() => {
                Err(Setback::Refused(*at, refusal.clone()))
            }
            _ => Ok(ways),
        }
    }

    /// Gives the useful statements of one way, or where it stopped and why.
    fn run_way(
        &self,
        evaluator: &mut Evaluator,
        stmts: &[Stmt],
    ) -> Result<Range<usize>, (usize, Stop)> {
        let mut useful = 0..0;
        for (at, stmt) in stmts.iter().enumerate() {
            if let Some(refusal) = self.barriers.get(&stmt.span) {
                return Err((at, Stop::Refused(refusal.clone())));
            }
            if evaluator.run(stmt).map_err(|stop| (at, stop))? {
                useful.end = at + 1;
            }
            useful.start += usize::from(evaluator.is_idle());
            if evaluator.has_left() {
                break;
            }
        }
        Ok(useful)
    }
}
