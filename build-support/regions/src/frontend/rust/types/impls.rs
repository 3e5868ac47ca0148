//! Looks up the members of a type among the crate's `impl`s.

use super::{RustType, TypeResolver};
use crate::frontend::rust::items::{Def, ImplMember, ItemContext};
use crate::frontend::rust::syntax::last_segment;

/// Whether an `impl` gives its type nothing but its own parameters, each once.
fn is_for_all_arguments(context: &ItemContext) -> bool {
    let Some(last) = context.self_type.and_then(last_segment) else {
        return false;
    };
    let syn::PathArguments::AngleBracketed(list) = &last.arguments else {
        return false;
    };
    let mut unused = Vec::from_iter(context.generics[0].type_params().map(|it| &it.ident));
    list.args.iter().all(|argument| match argument {
        syn::GenericArgument::Lifetime(_) => true,
        syn::GenericArgument::Type(syn::Type::Path(it)) => {
            let at = unused.iter().position(|name| it.path.is_ident(*name));
            at.map(|at| unused.remove(at)).is_some()
        }
        _ => false,
    })
}

impl<'a> TypeResolver<'_, 'a> {
    fn self_type_of(&mut self, member: &ImplMember<'a>) -> RustType {
        let written = member.context.self_type;
        self.without_claims(|this| {
            written.map_or(RustType::Other, |ty| {
                this.lower_type_in(ty, &member.context)
            })
        })
    }

    /// Whether an `impl` that was read gives this type `method`.
    pub fn implements(&mut self, ty: &RustType, method: &str) -> bool {
        let mut members = self.env.items().members.get(method).into_iter().flatten();
        members.any(|it| self.self_type_of(it) == *ty)
    }

    /// Whether the crate is known to have no `impl` of another crate's trait for this type, or none
    /// that has `method`.
    pub fn lacks_foreign_impl(&mut self, ty: &RustType, method: Option<&str>) -> bool {
        let items = self.env.items();
        let named = items
            .members
            .iter()
            .filter(|it| method.is_none_or(|name| it.0 == name));
        let is_foreign =
            |it: &&ImplMember| (it.of_trait.as_ref()).is_some_and(|of| !items.traits.contains(of));
        let mut members = named.flat_map(|it| it.1).filter(is_foreign);
        items.survey.is_complete
            && !members.any(|it| match self.self_type_of(it) {
                RustType::Ref(own, _) => *own == *ty,
                own => own == *ty || own == RustType::Other,
            })
    }

    /// The function or constant that an `impl` of the crate has for a type, if only one can be meant.
    pub fn associated(&mut self, owner: &RustType, name: &str) -> Def {
        let (items, owner) = (self.env.items(), self.inference.resolved(owner));
        // Not all the methods that such an image has of its own are known.
        if owner.is_buffer() {
            return Def::Unknown;
        }
        let may_have_twin = items.traits.have_default(name) || !items.survey.is_complete;
        let mut found = Vec::new();
        for member in items.members.get(name).into_iter().flatten() {
            let own = self.self_type_of(member);
            let of_own_trait = member.of_trait.as_ref().map(|it| items.traits.contains(it));
            // An `impl` for every type, or for references, may be found first.
            if matches!(own, RustType::Other | RustType::Ref(..)) && of_own_trait == Some(true) {
                return Def::Unknown;
            }
            if own == owner || (own.is_image() && owner.is_image() && !own.is_buffer()) {
                // For other type arguments, a trait's default method may be the one that is meant.
                let parameters = match own {
                    RustType::Struct(at) => items.structs[at].0.generics.params.len(),
                    _ => usize::from(own.is_image()),
                };
                let is_exact = parameters == 0 || is_for_all_arguments(&member.context);
                if of_own_trait == Some(false) || (may_have_twin && !is_exact) {
                    return Def::Unknown;
                }
                found.push(member);
            }
        }
        let [only] = found[..] else {
            return Def::Unknown;
        };
        let is_sure = match (&only.def, &only.of_trait) {
            (&Def::Function(at), None) => {
                !items.may_be_passed_over(items.functions[at].0.signature)
            }
            // An unread inherent member would come before this trait's, and so might an unread
            // trait's.
            (_, Some(_)) => {
                let is_own = matches!(owner, RustType::Struct(_) | RustType::Enum(_));
                (owner.is_image() || (is_own && items.survey.is_complete))
                    && self.env.scope_of_unread_traits().is_none()
            }
            _ => true,
        };
        if is_sure {
            only.def.clone()
        } else {
            Def::Unknown
        }
    }
}
