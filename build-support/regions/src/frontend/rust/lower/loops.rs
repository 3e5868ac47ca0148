//! `while` and `loop`, and the jumps out of any loop.

use super::Lowerer;
use super::branch::has_let;
use super::statements::{DIVERGES, NO_VALUE, UNKNOWN_VALUE, as_statement};
use crate::frontend::rust::builder::TypedExpr;
use crate::frontend::rust::syntax::range_of;
use crate::frontend::rust::types::{BOOL, RustType, UNIT};
use crate::ir::{Block, Expr, Jump, Loop, StmtKind, VarId};

/// The loops and labelled blocks around the current code, innermost last.
#[derive(Default)]
pub struct LoopStack(Vec<BreakTarget>);

#[derive(Default)]
struct BreakTarget {
    /// `None` for a block, even if it has a label.
    label: Option<syn::Ident>,
    /// Gets the value of each `break` that has one.
    result: Option<VarId>,
    /// Some `break` has an opaque value.
    is_opaque: bool,
    /// It is the body of an inlined closure, which `return` leaves.
    is_closure: bool,
}

impl LoopStack {
    fn push(&mut self, label: &Option<syn::Label>) {
        let label = label.as_ref().map(|it| it.name.ident.clone());
        self.0.push(BreakTarget {
            label,
            ..BreakTarget::default()
        });
    }

    fn pop(&mut self) -> BreakTarget {
        self.0.pop().expect("each pop follows a push")
    }

    /// The position of the loop that a jump is for.
    fn target(&self, label: &Option<syn::Lifetime>) -> Option<usize> {
        let wanted = label.as_ref().map(|it| &it.ident);
        self.0
            .iter()
            .rposition(|it| wanted.is_none() || it.label.as_ref() == wanted)
    }

    fn is_innermost(&self, target: usize) -> bool {
        target + 1 == self.0.len()
    }
}

fn while_loop(test: Option<Expr>, body: Block) -> StmtKind {
    StmtKind::Loop(Box::new(Loop {
        init: None,
        test,
        tests_first: true,
        body,
        step: None,
    }))
}

impl Lowerer<'_> {
    /// Runs `lower` on a loop with this label, or on a block.
    pub fn breakable(
        &mut self,
        label: &Option<syn::Label>,
        lower: impl FnOnce(&mut Self) -> TypedExpr,
    ) -> TypedExpr {
        self.loops.push(label);
        let lowered = lower(self);
        self.loops.pop();
        lowered
    }

    /// A loop whose test is opaque, for code that runs an unknown number of times.
    pub fn opaque_loop(&mut self, what: &'static str, body: impl FnOnce(&mut Self)) -> TypedExpr {
        let test = self.ir().opaque(what, vec![], BOOL).expr;
        self.block_expr(|this| {
            let (start, body) = (this.points.start(), this.scope(body));
            this.emit(start, while_loop(Some(test), body));
            NO_VALUE
        })
    }

    pub fn loop_expr(&mut self, it: &syn::ExprLoop) -> TypedExpr {
        // A macro may hold a `break`.
        let mut words = self.env.file().words(&range_of(&it.body));
        let may_end = words.any(|it| matches!(it, "break" | "!"));
        self.block_expr(|this| {
            // Only the body tells whether there is a result, which is declared before the loop.
            let start = this.points.start();
            let mut declaration = this.end_statement(start, StmtKind::Declare(vec![]));
            this.loops.push(&it.label);
            let (start, body) = (
                this.points.start(),
                this.scope(|this| drop(this.stmts(&it.body))),
            );
            let BreakTarget {
                result, is_opaque, ..
            } = this.loops.pop();
            let mut value = if may_end { NO_VALUE } else { DIVERGES };
            if let Some(var) = result {
                declaration.kind = StmtKind::Declare(vec![var]);
                this.push(declaration);
                value = (this.variables.ty(var).clone(), result);
            }
            this.emit(start, while_loop(None, body));
            if is_opaque {
                this.inference.escape(&value.0);
                return UNKNOWN_VALUE;
            }
            value
        })
    }

    pub fn while_expr(&mut self, it: &syn::ExprWhile) -> TypedExpr {
        if has_let(&it.cond) {
            return self.opaque_loop("`while let`", |this| {
                this.let_chain(&it.cond);
                this.stmts(&it.body);
            });
        }
        self.block_expr(|this| {
            let (start, test) = (this.points.start(), this.condition(&it.cond));
            let body = this.scope(|this| drop(this.stmts(&it.body)));
            this.emit(start, while_loop(Some(test.expr), body));
            NO_VALUE
        })
    }

    /// An inlined closure, as a loop that runs once, so that `return` can be its `continue`.
    pub fn returnable(
        &mut self,
        closure: &syn::ExprClosure,
        arguments: Vec<TypedExpr>,
    ) -> TypedExpr {
        self.block_expr(|this| {
            let start = this.points.start();
            let mut declaration = this.end_statement(start, StmtKind::Declare(vec![]));
            let (target, start) = (this.loops.0.len(), this.points.start());
            this.loops.push(&None);
            this.loops.0[target].is_closure = true;
            let body = this.scope(|this| {
                for (pattern, value) in closure.inputs.iter().zip(arguments) {
                    let (start, vars) = (this.points.start(), this.bind_pattern(pattern, value));
                    this.emit(start, StmtKind::Declare(vars));
                }
                match this.body(&closure.body) {
                    (_, Some(var)) => {
                        this.emit_closure_result(target, |this| this.ir().variable(var))
                    }
                    (ty, None) => {
                        this.loops.0[target].is_opaque |= ty != UNIT && ty != RustType::Never
                    }
                }
            });
            let BreakTarget {
                result, is_opaque, ..
            } = this.loops.pop();
            declaration.kind = StmtKind::Declare(result.into_iter().collect());
            this.push(declaration);
            let once = Loop {
                init: None,
                test: Some(this.ir().int(0, BOOL).expr),
                tests_first: false,
                body,
                step: None,
            };
            this.emit(start, StmtKind::Loop(Box::new(once)));
            if let (Some(var), syn::ReturnType::Type(_, stated)) = (result, &closure.output) {
                let stated = this.types().lower_type(stated);
                this.inference.unify(this.variables.ty(var), &stated);
            }
            match result {
                _ if is_opaque => UNKNOWN_VALUE,
                Some(var) => (this.variables.ty(var).clone(), result),
                None => NO_VALUE,
            }
        })
    }

    fn emit_closure_result(&mut self, target: usize, lower: impl FnOnce(&mut Self) -> TypedExpr) {
        let (start, value) = (self.points.start(), lower(self));
        let done = match value.ty {
            RustType::Never => value,
            _ if value.ty == UNIT => value,
            _ => self.assign_result(target, value),
        };
        self.emit(start, as_statement(done.expr));
    }

    /// `return`, if it leaves such a closure.
    pub fn closure_return(&mut self, value: Option<&syn::Expr>) -> Option<TypedExpr> {
        let target = self.loops.0.iter().rposition(|it| it.is_closure)?;
        if !self.loops.is_innermost(target) {
            self.loops.0[target].is_opaque = true;
            return Some(self.opaque_around("`return` from a loop in a closure", value));
        }
        Some(self.block_expr(|this| {
            if let Some(value) = value {
                this.emit_closure_result(target, |this| this.expr(value));
            }
            let start = this.points.start();
            this.emit(start, StmtKind::Jump(Jump::Continue));
            DIVERGES
        }))
    }

    pub fn continue_expr(&mut self, it: &syn::ExprContinue) -> TypedExpr {
        self.jump(Jump::Continue, &it.label, None)
    }

    pub fn break_expr(&mut self, it: &syn::ExprBreak) -> TypedExpr {
        self.jump(Jump::Break, &it.label, it.expr.as_deref())
    }

    fn jump(
        &mut self,
        jump: Jump,
        label: &Option<syn::Lifetime>,
        value: Option<&syn::Expr>,
    ) -> TypedExpr {
        let target = self.loops.target(label);
        let Some(target) = target.filter(|&it| self.loops.is_innermost(it)) else {
            if let Some(outer) = target {
                self.loops.0[outer].is_opaque |= value.is_some();
            }
            return self.opaque_around("a jump to an outer label", value);
        };
        self.block_expr(|this| {
            if let Some(value) = value {
                this.emit_expr(|this| {
                    let value = this.expr(value);
                    this.assign_result(target, value)
                });
            }
            let start = this.points.start();
            this.emit(start, StmtKind::Jump(jump));
            DIVERGES
        })
    }

    /// Puts the value of a `break` into its loop's variable. That has no name, so a region which
    /// holds the `break` must hold the whole loop.
    fn assign_result(&mut self, target: usize, value: TypedExpr) -> TypedExpr {
        if value.ty != UNIT && self.type_of(&value).is_known() {
            let known = self.loops.0[target].result;
            let var = known.unwrap_or_else(|| {
                self.ir()
                    .new_variable(String::new(), value.ty.clone(), None)
            });
            self.loops.0[target].result = Some(var);
            let place = self.ir().variable(var);
            if self.inference.unify(&place.ty, &value.ty) {
                return self.ir().assign(place, value);
            }
        }
        self.loops.0[target].is_opaque = true;
        self.ir()
            .opaque("a `break` of this type", vec![value], UNIT)
    }
}
