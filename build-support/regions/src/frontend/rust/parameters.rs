//! The parameters of a function.

use super::Lowerer;
use super::infer::{Kind, Type};
use super::term::range_of;
use crate::ir::{Stmt, StmtKind, VarId};

impl Lowerer<'_> {
    /// The variables that arguments go to, and a statement that takes apart those with patterns.
    pub fn parameters(
        &mut self,
        signature: &syn::Signature,
        types: Vec<Type>,
    ) -> (Vec<VarId>, Vec<Stmt>) {
        let (mut params, mut unpacked) = (Vec::new(), Vec::new());
        for (input, ty) in signature.inputs.iter().zip(types) {
            let (name, mutable, pattern) = match input {
                syn::FnArg::Receiver(it) => (
                    Some(syn::Ident::new("self", it.self_token.span)),
                    it.mutability.is_some(),
                    None,
                ),
                syn::FnArg::Typed(typed) => match &*typed.pat {
                    syn::Pat::Ident(it) if it.by_ref.is_none() && it.subpat.is_none() => {
                        (Some(it.ident.clone()), it.mutability.is_some(), None)
                    }
                    pattern => (None, false, Some(pattern)),
                },
            };
            // One of the crate's structs may hold a `&mut`.
            let is_shared_or_unknown = !matches!(ty, Type::Struct(_));
            let ty = match ty.is_known() || name.is_none() {
                true => ty,
                false => self.inference.variable(input, Kind::Guess),
            };
            if let syn::FnArg::Typed(typed) = input
                && let Some(image) = self.held_image(&typed.ty)
            {
                self.inference.unify(&ty, &image);
            }
            let var = self.new_variable(
                name.as_ref().map(ToString::to_string).unwrap_or_default(),
                ty,
                None,
            );
            let says_mut = self.says_mut(&range_of(input));
            let has_mut = self.file().has_word(&range_of(input), "mut");
            self.lowered.locals[var.0].may_be_lazy = self.is_lazy_parameter(input);
            let local = &mut self.lowered.locals[var.0];
            (local.name, local.mutable) = (name.map(|name| range_of(&name).start), mutable);
            local.is_reference = !mutable
                && match input {
                    syn::FnArg::Receiver(it) => {
                        matches!(it.kind, syn::ReceiverKind::Reference(.., None))
                    }
                    syn::FnArg::Typed(it) => {
                        matches!(&*it.ty, syn::Type::Reference(it) if it.mutability.is_none())
                    }
                };
            local.unique |= has_mut && !mutable;
            local.frozen = !says_mut && !local.unique && is_shared_or_unknown;
            params.push(var);
            unpacked.extend(pattern.map(|pattern| (pattern, var)));
        }
        self.open_scopes(&params);
        let unpack = |(pattern, var)| {
            self.synthetic(|this| {
                let whole = this.variable(var);
                let vars = this.bind_pattern(pattern, whole);
                this.open_scopes(&vars);
                StmtKind::Declare(vars)
            })
        };
        let stmts = unpacked.into_iter().map(unpack).collect();
        (params, stmts)
    }
}
