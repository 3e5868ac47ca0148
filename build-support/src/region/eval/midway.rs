//! Loops that are left in the middle, as `loop { …; if next == image { break } image = next }` is.
//!
//! Where images are values, the rest of the body can run even in the last iteration. The loop then
//! also carries what each variable held at the `break`, and ends with that.

use std::collections::BTreeMap;

use super::{Evaluator, Outcome};
use crate::graph::{Id, Int, Op, Point};
use crate::ir::{Block, Callee, Expr, Jump, Loop, Part, Stmt, StmtKind};
use crate::region::place::{Place, Value};

pub(super) struct Midway<'l> {
    pub before: &'l [Stmt],
    /// Leaves the loop if it holds.
    pub test: &'l Expr,
    pub after: &'l [Stmt],
}

/// One iteration's `break`.
pub(super) struct Break {
    pub taken: Id,
    /// What the places that change after it held there.
    pub held: BTreeMap<Place, Id>,
}

/// The one statement in a block, under any braces.
fn only_statement(block: &Block) -> Option<&StmtKind> {
    match &block.stmts[..] {
        [
            Stmt {
                kind: StmtKind::Block(inner),
                ..
            },
        ] => only_statement(inner),
        [only] => Some(&only.kind),
        _ => None,
    }
}

impl Evaluator<'_> {
    pub(super) fn midway<'l>(&self, looped: &'l Loop) -> Option<Midway<'l>> {
        let stmts = &looped.body.stmts;
        let exit = |(at, stmt): (usize, &'l Stmt)| match &stmt.kind {
            StmtKind::If {
                test,
                then,
                otherwise,
            } if otherwise.iter().all(|it| it.stmts.is_empty()) => {
                matches!(only_statement(then), Some(StmtKind::Jump(Jump::Break)))
                    .then_some((at, test))
            }
            _ => None,
        };
        let (at, test) = stmts
            .iter()
            .enumerate()
            .filter(|_| self.program.is_rust())
            .find_map(exit)?;
        let (before, after) = (&stmts[..at], &stmts[at + 1..]);
        let holds = |stmts: &[Stmt], test: fn(Part) -> bool| {
            self.program.walk(stmts.iter().map(Part::Stmt)).any(test)
        };
        let jumps = |part: Part| {
            matches!(
                part,
                Part::Stmt(Stmt {
                    kind: StmtKind::Jump(_) | StmtKind::Return(_),
                    ..
                })
            )
        };
        // What would not have run must be sure to end.
        let may_loop = |part: Part| {
            matches!(
                part,
                Part::Stmt(Stmt {
                    kind: StmtKind::Loop(_),
                    ..
                })
            ) || matches!(part.callee(), Some(Callee::Function(_)))
        };
        let is_plain = !holds(before, jumps) && !holds(after, jumps) && !holds(after, may_loop);
        is_plain.then_some(Midway {
            before,
            test,
            after,
        })
    }

    pub(super) fn run_all(&mut self, stmts: &[Stmt]) -> Outcome<()> {
        stmts.iter().try_for_each(|stmt| self.statement(stmt))
    }

    /// `length` is that of the journal at the `break`.
    pub(super) fn held_at_break(&self, length: usize) -> BTreeMap<Place, Id> {
        let changes = self.memory.changes_since(length).into_iter();
        let held = changes.filter_map(|change| match change.old? {
            Value::Int(id) | Value::Image(id) => Some((change.place, id)),
            _ => None,
        });
        held.collect()
    }

    /// A choice between two numbers, or between two images of one shape.
    pub(super) fn select_value(&mut self, condition: Id, if_true: Id, if_false: Id) -> Id {
        let ty = self.graph[if_true].ty;
        if ty.image().is_none() {
            return self.graph.select(condition, if_true, if_false);
        }
        let [ones, zeros] = [-1, 0].map(|bits| self.graph.constant(Int::I32, bits));
        let masked =
            [(if_true, ones, zeros), (if_false, zeros, ones)].map(|(image, kept, lost)| {
                let mask = self.graph.select(condition, kept, lost);
                self.graph
                    .add(Op::Point(Point::And), &[image, mask], ty, Some(self.at))
            });
        self.graph
            .add(Op::Point(Point::Or), &masked, ty, Some(self.at))
    }
}
