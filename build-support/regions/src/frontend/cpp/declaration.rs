//! What a name refers to: a variable, or the declaration of a function.

use std::rc::Rc;

use clang::{Entity, EntityKind, StorageClass};
use freia_graph::Span;

use super::tree::{Declaration, Expr, Origin, Parameter, Passing, Variable, VariableId};
use super::types::{passing, qualified_name};
use super::{CppLowerer, Lowered, offset, span_of};

/// The expression that a variable, a field or a parameter starts as.
pub(super) fn initialiser(variable: Entity) -> Option<Entity> {
    let name = offset(variable.get_location()?);
    let is_array = |it: &Entity| {
        let ty = it.get_type().map(|ty| ty.get_canonical_type());
        ty.is_some_and(|ty| ty.get_element_type().is_some())
    };
    // The others are part of its type: a `decltype`, a length, or the width of a bit-field.
    let is_value = |it: &Entity| {
        it.is_expression() && span_of(*it).end >= name && (is_array(it) || !is_array(&variable))
    };
    let last = variable.get_children().into_iter().rfind(is_value);
    last.filter(|_| !variable.is_bit_field())
}

pub(super) fn is_automatic(variable: Entity) -> bool {
    let storage = variable.get_storage_class();
    !matches!(storage, Some(StorageClass::Static | StorageClass::Extern))
        && variable.get_tls_kind().is_none()
}

impl<'tu> CppLowerer<'_, 'tu> {
    /// A variable that is not declared by the function being lowered, or not yet, has no owner.
    pub(super) fn variable(&mut self, entity: Entity<'tu>) -> VariableId {
        let key = entity.get_canonical_entity();
        if let Some(&known) = self.variables.get(&key) {
            return known;
        }
        let id = self.new_variable(entity);
        let definition = entity.get_definition().unwrap_or(entity);
        if self.origin(definition) == Origin::Own && entity.get_kind() != EntityKind::ParmDecl {
            let initial = initialiser(definition).and_then(|it| self.unwritten(it).ok());
            self.unit.variables[id.0].initial = initial;
        }
        id
    }

    pub(super) fn local(&mut self, entity: Entity<'tu>) -> VariableId {
        let id = self.new_variable(entity);
        self.unit.variables[id.0].owner = Some(self.current);
        id
    }

    fn new_variable(&mut self, entity: Entity<'tu>) -> VariableId {
        let ty = entity.get_type().map(|it| it.get_canonical_type());
        let is_array = ty.is_some_and(|it| it.get_element_type().is_some());
        let is_parameter = entity.get_kind() == EntityKind::ParmDecl;
        let variable = Variable {
            name: entity.get_name().unwrap_or_default(),
            ty: match is_array && is_parameter {
                true => super::tree::Ty::Pointer,
                false => self.type_of(entity),
            },
            is_reference: passing(ty) != Passing::Value,
            is_const: ty.is_some_and(|it| it.is_const_qualified()),
            is_field: entity.get_kind() == EntityKind::FieldDecl,
            owner: None,
            is_accounted_for: false,
            initial: None,
            constructed: Vec::new(),
        };
        let id = VariableId(self.unit.variables.len());
        self.unit.variables.push(variable);
        self.variables.insert(entity.get_canonical_entity(), id);
        id
    }

    /// An expression that is evaluated somewhere else than it is written, and so cannot be edited.
    pub(super) fn unwritten(&mut self, entity: Entity<'tu>) -> Lowered<Expr> {
        let mut expr = self.expr(entity)?;
        super::expr::forget_spans(&mut expr);
        Ok(expr)
    }

    pub(super) fn declaration(&mut self, entity: Entity<'tu>) -> Rc<Declaration> {
        if let Some(known) = self.declarations.get(&entity) {
            return known.clone();
        }
        // A program may define a function that the library declares.
        let origin = self.origin(entity.get_definition().unwrap_or(entity));
        let is_constructor = entity.get_kind() == EntityKind::Constructor;
        let name = qualified_name(entity);
        let class = entity.get_semantic_parent().and_then(|it| it.get_type());
        let is_copy = entity.is_copy_constructor() || entity.is_move_constructor();
        let does_nothing = is_constructor && class.is_some_and(|it| it.is_pod());
        let parameters = entity.get_arguments().unwrap_or_default();
        let parameter = |it: Entity<'tu>| Parameter {
            name: it.get_name().unwrap_or_default(),
            ty: self.type_of(it),
            passing: passing(it.get_type()),
        };
        let declaration = Rc::new(Declaration {
            parameters: parameters.into_iter().map(parameter).collect(),
            parameter_list: self.parameter_list(entity).unwrap_or_default(),
            returns_reference: passing(entity.get_result_type()) != Passing::Value,
            is_constructor,
            is_const_method: entity.is_const_method(),
            is_memberwise: entity.is_defaulted()
                && (is_copy || does_nothing || name.ends_with("operator=")),
            symbol: (origin == Origin::Library && entity.get_kind() == EntityKind::FunctionDecl)
                .then(|| {
                    entity
                        .get_template()
                        .is_none()
                        .then(|| entity.get_mangled_name())
                })
                .flatten()
                .flatten(),
            name,
            origin,
        });
        self.declarations.insert(entity, declaration.clone());
        declaration
    }

    fn parameter_list(&self, function: Entity) -> Option<Span> {
        let name = offset(function.get_location()?);
        let start = name + self.code(name, span_of(function).end).find('(')? + 1;
        let end = self.closing(start)?;
        Some(Span { start, end })
    }

    /// Where the bracket is that closes the one before `start`.
    pub(super) fn closing(&self, start: usize) -> Option<usize> {
        self.find_outside_brackets(start, b")]}")
    }

    pub(super) fn find_outside_brackets(&self, start: usize, wanted: &[u8]) -> Option<usize> {
        let mut depth = 0usize;
        let rest = self.text.unquoted.as_bytes().get(start..)?;
        for (at, byte) in rest.iter().enumerate() {
            match byte {
                _ if depth == 0 && wanted.contains(byte) => return Some(start + at),
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.checked_sub(1)?,
                _ => {}
            }
        }
        None
    }
}
