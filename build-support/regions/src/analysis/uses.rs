//! How each variable is used: what is put in it, and what is done with the pointers taken from it.
//!
//! A variable is one unit here, however many elements and fields it has.

use crate::ir::{Expr, ExprKind, FnId, Program, Storage, VarId};
use freia_graph::Arith;
use freia_graph::Span;

/// What becomes of a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerUse {
    /// Tested, compared or dropped.
    Inspect,
    /// A number is read from the image's descriptor.
    Header,
    /// For an image, any use of its pixels that may also write some.
    Read,
    Write,
    Destroy,
    Argument(FnId, usize),
    Into(VarId),
    Return,
    Escape,
}

/// The most that can happen to an object through some pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ModRef {
    #[default]
    Nothing,
    Reads,
    Writes,
    Anything,
}

#[derive(Default)]
pub struct VariableUses<'p> {
    pub reads: Vec<Span>,
    /// Assignments, which do not include the initialiser.
    pub writes: Vec<Span>,
    /// Every scalar put in it directly. `None` is a value without an expression of its own.
    pub sources: Vec<Option<&'p Expr>>,
    /// Uses of its address, other than by a library call that is done with it on return.
    pub address: Vec<PointerUse>,
    /// Uses of the pointers that it holds.
    pub pointees: Vec<(Span, PointerUse)>,
    pointee_mod_ref: ModRef,
}

pub struct Uses<'p> {
    pub(super) program: &'p Program,
    pub(super) variables: Vec<VariableUses<'p>>,
    pub(super) returned: Vec<Vec<&'p Expr>>,
    /// The function being visited.
    pub(super) function: FnId,
}

/// The variable that a place is, or is an element or field of.
pub(super) fn root(place: &Expr) -> Option<VarId> {
    match &place.kind {
        ExprKind::Var(var) | ExprKind::Temporary(var) => Some(*var),
        ExprKind::Member(object, _) => root(object),
        ExprKind::Deref(pointer) => array_of(pointer).and_then(root),
        _ => None,
    }
}

/// The array that a pointer is computed from by indexing alone.
fn array_of(pointer: &Expr) -> Option<&Expr> {
    match &pointer.kind {
        ExprKind::Decay(array) => Some(array),
        ExprKind::Arith(Arith::Add, pair) => array_of(&pair[0]),
        _ => None,
    }
}

impl<'p> Uses<'p> {
    pub(super) fn new(program: &'p Program) -> Self {
        let variables = program
            .variables
            .iter()
            .map(|_| VariableUses::default())
            .collect();
        let mut uses = Uses {
            program,
            variables,
            returned: vec![vec![]; program.functions.len()],
            function: FnId(0),
        };
        uses.collect();
        while uses.propagate_mod_ref() {}
        uses
    }

    /// One round of the fixed point. Tells whether anything changed.
    fn propagate_mod_ref(&mut self) -> bool {
        let mut changed = false;
        for number in (0..self.variables.len()).rev() {
            let usages = self.variables[number]
                .pointees
                .iter()
                .map(|&(_, usage)| self.mod_ref(usage));
            let most = if self.is_aliased(VarId(number)) {
                ModRef::Anything
            } else {
                usages.max().unwrap_or_default()
            };
            changed |= std::mem::replace(&mut self.variables[number].pointee_mod_ref, most) != most;
        }
        changed
    }

    pub(super) fn mod_ref(&self, usage: PointerUse) -> ModRef {
        let through = |var: VarId| self[var].pointee_mod_ref;
        match usage {
            PointerUse::Inspect | PointerUse::Header => ModRef::Nothing,
            PointerUse::Read => ModRef::Reads,
            PointerUse::Write => ModRef::Writes,
            PointerUse::Into(var) if matches!(self.program[var].storage, Storage::Automatic(_)) => {
                through(var)
            }
            PointerUse::Argument(callee, at) => {
                self.parameter(callee, at).map_or(ModRef::Anything, through)
            }
            _ => ModRef::Anything,
        }
    }

    /// The variable that an argument is sure to arrive in.
    fn parameter(&self, callee: FnId, at: usize) -> Option<VarId> {
        let function = &self.program[callee];
        let param = function.params.get(at).copied();
        param.filter(|_| function.inlinable && function.body.is_ok())
    }

    /// Whether an image is destroyed, here or by a function that at most tests it first.
    pub(super) fn destroys(&self, usage: PointerUse) -> bool {
        let PointerUse::Argument(callee, at) = usage else {
            return usage == PointerUse::Destroy;
        };
        self.parameter(callee, at).is_some_and(|param| {
            let mut usages = self[param].pointees.iter().map(|&(_, usage)| usage);
            !self.is_aliased(param)
                && usages.all(|it| matches!(it, PointerUse::Inspect | PointerUse::Destroy))
        })
    }

    /// Whether something other than its name may reach it.
    pub fn is_aliased(&self, var: VarId) -> bool {
        let variable = &self.program[var];
        variable.used_unseen || variable.storage == Storage::Shared || !self[var].address.is_empty()
    }

    /// Whether the code at hand may change it other than by assigning to its name.
    pub(super) fn changes_indirectly(&self, var: VarId) -> bool {
        let changes = self.program[var].used_unseen
            || self[var]
                .address
                .iter()
                .any(|&usage| self.mod_ref(usage) >= ModRef::Writes);
        changes && !self.program[var].constant
    }
}

impl<'p> std::ops::Index<VarId> for Uses<'p> {
    type Output = VariableUses<'p>;

    fn index(&self, var: VarId) -> &VariableUses<'p> {
        &self.variables[var.0]
    }
}
