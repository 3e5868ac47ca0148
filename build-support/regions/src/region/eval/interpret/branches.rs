//! Branches: decided, guarded against, or run on both sides under a predicate.

use crate::ir::{Block, Expr, ExprKind};
use crate::region::Reason;
use crate::region::eval::error_paths::{BranchSite, diverges};
use crate::region::eval::path::Decision;
use crate::region::eval::{EvalResult, Evaluator, Stop};
use crate::region::place::Symbolic;
use freia_graph::{Arith, Id};

impl Evaluator<'_> {
    pub(super) fn branch(
        &mut self,
        test: &Expr,
        then: &Block,
        otherwise: Option<&Block>,
    ) -> EvalResult<()> {
        let sides = [Some(then), otherwise];
        let site = BranchSite {
            scope: self.path.scope,
            function: self.stack.function(),
            test,
            follows_image_calls: self.count.has_calls(),
            is_outermost: self.stack.depth() == 0 && !self.path.is_in_loop(),
        };
        let failing = sides.map(|side| side.is_some_and(|block| site.is_error_block(block)));
        let run = |this: &mut Self, side: usize| {
            sides[side]
                .map_or(Ok(()), |block| this.block(block))
                .map(|()| Symbolic::Unknown)
        };
        self.either(test, failing, run).map(drop)
    }

    pub(super) fn choose(&mut self, three: &[Expr; 3]) -> EvalResult<Symbolic> {
        let failing = [&three[1], &three[2]].map(|side| diverges(self.path.scope, side));
        self.either(&three[0], failing, |this, side| {
            this.value(&three[1 + side])
        })
    }

    /// Runs side 0 if the test holds and side 1 if not. A side that is `failing` is left to the
    /// original statements.
    fn either(
        &mut self,
        test: &Expr,
        failing: [bool; 2],
        run: impl Fn(&mut Self, usize) -> EvalResult<Symbolic>,
    ) -> EvalResult<Symbolic> {
        if failing[0] != failing[1] {
            let holds = self.assume(test, failing[1])?;
            return run(self, usize::from(!holds));
        }
        let condition = self.condition(test)?;
        match self.path.decide(condition)? {
            Decision::Known(holds) => return run(self, usize::from(!holds)),
            Decision::Unknown(fork) if self.path.is_unconditional() => {
                self.path.set_predicate_fork(fork)
            }
            Decision::Unknown(_) => {}
        }
        let is_on_a_measure =
            self.path.is_unconditional() && !self.path.is_known_on_entry(condition);
        let start =
            (is_on_a_measure && self.path.scope.target.runs_on_host).then(|| self.checkpoint());
        match (self.predicated(test, condition, &run), start) {
            (Err(Stop::Refused(refusal)), Some(start))
                if refusal.reason == Reason::MeasureDecides =>
            {
                let selected = self.select_sides(test.span, condition, &start, run);
                selected.map_err(|_| Stop::Refused(refusal))
            }
            (outcome, _) => outcome,
        }
    }

    /// Runs each side under its predicate, which is enough while they only compute numbers.
    fn predicated(
        &mut self,
        test: &Expr,
        condition: Id,
        run: impl Fn(&mut Self, usize) -> EvalResult<Symbolic>,
    ) -> EvalResult<Symbolic> {
        let (before, pending) = (self.path.predicate(), self.stack.pending().clone());
        let mut after = self.path.graph.truth(false);
        let mut values = Vec::new();
        let conditions = [condition, self.path.graph.negate(condition)];
        let predicates = conditions.map(|taken| self.path.and_reached(taken));
        for (side, predicate) in predicates.into_iter().enumerate() {
            self.path.set_predicate(predicate);
            values.extend(
                self.path
                    .is_reached()
                    .then(|| run(self, side))
                    .transpose()?,
            );
            let at_end = self.path.predicate();
            after = self.path.graph.arith(Arith::Or, after, at_end);
        }
        self.path.at = test.span;
        // The values are merged under a side's predicate, so that two different pointers fork on the test.
        self.path.set_predicate(predicates[0]);
        let merged = match <[Symbolic; 2]>::try_from(values) {
            Ok([if_true, if_false]) => self.path.merge(condition, if_true, if_false)?,
            Err(mut only) => only.pop().unwrap_or(Symbolic::Unknown),
        };
        let has_jumped = *self.stack.pending() != pending;
        self.path
            .set_predicate(if has_jumped { after } else { before });
        Ok(merged)
    }

    /// Evaluates a test, with guards that make it come out as `wanted` if it can.
    fn assume(&mut self, test: &Expr, wanted: bool) -> EvalResult<bool> {
        match &test.kind {
            ExprKind::Not(inner) => return self.assume(inner, !wanted).map(|holds| !holds),
            ExprKind::Convert(inner)
                if test
                    .ty
                    .int()
                    .zip(inner.ty.int())
                    .is_some_and(|(wide, narrow)| wide.holds(narrow)) =>
            {
                return self.assume(inner, wanted);
            }
            // Each operand of `a && b` or `a || b` gets a guard before the next is evaluated.
            ExprKind::Choose(three) => match (&three[1].kind, &three[2].kind, wanted) {
                (_, ExprKind::Int(0), true) => {
                    return Ok(self.assume(&three[0], true)? && self.assume(&three[1], true)?);
                }
                (ExprKind::Int(1), _, false) => {
                    return Ok(self.assume(&three[0], false)? || self.assume(&three[2], false)?);
                }
                _ => {}
            },
            _ => {}
        }
        let condition = self.condition(test)?;
        if let Some(known) = self.path.implied(condition) {
            return Ok(known);
        }
        let as_wanted = self.path.graph.equals(condition, wanted.into());
        self.path.require(as_wanted).map(|()| wanted)
    }
}
