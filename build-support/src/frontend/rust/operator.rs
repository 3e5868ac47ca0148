//! Operators, casts and the methods of numbers.

use syn::BinOp;

use super::infer::{BOOL, I32, Kind, Type, U32, UNIT};
use super::term::Term;
use super::{Lowerer, OVERFLOW};
use crate::graph::{Arith, Int, Measure, Point};
use crate::ir::{Callee, ExprKind, ImageCall, Intrinsic};

/// The arithmetic of an operator, and whether it assigns.
fn arithmetic(operator: &BinOp) -> Option<(Arith, bool)> {
    macro_rules! table {
        ($($plain:ident $assigning:ident $arith:ident,)*) => {
            match operator {
                $(BinOp::$plain(_) => Some((Arith::$arith, false)),
                BinOp::$assigning(_) => Some((Arith::$arith, true)),)*
                _ => None,
            }
        };
    }
    table! {
        Add AddAssign Add, Sub SubAssign Sub, Mul MulAssign Mul, Div DivAssign Div,
        Rem RemAssign Rem, BitAnd BitAndAssign And, BitOr BitOrAssign Or, BitXor BitXorAssign Xor,
        Shl ShlAssign Shl, Shr ShrAssign Shr,
    }
}

pub(super) fn assigns(operator: &BinOp) -> bool {
    arithmetic(operator).is_some_and(|it| it.1)
}

impl Lowerer<'_> {
    pub fn binary(&mut self, it: &syn::ExprBinary) -> Term {
        if let BinOp::And(_) | BinOp::Or(_) = it.op {
            let (left, right) = (self.condition(&it.left), self.condition(&it.right));
            return if let BinOp::And(_) = it.op {
                self.both(left, right)
            } else {
                self.either(left, right)
            };
        }
        let (left, right) = (self.expr(&it.left), self.expr(&it.right));
        let sign = match (arithmetic(&it.op), &it.op) {
            (Some((arith, false)), _) => return self.computed(arith, left, right),
            (Some((arith, true)), _) => return self.update(arith, left, right),
            (_, BinOp::Eq(_)) => "==",
            (_, BinOp::Ne(_)) => "!=",
            (_, BinOp::Lt(_)) => "<",
            (_, BinOp::Le(_)) => "<=",
            (_, BinOp::Gt(_)) => ">",
            (_, BinOp::Ge(_)) => ">=",
            _ => return self.opaque("this operator", vec![left, right], Type::Other),
        };
        self.compared(sign, left, right)
    }

    fn computed(&mut self, arith: Arith, left: Term, right: Term) -> Term {
        let (left, right) = (self.peeled(left), self.peeled(right));
        let is_shift = matches!(arith, Arith::Shl | Arith::Shr);
        let agree = match is_shift {
            true => matches!(self.type_of(&right), Type::Int(_)),
            false => self.are_alike(&left, &right),
        };
        let ty = left.ty.clone();
        match (self.type_of(&left), arith) {
            (Type::Int(_), Arith::And | Arith::Or | Arith::Xor) if agree => {
                self.arith(arith, left, right, ty)
            }
            (Type::Int(_), _) if agree => self.checked(arith, left, right),
            (Type::Real(_), Arith::Add | Arith::Sub | Arith::Mul | Arith::Div) if agree => {
                self.arith(arith, left, right, ty)
            }
            _ => self.opaque("an operator on this type", vec![left, right], Type::Other),
        }
    }

    /// Unifies the types of two numbers.
    fn are_alike(&mut self, left: &Term, right: &Term) -> bool {
        let is_number = |it: &Term| {
            matches!(
                self.type_of(it),
                Type::Int(_) | Type::Real(_) | Type::Var(_)
            )
        };
        is_number(left) && is_number(right) && self.inference.unify(&left.ty, &right.ty)
    }

    pub fn checked(&mut self, arith: Arith, left: Term, right: Term) -> Term {
        let ty = left.ty.clone();
        // Folded, so that it can be an array's length, and be traced into a region.
        if let (Some(left), Some(right), Type::Int(int)) = (
            left.constant(),
            right.constant(),
            self.inference.settled(&ty),
        ) {
            let exact = match arith {
                Arith::Add => left.checked_add(right),
                Arith::Sub => left.checked_sub(right),
                Arith::Mul => left.checked_mul(right),
                Arith::Div => left.checked_div(right),
                _ => None,
            };
            if let Some(value) = exact.filter(|&value| int.convert(value) == value) {
                return self.int(value, ty);
            }
        }
        self.intrinsic(Intrinsic::Checked(arith, OVERFLOW), vec![left, right], ty)
    }

    /// The operand is computed before the place is read.
    fn update(&mut self, arith: Arith, place: Term, operand: Term) -> Term {
        let is_number = matches!(self.type_of(&place), Type::Int(_) | Type::Real(_));
        if !is_number || !self.is_assignable(&place) {
            self.are_alike(&place, &operand);
            return self.opaque("an operator on this type", vec![place, operand], UNIT);
        }
        let ty = place.ty.clone();
        if let ExprKind::Var(var) = place.expr.kind {
            return self.with([operand], |this, get| {
                let (old, operand) = (this.variable(var), get(this, 0));
                let new = this.computed(arith, old, operand);
                this.assign(place, new)
            });
        }
        let address = self.borrow(place, true);
        self.with([operand, address], |this, get| {
            let [old, place] = [1, 1].map(|number| {
                let pointer = get(this, number);
                this.pointee(pointer, ty.clone())
            });
            let operand = get(this, 0);
            let new = this.computed(arith, old, operand);
            this.assign(place, new)
        })
    }

    pub fn compared(&mut self, sign: &str, left: Term, right: Term) -> Term {
        self.compare(sign, left, right)
            .unwrap_or_else(|inside| self.opaque("a comparison of this type", inside, BOOL))
    }

    /// `sign` is an operator, or `matches` for a pattern. Gives the operands back if it cannot.
    pub fn compare(&mut self, sign: &str, left: Term, right: Term) -> Result<Term, Vec<Term>> {
        let (left, right) = (self.peeled(left), self.peeled(right));
        let is_equality = matches!(sign, "==" | "!=" | "matches");
        if is_equality
            && [&left, &right]
                .iter()
                .any(|it| self.pixel_type(it).is_some())
        {
            let [left, right] = [left, right].map(|side| self.operand(side));
            let ty = left.ty.clone();
            let difference = self.call(
                Callee::Image(ImageCall::Point(Point::AbsDiff)),
                vec![left, right],
                ty,
            );
            let most = self.call(
                Callee::Image(ImageCall::Measure(Measure::Max)),
                vec![difference],
                I32,
            );
            let zero = self.int(0, I32);
            return self.compare(sign, most, zero);
        }
        if !self.inference.unify(&left.ty, &right.ty) {
            return Err(vec![left, right]);
        }
        let ty = self.type_of(&left);
        let fields = match &ty {
            Type::Int(_) | Type::Real(_) => return Ok(self.ordered(sign, left, right)),
            Type::Connexity => vec![I32],
            Type::Enum(at)
                if self.discriminants(*at).is_some()
                    && (sign == "matches" || !self.implements(&ty, "eq")) =>
            {
                vec![Type::Int(super::types::TAG)]
            }
            Type::Tuple(parts) if parts.iter().all(|it| matches!(it, Type::Int(_))) => {
                parts.clone()
            }
            _ => vec![],
        };
        if fields.is_empty() || !is_equality {
            return Err(vec![left, right]);
        }
        let same = self.with([left, right], |this, get| {
            let mut same = this.int(1, BOOL);
            for (number, ty) in fields.into_iter().enumerate() {
                let [left, right] = [0, 1].map(|side| {
                    let whole = get(this, side);
                    this.member(whole, number, ty.clone())
                });
                let equal = this.arith(Arith::Eq, left, right, BOOL);
                same = this.arith(Arith::And, equal, same, BOOL);
            }
            same
        });
        Ok(if sign == "!=" { self.not(same) } else { same })
    }

    fn ordered(&mut self, sign: &str, left: Term, right: Term) -> Term {
        let is_real = matches!(self.type_of(&left), Type::Real(_));
        match sign {
            "<" => self.arith(Arith::Lt, left, right, BOOL),
            "<=" if is_real => {
                let pair = Box::new([left, right].map(|side| self.load(side).expr));
                self.term(ExprKind::AtMost(pair), BOOL)
            }
            ">=" if !is_real => {
                let less = self.ordered("<", left, right);
                self.not(less)
            }
            ">" | ">=" | "<=" => self.with([left, right], |this, get| {
                let (left, right) = (get(this, 0), get(this, 1));
                let mirrored = [(">", "<"), (">=", "<="), ("<=", ">=")]
                    .into_iter()
                    .find(|it| it.0 == sign);
                this.ordered(mirrored.map_or(sign, |it| it.1), right, left)
            }),
            _ => {
                let equal = self.arith(Arith::Eq, left, right, BOOL);
                if sign == "!=" { self.not(equal) } else { equal }
            }
        }
    }

    pub fn unary(&mut self, it: &syn::ExprUnary) -> Term {
        if let (syn::UnOp::Neg(_), syn::Expr::Lit(literal)) = (&it.op, &*it.expr) {
            return self.literal(&literal.lit, true);
        }
        let operand = self.expr(&it.expr);
        if let syn::UnOp::Deref(_) = it.op {
            return match self.inference.shallow(&operand.ty) {
                Type::Ref(inner, _) => self.pointee(operand, *inner),
                Type::View { .. } => self.borrow(operand, false),
                _ => self.opaque("`*` on this type", vec![operand], Type::Other),
            };
        }
        let operand = self.peeled(operand);
        let ty = operand.ty.clone();
        match (&it.op, self.type_of(&operand)) {
            (syn::UnOp::Not(_), BOOL) => self.not(operand),
            (syn::UnOp::Not(_), Type::Int(_)) => {
                let ones = self.int(-1, ty.clone());
                self.arith(Arith::Xor, operand, ones, ty)
            }
            (syn::UnOp::Neg(_), Type::Int(_)) => {
                let zero = self.int(0, ty);
                self.checked(Arith::Sub, zero, operand)
            }
            (syn::UnOp::Neg(_), Type::Real(bits)) => {
                let sign = self.term(ExprKind::Real(1 << (bits.bits - 1)), ty.clone());
                self.arith(Arith::Xor, operand, sign, ty)
            }
            _ => self.opaque("an operator on this type", vec![operand], Type::Other),
        }
    }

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
