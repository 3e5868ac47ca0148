//! The calls that are being inlined, each with its variables and the jumps that have not landed yet.

use std::collections::{BTreeMap, HashMap};

use super::EvalResult;
use super::path::PathState;
use crate::ir::{FnId, Jump, VarId};
use crate::region::place::{LocalId, Symbolic};
use freia_graph::{Arith, Id};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Transfer {
    Jump(Jump),
    Return,
}

/// The jumps that have been taken and have not landed yet, each with its predicate.
pub(super) type PendingJumps = BTreeMap<Transfer, Id>;

struct StackFrame {
    function: FnId,
    locals: HashMap<VarId, LocalId>,
    pending: PendingJumps,
    result: Option<Symbolic>,
}

pub(super) struct CallStack {
    /// The segment's own function comes first.
    callers: Vec<StackFrame>,
    top: StackFrame,
}

pub(super) struct StackSnapshot {
    depth: usize,
    pub pending: PendingJumps,
    result: Option<Symbolic>,
}

impl StackFrame {
    fn new(function: FnId) -> Self {
        StackFrame {
            function,
            locals: HashMap::new(),
            pending: PendingJumps::new(),
            result: None,
        }
    }
}

impl CallStack {
    pub fn new(function: FnId) -> Self {
        CallStack {
            callers: vec![],
            top: StackFrame::new(function),
        }
    }

    /// How many calls are being inlined.
    pub fn depth(&self) -> usize {
        self.callers.len()
    }

    pub fn function(&self) -> FnId {
        self.top.function
    }

    pub fn push(&mut self, function: FnId) {
        let caller = std::mem::replace(&mut self.top, StackFrame::new(function));
        self.callers.push(caller);
    }

    /// Returns to the caller. Gives the jumps that never landed, and the result.
    pub fn pop(&mut self) -> (PendingJumps, Option<Symbolic>) {
        let caller = self.callers.pop().expect("each pop follows a push");
        let callee = std::mem::replace(&mut self.top, caller);
        (callee.pending, callee.result)
    }

    pub fn bind(&mut self, local: LocalId) {
        self.top.locals.insert(local.var, local);
    }

    /// The current instance of a variable, if the segment declares it.
    pub fn local(&self, var: VarId) -> Option<LocalId> {
        self.top.locals.get(&var).copied()
    }

    pub fn locals(&self) -> impl Iterator<Item = LocalId> {
        self.top.locals.values().copied()
    }

    pub fn pending(&self) -> &PendingJumps {
        &self.top.pending
    }

    pub fn result(&self) -> Option<&Symbolic> {
        self.top.result.as_ref()
    }

    /// Sets the function's result, for the runs that reach the current code.
    pub fn set_result(&mut self, path: &mut PathState, mut value: Symbolic) -> EvalResult<()> {
        if let Some(earlier) = self.top.result.clone() {
            value = path.merge(path.predicate(), value, earlier)?;
        }
        self.top.result = Some(value);
        Ok(())
    }

    /// Takes a jump. No code is reached until it lands.
    pub fn jump(&mut self, path: &mut PathState, transfer: Transfer) {
        let when = self.top.pending.entry(transfer).or_insert(path.predicate());
        let (predicate, never) = (path.predicate(), path.graph.truth(false));
        *when = path.graph.arith(Arith::Or, *when, predicate);
        path.set_predicate(never);
    }

    /// Lets the runs that have taken a jump go on from here.
    pub fn land(&mut self, path: &mut PathState, transfer: &Transfer) {
        if let Some(when) = self.top.pending.remove(transfer) {
            let predicate = path.predicate();
            let either = path.graph.arith(Arith::Or, predicate, when);
            path.set_predicate(either);
        }
    }

    /// Sets the predicate of a pending jump, or removes the jump. Gives the earlier predicate.
    pub fn replace_pending(&mut self, transfer: &Transfer, when: Option<Id>) -> Option<Id> {
        match when {
            Some(when) => self.top.pending.insert(transfer.clone(), when),
            None => self.top.pending.remove(transfer),
        }
    }

    pub fn snapshot(&self) -> StackSnapshot {
        StackSnapshot {
            depth: self.depth(),
            pending: self.top.pending.clone(),
            result: self.top.result.clone(),
        }
    }

    pub fn restore(&mut self, to: &StackSnapshot) {
        while self.depth() > to.depth {
            self.pop();
        }
        (self.top.pending, self.top.result) = (to.pending.clone(), to.result.clone());
    }
}
