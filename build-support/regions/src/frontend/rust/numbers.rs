//! Literals, casts and the methods of numbers.

use super::Lowerer;
use super::infer::{BOOL, Kind, Type, U32};
use super::term::Term;
use crate::ir::{Callee, ExprKind, Intrinsic};
use freia_graph::{Arith, Int};

impl Lowerer<'_> {
    pub fn literal(&mut self, literal: &syn::Lit, negated: bool) -> Term {
        let (digits, suffix, kind) = match literal {
            syn::Lit::Bool(it) => return self.int(it.value.into(), BOOL),
            syn::Lit::Int(it) => (it.base10_digits(), it.suffix(), Kind::Integer),
            syn::Lit::Float(it) => (it.base10_digits(), it.suffix(), Kind::Float),
            _ => return self.opaque("text", vec![], Type::Other),
        };
        let ty = match suffix {
            "" => self.inference.variable(literal, kind),
            _ => self.primitive(suffix).unwrap_or(Type::Other),
        };
        let digits = if negated {
            format!("-{digits}")
        } else {
            digits.to_owned()
        };
        let value = match self.inference.settled(&ty) {
            Type::Int(int) => digits
                .parse()
                .ok()
                .filter(|&it| int.convert(it) == it)
                .map(ExprKind::Int),
            Type::Real(Int::U32) => digits
                .parse()
                .ok()
                .map(|it: f32| ExprKind::Real(it.to_bits().into())),
            Type::Real(_) => digits
                .parse()
                .ok()
                .map(|it: f64| ExprKind::Real(it.to_bits().into())),
            _ => None,
        };
        match value {
            Some(value) => self.term(value, ty),
            None => self.term(
                ExprKind::Opaque {
                    what: "this number",
                    inside: vec![],
                },
                ty,
            ),
        }
    }

    pub fn cast(&mut self, it: &syn::ExprCast) -> Term {
        let (mut value, ty) = (self.expr(&it.expr), self.written(&it.ty));
        if let (syn::Expr::Lit(_), Type::Int(_), Type::Int(_))
        | (syn::Expr::Lit(_), Type::Real(_), Type::Real(_)) =
            (&*it.expr, self.type_of(&value), &ty)
        {
            self.inference.unify(&value.ty, &ty);
        }
        if let Type::Enum(at) = self.type_of(&value)
            && self.discriminants(at).is_some()
        {
            value = self.member(value, 0, Type::Int(super::types::TAG));
        }
        self.converted(value, ty)
    }

    /// As `as` converts.
    pub fn converted(&mut self, value: Term, ty: Type) -> Term {
        match (self.type_of(&value), &ty, value.constant()) {
            (Type::Int(_), Type::Int(int), Some(constant))
                if self.inference.is_certain(&value.ty) =>
            {
                self.int(int.convert(constant), ty)
            }
            (Type::Real(_), Type::Int(_), _) => {
                self.intrinsic(Intrinsic::Saturate, vec![value], ty)
            }
            (Type::Int(_) | Type::Real(_), Type::Int(_) | Type::Real(_), _) => {
                let value = Box::new(self.load(value).expr);
                self.term(ExprKind::Convert(value), ty)
            }
            _ => self.opaque("a cast of this type", vec![value], ty),
        }
    }

    /// A method of a number. Gives the operands back if it is not followed.
    pub fn number_method(
        &mut self,
        name: &str,
        mut operands: Vec<Term>,
    ) -> Result<Term, Vec<Term>> {
        let ty = operands[0].ty.clone();
        if let Type::Real(_) = self.inference.settled(&ty) {
            let callee = match (name, operands.len()) {
                ("abs", 1) => Callee::Abs,
                ("sqrt", 1) => Callee::SquareRoot,
                ("floor", 1) => Callee::Floor,
                ("ceil", 1) => Callee::Ceiling,
                ("round", 1) => Callee::Intrinsic(Intrinsic::Round),
                _ => return Err(operands),
            };
            return Ok(self.call(callee, operands, ty));
        }
        let Type::Int(int) = self.inference.settled(&ty) else {
            return Err(operands);
        };
        let count = match name {
            "abs" | "unsigned_abs" => 1,
            "min" | "max" | "abs_diff" | "wrapping_add" | "wrapping_sub" | "wrapping_mul" => 2,
            "saturating_add" | "saturating_sub" if int.bits < 64 => 2,
            "clamp" => 3,
            _ => 0,
        };
        if operands.len() != count || !operands.iter().all(|it| self.inference.unify(&it.ty, &ty)) {
            return Err(operands);
        }
        operands.resize_with(3, || self.int(0, ty.clone()));
        let operands: [Term; 3] = operands.try_into()?;
        Ok(self.with(operands, |this, get| {
            this.integer_method(name, int, &ty, get)
        }))
    }

    /// `get` gives the receiver and two arguments, or zeros for those that it lacks.
    fn integer_method(
        &mut self,
        name: &str,
        int: Int,
        ty: &Type,
        get: &dyn Fn(&mut Self, usize) -> Term,
    ) -> Term {
        let arith = |this: &mut Self, arith, left, right| {
            let (left, right) = (get(this, left), get(this, right));
            this.arith(
                arith,
                left,
                right,
                if arith == Arith::Lt { BOOL } else { ty.clone() },
            )
        };
        let less = arith(self, Arith::Lt, 0, 1);
        let (own, other) = (get(self, 0), get(self, 1));
        match name {
            "min" => self.choose(less, own, other, ty.clone()),
            "max" => self.choose(less, other, own, ty.clone()),
            "wrapping_add" => arith(self, Arith::Add, 0, 1),
            "wrapping_sub" => arith(self, Arith::Sub, 0, 1),
            "wrapping_mul" => arith(self, Arith::Mul, 0, 1),
            "abs" => {
                let same = get(self, 0);
                let opposite = self.checked(Arith::Sub, other, own);
                self.choose(less, opposite, same, ty.clone())
            }
            "abs_diff" | "unsigned_abs" => {
                let (up, down) = (arith(self, Arith::Sub, 1, 0), arith(self, Arith::Sub, 0, 1));
                let distance = self.choose(less, up, down, ty.clone());
                self.converted(
                    distance,
                    Type::Int(Int {
                        signed: false,
                        ..int
                    }),
                )
            }
            "clamp" => {
                // It panics if the bounds cross, as this difference then does.
                let (crossed, zero) = (arith(self, Arith::Lt, 2, 1), self.int(0, U32));
                let crossed = self.converted(crossed, U32);
                let check = self.checked(Arith::Sub, zero, crossed).expr;
                let (above, high) = (arith(self, Arith::Lt, 2, 0), get(self, 2));
                let capped = self.choose(above, high, own, ty.clone());
                let clamped = self.choose(less, other, capped, ty.clone()).expr;
                self.term(ExprKind::Then(Box::new([check, clamped])), ty.clone())
            }
            _ => {
                let wide = Type::Int(Int {
                    bits: 64,
                    signed: true,
                });
                let [own, other] = [own, other].map(|side| self.converted(side, wide.clone()));
                let sign = if name == "saturating_add" {
                    Arith::Add
                } else {
                    Arith::Sub
                };
                let mut operands = vec![self.arith(sign, own, other, wide.clone())];
                operands.extend(
                    [int.lowest(), int.highest()].map(|bound| self.int(bound, wide.clone())),
                );
                let clamped = self.number_method("clamp", operands);
                let clamped =
                    clamped.unwrap_or_else(|_| unreachable!("the operands are of one type"));
                self.converted(clamped, ty.clone())
            }
        }
    }
}
