//! Tells error handling from the other branches of a program. An error block is left to the
//! statements as written, under a guard, so a wrong answer costs only speed.

use super::Evaluator;
use crate::ir::{Block, Callee, Expr, ExprKind, Jump, Part, Returns, StmtKind, Ty};
use freia_graph::Span;

/// How many of the user's functions may stand between a call and the `exit` that it ends in.
const DIVERGENCE_DEPTH: usize = 3;

impl Evaluator<'_> {
    /// Whether a side of a branch looks like giving up.
    pub(super) fn is_error_block(&self, test: &Expr, block: &Block) -> bool {
        let Some(last) =
            last_statement(block).filter(|_| !self.facts.flow.has_image_work(block.span))
        else {
            return false;
        };
        let in_image_code = self.facts.flow[self.current_function()].does_image_work;
        let reports = || {
            self.program.walk(block.parts()).any(|part| {
                matches!(
                    part.callee(),
                    Some(Callee::Print { .. } | Callee::Function(_))
                )
            })
        };
        match last {
            StmtKind::Expr(call) => self.diverges(call),
            StmtKind::Jump(Jump::Goto(label)) => in_image_code && !self.skips_a_stage(test, label),
            StmtKind::Return(value) => {
                in_image_code
                    && (value
                        .as_ref()
                        .is_some_and(|value| self.is_failure(test, value))
                        || reports())
            }
            StmtKind::Jump(Jump::Break) => {
                in_image_code && self.frames.len() == 1 && self.rolled.is_empty() && reports()
            }
            _ => false,
        }
    }

    /// Whether a test comes after image calls and looks at no image, as that of an option does.
    fn may_be_option(&self, test: &Expr) -> bool {
        let is_image = |part| matches!(part, Part::Expr(it) if it.ty.pointee() == Some(&Ty::Image));
        self.tally.calls > 0 && !self.program.walk([Part::Expr(test)]).any(is_image)
    }

    /// Whether a `goto` may depend on an option, and goes forwards to more image calls.
    fn skips_a_stage(&self, test: &Expr, label: &str) -> bool {
        let (flow, function) = (&self.facts.flow, self.current_function());
        let leads_to_work = |label: &Span| {
            label.start > test.span.end
                && flow.has_image_work(label.to(self.program[function].span))
        };
        flow[function].labels.get(label).is_some_and(leads_to_work) && self.may_be_option(test)
    }

    /// Whether a returned value is a null, a status other than success, or the status under test.
    fn is_failure(&self, test: &Expr, value: &Expr) -> bool {
        let variable = |part: Part| match part {
            Part::Expr(&Expr {
                kind: ExprKind::Var(var),
                ..
            }) => Some(var),
            _ => None,
        };
        let variables = |expr| self.program.walk([Part::Expr(expr)]).filter_map(variable);
        match &value.unconverted().kind {
            // The library's errors are negative.
            ExprKind::Int(1..) if self.may_be_option(test) => false,
            ExprKind::Int(number) => (*number == 0) == matches!(value.ty, Ty::Pointer(_)),
            ExprKind::Load(_) => {
                variables(value).any(|returned| variables(test).any(|tested| tested == returned))
            }
            ExprKind::Arith(..) => variables(value).next().is_none(),
            _ => false,
        }
    }

    /// Whether an expression ends in a call that never returns.
    pub(super) fn diverges(&self, expr: &Expr) -> bool {
        self.diverges_within(expr, DIVERGENCE_DEPTH)
    }

    fn diverges_within(&self, expr: &Expr, depth: usize) -> bool {
        match &expr.unconverted().kind {
            ExprKind::Call(
                Callee::Unknown {
                    returns: Returns::Never,
                    ..
                },
                _,
            ) => true,
            ExprKind::Call(Callee::Function(id), _) => {
                let last = self.program[*id]
                    .body
                    .as_ref()
                    .ok()
                    .and_then(last_statement);
                self.program[*id].diverges
                    || matches!(last, Some(StmtKind::Expr(call)) if depth > 0 && self.diverges_within(call, depth - 1))
            }
            ExprKind::Block(block) if self.program.is_rust() => {
                matches!(last_statement(block), Some(StmtKind::Expr(last)) if self.diverges_within(last, depth))
            }
            ExprKind::Then(pair) => pair.iter().any(|part| self.diverges_within(part, depth)),
            _ => false,
        }
    }
}

/// The last statement of a block, looking into braces and `do { … } while (0)`.
pub(super) fn last_statement(block: &Block) -> Option<&StmtKind> {
    let last = block
        .stmts
        .iter()
        .rfind(|stmt| !matches!(&stmt.kind, StmtKind::Declare(vars) if vars.is_empty()))?;
    match &last.kind {
        StmtKind::Block(inner) => last_statement(inner),
        StmtKind::Loop(looped) if !looped.tests_first => last_statement(&looped.body),
        kind => Some(kind),
    }
}
