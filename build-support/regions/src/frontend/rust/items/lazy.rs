//! Finds where a `Deref` may do more than give a reference, as that of a `LazyCell` does. A region
//! reads all its fields at its start, so it must read none through such a `Deref`.
//!
//! The search goes by names, so that the code on either side of such a field still fuses. rustc is
//! asked about every other `Deref`, and if it finds one, the whole function runs as written.

use std::collections::HashSet;

use syn::visit::{self, Visit};

use super::ItemContext;
use crate::frontend::rust::source::SourceFile;
use crate::frontend::rust::syntax::last_segment;

/// The lazy types, and the traits that admit any type as a bound.
const LAZY: [&str; 5] = ["Deref", "DerefMut", "Lazy", "LazyCell", "LazyLock"];

/// The names of the types with such a `Deref`, and of the items and fields that may give one.
pub struct LazyNames(HashSet<String>);

#[derive(Default)]
struct Identifiers(Vec<String>);

impl Visit<'_> for Identifiers {
    fn visit_ident(&mut self, name: &syn::Ident) {
        self.0.push(name.to_string());
    }
}

fn words(visit: impl FnOnce(&mut Identifiers)) -> Vec<String> {
    let mut words = Identifiers::default();
    visit(&mut words);
    words.0
}

/// Each defined name, with the identifiers in its type. It is lazy if one of those is.
#[derive(Default)]
struct Definitions(Vec<(String, Vec<String>)>);

impl Definitions {
    fn add(&mut self, name: &syn::Ident, visit: impl FnOnce(&mut Identifiers)) {
        self.0.push((name.to_string(), words(visit)));
    }

    /// A field without a name goes by that of its owner.
    fn add_fields(&mut self, owner: &syn::Ident, fields: &syn::Fields) {
        for field in fields {
            let name = field.ident.as_ref().unwrap_or(owner);
            self.add(name, |words| words.visit_type(&field.ty));
        }
    }
}

impl Visit<'_> for Definitions {
    fn visit_item(&mut self, item: &syn::Item) {
        use syn::Item;
        match item {
            Item::Const(it) => self.add(&it.ident, |words| words.visit_type(&it.ty)),
            Item::Static(it) => self.add(&it.ident, |words| words.visit_type(&it.ty)),
            Item::Type(it) => self.add(&it.ident, |words| words.visit_type(&it.ty)),
            Item::Struct(it) => self.add_fields(&it.ident, &it.fields),
            Item::Trait(it) => {
                for bound in &it.supertraits {
                    self.add(&it.ident, |words| words.visit_type_param_bound(bound));
                }
            }
            Item::Impl(it) => {
                if let (Some((of, _)), Some(own)) = (&it.trait_, last_segment(&it.self_ty))
                    && let Some(of) = of.segments.last()
                {
                    self.add(&own.ident, |words| words.visit_ident(&of.ident));
                }
            }
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_variant(&mut self, variant: &syn::Variant) {
        self.add_fields(&variant.ident, &variant.fields);
    }

    fn visit_impl_item_type(&mut self, item: &syn::ImplItemType) {
        self.add(&item.ident, |words| words.visit_type(&item.ty));
    }

    fn visit_signature(&mut self, it: &syn::Signature) {
        self.add(&it.ident, |words| words.visit_return_type(&it.output));
    }

    fn visit_use_rename(&mut self, it: &syn::UseRename) {
        self.add(&it.rename, |words| words.visit_ident(&it.ident));
    }
}

impl LazyNames {
    pub fn collect(files: &[SourceFile]) -> Self {
        let mut names = LazyNames(LAZY.into_iter().map(str::to_owned).collect());
        let mut definitions = Definitions::default();
        for file in files {
            definitions.visit_file(&file.syntax);
            // The `static ref NAME` of `lazy_static!`.
            let words = Vec::from_iter(file.words(&(0..file.text.len())));
            let statics = words.windows(3).filter(|it| it[..2] == ["static", "ref"]);
            names.0.extend(statics.map(|it| it[2].to_owned()));
        }
        loop {
            let known = names.0.len();
            for (name, words) in &definitions.0 {
                if names.has_any(words) {
                    names.0.insert(name.clone());
                }
            }
            if names.0.len() == known {
                return names;
            }
        }
    }

    pub fn has_any(&self, words: impl IntoIterator<Item = impl AsRef<str>>) -> bool {
        words.into_iter().any(|it| self.0.contains(it.as_ref()))
    }

    /// Whether a parameter of the function in `context` may be of a lazy type.
    pub fn has_parameter(&self, input: &syn::FnArg, context: &ItemContext) -> bool {
        self.has_any(words(|words| {
            for generics in &context.generics {
                words.visit_generics(generics);
            }
            if let syn::FnArg::Typed(typed) = input {
                words.visit_type(&typed.ty);
            }
            let names_self = words.0.iter().any(|it| it == "Self");
            if let Some(own) = context.self_type
                && (names_self || matches!(input, syn::FnArg::Receiver(_)))
            {
                words.visit_type(own);
            }
        }))
    }
}
