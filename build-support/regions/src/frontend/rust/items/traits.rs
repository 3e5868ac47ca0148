//! The crate's traits, and whether their methods may be found before another of the same name.

use std::collections::{HashMap, HashSet};

use syn::{ReceiverKind, Signature};

use super::{Def, Items};
use crate::frontend::rust::image::api;
use crate::frontend::rust::syntax::last_segment;
use crate::library::ApiType;

/// The prelude's methods that take `self` by value, and that many types have. Each with the number
/// of its other arguments.
const BY_VALUE: [(&str, usize); 4] = [("max", 1), ("min", 1), ("clamp", 2), ("into", 0)];

/// The standard traits whose methods are named as operations are.
const OPERATORS: [&str; 5] = ["Add", "Sub", "Mul", "Div", "Not"];

/// The crate's own traits. They are told apart by their names alone.
#[derive(Default)]
pub struct Traits {
    names: HashSet<String>,
    /// The names for which a trait has a body or a value of its own.
    defaults: HashSet<String>,
    /// By name and number of arguments: each trait that has it, and whether it takes `&self`.
    methods: HashMap<(String, usize), Vec<(String, bool)>>,
    /// The traits that are implemented for a reference, for a wrapper or for every type.
    indirect: HashSet<String>,
}

/// The number of a method's arguments after `self`.
fn arguments(signature: &Signature) -> Option<usize> {
    signature.receiver().map(|_| signature.inputs.len() - 1)
}

/// `Some(true)` for a method that takes `&mut self`, and `Some(false)` for `&self`.
fn borrows_uniquely(signature: &Signature) -> Option<bool> {
    match &signature.receiver()?.kind {
        ReceiverKind::Reference(.., unique) => Some(unique.is_some()),
        _ => None,
    }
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
        let last = last_segment(&item.self_ty);
        let is_direct = last.is_some_and(|last| {
            let ty = api().type_named(&last.ident.to_string());
            let is_image = matches!(ty, Some(ApiType::Image | ApiType::View));
            let is_parameter = item.generics.type_params().any(|it| it.ident == last.ident);
            is_image || (last.arguments.is_none() && !is_parameter)
        });
        self.indirect.extend((!is_direct).then(|| name.to_owned()));
    }

    pub fn contains(&self, name: &str) -> bool {
        self.names.contains(name)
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

    /// The signature of each member of this name, where it is known. The methods of operator traits
    /// are left out, since they are not called by name.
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
    pub fn may_be_passed_over(&self, signature: &Signature) -> bool {
        let (name, Some(count)) = (signature.ident.to_string(), arguments(signature)) else {
            return false;
        };
        let unique = borrows_uniquely(signature);
        self.trait_may_come_first(&name, count)
            || (unique.is_some() && BY_VALUE.contains(&(&name, count)))
            || (unique == Some(true) && self.traits.have_method(&name, count))
    }

    /// Whether the member `def`, of this name, implements a trait.
    pub fn is_from_trait(&self, name: &str, def: &Def) -> bool {
        let mut members = self.members.get(name).into_iter().flatten();
        members.any(|it| it.def == *def && it.of_trait.is_some())
    }
}
