//! Statements and blocks.

use std::ops::Range;

use super::attributes;
use super::infer::{Type, UNIT};
use super::term::{Term, range_of};
use super::{Lowerer, Site, SiteKind};
use crate::ir::{Block, Expr, ExprKind, Stmt, StmtKind, Ty, VarId};

/// How the names of variables start that the user has not written.
pub(super) const INSERTED_NAME: &str = "__freia_value";

/// What becomes of a statement's value.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Discarded,
    /// It is the value of its block.
    Tail,
    /// It is that if a `cfg` leaves out what follows.
    Unsure,
}

/// An expression as a statement, in which jumps can be followed.
pub(super) fn statement(expr: Expr) -> StmtKind {
    let block = |side: Expr| match side.kind {
        ExprKind::Block(block) => block,
        _ => {
            let span = side.span;
            let stmts = vec![Stmt {
                kind: statement(side),
                span,
                directed: false,
            }];
            Block {
                stmts,
                span,
                braced: true,
            }
        }
    };
    match expr.kind {
        ExprKind::Block(block) if expr.ty == Ty::Void => StmtKind::Block(block),
        ExprKind::Choose(three)
            if expr.ty == Ty::Void && matches!(three[1].kind, ExprKind::Block(_)) =>
        {
            let [test, then, otherwise] = *three;
            StmtKind::If {
                test,
                then: block(then),
                otherwise: Some(block(otherwise)),
            }
        }
        _ => StmtKind::Expr(expr),
    }
}

impl Lowerer<'_> {
    /// A statement that a region may start or end with, if `lower` says what it stands for.
    pub fn site(
        &mut self,
        range: Range<usize>,
        lower: impl FnOnce(&mut Self) -> (StmtKind, Option<SiteKind>),
    ) -> Stmt {
        let mut site = None;
        let stmt = self.at(range.clone(), |this| {
            this.synthetic(|this| {
                let kind;
                (kind, site) = lower(this);
                kind
            })
        });
        if let Some(kind) = site.filter(|_| self.quoting == 0) {
            self.lowered.sites.insert(
                stmt.span.start,
                Site {
                    span: stmt.span,
                    range,
                    kind,
                    scopes: self.items.lexical_scopes(self.context.scope).collect(),
                },
            );
        }
        stmt
    }

    /// Runs `lower` on code whose text cannot take insertions.
    pub fn without_sites<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.lowered.positions.len();
        let lowered = lower(self);
        self.lowered.sites.split_off(&first);
        lowered
    }

    /// Adds the statement that computes a block's value. Gives the value's type, and its variable.
    pub fn tail(
        &mut self,
        range: Range<usize>,
        stmts: &mut Vec<Stmt>,
        lower: impl FnOnce(&mut Self) -> Term,
    ) -> (Type, Option<VarId>) {
        let mut result = (UNIT, None);
        stmts.push(self.site(range, |this| {
            let term = lower(this);
            let term = this.value(term);
            result.0 = term.ty.clone();
            let (success, ty) = match this.type_of(&term) {
                Type::Fallible(inner, success) => (Some(success), *inner),
                ty => (None, ty),
            };
            if term.expr.ty == Ty::Void {
                return (
                    statement(term.expr),
                    Some(SiteKind::Value { var: None, success }),
                );
            }
            let var = this.new_variable(this.next_name(), term.ty, Some(term.expr));
            this.lowered.program.variables[var.0].read_only = !ty.is_plain();
            this.open_scopes(&[var]);
            result.1 = Some(var);
            (
                StmtKind::Declare(vec![var]),
                Some(SiteKind::Value {
                    var: result.1,
                    success,
                }),
            )
        }));
        result
    }

    /// A name for the next variable, which no user writes.
    pub fn next_name(&self) -> String {
        format!("{INSERTED_NAME}{}", self.lowered.locals.len())
    }

    /// A block whose value is that of the variable that `lower` gives, if it gives one.
    pub fn valued(
        &mut self,
        lower: impl FnOnce(&mut Self, &mut Vec<Stmt>) -> (Type, Option<VarId>),
    ) -> Term {
        let mut ty = UNIT;
        let block = self.scoped(|this| {
            let (mut stmts, var);
            stmts = Vec::new();
            (ty, var) = lower(this, &mut stmts);
            stmts.extend(var.map(|var| this.synthetic(|this| StmtKind::Expr(this.loaded(var)))));
            stmts
        });
        self.term(ExprKind::Block(block), ty)
    }

    fn loaded(&mut self, var: VarId) -> Expr {
        let place = self.variable(var);
        self.load(place).expr
    }

    /// An expression that can be a region where it stands.
    pub fn in_place(&mut self, expr: &syn::Expr) -> Term {
        match expr {
            syn::Expr::Block(it) if it.attrs.is_empty() && it.label.is_none() => self.expr(expr),
            _ => self.valued(|this, stmts| {
                this.tail(range_of(expr), stmts, |this| this.whole_expr(expr))
            }),
        }
    }

    pub fn block(&mut self, block: &syn::Block) -> Term {
        self.valued(|this, stmts| this.statements(block, stmts))
    }

    pub fn function_body(&mut self, block: &syn::Block, mut stmts: Vec<Stmt>) -> Block {
        self.scoped(|this| {
            let (ty, var) = this.statements(block, &mut stmts);
            let result = this.result.clone().unwrap_or(Type::Other);
            this.is_local |= !this.returns(&ty, &result);
            stmts.extend(
                var.map(|var| this.synthetic(|this| StmtKind::Return(Some(this.loaded(var))))),
            );
            stmts
        })
    }

    /// Whether a value of type `ty` can stand for a function's result as it is.
    pub fn returns(&mut self, ty: &Type, result: &Type) -> bool {
        !self.inference.is_open_guess(ty) && self.inference.unify(ty, result)
    }

    pub fn statements(
        &mut self,
        block: &syn::Block,
        stmts: &mut Vec<Stmt>,
    ) -> (Type, Option<VarId>) {
        let outer = self.context.scope;
        self.context.scope = *self
            .items
            .block_scopes
            .get(&std::ptr::from_ref(block))
            .unwrap_or(&outer);
        let config = self.items.config;
        let is_compiled = |stmt| config.enables(attributes::of_statement(stmt));
        // The value comes from the last statement that is compiled, which may be any from here on.
        let is_sure = |stmt| is_compiled(stmt) == Some(true);
        let last_sure = block.stmts.iter().rposition(is_sure).unwrap_or(0);
        let mut result = (UNIT, None);
        for (at, stmt) in block.stmts.iter().enumerate() {
            if is_compiled(stmt) == Some(false) {
                continue;
            }
            let is_open = match stmt {
                syn::Stmt::Expr(_, semicolon) => semicolon.is_none(),
                syn::Stmt::Macro(it) => it.semi_token.is_none(),
                _ => false,
            };
            let ending = match is_open && at >= last_sure {
                true if at + 1 == block.stmts.len() => Ending::Tail,
                true => Ending::Unsure,
                false => Ending::Discarded,
            };
            result = self.one_statement(stmt, ending, stmts).unwrap_or(result);
        }
        self.context.scope = outer;
        result
    }

    /// Gives the block's type and the variable with its value, if the statement decides those.
    fn one_statement(
        &mut self,
        stmt: &syn::Stmt,
        ending: Ending,
        stmts: &mut Vec<Stmt>,
    ) -> Option<(Type, Option<VarId>)> {
        let (range, attributes) = (range_of(stmt), attributes::of_statement(stmt));
        let is_plain = attributes
            .iter()
            .all(|it| attributes::is_harmless(it, stmt))
            && self.items.config.enables(attributes).is_some();
        if is_plain && !attributes.is_empty() {
            self.excused = Some(range.start);
        }
        let what = match stmt {
            syn::Stmt::Item(_) if stmts.is_empty() => return None,
            // It would be out of reach if a region took it into its own braces.
            syn::Stmt::Item(_) => "an item",
            syn::Stmt::Expr(expr, _) => {
                self.hoist(expr, range.start, stmts);
                return self.evaluated(range, ending, stmts, |this| this.whole_expr(expr));
            }
            _ if !is_plain => "a statement with an attribute",
            syn::Stmt::Local(local) => {
                self.local(local, range, stmts);
                return None;
            }
            syn::Stmt::Macro(it) if self.standard_macro(&it.mac).is_some() => {
                self.hoist_from_macro(&it.mac, range.start, stmts);
                return self.evaluated(range, ending, stmts, |this| this.invocation(&it.mac));
            }
            syn::Stmt::Macro(_) => "a macro",
        };
        stmts.push(self.unread(stmt, range, what));
        (ending != Ending::Discarded).then_some((Type::Other, None))
    }

    /// As `one_statement`, for one that is the expression that `lower` gives.
    fn evaluated(
        &mut self,
        range: Range<usize>,
        ending: Ending,
        stmts: &mut Vec<Stmt>,
        lower: impl FnOnce(&mut Self) -> Term,
    ) -> Option<(Type, Option<VarId>)> {
        if ending == Ending::Tail {
            return Some(self.tail(range, stmts, lower));
        }
        let mut ty = None;
        stmts.push(self.site(range, |this| {
            let mut term = lower(this);
            if ending == Ending::Unsure {
                term = this.opaque("a value before a `cfg`", vec![term], Type::Other);
            }
            if term.ty == Type::Never || ending == Ending::Unsure {
                ty = Some(term.ty.clone());
            }
            (statement(this.value(term).expr), Some(SiteKind::Statement))
        }));
        ty.map(|ty| (ty, None))
    }

    fn local(&mut self, local: &syn::Local, range: Range<usize>, stmts: &mut Vec<Stmt>) {
        let (pattern, written) = match &local.pat {
            syn::Pat::Type(typed) => (&*typed.pat, Some(self.written(&typed.ty))),
            pattern => (pattern, None),
        };
        let Some(init) = &local.init else {
            return stmts.push(self.site(range, |this| {
                let unset = this.opaque(
                    "a variable without a first value",
                    vec![],
                    written.unwrap_or(Type::Other),
                );
                let vars = this.bind_pattern(pattern, unset);
                for var in &vars {
                    this.lowered.program.variables[var.0].constant = false;
                    this.lowered.locals[var.0].unset = true;
                }
                this.open_scopes(&vars);
                (StmtKind::Declare(vars), None)
            }));
        };
        self.hoist(&init.expr, range.start, stmts);
        stmts.push(self.site(range, |this| {
            let first_mention = this.lowered.mentions.len();
            let mut value = this.whole_expr(&init.expr);
            if let Some((_, otherwise)) = &init.diverge {
                let otherwise = this.expr(otherwise);
                value = this.opaque("`let … else`", vec![value, otherwise], Type::Other);
            }
            if let Some(ty) = written {
                value = this.coerced(value, &ty);
            }
            let vars = this.bind_pattern(pattern, value);
            if let (syn::Expr::Closure(closure), &[var]) = (&*init.expr, &vars[..]) {
                this.note_closure(var, closure, first_mention);
            }
            this.introduce(&vars, first_mention);
            (StmtKind::Declare(vars), Some(SiteKind::Statement))
        }));
    }
}
