//! Conditions, `if`, `match` and jumps.

use super::expr::{Subject, Value};
use super::guess::{BOOL, Guess};
use super::patterns::Bindings;
use super::{Lowerer, model};
use crate::frontend::cpp::tree::{self, StmtKind};
use crate::frontend::rust::syntax::range_of;
use std::ops::Range;
use syn::{BinOp, Expr, Pat};

use super::blocks::{Body, Branch};

fn conjuncts(expr: &Expr) -> Vec<&Expr> {
    match expr {
        Expr::Binary(it) if matches!(it.op, BinOp::And(_)) => {
            [conjuncts(&it.left), conjuncts(&it.right)].concat()
        }
        _ => vec![expr],
    }
}

pub fn has_let(condition: &Expr) -> bool {
    conjuncts(condition)
        .iter()
        .any(|it| matches!(it, Expr::Let(_)))
}

pub fn branch(condition: tree::Expr, branches: Vec<tree::Stmt>) -> StmtKind {
    StmtKind::If {
        header: Vec::new(),
        condition,
        branches,
    }
}

impl Lowerer<'_> {
    /// A `bool` whose temporaries end with it.
    pub(super) fn test(&mut self, expr: &Expr) -> tree::Expr {
        let target = self.temporary(None);
        self.body(Body::Expr(expr), Some(target), Vec::new());
        model::variable(target, &BOOL)
    }

    pub(super) fn short_circuit(
        &mut self,
        binary: &syn::ExprBinary,
        range: &Range<usize>,
    ) -> Value {
        let (left, is_and) = (self.value(&binary.left), matches!(binary.op, BinOp::And(_)));
        if self.at.is_quoted {
            let right = self.value(&binary.right);
            return Value::plain(
                model::binary(
                    if is_and { "&&" } else { "||" },
                    left.expr,
                    right.expr,
                    &BOOL,
                ),
                BOOL,
                range,
            );
        }
        let target = self.temporary(Some(model::typed(left.expr, &BOOL)));
        let (block, _) = self.modelled(Body::Expr(&binary.right), Some(target), Vec::new());
        let first = model::variable(target, &BOOL);
        self.emit(branch(
            if is_and {
                first.clone()
            } else {
                model::not(first.clone())
            },
            vec![block],
        ));
        Value::plain(first, BOOL, range)
    }

    /// The variables that it binds are in scope afterwards, unless it returns them.
    fn condition(&mut self, condition: &Expr) -> (tree::Expr, Bindings) {
        let all = conjuncts(condition);
        if !has_let(condition) {
            return (self.test(condition), Vec::new());
        }
        let mut whole = model::number(1.0);
        for (at, conjunct) in all.iter().enumerate() {
            let Expr::Let(test) = conjunct else {
                whole = model::binary("&&", whole, self.test(conjunct), &BOOL);
                continue;
            };
            let value = if at == 0 {
                self.scrutinee(&test.expr)
            } else {
                self.unread(&range_of(&test.expr), "a chain of `let`s")
            };
            let (matches, bindings) = self.pattern(&test.pat, &value, true);
            if all.len() == 1 {
                return (matches, bindings);
            }
            // A later condition may move them, so the body cannot name them.
            if bindings
                .iter()
                .any(|it| !matches!(it.0.guess, Guess::Reference(_)))
            {
                self.opaque(&range_of(conjunct), "the end of what this binds");
            }
            whole = model::binary("&&", whole, matches, &BOOL);
            self.bind_unfollowed(bindings);
        }
        (whole, Vec::new())
    }

    pub(super) fn control_flow(&mut self, expr: &Expr, range: &Range<usize>) -> Value {
        let locals = self.at.locals.len();
        match expr {
            Expr::Block(syn::ExprBlock {
                block, label: None, ..
            })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
                let (target, was_unsafe) = (self.temporary(None), self.at.is_unsafe);
                self.at.is_unsafe |= matches!(expr, Expr::Unsafe(_));
                let value = self.body(Body::Block(block), Some(target), Vec::new());
                self.at.is_unsafe = was_unsafe;
                self.valued(target, value, range)
            }
            Expr::If(it) => {
                let target = self.temporary(None);
                let (condition, bindings) = self.condition(&it.cond);
                let (then, mut value) =
                    self.modelled(Body::Block(&it.then_branch), Some(target), bindings);
                self.leave_scope(locals);
                let mut branches = vec![then];
                if let Some((_, otherwise)) = &it.else_branch {
                    let (block, other) =
                        self.modelled(Body::of(otherwise), Some(target), Vec::new());
                    value = value.or(other);
                    branches.push(block);
                }
                self.emit(branch(condition, branches));
                self.valued(
                    target,
                    if it.else_branch.is_some() {
                        value
                    } else {
                        Branch::NONE
                    },
                    range,
                )
            }
            Expr::Match(it) => self.arms(it, range),
            // It may be hot, so nothing goes inside it.
            Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_)
                if !self.names.may_defer(&self.at.context, range) =>
            {
                self.unread(range, "a loop without image calls")
            }
            Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_) | Expr::Block(_) => {
                self.repetition(expr, range)
            }
            Expr::Return(syn::ExprReturn { expr: value, .. })
            | Expr::Break(syn::ExprBreak { expr: value, .. }) => {
                value.iter().for_each(|it| self.note_last_call(it));
                let value = value.as_ref().map(|it| self.value(it).expr);
                self.emit(if matches!(expr, Expr::Return(_)) {
                    StmtKind::Return(value)
                } else {
                    StmtKind::Break
                });
                Value {
                    subject: Subject::None,
                    ..Value::unit(range)
                }
            }
            Expr::Continue(_) => {
                self.emit(StmtKind::Continue);
                Value {
                    subject: Subject::None,
                    ..Value::unit(range)
                }
            }
            _ => self.unread(range, "this expression"),
        }
    }

    fn arms(&mut self, it: &syn::ExprMatch, range: &Range<usize>) -> Value {
        let (target, locals) = (self.temporary(None), self.at.locals.len());
        let (scrutinee, mut value, mut arms) = (self.scrutinee(&it.expr), Branch::NONE, Vec::new());
        for arm in it
            .arms
            .iter()
            .filter(|it| self.names.items.config.enables(&it.attrs) != Some(false))
        {
            let (pattern, guard) = match &arm.pat {
                Pat::Guard(it) => (&*it.pat, Some(&*it.guard)),
                it => (it, None),
            };
            let (mut condition, bindings) = self.pattern(pattern, &scrutinee, true);
            if let Some(guard) = guard {
                self.bind_unfollowed(bindings.clone());
                let holds = match has_let(guard) {
                    true => self.unread_guard(guard),
                    false => self.test(guard),
                };
                condition = model::binary("&&", condition, holds, &BOOL);
            }
            let (block, own) = self.modelled(Body::of(&arm.body), Some(target), bindings);
            self.leave_scope(locals);
            value = value.or(own);
            arms.push((condition, block));
        }
        let nest = |rest: Option<tree::Stmt>, (condition, block)| {
            Some(match rest {
                Some(rest) => self.stmt(branch(condition, vec![block, rest])),
                None => block,
            })
        };
        let all = arms.into_iter().rev().fold(None, nest);
        self.at.model.extend(all);
        self.valued(target, value, range)
    }

    pub(super) fn unread_guard(&mut self, guard: &Expr) -> tree::Expr {
        self.unread(&range_of(guard), "a guard with a `let`");
        for conjunct in conjuncts(guard) {
            if let Expr::Let(it) = conjunct {
                self.bind_unknown(&it.pat, &Guess::Unknown);
            }
        }
        model::unknown(&BOOL)
    }
}
