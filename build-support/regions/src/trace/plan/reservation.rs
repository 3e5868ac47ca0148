//! Finds the statements that may use or free memory after they have deferred a call.

use std::collections::BTreeSet;

use freia_templates::opencv::SMALLEST_BORROWED;

use super::Reservation;
use super::effects::{Change, Effects};
use crate::frontend::cpp::tree::{Expr, ExprKind, Origin, Stmt, StmtKind, Ty, Unit};
use crate::library::opencv::api::{self, Meaning, without_casts};

pub fn reservation(unit: &Unit, stmt: &Stmt, effects: &Effects) -> Option<Reservation> {
    let has = |wanted: fn(&Change) -> bool| effects.changes.iter().any(|(_, it)| wanted(it));
    let ends_closed = has(|it| matches!(it, Change::Flush(_)));
    // An `InputArray` is enough to borrow the memory of any other owner than an image.
    let is_borrowed = |owner: &Expr| !api::holds_images(&owner.ty) || may_borrow(unit, stmt);
    match () {
        _ if !effects.defers || all_are_measured(effects) => None,
        _ if !ends_closed && temporary_owners(stmt).into_iter().any(is_borrowed) => {
            Some(Reservation::Borrowed)
        }
        _ => has(|it| matches!(it, Change::Touch)).then_some(Reservation::Touched),
    }
}

/// Whether its one call is a measure, but for those in that one's operands. None waits after it.
fn all_are_measured(effects: &Effects) -> bool {
    let mut calls = (effects.changes.iter()).filter(|(_, it)| it.may_defer());
    let mut measured = None;
    calls.all(|(expr, change)| {
        let is_inside = measured.is_some_and(|it: &Expr| it.span.contains(expr.span));
        let is_measure = matches!(change, Change::Defer(row) if row.is_measure);
        measured = measured
            .filter(|_| is_inside)
            .or(is_measure.then_some(expr));
        is_measure || is_inside && !matches!(change, Change::Nest(_))
    })
}

/// Whether it, or a function that it calls, may make a header of memory that it has a pointer to.
fn may_borrow(unit: &Unit, stmt: &Stmt) -> bool {
    let (mut pending, mut seen, mut found) = (stmt.expressions(), BTreeSet::new(), false);
    while let Some(expr) = pending.pop() {
        pending.extend(expr.children());
        let Some(call) = expr.call() else {
            found |= matches!(expr.kind, ExprKind::Opaque(..));
            continue;
        };
        match call.function.map(|it| (it, &unit[it].body)) {
            Some((id, Ok(body))) if seen.insert(id) => {
                body.walk(&mut |it| pending.extend(it.expressions()))
            }
            Some((_, Ok(_))) => {}
            _ if call.callee.origin == Origin::Library => {
                found |= api::is_image(&expr.ty) && call.operands().any(|it| it.ty == Ty::Pointer)
            }
            _ => found |= matches!(api::meaning(call, &expr.ty), Meaning::Unknown),
        }
    }
    found
}

/// Its temporaries that may be the last owners of some memory.
fn temporary_owners(stmt: &Stmt) -> Vec<&Expr> {
    let mut found = Vec::new();
    for expr in stmt.expressions() {
        let kept = kept_value(stmt, without_casts(expr));
        expr.walk(&mut |it| {
            let is_owner = api::owns_memory(&it.ty) || it.ty.bytes() > SMALLEST_BORROWED;
            let is_kept = kept.is_some_and(|kept| kept.span == it.span);
            let is_cast = matches!(it.kind, ExprKind::Cast(_));
            if it.is_temporary() && is_owner && !is_cast && !is_kept && !holds_nothing_new(it) {
                found.push(it);
            }
        });
    }
    found
}

/// The value that a statement gives to a variable or to its caller.
fn kept_value<'a>(stmt: &Stmt, expr: &'a Expr) -> Option<&'a Expr> {
    match (&stmt.kind, expr.call()) {
        (StmtKind::Declare(_) | StmtKind::Return(_), _) => Some(expr),
        (_, Some(call)) if api::name_parts(call).1 == "operator=" => call.arguments.first(),
        _ => None,
    }
}

/// An empty image, another header of one, or a string of some literal text.
fn holds_nothing_new(expr: &Expr) -> bool {
    expr.call().is_some_and(|call| {
        let first = call.operands().next().map(without_casts);
        match api::meaning(call, &expr.ty) {
            Meaning::Inert => first.is_none_or(|it| api::is_image(&it.ty)),
            Meaning::Frees => first.is_some_and(|it| {
                matches!(it.kind, ExprKind::Literal) && matches!(it.ty, Ty::Array(..))
            }),
            _ => false,
        }
    })
}
