//! `if`, `match` and `return`.

use super::Lowerer;
use super::infer::{BOOL, Type, UNIT};
use super::stmt::statement;
use super::term::{Term, range_of};
use crate::ir::{Stmt, StmtKind, Ty, VarId};

pub(super) fn has_let(test: &syn::Expr) -> bool {
    match test {
        syn::Expr::Let(_) => true,
        syn::Expr::Binary(both) => has_let(&both.left) || has_let(&both.right),
        _ => false,
    }
}

impl Lowerer<'_> {
    /// One side or the other. Their types have to agree.
    fn branch(&mut self, test: Term, then: Term, otherwise: Term) -> Term {
        let agree = self.inference.unify(&then.ty, &otherwise.ty);
        let ty = if then.ty == Type::Never {
            &otherwise.ty
        } else {
            &then.ty
        }
        .clone();
        match agree {
            true => self.choose(test, then, otherwise, ty),
            // A side that ends in a macro or an unknown call.
            false if [&then, &otherwise].iter().any(|side| side.ty == UNIT) => {
                let [then, otherwise] = [then, otherwise].map(|side| self.retyped(side, UNIT));
                self.choose(test, then, otherwise, UNIT)
            }
            false => self.opaque(
                "a branch of this type",
                vec![test, then, otherwise],
                Type::Other,
            ),
        }
    }

    pub fn condition(&mut self, test: &syn::Expr) -> Term {
        let test = self.expr(test);
        let test = self.coerced(test, &BOOL);
        self.load(test)
    }

    /// Adds the statements that stand for a condition with `let`, and opens its variables' scopes.
    pub fn let_chain(&mut self, test: &syn::Expr, stmts: &mut Vec<Stmt>) {
        match test {
            syn::Expr::Binary(both) if has_let(test) => {
                self.let_chain(&both.left, stmts);
                self.let_chain(&both.right, stmts);
            }
            syn::Expr::Let(it) => {
                let first_mention = self.lowered.mentions.len();
                stmts.push(self.unfollowed("`let` in a condition", &it.expr));
                stmts.push(self.unknown_names(&it.pat, vec![], first_mention));
            }
            _ => stmts.push(self.unfollowed("`let` in a condition", test)),
        }
    }

    fn unfollowed(&mut self, what: &'static str, expr: &syn::Expr) -> Stmt {
        self.synthetic(|this| {
            let inside = vec![this.expr(expr)];
            StmtKind::Expr(this.opaque(what, inside, UNIT).expr)
        })
    }

    pub fn conditional(&mut self, it: &syn::ExprIf) -> Term {
        let otherwise = |this: &mut Self| match &it.else_branch {
            Some((_, otherwise)) => this.expr(otherwise),
            None => this.valued(|_, _| (UNIT, None)),
        };
        if has_let(&it.cond) {
            let then = self.valued(|this, stmts| {
                this.let_chain(&it.cond, stmts);
                this.statements(&it.then_branch, stmts)
            });
            let inside = vec![then, otherwise(self)];
            return self.opaque("`if let`", inside, Type::Other);
        }
        let (test, then) = (self.condition(&it.cond), self.block(&it.then_branch));
        let otherwise = otherwise(self);
        self.branch(test, then, otherwise)
    }

    pub fn matching(&mut self, it: &syn::ExprMatch) -> Term {
        let first_mention = self.lowered.mentions.len();
        self.valued(|this, stmts| {
            let mut subject = VarId(0);
            stmts.push(this.synthetic(|this| {
                let value = this.expr(&it.expr);
                let is_reference = matches!(this.type_of(&value), Type::Ref(_, true));
                let value = this.peeled(value);
                // A binding may borrow it, and write it.
                let is_compound = |it: &Type| {
                    matches!(
                        it,
                        Type::Struct(_)
                            | Type::Array(..)
                            | Type::Image(_)
                            | Type::View { .. }
                            | Type::Fallible(..)
                            | Type::Ref(..)
                    )
                };
                let is_simple = !this.type_of(&value).contains(&is_compound)
                    && !this.file().has_word(&range_of(it), "ref");
                let value = match is_simple && !is_reference {
                    true => this.load(value),
                    false => this.opaque("a `match` on this type", vec![value], Type::Other),
                };
                subject = this.hidden_variable(value);
                StmtKind::Declare(vec![subject])
            }));
            this.chosen_arm(&it.arms, subject, first_mention, stmts)
        })
    }

    fn arms(&mut self, arms: &[syn::Arm], subject: VarId, first_mention: usize) -> Term {
        let Some((arm, rest)) = arms.split_first() else {
            return self.giving_up("match", vec![]);
        };
        let (pattern, guard) = match &arm.pat {
            syn::Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
            pattern => (pattern, None),
        };
        let binding = self
            .binds_whole(pattern, guard, rest.is_empty())
            .then_some(pattern);
        let is_plain = arm.attrs.is_empty() && !guard.is_some_and(has_let);
        let test = match binding {
            Some(_) => Some(self.int(1, BOOL)),
            None => self.matches(pattern, subject),
        };
        let Some(mut test) = test.filter(|_| is_plain) else {
            let body = self.valued(|this, stmts| {
                let value = vec![this.variable(subject)];
                stmts.push(this.unknown_names(pattern, value, first_mention));
                guard.iter().for_each(|guard| this.let_chain(guard, stmts));
                this.arm(arm, stmts)
            });
            let inside = vec![body, self.later_arms(rest, subject, first_mention)];
            return self.opaque("this pattern", inside, Type::Other);
        };
        let bind = |this: &mut Self, stmts: &mut Vec<_>| {
            stmts.extend(binding.map(|name| {
                this.synthetic(|this| {
                    let value = this.variable(subject);
                    let vars = this.bind_pattern(name, value);
                    this.introduce(&vars, first_mention);
                    StmtKind::Declare(vars)
                })
            }))
        };
        if let Some(guard) = guard {
            let holds = self.valued(|this, stmts| {
                bind(this, stmts);
                stmts.push(this.synthetic(|this| StmtKind::Expr(this.condition(guard).expr)));
                (BOOL, None)
            });
            test = self.both(test, holds);
        }
        let body = self.valued(|this, stmts| {
            bind(this, stmts);
            this.arm(arm, stmts)
        });
        // rustc has checked that the arms cover every value.
        if rest.is_empty() {
            return body;
        }
        let otherwise = self.later_arms(rest, subject, first_mention);
        self.branch(test, body, otherwise)
    }

    fn later_arms(&mut self, arms: &[syn::Arm], subject: VarId, first_mention: usize) -> Term {
        self.valued(|this, stmts| this.chosen_arm(arms, subject, first_mention, stmts))
    }

    fn chosen_arm(
        &mut self,
        arms: &[syn::Arm],
        subject: VarId,
        first_mention: usize,
        stmts: &mut Vec<Stmt>,
    ) -> (Type, Option<VarId>) {
        let mut result = (UNIT, None);
        stmts.push(self.synthetic(|this| {
            let chosen = this.arms(arms, subject, first_mention);
            result.0 = chosen.ty.clone();
            if chosen.expr.ty == Ty::Void {
                return statement(chosen.expr);
            }
            StmtKind::Declare(vec![*result.1.insert(this.hidden_variable(chosen))])
        }));
        result
    }

    fn arm(&mut self, arm: &syn::Arm, stmts: &mut Vec<Stmt>) -> (Type, Option<VarId>) {
        use syn::Expr::{ForLoop, If, Loop, Match, While};
        let result = self.body(&arm.body, stmts);
        // Inserted code would end the arm in a way that needs a comma.
        if arm.comma.is_none()
            && matches!(
                *arm.body,
                If(_) | Match(_) | ForLoop(_) | While(_) | Loop(_)
            )
            && let Some(whole) = stmts.last()
        {
            self.lowered.sites.remove(&whole.span.start);
        }
        result
    }

    /// That of an arm or of a closure.
    pub fn body(&mut self, body: &syn::Expr, stmts: &mut Vec<Stmt>) -> (Type, Option<VarId>) {
        match body {
            syn::Expr::Block(it) if it.attrs.is_empty() && it.label.is_none() => {
                self.statements(&it.block, stmts)
            }
            _ => self.tail(range_of(body), stmts, |this| this.whole_expr(body)),
        }
    }

    pub fn returning(&mut self, value: Option<&syn::Expr>) -> Term {
        let result = self.result.clone().unwrap_or(Type::Other);
        self.valued(|this, stmts| {
            stmts.push(this.synthetic(|this| {
                let value = match value {
                    Some(value) => this.expr(value),
                    None => this.valued(|_, _| (UNIT, None)),
                };
                let value = this.value(value);
                match value.ty != Type::Never && this.returns(&value.ty, &result) {
                    true => StmtKind::Return(Some(value.expr)),
                    false => StmtKind::Expr(this.giving_up("return", vec![value]).expr),
                }
            }));
            (Type::Never, None)
        })
    }
}
