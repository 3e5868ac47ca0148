//! `Option` and the crate's enums. The IR holds one as a record of its tag, and then the fields of
//! each variant in turn.

use super::records::RustField;
use super::{RustType, TAG, TypeResolver};
use crate::frontend::rust::items::Def;

/// The numbers of `None` and of `Some`.
pub const NONE: usize = 0;
pub const PRESENT: usize = 1;

impl TypeResolver<'_, '_> {
    /// The fields of each variant. Empty if the type is no enum whose tag can be read.
    pub fn variants(&mut self, ty: &RustType) -> Vec<Vec<RustField>> {
        let items = self.env.items();
        match ty {
            RustType::Optional(inner) => {
                vec![vec![], self.fields(&RustType::Tuple(vec![*inner.clone()]))]
            }
            &RustType::Enum(at) if items.has_numbered_variants(at) => {
                let (item, context) = &items.enums[at];
                let fields = |it: &syn::Variant| {
                    self.without_claims(|this| this.declared_fields(&it.fields, context, true))
                };
                item.variants.iter().map(fields).collect()
            }
            _ => vec![],
        }
    }

    /// Whether a value of this type has a variant with fields, or holds one in a tuple.
    pub fn has_payload(&mut self, ty: &RustType) -> bool {
        match ty.referent() {
            RustType::Tuple(parts) => parts.iter().any(|it| self.has_payload(it)),
            ty => self.variants(ty).iter().any(|it| !it.is_empty()),
        }
    }

    /// The number of the variant that a pattern names, among those of this type.
    pub fn variant_named(&mut self, path: &syn::Path, ty: &RustType) -> Option<usize> {
        match (self.value_path(path).def, ty) {
            (Def::Variant(of, number), &RustType::Enum(at)) if of == at => Some(number),
            (def, RustType::Optional(_)) => match def.in_std()?.rsplit("::").next()? {
                "None" => Some(NONE),
                "Some" => Some(PRESENT),
                _ => None,
            },
            _ => None,
        }
    }

    /// The type of each field of a record.
    pub fn part_types(&mut self, ty: &RustType) -> Vec<RustType> {
        let variants = self.variants(ty);
        let tag = (!variants.is_empty()).then_some(TAG);
        let fields = self
            .fields(ty)
            .into_iter()
            .chain(variants.into_iter().flatten());
        tag.into_iter().chain(fields.map(|it| it.ty)).collect()
    }

    /// The number in the record of a variant's first field.
    pub fn first_field(&mut self, ty: &RustType, variant: usize) -> usize {
        1 + self.variants(ty)[..variant]
            .iter()
            .map(Vec::len)
            .sum::<usize>()
    }

    /// Whether a region can hand a value of this type on to later code. It then borrows nothing.
    pub fn can_leave_region(&mut self, ty: &RustType) -> bool {
        self.can_leave_within(ty, 8)
    }

    fn can_leave_within(&mut self, ty: &RustType, depth: usize) -> bool {
        let fields = match ty {
            _ if ty.is_plain() => return true,
            _ if depth == 0 => return false,
            RustType::Array(element, Some(1..)) => {
                return self.can_leave_within(element, depth - 1);
            }
            RustType::Struct(_) | RustType::Enum(_)
                if self.implements(ty, "drop") || self.path_of(ty).is_none() =>
            {
                return false;
            }
            RustType::Enum(at) if !self.env.items().has_numbered_variants(*at) => return false,
            RustType::Enum(_) | RustType::Optional(_) => {
                self.variants(ty).into_iter().flatten().collect()
            }
            RustType::Tuple(parts) if parts.is_empty() => return false,
            RustType::Struct(_) | RustType::Tuple(_) => self.without_claims(|this| this.fields(ty)),
            _ => return false,
        };
        fields
            .iter()
            .all(|it| self.can_leave_within(&it.ty, depth - 1))
    }
}
