//! Lowers functions and variables, and links them across files.

use std::collections::HashSet;

use clang::{Entity, EntityKind, Linkage, StorageClass};

use super::text::words;
use super::{Lowered, Lowering, types};
use crate::frontend::freia;
use crate::graph::Int;
use crate::ir::{Callee, Expr, ExprKind, FnId, Function, Storage, Ty, Unread, VarId, Variable};
use crate::span::Span;

/// Attributes under which a name may come to mean something other than its definition here.
const REBINDING: [&str; 8] = [
    "weak",
    "__weak__",
    "alias",
    "__alias__",
    "ifunc",
    "__asm__",
    "asm",
    "section",
];

impl<'tu> Lowering<'_, 'tu> {
    pub(super) fn file(&mut self, root: Entity<'tu>) {
        let mut covered = self.file.start;
        for entity in root.get_children() {
            let span = self.span(entity);
            // What libclang dropped, such as a declaration that it could not read.
            self.unseen.push(Span {
                start: covered,
                end: span.start,
            });
            covered = covered.max(span.end);
            let lowered = match entity.get_kind() {
                _ if entity.is_in_system_header() => Ok(()),
                EntityKind::FunctionDecl if entity.is_definition() => self.define_function(entity),
                EntityKind::VarDecl => self.declare(entity).map(drop),
                EntityKind::UnexposedDecl => Err(Unread::Unparsed(span)),
                _ => Ok(()),
            };
            // An attribute may give a second name to something that it names in a string.
            let renames = !entity.is_in_system_header() && self.may_be_rebound(entity);
            if lowered.is_err()
                || renames
                || (entity.is_in_system_header() && entity.is_definition())
            {
                self.unseen.push(span);
            }
        }
        self.mark_unseen_uses();
    }

    fn mark_unseen_uses(&mut self) {
        let pragmas = self.text.pragmas(self.local(self.file));
        let code = self
            .unseen
            .iter()
            .map(|span| self.code(span.start, span.end));
        let names: HashSet<&str> = code.chain(pragmas).flat_map(words).collect();
        let program = &mut self.linker.program;
        for id in self.functions.values() {
            let function = &mut program.functions[id.0];
            function.called_unseen |= names.contains(function.name.as_str());
        }
        for id in self.variables.values() {
            let variable = &mut program.variables[id.0];
            let name = variable.name.as_str();
            variable.used_unseen |= match variable.storage {
                Storage::Automatic(_) => variable.scopes.iter().any(|scope| {
                    let scope = scope.start - self.file.start..scope.end - self.file.start;
                    self.text
                        .pragmas(scope)
                        .flat_map(words)
                        .any(|word| word == name)
                }),
                _ => names.contains(name),
            };
        }
    }

    fn may_be_rebound(&self, entity: Entity) -> bool {
        let name = entity.get_name().unwrap_or_default();
        let attributes = entity
            .get_children()
            .into_iter()
            .filter(Entity::is_attribute)
            .map(|found| self.span(found));
        let attributes = attributes
            .filter(|span| self.file.contains(*span))
            .map(|span| self.code(span.start, span.end));
        let weak = |pragma: &&str| {
            words(pragma).next() == Some("weak") && words(pragma).any(|word| word == name)
        };
        attributes
            .chain(self.text.pragmas(self.local(self.file)).filter(weak))
            .flat_map(words)
            .any(|word| REBINDING.contains(&word))
    }

    pub(super) fn function_id(&mut self, entity: Entity<'tu>) -> FnId {
        let key = entity.get_canonical_entity();
        if let Some(&known) = self.functions.get(&key) {
            return known;
        }
        let name = entity.get_name().unwrap_or_default();
        let external = entity.get_linkage() == Some(Linkage::External);
        let fresh = FnId(self.linker.program.functions.len());
        // An inline function has a body of its own in each file.
        let shared = external
            && !entity
                .get_definition()
                .is_some_and(|found| found.is_inline_function());
        let id = if shared {
            *self.linker.functions.entry(name.clone()).or_insert(fresh)
        } else {
            fresh
        };
        if id == fresh {
            let span = self.span(entity);
            let written = format!(
                "{} {:?}",
                self.code(span.start, span.end)
                    .split('{')
                    .next()
                    .unwrap_or_default(),
                entity.get_type()
            );
            let diverges = words(&written)
                .any(|word| matches!(word, "noreturn" | "__noreturn__" | "_Noreturn"));
            let function = Function {
                called_unseen: external,
                diverges,
                ..Function::new(name, span)
            };
            self.linker.program.functions.push(function);
        }
        let declared = self.span(key);
        let enclosing = self
            .function
            .map(|function| self.linker.program[function].span);
        if enclosing.is_none_or(|body| !body.contains(declared)) {
            let scope = Span {
                start: declared.end,
                end: self.file.end,
            };
            self.linker.program.functions[id.0].scopes.push(scope);
        }
        self.functions.insert(key, id);
        id
    }

    fn define_function(&mut self, entity: Entity<'tu>) -> Lowered<()> {
        let span = self.span(entity);
        let mut id = self.function_id(entity);
        let functions = &mut self.linker.program.functions;
        if !matches!(functions[id.0].body, Err(Unread::Absent)) {
            // Two files define it, so the linker decides which one a call reaches.
            (functions[id.0].inlinable, functions[id.0].replaceable) = (false, true);
            let name = functions[id.0].name.clone();
            id = FnId(functions.len());
            functions.push(Function {
                called_unseen: true,
                inlinable: false,
                replaceable: true,
                ..Function::new(name, span)
            });
        }
        functions[id.0].span = span;

        (self.function, self.scope_end) = (Some(id), span.end);
        let params: Lowered<Vec<VarId>> = entity
            .get_arguments()
            .into_iter()
            .flatten()
            .map(|param| self.declare(param))
            .collect();
        let error = self
            .errors
            .range(self.local(span))
            .next()
            .map(|offset| self.file.start + offset);
        let body = match (error, entity.get_children().pop()) {
            (Some(at), _) => Err(Unread::Unparsed(Span { start: at, end: at })),
            (None, Some(body)) if body.get_kind() == EntityKind::CompoundStmt => {
                params.clone().and_then(|_| self.block(body))
            }
            (None, _) => Err(Unread::Unparsed(span)),
        };
        (self.function, self.scope_end) = (None, self.file.end);

        let replaceable = self.may_be_rebound(entity);
        let variadic = entity
            .get_type()
            .is_some_and(|ty| ty.is_variadic() && !params.iter().all(Vec::is_empty));
        let outcome = body.as_ref().map(drop).map_err(|unread| *unread);
        let names_image_call = words(self.code(span.start, span.end))
            .any(|word| matches!(freia::callee(word), Some(Callee::Image(_))));
        let function = &mut self.linker.program.functions[id.0];
        function.names_image_call = names_image_call;
        function.inlinable &= !replaceable && !variadic;
        function.replaceable |= replaceable;
        function.variadic = variadic;
        function.called_unseen |= entity.has_attributes();
        (function.params, function.body) = (params.unwrap_or_default(), body);
        outcome
    }

    /// The variable that a declaration declares, with its scope and initial value recorded.
    pub(super) fn declare(&mut self, entity: Entity<'tu>) -> Lowered<VarId> {
        let span = self.span(entity);
        if entity.is_invalid_declaration() {
            return Err(Unread::Unparsed(span));
        }
        let id = self.variable_id(entity);
        self.linker.program.variables[id.0].scopes.push(Span {
            start: span.end,
            end: self.scope_end,
        });
        let last = entity
            .get_children()
            .pop()
            .filter(|child| child.is_expression())
            .map(|child| (child, self.span(child)));
        match last.filter(|(_, at)| self.code(span.start, at.start).ends_with('=')) {
            Some((value, _)) => self.initialise(id, value)?,
            None if self.code(span.end, self.scope_end).starts_with('=') => {
                return Err(Unread::Unparsed(span));
            }
            None => {}
        }
        if !matches!(self.linker.program[id].storage, Storage::Automatic(_))
            && self.may_be_rebound(entity)
        {
            let variable = &mut self.linker.program.variables[id.0];
            (variable.constant, variable.used_unseen) = (false, true);
        }
        Ok(id)
    }

    /// Records that a type or an enumerator hides any variable of its name.
    pub(super) fn hide_name(&mut self, entity: Entity<'tu>) {
        let scope = Span {
            start: self.span(entity).end,
            end: self.scope_end,
        };
        let hider = Variable::new(
            entity.get_name().unwrap_or_default(),
            Ty::Other,
            Storage::Private,
        );
        self.linker.program.variables.push(Variable {
            scopes: vec![scope],
            ..hider
        });
    }

    pub(super) fn variable_id(&mut self, entity: Entity<'tu>) -> VarId {
        let key = entity.get_canonical_entity();
        if let Some(&known) = self.variables.get(&key) {
            return known;
        }
        let name = entity.get_name().unwrap_or_default();
        let storage = match (entity.get_linkage(), self.function) {
            (Some(Linkage::External), _) => Storage::Shared,
            (Some(Linkage::Automatic), Some(function))
                if entity.get_storage_class() != Some(StorageClass::Static) =>
            {
                Storage::Automatic(function)
            }
            _ => Storage::Private,
        };
        let is_param = entity.get_kind() == EntityKind::ParmDecl;
        let typed = entity.get_definition().unwrap_or(entity);
        let ty = if is_param {
            self.value_type_of(entity)
        } else {
            self.type_of(typed)
        };
        let written = typed.get_type().filter(|written| {
            !is_param || written.get_canonical_type().get_element_type().is_none()
        });

        let fresh = VarId(self.linker.program.variables.len());
        let id = if storage == Storage::Shared {
            *self.linker.variables.entry(name.clone()).or_insert(fresh)
        } else {
            fresh
        };
        if id == fresh {
            let entry = |value| Expr {
                kind: ExprKind::Int(value),
                ty: Ty::Int(Int::I32),
                span: Span::default(),
            };
            let library_kernel = freia::kernel(&name).filter(|_| storage == Storage::Shared);
            self.linker.program.variables.push(Variable {
                init: library_kernel
                    .map(|kernel| (0..9).map(|at| (vec![at], entry(kernel[at]))).collect()),
                read_only: written.is_some_and(types::has_constant_part),
                constant: written.is_some_and(types::is_constant),
                ..Variable::new(name, ty, storage)
            });
        } else if matches!(self.linker.program[id].ty, Ty::Array(_, None)) {
            self.linker.program.variables[id.0].ty = ty;
        }
        if key.is_in_system_header() {
            let scope = Span {
                start: self.span(key).end,
                end: self.file.end,
            };
            self.linker.program.variables[id.0].scopes.push(scope);
        }
        self.variables.insert(key, id);
        id
    }
}
