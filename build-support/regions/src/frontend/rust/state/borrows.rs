//! Approximates what the borrow checker knows: where each variable is used, and what it may borrow.
//!
//! Most types are unknown, so this reads tokens such as `mut` and `&`. A value is taken to borrow
//! every variable that was named while it was computed. Callers delimit those uses with
//! [`Borrows::use_count`].

use std::ops::{Index, Range};

use crate::frontend::rust::image::is_one_of;
use crate::frontend::rust::syntax::range_of;
use crate::frontend::rust::{FieldPath, LocalInfo, VariableEvent, VariableUse};
use crate::ir::VarId;
use crate::library::ApiMethod;

#[derive(Default)]
pub struct Borrows {
    /// For each variable.
    locals: Vec<LocalInfo>,
    uses: Vec<VariableUse>,
    /// The current function names a type whose `Deref` may have effects, so any variable may be one.
    names_lazy_type: bool,
}

impl Index<VarId> for Borrows {
    type Output = LocalInfo;

    fn index(&self, var: VarId) -> &LocalInfo {
        &self.locals[var.0]
    }
}

/// Whether some text has `mut`, or a name such as `iter_mut` or `ViewMut`.
fn says_mut(words: &[&str]) -> bool {
    words
        .iter()
        .any(|word| word.contains("mut") || word.contains("Mut"))
}

impl Borrows {
    pub fn enter_function(&mut self, names_lazy_type: bool) {
        self.names_lazy_type = names_lazy_type;
    }

    /// Adds the entry of the next variable.
    pub fn add(&mut self, local: LocalInfo) {
        let may_be_lazy = self.names_lazy_type;
        self.locals.push(LocalInfo {
            may_be_lazy,
            ..local
        });
    }

    pub fn note_name(&mut self, var: VarId, name: &syn::Ident, mutable: bool) {
        let local = &mut self.locals[var.0];
        (local.name, local.mutable) = (Some(range_of(name).start), mutable);
    }

    /// Reads what a parameter allows from its `words`. A struct of the crate may hold a `&mut`.
    pub fn note_parameter(
        &mut self,
        var: VarId,
        input: &syn::FnArg,
        words: &[&str],
        is_struct: bool,
        is_lazy: bool,
    ) {
        let is_shared_reference = match input {
            syn::FnArg::Receiver(it) => matches!(it.kind, syn::ReceiverKind::Reference(.., None)),
            syn::FnArg::Typed(it) => {
                matches!(&*it.ty, syn::Type::Reference(it) if it.mutability.is_none())
            }
        };
        let local = &mut self.locals[var.0];
        local.may_be_lazy = is_lazy;
        local.is_reference = is_shared_reference && !local.mutable;
        local.unique |= words.contains(&"mut") && !local.mutable;
        local.shared_only = !says_mut(words) && !local.unique && !is_struct;
    }

    /// The variables from number `first` on are a closure's parameters, which may be `&mut`s.
    pub fn note_closure_parameters(&mut self, first: usize) {
        for local in &mut self.locals[first..] {
            local.shared_only = false;
        }
    }

    pub fn note_uninitialised(&mut self, var: VarId) {
        self.locals[var.0].uninitialised = true;
    }

    pub fn note_captured(&mut self, var: VarId) {
        self.locals[var.0].captured = true;
    }

    /// The variable is declared by a `let mut` of inserted code.
    pub fn note_hoisted(&mut self, var: VarId, needs_trivial_drop: bool) {
        let local = &mut self.locals[var.0];
        (local.mutable, local.needs_trivial_drop) = (true, needs_trivial_drop);
    }

    pub fn note_proxy(&mut self, var: VarId, part_of: Option<FieldPath>) {
        let local = &mut self.locals[var.0];
        (local.is_item, local.part_of) = (part_of.is_none(), part_of);
    }

    /// A macro may or may not have shadowed `old` with `new`, so `new` inherits its loans.
    pub fn note_shadowing(&mut self, old: VarId, new: VarId) {
        self.locals[new.0] = LocalInfo {
            is_guess: true,
            is_view: self[new].is_view,
            loans: self[old].loans.clone(),
            shared_only: false,
            part_of: None,
            events: vec![],
            ..self[old]
        };
    }

    pub fn note_event(&mut self, var: VarId, point: usize, event: VariableEvent) {
        self.locals[var.0].events.push((point, event));
    }

    pub fn note_use(&mut self, point: usize, var: VarId, fields: Vec<String>) {
        let path = FieldPath { var, fields };
        self.uses.push(VariableUse { point, path });
    }

    pub fn use_count(&self) -> usize {
        self.uses.len()
    }

    pub fn is_used_since(&self, var: VarId, first_use: usize) -> bool {
        self.uses[first_use..].iter().any(|it| it.path.var == var)
    }

    /// Takes `var` to borrow all that is used from `first_use` on, in code that has these `words`.
    pub fn add_loans(&mut self, var: VarId, first_use: usize, words: &[&str]) {
        let mut value = words
            .iter()
            .skip_while(|&&word| !matches!(word, "=" | "in"));
        let says_mut = value.any(|word| word.contains("mut"));
        // Only a leading `&` counts. One in an argument says nothing about the receiver.
        let mut value = words
            .iter()
            .skip_while(|&&word| !matches!(word, "=" | "in" | "match"));
        let is_shared = !says_mut
            && (value.nth(1) == Some(&"&")
                || value.any(|&it| is_one_of(it, &[ApiMethod::Window, ApiMethod::AsView])));
        let loan = |used: &VariableUse| {
            let lender = &self[used.path.var];
            let exclusive = (lender.unique || lender.mutable || says_mut) && !is_shared;
            (used.path.clone(), exclusive)
        };
        let others = self.uses[first_use..]
            .iter()
            .filter(|it| it.path.var != var);
        let loans = Vec::from_iter(others.map(loan));
        self.locals[var.0].loans.extend(loans);
    }

    /// Works out `shared_only` for a variable that a pattern binds, once its loans are known.
    pub fn end_binding(&mut self, var: VarId, is_plain: bool, words: &[&str]) {
        let local = &self[var];
        let mut lenders = local.loans.iter().map(|it| &self[it.0.var]);
        let is_shared = !says_mut(words) && !local.unique && lenders.all(|it| it.shared_only);
        self.locals[var.0].shared_only = !local.mutable && (is_plain || is_shared);
    }

    /// An iterator such as `iter_mut` passes `&mut`s to the closures among a method's arguments.
    /// The closures' variables start at number `first`. `words` and `uses` are the receiver's.
    pub fn note_closure_arguments<'w>(
        &mut self,
        first: usize,
        words: impl FnOnce() -> Vec<&'w str>,
        uses: Range<usize>,
    ) {
        let matters = |local: &LocalInfo| local.is_view && local.captured;
        let is_unique = |used: &VariableUse| {
            let local = &self[used.path.var];
            local.is_guess && (local.unique || local.loans.iter().any(|loan| loan.1))
        };
        if self.locals[first..].iter().any(matters)
            && (says_mut(&words()) || self.uses[uses].iter().any(is_unique))
        {
            for local in &mut self.locals[first..] {
                local.unique |= matters(local);
            }
        }
    }

    pub fn finish(self) -> (Vec<LocalInfo>, Vec<VariableUse>) {
        (self.locals, self.uses)
    }
}
