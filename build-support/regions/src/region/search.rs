//! Searches one function for segments.
//!
//! A segment grows one statement at a time for as long as the evaluator can follow it. A statement
//! that cannot be followed ends the segment, and is searched for segments of its own. If it runs
//! only under an option, a shortcut around those segments serves the runs that skip it.

use std::collections::HashMap;

use super::eval::Evaluator;
use super::paths::{Coverage, ExploredPaths, Retry};
use super::{Reason, Refusal, Segment, TargetProperties};
use crate::analysis::{Facts, StmtRange};
use crate::ir::{Block, Callee, FnId, Part, Stmt, StmtKind};
use freia_graph::Span;

/// Refuses a segment that no code can be inserted for.
pub type SegmentCheck<'a> = &'a dyn Fn(&Segment) -> Result<(), Refusal>;

pub(super) struct SegmentSearch<'a> {
    pub facts: &'a Facts<'a>,
    pub target: TargetProperties,
    pub function: FnId,
    check: SegmentCheck<'a>,
    pub segments: Vec<Segment>,
    pub refused: Vec<(Span, Refusal)>,
    /// Declarations that are known not to fit in a segment, so that none is evaluated again for each.
    pub barriers: HashMap<Span, Refusal>,
}

impl<'a> SegmentSearch<'a> {
    pub fn new(
        facts: &'a Facts<'a>,
        target: TargetProperties,
        function: FnId,
        check: SegmentCheck<'a>,
    ) -> Self {
        SegmentSearch {
            facts,
            target,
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
        // A shortcut and its first inner segment start at one position, which needs braces.
        let shortcuts = block.braced;
        for stmts in block.stmts.split(is_entry) {
            self.statements(stmts, (!block.braced).then_some(block.span), shortcuts);
        }
    }

    fn statements(&mut self, mut stmts: &'a [Stmt], needs_braces: Option<Span>, shortcuts: bool) {
        while self.has_image_work(stmts) {
            stmts = &stmts[self.grow(stmts, needs_braces, shortcuts)..];
        }
    }

    pub fn has_image_work(&self, stmts: &[Stmt]) -> bool {
        extent(stmts).is_some_and(|span| self.facts.flow.has_image_work(span))
    }

    /// Makes the longest segment that starts with the first statement. Returns how many
    /// statements that deals with.
    fn grow(&mut self, all: &'a [Stmt], needs_braces: Option<Span>, mut shortcuts: bool) -> usize {
        if matches!(all[0].kind, StmtKind::Label(_)) || self.is_test_in_a_loop(&all[0]) {
            return 1;
        }
        let (mut stmts, mut cut) = (all, None);
        loop {
            let retry = match self.attempt(stmts, Coverage::All) {
                Ok((length, mut segment)) => {
                    segment.needs_braces = needs_braces;
                    segment.cut = cut.filter(|_| self.has_image_work(&all[stmts.len()..]));
                    self.segments.push(segment);
                    return length;
                }
                Err(retry) => retry,
            };
            if matches!(retry, Retry::Optional(..))
                && std::mem::take(&mut shortcuts)
                && let Some(length) = self.shortcut(all)
            {
                return length;
            }
            let (at, refusal) = match retry {
                Retry::Skip(count) => return count,
                Retry::Refused(at, refusal) | Retry::Optional(at, refusal) => (at, refusal),
            };
            if at == 0 {
                self.refused.push((all[0].span, refusal));
                self.descend(&all[0], all[0].directed);
                return 1;
            }
            (stmts, cut) = (&stmts[..at], Some(refusal));
        }
    }

    /// Whether this is an `if` in a loop that has no image calls, such as the test of a status after
    /// a frame is read. As a guard it would vary between iterations, so temporaries would be stored.
    fn is_test_in_a_loop(&self, stmt: &Stmt) -> bool {
        let (program, flow) = (self.facts.program, &self.facts.flow);
        let creates = |part: Part| part.callee().is_some_and(Callee::creates_image);
        matches!(stmt.kind, StmtKind::If { .. })
            && flow[self.function]
                .loops
                .iter()
                .any(|it| it.repeats(stmt.span))
            && !flow.has_image_work(stmt.span)
            && !program.language.properties().images_are_values
            && !program.walk([Part::Stmt(stmt)]).any(creates)
    }

    /// Makes a shortcut that starts with the first statement, and the segments inside it. Returns
    /// how many statements that deals with.
    fn shortcut(&mut self, mut stmts: &'a [Stmt]) -> Option<usize> {
        let (length, shortcut) = loop {
            match self.attempt(stmts, Coverage::Any) {
                Ok(found) => break Some(found).filter(|(_, segment)| segment.is_shortcut)?,
                Err(Retry::Refused(at, _) | Retry::Optional(at, _)) => stmts = &stmts[..at],
                Err(Retry::Skip(_)) => return None,
            }
        };
        let first = self.segments.len();
        self.statements(&stmts[..length], None, false);
        let inside = &self.segments[first..];
        let gains = !matches!(inside, [only] if only.operations() >= shortcut.operations());
        // Its closing code must not land inside the braces that another segment adds.
        let mut braces = inside.iter().flat_map(|it| it.needs_braces);
        if gains && braces.all(|braced| braced.end < shortcut.span.end) {
            self.segments.insert(first, shortcut);
        }
        Some(length)
    }

    fn descend(&mut self, stmt: &'a Stmt, directed: bool) {
        let program = self.facts.program;
        let blocks = match program.language.properties().blocks_are_expressions {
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
    fn attempt(
        &mut self,
        stmts: &'a [Stmt],
        coverage: Coverage,
    ) -> Result<(usize, Segment), Retry> {
        if !self.has_image_work(stmts) {
            return Err(Retry::Skip(stmts.len()));
        }
        let paths = self.explore(stmts, coverage)?;
        let run = &stmts[..paths.length()];
        if !paths.evaluators.iter().any(Evaluator::has_computed) {
            return Err(Retry::Skip(run.len()));
        }
        // What follows the last image call is best left alone, unless it ends a variable's life.
        let useful = &stmts[..paths.useful.end];
        if useful.len() < run.len()
            && let Ok(paths) = self.explore(useful, coverage)
            && let Ok(segment) = self.finish(useful, paths)
        {
            return Ok((useful.len(), segment));
        }
        let segment = self
            .finish(run, paths)
            .inspect_err(|_| self.note_barriers(run))?;
        Ok((run.len(), segment))
    }

    /// Notes the `const` declarations that are used after the statements. Inserted code cannot
    /// assign them, so no segment can include them.
    fn note_barriers(&mut self, stmts: &[Stmt]) {
        let Some(span) = extent(stmts) else { return };
        let range = StmtRange {
            function: self.function,
            span,
            returns: false,
        };
        for stmt in stmts {
            let StmtKind::Declare(vars) = &stmt.kind else {
                continue;
            };
            let outliving = vars.iter().find(|&&var| {
                self.facts.program[var].read_only && self.facts.is_live_after(var, range)
            });
            if let Some(&var) = outliving {
                let reason = Reason::OutlivesRegion(self.facts.program[var].name.clone());
                self.barriers.insert(stmt.span, reason.at(stmt.span));
            }
        }
    }

    fn finish(&self, stmts: &[Stmt], paths: ExploredPaths) -> Result<Segment, Retry> {
        let span = extent(stmts).expect("a segment has statements");
        // A shortcut gains nothing by skipping what lies before or after all of its images.
        let skipped = paths
            .skipped
            .iter()
            .filter(|(at, _)| paths.useful.contains(at));
        let mut remarks = Vec::from_iter(skipped.map(|(_, why)| Reason::Optional.at(why.at)));
        let is_shortcut = !remarks.is_empty();
        remarks.extend(paths.evaluators.iter().flat_map(Evaluator::remarks));
        remarks.sort_by_key(|remark| remark.at);
        remarks.dedup();
        let versions = paths
            .evaluators
            .into_iter()
            .map(|evaluator| evaluator.finish(span))
            .collect::<Result<_, _>>();
        let segment = versions.map(|versions| Segment {
            function: self.function,
            span,
            needs_braces: None,
            is_shortcut,
            versions,
            cut: None,
            remarks,
        });
        let segment = segment.and_then(|segment| (self.check)(&segment).map(|()| segment));
        segment.map_err(|refusal| {
            // If no statement is at fault, the search bisects.
            let culprit = stmts.iter().position(|stmt| stmt.span.contains(refusal.at));
            let at = culprit.map_or(refusal.at, |culprit| stmts[culprit].span);
            Retry::Refused(
                culprit.unwrap_or(stmts.len() / 2),
                Refusal { at, ..refusal },
            )
        })
    }
}

fn extent(stmts: &[Stmt]) -> Option<Span> {
    Some(stmts.first()?.span.to(stmts.last()?.span))
}
