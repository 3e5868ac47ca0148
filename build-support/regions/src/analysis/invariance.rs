//! What stays the same from one iteration of a loop to the next.

use std::collections::BTreeSet;

use super::uses::root;
use super::{AliasClass, Facts, StmtRange};
use crate::ir::{
    Callee, Expr, ExprKind, FnId, Member, Part, Returns, StmtKind, Storage, Ty, VarId,
};
use freia_graph::Span;

/// How many calls may stand between `main` and code that is known to run only on its behalf.
const CALLER_DEPTH: usize = 4;

impl Facts<'_> {
    /// Whether a variable holds the same throughout a loop.
    pub fn is_invariant(&self, var: VarId, looped: Span) -> bool {
        let mut writes = self.uses[var].writes.iter();
        let unassigned = match self.program[var].storage {
            Storage::Automatic(_) => {
                !writes.any(|&write| looped.contains(write)) && !self.declared_within(var, looped)
            }
            // An option that is set once, where no other thread can be running the loop. Another
            // file could set it again by calling `main`.
            Storage::Private => {
                self.runs_under_main(looped, None, CALLER_DEPTH)
                    && (self.uses[var].writes.is_empty() || !self.may_run_unread_code(looped))
                    && writes.all(|&write| self.runs_under_main(write, Some(looped), CALLER_DEPTH))
            }
            Storage::Shared => false,
        };
        unassigned && !self.uses.changes_indirectly(var)
    }

    /// Whether a lack of memory could make some statements skip a call, or make it refuse its
    /// operands. That takes a new image, or a branch and a status that it might test.
    pub fn may_skip_a_call(&self, range: StmtRange) -> bool {
        let program = self.program;
        let body = |id: FnId| program.walk(program[id].body.iter().flat_map(|it| it.parts()));
        let mut pending =
            Vec::from_iter(body(range.function).filter(|it| range.span.contains(it.span())));
        let (mut entered, mut used_statuses, mut branches) = (BTreeSet::new(), 0, false);
        while let Some(part) = pending.pop() {
            match (part, part.callee()) {
                (_, Some(&Callee::Function(id))) if entered.insert(id) => pending.extend(body(id)),
                (_, Some(Callee::Indirect)) => return true,
                (_, Some(callee)) if callee.creates_image() => return true,
                (_, Some(callee)) => used_statuses += i32::from(callee.computes_on_images()),
                (Part::Expr(expr), _) => match expr.kind {
                    ExprKind::Choose(_) => branches = true,
                    // Its last statement is its value.
                    ExprKind::Block(_) => used_statuses += 1,
                    _ => {}
                },
                (Part::Stmt(stmt), _) => match &stmt.kind {
                    StmtKind::Expr(value) => {
                        let callee = Part::Expr(value.unconverted()).callee();
                        used_statuses -= i32::from(callee.is_some_and(Callee::computes_on_images));
                    }
                    StmtKind::If { .. } | StmtKind::Loop(_) | StmtKind::Switch { .. } => {
                        branches = true
                    }
                    _ => {}
                },
            }
        }
        branches && used_statuses > 0
    }

    /// Whether some code may call a function whose body is not known, and then go on.
    fn may_run_unread_code(&self, code: Span) -> bool {
        let program = self.program;
        let body = |id: FnId| program.walk(program[id].body.iter().flat_map(|it| it.parts()));
        let around = (program.function_ids()).filter(|&id| program[id].span.contains(code));
        let mut pending =
            Vec::from_iter(around.flat_map(body).filter(|it| code.contains(it.span())));
        let mut entered = BTreeSet::new();
        while let Some(part) = pending.pop() {
            let is_unread = match (part, part.callee()) {
                (_, Some(&Callee::Function(id))) => {
                    if entered.insert(id) {
                        pending.extend(body(id));
                    }
                    program[id].body.is_err() || program[id].replaceable
                }
                (_, Some(Callee::Unknown { returns, .. })) => *returns != Returns::Never,
                (_, Some(callee)) => *callee == Callee::Indirect,
                (Part::Expr(expr), _) => matches!(expr.kind, ExprKind::Opaque { .. }),
                (Part::Stmt(stmt), _) => matches!(stmt.kind, StmtKind::Opaque { .. }),
            };
            if is_unread {
                return true;
            }
        }
        false
    }

    /// Whether only calls by name lead from `main` to some code, none of them made in `avoided`.
    fn runs_under_main(&self, code: Span, avoided: Option<Span>, depth: usize) -> bool {
        let is_around =
            |&id: &FnId| self.program[id].body.is_ok() && self.program[id].span.contains(code);
        let Some(id) = self.program.function_ids().find(is_around) else {
            return false;
        };
        let (function, callers) = (&self.program[id], &self.flow[id].callers);
        let from_main = match depth.checked_sub(1) {
            _ if function.name == "main" && function.called_unseen => callers.is_empty(),
            Some(depth) if !function.called_unseen => callers
                .iter()
                .all(|call| self.runs_under_main(call.1, avoided, depth)),
            _ => false,
        };
        from_main && !avoided.is_some_and(|avoided| avoided.contains(code))
    }

    /// Whether all of a class's images are created before a loop, with one shape. The loop can then
    /// only permute them, so each variable points at that shape in every iteration.
    pub fn is_interchangeable(&self, class: &AliasClass, function: FnId, looped: Span) -> bool {
        let sources = class
            .iter()
            .flat_map(|&var| self.uses[var].sources.iter().flatten());
        let new: Vec<&Expr> = sources
            .copied()
            .filter(|value| !matches!(value.kind, ExprKind::Load(_)))
            .collect();
        let (Some(first), Some(last)) = (
            new.iter().map(|value| value.span).min(),
            new.iter().map(|value| value.span).max(),
        ) else {
            return false;
        };
        // An initialiser list leaves the elements that it does not mention null.
        let partly_null =
            class.iter().any(
                |&var| match (&self.program[var].ty, &self.program[var].init) {
                    (Ty::Array(element, length), Some(init)) => {
                        !element.is_scalar() || Some(init.len()) != *length
                    }
                    (ty, _) => matches!(ty, Ty::Record(_)),
                },
            );
        let flow = &self.flow[function];
        let widen =
            |span: Span, around: &Span| match around.contains(first) || around.contains(last) {
                true => Span {
                    start: span.start.min(around.start),
                    end: span.end.max(around.end),
                },
                false => span,
            };
        let creation = flow
            .loops
            .iter()
            .map(|looped| &looped.whole)
            .fold(first.to(last), widen);
        let alike = new.iter().all(|value| match (&value.kind, &new[0].kind) {
            (ExprKind::Call(callee, args), ExprKind::Call(first, model))
                if callee.creates_image() && callee == first =>
            {
                args.iter()
                    .zip(model)
                    .all(|(arg, model)| self.same_throughout(arg, model, function, creation))
            }
            _ => false,
        });
        alike && !partly_null && !flow.jumps_anywhere && creation.end <= looped.start
    }

    /// Whether two expressions have one value wherever in `span` they are evaluated.
    fn same_throughout(&self, one: &Expr, other: &Expr, function: FnId, span: Span) -> bool {
        let same = |one, other| self.same_throughout(one, other, function, span);
        one.ty == other.ty
            && match (&one.kind, &other.kind) {
                (ExprKind::Int(one), ExprKind::Int(other)) => one == other,
                (ExprKind::Var(one), ExprKind::Var(other)) => {
                    let assigned = self.uses[*one]
                        .writes
                        .iter()
                        .any(|&write| span.contains(write));
                    let undisturbed = !assigned
                        && !self.declared_within(*one, span)
                        && self.only_creates(function, span);
                    one == other && (self.is_invariant(*one, span) || undisturbed)
                }
                (
                    ExprKind::Member(one, field @ Member::Field(..)),
                    ExprKind::Member(other, other_field),
                ) => field == other_field && same(one, other),
                (ExprKind::Load(one), ExprKind::Load(other))
                | (ExprKind::Convert(one), ExprKind::Convert(other)) => same(one, other),
                (ExprKind::Arith(arith, one), ExprKind::Arith(other_arith, other)) => {
                    arith == other_arith && same(&one[0], &other[0]) && same(&one[1], &other[1])
                }
                _ => false,
            }
    }

    /// Whether this text changes nothing but variables that it names.
    fn only_creates(&self, function: FnId, span: Span) -> bool {
        let body = self.program[function]
            .body
            .iter()
            .flat_map(|body| body.parts());
        self.program
            .walk(body)
            .filter(|part| span.contains(part.span()))
            .all(|part| match part {
                Part::Expr(expr) => match &expr.kind {
                    ExprKind::Call(callee, _) => {
                        callee.creates_image() || matches!(callee, Callee::Print { .. })
                    }
                    ExprKind::Assign(pair) | ExprKind::Update { operands: pair, .. } => {
                        root(&pair[0]).is_some()
                    }
                    kind => !matches!(kind, ExprKind::Opaque { .. }),
                },
                Part::Stmt(stmt) => !matches!(stmt.kind, StmtKind::Opaque { .. }),
            })
    }
}
