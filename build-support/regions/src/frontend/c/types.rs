//! Lowers C types.

use std::rc::Rc;

use clang::{Entity, EntityKind, Type, TypeKind};

use super::annotations::AnnotationEffect;
use super::{CLowerer, STREAM_TYPE};
use crate::ir::{Field, Record, RecordId, Ty};
use crate::library;
use freia_graph::Int;
use freia_graph::Span;

impl<'tu> CLowerer<'_, 'tu> {
    pub(super) fn type_of(&mut self, entity: Entity<'tu>) -> Ty {
        entity.get_type().map_or(Ty::Other, |ty| self.ty(ty))
    }

    /// libclang gives a parameter, and each use of it, the array type that it was written with.
    pub(super) fn value_type_of(&mut self, entity: Entity<'tu>) -> Ty {
        match self.type_of(entity) {
            Ty::Array(element, _) => Ty::Pointer(element),
            ty => ty,
        }
    }

    pub(super) fn ty(&mut self, written: Type<'tu>) -> Ty {
        let ty = written.get_canonical_type();
        let exact_reals = self.linker.has_exact_reals;
        let mut inner = |ty: Option<Type<'tu>>| Rc::new(ty.map_or(Ty::Other, |ty| self.ty(ty)));
        match ty.get_kind() {
            _ if ty.is_volatile_qualified() => Ty::Other,
            // Only in C++ is it a type of its own, and libclang does not tell whether it has a sign.
            TypeKind::WChar => Ty::Other,
            TypeKind::Void => Ty::Void,
            TypeKind::Bool => Ty::Int(Int::BOOL),
            TypeKind::Float if exact_reals => Ty::Real(Int::U32),
            TypeKind::Double if exact_reals => Ty::Real(Int::U64),
            TypeKind::Pointer => Ty::Pointer(inner(ty.get_pointee_type())),
            TypeKind::ConstantArray => Ty::Array(inner(ty.get_element_type()), ty.get_size()),
            TypeKind::IncompleteArray => Ty::Array(inner(ty.get_element_type()), None),
            TypeKind::Enum => {
                let underlying = ty
                    .get_declaration()
                    .and_then(|declared| declared.get_enum_underlying_type());
                underlying.map_or(Ty::Other, |ty| self.ty(ty))
            }
            TypeKind::Record => ty
                .get_declaration()
                .map_or(Ty::Other, |declared| self.record(ty, declared)),
            _ if ty.is_integer() => match ty.get_sizeof() {
                Ok(bytes @ (1 | 2 | 4 | 8)) => Ty::Int(Int {
                    bits: 8 * bytes as u8,
                    signed: ty.is_signed_integer(),
                }),
                _ => Ty::Other,
            },
            _ => Ty::Other,
        }
    }

    fn record(&mut self, ty: Type<'tu>, declared: Entity<'tu>) -> Ty {
        let key = declared.get_canonical_entity();
        if let Some(&known) = self.records.get(&key) {
            return Ty::Record(known);
        }
        let spelling = declared
            .get_type()
            .map(|ty| ty.get_display_name())
            .unwrap_or_default();
        if let Some(library) = library::with_image_type(spelling.trim_start_matches("struct ")) {
            return Ty::Image(library);
        }
        let (spelling, is_followed) = match self.dialect.is_cpp {
            true => (
                self.class_spelling(declared, &spelling),
                self.is_followed_class(ty, declared),
            ),
            false => (spelling, declared.get_kind() == EntityKind::StructDecl),
        };
        let definition = declared.get_definition();
        // An attribute may change how the fields are stored, as `scalar_storage_order` does.
        let is_plain = definition.is_none_or(|found| {
            self.attributes_in(self.to_semicolon(self.span(found))) != AnnotationEffect::Unknown
        });
        if !is_followed || declared.is_invalid_declaration() || !is_plain {
            return Ty::Other;
        }

        let at_file_scope = self.function.is_none_or(|function| {
            definition.is_none_or(|found| {
                !self.linker.program[function]
                    .span
                    .contains(self.span(found))
            })
        });
        let members = ty.get_fields().filter(|_| spelling != STREAM_TYPE);
        let members = members.unwrap_or_default();
        let layout = Vec::from_iter(members.iter().map(|&field| self.layout(field)));
        // Lowering the fields of a recursive struct may have registered it already.
        if let Some(&known) = self.records.get(&key) {
            return Ty::Record(known);
        }
        let signature = format!("{spelling} {layout:?}");
        let nameable = at_file_scope && !spelling.contains('(');

        let fresh = RecordId(self.linker.program.records.len());
        let id = if nameable && !self.dialect.is_cpp {
            *self.linker.records.entry(signature).or_insert(fresh)
        } else {
            fresh
        };
        self.records.insert(key, id);
        if id == fresh {
            let record = Record {
                variants: vec![],
                spelling: nameable.then_some(spelling),
                fields: vec![],
                scopes: vec![],
            };
            self.linker.program.records.push(record);
            self.linker.program.records[id.0].fields =
                members.into_iter().map(|field| self.field(field)).collect();
        }
        if let Some(definition) = definition {
            let scope = Span {
                // The methods inside a class see all of it.
                start: if self.dialect.is_cpp {
                    self.span(definition).start
                } else {
                    self.span(definition).end
                },
                end: self.file.end,
            };
            let scopes = self.private_scopes(ty).unwrap_or(vec![scope]);
            self.linker.program.records[id.0].scopes.extend(scopes);
        }
        Ty::Record(id)
    }

    /// A key for a field's type. Structs of two files are one type if their fields have equal keys.
    /// A pointer is not followed, since either file may see only the name of what it points at.
    fn layout(&mut self, field: Entity<'tu>) -> String {
        let Some(ty) = field.get_type().map(|ty| ty.get_canonical_type()) else {
            return String::new();
        };
        let element = std::iter::successors(Some(ty), Type::get_element_type).last();
        let held = element.filter(|element| element.get_kind() != TypeKind::Pointer);
        let (name, bits) = (field.get_name(), field.get_bit_field_width());
        let held = held.map(|held| self.ty(held));
        format!("{name:?} {} {bits:?} {held:?}", ty.get_display_name())
    }

    fn field(&mut self, field: Entity<'tu>) -> Field {
        let name = field.get_name().unwrap_or_default();
        let plain = !name.is_empty() && !field.is_bit_field() && !field.is_invalid_declaration();
        Field {
            ty: if plain {
                self.type_of(field)
            } else {
                Ty::Other
            },
            name,
        }
    }
}

/// Whether all of an object is `const`.
pub(super) fn is_constant(ty: Type) -> bool {
    let ty = ty.get_canonical_type();
    ty.is_const_qualified() || ty.get_element_type().is_some_and(is_constant)
}

/// Whether any part of an object is `const`.
pub(super) fn has_constant_part(ty: Type) -> bool {
    let ty = ty.get_canonical_type();
    let fields = ty.get_fields().unwrap_or_default();
    let mut parts = fields
        .iter()
        .filter_map(Entity::get_type)
        .chain(ty.get_element_type());
    ty.is_const_qualified() || parts.any(has_constant_part)
}

/// Whether the type depends on a value, which declaring it evaluates.
pub(super) fn is_variably_modified(ty: Type) -> bool {
    let ty = ty.get_canonical_type();
    ty.get_kind() == TypeKind::VariableArray
        || ty
            .get_element_type()
            .or(ty.get_pointee_type())
            .is_some_and(is_variably_modified)
}
