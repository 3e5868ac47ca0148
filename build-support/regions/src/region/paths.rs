//! Evaluates some statements once for each path through them.

use std::collections::VecDeque;
use std::ops::Range;

use super::eval::{Evaluator, ForkChoices, Stop};
use super::search::SegmentSearch;
use super::{Reason, Refusal, limits};
use crate::ir::Stmt;

#[derive(Default)]
pub(super) struct ExploredPaths<'a> {
    pub evaluators: Vec<Evaluator<'a>>,
    /// From the first statement that has an image to the last that computes on or destroys one.
    pub useful: Range<usize>,
    /// The paths that were given up, each with the number of the statement that stopped it.
    pub skipped: Vec<(usize, Refusal)>,
}

/// Which of the paths have to be followed to the end.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Coverage {
    All,
    Any,
}

/// Why the search has to try again with fewer statements.
pub(super) enum Retry {
    /// The statement of this number cannot be included.
    Refused(usize, Refusal),
    /// The same, though perhaps only on some of the paths.
    Optional(usize, Refusal),
    /// This many leading statements are better left out.
    Skip(usize),
}

impl ExploredPaths<'_> {
    /// How many statements the longest path runs.
    pub fn length(&self) -> usize {
        let lengths = self.evaluators.iter().map(Evaluator::statements_run);
        lengths.max().unwrap_or(0)
    }
}

impl<'a> SegmentSearch<'a> {
    pub(super) fn explore(
        &self,
        stmts: &'a [Stmt],
        coverage: Coverage,
    ) -> Result<ExploredPaths<'a>, Retry> {
        let mut paths = ExploredPaths {
            useful: stmts.len()..0,
            ..ExploredPaths::default()
        };
        let mut pending = VecDeque::from([ForkChoices::default()]);
        while let Some(choices) = pending.pop_front() {
            let start = stmts[0].span.start;
            let mut evaluator = Evaluator::new(
                self.facts,
                self.target,
                self.function,
                start,
                choices.clone(),
            );
            let (at, stop) = match self.run_path(&mut evaluator, stmts) {
                Ok(useful) => {
                    paths.useful =
                        useful.start.min(paths.useful.start)..useful.end.max(paths.useful.end);
                    paths.evaluators.push(evaluator);
                    continue;
                }
                Err(stopped) => stopped,
            };
            let fork = match (stop, evaluator.controlling_fork(), coverage) {
                (Stop::Fork(fork), ..) | (_, Some(fork), Coverage::Any) => fork,
                (Stop::Refused(refusal), None, _) if !evaluator.has_forked() => {
                    return Err(Retry::Refused(at, refusal));
                }
                (Stop::Refused(refusal), _, Coverage::Any)
                    if paths.skipped.len() < limits::SKIPPED_PATHS =>
                {
                    paths.skipped.push((at, refusal));
                    continue;
                }
                (Stop::Refused(refusal), ..) => return Err(Retry::Optional(at, refusal)),
            };
            if evaluator.is_idle() && !self.has_image_work(&stmts[..=at]) {
                return Err(Retry::Skip(at + 1));
            }
            if paths.evaluators.len() + pending.len() + 2 > limits::VERSIONS {
                let refusal = Reason::TooManyPaths.at(stmts[at].span);
                return Err(Retry::Refused(at, refusal));
            }
            pending.extend(choices.split(fork));
        }
        match paths.skipped.iter().max_by_key(|(at, _)| at) {
            Some((at, refusal)) if *at >= paths.length() => {
                Err(Retry::Refused(*at, refusal.clone()))
            }
            _ => Ok(paths),
        }
    }

    /// Gives the useful statements of one path, or where it stopped and why.
    fn run_path(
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
