//! Tells which types have a significant drop: one that the program can notice, as of a lock's guard.

use super::{RustType, TypeResolver};
use crate::frontend::rust::ClaimSubject;
use crate::frontend::rust::items::Def;
use crate::frontend::rust::syntax::{last_segment, type_arguments};

/// Other crates' functions that return a guard, also with `try_` before them.
const LOCKS: [&str; 5] = ["borrow", "borrow_mut", "lock", "read", "write"];

/// The types whose drop is significant only if that of their first argument is.
const WRAPPERS: [&str; 5] = ["Arc", "Box", "Option", "Rc", "Result"];

/// How many structs inside each other are searched.
const NESTED_STRUCTS: usize = 3;

fn is_lock(name: &str) -> bool {
    LOCKS.contains(&name.trim_start_matches("try_"))
}

impl TypeResolver<'_, '_> {
    /// Claims that no struct or enum in a value of this type implements `Drop`, since a region may
    /// never construct the value.
    pub fn claim_no_drop(&mut self, ty: &RustType) {
        let items = self.env.items();
        let (mut pending, mut seen) = (vec![self.inference.resolved(ty)], Vec::new());
        while let Some(ty) = pending.pop() {
            let attributes = match ty {
                RustType::Struct(at) => &items.structs[at].0.attrs,
                RustType::Enum(at) => &items.enums[at].0.attrs,
                RustType::Ref(..) => continue,
                _ => {
                    pending.extend_from_slice(ty.inner());
                    continue;
                }
            };
            if seen.contains(&ty) || items.survey.derives(attributes, "Copy") {
                continue;
            }
            if !self.lacks_foreign_impl(&ty, Some("drop")) {
                self.claim(ClaimSubject::Drop, self.speller().no_drop_check(&ty));
            }
            // No region makes or moves a `Vec`.
            let has_vec = |ty: &RustType| ty.contains(&|it| matches!(it, RustType::Array(_, None)));
            let of_variants = self.variants(&ty).into_iter().flatten();
            let fields = self
                .fields(&ty)
                .into_iter()
                .chain(of_variants)
                .map(|it| it.ty);
            pending.extend(fields.filter(|it| !has_vec(it)));
            seen.push(ty);
        }
    }

    /// Whether the function at this path seems to return a value with a significant drop.
    pub fn function_may_return_guard(&mut self, path: &syn::Path) -> bool {
        let found = self.value_path(path);
        match found.def {
            _ if !matches!(
                found.owner,
                RustType::Other | RustType::Struct(_) | RustType::Enum(_)
            ) =>
            {
                false
            }
            Def::Function(item) => self.item_may_return_guard(item),
            Def::External(_) => is_lock(&found.name),
            _ => self.name_may_return_guard(&found.name),
        }
    }

    /// The same, for a call that may mean any function of this name.
    pub fn name_may_return_guard(&mut self, name: &str) -> bool {
        let items = self.env.items();
        let has_name = |&at: &usize| items.functions[at].0.signature.ident == name;
        let mut candidates = (0..items.functions.len()).filter(has_name);
        is_lock(name)
            || items.traits.have_default(name)
            || candidates.any(|item| self.item_may_return_guard(item))
    }

    fn item_may_return_guard(&mut self, item: usize) -> bool {
        let (function, context) = &self.env.items().functions[item];
        let syn::ReturnType::Type(_, written) = &function.signature.output else {
            return false;
        };
        let mut written = &**written;
        while let Some(last) = last_segment(written)
            && WRAPPERS.iter().any(|it| last.ident == it)
            && let Some(&wrapped) = type_arguments(&last.arguments).first()
        {
            written = wrapped;
        }
        if let syn::Type::Reference(_) = written {
            return false;
        }
        let result = self.inline(context, RustType::Other, |this| this.lower_result(written));
        self.may_be_guard(&result, NESTED_STRUCTS)
    }

    fn may_be_guard(&mut self, ty: &RustType, structs_left: usize) -> bool {
        match ty {
            RustType::Other => true,
            RustType::Ref(..) => false,
            RustType::Enum(at) => {
                !self.env.items().is_simple_enum(*at) || self.implements(ty, "drop")
            }
            RustType::Struct(_) => {
                let fields = self.fields(ty);
                structs_left == 0
                    || self.implements(ty, "drop")
                    || (fields.iter()).any(|it| self.may_be_guard(&it.ty, structs_left - 1))
            }
            _ => ty
                .inner()
                .iter()
                .any(|it| self.may_be_guard(it, structs_left)),
        }
    }
}
