//! `if`, `match` and `return`.

use syn::visit::Visit;

use super::Lowerer;
use super::statements::{BlockValue, DIVERGES, NO_VALUE, as_statement};
use crate::frontend::rust::builder::TypedExpr;
use crate::frontend::rust::state::Hint;
use crate::frontend::rust::types::{BOOL, RustType, UNIT};
use crate::frontend::rust::{SiteKind, VariableEvent};
use crate::ir::{StmtKind, Ty, VarId};

pub fn has_let(test: &syn::Expr) -> bool {
    match test {
        syn::Expr::Let(_) => true,
        syn::Expr::Binary(both) => has_let(&both.left) || has_let(&both.right),
        _ => false,
    }
}

fn has_alternatives(pattern: &syn::Pat) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_pat_or(&mut self, _: &syn::PatOr) {
            self.0 = true;
        }
    }
    let mut finder = Finder(false);
    finder.visit_pat(pattern);
    finder.0
}

/// The value that a `match` tests.
#[derive(Clone, Copy)]
struct Scrutinee {
    var: VarId,
    /// The first of the uses that computed it.
    first_use: usize,
    binding: Binding,
}

/// How the names in a pattern get at it.
#[derive(Clone, Copy, PartialEq)]
enum Binding {
    /// The variable holds a copy, which may be bound only whole.
    Copy,
    /// The variable points at it, and parts of it are moved out.
    Move,
    /// The same, but they are borrowed, perhaps exclusively.
    Borrow(bool),
}

/// An arm of a `match`, or a side of an `if let`.
#[derive(Clone, Copy)]
struct Arm<'e> {
    /// `None` matches anything.
    pattern: Option<&'e syn::Pat>,
    guard: Option<&'e syn::Expr>,
    body: ArmBody<'e>,
}

#[derive(Clone, Copy)]
enum ArmBody<'e> {
    Written(&'e syn::Arm),
    Then(&'e syn::Block),
    Else(Option<&'e syn::Expr>),
}

impl<'e> From<&'e syn::Arm> for Arm<'e> {
    fn from(arm: &'e syn::Arm) -> Self {
        let (pattern, guard) = match &arm.pat {
            syn::Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
            pattern => (pattern, None),
        };
        let (pattern, body) = (Some(pattern), ArmBody::Written(arm));
        Arm {
            pattern,
            guard,
            body,
        }
    }
}

/// Splits `let … = …` or `let … = … && test`.
fn sole_let(test: &syn::Expr) -> Option<(&syn::ExprLet, Option<&syn::Expr>)> {
    match test {
        syn::Expr::Let(it) => Some((it, None)),
        syn::Expr::Binary(both) if !has_let(&both.right) => match &*both.left {
            syn::Expr::Let(it) => Some((it, Some(&*both.right))),
            _ => None,
        },
        _ => None,
    }
}

impl Lowerer<'_> {
    pub fn branch(&mut self, test: TypedExpr, then: TypedExpr, otherwise: TypedExpr) -> TypedExpr {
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
            let lowered = this.expr(value);
            this.note_if_payload(value, &lowered);
            this.ir()
                .opaque("`let` in a condition", vec![lowered], UNIT)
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
        if let Some((test, guard)) = sole_let(&it.cond)
            && self.hints.has(&*test.expr, Hint::HasPayload)
        {
            let arms = [
                (Some(&*test.pat), guard, ArmBody::Then(&it.then_branch)),
                (None, None, ArmBody::Else(otherwise)),
            ];
            let arms = arms.map(|(pattern, guard, body)| Arm {
                pattern,
                guard,
                body,
            });
            return self.block_expr(|this| {
                let start = this.points.start();
                let scrutinee = this.scrutinee(start, &test.expr, &it.cond);
                this.emit_arms(&arms, scrutinee)
            });
        }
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

    pub fn note_if_payload(&mut self, expr: &syn::Expr, value: &TypedExpr) {
        let ty = self.type_of(value);
        if self.types().has_payload(&ty) {
            self.hints.note(expr, Hint::HasPayload);
        }
    }

    /// Emits the variable that the patterns in `whole` test, as a statement from the point `start`.
    fn scrutinee(
        &mut self,
        start: usize,
        expr: &syn::Expr,
        whole: &impl syn::spanned::Spanned,
    ) -> Scrutinee {
        use RustType::{Array, Fallible, Ref, Struct};
        let (first_use, value) = (self.borrows.use_count(), self.expr(expr));
        let own = self.type_of(&value);
        let binding = match own {
            _ if !self.types().has_payload(&own) => Binding::Copy,
            Ref(ref inner, unique) => Binding::Borrow(unique && !matches!(**inner, Ref(_, false))),
            _ => Binding::Move,
        };
        let value = self.ir().autoderef(value);
        let may_be_borrowed = |it: &RustType| {
            it.is_image() || matches!(it, Struct(_) | Array(..) | Fallible(..) | Ref(..))
        };
        let has_owner = self.type_of(&value).contains(&may_be_borrowed);
        if binding == Binding::Move && !self.env.has_word(whole, "ref") {
            self.ir().note_event(&value, VariableEvent::Moved);
        }
        let can_be_copied =
            !matches!(own, Ref(_, true)) && !has_owner && !self.env.has_word(whole, "ref");
        let value = match binding {
            Binding::Copy if can_be_copied => self.ir().load(value),
            Binding::Copy => self.ir().unknown("a `match` on this type", vec![value]),
            _ => self.ir().borrow(value, false),
        };
        let var = self.ir().temporary(value);
        self.emit(start, StmtKind::Declare(vec![var]));
        Scrutinee {
            var,
            first_use,
            binding,
        }
    }

    /// The variables of a pattern that the value has been found to match.
    fn bind_matched(&mut self, pattern: &syn::Pat, scrutinee: Scrutinee) -> Vec<VarId> {
        let mut value = self.ir().behind(scrutinee.var);
        if let Binding::Borrow(unique) = scrutinee.binding {
            value = self.ir().borrow(value, unique);
        }
        self.with_env(self.env.matching(), |this| {
            this.bind_pattern(pattern, value)
        })
    }

    /// Emits `let pattern = value else { … }`.
    pub fn let_else(&mut self, pattern: &syn::Pat, value: &syn::Expr, otherwise: &syn::Expr) {
        let first = self.points.start();
        let scrutinee = self.scrutinee(first, value, pattern);
        let (start, may_bind) = (self.points.start(), scrutinee.binding != Binding::Copy);
        let known = self.pattern_test(pattern, scrutinee.var, may_bind);
        let is_understood = known.is_some();
        let test = known.unwrap_or_else(|| self.ir().opaque("this pattern", vec![], BOOL));
        let (passes, fails) = (self.unit(), self.expr(otherwise));
        let fails = self.ir().retyped(fails, UNIT);
        let branch = self.ir().choose([test, passes, fails], UNIT);
        self.emit(start, as_statement(branch.expr));
        let start = self.points.start();
        let vars = match is_understood {
            true => self.bind_matched(pattern, scrutinee),
            false => {
                let value = vec![self.ir().variable(scrutinee.var)];
                self.bind_unknown(pattern, value)
            }
        };
        self.end_bindings(&vars, scrutinee.first_use);
        self.emit_last_of_site(first, start, StmtKind::Declare(vars), SiteKind::Statement);
    }

    pub fn match_expr(&mut self, it: &syn::ExprMatch) -> TypedExpr {
        self.block_expr(|this| {
            let start = this.points.start();
            let scrutinee = this.scrutinee(start, &it.expr, it);
            this.emit_arms(&Vec::from_iter(it.arms.iter().map(Arm::from)), scrutinee)
        })
    }

    fn emit_arms(&mut self, arms: &[Arm], scrutinee: Scrutinee) -> BlockValue {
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
    fn arms(&mut self, arms: &[Arm], scrutinee: Scrutinee) -> TypedExpr {
        let Scrutinee {
            var,
            first_use,
            binding,
        } = scrutinee;
        let Some((
            &Arm {
                pattern,
                guard,
                body,
            },
            rest,
        )) = arms.split_first()
        else {
            return self.ir().diverge("match", vec![]);
        };
        let Some(pattern) = pattern else {
            return self.block_expr(|this| this.arm(body));
        };
        let later_arms = |this: &mut Self| this.block_expr(|this| this.emit_arms(rest, scrutinee));
        let binds_whole = self.binds_whole(pattern, guard, rest.is_empty());
        let test = match binds_whole {
            true => Some(self.ir().int(1, BOOL)),
            false => self.pattern_test(pattern, var, binding != Binding::Copy),
        };
        let has_attribute = matches!(body, ArmBody::Written(arm) if !arm.attrs.is_empty());
        // A guard runs once for each alternative that matches.
        let is_hard = |guard| has_let(guard) || (has_alternatives(pattern) && !self.is_pure(guard));
        let Some(mut test) = test.filter(|_| !has_attribute && !guard.is_some_and(is_hard)) else {
            let body = self.block_expr(|this| {
                let value = vec![this.ir().variable(var)];
                this.declare(first_use, |this| this.bind_unknown(pattern, value));
                guard.iter().for_each(|guard| this.let_chain(guard));
                this.arm(body)
            });
            let inside = vec![body, later_arms(self)];
            return self.ir().unknown("this pattern", inside);
        };
        let bind = |this: &mut Self| {
            if this.binds_any(pattern) {
                this.declare(first_use, |this| this.bind_matched(pattern, scrutinee));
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
            this.arm(body)
        });
        // rustc has checked that the arms cover every value.
        if rest.is_empty() {
            return body;
        }
        let otherwise = later_arms(self);
        self.branch(test, body, otherwise)
    }

    fn arm(&mut self, body: ArmBody) -> BlockValue {
        use syn::Expr::{ForLoop, If, Loop, Match, While};
        let arm = match body {
            ArmBody::Written(arm) => arm,
            ArmBody::Then(block) => return self.stmts(block),
            ArmBody::Else(None) => return NO_VALUE,
            ArmBody::Else(Some(otherwise)) => {
                let value = self.body(otherwise);
                // `else if` has no braces that inserted code could go in.
                if let If(_) = otherwise {
                    self.statements.remove_last_site();
                }
                return value;
            }
        };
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
