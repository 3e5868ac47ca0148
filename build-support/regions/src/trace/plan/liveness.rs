//! Which images may still be read, before and after each statement of a function.

use std::collections::HashMap;

use super::{Key, key};
use crate::frontend::cpp::tree::{Stmt, StmtKind};

/// A bit for each of some images.
pub type Set = u64;

/// What the expressions do that a statement evaluates itself.
#[derive(Clone, Copy, Default)]
pub struct Transfer {
    pub read: Set,
    /// Their pixels are replaced, after any reads.
    pub killed: Set,
}

#[derive(Clone, Copy)]
pub struct Live {
    pub before: Set,
    /// Once its own expressions have run. The statements inside it are then still to come.
    pub within: Set,
    pub after: Set,
}

/// What is live where the ways out of a statement lead.
#[derive(Clone, Copy, Default)]
struct Exits {
    on_break: Set,
    on_continue: Set,
    on_return: Set,
    on_throw: Set,
}

#[derive(Default)]
pub struct Liveness {
    live: HashMap<Key, Live>,
    /// What is live where any `catch` starts.
    pub in_handlers: Set,
}

type Transfers<'a> = &'a dyn Fn(&Stmt) -> Transfer;

impl Liveness {
    /// `on_return` is live once the function has returned.
    pub fn new(body: &Stmt, on_return: Set, transfer: Transfers) -> Liveness {
        let mut liveness = Liveness::default();
        let exits = Exits {
            on_return,
            ..Exits::default()
        };
        liveness.before(body, on_return, exits, transfer);
        liveness
    }

    pub fn at(&self, stmt: &Stmt) -> Live {
        self.live.get(&key(stmt)).copied().unwrap_or(Live {
            before: Set::MAX,
            within: Set::MAX,
            after: Set::MAX,
        })
    }

    fn before(&mut self, stmt: &Stmt, after: Set, exits: Exits, transfer: Transfers) -> Set {
        let Transfer { read, killed } = transfer(stmt);
        let mut inner =
            |stmt: &Stmt, after: Set, exits: Exits| self.before(stmt, after, exits, transfer);
        let mut handlers = 0;
        let ahead = match &stmt.kind {
            StmtKind::Block(all) => {
                (all.iter().rev()).fold(after, |live, it| inner(it, live, exits))
            }
            StmtKind::Expr(_) | StmtKind::Declare(_) => after & !killed,
            StmtKind::If { branches, .. } => {
                let skipped = if branches.len() < 2 { after } else { 0 };
                (branches.iter()).fold(skipped, |live, it| live | inner(it, after, exits))
            }
            StmtKind::Loop { body, .. } | StmtKind::ForEach { body, .. } => {
                // What one iteration reads before it writes is all that the next one does.
                (0..2).fold(after | read, |head, _| {
                    let exits = Exits {
                        on_break: after,
                        on_continue: head,
                        ..exits
                    };
                    head | inner(body, head, exits)
                })
            }
            StmtKind::Switch(_, all) => {
                let exits = Exits {
                    on_break: after,
                    ..exits
                };
                let (mut live, mut entries) = (after, after);
                for it in all.iter().rev() {
                    live = inner(it, live, exits);
                    if matches!(it.kind, StmtKind::Case(_)) {
                        entries |= live;
                    }
                }
                entries
            }
            StmtKind::Try(blocks) => {
                handlers = (blocks[1..].iter()).fold(0, |live, it| live | inner(it, after, exits));
                let on_throw = exits.on_throw | handlers;
                inner(&blocks[0], after, Exits { on_throw, ..exits })
            }
            StmtKind::Case(_) => after,
            StmtKind::Break => exits.on_break,
            StmtKind::Continue => exits.on_continue,
            StmtKind::Return(_) => exits.on_return,
            StmtKind::Opaque(_) => after | exits.on_break | exits.on_continue | exits.on_return,
        };
        self.in_handlers |= handlers;
        let before = exits.on_throw | read | ahead;
        let after = exits.on_throw
            | match stmt.kind {
                StmtKind::Return(_) => exits.on_return,
                _ => after,
            };
        let within = match stmt.kind {
            StmtKind::Block(_) => after,
            _ if stmt.is_loop() => after | before,
            _ => (stmt.children().iter()).fold(after, |all, it| all | self.at(it).before),
        };
        let live = Live {
            before,
            within,
            after,
        };
        self.live.insert(key(stmt), live);
        before
    }
}
