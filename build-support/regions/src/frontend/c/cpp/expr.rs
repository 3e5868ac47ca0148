//! The expressions of C++ that are lowered. One that is not listed here is left unread.

use clang::{Entity, EntityKind, EntityVisitResult, Type};

use super::is_templated;
use super::types::{is_same_object_type, may_move_pointer, referent};
use crate::frontend::c::call::named_function;
use crate::frontend::c::expr::{INT, integer};
use crate::frontend::c::text::words;
use crate::frontend::c::{CLowerer, LowerResult};
use crate::ir::{Callee, Expr, ExprKind, Returns, Storage, Ty, Unread, VarId, Variable};
use freia_graph::Span;

impl<'tu> CLowerer<'_, 'tu> {
    /// `None` if it is not understood.
    pub(in crate::frontend::c) fn cpp_expr(
        &mut self,
        entity: Entity<'tu>,
        span: Span,
    ) -> LowerResult<Option<Expr>> {
        use EntityKind::*;
        let children = operands(entity);
        let named = entity.get_reference();
        Ok(match (entity.get_kind(), &children[..]) {
            (
                IntegerLiteral | BoolLiteralExpr | CharacterLiteral | UnaryExpr | FloatingLiteral
                | StringLiteral | ParenExpr | ArraySubscriptExpr | ConditionalOperator | StmtExpr,
                _,
            ) => self.understood(entity, span)?,
            (UnaryOperator | BinaryOperator | CompoundAssignOperator, _) => {
                self.understood(entity, span)?.filter(has_known_target)
            }
            (NullPtrLiteralExpr | GNUNullExpr, _) => {
                Some(integer(0, &INT, span).converted(&Ty::Pointer(Ty::Void.into())))
            }
            (ThisExpr, _) => self.this(span),
            (UnexposedExpr, &[inner]) if self.span(inner) == span => {
                self.conversion(entity, inner, span)?
            }
            (
                CStyleCastExpr | StaticCastExpr | FunctionalCastExpr | ReinterpretCastExpr,
                &[inner],
            ) if !self.may_cast_to_reference(entity, inner) => {
                self.conversion(entity, inner, span)?
            }
            (DeclRefExpr, []) => named.and_then(|named| self.cpp_name(entity, named, span)),
            (MemberRefExpr, [] | [_])
                if named.is_some_and(|it| it.get_kind() == FieldDecl && !it.is_bit_field()) =>
            {
                let object = self.object_of(entity, span)?;
                object.map(|object| self.member_of(entity, object, span))
            }
            (CallExpr, &[function, ref args @ ..]) => {
                self.cpp_call(entity, function, args, span)?
            }
            (ThrowExpr, _) => {
                let thrown = self.unread_code(span, Ty::Void, "a `throw`")?;
                let (name, returns) = (Some("throw".to_owned()), Returns::Never);
                let kind = ExprKind::Call(Callee::Unknown { name, returns }, vec![thrown]);
                Some(Expr {
                    kind,
                    ty: Ty::Void,
                    span,
                })
            }
            _ => None,
        })
    }

    pub(in crate::frontend::c) fn unread_expr(
        &mut self,
        entity: Entity<'tu>,
        otherwise: &'static str,
    ) -> LowerResult<Expr> {
        let mut inner = entity;
        while let (EntityKind::UnexposedExpr, &[child]) = (inner.get_kind(), &operands(inner)[..]) {
            inner = child;
        }
        let what = match inner.get_kind() {
            _ if holds_lambda(entity) => "a lambda",
            EntityKind::CallExpr => {
                "a call of a template, an operator, a constructor or a virtual function"
            }
            EntityKind::NewExpr | EntityKind::DeleteExpr => "`new` or `delete`",
            _ => otherwise,
        };
        // The evaluator has a vaguer message for a value of a type that it does not know.
        let ty = match self.value_type_of(entity) {
            Ty::Other => Ty::Void,
            ty => ty,
        };
        self.unread_code(self.span(entity), ty, what)
    }

    /// An opaque value for some text. The image calls in it are listed, for `explain`.
    pub(super) fn unread_code(
        &mut self,
        span: Span,
        ty: Ty,
        what: &'static str,
    ) -> LowerResult<Expr> {
        let code = self.text.unquoted.get(self.local(span)).unwrap_or_default();
        let is_jump = |word: &str| matches!(word, "goto" | "return" | "break" | "continue");
        let has_statements = code
            .split('(')
            .skip(1)
            .any(|it| it.trim_start().starts_with('{'));
        if words(code).any(|word| word.ends_with("setjmp") || (has_statements && is_jump(word))) {
            return Err(Unread::Unsupported(
                "a function that jumps out of an expression",
                span,
            ));
        }
        self.leave_unread(span);
        let calls = self
            .image_calls_in(span)
            .into_iter()
            .map(|(call, span)| Expr {
                kind: ExprKind::Call(Callee::Library(call), vec![]),
                ty: INT,
                span,
            });
        let inside = calls.collect();
        Ok(Expr {
            kind: ExprKind::Opaque { what, inside },
            ty,
            span,
        })
    }

    fn this(&self, span: Span) -> Option<Expr> {
        let (var, _) = self.cpp.this?;
        let ty = self.linker.program[var].ty.clone();
        Some(
            Expr {
                kind: ExprKind::Var(var),
                ty,
                span,
            }
            .loaded(),
        )
    }

    fn cpp_name(&mut self, entity: Entity<'tu>, named: Entity<'tu>, span: Span) -> Option<Expr> {
        let is_declared = self.variables.contains_key(&named.get_canonical_entity());
        if !is_declared && named.get_kind() != EntityKind::EnumConstantDecl {
            return None;
        }
        let expr = self.name(entity, named, span)?;
        Some(match named.get_type().and_then(referent) {
            Some(_) => dereferenced(expr)?,
            None => expr,
        })
    }

    fn conversion(
        &mut self,
        entity: Entity<'tu>,
        inner: Entity<'tu>,
        span: Span,
    ) -> LowerResult<Option<Expr>> {
        let ty = self.value_type_of(entity);
        let types = inner.get_type().zip(entity.get_type());
        if !(ty.is_scalar() || ty == Ty::Void)
            || types.is_none_or(|(from, to)| may_move_pointer(from, to))
        {
            return Ok(None);
        }
        let value = self.value(inner)?;
        let is_known = value.ty.is_scalar() || value.ty == Ty::Void;
        Ok(is_known.then(|| Expr {
            span,
            ..value.converted(&ty)
        }))
    }

    /// libclang gives a cast to `T &` the type `T`.
    fn may_cast_to_reference(&self, cast: Entity, operand: Entity) -> bool {
        let written = self.code(self.span(cast).start, self.span(operand).start);
        let is_hidden = |it: &Entity| {
            let is_reference =
                it.get_kind() == EntityKind::TypeRef && it.get_type().and_then(referent).is_some();
            is_reference || it.get_kind() == EntityKind::TemplateRef
        };
        written.contains('&')
            || words(written).any(|it| it == "bitand" || it == "and")
            || cast.get_children().iter().any(is_hidden)
    }

    /// The object, or the pointer to it, before the `.` or `->` of a member. `None` unless the
    /// member is of that very class, and not of a base.
    fn object_of(&mut self, member: Entity<'tu>, span: Span) -> LowerResult<Option<Expr>> {
        let class = member
            .get_reference()
            .and_then(|it| it.get_semantic_parent());
        let class = class.map(|it| it.get_canonical_entity());
        match operands(member)[..] {
            [object] => self.expr(without_added_const(object)).map(Some),
            [] if class == self.cpp.this.map(|(_, own)| own) => Ok(self.this(span)),
            _ => Ok(None),
        }
    }

    fn cpp_call(
        &mut self,
        call: Entity<'tu>,
        function: Entity<'tu>,
        args: &[Entity<'tu>],
        span: Span,
    ) -> LowerResult<Option<Expr>> {
        let Some(named) = call.get_reference().filter(|&it| is_ordinary_function(it)) else {
            return Ok(None);
        };
        let mut values = Vec::new();
        let is_method = named.get_kind() == EntityKind::Method && !named.is_static_method();
        if is_method && function.get_kind() == EntityKind::MemberRefExpr {
            values.push(match self.object_of(function, self.span(function))? {
                Some(pointer) if pointer.ty.pointee().is_some() => pointer.loaded(),
                Some(object) if object.is_place() => address(object),
                _ => return Ok(None),
            });
        } else if is_method || named_function(function) != Some(named) {
            return Ok(None);
        }
        let types = named
            .get_type()
            .and_then(|it| it.get_canonical_type().get_argument_types());
        for (at, &arg) in args.iter().enumerate() {
            let referent = types.as_ref().and_then(|all| referent(*all.get(at)?));
            let value = match referent {
                _ if self.span(arg).range().is_empty() => self
                    .default_argument(named, at, span)
                    .filter(|_| referent.is_none()),
                Some(referent) => self.bound_reference(arg, referent)?,
                None => Some(self.value(arg)?),
            };
            let Some(value) = value else { return Ok(None) };
            values.push(value);
        }
        let ty = self.value_type_of(call);
        Ok(Some(self.call_of(named, values, ty, span)))
    }

    /// Its value, if it is a plain number or a truth value.
    fn default_argument(&mut self, function: Entity<'tu>, at: usize, span: Span) -> Option<Expr> {
        let parameter = *function.get_arguments()?.get(at)?;
        let (ty, declared) = (self.type_of(parameter), self.span(parameter));
        let value = match self
            .code(declared.start, declared.end)
            .split_once('=')?
            .1
            .trim()
        {
            "false" | "0" => 0,
            "true" => 1,
            octal if octal.trim_start_matches(['+', '-']).starts_with('0') => return None,
            decimal => decimal.parse::<i32>().ok()?,
        };
        ty.int()
            .map(|_| integer(value.into(), &INT, span).converted(&ty))
    }

    /// The address that a reference to `referent` gets from an argument.
    fn bound_reference(
        &mut self,
        arg: Entity<'tu>,
        referent: Type<'tu>,
    ) -> LowerResult<Option<Expr>> {
        let (ty, value) = (self.ty(referent), self.expr(without_added_const(arg))?);
        Ok(match value.unconverted().kind {
            _ if value.ty != ty => None,
            _ if value.is_place() => Some(address(value)),
            // Others, such as `a = b` and `c ? a : b`, are objects that C has no place for.
            ExprKind::Int(_) | ExprKind::Real(_) | ExprKind::Arith(..) if ty.is_scalar() => {
                self.function.map(|function| {
                    let variables = &mut self.linker.program.variables;
                    let (kind, span) = (ExprKind::Temporary(VarId(variables.len())), value.span);
                    variables.push(Variable {
                        init: Some(vec![(vec![], value)]),
                        ..Variable::new(String::new(), ty.clone(), Storage::Automatic(function))
                    });
                    address(Expr { kind, ty, span })
                })
            }
            _ => None,
        })
    }
}

fn holds_lambda(expr: Entity) -> bool {
    let is_lambda = |it: Entity| it.get_kind() == EntityKind::LambdaExpr;
    is_lambda(expr)
        || expr.visit_children(|child, _| match is_lambda(child) {
            true => EntityVisitResult::Break,
            false => EntityVisitResult::Recurse,
        })
}

fn operands(entity: Entity) -> Vec<Entity> {
    let children = entity.get_children().into_iter();
    children
        .filter(|it| it.is_expression() || it.is_statement())
        .collect()
}

/// Whether a call to it is sure to run one body, and gives a value rather than a reference.
fn is_ordinary_function(function: Entity) -> bool {
    matches!(
        function.get_kind(),
        EntityKind::FunctionDecl | EntityKind::Method
    ) && !function.is_virtual_method()
        && !is_templated(function)
        && function
            .get_name()
            .is_some_and(|it| words(&it).next() != Some("operator"))
        && function
            .get_result_type()
            .is_some_and(|it| referent(it).is_none())
}

/// In C++, `(c ? a : b) = 1` and `&++a` are about objects. Lowered as in C, they would not be.
fn has_known_target(expr: &Expr) -> bool {
    let target = match &expr.kind {
        ExprKind::Assign(pair) | ExprKind::Update { operands: pair, .. } => &pair[0],
        ExprKind::AddressOf(target) => target,
        _ => return true,
    };
    target.is_place()
}

/// An object, without the implicit conversions that still refer to it.
fn without_added_const(entity: Entity) -> Entity {
    match operands(entity)[..] {
        [inner]
            if entity.get_kind() == EntityKind::UnexposedExpr
                && inner.get_range() == entity.get_range()
                && (inner.get_type().zip(entity.get_type()))
                    .is_some_and(|(one, other)| is_same_object_type(one, other)) =>
        {
            without_added_const(inner)
        }
        _ => entity,
    }
}

fn address(place: Expr) -> Expr {
    Expr {
        ty: Ty::Pointer(place.ty.clone().into()),
        span: place.span,
        kind: ExprKind::AddressOf(Box::new(place)),
    }
}

fn dereferenced(pointer: Expr) -> Option<Expr> {
    Some(Expr {
        ty: pointer.ty.pointee()?.clone(),
        span: pointer.span,
        kind: ExprKind::Deref(Box::new(pointer.loaded())),
    })
}
