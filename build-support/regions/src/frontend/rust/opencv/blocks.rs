//! Blocks, and the statements in them.

use std::ops::Range;

use syn::{Block, Expr, Pat, Stmt};

use super::branches::{branch, has_let};
use super::expr::{Subject, Value};
use super::guess::{Guess, TypeClass};
use super::hooks::BARRIER;
use super::methods::{ON_FAILURE, UNWRAPPING};
use super::patterns::Bindings;
use super::{Lowerer, model};
use crate::frontend::cpp::tree::{self, VariableId};
use crate::frontend::rust::items::attributes::of_statement;
use crate::frontend::rust::syntax::{plain_block, range_of};
use crate::library::opencv::api::is_among;
use crate::region::Refusal;

/// A part of a statement that may not run, or may run many times.
#[derive(Clone, Copy)]
pub enum Body<'e> {
    Block(&'e Block),
    Expr(&'e Expr),
}

/// What is known of the value of a body.
pub struct Branch {
    guess: Guess,
    class: Option<TypeClass>,
    /// Why it may have any destructor.
    opaque: Option<Refusal>,
}

impl<'e> Body<'e> {
    pub fn of(expr: &'e Expr) -> Self {
        plain_block(expr).map_or(Body::Expr(expr), Body::Block)
    }
}

impl Branch {
    /// That of a body without a value.
    pub const NONE: Branch = Branch {
        guess: Guess::Unknown,
        class: Some(TypeClass::Plain),
        opaque: None,
    };

    pub(super) fn or(self, other: Branch) -> Branch {
        let is_vaguer = self.guess == Guess::Unknown
            || (self.guess.is_partly_unknown() && other.guess != Guess::Unknown);
        Branch {
            guess: if is_vaguer { other.guess } else { self.guess },
            class: self
                .class
                .zip(other.class)
                .map(|(one, other)| one.max(other)),
            opaque: self.opaque.or(other.opaque),
        }
    }
}

/// The bytes of a block's statements, if it has any.
pub fn interior(block: &Block) -> Option<Range<usize>> {
    Some(range_of(block.stmts.first()?).start..range_of(block.stmts.last()?).end)
}

impl Lowerer<'_> {
    /// Lowers a block's statements. The model puts its value in `target`.
    pub(super) fn block(&mut self, block: &Block, target: Option<VariableId>) -> Branch {
        let (config, scope) = (self.names.items.config, self.at.context.scope);
        self.at.context.scope = self
            .names
            .items
            .block_scopes
            .get(&std::ptr::from_ref(block))
            .copied()
            .unwrap_or(scope);
        let is_compiled = |it: &&Stmt| config.enables(of_statement(it)) != Some(false);
        let all = Vec::from_iter(block.stmts.iter().filter(is_compiled));
        let mut value = Branch::NONE;
        for (at, stmt) in all.iter().enumerate() {
            let (range, is_last) = (range_of(stmt), at + 1 == all.len());
            let is_optional = |it: &&Stmt| self.file().has_attribute_at(range_of(it).start);
            let may_be_value = matches!(stmt, Stmt::Expr(_, None))
                || matches!(stmt, Stmt::Macro(it) if it.semi_token.is_none());
            let target = target.filter(|_| is_last && may_be_value);
            match stmt {
                Stmt::Item(_) => {}
                // Any of them may be the block's value, so nothing can stand between them.
                _ if may_be_value && !is_last && all[at + 1..].iter().all(is_optional) => {
                    let rest = range.start..range_of(all[all.len() - 1]).end;
                    value = self.tail(&rest, true, None, |this| {
                        this.unread(&rest, "a statement with an attribute")
                    });
                    break;
                }
                Stmt::Local(local) => self.local(local, &range),
                Stmt::Expr(expr, None) if is_last => value = self.last(expr, true, target),
                Stmt::Expr(expr, _) => self.expression_statement(expr, &range, is_last),
                Stmt::Macro(it) => {
                    let own = self.tail(&range, true, target, |this| match it.attrs.is_empty() {
                        true => this.macro_call(&it.mac, &range),
                        false => this.unread(&range, "a statement with an attribute"),
                    });
                    // It may declare variables.
                    if let Some(why) = own
                        .opaque
                        .clone()
                        .filter(|_| !is_last && !self.is_hygienic(&it.mac))
                    {
                        self.barrier_after(&range, why);
                        let named = self.mention_all(&range);
                        named.into_iter().for_each(|it| self.at.locals[it].forget());
                    }
                    value = if is_last && may_be_value && !self.never_returns(&it.mac) {
                        own
                    } else {
                        value
                    };
                }
            }
        }
        self.at.context.scope = scope;
        value
    }

    fn barrier_after(&mut self, statement: &Range<usize>, why: Refusal) {
        let ends = self.file().text[..statement.end].ends_with([';', '}']);
        self.wrap(statement, "", if ends { BARRIER } else { "" });
        let note = self.noted_variable();
        self.lowered.notes[note].barrier = Some(why);
    }

    /// Notes the call that an expression ends with, if it only unwraps what that gives.
    pub(super) fn note_last_call(&mut self, mut expr: &Expr) {
        let own = &mut self.at.statement;
        loop {
            let (inner, leaves) = match expr {
                Expr::Try(it) => (&*it.expr, true),
                Expr::MethodCall(it) if is_among(&it.method.to_string(), UNWRAPPING) => {
                    (&*it.receiver, true)
                }
                Expr::MethodCall(it) if is_among(&it.method.to_string(), ON_FAILURE) => {
                    (&*it.receiver, false)
                }
                _ => return own.last_call = Some(range_of(expr)),
            };
            (expr, own.fails_with_it) = (inner, own.fails_with_it || leaves);
        }
    }

    /// The whole of a statement. An attribute may stand on one that nothing is ever wrapped around.
    fn outermost(&mut self, expr: &Expr) -> Value {
        self.note_last_call(expr);
        let attributes = match expr {
            Expr::Block(it) => &it.attrs,
            Expr::If(it) if !has_let(&it.cond) => &it.attrs,
            _ => return self.value(expr),
        };
        match self.names.items.config.enables(attributes) {
            Some(true) => self.control_flow(expr, &range_of(expr)),
            _ => self.value(expr),
        }
    }

    fn expression_statement(&mut self, expr: &Expr, range: &Range<usize>, is_last: bool) {
        let (_, ended) = self.statement(range, true, |this| this.outermost(expr));
        if matches!(
            expr,
            Expr::Call(_) | Expr::MethodCall(_) | Expr::Try(_) | Expr::Assign(_)
        ) && !self.file().has_attribute_at(range.start)
        {
            let mut after = self.renew(&ended.renewed);
            if is_last && ended.defers && ended.opaque.is_none() {
                let (dead, hook) = self.discard(range.end);
                let (block, ()) =
                    self.noted_block(|this, note| this.lowered.notes[note].dead = dead);
                self.at.model.push(block);
                after += &hook;
            }
            self.wrap(range, "", after);
        }
    }

    fn tail(
        &mut self,
        range: &Range<usize>,
        is_in_block: bool,
        target: Option<VariableId>,
        lower: impl FnOnce(&mut Self) -> Value,
    ) -> Branch {
        let ((guess, class), ended) = self.statement(range, is_in_block, |this| {
            let value = lower(this);
            target.into_iter().for_each(|it| {
                this.emit(model::assign(
                    model::variable(it, &value.guess),
                    value.expr.clone(),
                ))
            });
            (value.guess, value.class)
        });
        Branch {
            guess,
            class,
            opaque: ended.opaque,
        }
    }

    /// The expression that gives a body its value.
    fn last(&mut self, expr: &Expr, is_in_block: bool, target: Option<VariableId>) -> Branch {
        let own = self.tail(&range_of(expr), is_in_block, target, |this| {
            this.outermost(expr)
        });
        match expr {
            Expr::Return(_) | Expr::Continue(_) => Branch::NONE,
            Expr::Break(it) if it.expr.is_none() => Branch::NONE,
            Expr::Macro(it) if self.never_returns(&it.mac) => Branch::NONE,
            _ => own,
        }
    }

    fn local(&mut self, local: &syn::Local, range: &Range<usize>) {
        let init = local
            .init
            .as_ref()
            .filter(|_| self.names.items.config.enables(&local.attrs) == Some(true));
        let name = match &local.pat {
            Pat::Type(it) => &*it.pat,
            it => it,
        };
        let is_simple =
            matches!(name, Pat::Ident(it) if it.by_ref.is_none() && it.subpat.is_none());
        let (mut bindings, ended) = self.statement(range, true, |this| {
            let Some(init) = init else {
                this.unread(range, "the end of a variable that gets its value later");
                let (_, mut bindings) = this.pattern(&local.pat, &Value::unknown(range), false);
                bindings.iter_mut().for_each(|it| it.0.is_unnamed = true);
                return bindings;
            };
            this.note_last_call(&init.expr);
            let value = if is_simple {
                this.value(&init.expr)
            } else {
                this.scrutinee(&init.expr)
            };
            // A temporary that it borrows lasts as long as it does.
            this.at.statement.relies_on_answers |= this.file().has_word(range, "&");
            let (condition, mut bindings) =
                this.pattern(&local.pat, &value, init.diverge.is_some());
            if let Some((_, otherwise)) = &init.diverge {
                let (block, _) = this.modelled(Body::of(otherwise), None, Vec::new());
                this.emit(branch(model::not(condition), vec![block]));
            }
            for (local, part) in &mut bindings {
                this.emit(model::assign(
                    model::variable(local.variable, &local.guess),
                    part.clone(),
                ));
                local.class = local.class.filter(|_| this.at.statement.is_proved());
                local.is_reference |= is_simple && value.borrow.is_some();
                local.starts_empty = is_simple && this.makes_empty(&init.expr);
            }
            bindings
        });
        // The statement's block in the model gives them their values.
        let block = self.at.model.pop();
        bindings
            .iter()
            .for_each(|it| self.declare(it.0.variable, None));
        self.at.model.extend(block);
        let mut after = String::new();
        for (mut local, _) in bindings.drain(..) {
            local.class = local.class.filter(|_| ended.opaque.is_none());
            after += &self.enter(local);
        }
        after += &self.renew(&ended.renewed);
        ended
            .opaque
            .into_iter()
            .for_each(|why| self.barrier_after(range, why));
        self.wrap(range, "", after);
    }

    fn makes_empty(&self, expr: &Expr) -> bool {
        matches!(expr, Expr::Call(it) if it.args.is_empty() && matches!(&*it.func, Expr::Path(it) if it.path.segments.len() > 1))
            && !self.at.statement.is_opaque()
            && !self.at.statement.nests
    }

    /// A value that a pattern takes apart. What it leaves of a temporary is dropped.
    pub(super) fn scrutinee(&mut self, expr: &Expr) -> Value {
        let mut value = self.expr(expr);
        if !matches!(value.subject, Subject::Place { .. })
            && !matches!(expr, Expr::Field(_) | Expr::Index(_) | Expr::Unary(_))
        {
            self.consume(&mut value);
        }
        value
    }

    /// Lowers a body, whose first variables are `bindings`, and adds it to the model.
    pub(super) fn body(
        &mut self,
        body: Body,
        target: Option<VariableId>,
        bindings: Bindings,
    ) -> Branch {
        let (block, value) = self.modelled(body, target, bindings);
        self.at.model.push(block);
        value
    }

    pub(super) fn modelled(
        &mut self,
        body: Body,
        target: Option<VariableId>,
        bindings: Bindings,
    ) -> (tree::Stmt, Branch) {
        let outer = self.at.locals.len();
        let (block, (value, note)) = self.noted_block(|this, note| {
            let mut prologue = String::new();
            for (mut local, value) in bindings {
                local.class = local.class.filter(|_| this.at.statement.is_proved());
                this.declare(local.variable, Some(value));
                prologue += &this.enter(local);
            }
            let value = match body {
                Body::Block(block) => this.block(block, target),
                Body::Expr(expr) => this.last(expr, false, target),
            };
            this.prologue(body, &prologue);
            (value, note)
        });
        self.at.locals.truncate(outer);
        self.at.discarded.clear();
        self.add_body(body, note);
        (block, value)
    }

    pub(super) fn valued(
        &mut self,
        target: VariableId,
        value: Branch,
        range: &Range<usize>,
    ) -> Value {
        self.taint(value.opaque);
        Value {
            subject: Subject::None,
            ..Value::new(
                model::variable(target, &value.guess),
                value.guess,
                range,
                value.class,
            )
        }
    }
}
