//! Types, as far as they tell what an object holds and what its end does.

use std::rc::Rc;

use clang::{Entity, EntityKind, Type, TypeKind};
use freia_graph::Int;

use super::CppLowerer;
use super::tree::{Class, Origin, Passing, Ty};

/// Classes of the standard library that have a pointer where libclang does not show it, in a base.
const HIDDEN_POINTERS: &str = "std::vector std::basic_string std::shared_ptr std::unique_ptr";

/// Templates of the standard library that add no destructor to those of their arguments.
const TRIVIAL_TEMPLATES: &str = "std::array std::pair std::initializer_list std::chrono::duration \
    std::chrono::time_point std::ratio __gnu_cxx::__normal_iterator std::__wrap_iter";

/// The name of a declaration with those around it, but for inline and unnamed namespaces.
pub(super) fn qualified_name(entity: Entity) -> String {
    let around = std::iter::successors(entity.get_semantic_parent(), Entity::get_semantic_parent);
    let is_named = |it: &Entity| match it.get_kind() {
        EntityKind::Namespace => !it.is_inline_namespace(),
        EntityKind::ClassDecl | EntityKind::StructDecl | EntityKind::UnionDecl => true,
        _ => false,
    };
    let scopes = Vec::from_iter(around.filter(is_named).filter_map(|it| it.get_name()));
    let own = match entity.get_kind() {
        EntityKind::Constructor => scopes.first().cloned(),
        EntityKind::ConversionFunction => Some("operator".to_owned()),
        _ => entity.get_name(),
    };
    Vec::from_iter(scopes.into_iter().rev().chain(own)).join("::")
}

pub(super) fn passing(ty: Option<Type>) -> Passing {
    let ty = ty.map(|it| it.get_canonical_type());
    match ty.map(|it| (it.get_kind(), it.get_pointee_type())) {
        Some((TypeKind::LValueReference, Some(to))) if to.is_const_qualified() => {
            Passing::ConstReference
        }
        Some((TypeKind::LValueReference | TypeKind::RValueReference, _)) => Passing::Reference,
        _ => Passing::Value,
    }
}

impl<'tu> CppLowerer<'_, 'tu> {
    pub(super) fn type_of(&mut self, entity: Entity<'tu>) -> Ty {
        entity.get_type().map_or(Ty::Other, |ty| self.ty(ty))
    }

    /// A reference counts as what it refers to.
    pub(super) fn ty(&mut self, ty: Type<'tu>) -> Ty {
        use TypeKind::*;
        let ty = ty.get_canonical_type();
        let bytes = || ty.get_sizeof().unwrap_or(usize::MAX);
        let mut inner = |it: Option<Type<'tu>>| it.map_or(Ty::Other, |it| self.ty(it));
        match ty.get_kind() {
            _ if ty.is_volatile_qualified() => Ty::Other,
            LValueReference | RValueReference => inner(ty.get_pointee_type()),
            Void => Ty::Void,
            Bool => Ty::Int(freia_graph::Int::BOOL),
            Float | Double => Ty::Real(bytes()),
            Enum => inner((ty.get_declaration()).and_then(|it| it.get_enum_underlying_type())),
            Pointer | Nullptr | FunctionPrototype => Ty::Pointer,
            ConstantArray | IncompleteArray => Ty::Array(
                Rc::new(inner(ty.get_element_type())),
                ty.get_size().unwrap_or(usize::MAX),
            ),
            Record => (ty.get_declaration()).map_or(Ty::Other, |class| self.class(ty, class)),
            _ if ty.is_integer() && bytes() <= 8 => Ty::Int(integer(bytes(), ty)),
            _ => Ty::Other,
        }
    }

    fn class(&mut self, ty: Type<'tu>, declaration: Entity<'tu>) -> Ty {
        if let Some(known) = self.types.get(&declaration) {
            return known.clone();
        }
        // A class may be a template argument of one of its own members.
        self.types.insert(declaration, Ty::Other);
        let name = qualified_name(declaration);
        let arguments = ty.get_template_argument_types().unwrap_or_default();
        let arguments = Vec::from_iter(arguments.into_iter().flatten().map(|it| self.ty(it)));
        let members = declaration.get_children();
        let is_base = |it: &Entity| it.get_kind() == EntityKind::BaseSpecifier;
        let fields = ty.get_fields().unwrap_or_default();
        let parts = Vec::from_iter(members.iter().copied().filter(is_base).chain(fields));
        let holds_address = |it: &Entity| passing(it.get_type()) != Passing::Value;
        let (addresses, parts): (Vec<_>, Vec<_>) = parts.into_iter().partition(holds_address);
        let parts = Vec::from_iter(parts.into_iter().map(|it| self.type_of(it)));

        let is_listed = |names: &str| names.split_whitespace().any(|it| it == name);
        let is_special = |it: &Entity| {
            let is_copy = it.is_copy_constructor() || it.is_move_constructor();
            let is_assignment = it.get_name().is_some_and(|it| it == "operator=");
            (is_copy || is_assignment || it.get_kind() == EntityKind::Destructor)
                && !it.is_defaulted()
        };
        let is_trivial = match (self.origin(declaration), declaration.get_template()) {
            _ if ty.is_pod() => true,
            (Origin::Library, _) if (self.vocabulary.is_value_type)(&name) => true,
            (Origin::System, _) if is_listed(TRIVIAL_TEMPLATES) => {
                let item = arguments.first();
                parts.iter().all(Ty::is_trivial)
                    && (name != "std::array" || item.is_some_and(Ty::is_trivial))
            }
            // libclang lists neither the bases nor the destructor of a template's instance.
            (_, Some(_)) => false,
            _ => !members.iter().any(is_special) && parts.iter().all(Ty::is_trivial),
        };
        let is_pointer = |it: &Ty| *it != Ty::Other && !it.may_be_pixels();
        let class = Ty::Class(Rc::new(Class {
            has_pointer: is_listed(HIDDEN_POINTERS)
                || !addresses.is_empty()
                || parts.iter().any(is_pointer),
            bytes: ty.get_sizeof().unwrap_or(usize::MAX),
            name,
            arguments,
            is_trivial,
        }));
        self.types.insert(declaration, class.clone());
        class
    }
}

fn integer(bytes: usize, ty: Type) -> Int {
    Int {
        bits: bytes as u8 * 8,
        signed: ty.is_signed_integer(),
    }
}
