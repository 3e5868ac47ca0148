//! Tells error handling from the other branches of a program. An error block is left to the
//! statements as written, under a guard, so a wrong answer costs only speed.

use super::scope::EntryScope;
use crate::ir::{Block, Callee, Expr, ExprKind, FnId, Jump, Part, Returns, StmtKind, Ty};
use freia_graph::Span;

/// How many of the user's functions may stand between a call and the `exit` that it ends in.
const DIVERGENCE_DEPTH: usize = 3;

/// A branch, and where evaluation has met it.
pub(super) struct BranchSite<'a> {
    pub scope: EntryScope<'a>,
    pub function: FnId,
    pub test: &'a Expr,
    pub follows_image_calls: bool,
    /// It is in neither an inlined call nor a loop of the graph.
    pub is_outermost: bool,
}

impl BranchSite<'_> {
    /// Whether one of its sides looks like giving up.
    pub fn is_error_block(&self, block: &Block) -> bool {
        let (program, flow) = (self.scope.program, &self.scope.facts.flow);
        let Some(last) = block
            .last_statement()
            .filter(|_| !flow.has_image_work(block.span))
        else {
            return false;
        };
        let reports = || {
            let mut callees = program.walk(block.parts()).filter_map(Part::callee);
            callees.any(|callee| {
                matches!(
                    callee,
                    Callee::Print { .. } | Callee::Function(_) | Callee::Heap(_)
                )
            })
        };
        match last {
            StmtKind::Expr(call) => diverges(self.scope, call),
            _ if !flow[self.function].does_image_work => false,
            StmtKind::Jump(Jump::Goto(label)) => !self.skips_a_stage(label),
            StmtKind::Return(value) => value.iter().any(|it| self.is_failure(it)) || reports(),
            StmtKind::Jump(Jump::Break) => self.is_outermost && reports(),
            _ => false,
        }
    }

    /// A test of an option comes after image calls, and looks at no image.
    fn may_test_option(&self) -> bool {
        let is_image = |part| matches!(part, Part::Expr(it) if it.ty.points_at_image());
        let mut parts = self.scope.program.walk([Part::Expr(self.test)]);
        self.follows_image_calls && !parts.any(is_image)
    }

    /// Whether a `goto` may depend on an option, and goes forwards to more image calls.
    fn skips_a_stage(&self, label: &str) -> bool {
        let (flow, whole) = (
            &self.scope.facts.flow,
            self.scope.program[self.function].span,
        );
        let leads_to_work =
            |label: &Span| label.start > self.test.span.end && flow.has_image_work(label.to(whole));
        (flow[self.function].labels.get(label)).is_some_and(leads_to_work) && self.may_test_option()
    }

    /// Whether a returned value is a null, a status other than success, or the status under test.
    fn is_failure(&self, value: &Expr) -> bool {
        let variables = |expr| {
            let parts = self.scope.program.walk([Part::Expr(expr)]);
            parts.filter_map(Part::variable)
        };
        match &value.unconverted().kind {
            // Errors are usually negative.
            ExprKind::Int(1..) if self.may_test_option() => false,
            ExprKind::Int(number) => (*number == 0) == matches!(value.ty, Ty::Pointer(_)),
            ExprKind::Load(_) => {
                variables(value).any(|returned| variables(self.test).any(|it| it == returned))
            }
            ExprKind::Arith(..) => variables(value).next().is_none(),
            _ => false,
        }
    }
}

/// Whether an expression ends in a call that never returns.
pub(super) fn diverges(scope: EntryScope, expr: &Expr) -> bool {
    diverges_within(scope, expr, DIVERGENCE_DEPTH)
}

fn diverges_within(scope: EntryScope, expr: &Expr, depth: usize) -> bool {
    let ends_so = |block: &Block, depth| match block.last_statement() {
        Some(StmtKind::Expr(last)) => diverges_within(scope, last, depth),
        _ => false,
    };
    match &expr.unconverted().kind {
        ExprKind::Call(Callee::Unknown { returns, .. }, _) => *returns == Returns::Never,
        ExprKind::Call(Callee::Function(id), _) => {
            let function = &scope.program[*id];
            function.diverges
                || (depth > 0 && function.body.iter().any(|it| ends_so(it, depth - 1)))
        }
        ExprKind::Block(block) if scope.language.blocks_are_expressions => ends_so(block, depth),
        ExprKind::Then(pair) => pair.iter().any(|part| diverges_within(scope, part, depth)),
        _ => false,
    }
}
