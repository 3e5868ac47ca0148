//! `if`, `match` and `return`.

use super::Lowerer;
use super::statements::{BlockValue, DIVERGES, as_statement};
use crate::frontend::rust::builder::TypedExpr;
use crate::frontend::rust::types::{BOOL, RustType, UNIT};
use crate::ir::{StmtKind, Ty, VarId};

pub fn has_let(test: &syn::Expr) -> bool {
    match test {
        syn::Expr::Let(_) => true,
        syn::Expr::Binary(both) => has_let(&both.left) || has_let(&both.right),
        _ => false,
    }
}

/// The value that a `match` tests.
#[derive(Clone, Copy)]
struct Scrutinee {
    var: VarId,
    /// The first of the uses that computed it.
    first_use: usize,
}

impl Lowerer<'_> {
    fn branch(&mut self, test: TypedExpr, then: TypedExpr, otherwise: TypedExpr) -> TypedExpr {
        if self.inference.unify(&then.ty, &otherwise.ty) {
            let ty = match &then.ty {
                RustType::Never => otherwise.ty.clone(),
                ty => ty.clone(),
            };
            self.ir().choose([test, then, otherwise], ty)
        } else if then.ty == UNIT || otherwise.ty == UNIT {
            // The other side ends in a macro or an unknown call, which must then be `()` too.
            let [then, otherwise] = [then, otherwise].map(|side| self.ir().retyped(side, UNIT));
            self.ir().choose([test, then, otherwise], UNIT)
        } else {
            self.ir()
                .unknown("a branch of this type", vec![test, then, otherwise])
        }
    }

    pub fn condition(&mut self, test: &syn::Expr) -> TypedExpr {
        let test = self.expr(test);
        let test = self.ir().coerce(test, &BOOL);
        self.ir().load(test)
    }

    /// Emits opaque statements for a condition with `let`, which declare its variables.
    pub fn let_chain(&mut self, test: &syn::Expr) {
        let (value, pattern) = match test {
            syn::Expr::Binary(both) if has_let(test) => {
                self.let_chain(&both.left);
                return self.let_chain(&both.right);
            }
            syn::Expr::Let(it) => (&*it.expr, Some(&it.pat)),
            _ => (test, None),
        };
        let first_use = self.borrows.use_count();
        self.emit_expr(|this| {
            let value = vec![this.expr(value)];
            this.ir().opaque("`let` in a condition", value, UNIT)
        });
        if let Some(pattern) = pattern {
            self.declare(first_use, |this| this.bind_unknown(pattern, vec![]));
        }
    }

    fn expr_or_unit(&mut self, expr: Option<&syn::Expr>) -> TypedExpr {
        match expr {
            Some(expr) => self.expr(expr),
            None => self.unit(),
        }
    }

    pub fn if_expr(&mut self, it: &syn::ExprIf) -> TypedExpr {
        let otherwise = it.else_branch.as_ref().map(|it| &*it.1);
        if has_let(&it.cond) {
            let then = self.block_expr(|this| {
                this.let_chain(&it.cond);
                this.stmts(&it.then_branch)
            });
            let sides = vec![then, self.expr_or_unit(otherwise)];
            return self.ir().unknown("`if let`", sides);
        }
        let (test, then) = (self.condition(&it.cond), self.block(&it.then_branch));
        let otherwise = self.expr_or_unit(otherwise);
        self.branch(test, then, otherwise)
    }

    pub fn match_expr(&mut self, it: &syn::ExprMatch) -> TypedExpr {
        use RustType::{Array, Fallible, Ref, Struct};
        self.block_expr(|this| {
            let (start, first_use) = (this.points.start(), this.borrows.use_count());
            let value = this.expr(&it.expr);
            let is_unique = matches!(this.type_of(&value), Ref(_, true));
            let value = this.ir().autoderef(value);
            // The arms test a copy, so none of their bindings may borrow the value.
            let may_be_borrowed = |it: &RustType| {
                it.is_image() || matches!(it, Struct(_) | Array(..) | Fallible(..) | Ref(..))
            };
            let can_be_copied = !is_unique
                && !this.type_of(&value).contains(&may_be_borrowed)
                && !this.env.has_word(it, "ref");
            let value = match can_be_copied {
                true => this.ir().load(value),
                false => this.ir().unknown("a `match` on this type", vec![value]),
            };
            let var = this.ir().temporary(value);
            this.emit(start, StmtKind::Declare(vec![var]));
            this.emit_arms(&it.arms, Scrutinee { var, first_use })
        })
    }

    fn emit_arms(&mut self, arms: &[syn::Arm], scrutinee: Scrutinee) -> BlockValue {
        let (start, chosen) = (self.points.start(), self.arms(arms, scrutinee));
        let ty = chosen.ty.clone();
        if chosen.expr.ty == Ty::Void {
            self.emit(start, as_statement(chosen.expr));
            return (ty, None);
        }
        let var = self.ir().temporary(chosen);
        self.emit(start, StmtKind::Declare(vec![var]));
        (ty, Some(var))
    }

    /// The arms as a chain of `if … else`.
    fn arms(&mut self, arms: &[syn::Arm], scrutinee: Scrutinee) -> TypedExpr {
        let Scrutinee { var, first_use } = scrutinee;
        let Some((arm, rest)) = arms.split_first() else {
            return self.ir().diverge("match", vec![]);
        };
        let later_arms = |this: &mut Self| this.block_expr(|this| this.emit_arms(rest, scrutinee));
        let (pattern, guard) = match &arm.pat {
            syn::Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
            pattern => (pattern, None),
        };
        let binds_whole = self.binds_whole(pattern, guard, rest.is_empty());
        let test = match binds_whole {
            true => Some(self.ir().int(1, BOOL)),
            false => self.pattern_test(pattern, var),
        };
        let is_understood = arm.attrs.is_empty() && !guard.is_some_and(has_let);
        let Some(mut test) = test.filter(|_| is_understood) else {
            let body = self.block_expr(|this| {
                let value = vec![this.ir().variable(var)];
                this.declare(first_use, |this| this.bind_unknown(pattern, value));
                guard.iter().for_each(|guard| this.let_chain(guard));
                this.arm(arm)
            });
            let inside = vec![body, later_arms(self)];
            return self.ir().unknown("this pattern", inside);
        };
        let bind = |this: &mut Self| {
            if binds_whole {
                this.declare_pattern(pattern, first_use, |this| this.ir().variable(var));
            }
        };
        if let Some(guard) = guard {
            let holds = self.block_expr(|this| {
                bind(this);
                this.emit_expr(|this| this.condition(guard));
                (BOOL, None)
            });
            test = self.ir().and(test, holds);
        }
        let body = self.block_expr(|this| {
            bind(this);
            this.arm(arm)
        });
        // rustc has checked that the arms cover every value.
        if rest.is_empty() {
            return body;
        }
        let otherwise = later_arms(self);
        self.branch(test, body, otherwise)
    }

    fn arm(&mut self, arm: &syn::Arm) -> BlockValue {
        use syn::Expr::{ForLoop, If, Loop, Match, While};
        let value = self.body(&arm.body);
        // With code inserted around it, such a body would need the comma.
        if arm.comma.is_none()
            && matches!(
                *arm.body,
                If(_) | Match(_) | ForLoop(_) | While(_) | Loop(_)
            )
        {
            self.statements.remove_last_site();
        }
        value
    }

    pub fn return_expr(&mut self, value: Option<&syn::Expr>) -> TypedExpr {
        self.block_expr(|this| {
            let (start, value) = (this.points.start(), this.expr_or_unit(value));
            let value = this.ir().value(value);
            let kind = match value.ty != RustType::Never && this.fits_result(&value.ty) {
                true => StmtKind::Return(Some(value.expr)),
                false => StmtKind::Expr(this.ir().diverge("return", vec![value]).expr),
            };
            this.emit(start, kind);
            DIVERGES
        })
    }
}
