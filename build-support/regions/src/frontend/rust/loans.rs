//! What is done to each variable, and what it may borrow. Inserted code has to respect both.

use std::ops::Range;

use super::infer::Type;
use super::term::{Term, range_of};
use super::{Event, Local, Lowerer, Mention, Path};
use crate::ir::{Expr, ExprKind, VarId};

impl Lowerer<'_> {
    pub fn mention(&mut self, var: VarId, fields: Vec<String>) {
        let tick = self.tick(self.here.1.start);
        self.lowered.mentions.push(Mention {
            tick,
            path: Path { var, fields },
        });
    }

    /// The variable that a place is, or is a field of.
    pub fn owner(place: &Expr) -> Option<VarId> {
        match &place.kind {
            ExprKind::Var(var) => Some(*var),
            ExprKind::Member(object, _) => Self::owner(object),
            _ => None,
        }
    }

    /// Notes an event for the variable that a place belongs to, if there is one.
    pub fn record_event(&mut self, place: &Term, event: Event) {
        if let Some(var) = Self::owner(&place.expr) {
            let events = &mut self.lowered.locals[var.0].events;
            events.push((place.expr.span.start, event));
        }
    }

    /// Whether some text has `mut`, or a name such as `iter_mut` or `ViewMut`.
    pub fn says_mut(&self, range: &Range<usize>) -> bool {
        let mut words = self.items.files[self.here.0].words(range);
        words.any(|word| word.contains("mut") || word.contains("Mut"))
    }

    /// Takes `var` to borrow whatever the mentions from number `first` on name.
    pub fn lend(&mut self, var: VarId, first: usize) {
        if self
            .inference
            .settled(&self.variable_types[var.0])
            .is_plain()
        {
            return;
        }
        let words = || self.items.files[self.here.0].words(&self.here.1);
        let mut value = words().skip_while(|word| !matches!(*word, "=" | "in"));
        let says_mut = value.any(|word| word.contains("mut"));
        // A `&` in a type or in an argument says nothing about how the receiver is borrowed.
        let mut value = words().skip_while(|it| !matches!(*it, "=" | "in" | "match"));
        let is_shared = !says_mut
            && (value.nth(1) == Some("&") || value.any(|it| matches!(it, "view" | "as_view")));
        let loan = |mention: &Mention| {
            let lender = &self.lowered.locals[mention.path.var.0];
            let exclusive = (lender.unique || lender.mutable || says_mut) && !is_shared;
            (mention.path.clone(), exclusive)
        };
        let mentions = self.lowered.mentions[first..].iter();
        let loans: Vec<_> = mentions.filter(|it| it.path.var != var).map(loan).collect();
        self.lowered.locals[var.0].loans.extend(loans);
    }

    /// Brings the variables of a pattern into scope. Their value is what the mentions from number
    /// `first` on have made.
    pub fn introduce(&mut self, vars: &[VarId], first: usize) {
        let says_mut = self.says_mut(&self.here.1);
        for &var in vars {
            self.lend(var, first);
            let (locals, ty) = (&self.lowered.locals, &self.variable_types[var.0]);
            let (local, is_plain) = (&locals[var.0], self.inference.settled(ty).is_plain());
            let mut lenders = local.loans.iter().map(|it| &locals[it.0.var.0]);
            let is_shared = !says_mut && !local.unique && lenders.all(|it| it.frozen);
            self.lowered.locals[var.0].frozen = !local.mutable && (is_plain || is_shared);
        }
        self.open_scopes(vars);
    }

    /// A method may put references from its arguments, the mentions from number `first` on, into a
    /// receiver that holds some.
    pub fn lend_to_receiver(&mut self, receiver: &Term, first: usize) {
        let holds_references = |ty: &Type| match ty {
            Type::Struct(at) => self.items.structs[*at]
                .0
                .generics
                .lifetimes()
                .next()
                .is_some(),
            _ => matches!(ty, Type::Ref(..) | Type::View { .. }),
        };
        let ty = self.type_of(receiver);
        if let Some(var) = Self::owner(&receiver.expr)
            && self.lowered.locals[var.0].mutable
            && !ty.is_image()
            && ty.contains(&holds_references)
        {
            self.lend(var, first);
        }
    }

    /// An iterator such as `iter_mut` passes `&mut`s to the closures among its method's arguments.
    /// `mentions` are the receiver's, and the closures' variables start at number `first`.
    pub fn lend_to_closures(&mut self, receiver: &syn::Expr, mentions: Range<usize>, first: usize) {
        let locals = &self.lowered.locals;
        let matters = |local: &Local| local.is_view && local.captured;
        let is_unique = |it: &Mention| {
            let local = &locals[it.path.var.0];
            local.is_guess && (local.unique || local.loans.iter().any(|loan| loan.1))
        };
        if locals[first..].iter().any(matters)
            && (self.says_mut(&range_of(receiver))
                || self.lowered.mentions[mentions].iter().any(is_unique))
        {
            let locals = self.lowered.locals[first..].iter_mut();
            locals.for_each(|local| local.unique |= matters(local));
        }
    }
}
