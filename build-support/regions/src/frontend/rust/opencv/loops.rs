//! Loops that have image calls in them.

use super::expr::{Subject, Value};
use super::guess::{BOOL, Guess, INTEGER, TypeClass};
use super::{Lowerer, model};
use crate::frontend::cpp::tree::{self, ExprKind, StmtKind};
use crate::frontend::rust::syntax::range_of;
use std::ops::Range;
use syn::Expr;

use super::blocks::Body;
use super::branches::{branch, has_let};

enum Iteration {
    /// The counter, and whether it is still in its range.
    Count(tree::Expr, tree::Expr),
    /// A list, and what each iteration gets of it.
    Items(tree::Expr, Guess),
}

impl Lowerer<'_> {
    /// A loop, or a block with a label.
    pub(super) fn repetition(&mut self, expr: &Expr, range: &Range<usize>) -> Value {
        let locals = self.at.locals.len();
        let mut bindings = Vec::new();
        let (mut condition, mut step, mut items) = (None, None, None);
        if let Expr::ForLoop(it) = expr {
            let item = match self.iteration(&it.expr) {
                Iteration::Count(counter, test) => {
                    let next = model::binary("+", counter.clone(), model::number(1.0), &INTEGER);
                    (condition, step) = (
                        Some(test),
                        Some(model::expr(
                            ExprKind::Assign(None, Box::new([counter.clone(), next])),
                            &INTEGER,
                        )),
                    );
                    Value::plain(counter, INTEGER, range)
                }
                Iteration::Items(all, guess) => {
                    let variable = self.new_variable("", false);
                    self.lowered.unit.variables[variable.0].ty = guess.referent().ty();
                    items = Some((variable, all));
                    let item = model::variable(variable, guess.referent());
                    Value::new(
                        if matches!(guess, Guess::Reference(_)) {
                            model::address(item, false)
                        } else {
                            item
                        },
                        guess,
                        range,
                        None,
                    )
                }
            };
            bindings = self.pattern(&it.pat, &item, false).1;
        }
        let (block, is_loop) = match expr {
            Expr::ForLoop(syn::ExprForLoop { body, .. })
            | Expr::While(syn::ExprWhile { body, .. })
            | Expr::Loop(syn::ExprLoop { body, .. }) => (body, true),
            Expr::Block(it) => (&it.block, false),
            _ => unreachable!("the caller has matched it"),
        };
        let start = if matches!(expr, Expr::ForLoop(_)) {
            range_of(block).start
        } else {
            range.start
        };
        self.at
            .loops
            .extend(is_loop.then_some((start..range.end, self.at.depth)));
        let (body, ()) = self.noted_block(|this, _| {
            if let Expr::While(it) = expr {
                let holds = match has_let(&it.cond) {
                    true => this.while_let(&it.cond),
                    false => this.test(&it.cond),
                };
                this.emit(branch(model::not(holds), vec![this.stmt(StmtKind::Break)]));
            }
            this.body(Body::Block(block), None, bindings);
            (!is_loop).then(|| this.emit(StmtKind::Break));
        });
        self.at
            .loops
            .truncate(self.at.loops.len() - usize::from(is_loop));
        self.leave_scope(locals);
        let body = Box::new(body);
        self.emit(match items {
            Some((variable, range)) => StmtKind::ForEach {
                variable: Some(variable),
                range,
                body,
            },
            None => StmtKind::Loop {
                header: Vec::new(),
                condition,
                step,
                body,
                tests_first: true,
            },
        });
        if matches!(expr, Expr::ForLoop(_) | Expr::While(_)) {
            return Value {
                subject: Subject::None,
                ..Value::unit(range)
            };
        }
        // A `break` may give it any value.
        self.taint(Some(
            crate::region::Reason::Opaque("the value of this").at(self.span(range)),
        ));
        Value {
            subject: Subject::None,
            class: Some(TypeClass::Quiet),
            ..Value::unknown(range)
        }
    }

    /// Nothing of ours can stand before it in each iteration, so what it names is lost for good.
    fn while_let(&mut self, condition: &Expr) -> tree::Expr {
        for local in self.mention_all(&range_of(condition)) {
            self.at.locals[local].may_be_renewed = false;
        }
        self.unread_guard(condition)
    }

    fn iteration(&mut self, all: &Expr) -> Iteration {
        const WHAT: &str = "a loop over this";
        if let Expr::Range(range) = all
            && let (Some(start), Some(end)) = (&range.start, &range.end)
        {
            let [start, end] = [start, end].map(|it| self.operand(it, WHAT).number());
            let (counter, end) = (self.evaluated(start), self.evaluated(end));
            let operator = if matches!(range.limits, syn::RangeLimits::Closed(_)) {
                "<="
            } else {
                "<"
            };
            return Iteration::Count(
                counter.clone(),
                model::binary(operator, counter, end, &BOOL),
            );
        }
        let (all, is_iter) = match all {
            Expr::MethodCall(it)
                if it.method == "iter"
                    && it.args.is_empty()
                    && !self.names.may_be_hijacked("iter", &self.at.context) =>
            {
                (&*it.receiver, true)
            }
            _ => (all, false),
        };
        let mut value = self.expr(all);
        let item = match (&value.guess, value.guess.referent()) {
            (Guess::Reference(_), Guess::List(item))
                if value.borrow.is_none() && item.is_plain() =>
            {
                None
            }
            (_, Guess::List(item)) if item.may_be(TypeClass::Known) => Some((**item).clone()),
            _ => None,
        };
        self.demand(&mut value, TypeClass::Known, WHAT);
        let Some(item) = item else {
            self.opaque(&range_of(all), WHAT);
            return Iteration::Items(model::unknown(&Guess::Unknown), Guess::Unknown);
        };
        let is_borrowed = is_iter || matches!(value.guess, Guess::Reference(_));
        Iteration::Items(
            self.evaluated(value.referent()),
            if is_borrowed {
                item.within(Guess::Reference)
            } else {
                item
            },
        )
    }
}
