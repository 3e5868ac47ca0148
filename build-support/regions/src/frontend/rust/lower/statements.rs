//! Collects statements into blocks, and records where code can be inserted around them.
//!
//! A statement is built by taking a point with `points.start()`, lowering its expressions, and
//! passing both to [`Lowerer::emit`].

use std::collections::BTreeMap;
use std::ops::Range;

use super::Lowerer;
use crate::frontend::rust::builder::TypedExpr;
use crate::frontend::rust::types::{RustType, UNIT};
use crate::frontend::rust::{BodySource, InsertionSite, LoweredCrate, SiteKind};
use crate::ir::{Block, Expr, ExprKind, Stmt, StmtKind, Ty, VarId};
use freia_graph::Span;

/// The type of a block, and the variable that holds its value if it has one.
pub type BlockValue = (RustType, Option<VarId>);

pub const NO_VALUE: BlockValue = (UNIT, None);
pub const DIVERGES: BlockValue = (RustType::Never, None);
pub const UNKNOWN_VALUE: BlockValue = (RustType::Other, None);

#[derive(Default)]
pub struct StatementBuilder {
    /// The statements so far of the innermost block.
    current: Vec<Stmt>,
    sites: BTreeMap<usize, InsertionSite>,
    bodies: Vec<BodySource>,
    prints: Vec<Span>,
    inlined: Vec<Span>,
}

impl StatementBuilder {
    pub fn is_at_block_start(&self) -> bool {
        self.current.is_empty()
    }

    /// Keeps code from being inserted around the last statement.
    pub fn remove_last_site(&mut self) {
        if let Some(last) = self.current.last() {
            self.sites.remove(&last.span.start);
        }
    }

    pub fn note_body(&mut self, body: BodySource) {
        self.bodies.push(body);
    }

    pub fn note_print(&mut self, span: Span) {
        self.prints.push(span);
    }

    pub fn note_inlined_closure(&mut self, span: Span) {
        self.inlined.push(span);
    }

    pub fn finish(self, lowered: &mut LoweredCrate) {
        (lowered.sites, lowered.bodies) = (self.sites, self.bodies);
        (lowered.prints, lowered.inlined) = (self.prints, self.inlined);
    }
}

fn stmt(kind: StmtKind, span: Span) -> Stmt {
    let directed = false;
    Stmt {
        kind,
        span,
        directed,
    }
}

fn block(stmts: Vec<Stmt>, span: Span) -> Block {
    let braced = true;
    Block {
        stmts,
        span,
        braced,
    }
}

/// An expression as a statement. Blocks and branches become the IR's own, which may hold jumps.
pub fn as_statement(expr: Expr) -> StmtKind {
    let as_block = |side: Expr| match (side.span, side) {
        (
            _,
            Expr {
                kind: ExprKind::Block(it),
                ..
            },
        ) => it,
        (span, side) => block(vec![stmt(as_statement(side), span)], span),
    };
    match expr.kind {
        ExprKind::Block(it) if expr.ty == Ty::Void => StmtKind::Block(it),
        ExprKind::Choose(three)
            if expr.ty == Ty::Void && matches!(three[1].kind, ExprKind::Block(_)) =>
        {
            let [test, then, otherwise] = *three;
            StmtKind::If {
                test,
                then: as_block(then),
                otherwise: Some(as_block(otherwise)),
            }
        }
        _ => StmtKind::Expr(expr),
    }
}

impl Lowerer<'_> {
    /// Ends a statement that started at the point `start`. What it declares is in scope from there.
    pub fn end_statement(&mut self, start: usize, kind: StmtKind) -> Stmt {
        let span = self.points.span_from(start);
        if let StmtKind::Declare(vars) = &kind {
            self.variables.open_scopes(vars, span.end);
        }
        stmt(kind, span)
    }

    pub fn push(&mut self, stmt: Stmt) {
        self.statements.current.push(stmt);
    }

    /// Ends a statement that no region can start or end with, and adds it to the current block.
    pub fn emit(&mut self, start: usize, kind: StmtKind) {
        let stmt = self.end_statement(start, kind);
        self.push(stmt);
    }

    /// The same, for the expression that `lower` returns.
    pub fn emit_expr(&mut self, lower: impl FnOnce(&mut Self) -> TypedExpr) {
        let (start, value) = (self.points.start(), lower(self));
        self.emit(start, StmtKind::Expr(value.expr));
    }

    /// As `emit`, for a statement that stands for the current node and may bound a region.
    pub fn emit_site(&mut self, start: usize, stmt: StmtKind, kind: SiteKind) {
        self.emit_last_of_site(start, start, stmt, kind);
    }

    /// The same for the last of several such statements, which began at the point `first`.
    pub fn emit_last_of_site(
        &mut self,
        first: usize,
        start: usize,
        stmt: StmtKind,
        kind: SiteKind,
    ) {
        let stmt = self.end_statement(start, stmt);
        if !self.env.is_inlined() {
            let site = InsertionSite {
                span: Span {
                    start: first,
                    ..stmt.span
                },
                range: self.points.current().1,
                kind,
                scopes: self.env.scopes().collect(),
            };
            self.statements.sites.insert(first, site);
        }
        self.push(stmt);
    }

    /// Runs `lower` on code whose text cannot take insertions.
    pub fn without_sites<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.points.next();
        let lowered = lower(self);
        self.statements.sites.split_off(&first);
        lowered
    }

    /// A block of the statements that `lower` emits, which is also the scope of their variables.
    pub fn scope(&mut self, lower: impl FnOnce(&mut Self)) -> Block {
        let (start, outer_names) = (self.points.start(), self.variables.in_scope().len());
        let outer = std::mem::take(&mut self.statements.current);
        lower(self);
        let scopes_end = self.points.span_from(start).end;
        self.variables.close_scopes(outer_names, scopes_end);
        let stmts = std::mem::replace(&mut self.statements.current, outer);
        block(stmts, self.points.span_from(start))
    }

    /// The same as an expression, with the value that `lower` returns.
    pub fn block_expr(&mut self, lower: impl FnOnce(&mut Self) -> BlockValue) -> TypedExpr {
        let mut ty = UNIT;
        let block = self.scope(|this| {
            let var;
            (ty, var) = lower(this);
            if let Some(var) = var {
                this.emit_expr(|this| this.load_variable(var));
            }
        });
        self.ir().node(ExprKind::Block(block), ty)
    }

    /// `()`
    pub fn unit(&mut self) -> TypedExpr {
        self.block_expr(|_| NO_VALUE)
    }

    pub fn load_variable(&mut self, var: VarId) -> TypedExpr {
        let place = self.ir().variable(var);
        self.ir().load(place)
    }

    /// Emits the last statement of a block, which computes its value from the text in `range`.
    pub fn tail(
        &mut self,
        range: Range<usize>,
        lower: impl FnOnce(&mut Self) -> TypedExpr,
    ) -> BlockValue {
        self.at(range, |this| {
            let (start, value) = (this.points.start(), lower(this));
            let TypedExpr { expr, ty } = this.ir().value(value);
            let (success, inner) = match this.inference.resolved(&ty) {
                RustType::Fallible(inner, success) => (Some(success), *inner),
                ty => (None, ty),
            };
            let (stmt, var) = if expr.ty == Ty::Void {
                (as_statement(expr), None)
            } else {
                let name = this.variables.fresh_name();
                let var = this.ir().new_variable(name, ty.clone(), Some(expr));
                let can_leave = this.types().can_leave_region(&inner);
                this.variables.set_read_only(var, !can_leave);
                (StmtKind::Declare(vec![var]), Some(var))
            };
            this.emit_site(start, stmt, SiteKind::Value { var, success });
            (ty, var)
        })
    }
}
