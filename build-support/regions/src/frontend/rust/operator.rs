//! Operators.

use syn::BinOp;

use super::infer::{BOOL, I32, Type, UNIT};
use super::term::Term;
use super::{Lowerer, OVERFLOW};
use crate::ir::{Callee, ExprKind, ImageCall, Intrinsic};
use freia_graph::{Arith, Measure, Point};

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
                    && (sign == "matches"
                        || self
                            .items
                            .survey
                            .derives(&self.items.enums[*at].0.attrs, "PartialEq")) =>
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
                _ => self.unknown_pointee(operand, it),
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
}
