//! Finds the stretches of code that can be fused.
//!
//! A segment grows one statement at a time for as long as [`eval`] can follow it. A statement that
//! cannot be followed ends the segment, and is searched for segments of its own.

mod eval;
pub(crate) mod place;
mod refusal;
mod segment;

use std::collections::{BTreeSet, VecDeque};

pub(crate) use refusal::{Reason, Refusal};
pub(crate) use segment::*;

use crate::analysis::Facts;
use crate::ir::{Block, FnId, Stmt, StmtKind};
use crate::span::Span;
use eval::{Choices, Evaluator, Stop};

pub(crate) mod limits {
    pub const CALL_DEPTH: usize = 32;
    /// Ways through one segment. Each is compiled on its own.
    pub const VERSIONS: usize = 8;
    pub const UNROLLED_ITERATIONS: usize = 1024;
    /// Distinct stages past which a loop stays a loop, if it can.
    pub const UNROLLED_STAGES: usize = 48;
    /// Distinct stages in one segment.
    pub const STAGES: usize = 512;
    /// Images that exist before one segment.
    pub const IMAGES: usize = 64;
    /// Scalars that one segment reads, tests or leaves behind.
    pub const SCALARS: usize = 1024;
    /// Statements and expressions evaluated for one segment.
    pub const STEPS: usize = 400_000;
    pub const CONVOLUTION_WEIGHTS: usize = 15 * 15;
}

#[derive(Default)]
pub(crate) struct Detection {
    /// In the order of the text.
    pub segments: Vec<Segment>,
    /// Statements that are left as written. Segments may lie inside them.
    pub refused: Vec<(Span, Refusal)>,
    /// Functions that run only when the guards of a segment that calls them fail.
    pub absorbed: BTreeSet<FnId>,
}

pub(crate) fn detect(facts: &Facts) -> Detection {
    let mut found = Detection::default();
    let mut fused = BTreeSet::<Span>::new();
    for id in facts.flow.callers_first() {
        let function = &facts.program[id];
        let covered = |&(caller, call): &(FnId, Span)| {
            let before = fused
                .range(
                    ..Span {
                        start: call.start,
                        end: usize::MAX,
                    },
                )
                .next_back();
            found.absorbed.contains(&caller) || before.is_some_and(|segment| segment.contains(call))
        };
        if !function.called_unseen && facts.flow[id].callers.iter().all(covered) {
            found.absorbed.insert(id);
            continue;
        }
        let mut search = Search {
            facts,
            function: id,
            segments: vec![],
            refused: vec![],
        };
        function.body.iter().for_each(|body| search.block(body));
        // Lone operations are worth compiling only to keep fused work company.
        if search
            .segments
            .iter()
            .flat_map(Segment::helpers)
            .any(|helper| helper.pays)
        {
            fused.extend(search.segments.iter().map(|segment| segment.span));
            found.segments.append(&mut search.segments);
        }
        let alone = |segment: Segment| {
            (
                segment.span,
                segment.cut.unwrap_or(Refusal {
                    reason: Reason::Alone,
                    at: segment.span,
                }),
            )
        };
        found.refused.extend(
            search
                .refused
                .into_iter()
                .chain(search.segments.into_iter().map(alone)),
        );
    }
    found.segments.sort_by_key(|segment| segment.span);
    found
        .refused
        .sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
    found
}

impl Segment {
    pub fn helpers(&self) -> impl Iterator<Item = &Helper> {
        self.versions
            .iter()
            .filter_map(|version| version.work.as_ref())
            .map(|work| &work.helper)
    }
}

struct Search<'a> {
    facts: &'a Facts<'a>,
    function: FnId,
    segments: Vec<Segment>,
    refused: Vec<(Span, Refusal)>,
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
    fn block(&mut self, block: &'a Block) {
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
        for block in stmt.blocks() {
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
    fn attempt(&self, stmts: &'a [Stmt]) -> Result<(usize, Segment), Setback> {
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
        self.finish(run, ways).map(|segment| (run.len(), segment))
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
        let versions = versions.map_err(|refusal| {
            // Without a statement to blame, halving soon finds what can be kept.
            let culprit = stmts.iter().position(|stmt| stmt.span.contains(refusal.at));
            Setback::Refused(culprit.unwrap_or(stmts.len() / 2), refusal)
        })?;
        Ok(Segment {
            function: self.function,
            span,
            needs_braces: None,
            versions,
            cut: None,
            remarks,
        })
    }
}

fn extent(stmts: &[Stmt]) -> Option<Span> {
    Some(stmts.first()?.span.to(stmts.last()?.span))
}
