//! Which method a call means, among those of the crate's `impl`s and traits.

use std::collections::{HashMap, HashSet};

use syn::{ReceiverKind, Signature};

use super::Lowerer;
use super::infer::Type;
use super::items::{Context, Def, Items, Member};
use super::types::last_segment;

/// The prelude's methods that take `self` by value, and that many types have. Each with the number
/// of its other arguments.
const BY_VALUE: [(&str, usize); 4] = [("max", 1), ("min", 1), ("clamp", 2), ("into", 0)];

/// The standard traits whose methods are named as operations are.
const OPERATORS: [&str; 5] = ["Add", "Sub", "Mul", "Div", "Not"];

/// The crate's own traits. They are told apart by their names alone.
#[derive(Default)]
pub(super) struct Traits {
    names: HashSet<String>,
    /// The names for which a trait has a body or a value of its own.
    defaults: HashSet<String>,
    /// By name and number of arguments: each trait that has it, and whether it takes `&self`.
    methods: HashMap<(String, usize), Vec<(String, bool)>>,
    /// Those that are implemented for a reference, for a wrapper or for every type.
    indirect: HashSet<String>,
}

/// The number of a method's arguments after `self`.
fn arguments(signature: &Signature) -> Option<usize> {
    signature.receiver().map(|_| signature.inputs.len() - 1)
}

/// Whether a method takes `&mut self` or `&self`, if it takes either.
fn borrows_uniquely(signature: &Signature) -> Option<bool> {
    match &signature.receiver()?.kind {
        ReceiverKind::Reference(.., unique) => Some(unique.is_some()),
        _ => None,
    }
}

/// Whether an `impl` gives its type nothing but its own parameters, each once.
fn is_for_all_arguments(context: &Context) -> bool {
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

impl Traits {
    pub fn declare(&mut self, item: &syn::ItemTrait) {
        self.names.insert(item.ident.to_string());
        for member in &item.items {
            let (name, has_default) = match member {
                syn::TraitItem::Fn(it) => (it.sig.ident.to_string(), it.default.is_some()),
                syn::TraitItem::Const(it) => (it.ident.to_string(), it.default.is_some()),
                _ => continue,
            };
            self.defaults.extend(has_default.then(|| name.clone()));
            if let syn::TraitItem::Fn(function) = member
                && let Some(count) = arguments(&function.sig)
            {
                let is_shared = borrows_uniquely(&function.sig) == Some(false);
                let traits = self.methods.entry((name, count)).or_default();
                traits.push((item.ident.to_string(), is_shared));
            }
        }
    }

    pub fn implement(&mut self, name: &str, item: &syn::ItemImpl) {
        let last = match &*item.self_ty {
            syn::Type::Path(it) => it.path.segments.last(),
            _ => None,
        };
        let is_direct = last.is_some_and(|last| {
            let is_image = ["Image", "View", "ViewMut"]
                .iter()
                .any(|it| last.ident == it);
            let is_parameter = item.generics.type_params().any(|it| it.ident == last.ident);
            is_image || (last.arguments.is_none() && !is_parameter)
        });
        self.indirect.extend((!is_direct).then(|| name.to_owned()));
    }

    pub fn have_default(&self, name: &str) -> bool {
        self.defaults.contains(name)
    }

    pub fn have_method(&self, name: &str, arguments: usize) -> bool {
        self.methods.contains_key(&(name.to_owned(), arguments))
    }
}

impl Items<'_> {
    /// Whether a trait's method may be found before an inherent one that takes `&self`.
    pub fn trait_may_come_first(&self, name: &str, arguments: usize) -> bool {
        let traits = self.traits.methods.get(&(name.to_owned(), arguments));
        traits.into_iter().flatten().any(|(of, is_shared)| {
            !is_shared || self.traits.indirect.contains(of) || !self.survey.is_complete
        })
    }

    /// Those of the members of this name, where they are known. Operators are not called by name.
    fn signatures(&self, name: &str) -> impl Iterator<Item = Option<&Signature>> {
        let is_operator = |of: &str| OPERATORS.contains(&of) && !self.traits.names.contains(of);
        let members = self.members.get(name).into_iter().flatten();
        let members = members.filter(move |it| !it.of_trait.as_deref().is_some_and(is_operator));
        members.map(|member| match member.def {
            Def::Function(at) => Some(self.functions[at].0.signature),
            _ => None,
        })
    }

    /// Whether the crate may have a method that fits such a call.
    pub fn may_have_method(&self, name: &str, count: usize) -> bool {
        let mut signatures = self.signatures(name);
        signatures.any(|it| it.is_none_or(|it| arguments(it) == Some(count)))
            || self.traits.have_method(name, count)
    }

    /// Whether the crate has a method of this name that does not take `&self`.
    pub fn may_change_receiver(&self, name: &str) -> bool {
        let changes =
            |it: &Signature| it.receiver().is_some() && borrows_uniquely(it) != Some(false);
        self.signatures(name).any(|it| it.is_none_or(changes))
    }

    /// Whether a trait's method may be found before this inherent one.
    fn may_be_passed_over(&self, signature: &Signature) -> bool {
        let (name, Some(count)) = (signature.ident.to_string(), arguments(signature)) else {
            return false;
        };
        let unique = borrows_uniquely(signature);
        self.trait_may_come_first(&name, count)
            || (unique.is_some() && BY_VALUE.contains(&(&name, count)))
            || (unique == Some(true) && self.traits.have_method(&name, count))
    }
}

impl<'a> Lowerer<'a> {
    fn self_type_of(&mut self, member: &Member<'a>) -> Type {
        let written = member.context.self_type;
        self.unclaimed(|this| {
            written.map_or(Type::Other, |ty| this.written_in(ty, &member.context))
        })
    }

    /// Whether an `impl` that was read gives this type `method`.
    pub fn implements(&mut self, ty: &Type, method: &str) -> bool {
        let mut members = self.items.members.get(method).into_iter().flatten();
        members.any(|it| self.self_type_of(it) == *ty)
    }

    /// Whether the crate is known to have no `impl` of another crate's trait for this type, or none
    /// that has `method`.
    pub fn lacks_foreign_impl(&mut self, ty: &Type, method: Option<&str>) -> bool {
        let items = self.items;
        let named = items
            .members
            .iter()
            .filter(|it| method.is_none_or(|name| it.0 == name));
        let is_foreign = |it: &&Member| {
            (it.of_trait.as_ref()).is_some_and(|of| !items.traits.names.contains(of))
        };
        let mut members = named.flat_map(|it| it.1).filter(is_foreign);
        items.survey.is_complete
            && !members.any(|it| match self.self_type_of(it) {
                Type::Ref(own, _) => *own == *ty,
                own => own == *ty || own == Type::Other,
            })
    }

    /// Whether a member comes from a trait.
    pub fn is_from_trait(&self, name: &str, def: &Def) -> bool {
        let mut members = self.items.members.get(name).into_iter().flatten();
        members.any(|it| it.def == *def && it.of_trait.is_some())
    }

    /// The function or constant that an `impl` of the crate has for a type, if only one can be meant.
    pub fn associated(&mut self, owner: &Type, name: &str) -> Def {
        let (items, owner) = (self.items, self.inference.settled(owner));
        let may_have_twin = items.traits.have_default(name) || !items.survey.is_complete;
        let mut found = Vec::new();
        for member in items.members.get(name).into_iter().flatten() {
            let own = self.self_type_of(member);
            let of_own_trait = member
                .of_trait
                .as_ref()
                .map(|it| items.traits.names.contains(it));
            // An `impl` for every type, or for references, may be found first.
            if matches!(own, Type::Other | Type::Ref(..)) && of_own_trait == Some(true) {
                return Def::Unknown;
            }
            if own == owner || (own.is_image() && owner.is_image()) {
                // With other type arguments, a trait's default may be the one that is meant.
                let parameters = match own {
                    Type::Struct(at) => items.structs[at].0.generics.params.len(),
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
            // A member of the type's own comes first, and this trait may not be the one in scope.
            (_, Some(_)) => {
                let is_own = matches!(owner, Type::Struct(_) | Type::Enum(_));
                (owner.is_image() || (is_own && items.survey.is_complete))
                    && self.scope_of_unread_traits().is_none()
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
