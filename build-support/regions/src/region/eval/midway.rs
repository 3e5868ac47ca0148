//! Loops that are left in the middle, as `loop { …; if next == image { break } image = next }` is.
//!
//! Where images are values, the rest of the body can run even in the last iteration. The loop then
//! also carries what each variable held at the `break`, and ends with that. Whatever else stands in
//! the `if`, such as the value of the `break` or of a `return`, is evaluated after the loop.

use std::collections::{BTreeMap, BTreeSet};

use super::failures::last_statement;
use super::{Evaluator, Outcome};
use crate::ir::{Block, Callee, Expr, ExprKind, Jump, Loop, Part, Stmt, StmtKind};
use crate::region::Reason;
use crate::region::place::{Place, Root, Symbolic};
use freia_graph::{Freia, Id, Int, Op, Point};

pub(super) struct Midway<'l> {
    pub before: &'l [Stmt],
    /// Leaves the loop if it holds.
    pub test: &'l Expr,
    /// Runs if it holds, and ends in the jump.
    pub exit: &'l Block,
    pub after: &'l [Stmt],
}

/// One iteration's `break`.
pub(super) struct Break {
    pub taken: Id,
    /// What the places that change after it held there.
    pub held: BTreeMap<Place, Id>,
    /// The iteration's own variables that the exit reads.
    pub passed: Vec<(Place, Id)>,
}

fn kind(part: Part<'_>) -> Option<&StmtKind> {
    match part {
        Part::Stmt(stmt) => Some(&stmt.kind),
        Part::Expr(_) => None,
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
            } if otherwise.iter().all(|it| it.stmts.is_empty()) => match last_statement(then)? {
                StmtKind::Jump(Jump::Break) => Some((at, test, then)),
                StmtKind::Return(_) if looped.test.is_none() => Some((at, test, then)),
                _ => None,
            },
            _ => None,
        };
        let (at, test, exit) = stmts
            .iter()
            .enumerate()
            .filter(|_| self.program.is_rust())
            .find_map(exit)?;
        let (before, after) = (&stmts[..at], &stmts[at + 1..]);
        let holds = |stmts: &[Stmt], test: fn(Part) -> bool| {
            self.program.walk(stmts.iter().map(Part::Stmt)).any(test)
        };
        let jumps =
            |part: Part| matches!(kind(part), Some(StmtKind::Jump(_) | StmtKind::Return(_)));
        let goes_on = |part: Part| matches!(kind(part), Some(StmtKind::Jump(Jump::Continue)));
        // What would not have run must be sure to end.
        let may_loop = |part: Part| {
            matches!(kind(part), Some(StmtKind::Loop(_)))
                || matches!(part.callee(), Some(Callee::Function(_)))
        };
        let is_plain = !holds(before, jumps) && !holds(after, jumps) && !holds(after, may_loop);
        (is_plain && !holds(&exit.stmts, goes_on)).then_some(Midway {
            before,
            test,
            exit,
            after,
        })
    }

    /// What `exit` reads of the variables that were declared from local number `first` on.
    pub(super) fn passed_to_exit(
        &mut self,
        exit: &Block,
        first: usize,
    ) -> Outcome<Vec<(Place, Id)>> {
        let program = self.program;
        let locals = &self.frame().locals;
        let named = program.walk(exit.parts()).filter_map(|part| match part {
            Part::Expr(Expr {
                kind: ExprKind::Var(var),
                ..
            }) => locals.get(var).copied(),
            _ => None,
        });
        let mut passed = Vec::new();
        for local in BTreeSet::from_iter(named).split_off(&first) {
            let [start, end] = [local, local + 1].map(|it| Place::whole(Root::Local(it)));
            for (place, cell) in self.memory.cells.range(start..end) {
                let (Symbolic::Int(id) | Symbolic::Image(id)) = cell.value else {
                    return self.refuse(Reason::LoopCarried);
                };
                passed.push((place.clone(), id));
            }
        }
        Ok(passed)
    }

    /// Some value of the same type, for a slot that is written before it is read.
    pub(super) fn blank_like(&mut self, value: Id) -> Id {
        let ty = self.graph[value].ty;
        if ty.image().is_none() {
            return self.graph.constant(self.graph.int(value), 0);
        }
        let zero = self.graph.constant(Int::I32, 0);
        self.graph
            .add(Op::Freia(Freia::Fill), &[zero], ty, Some(self.at))
    }

    /// Runs the exit of a loop that has ended, where `taken` says that it ended there.
    pub(super) fn run_exit(&mut self, exit: &Block, taken: Id) -> Outcome<()> {
        let otherwise = self.graph.negate(taken);
        (self.active, self.uncertain_since) = (taken, None);
        self.block(exit)?;
        self.active = otherwise;
        Ok(())
    }

    pub(super) fn run_all(&mut self, stmts: &[Stmt]) -> Outcome<()> {
        stmts.iter().try_for_each(|stmt| self.statement(stmt))
    }

    /// `length` is that of the journal at the `break`.
    pub(super) fn held_at_break(&self, length: usize) -> BTreeMap<Place, Id> {
        let changes = self.memory.changes_since(length).into_iter();
        let held = changes.filter_map(|change| match change.old? {
            Symbolic::Int(id) | Symbolic::Image(id) => Some((change.place, id)),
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
                self.graph.add(
                    Op::Freia(Freia::Point(Point::And)),
                    &[image, mask],
                    ty,
                    Some(self.at),
                )
            });
        self.graph.add(
            Op::Freia(Freia::Point(Point::Or)),
            &masked,
            ty,
            Some(self.at),
        )
    }
}
