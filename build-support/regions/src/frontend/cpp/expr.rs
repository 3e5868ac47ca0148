//! Expressions. libclang names neither operators nor implicit conversions, so the first are read
//! from the text, and the second are told by having the extent of their one operand.

use clang::{Entity, EntityKind, EvaluationResult, TypeKind};
use freia_graph::Span;

use super::super::c::text::words;
use super::declaration::initialiser;
use super::tree::{Call, Expr, ExprKind, Origin, Ty};
use super::{CppLowerer, Lowered, offset, span_of};
use crate::region::Reason;

const BINARY: [&str; 19] = [
    "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "<", ">", "<=", ">=", "==", "!=", "&&",
    "||", ",",
];

pub(super) fn constant(entity: Entity) -> Option<f64> {
    match entity.evaluate()? {
        EvaluationResult::SignedInteger(it) => Some(it as f64),
        EvaluationResult::UnsignedInteger(it) => Some(it as f64),
        EvaluationResult::Float(it) => Some(it),
        _ => None,
    }
}

pub(super) fn forget_spans(expr: &mut Expr) {
    use ExprKind::*;
    expr.span = Span::default();
    match &mut expr.kind {
        Number(_) | Literal | StandardStream | This | Variable(_) | Function(_) => {}
        Member(it, _) | Deref(it, _) | AddressOf(it) | Unary(_, it) | Cast(it) => forget_spans(it),
        Index(pair) | Binary(_, pair) | Assign(_, pair) => pair.iter_mut().for_each(forget_spans),
        Conditional(parts) => parts.iter_mut().for_each(forget_spans),
        Call(call) => {
            call.opening = None;
            (call.object.iter_mut().chain(&mut call.arguments)).for_each(forget_spans);
        }
        List(all) | Lambda(.., all) | Throw(all) | Opaque(_, all) => {
            all.iter_mut().for_each(forget_spans);
        }
    }
}

fn operands(entity: Entity) -> Vec<Entity> {
    let mut children = entity.get_children();
    children.retain(Entity::is_expression);
    children
}

/// Looks through parentheses and implicit conversions.
fn innermost(entity: Entity) -> Entity {
    match (entity.get_kind(), &operands(entity)[..]) {
        (EntityKind::UnexposedExpr | EntityKind::ParenExpr, &[inner]) => innermost(inner),
        _ => entity,
    }
}

fn has_dependent_type(entity: Entity) -> bool {
    let ty = entity.get_type().map(|it| it.get_canonical_type());
    ty.is_some_and(|it| it.get_kind() == TypeKind::Dependent)
}

impl<'tu> CppLowerer<'_, 'tu> {
    pub(super) fn expr(&mut self, entity: Entity<'tu>) -> Lowered<Expr> {
        let span = span_of(entity);
        // This is how libclang marks what it has recovered from an error.
        if has_dependent_type(entity) {
            return Err(Reason::Unparsed.at(span));
        }
        let ty = self.type_of(entity);
        let kind = self.nested(span, |it| it.expr_kind(entity, &ty, span))?;
        let ty = match ty {
            Ty::Array(..) if self.is_pointer(&kind) => Ty::Pointer,
            ty => ty,
        };
        let is_implicit = [
            EntityKind::UnexposedExpr,
            EntityKind::ParenExpr,
            EntityKind::CallExpr,
        ]
        .contains(&entity.get_kind());
        Ok(match kind {
            ExprKind::Cast(inner) if inner.ty == ty && is_implicit => *inner,
            kind => Expr { kind, ty, span },
        })
    }

    /// libclang gives a parameter that is declared as an array that type, and whatever is made of it too.
    fn is_pointer(&self, kind: &ExprKind) -> bool {
        match kind {
            ExprKind::Variable(id) => self.unit[*id].ty == Ty::Pointer,
            ExprKind::Cast(inner) => inner.ty == Ty::Pointer,
            ExprKind::Binary(",", pair) => pair[1].ty == Ty::Pointer,
            ExprKind::Conditional(parts) => parts[1..].iter().any(|it| it.ty == Ty::Pointer),
            ExprKind::Call(call) => !call.callee.is_constructor && !call.callee.returns_reference,
            kind => matches!(kind, ExprKind::Binary(..) | ExprKind::Assign(..)),
        }
    }

    fn all(&mut self, entities: &[Entity<'tu>]) -> Lowered<Vec<Expr>> {
        entities.iter().map(|&it| self.expr(it)).collect()
    }

    fn boxed<const N: usize>(&mut self, entities: [Entity<'tu>; N]) -> Lowered<Box<[Expr; N]>> {
        let all = self.all(&entities)?.into_boxed_slice();
        Ok(all.try_into().ok().expect("there is one for each"))
    }

    fn opaque(&mut self, what: &'static str, entity: Entity<'tu>) -> Lowered<ExprKind> {
        let has_statements = entity.get_children().iter().any(Entity::is_statement);
        let Span { start, end } = span_of(entity);
        let jumps = |word| ["break", "continue", "return"].contains(&word);
        if has_statements && words(self.code(start, end)).any(jumps) {
            return Err(Reason::Unstructured.at(Span { start, end }));
        }
        let inside = match has_statements {
            true => self.named_within(entity),
            false => self.all(&operands(entity))?,
        };
        Ok(ExprKind::Opaque(what, inside))
    }

    fn expr_kind(&mut self, entity: Entity<'tu>, ty: &Ty, span: Span) -> Lowered<ExprKind> {
        use EntityKind::*;
        let number = || constant(entity).map_or(ExprKind::Literal, ExprKind::Number);
        Ok(match (entity.get_kind(), &operands(entity)[..]) {
            (IntegerLiteral | FloatingLiteral | CharacterLiteral | BoolLiteralExpr, _) => number(),
            (StringLiteral, _) => ExprKind::Literal,
            (NullPtrLiteralExpr | GNUNullExpr, _) => ExprKind::Number(0.0),
            (UnaryExpr, _) if constant(entity).is_some() => number(),
            (ThisExpr, _) => ExprKind::This,
            (DeclRefExpr, _) => self.name(entity)?,
            (MemberRefExpr, _) => self.member(entity, span)?,
            (CallExpr, _) => self.call(entity, span)?,
            (LambdaExpr, _) => self.lambda(entity),
            (ThrowExpr, thrown) => ExprKind::Throw(self.all(thrown)?),
            (InitListExpr, items) => ExprKind::List(self.all(items)?),
            (ArraySubscriptExpr, &[base, index]) => ExprKind::Index(self.boxed([base, index])?),
            (ConditionalOperator, &[condition, yes, no]) => {
                ExprKind::Conditional(self.boxed([condition, yes, no])?)
            }
            (UnaryOperator, &[operand]) => self.unary(entity, operand, span)?,
            (BinaryOperator | CompoundAssignOperator, &[left, right]) => {
                let text = self.code(span_of(left).end, span_of(right).start).trim();
                let known = |text: &str| BINARY.into_iter().find(|it| *it == text);
                match (known(text), text.strip_suffix('=')) {
                    (Some(operator), _) => ExprKind::Binary(operator, self.boxed([left, right])?),
                    (None, Some(rest)) if rest.is_empty() || known(rest).is_some() => {
                        ExprKind::Assign(known(rest), self.boxed([left, right])?)
                    }
                    _ => match ["and", "or", "not_eq"].iter().position(|it| *it == text) {
                        Some(at) => {
                            ExprKind::Binary(["&&", "||", "!="][at], self.boxed([left, right])?)
                        }
                        None => self.opaque("this operator", entity)?,
                    },
                }
            }
            (UnexposedExpr, &[inner]) if span_of(inner) == span => {
                ExprKind::Cast(Box::new(self.expr(inner)?))
            }
            (ParenExpr | FunctionalCastExpr, &[.., inner]) => {
                ExprKind::Cast(Box::new(self.expr(inner)?))
            }
            // A cast to a reference could make anything of anything, or let it be moved from.
            (
                CStyleCastExpr | StaticCastExpr | ConstCastExpr | ReinterpretCastExpr,
                &[.., inner],
            ) if !self.code(span.start, span_of(inner).start).contains('&')
                || self.type_of(inner) == *ty
                    && !self.code(span.start, span_of(inner).start).contains("&&") =>
            {
                ExprKind::Cast(Box::new(self.expr(inner)?))
            }
            (NewExpr, _) => self.opaque("`new`", entity)?,
            (DeleteExpr, _) => self.opaque("`delete`", entity)?,
            // Such as `int()`.
            (UnexposedExpr, []) if ty.is_number() && span.end > 0 && constant(entity).is_some() => {
                number()
            }
            _ => self.opaque("this expression", entity)?,
        })
    }

    fn name(&mut self, entity: Entity<'tu>) -> Lowered<ExprKind> {
        let Some(declaration) = entity.get_reference() else {
            return self.opaque("this name", entity);
        };
        let parent = declaration.get_semantic_parent().map(|it| it.get_kind());
        let is_local =
            parent.is_some_and(|it| it == EntityKind::FunctionDecl || it == EntityKind::Method);
        let is_const = (declaration.get_type()).is_some_and(|it| it.is_const_qualified());
        let is_system = |names: &str| {
            let is_named = |it: &str| it == super::types::qualified_name(declaration);
            self.origin(declaration) == Origin::System && names.split(' ').any(is_named)
        };
        Ok(match declaration.get_kind() {
            _ if is_system("std::cout std::cerr std::clog stdout stderr") => {
                ExprKind::StandardStream
            }
            _ if is_system("std::endl std::flush") => ExprKind::Literal,
            EntityKind::EnumConstantDecl => {
                constant(entity).map_or(ExprKind::Literal, ExprKind::Number)
            }
            // Its first use on a thread may run its initialiser.
            EntityKind::VarDecl if declaration.get_tls_kind().is_some() && !is_local => {
                ExprKind::Opaque("a `thread_local`", vec![])
            }
            EntityKind::VarDecl
                if is_const
                    && self.origin(declaration) != Origin::Own
                    && let Some(value) = constant(entity) =>
            {
                ExprKind::Number(value)
            }
            EntityKind::VarDecl | EntityKind::ParmDecl => {
                ExprKind::Variable(self.variable(declaration))
            }
            EntityKind::FunctionDecl | EntityKind::Method => {
                ExprKind::Function(self.own_function(declaration))
            }
            _ => ExprKind::Opaque("this name", vec![]),
        })
    }

    /// What a member is taken from. `access` is the whole of `object.member`.
    fn object(&mut self, access: Entity<'tu>) -> Lowered<Expr> {
        let class = access
            .get_reference()
            .and_then(|it| it.get_semantic_parent());
        let pointer = match operands(access)[..] {
            [written] => self.expr(written)?,
            _ => Expr {
                kind: ExprKind::This,
                ty: Ty::Pointer,
                span: Span::default(),
            },
        };
        if pointer.ty != Ty::Pointer {
            return Ok(pointer);
        }
        let (start, name) = (span_of(access).start, access.get_location().map(offset));
        let arrow = self.code(start, name.unwrap_or(start)).rfind("->");
        Ok(Expr {
            kind: ExprKind::Deref(Box::new(pointer), true),
            ty: class.map_or(Ty::Other, |it| self.type_of(it)),
            span: arrow.map_or(Span::default(), |at| Span {
                start,
                end: start + at,
            }),
        })
    }

    fn member(&mut self, entity: Entity<'tu>, span: Span) -> Lowered<ExprKind> {
        match entity.get_reference().map(|it| (it.get_kind(), it)) {
            // Neither can be bound to a reference.
            Some((EntityKind::FieldDecl, field)) if field.is_bit_field() || is_packed(field) => {
                self.opaque("a bit-field or a packed field", entity)
            }
            Some((EntityKind::FieldDecl, field)) => {
                let object = self.object(entity)?;
                Ok(ExprKind::Member(Box::new(object), self.variable(field)))
            }
            Some((EntityKind::EnumConstantDecl | EntityKind::VarDecl, _))
                if !self.code(span.start, span.end).contains('(') =>
            {
                self.name(entity)
            }
            _ => self.opaque("this member", entity),
        }
    }

    fn unary(
        &mut self,
        entity: Entity<'tu>,
        operand: Entity<'tu>,
        span: Span,
    ) -> Lowered<ExprKind> {
        let inner = span_of(operand);
        let before = self.code(span.start, inner.start).trim();
        let after = self.code(inner.end, span.end).trim();
        let value = Box::new(self.expr(operand)?);
        Ok(match (before, after) {
            ("+" | "__extension__", _) => ExprKind::Cast(value),
            ("-", _) => ExprKind::Unary("-", value),
            ("~", _) => ExprKind::Unary("~", value),
            ("!" | "not", _) => ExprKind::Unary("!", value),
            ("&", _) => ExprKind::AddressOf(value),
            ("*", _) => ExprKind::Deref(value, false),
            (step @ ("++" | "--"), _) | (_, step @ ("++" | "--")) => {
                let one = Expr {
                    kind: ExprKind::Number(1.0),
                    ty: self.type_of(entity),
                    span: Span::default(),
                };
                let operator = if step == "++" { "+" } else { "-" };
                ExprKind::Assign(Some(operator), Box::new([*value, one]))
            }
            _ => ExprKind::Opaque("this operator", vec![*value]),
        })
    }

    fn call(&mut self, entity: Entity<'tu>, span: Span) -> Lowered<ExprKind> {
        use EntityKind::*;
        let (children, given) = (operands(entity), entity.get_arguments());
        let is_function = |it: &Entity| {
            [FunctionDecl, Method, Constructor, ConversionFunction].contains(&it.get_kind())
        };
        let (Some(callee), Some(mut given)) = (entity.get_reference().filter(is_function), given)
        else {
            return match children[..] {
                // A copy that the compiler may leave out has no callee.
                [inner]
                    if entity.get_reference().is_none()
                        && self.type_of(inner) == self.type_of(entity)
                        && self.type_of(entity).class().is_some() =>
                {
                    Ok(ExprKind::Cast(Box::new(self.expr(inner)?)))
                }
                _ => self.opaque("a call through a pointer", entity),
            };
        };
        let declaration = self.declaration(callee);
        let name = callee.get_name().unwrap_or_default();
        if words(&name)
            .next()
            .is_some_and(|it| self.misread_names.contains(it))
            && callee.get_kind() == FunctionDecl
        {
            return Err(Reason::Unparsed.at(span));
        }
        let named = children.first().filter(|it| !given.contains(it)).copied();
        let (mut object, mut opening) = (None, None);
        match named.map(|it| (innermost(it).get_kind(), it)) {
            _ if declaration.is_constructor => {}
            Some((MemberRefExpr, access)) => object = Some(self.object(innermost(access))?),
            Some((DeclRefExpr, name)) if span_of(name).start == span.start => {
                let after = span_of(name).end;
                let gap = self.code(after, span.end).find('(');
                let is_by_name = !declaration.name.contains("operator");
                opening = gap.filter(|_| is_by_name).map(|gap| Span {
                    start: span.start,
                    end: after + gap + 1,
                });
            }
            _ if name.starts_with("operator") => {}
            _ => return self.opaque("this call", entity),
        }
        // An operator that is a method has its object as its first operand.
        if object.is_none() && callee.get_kind() == Method && !callee.is_static_method() {
            if given.is_empty() {
                return self.opaque("this call", entity);
            }
            object = Some(self.expr(given.remove(0))?);
        }
        let mut arguments = Vec::new();
        for (at, &argument) in given.iter().enumerate() {
            arguments.push(match span_of(argument).end {
                0 => self.default_argument(callee, at)?,
                _ => self.expr(argument)?,
            });
        }
        let function = self
            .own_function(callee)
            .filter(|_| !entity.is_dynamic_call());
        Ok(ExprKind::Call(Box::new(Call {
            callee: declaration,
            function,
            object,
            arguments,
            opening,
        })))
    }

    fn default_argument(&mut self, callee: Entity<'tu>, at: usize) -> Lowered<Expr> {
        let of = |function: Entity<'tu>| initialiser(*function.get_arguments()?.get(at)?);
        match of(callee).or_else(|| of(callee.get_canonical_entity())) {
            Some(value) if let Ok(lowered) = self.unwritten(value) => Ok(lowered),
            _ => {
                // The standard library's are allocators, and empty items.
                let kind = match self.origin(callee) {
                    Origin::Own => ExprKind::Opaque("a default argument", vec![]),
                    _ => ExprKind::Literal,
                };
                let (ty, span) = (Ty::Void, Span::default());
                Ok(Expr { kind, ty, span })
            }
        }
    }
}

fn is_packed(field: Entity) -> bool {
    let has_attribute = |it: Entity| {
        it.has_attributes()
            && (it.get_children().iter()).any(|it| it.get_kind() == EntityKind::PackedAttr)
    };
    has_attribute(field) || field.get_semantic_parent().is_some_and(has_attribute)
}
