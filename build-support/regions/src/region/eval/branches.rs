//! Branches: decided, guarded against, or run on both sides under a predicate.

use super::{Doubt, Evaluator, Outcome, Stop};
use crate::ir::{Block, Expr, ExprKind};
use crate::region::place::Symbolic;
use freia_graph::{Arith, Id, Int, Op};

pub(super) enum Decision {
    Known(bool),
    /// With the doubt to split on, if the condition can be tested at the start.
    Open(Option<Doubt>),
}

impl Evaluator<'_> {
    pub(super) fn is_certain(&self) -> bool {
        self.graph.as_constant(self.active) == Some(1)
    }

    pub(super) fn is_reached(&self) -> bool {
        self.graph.as_constant(self.active) != Some(0)
    }

    /// Whether the statements as written may not get here.
    pub(super) fn is_speculative(&self) -> bool {
        !self.is_certain() || self.rolled.iter().any(|rolled| rolled.entered.is_some())
    }

    /// The doubt that decides whether the current code runs, if there is one.
    pub fn open_doubt(&self) -> Option<Doubt> {
        self.uncertain_since.filter(|_| !self.is_certain())
    }

    /// The way out when the current code cannot be run speculatively.
    pub(super) fn doubt(&self) -> Stop {
        let outermost = self
            .rolled
            .iter()
            .find_map(|rolled| rolled.entered.flatten())
            .or(self.open_doubt());
        outermost.map_or_else(|| self.refusal(self.too_late()), Stop::Split)
    }

    pub(super) fn require_certain(&self) -> Outcome<()> {
        if self.is_certain() {
            Ok(())
        } else {
            Err(self.doubt())
        }
    }

    /// This version's answer to the next doubt, or that doubt if it has none.
    pub(super) fn answer(&mut self) -> Result<bool, Doubt> {
        let doubt = Doubt(self.doubts);
        self.doubts += 1;
        self.choices.0.get(&doubt).copied().ok_or(doubt)
    }

    pub(super) fn decide(&mut self, condition: Id) -> Outcome<Decision> {
        if let Some(known) = self.settled(condition) {
            return Ok(Decision::Known(known));
        }
        if !self.is_early(condition) {
            return Ok(Decision::Open(None));
        }
        match self.answer() {
            Ok(answer) => {
                let assumed = self.graph.equals(condition, answer.into());
                self.require_always(assumed)
                    .map(|()| Decision::Known(answer))
            }
            Err(doubt) => Ok(Decision::Open(Some(doubt))),
        }
    }

    /// Decides a condition, at the cost of a version for each outcome.
    pub(super) fn insist(&mut self, condition: Id) -> Outcome<bool> {
        match self.decide(condition)? {
            Decision::Known(known) => Ok(known),
            Decision::Open(Some(doubt)) if self.is_certain() => Err(Stop::Split(doubt)),
            Decision::Open(Some(_)) => Err(self.doubt()),
            Decision::Open(None) => self.refuse(self.too_late()),
        }
    }

    pub(super) fn merge(
        &mut self,
        condition: Id,
        if_true: Symbolic,
        if_false: Symbolic,
    ) -> Outcome<Symbolic> {
        match (if_true, if_false) {
            (same, other) if same == other => Ok(same),
            (Symbolic::Int(if_true), Symbolic::Int(if_false)) => {
                Ok(Symbolic::Int(self.select(condition, if_true, if_false)))
            }
            (Symbolic::Real(if_true), Symbolic::Real(if_false)) => Ok(Symbolic::Real(
                self.graph.select(condition, if_true, if_false),
            )),
            (Symbolic::Parts(if_true), Symbolic::Parts(if_false)) => {
                let pairs = if_true.iter().cloned().zip(if_false.iter().cloned());
                let parts = pairs.map(|(one, other)| self.merge(condition, one, other));
                parts.collect::<Outcome<_>>().map(Symbolic::Parts)
            }
            _ => Err(self.doubt()),
        }
    }

    /// Keeps `&&` and `||` as logic, so that guards can be taken apart.
    fn select(&mut self, condition: Id, if_true: Id, if_false: Id) -> Id {
        let ty = self.graph.int(if_true);
        let is_truth = |id: Id| {
            let node = &self.graph[id];
            node.op == Op::Convert && self.graph.int(node.args[0]) == Int::BOOL
        };
        let (arith, other) = match (
            self.graph.as_constant(if_true),
            self.graph.as_constant(if_false),
        ) {
            (_, Some(0)) if is_truth(if_true) => (Arith::And, if_true),
            (Some(1), _) if is_truth(if_false) => (Arith::Or, if_false),
            _ => return self.graph.select(condition, if_true, if_false),
        };
        let other = self.graph.convert(Int::BOOL, other);
        let combined = self.graph.arith(arith, condition, other);
        self.graph.convert(ty, combined)
    }

    pub(super) fn branch(
        &mut self,
        test: &Expr,
        then: &Block,
        otherwise: Option<&Block>,
    ) -> Outcome<()> {
        let sides = [Some(then), otherwise];
        let failing = sides.map(|side| side.is_some_and(|block| self.is_error_block(test, block)));
        let run = |this: &mut Self, side: usize| {
            sides[side]
                .map_or(Ok(()), |block| this.block(block))
                .map(|()| Symbolic::Unknown)
        };
        self.either(test, failing, run).map(drop)
    }

    pub(super) fn choose(&mut self, three: &[Expr; 3]) -> Outcome<Symbolic> {
        let failing = [&three[1], &three[2]].map(|side| self.diverges(side));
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
        run: impl Fn(&mut Self, usize) -> Outcome<Symbolic>,
    ) -> Outcome<Symbolic> {
        if failing[0] != failing[1] {
            let holds = self.expect(test, failing[1])?;
            return run(self, usize::from(!holds));
        }
        let condition = self.truth(test)?;
        match self.decide(condition)? {
            Decision::Known(holds) => return run(self, usize::from(!holds)),
            Decision::Open(doubt) if self.is_certain() => self.uncertain_since = doubt,
            Decision::Open(_) => {}
        }
        let (before, leaving) = (self.active, self.control().leaving.clone());
        let mut after = self.graph.truth(false);
        let mut values = Vec::new();
        for (side, taken) in [condition, self.graph.negate(condition)]
            .into_iter()
            .enumerate()
        {
            self.active = self.graph.arith(Arith::And, before, taken);
            values.extend(self.is_reached().then(|| run(self, side)).transpose()?);
            after = self.graph.arith(Arith::Or, after, self.active);
        }
        self.at = test.span;
        // Still uncertain here, so that two different pointers raise the doubt.
        self.active = self.graph.arith(Arith::And, before, condition);
        let merged = match <[Symbolic; 2]>::try_from(values) {
            Ok([if_true, if_false]) => self.merge(condition, if_true, if_false)?,
            Err(mut only) => only.pop().unwrap_or(Symbolic::Unknown),
        };
        self.active = if self.control().leaving == leaving {
            before
        } else {
            after
        };
        Ok(merged)
    }

    /// Evaluates a test, with guards that make it come out as `wanted` if it can.
    fn expect(&mut self, test: &Expr, wanted: bool) -> Outcome<bool> {
        match &test.kind {
            ExprKind::Not(inner) => return self.expect(inner, !wanted).map(|holds| !holds),
            ExprKind::Convert(inner)
                if test
                    .ty
                    .int()
                    .zip(inner.ty.int())
                    .is_some_and(|(wide, narrow)| wide.holds(narrow)) =>
            {
                return self.expect(inner, wanted);
            }
            // Each operand of `a && b` or `a || b` gets a guard before the next is evaluated.
            ExprKind::Choose(three) => match (&three[1].kind, &three[2].kind, wanted) {
                (_, ExprKind::Int(0), true) => {
                    return Ok(self.expect(&three[0], true)? && self.expect(&three[1], true)?);
                }
                (ExprKind::Int(1), _, false) => {
                    return Ok(self.expect(&three[0], false)? || self.expect(&three[2], false)?);
                }
                _ => {}
            },
            _ => {}
        }
        let condition = self.truth(test)?;
        if let Some(known) = self.settled(condition) {
            return Ok(known);
        }
        let as_wanted = self.graph.equals(condition, wanted.into());
        self.require(as_wanted).map(|()| wanted)
    }
}
