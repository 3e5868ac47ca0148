//! Searches one function for segments.
//!
//! A segment grows one statement at a time for as long as the evaluator can follow it. A statement
//! that cannot be followed ends the segment, and is searched for segments of its own.

use std::collections::{HashMap, VecDeque};

use super::eval::{Choices, Evaluator, Stop};
use super::{Reason, Refusal, Segment, limits};
use crate::analysis::{Facts, Stretch};
use crate::ir::{Block, FnId, Part, Stmt, StmtKind};
use crate::span::Span;

/// Refuses a segment that no code can be inserted for.
pub(crate) type Check<'a> = &'a dyn Fn(&Segment) -> Result<(), Refusal>;

pub(super) struct Search<'a> {
    facts: &'a Facts<'a>,
    function: FnId,
    check: Check<'a>,
    pub segments: Vec<Segment>,
    pub refused: Vec<(Span, Refusal)>,
    /// Declarations that are known not to fit in a segment, so that none is evaluated again for each.
    barriers: HashMap<Span, Refusal>,
}

/// Every way through some statements.
struct Ways<'a> {
    evaluators: Vec<Evaluator<'a>>,
    /// How many statements it takes to reach the last that computes on or destroys an image.
    useful: usize,
}

/// Why an attempt has to be made again with fewer statements.
enum Setback {
    /// The statement of this number cannot be included.
    Refused(usize, Refusal),
    /// This many leading statements are better left out.
    Skip(usize),
}

impl<'a> Search<'a> {
    pub fn new(facts: &'a Facts<'a>, function: FnId, check: Check<'a>) -> Self {
        Search {
            facts,
            function,
            check,
            segments: vec![],
            refused: vec![],
            barriers: HashMap::new(),
        }
    }

    pub fn block(&mut self, block: &'a Block) {
        let loop_heads = &self.facts.flow[self.function].loop_heads;
        // Control that arrives here would miss a helper that is called further up.
        let is_entry = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Label(name) => loop_heads.contains(name),
            kind => matches!(kind, StmtKind::Case(_)),
        };
        for mut stmts in block.stmts.split(is_entry) {
            while self.has_image_work(stmts) {
                let done = self.grow(stmts, (!block.braced).then_some(block.span));
                stmts = &stmts[done..];
            }
        }
    }

    fn has_image_work(&self, stmts: &[Stmt]) -> bool {
        extent(stmts).is_some_and(|span| self.facts.flow.has_image_work(span))
    }

    /// Makes the longest segment that starts with the first statement. Returns how many
    /// statements that deals with.
    fn grow(&mut self, all: &'a [Stmt], needs_braces: Option<Span>) -> usize {
        if matches!(all[0].kind, StmtKind::Label(_)) {
            return 1;
        }
        let (mut stmts, mut cut) = (all, None);
        loop {
            match self.attempt(stmts) {
                Ok((length, mut segment)) => {
                    segment.needs_braces = needs_braces;
                    segment.cut = cut.filter(|_| self.has_image_work(&all[stmts.len()..]));
                    self.segments.push(segment);
                    return length;
                }
                Err(Setback::Skip(count)) => return count,
                Err(Setback::Refused(0, refusal)) => {
                    self.refused.push((all[0].span, refusal));
                    self.descend(&all[0], all[0].directed);
                    return 1;
                }
                Err(Setback::Refused(at, refusal)) => (stmts, cut) = (&stmts[..at], Some(refusal)),
            }
        }
    }

    fn descend(&mut self, stmt: &'a Stmt, directed: bool) {
        let program = self.facts.program;
        let blocks = match program.is_rust() {
            true => Part::Stmt(stmt).nearest_blocks(program),
            false => stmt.blocks(),
        };
        for block in blocks {
            // A directive may need the very statement that follows it.
            if directed && !block.braced {
                block
                    .stmts
                    .iter()
                    .for_each(|inner| self.descend(inner, true));
            } else {
                self.block(block);
            }
        }
    }

    /// A segment of the first so many statements.
    fn attempt(&mut self, stmts: &'a [Stmt]) -> Result<(usize, Segment), Setback> {
        if !self.has_image_work(stmts) {
            return Err(Setback::Skip(stmts.len()));
        }
        let ways = self.explore(stmts)?;
        let run = ways.evaluators.iter().map(Evaluator::statements_run).max();
        let run = &stmts[..run.unwrap_or(stmts.len())];
        if !ways.evaluators.iter().any(Evaluator::has_computed) {
            return Err(Setback::Skip(run.len()));
        }
        // What follows the last image call is best left alone, unless it ends a variable's life.
        let useful = &stmts[..ways.useful];
        if useful.len() < run.len()
            && let Ok(segment) = self
                .explore(useful)
                .and_then(|ways| self.finish(useful, ways))
        {
            return Ok((useful.len(), segment));
        }
        let segment = self
            .finish(run, ways)
            .inspect_err(|_| self.note_barriers(run))?;
        Ok((run.len(), segment))
    }

    /// A constant that is used after the statements cannot be given its value by a helper's caller.
    fn note_barriers(&mut self, stmts: &[Stmt]) {
        let Some(span) = extent(stmts) else { return };
        let stretch = Stretch {
            function: self.function,
            span,
            returns: false,
        };
        for stmt in stmts {
            let StmtKind::Declare(vars) = &stmt.kind else {
                continue;
            };
            let outliving = vars.iter().find(|&&var| {
                self.facts.program[var].read_only && self.facts.is_live_after(var, stretch)
            });
            if let Some(&var) = outliving {
                let reason = Reason::OutlivesRegion(self.facts.program[var].name.clone());
                self.barriers.insert(
                    stmt.span,
                    Refusal {
                        reason,
                        at: stmt.span,
                    },
                );
            }
        }
    }

    /// Evaluates the statements once for each way through them.
    fn explore(&self, stmts: &'a [Stmt]) -> Result<Ways<'a>, Setback> {
        let mut ways = Ways {
            evaluators: vec![],
            useful: 0,
        };
        let mut pending = VecDeque::from([Choices::default()]);
        'ways: while let Some(choices) = pending.pop_front() {
            let mut evaluator = Evaluator::new(
                self.facts,
                self.function,
                stmts[0].span.start,
                choices.clone(),
            );
            for (at, stmt) in stmts.iter().enumerate() {
                if let Some(refusal) = self.barriers.get(&stmt.span) {
                    return Err(Setback::Refused(at, refusal.clone()));
                }
                match evaluator.run(stmt) {
                    Ok(true) => ways.useful = ways.useful.max(at + 1),
                    Ok(false) => {}
                    Err(Stop::Refused(refusal)) => return Err(Setback::Refused(at, refusal)),
                    Err(Stop::Split(_))
                        if evaluator.is_idle() && !self.has_image_work(&stmts[..=at]) =>
                    {
                        return Err(Setback::Skip(at + 1));
                    }
                    Err(Stop::Split(_))
                        if ways.evaluators.len() + pending.len() + 2 > limits::VERSIONS =>
                    {
                        return Err(Setback::Refused(
                            at,
                            Refusal {
                                reason: Reason::TooManyPaths,
                                at: stmt.span,
                            },
                        ));
                    }
                    Err(Stop::Split(doubt)) => {
                        pending.extend(choices.split(doubt));
                        continue 'ways;
                    }
                }
                if evaluator.has_left() {
                    break;
                }
            }
            ways.evaluators.push(evaluator);
        }
        Ok(ways)
    }

    fn finish(&self, stmts: &[Stmt], ways: Ways) -> Result<Segment, Setback> {
        let span = extent(stmts).expect("a segment has statements");
        let mut remarks: Vec<Refusal> = ways
            .evaluators
            .iter()
            .flat_map(Evaluator::remarks)
            .collect();
        remarks.sort_by_key(|remark| remark.at);
        remarks.dedup();
        let versions = ways
            .evaluators
            .into_iter()
            .map(|evaluator| evaluator.finish(span))
            .collect::<Result<_, _>>();
        let segment = versions.map(|versions| Segment {
            function: self.function,
            span,
            needs_braces: None,
            versions,
            cut: None,
            remarks,
        });
        let segment = segment.and_then(|segment| (self.check)(&segment).map(|()| segment));
        segment.map_err(|refusal| {
            // Without a statement to blame, halving soon finds what can be kept.
            let culprit = stmts.iter().position(|stmt| stmt.span.contains(refusal.at));
            let at = culprit.map_or(refusal.at, |culprit| stmts[culprit].span);
            Setback::Refused(
                culprit.unwrap_or(stmts.len() / 2),
                Refusal { at, ..refusal },
            )
        })
    }
}

fn extent(stmts: &[Stmt]) -> Option<Span> {
    Some(stmts.first()?.span.to(stmts.last()?.span))
}
