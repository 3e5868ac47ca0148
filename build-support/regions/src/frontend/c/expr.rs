//! Lowers C expressions.

use clang::{Entity, EntityKind, EvaluationResult, Linkage, TypeKind};

use super::annotations::AnnotationEffect;
use super::{CLowerer, LowerResult};

use crate::ir::{Expr, ExprKind, Field, Member, Storage, Ty, Unread, VarId, Variable};
use crate::preprocessed::{lines, literals};
use freia_graph::Span;
use freia_graph::{Arith, Int, encode_real};

pub(super) const INT: Ty = Ty::Int(Int::I32);

impl Expr {
    pub(super) fn converted(self, ty: &Ty) -> Expr {
        if self.ty == *ty {
            return self;
        }
        Expr {
            span: self.span,
            ty: ty.clone(),
            kind: ExprKind::Convert(Box::new(self)),
        }
    }

    pub(super) fn is_place(&self) -> bool {
        matches!(
            self.kind,
            ExprKind::Var(_) | ExprKind::Temporary(_) | ExprKind::Deref(_) | ExprKind::Member(..)
        )
    }

    /// What a place gives when it is used as a value.
    pub(super) fn loaded(self) -> Expr {
        let span = self.span;
        match self.ty.clone() {
            _ if !self.is_place() => self,
            Ty::Array(element, _) => Expr {
                kind: ExprKind::Decay(Box::new(self)),
                ty: Ty::Pointer(element),
                span,
            },
            ty => Expr {
                kind: ExprKind::Load(Box::new(self)),
                ty,
                span,
            },
        }
    }

    pub(super) fn negated(self) -> Expr {
        Expr {
            span: self.span,
            ty: INT,
            kind: ExprKind::Not(Box::new(self)),
        }
    }
}

pub(super) fn integer(value: i128, ty: &Ty, span: Span) -> Expr {
    Expr {
        kind: ExprKind::Int(value),
        ty: ty.clone(),
        span,
    }
}

impl<'tu> CLowerer<'_, 'tu> {
    pub(super) fn value(&mut self, entity: Entity<'tu>) -> LowerResult<Expr> {
        self.expr(entity).map(Expr::loaded)
    }

    pub(super) fn constant(&self, entity: Entity) -> Option<i128> {
        let span = self.span(entity);
        if !self.is_parsed_as_written(span) {
            return None;
        }
        match entity.evaluate()? {
            EvaluationResult::SignedInteger(value) => Some(value.into()),
            EvaluationResult::UnsignedInteger(value) => Some(value.into()),
            _ => None,
        }
    }

    /// False for a raw string and for invalid UTF-8, for which the parser is given stand-ins.
    fn is_parsed_as_written(&self, span: Span) -> bool {
        self.text.bytes.get(self.local(span)) == self.text.parsed.as_bytes().get(self.local(span))
    }

    /// The expressions inside something opaque.
    pub(super) fn inside(&mut self, entity: Entity<'tu>) -> LowerResult<Vec<Expr>> {
        let children = entity
            .get_children()
            .into_iter()
            .filter(Entity::is_expression);
        children.map(|child| self.expr(child)).collect()
    }

    pub(super) fn opaque(&mut self, entity: Entity<'tu>, what: &'static str) -> LowerResult<Expr> {
        if self.dialect.is_cpp {
            return self.unread_expr(entity, what);
        }
        let kind = ExprKind::Opaque {
            what,
            inside: self.inside(entity)?,
        };
        Ok(Expr {
            kind,
            ty: self.type_of(entity),
            span: self.span(entity),
        })
    }

    /// A place or a value.
    pub(super) fn expr(&mut self, entity: Entity<'tu>) -> LowerResult<Expr> {
        let span = self.span(entity);
        if entity
            .get_type()
            .is_some_and(|ty| ty.get_kind() == TypeKind::Dependent)
        {
            return Err(Unread::Unparsed(span));
        }
        let lower = match self.dialect.is_cpp {
            true => Self::cpp_expr,
            false => Self::understood,
        };
        self.nested(span, |this| match lower(this, entity, span)? {
            Some(expr) => {
                this.check(entity, &expr);
                Ok(expr)
            }
            None => this.opaque(entity, "an expression of this kind"),
        })
    }

    pub(super) fn understood(
        &mut self,
        entity: Entity<'tu>,
        span: Span,
    ) -> LowerResult<Option<Expr>> {
        use EntityKind::*;
        let mut ty = self.value_type_of(entity);
        let children: Vec<_> = entity
            .get_children()
            .into_iter()
            .filter(|child| child.is_expression() || child.is_statement())
            .collect();
        let kind = match (entity.get_kind(), &children[..]) {
            (IntegerLiteral | BoolLiteralExpr | CharacterLiteral | UnaryExpr, _) => {
                return Ok(self
                    .constant(entity)
                    .filter(|_| ty.int().is_some() && self.can_repeat(span))
                    .map(|value| integer(value, &ty, span)));
            }
            (FloatingLiteral, _) => match (entity.evaluate(), &ty) {
                (Some(EvaluationResult::Float(value)), &Ty::Real(bits)) => {
                    ExprKind::Real(encode_real(bits, value))
                }
                _ => return Ok(None),
            },
            (StringLiteral, _) => self.literal_text(span),
            (ParenExpr, &[inner]) => {
                return Ok(Some(Expr {
                    span,
                    ..self.expr(inner)?
                }));
            }
            // An implicit conversion.
            (UnexposedExpr, &[inner]) if self.span(inner) == span => {
                return Ok(Some(self.value(inner)?.converted(&ty)));
            }
            (CStyleCastExpr, &[inner]) => {
                return Ok(Some(Expr {
                    span,
                    ..self.value(inner)?.converted(&ty)
                }));
            }
            (DeclRefExpr, []) => {
                return Ok(entity
                    .get_reference()
                    .and_then(|named| self.name(entity, named, span)));
            }
            (CompoundLiteralExpr, &[.., list]) => {
                ty = self.type_of(entity);
                ExprKind::Temporary(self.temporary(&ty, list)?)
            }
            (MemberRefExpr, &[object]) => {
                let object = self.expr(object)?;
                return Ok(Some(self.member_of(entity, object, span)));
            }
            (ArraySubscriptExpr, &[left, right]) => {
                let sum = self.sum(Arith::Add, left, right, span)?;
                ty = self.type_of(entity);
                ExprKind::Deref(Box::new(sum))
            }
            (UnaryOperator, &[operand]) => return self.unary(entity, operand, span),
            (BinaryOperator | CompoundAssignOperator, &[left, right]) => {
                return self.binary(left, right, ty, span);
            }
            (ConditionalOperator, &[test, yes, no]) => ExprKind::Choose(Box::new([
                self.value(test)?,
                self.value(yes)?.converted(&ty),
                self.value(no)?.converted(&ty),
            ])),
            (CallExpr, &[function, ref args @ ..]) => {
                return self.call(function, args, ty, span).map(Some);
            }
            (StmtExpr, &[block]) => ExprKind::Block(self.block(block)?),
            _ => return Ok(None),
        };
        Ok(Some(Expr { kind, ty, span }))
    }

    fn literal_text(&self, span: Span) -> ExprKind {
        // Adjacent pieces may have line markers between them.
        let lines = lines(&self.text.bytes[self.local(span)]).map(<[u8]>::trim_ascii);
        let spelling = lines
            .filter(|line| !line.starts_with(b"#"))
            .collect::<Vec<_>>()
            .join(&b' ');
        if spelling.starts_with(b"\"") && !literals(&spelling).any(|piece| piece.is_raw) {
            ExprKind::Text(spelling.into())
        } else if let (b"__func__" | b"__FUNCTION__", Some(function)) =
            (&spelling[..], self.function)
        {
            ExprKind::Text(
                format!("\"{}\"", self.linker.program[function].name)
                    .into_bytes()
                    .into(),
            )
        } else {
            ExprKind::Opaque {
                what: "text of this kind",
                inside: vec![],
            }
        }
    }

    pub(super) fn name(
        &mut self,
        entity: Entity<'tu>,
        named: Entity<'tu>,
        span: Span,
    ) -> Option<Expr> {
        let expr = match named.get_kind() {
            EntityKind::EnumConstantDecl => {
                return Some(integer(self.constant(entity)?, &self.type_of(entity), span));
            }
            EntityKind::VarDecl | EntityKind::ParmDecl => {
                let id = self.variable_id(named);
                Expr {
                    kind: ExprKind::Var(id),
                    ty: self.linker.program[id].ty.clone(),
                    span,
                }
            }
            EntityKind::FunctionDecl => self.function_address(named, span),
            _ => return None,
        };
        let what = match self.annotations.on_name(&named.get_name()?) {
            _ if named.get_linkage() == Some(Linkage::Automatic) => return Some(expr),
            // A weak symbol's address is null if nothing defines it.
            AnnotationEffect::Weak if named.get_definition().is_none() => "a weak name",
            AnnotationEffect::Unknown => "a name with this attribute",
            _ => return Some(expr),
        };
        Some(Expr {
            ty: expr.ty.clone(),
            kind: ExprKind::Opaque {
                what,
                inside: vec![expr],
            },
            span,
        })
    }

    fn temporary(&mut self, ty: &Ty, list: Entity<'tu>) -> LowerResult<VarId> {
        let variables = &mut self.linker.program.variables;
        let id = VarId(variables.len());
        variables.push(Variable::new(
            String::new(),
            ty.clone(),
            self.function.map_or(Storage::Private, Storage::Automatic),
        ));
        self.initialise(id, list)?;
        Ok(id)
    }

    pub(super) fn member_of(&mut self, entity: Entity<'tu>, mut object: Expr, span: Span) -> Expr {
        if let Some(pointee) = object.ty.pointee() {
            object = Expr {
                ty: pointee.clone(),
                span: object.span,
                kind: ExprKind::Deref(Box::new(object.loaded())),
            };
        }
        let name = entity.get_name().unwrap_or_default();
        let found = match object.ty {
            _ if !object.is_place() || name.is_empty() => None,
            Ty::Image(library) => library
                .image
                .field(&name)
                .map(|field| (Member::Header(field), Ty::Int(Int::U32))),
            Ty::Record(record) => {
                let ty = self.type_of(entity);
                // Compilers disagree on arithmetic with a bit field that is wider than an `int`.
                let is_narrow_bits = entity.get_reference().is_some_and(|it| it.is_bit_field())
                    && ty.int().is_some_and(|int| int.bits <= 32);
                // Files share a record even if its pointer fields differ in type, so check the type too.
                let is_it =
                    |field: &Field| field.name == name && (field.ty == ty || is_narrow_bits);
                let at = self.linker.program[record].fields.iter().position(is_it);
                at.map(|at| (Member::Field(record, at), ty))
            }
            _ => None,
        };
        match found {
            Some((member, ty)) => Expr {
                kind: ExprKind::Member(Box::new(object), member),
                ty,
                span,
            },
            None => {
                let what = if object.ty.is_image() {
                    "direct access to an image's pixels"
                } else {
                    "a member of this kind"
                };
                Expr {
                    kind: ExprKind::Opaque {
                        what,
                        inside: vec![object],
                    },
                    ty: self.value_type_of(entity),
                    span,
                }
            }
        }
    }
}
