//! Recognises mid-test loops, such as `loop { …; if next == image { break } image = next }`.
//!
//! Where images are values, the rest of the body can run even in the last iteration. The loop of the
//! graph then also carries what each variable held at the `break`, and ends with that. Whatever else
//! stands in the `if`, such as the value of the `break` or of a `return`, is evaluated after the loop.

use super::scope::EntryScope;
use crate::ir::{Block, Callee, Expr, Jump, Loop, Part, Stmt, StmtKind};

pub(super) struct MidTestLoop<'l> {
    pub before: &'l [Stmt],
    /// Leaves the loop if it holds.
    pub test: &'l Expr,
    /// Runs if it holds, and ends in the jump.
    pub exit: &'l Block,
    pub after: &'l [Stmt],
}

impl<'l> MidTestLoop<'l> {
    pub fn of(scope: EntryScope, looped: &'l Loop) -> Option<Self> {
        if !scope.language.images_are_values {
            return None;
        }
        let stmts = &looped.body.stmts;
        let exit = |(at, stmt): (usize, &'l Stmt)| match &stmt.kind {
            StmtKind::If {
                test,
                then,
                otherwise,
            } if otherwise.iter().all(|it| it.stmts.is_empty()) => match then.last_statement()? {
                StmtKind::Jump(Jump::Break) => Some((at, test, then)),
                StmtKind::Return(_) if looped.test.is_none() => Some((at, test, then)),
                _ => None,
            },
            _ => None,
        };
        let (at, test, exit) = stmts.iter().enumerate().find_map(exit)?;
        let (before, after) = (&stmts[..at], &stmts[at + 1..]);
        let any = |stmts: &[Stmt], test: fn(Part) -> bool| {
            scope.program.walk(stmts.iter().map(Part::Stmt)).any(test)
        };
        let jumps = |it: Part| matches!(kind(it), Some(StmtKind::Jump(_) | StmtKind::Return(_)));
        let continues = |it: Part| matches!(kind(it), Some(StmtKind::Jump(Jump::Continue)));
        // What the program would have skipped must be sure to end.
        let may_loop = |it: Part| {
            matches!(kind(it), Some(StmtKind::Loop(_)))
                || matches!(it.callee(), Some(Callee::Function(_)))
        };
        let is_straight = !any(before, jumps) && !any(after, jumps) && !any(after, may_loop);
        (is_straight && !any(&exit.stmts, continues)).then_some(MidTestLoop {
            before,
            test,
            exit,
            after,
        })
    }
}

fn kind(part: Part<'_>) -> Option<&StmtKind> {
    match part {
        Part::Stmt(stmt) => Some(&stmt.kind),
        Part::Expr(_) => None,
    }
}
