//! Statements and blocks.

use std::ops::Range;

use super::Lowerer;
use super::statements::{BlockValue, NO_VALUE, UNKNOWN_VALUE, as_statement};
use crate::frontend::rust::SiteKind;
use crate::frontend::rust::builder::TypedExpr;
use crate::frontend::rust::items::attributes;
use crate::frontend::rust::state::Hint;
use crate::frontend::rust::syntax::{plain_block, range_of};
use crate::frontend::rust::types::{RustType, TypeVarKind};
use crate::ir::StmtKind;

/// What becomes of a statement's value.
#[derive(Clone, Copy, PartialEq)]
enum ValueUse {
    Discarded,
    /// It is the value of its block.
    Tail,
    /// It is the value of its block only if a `cfg` leaves out the statements after it.
    MaybeTail,
}

impl Lowerer<'_> {
    pub fn block(&mut self, block: &syn::Block) -> TypedExpr {
        self.block_expr(|this| this.stmts(block))
    }

    /// Wraps an expression in a block, so that it can be a region where it stands.
    pub fn in_place(&mut self, expr: &syn::Expr) -> TypedExpr {
        match plain_block(expr) {
            Some(_) => self.expr(expr),
            None => self.block_expr(|this| this.body(expr)),
        }
    }

    /// Emits the body of a closure or of an arm of a `match`.
    pub fn body(&mut self, body: &syn::Expr) -> BlockValue {
        match plain_block(body) {
            Some(block) => self.stmts(block),
            None => self.tail(range_of(body), |this| this.whole_expr(body)),
        }
    }

    /// Emits the statements of a block into the current one.
    pub fn stmts(&mut self, block: &syn::Block) -> BlockValue {
        let own_scope = self.items.block_scopes.get(&std::ptr::from_ref(block));
        let outer = self
            .env
            .set_scope(own_scope.map_or(self.env.context().scope, |it| *it));
        let config = self.items.config;
        let is_compiled = |stmt| config.enables(attributes::of_statement(stmt));
        // The value comes from the last statement that is compiled: this one or any later one.
        let is_certain = |stmt| is_compiled(stmt) == Some(true);
        let last_certain = block.stmts.iter().rposition(is_certain).unwrap_or(0);
        let mut value = NO_VALUE;
        for (at, stmt) in block.stmts.iter().enumerate() {
            let lacks_semicolon = match stmt {
                _ if is_compiled(stmt) == Some(false) => continue,
                syn::Stmt::Expr(_, semicolon) => semicolon.is_none(),
                syn::Stmt::Macro(it) => it.semi_token.is_none(),
                _ => false,
            };
            let value_use = match lacks_semicolon && at >= last_certain {
                true if at + 1 == block.stmts.len() => ValueUse::Tail,
                true => ValueUse::MaybeTail,
                false => ValueUse::Discarded,
            };
            value = self.stmt(stmt, value_use).unwrap_or(value);
        }
        self.env.set_scope(outer);
        value
    }

    /// Returns the block's value, if this statement decides it.
    fn stmt(&mut self, stmt: &syn::Stmt, value_use: ValueUse) -> Option<BlockValue> {
        let (range, attributes) = (range_of(stmt), attributes::of_statement(stmt));
        let is_harmless = |it| attributes::is_harmless(it, stmt);
        let is_understood =
            attributes.iter().all(is_harmless) && self.items.config.enables(attributes).is_some();
        let what = match stmt {
            syn::Stmt::Item(_) if self.statements.is_at_block_start() => return None,
            // A region must not enclose it, or later code could not name it.
            syn::Stmt::Item(_) => "an item",
            syn::Stmt::Expr(expr, _) => {
                self.hoist(expr, range.start);
                return self.expr_stmt(range, value_use, |this| {
                    match is_understood && !attributes.is_empty() {
                        true => this.expr_ignoring_attributes(expr, range_of(expr)),
                        false => this.whole_expr(expr),
                    }
                });
            }
            _ if !is_understood => "a statement with an attribute",
            syn::Stmt::Local(local) => {
                self.local(local, range);
                return None;
            }
            syn::Stmt::Macro(it)
                if self.standard_macro(&it.mac).is_some()
                    || self.items.survey.level_test(&it.mac).is_some() =>
            {
                self.hoist_from_macro(&it.mac, range.start);
                return self.expr_stmt(range, value_use, |this| this.macro_call(&it.mac));
            }
            syn::Stmt::Macro(_) => "a macro",
        };
        self.at(range, |this| this.opaque_stmt(stmt, what));
        (value_use != ValueUse::Discarded).then_some(UNKNOWN_VALUE)
    }

    /// As `stmt`, for the expression that `lower` returns.
    fn expr_stmt(
        &mut self,
        range: Range<usize>,
        value_use: ValueUse,
        lower: impl FnOnce(&mut Self) -> TypedExpr,
    ) -> Option<BlockValue> {
        if value_use == ValueUse::Tail {
            return Some(self.tail(range, lower));
        }
        self.at(range, |this| {
            let (start, mut value) = (this.points.start(), lower(this));
            let may_be_tail = value_use == ValueUse::MaybeTail;
            if may_be_tail {
                value = this.ir().unknown("a value before a `cfg`", vec![value]);
            }
            let TypedExpr { expr, ty } = this.ir().value(value);
            this.emit_site(start, as_statement(expr), SiteKind::Statement);
            (may_be_tail || ty == RustType::Never).then_some((ty, None))
        })
    }

    fn local(&mut self, local: &syn::Local, range: Range<usize>) {
        let (pattern, ty) = match &local.pat {
            syn::Pat::Type(typed) => (&*typed.pat, Some(self.types().lower_type(&typed.ty))),
            pattern => (pattern, None),
        };
        let Some(init) = &local.init else {
            return self.at(range, |this| {
                let (start, ty) = (this.points.start(), ty.unwrap_or(RustType::Other));
                let value = this
                    .ir()
                    .opaque("a variable without a first value", vec![], ty);
                let vars = this.bind_pattern(pattern, value);
                for &var in &vars {
                    this.variables.set_constant(var, false);
                    this.borrows.note_uninitialised(var);
                }
                this.emit(start, StmtKind::Declare(vars));
            });
        };
        self.hoist(&init.expr, range.start);
        if let Some((_, otherwise)) = &init.diverge
            && self.hints.has(&*init.expr, Hint::HasPayload)
            && ty.is_none()
        {
            return self.at(range, |this| this.let_else(pattern, &init.expr, otherwise));
        }
        self.at(range, |this| {
            let (start, first_use) = (this.points.start(), this.borrows.use_count());
            let mut value = this.whole_expr(&init.expr);
            if let Some((_, otherwise)) = &init.diverge {
                this.note_if_payload(&init.expr, &value);
                let otherwise = this.expr(otherwise);
                value = this.ir().unknown("`let … else`", vec![value, otherwise]);
            }
            let held = || Box::new(this.inference.variable(local, TypeVarKind::Payload));
            if let Some(ty) = ty.or(value.is_none().then(held).map(RustType::Optional)) {
                value = this.ir().coerce(value, &ty);
            }
            let vars = this.bind_pattern(pattern, value);
            if let (syn::Expr::Closure(closure), &[var]) = (&*init.expr, &vars[..]) {
                this.note_closure(var, closure, first_use);
            }
            this.end_bindings(&vars, first_use);
            this.emit_site(start, StmtKind::Declare(vars), SiteKind::Statement);
        });
    }
}
