//! Lowers C's operators. libclang does not name them, so they are read from the text.

use clang::{Entity, TypeKind};

use super::expr::{INT, integer};
use super::{CLowerer, LowerResult};
use crate::ir::{Expr, ExprKind, Ty, Unread};
use freia_graph::Span;
use freia_graph::{Arith, Int};

fn arithmetic(operator: &str) -> Option<Arith> {
    Some(match operator {
        "+" => Arith::Add,
        "-" => Arith::Sub,
        "*" => Arith::Mul,
        "/" => Arith::Div,
        "%" => Arith::Rem,
        "&" => Arith::And,
        "|" => Arith::Or,
        "^" => Arith::Xor,
        "<<" => Arith::Shl,
        ">>" => Arith::Shr,
        _ => return None,
    })
}

/// C++ has words for some operators.
fn symbol(operator: &str) -> &str {
    match operator {
        "and" => "&&",
        "or" => "||",
        "not" => "!",
        "not_eq" => "!=",
        other => other,
    }
}

fn is_function(entity: Entity) -> bool {
    let kind = entity
        .get_type()
        .map(|ty| ty.get_canonical_type().get_kind());
    matches!(
        kind,
        Some(TypeKind::FunctionPrototype | TypeKind::FunctionNoPrototype)
    )
}

/// The type that C computes `place op= operand` in.
fn common_type(arith: Arith, place: &Ty, operand: &Ty) -> Ty {
    let promoted = |int: Int| if int.bits < 32 { Int::I32 } else { int };
    match (place.int().map(promoted), operand.int().map(promoted)) {
        (Some(left), Some(_)) if matches!(arith, Arith::Shl | Arith::Shr) => Ty::Int(left),
        (Some(left), Some(right)) => Ty::Int(std::cmp::max_by_key(left, right, |int| {
            (int.bits, !int.signed)
        })),
        _ => match (place, operand) {
            (Ty::Real(left), Ty::Real(right)) => Ty::Real(*left.max(right)),
            (ty, Ty::Int(_)) | (Ty::Int(_), ty) => ty.clone(),
            _ => Ty::Other,
        },
    }
}

impl<'tu> CLowerer<'_, 'tu> {
    pub(super) fn unary(
        &mut self,
        entity: Entity<'tu>,
        operand: Entity<'tu>,
        span: Span,
    ) -> LowerResult<Option<Expr>> {
        let at = self.span(operand);
        let (before, after) = (self.code(span.start, at.start), self.code(at.end, span.end));
        let mut ty = self.value_type_of(entity);
        let kind = match (symbol(before), after) {
            ("__extension__", "") => {
                return Ok(Some(Expr {
                    span,
                    ..self.expr(operand)?
                }));
            }
            ("+", "") => {
                return Ok(Some(Expr {
                    span,
                    ..self.value(operand)?
                }));
            }
            ("-", "") => match ty {
                // Flips the sign bit. `0 - x` is wrong for a zero, and `-1 * x` for a NaN.
                Ty::Real(bits) => {
                    let sign = Expr {
                        kind: ExprKind::Real(1 << (bits.bits - 1)),
                        ty: ty.clone(),
                        span,
                    };
                    ExprKind::Arith(Arith::Xor, Box::new([self.value(operand)?, sign]))
                }
                _ => ExprKind::Arith(
                    Arith::Sub,
                    Box::new([integer(0, &ty, span), self.value(operand)?]),
                ),
            },
            ("~", "") => ExprKind::Arith(
                Arith::Xor,
                Box::new([self.value(operand)?, integer(-1, &ty, span)]),
            ),
            ("!", "") => ExprKind::Not(Box::new(self.value(operand)?)),
            // A function and a pointer to it are one value.
            ("&" | "*", "") if is_function(operand) || is_function(entity) => {
                return self.value(operand).map(Some);
            }
            ("&", "") => ExprKind::AddressOf(Box::new(self.expr(operand)?)),
            ("*", "") => {
                ty = self.type_of(entity);
                ExprKind::Deref(Box::new(self.value(operand)?))
            }
            ("++" | "--", "") | ("", "++" | "--") => {
                let arith = if before == "++" || after == "++" {
                    Arith::Add
                } else {
                    Arith::Sub
                };
                let operands = Box::new([self.expr(operand)?, integer(1, &INT, span)]);
                ExprKind::Update {
                    arith,
                    within: common_type(arith, &ty, &INT),
                    operands,
                    gives_old: before.is_empty(),
                }
            }
            _ => return Ok(None),
        };
        Ok(Some(Expr { kind, ty, span }))
    }

    /// An addition or subtraction, with any pointer on the left.
    pub(super) fn sum(
        &mut self,
        arith: Arith,
        left: Entity<'tu>,
        right: Entity<'tu>,
        span: Span,
    ) -> LowerResult<Expr> {
        let mut pair = [self.value(left)?, self.value(right)?];
        if arith == Arith::Add && pair[1].ty.pointee().is_some() {
            pair.reverse();
        }
        Ok(Expr {
            ty: pair[0].ty.clone(),
            kind: ExprKind::Arith(arith, Box::new(pair)),
            span,
        })
    }

    pub(super) fn binary(
        &mut self,
        left: Entity<'tu>,
        right: Entity<'tu>,
        ty: Ty,
        span: Span,
    ) -> LowerResult<Option<Expr>> {
        let operator = symbol(self.code(self.span(left).end, self.span(right).start));
        let make = |kind| Expr {
            kind,
            ty: ty.clone(),
            span,
        };
        let compare = |arith, left, right| make(ExprKind::Arith(arith, Box::new([left, right])));
        if let Some(arith) = arithmetic(operator) {
            return Ok(Some(Expr {
                ty,
                ..self.sum(arith, left, right, span)?
            }));
        }
        let (left, right) = (self.expr(left)?, self.value(right)?);
        Ok(Some(match operator {
            "=" => make(ExprKind::Assign(Box::new([left, right.converted(&ty)]))),
            "," => make(ExprKind::Then(Box::new([left.loaded(), right]))),
            "==" => compare(Arith::Eq, left, right),
            "!=" => compare(Arith::Eq, left, right).negated(),
            "<" => compare(Arith::Lt, left, right),
            ">" => compare(Arith::Lt, right, left),
            // `a <= b` is not `!(b < a)` for a NaN.
            "<=" | ">=" if matches!(left.ty, Ty::Real(_)) => {
                let pair = if operator == "<=" {
                    [left, right]
                } else {
                    [right, left]
                };
                make(ExprKind::AtMost(Box::new(pair)))
            }
            "<=" => compare(Arith::Lt, right, left).negated(),
            ">=" => compare(Arith::Lt, left, right).negated(),
            "&&" => make(ExprKind::Choose(Box::new([
                left,
                right.negated().negated().converted(&ty),
                integer(0, &ty, span),
            ]))),
            "||" => make(ExprKind::Choose(Box::new([
                left,
                integer(1, &ty, span),
                right.negated().negated().converted(&ty),
            ]))),
            _ => {
                let arith = operator
                    .strip_suffix('=')
                    .and_then(arithmetic)
                    .ok_or(Unread::Unparsed(span))?;
                let within = common_type(arith, &left.ty, &right.ty);
                make(ExprKind::Update {
                    arith,
                    operands: Box::new([left, right]),
                    within,
                    gives_old: false,
                })
            }
        }))
    }
}
