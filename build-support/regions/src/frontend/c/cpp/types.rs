//! The types of C++ that are lowered.

use clang::{Accessibility, Entity, EntityKind, Type, TypeKind};

use super::{is_class, is_templated, qualified_name};
use crate::frontend::c::{CLowerer, STREAM_TYPE};
use freia_graph::Span;

impl<'tu> CLowerer<'_, 'tu> {
    /// How inserted code names a class. One that it cannot name gets a `(`, as an unnamed struct has.
    pub(in crate::frontend::c) fn class_spelling(&self, class: Entity, written: &str) -> String {
        if STREAM_TYPE.strip_prefix("struct ") == Some(written) {
            return STREAM_TYPE.to_owned();
        }
        let name = qualified_name(class).filter(|it| !self.cpp.ambiguous.contains(it));
        match name {
            Some(name) if is_public(class) => name,
            None if class.get_name().is_none() && !written.contains('(') => format!("::{written}"),
            _ => format!("({written})"),
        }
    }

    /// Where all the fields of a class can be named, if that is not everywhere.
    pub(in crate::frontend::c) fn private_scopes(&self, class: Type<'tu>) -> Option<Vec<Span>> {
        let mut fields = class.get_fields().into_iter().flatten();
        let declared = class.get_declaration().filter(|_| !fields.all(is_public))?;
        Some(self.methods_of(declared))
    }

    pub(super) fn methods_of(&self, class: Entity<'tu>) -> Vec<Span> {
        let found = self.cpp.methods.get(&class.get_canonical_entity());
        found.cloned().unwrap_or_default()
    }

    /// Whether the fields of a class are followed. Those of the standard library's are not.
    pub(in crate::frontend::c) fn is_followed_class(&self, ty: Type, class: Entity) -> bool {
        let is_from_c = ty.is_pod() || class.get_definition().is_none();
        is_class(class) && !is_templated(class) && (is_from_c || !class.is_in_system_header())
    }
}

pub(super) fn is_public(member: Entity) -> bool {
    let access = member.get_accessibility();
    access.is_none_or(|it| it == Accessibility::Public)
}

/// What a reference refers to.
pub(super) fn referent(ty: Type) -> Option<Type> {
    let ty = ty.get_canonical_type();
    let kinds = [TypeKind::LValueReference, TypeKind::RValueReference];
    kinds
        .contains(&ty.get_kind())
        .then(|| ty.get_pointee_type())?
}

/// Whether an object of this type is made, initialised and destroyed just as one in C is.
pub(super) fn is_plain(ty: Type) -> bool {
    let ty = ty.get_canonical_type();
    if let Some(element) = ty.get_element_type() {
        return is_plain(element);
    }
    let Some(class) = ty
        .get_declaration()
        .filter(|_| ty.get_kind() == TypeKind::Record)
    else {
        return referent(ty).is_none();
    };
    let is_plain_member = |member: &Entity| match member.get_kind() {
        EntityKind::BaseSpecifier | EntityKind::Constructor | EntityKind::FunctionTemplate => false,
        EntityKind::FieldDecl => !member.is_mutable() && member.get_type().is_some_and(is_plain),
        _ => true,
    };
    ty.is_pod() && !is_templated(class) && class.get_children().iter().all(is_plain_member)
}

/// Whether two types differ in `const` at most.
pub(super) fn is_same_object_type(one: Type, other: Type) -> bool {
    let (one, other) = (one.get_canonical_type(), other.get_canonical_type());
    one.get_kind() == other.get_kind()
        && one.is_volatile_qualified() == other.is_volatile_qualified()
        && match one.get_element_type().zip(other.get_element_type()) {
            Some((left, right)) => {
                one.get_size() == other.get_size() && is_same_object_type(left, right)
            }
            None if one.get_kind() == TypeKind::Pointer => {
                one.get_pointee_type() == other.get_pointee_type()
            }
            None => one.get_declaration() == other.get_declaration(),
        }
}

/// Whether converting a pointer may change its address, as it does between a class and its base.
pub(super) fn may_move_pointer(from: Type, to: Type) -> bool {
    let [from, to] = [from, to].map(|ty| {
        let ty = ty.get_canonical_type();
        let pointee = ty.get_pointee_type().or(ty.get_element_type())?;
        pointee
            .get_declaration()
            .filter(|_| pointee.get_kind() == TypeKind::Record)
    });
    from.is_some() && to.is_some() && from != to
}
