//! Lowers functions and variables, and links them across files.

use std::ops::Range;

use clang::{Entity, EntityKind, Linkage, StorageClass};

use super::annotations::AnnotationEffect;
use super::text::words;
use super::{CLowerer, LowerResult, types};
use crate::ir::{Callee, Expr, ExprKind, FnId, Function, Storage, Ty, Unread, VarId, Variable};
use crate::library;
use freia_graph::Int;
use freia_graph::Span;

impl<'tu> CLowerer<'_, 'tu> {
    /// Lowers the file. Returns the conditions that the user's compiler has to confirm.
    pub(super) fn lower(mut self, root: Entity<'tu>) -> Vec<(Range<usize>, String)> {
        match self.dialect.is_cpp {
            true => self.lower_cpp_file(root),
            false => self.lower_c_file(root),
        }
        self.mark_unread_uses();
        self.checks.conditions
    }

    fn lower_c_file(&mut self, root: Entity<'tu>) {
        let mut covered = self.file.start;
        for entity in root.get_children() {
            let span = self.span(entity);
            // Text between declarations is code that libclang dropped, because it could not read it.
            let skipped = Span {
                start: covered,
                end: span.start,
            };
            self.leave_unread(skipped);
            self.unknown_pragma = self.unknown_pragma.or(self.unknown_pragma_in(skipped));
            covered = covered.max(span.end);

            let checked = self.checks.conditions.len();
            self.checks.done.clear();
            let is_read = match entity.get_kind() {
                EntityKind::FunctionDecl if entity.is_definition() => {
                    !entity.is_in_system_header() && self.define_function(entity).is_ok()
                }
                EntityKind::VarDecl => {
                    let whole = self.to_semicolon(span);
                    self.expect_no_error(whole).is_ok() && self.declare(entity).is_ok()
                }
                EntityKind::UnexposedDecl => false,
                _ => self.expect_no_error(span).is_ok(),
            };
            if !is_read {
                self.checks.conditions.truncate(checked);
                self.leave_unread(span);
            }
        }
        self.leave_unread(Span {
            start: covered,
            end: self.file.end,
        });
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
        // Names do not identify the functions of C++, so no call is followed into or out of it.
        let id = if shared && !self.dialect.is_cpp {
            *self.linker.functions.entry(name.clone()).or_insert(fresh)
        } else {
            fresh
        };
        if id == fresh {
            let span = self.span(entity);
            let function = Function {
                called_unseen: external,
                diverges: self.is_declared_noreturn(entity),
                ..Function::new(name, span)
            };
            self.linker.program.functions.push(function);
            if external {
                let linkage = match entity.get_definition().filter(|_| !shared) {
                    Some(_) if self.dialect.is_cpp => crate::ir::Linkage::Inline,
                    Some(inline) => self.linkage_of_inline(inline, id),
                    None => crate::ir::Linkage::External,
                };
                self.linker.program.linkages.insert(id, linkage);
            }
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

    /// The word may also stand on a parameter, on the result, or on another name in the declaration.
    fn is_declared_noreturn(&self, function: Entity<'tu>) -> bool {
        let span = self.span(function);
        let code = self.code(span.start, span.end);
        let specifiers = code.split('(').next().unwrap_or_default();
        let ty = function.get_type().map(|it| it.get_canonical_type());
        let spelling = ty.map(|it| it.get_display_name()).unwrap_or_default();
        let result = function.get_result_type().map(|it| it.get_canonical_type());
        words(specifiers).any(|word| word == "_Noreturn")
            || specifiers.starts_with("[[noreturn]]")
            || (spelling.ends_with("__attribute__((noreturn))")
                && result.is_some_and(|it| it.get_pointee_type().is_none()))
    }

    fn linkage_of_inline(&mut self, definition: Entity<'tu>, id: FnId) -> crate::ir::Linkage {
        let declarations = [definition, definition.get_canonical_entity()];
        let has = |attribute: &str| {
            declarations.iter().any(|&it| {
                let span = self.span(it);
                let heading = self.code(span.start, span.end).split('{').next();
                words(heading.unwrap_or_default()).any(|it| it.trim_matches('_') == attribute)
            })
        };
        let is_extern = |it: &Entity| it.get_storage_class() == Some(StorageClass::Extern);
        let is_gnu = self.text.has_gnu_inline || has("gnu_inline");
        let has_symbol = match is_gnu {
            true => !is_extern(&definition),
            false => (declarations.iter()).any(|it| is_extern(it) || !it.is_inline_function()),
        };
        // With GNU's `extern inline`, calls that are not inlined reach another definition.
        if is_gnu && !has_symbol && !has("always_inline") {
            let function = &mut self.linker.program.functions[id.0];
            (function.inlinable, function.replaceable) = (false, true);
        }
        match has_symbol {
            true => crate::ir::Linkage::External,
            false => crate::ir::Linkage::Inline,
        }
    }

    pub(super) fn define_function(&mut self, entity: Entity<'tu>) -> LowerResult<()> {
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
        let params = match self.dialect.is_cpp {
            true => self.cpp_parameters(entity, id),
            false => (entity.get_arguments().into_iter().flatten())
                .map(|param| self.declare(param))
                .collect(),
        };
        // The bounds of a variable-length array parameter are evaluated at each call.
        let arguments = entity.get_arguments().into_iter().flatten();
        let bounded = Vec::from_iter(
            arguments.filter(|param| param.get_type().is_some_and(types::is_variably_modified)),
        );
        bounded
            .iter()
            .for_each(|&param| self.leave_unread(self.span(param)));
        let body = self.expect_readable(entity).and_then(|()| {
            let mut last = entity.get_children().pop();
            let body = last.take_if(|body| body.get_kind() == EntityKind::CompoundStmt);
            params.clone()?;
            self.block(body.ok_or(Unread::Unparsed(span))?)
        });
        (self.function, self.scope_end) = (None, self.file.end);

        let variadic = entity
            .get_type()
            .is_some_and(|ty| ty.is_variadic() && !params.iter().all(Vec::is_empty));
        let outcome = body.as_ref().map(drop).map_err(|unread| *unread);
        let names_image_call = words(self.code(span.start, span.end))
            .filter_map(library::c_function)
            .any(|call| Callee::Library(call).computes_on_images());
        let function = &mut self.linker.program.functions[id.0];
        function.names_image_call = names_image_call;
        function.inlinable &= !variadic && bounded.is_empty();
        function.variadic = variadic;
        function.called_unseen |= entity.has_attributes();
        (function.params, function.body) = (params.unwrap_or_default(), body);
        outcome
    }

    /// Fails if a function may mean something other than its statements as libclang read them.
    fn expect_readable(&self, function: Entity) -> LowerResult<()> {
        let span = self.span(function);
        self.expect_no_error(span)?;
        let name = function.get_name().unwrap_or_default();
        let attribute =
            (self.annotations.on_name(&name) == AnnotationEffect::Unknown).then_some(Span {
                end: span.start,
                ..span
            });
        let pragma = self.unknown_pragma.or(self.unknown_pragma_in(span));
        pragma
            .or(attribute)
            .map(Unread::Annotated)
            .map_or(Ok(()), Err)
    }

    /// The variable that a declaration declares, with its scope and initial value recorded.
    pub(super) fn declare(&mut self, entity: Entity<'tu>) -> LowerResult<VarId> {
        let span = self.span(entity);
        if entity.is_invalid_declaration() {
            return Err(Unread::Unparsed(span));
        }
        let id = self.variable_id(entity);
        // Each thread has its own, so one name is not one object.
        self.linker.program.variables[id.0].used_unseen |= entity.get_tls_kind().is_some();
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
        let id = if storage == Storage::Shared && !self.dialect.is_cpp {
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
            let library_kernel = library::c_kernel(&name).filter(|_| {
                storage == Storage::Shared && (!self.dialect.is_cpp || has_c_name(entity))
            });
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
        self.variables.insert(key, id);
        id
    }
}

/// Whether the linker knows a function or a variable by its plain name, as it does all of C's.
pub(super) fn has_c_name(entity: Entity) -> bool {
    let symbol = entity.get_mangled_name().unwrap_or_default();
    !symbol.starts_with("_Z") && !symbol.starts_with("__Z")
}
