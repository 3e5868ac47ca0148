//! What attributes do to the items and statements that they stand on.

use syn::{Attribute, Expr, Stmt};

use crate::frontend::rust::syntax::lists;

fn name(attribute: &Attribute) -> String {
    let last = attribute.path().segments.last();
    last.map(|it| it.ident.to_string()).unwrap_or_default()
}

pub fn is_mark(attribute: &Attribute) -> bool {
    match &*name(attribute) {
        "cfg_attr" => lists(attribute, "accelerate"),
        name => name == "accelerate",
    }
}

/// Whether a region may hold a statement that has it.
pub fn is_harmless(attribute: &Attribute, stmt: &Stmt) -> bool {
    match &*name(attribute) {
        // A region declares its variables again, outside the attribute's reach.
        "allow" | "expect" => !matches!(stmt, Stmt::Local(_)) || lists(attribute, "clippy"),
        name => matches!(name, "cfg" | "doc" | "skip"),
    }
}

/// Those that are sure to stand on the whole statement.
pub fn of_statement(stmt: &Stmt) -> &[Attribute] {
    let expr = match stmt {
        Stmt::Local(it) => return &it.attrs,
        Stmt::Macro(it) => return &it.attrs,
        Stmt::Item(_) => return &[],
        Stmt::Expr(expr, _) => expr,
    };
    match expr {
        Expr::Block(it) => &it.attrs,
        Expr::Call(it) => &it.attrs,
        Expr::ForLoop(it) => &it.attrs,
        Expr::If(it) => &it.attrs,
        Expr::Loop(it) => &it.attrs,
        Expr::Match(it) => &it.attrs,
        Expr::MethodCall(it) => &it.attrs,
        Expr::Return(it) => &it.attrs,
        Expr::Try(it) => &it.attrs,
        Expr::While(it) => &it.attrs,
        _ => &[],
    }
}
