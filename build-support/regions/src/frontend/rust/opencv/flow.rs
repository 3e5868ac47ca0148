//! Blocks, branches and loops.

use std::ops::Range;

use syn::{BinOp, Block, Expr, Pat, Stmt};

use super::expr::{Subject, Value};
use super::guess::{BOOL, Guess, INTEGER, TypeClass};
use super::hooks::BARRIER;
use super::methods::{ON_FAILURE, UNWRAPPING};
use super::patterns::Bindings;
use super::{Lowerer, model};
use crate::frontend::cpp::tree::{self, ExprKind, StmtKind, VariableId};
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
    const NONE: Branch = Branch {
        guess: Guess::Unknown,
        class: Some(TypeClass::Plain),
        opaque: None,
    };

    fn or(self, other: Branch) -> Branch {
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

fn conjuncts(expr: &Expr) -> Vec<&Expr> {
    match expr {
        Expr::Binary(it) if matches!(it.op, BinOp::And(_)) => {
            [conjuncts(&it.left), conjuncts(&it.right)].concat()
        }
        _ => vec![expr],
    }
}

fn has_let(condition: &Expr) -> bool {
    conjuncts(condition)
        .iter()
        .any(|it| matches!(it, Expr::Let(_)))
}

fn branch(condition: tree::Expr, branches: Vec<tree::Stmt>) -> StmtKind {
    StmtKind::If {
        header: Vec::new(),
        condition,
        branches,
    }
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
                        self.at
                            .locals
                            .iter_mut()
                            .for_each(super::locals::Local::hide);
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
    fn note_last_call(&mut self, mut expr: &Expr) {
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
            if is_last && ended.defers {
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
            let mut value = if is_simple {
                this.value(&init.expr)
            } else {
                this.scrutinee(&init.expr)
            };
            if is_simple && value.guess.is_plain() && !matches!(value.subject, Subject::None) {
                this.demand(&mut value, TypeClass::Plain, "the destructor of this");
            }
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
                this.at.statement.relies_on_answers |= local.class.is_some();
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
    fn scrutinee(&mut self, expr: &Expr) -> Value {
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

    fn modelled(
        &mut self,
        body: Body,
        target: Option<VariableId>,
        bindings: Bindings,
    ) -> (tree::Stmt, Branch) {
        let outer = self.at.locals.len();
        let (block, (value, note)) = self.noted_block(|this, note| {
            let mut prologue = String::new();
            for (mut local, value) in bindings {
                local.class = local.class.filter(|_| !this.at.statement.is_opaque());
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

    /// A `bool` whose temporaries end with it.
    fn test(&mut self, expr: &Expr) -> tree::Expr {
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

    fn unread_guard(&mut self, guard: &Expr) -> tree::Expr {
        self.unread(&range_of(guard), "a guard with a `let`");
        for conjunct in conjuncts(guard) {
            if let Expr::Let(it) = conjunct {
                self.bind_unknown(&it.pat, &Guess::Unknown);
            }
        }
        model::unknown(&BOOL)
    }

    /// A loop, or a block with a label.
    fn repetition(&mut self, expr: &Expr, range: &Range<usize>) -> Value {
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
        for local in self.mention_all(&range_of(condition), false) {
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

enum Iteration {
    /// The counter, and whether it is still in its range.
    Count(tree::Expr, tree::Expr),
    /// A list, and what each iteration gets of it.
    Items(tree::Expr, Guess),
}
