//! Lowers calls, and the names of functions.

use clang::{Entity, EntityKind};

use super::annotations::AnnotationEffect;
use super::decl::has_c_name;
use super::{CLowerer, LowerResult, libc};
use crate::ir::{Callee, Expr, ExprKind, Returns, Ty};
use crate::library::{self, Semantics};
use freia_graph::Span;

impl<'tu> CLowerer<'_, 'tu> {
    pub(super) fn call(
        &mut self,
        function: Entity<'tu>,
        args: &[Entity<'tu>],
        ty: Ty,
        span: Span,
    ) -> LowerResult<Expr> {
        let args = args.iter().map(|&arg| self.value(as_passed(arg)));
        let mut args = args.collect::<LowerResult<Vec<_>>>()?;
        if let Some(named) = named_function(function) {
            return Ok(self.call_of(named, args, ty, span));
        }
        args.push(self.value(function)?);
        let kind = ExprKind::Call(Callee::Indirect, args);
        Ok(Expr { kind, ty, span })
    }

    pub(super) fn call_of(
        &mut self,
        named: Entity<'tu>,
        mut args: Vec<Expr>,
        ty: Ty,
        span: Span,
    ) -> Expr {
        if is_hint(named, &args) {
            let value = args.swap_remove(0).converted(&ty);
            return Expr { span, ..value };
        }
        let kind = ExprKind::Call(self.callee(named), args);
        Expr { kind, ty, span }
    }

    /// A function's name, other than in a call.
    pub(super) fn function_address(&mut self, named: Entity<'tu>, span: Span) -> Expr {
        let id = self.function_id(named);
        self.linker.program.functions[id.0].called_unseen = true;
        let callee = match self.callee(named) {
            callee if callee.computes_on_images() => callee,
            _ => Callee::Function(id),
        };
        Expr {
            kind: ExprKind::Function(callee),
            ty: Ty::Pointer(Ty::Other.into()),
            span,
        }
    }

    fn callee(&mut self, named: Entity<'tu>) -> Callee {
        let name = named.get_name().unwrap_or_default();
        let effect = self.annotations.on_name(&name);
        // The library's inline functions are static, and so get a name of C++.
        let is_accessor = named.get_definition().is_some()
            && library::c_function(&name).is_some_and(|it| it.function.is_inline);
        let is_of_c = !self.dialect.is_cpp
            || is_accessor
            || name.starts_with("__builtin_")
            || has_c_name(named);
        let known = match named.get_definition() {
            _ if !is_of_c => None,
            _ if effect == AnnotationEffect::ReturnsTwice => Some(Callee::Unknown {
                name: Some(name),
                returns: Returns::Repeatedly,
            }),
            // A label such as `__asm__("other")` sends the call elsewhere.
            _ if effect >= AnnotationEffect::Rebinds => {
                libc::with_effects(&name, false).filter(|it| matches!(it, Callee::Unknown { .. }))
            }
            // The library's header defines accessors and checks. Any other definition is the user's.
            Some(own) => library::c_function(&name)
                .filter(|call| {
                    let file = own.get_location().map(|at| at.get_presumed_location().0);
                    matches!(
                        call.function.semantics,
                        Semantics::AccessPixels | Semantics::Query(_)
                    ) && !self.dialect.has_foreign_accessors
                        && file.is_some_and(|file| file.ends_with(call.library.inline_header))
                })
                .map(Callee::Library)
                .or_else(|| {
                    own.is_in_system_header()
                        .then(|| self.standard_callee(named, &name))?
                }),
            _ => library::c_function(&name)
                .map(Callee::Library)
                .or_else(|| self.standard_callee(named, &name)),
        };
        known.unwrap_or_else(|| Callee::Function(self.function_id(named)))
    }

    fn standard_callee(&self, named: Entity, name: &str) -> Option<Callee> {
        let declared = Span {
            start: self.span(named).end,
            end: self.file.end,
        };
        // Without a system header, compilers disagree on its types, and it may be the program's own.
        let is_standard = name.starts_with("__builtin_")
            || (named.get_canonical_entity().is_in_system_header()
                && !self.linker.own_functions.contains(name));
        let evaluated = libc::evaluated(name)
            .or(libc::heap(name))
            .filter(|callee| *callee != Callee::SquareRoot || self.text.roots_need_libm)
            .filter(|_| name.starts_with("__builtin_") || !self.dialect.lacks_builtins);
        let print = libc::print(name, declared).filter(|_| !self.dialect.hides_c_library);
        let standard = evaluated.or(print).filter(|_| is_standard);
        standard.or_else(|| libc::with_effects(name, is_standard))
    }
}

/// The argument that was written, without the transparent union that Clang puts around it.
fn as_passed(arg: Entity) -> Entity {
    if arg.get_kind() != EntityKind::CompoundLiteralExpr {
        return arg;
    }
    let list = arg.get_children().pop();
    let member = list.and_then(|list| list.get_children().pop());
    let is_implicit = |member: &Entity| member.get_range() == arg.get_range();
    member.filter(is_implicit).unwrap_or(arg)
}

/// Whether a call only tells the compiler which value to expect of its first argument.
fn is_hint(named: Entity, args: &[Expr]) -> bool {
    named.get_name().as_deref() == Some("__builtin_expect")
        && matches!(args, [_, hint] if matches!(hint.unconverted().kind, ExprKind::Int(_)))
}

/// The function that a callee expression names directly.
pub(super) fn named_function(callee: Entity) -> Option<Entity> {
    match (callee.get_kind(), &callee.get_children()[..]) {
        (EntityKind::DeclRefExpr, _) => callee.get_reference().filter(|named| {
            matches!(
                named.get_kind(),
                EntityKind::FunctionDecl | EntityKind::Method
            )
        }),
        (EntityKind::ParenExpr, &[inner]) => named_function(inner),
        (EntityKind::UnexposedExpr, &[inner]) if inner.get_range() == callee.get_range() => {
            named_function(inner)
        }
        _ => None,
    }
}
