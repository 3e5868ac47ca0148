//! The variables and functions of C++.

use clang::{Entity, EntityKind, Linkage, StorageClass, TypeKind};

use super::types::{is_plain, is_public, referent};
use super::{is_class, qualified_name};
use crate::frontend::c::decl::has_c_name;
use crate::frontend::c::text::words;
use crate::frontend::c::{CLowerer, LowerResult};
use crate::ir::{CppFunction, ExprKind, FnId, Part, Storage, Ty, Unread, VarId, Variable};
use crate::library;
use freia_graph::Span;

/// Functions that a `for` over a range, or a structured binding, calls without naming them.
const CALLED_IMPLICITLY: [&str; 3] = ["begin", "end", "get"];

impl<'tu> CLowerer<'_, 'tu> {
    /// Declares a variable. `None` if it is not made as one of C is, in which case the caller leaves
    /// the declaration unread.
    pub(in crate::frontend::c) fn declare_in_cpp(
        &mut self,
        entity: Entity<'tu>,
    ) -> LowerResult<Option<VarId>> {
        let span = self.span(entity);
        let written = entity
            .get_type()
            .filter(|_| !entity.is_invalid_declaration());
        let written = written.ok_or(Unread::Unparsed(span))?;
        let is_parameter = entity.get_kind() == EntityKind::ParmDecl;
        let is_local = self.function.is_some() && entity.get_linkage() == Some(Linkage::Automatic);
        let is_automatic = is_local && entity.get_storage_class() != Some(StorageClass::Static);
        // These get no variable, so each use of them is opaque.
        if entity.get_tls_kind().is_some()
            || (self.function.is_some() && !is_local)
            || (referent(written).is_some() && !is_automatic)
        {
            self.hide_name(entity);
            return Ok(None);
        }
        let id = self.variable_id(entity);
        self.name_variable(entity, id);
        if let Some(referent) = referent(written) {
            let ty = Ty::Pointer(self.ty(referent).into());
            let variable = &mut self.linker.program.variables[id.0];
            let spelling = format!("__builtin_addressof({})", variable.name);
            variable.stand_for_address(ty, spelling);
            return Ok(is_parameter.then_some(id));
        }
        let is_understood = match is_plain(written) {
            true => is_parameter || self.initialise_in_cpp(entity, id)?,
            false => false,
        };
        let variable = &mut self.linker.program.variables[id.0];
        if !is_understood {
            (variable.init, variable.constant, variable.used_unseen) = (None, false, true);
        }
        let is_library_kernel = library::c_kernel(&variable.name).is_some() && has_c_name(entity);
        // The linker may replace such a constant, so it is read at run time. A member is
        // defined with its class, which has to be the same in every file.
        if variable.storage == Storage::Shared && variable.constant && !is_library_kernel {
            match variable.init.is_some() && entity.get_semantic_parent().is_some_and(is_class) {
                true => variable.storage = Storage::Private,
                false => variable.constant = false,
            }
        }
        Ok((is_understood || is_parameter).then_some(id))
    }

    /// Records where and how inserted code can name a variable.
    fn name_variable(&mut self, entity: Entity<'tu>, id: VarId) {
        let (start, end) = (self.span(entity).end, self.scope_end);
        let spelling = qualified_name(entity).filter(|_| self.function.is_none());
        let scopes = match entity.get_semantic_parent() {
            _ if spelling
                .as_ref()
                .is_some_and(|it| self.cpp.ambiguous.contains(it)) =>
            {
                vec![]
            }
            Some(class) if is_class(class) && !super::enclosing(entity).all(is_public) => {
                self.methods_of(class)
            }
            _ => vec![Span { start, end }],
        };
        let variable = &mut self.linker.program.variables[id.0];
        variable.scopes.extend(scopes);
        variable.spelling = spelling;
    }

    /// False if the initialiser is not understood.
    fn initialise_in_cpp(&mut self, entity: Entity<'tu>, id: VarId) -> LowerResult<bool> {
        let span = self.span(entity);
        let name = entity.get_location().map_or(0, crate::frontend::c::offset);
        let after_name = self.file.start + name + self.linker.program[id].name.len();
        let last = entity.get_children().pop().filter(Entity::is_expression);
        let value = last.filter(|&value| {
            let at = self.span(value);
            let before = self.code(after_name, at.start);
            at.start >= after_name
                && (before.ends_with('=')
                    || before == "("
                    || value.get_kind() == EntityKind::InitListExpr)
        });
        let Some(value) = value else {
            let rest = self.code(after_name, span.end);
            let is_bare = rest.is_empty()
                || (rest.starts_with('[') && rest.ends_with(']') && !rest.contains('='));
            return Ok(is_bare
                && !self
                    .code(span.end, self.scope_end)
                    .starts_with(['=', '{', '(']));
        };
        self.initialise(id, value)?;
        let (program, variable) = (&self.linker.program, &self.linker.program[id]);
        let values = || variable.init.iter().flatten().map(|(_, value)| value);
        Ok(match variable.storage {
            Storage::Automatic(_) => !values().any(|it| matches!(it.kind, ExprKind::Opaque { .. })),
            // Any other value is computed at some time while the program runs.
            _ => values().map(Part::Expr).all(|value| {
                let mut read = program.walk([value]).filter_map(Part::variable);
                program.is_constant_expression(value)
                    && !read.any(|it| matches!(program[it].storage, Storage::Automatic(_)))
            }),
        })
    }

    /// The parameters of a function that is being defined, with `this` first if it has one.
    pub(in crate::frontend::c) fn cpp_parameters(
        &mut self,
        function: Entity<'tu>,
        id: FnId,
    ) -> LowerResult<Vec<VarId>> {
        let span = self.span(function);
        let mut parameters = Vec::new();
        let class = function.get_semantic_parent().filter(|it| is_class(*it));
        if let Some(class) = class.filter(|_| !function.is_static_method()) {
            let mut this = Variable::new("this".to_owned(), Ty::Other, Storage::Automatic(id));
            this.stand_for_address(Ty::Pointer(self.type_of(class).into()), "this".to_owned());
            this.scopes.push(span);
            let var = VarId(self.linker.program.variables.len());
            self.linker.program.variables.push(this);
            self.cpp.this = Some((var, class.get_canonical_entity()));
            parameters.push(var);
        }
        let mut covered = span.start;
        for parameter in function.get_arguments().into_iter().flatten() {
            parameters.push(
                self.declare_in_cpp(parameter)?
                    .ok_or(Unread::Unparsed(span))?,
            );
            let at = self.span(parameter);
            if let Some(default) = self.text.code(self.local(at)).find('=') {
                self.leave_unread(Span {
                    start: at.start + default,
                    ..at
                });
            }
            covered = at.end;
        }
        let body = function
            .get_children()
            .pop()
            .map_or(span, |it| self.span(it));
        if function.get_kind() == EntityKind::Constructor {
            self.leave_unread(Span {
                start: covered,
                end: body.start.max(covered),
            });
        }
        self.describe_function(
            function,
            id,
            Span {
                end: body.start.max(span.start),
                ..span
            },
        )?;
        Ok(parameters)
    }

    fn describe_function(
        &mut self,
        entity: Entity<'tu>,
        id: FnId,
        heading: Span,
    ) -> LowerResult<()> {
        let result = entity.get_result_type().ok_or(Unread::Unparsed(heading))?;
        let code = self.code(heading.start, heading.end);
        let has = |word| words(code).any(|it| it.trim_matches('_') == word);
        if referent(result).is_some() {
            return Err(Unread::Unsupported(
                "a function that returns a reference",
                heading,
            ));
        }
        // Another `return` would take part in deducing the type.
        if has("auto")
            && code
                .rsplit_once("->")
                .is_none_or(|(_, ty)| words(ty).any(|it| it == "auto"))
        {
            return Err(Unread::Unsupported(
                "a function whose result is `auto`",
                heading,
            ));
        }
        let result = result.get_canonical_type();
        let needs_cast = matches!(result.get_kind(), TypeKind::Pointer | TypeKind::Enum);
        let is_free = entity.get_kind() == EntityKind::FunctionDecl;
        let is_callable = is_free || entity.get_kind() == EntityKind::Method;
        let symbol = is_callable.then(|| entity.get_mangled_name()).flatten();
        let function = &mut self.linker.program.functions[id.0];
        function.cpp = Some(CppFunction {
            symbol: symbol.unwrap_or_default(),
            result_type: needs_cast.then(|| {
                result
                    .get_display_name()
                    .replace("(anonymous namespace)::", "")
            }),
        });
        function.called_unseen |= !is_free
            || function.name.starts_with("operator")
            || CALLED_IMPLICITLY.contains(&&*function.name);
        function.inlinable &= !has("gnu_inline");
        Ok(())
    }
}

impl Variable {
    /// Makes it the pointer that a reference or `this` is. Unread code may use it without its name.
    fn stand_for_address(&mut self, ty: Ty, spelling: String) {
        (self.ty, self.spelling) = (ty, Some(spelling));
        (self.read_only, self.constant, self.used_unseen) = (true, true, true);
    }
}
