//! Expressions and calls, on one abstract state.

use super::state::{Fact, State, States, Term};
use super::{Outcomes, Proof, Prover, Unproved};
use crate::analysis::points_to::{Location, is_followed};
use crate::ir::{Callee, Expr, ExprKind, Member, Part, Returns, StmtKind, Ty};
use freia_graph::{Arith, Int};

fn each(states: States, value: &Term) -> Outcomes {
    states.0.into_iter().map(|it| (it, value.clone())).collect()
}

impl<'a> Prover<'a> {
    /// Any value that an expression can have, or for a place any address.
    fn any(&self, expr: &Expr) -> Term {
        Term::Any(self.aliases.points_to.of(expr))
    }

    fn inside<'e>(&self, expr: &'e Expr) -> Vec<&'e Expr>
    where
        'a: 'e,
    {
        let parts = Part::Expr(expr).children(self.aliases.program).into_iter();
        let exprs = parts.filter_map(|part| match part {
            Part::Expr(inner) => Some(inner),
            Part::Stmt(_) => None,
        });
        exprs.collect()
    }

    fn has_effects(&self, expr: &Expr) -> bool {
        let mut parts = self.aliases.program.walk([Part::Expr(expr)]);
        parts.any(|part| match part {
            Part::Expr(expr) => match &expr.kind {
                ExprKind::Call(callee, _) => !callee.is_arithmetic(),
                ExprKind::Load(_) => expr.ty == Ty::Other,
                ExprKind::Assign(_) | ExprKind::Update { .. } | ExprKind::Opaque { .. } => true,
                _ => false,
            },
            Part::Stmt(_) => true,
        })
    }

    /// As `a ?: b` and `__builtin_constant_p(a)` do.
    fn may_skip_operands(&self, expr: &Expr) -> bool {
        match expr.kind {
            ExprKind::Call(Callee::Function(id), _) => {
                self.aliases.program[id].name.starts_with("__builtin_")
            }
            _ => matches!(expr.kind, ExprKind::Opaque { .. }),
        }
    }

    /// Whether an expression does no more than to make facts unknown, and to read images.
    fn only_forgets(&self, expr: &Expr) -> bool {
        let mut parts = self.aliases.program.walk([Part::Expr(expr)]);
        parts.all(|part| match (part, part.callee()) {
            (_, Some(&Callee::Function(id))) => !self.involved[id.0],
            (_, Some(Callee::Library(call))) => call.function.is_inline,
            (Part::Expr(expr), _) => {
                !matches!(expr.kind, ExprKind::Assign(_) | ExprKind::Update { .. })
            }
            (Part::Stmt(_), _) => false,
        })
    }

    /// The value of an expression without effects, or the address of such a place.
    fn pure(&self, expr: &Expr, state: &State) -> Term {
        let operands = Vec::from_iter(self.inside(expr).into_iter().map(|it| self.pure(it, state)));
        self.combine(expr, &operands, state)
    }

    fn combine(&self, expr: &Expr, operands: &[Term], state: &State) -> Term {
        match (&expr.kind, operands) {
            (ExprKind::Int(value), _) if expr.ty.int().is_some() => Term::Int(*value),
            (ExprKind::Var(var), _) => Term::AddressOf(*var),
            (ExprKind::Deref(_) | ExprKind::AddressOf(_) | ExprKind::Decay(_), [same])
            | (ExprKind::Then(_), [_, same]) => same.clone(),
            (&ExprKind::Member(_, Member::Field(record, at)), [object]) => {
                Term::Field(object.clone().into(), record, at)
            }
            (ExprKind::Load(_), [address]) if expr.ty.is_scalar() => {
                self.aliases.load(address, state)
            }
            (ExprKind::Convert(inner), [value]) => match (value, &expr.ty) {
                (Term::Int(value), Ty::Int(int)) => Term::Int(int.convert(*value)),
                (Term::Failure, &Ty::Int(Int::BOOL)) => Term::Int(1),
                (Term::Failure, Ty::Int(int)) if int.holds(Int::I32) => Term::Failure,
                // A number that is read as another type has another value.
                (_, Ty::Pointer(to))
                    if inner.ty.pointee().is_some() && to.int().is_none() && value.is_exact() =>
                {
                    value.clone()
                }
                _ => self.any(expr),
            },
            (ExprKind::Not(_), [value]) => {
                (value.truth()).map_or_else(Term::unknown, |it| Term::Int((!it).into()))
            }
            (ExprKind::Choose(_), [test, one, other]) => match test.truth() {
                Some(false) => other.clone(),
                None if one != other => self.any(expr),
                _ => one.clone(),
            },
            (ExprKind::Arith(arith, _), [left, right]) => match (expr.ty.pointee(), arith, right) {
                (None, ..) => arithmetic(*arith, left, right),
                (_, _, Term::Int(0)) => left.clone(),
                (Some(ty), Arith::Add, &Term::Int(by)) => {
                    Term::Offset(left.clone().into(), ty.clone(), by)
                }
                _ => Term::Any(self.aliases.targets(left)),
            },
            _ => self.any(expr),
        }
    }

    /// The states after any of some expressions have run, in any order. Perhaps none has.
    fn in_any_order(&mut self, exprs: &[&Expr], state: State) -> Proof<States> {
        if !exprs.iter().all(|it| self.only_forgets(it)) {
            return Err(Unproved);
        }
        // In two rounds, each comes after each of the others.
        let mut states = States(vec![state]);
        for expr in exprs.iter().chain(exprs) {
            states.join(self.run(expr, states.clone())?);
        }
        Ok(states)
    }

    /// Evaluates operands whose order C leaves open.
    pub(super) fn operands(
        &mut self,
        exprs: &[&Expr],
        mut state: State,
    ) -> Proof<Outcomes<Vec<Term>>> {
        self.step(1 + exprs.len() / 4 + state.facts.len() / 8)?;
        let active = Vec::from_iter((0..exprs.len()).filter(|&at| self.has_effects(exprs[at])));
        if active.len() > 1 {
            let active = Vec::from_iter(active.iter().map(|&at| exprs[at]));
            let states = self.in_any_order(&active, state)?;
            let values = Vec::from_iter(exprs.iter().map(|it| self.any(it)));
            return Ok(states
                .0
                .into_iter()
                .map(|it| (it, values.clone()))
                .collect());
        }
        let before = |(at, expr): (usize, &&Expr)| match active.contains(&at) {
            true => Term::unknown(),
            false => self.pure(expr, &state),
        };
        let before = Vec::from_iter(exprs.iter().enumerate().map(before));
        let Some(&active) = active.first() else {
            return Ok(vec![(state, before)]);
        };
        // The others may be read before its effects or after them, so they are known if both agree.
        let mark = |at: usize| Fact::Unchanged(exprs[at].span.start, before[at].clone());
        let others = || (0..exprs.len()).filter(|&at| at != active);
        state.facts.extend(others().map(mark));
        let mut outcomes = Vec::new();
        for (mut state, value) in self.value(exprs[active], state)? {
            let mut values = before.clone();
            values[active] = value;
            for at in others() {
                if !state.facts.remove(&mark(at)) || self.pure(exprs[at], &state) != before[at] {
                    values[at] = self.any(exprs[at]);
                }
            }
            outcomes.push((state, values));
        }
        Ok(outcomes)
    }

    pub(super) fn value(&mut self, expr: &Expr, state: State) -> Proof<Outcomes> {
        let mut outcomes = Vec::new();
        match &expr.kind {
            ExprKind::Choose(three) => {
                let sides = self.split(&three[0], States(vec![state]))?;
                for (states, side) in sides.into_iter().zip(&three[1..]) {
                    for state in states.0 {
                        outcomes.extend(self.value(side, state)?);
                    }
                }
            }
            ExprKind::Then(pair) => {
                for state in self.run(&pair[0], States(vec![state]))?.0 {
                    outcomes.extend(self.value(&pair[1], state)?);
                }
            }
            ExprKind::Block(block) => {
                let (last, first) = match block.stmts.split_last() {
                    Some((last, first))
                        if !last.directed
                            && let StmtKind::Expr(last) = &last.kind =>
                    {
                        (Some(last), first)
                    }
                    _ => (None, &block.stmts[..]),
                };
                let states = first
                    .iter()
                    .try_fold(States(vec![state]), |all, it| self.statement(it, all))?;
                let Some(last) = last else {
                    return Ok(each(states, &self.any(expr)));
                };
                for state in states.0 {
                    outcomes.extend(self.value(last, state)?);
                }
            }
            ExprKind::Opaque { inside, .. } | ExprKind::Call(_, inside)
                if self.may_skip_operands(expr) =>
            {
                let inside = Vec::from_iter(inside);
                for state in self.in_any_order(&inside, state)?.0 {
                    outcomes.extend(each(self.unknown_code(state), &self.any(expr)));
                }
            }
            _ => {
                for (state, operands) in self.operands(&self.inside(expr), state)? {
                    outcomes.extend(self.operation(expr, &operands, state)?);
                }
            }
        }
        Ok(outcomes)
    }

    fn operation(&mut self, expr: &Expr, operands: &[Term], mut state: State) -> Proof<Outcomes> {
        let value = match (&expr.kind, operands) {
            (ExprKind::Call(callee, args), _) => {
                return self.call(expr, callee, args, operands, state);
            }
            (ExprKind::Assign(_), [address, value]) => {
                self.aliases.assign(&mut state, address, value);
                Some(value.clone()).filter(|it| it.truth().is_some())
            }
            (ExprKind::Update { arith, within, .. }, [address, operand]) => {
                let is_status =
                    *arith == Arith::Or && [within, &expr.ty] == [&Ty::Int(Int::I32); 2];
                let old = self.aliases.load(address, &state);
                let new = is_status.then(|| arithmetic(*arith, &old, operand));
                (self.aliases).assign(&mut state, address, new.as_ref().unwrap_or(&self.any(expr)));
                new
            }
            _ => Some(self.combine(expr, operands, &state)),
        };
        let value = value.filter(|_| !self.assigns_bit_field(expr));
        let value = value.unwrap_or_else(|| self.any(expr));
        // What has no type here may be volatile or atomic, and so a way to wait for another thread.
        let is_unknown = expr.ty == Ty::Other
            && matches!(
                expr.kind,
                ExprKind::Load(_) | ExprKind::Assign(_) | ExprKind::Update { .. }
            );
        Ok(match is_unknown {
            true => each(self.unknown_code(state), &value),
            false => vec![(state, value)],
        })
    }

    fn assigns_bit_field(&self, expr: &Expr) -> bool {
        let (ExprKind::Assign(pair) | ExprKind::Update { operands: pair, .. }) = &expr.kind else {
            return false;
        };
        matches!(pair[0].kind, ExprKind::Member(_, Member::Field(record, at))
            if self.aliases.program[record].fields[at].ty != expr.ty)
    }

    pub(super) fn never_returns(&self, callee: &Callee) -> bool {
        match *callee {
            Callee::Function(id) => self.aliases.program[id].diverges,
            Callee::Unknown { returns, .. } => returns == Returns::Never,
            _ => false,
        }
    }

    fn call(
        &mut self,
        call: &Expr,
        callee: &Callee,
        args: &[Expr],
        values: &[Term],
        mut state: State,
    ) -> Proof<Outcomes> {
        let any = self.any(call);
        match *callee {
            Callee::Function(id) if is_followed(self.aliases.program, id, args.len()) => {
                let mut outcomes = self.enter(id, values, state)?;
                if self.facts.is_new_image(call) {
                    outcomes.iter_mut().for_each(|it| it.1 = any.clone());
                }
                Ok(outcomes)
            }
            Callee::Library(function) => self.library_call(function, args, values, any, state),
            Callee::Heap(_) => Ok(vec![(state, any)]),
            _ if callee.is_arithmetic() => Ok(vec![(state, any)]),
            Callee::SetBytes if !values.is_empty() => {
                let targets = self.aliases.targets(&values[0]).into_iter();
                let objects = Term::Any(targets.map(|it| Location::whole(it.object)).collect());
                self.aliases.assign(&mut state, &objects, &Term::unknown());
                Ok(vec![(state, any)])
            }
            _ => {
                let mut after = self.unknown_code(state);
                after.0.retain(|_| !self.never_returns(callee));
                Ok(each(after, &any))
            }
        }
    }
}

/// Enough of arithmetic to follow the tests of a status.
fn arithmetic(arith: Arith, left: &Term, right: &Term) -> Term {
    use Term::{Failure, Int};
    match (arith, left, right) {
        (Arith::Eq, Int(left), Int(right)) => Int((left == right).into()),
        (Arith::Lt, Int(left), Int(right)) => Int((left < right).into()),
        (Arith::Eq, Failure, Int(0..)) | (Arith::Eq | Arith::Lt, Int(0..), Failure) => Int(0),
        (Arith::Lt, Failure, Int(0..)) => Int(1),
        (Arith::Or, Int(left), Int(right)) => Int(left | right),
        (Arith::Or, Failure, _) | (Arith::Or, _, Failure) => Failure,
        _ => Term::unknown(),
    }
}
