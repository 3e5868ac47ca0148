//! Operators, and the functions of `std::mem` that assign.

use syn::BinOp;

use super::{Attempt, IrBuilder, TypedExpr};
use crate::frontend::rust::OVERFLOW;
use crate::frontend::rust::types::{BOOL, I32, RustType, TAG, UNIT, arithmetic, fold};
use crate::ir::{ExprKind, Intrinsic};
use freia_graph::Arith;

impl IrBuilder<'_, '_> {
    /// Any binary operator but `&&` and `||`.
    pub fn binary(&mut self, operator: &BinOp, left: TypedExpr, right: TypedExpr) -> TypedExpr {
        let sign = match (arithmetic(operator), operator) {
            (Some((arith, false)), _) => return self.compute(arith, left, right),
            (Some((arith, true)), _) => return self.update(arith, left, right),
            (_, BinOp::Eq(_)) => "==",
            (_, BinOp::Ne(_)) => "!=",
            (_, BinOp::Lt(_)) => "<",
            (_, BinOp::Le(_)) => "<=",
            (_, BinOp::Gt(_)) => ">",
            (_, BinOp::Ge(_)) => ">=",
            _ => return self.unknown("this operator", vec![left, right]),
        };
        self.compare(sign, left, right)
    }

    pub(super) fn compute(&mut self, arith: Arith, left: TypedExpr, right: TypedExpr) -> TypedExpr {
        use Arith::{Add, And, Div, Mul, Or, Shl, Shr, Sub, Xor};
        let (left, right) = (self.autoderef(left), self.autoderef(right));
        let agree = match arith {
            Shl | Shr => matches!(self.type_of(&right), RustType::Int(_)),
            _ => self.unify_numbers(&left, &right),
        };
        let ty = left.ty.clone();
        match (self.type_of(&left), arith) {
            (RustType::Int(_), And | Or | Xor) | (RustType::Real(_), Add | Sub | Mul | Div)
                if agree =>
            {
                self.arith(arith, left, right, ty)
            }
            (RustType::Int(_), _) if agree => self.checked(arith, left, right),
            _ => self.unknown("an operator on this type", vec![left, right]),
        }
    }

    fn unify_numbers(&mut self, left: &TypedExpr, right: &TypedExpr) -> bool {
        let may_be_number = |ty: RustType| ty.is_number() || matches!(ty, RustType::Var(_));
        may_be_number(self.type_of(left))
            && may_be_number(self.type_of(right))
            && self.inference.unify(&left.ty, &right.ty)
    }

    /// Arithmetic on integers that panics on overflow.
    pub fn checked(&mut self, arith: Arith, left: TypedExpr, right: TypedExpr) -> TypedExpr {
        let ty = left.ty.clone();
        // Constants are folded here, so that they can be traced into a region.
        if let RustType::Int(int) = self.type_of(&left)
            && let Some((left, right)) = left.constant().zip(right.constant())
            && let Some(value) = fold(arith, left, right).filter(|&it| int.convert(it) == it)
        {
            return self.int(value, ty);
        }
        self.intrinsic(Intrinsic::Checked(arith, OVERFLOW), vec![left, right], ty)
    }

    /// A compound assignment. The operand is computed before the place is read.
    fn update(&mut self, arith: Arith, place: TypedExpr, operand: TypedExpr) -> TypedExpr {
        if !self.type_of(&place).is_number() || !self.is_assignable(&place) {
            self.unify_numbers(&place, &operand);
            return self.opaque("an operator on this type", vec![place, operand], UNIT);
        }
        let mut vars = vec![self.spill(operand)];
        if self.env.is_at_a_pixel()
            && arith == Arith::Add
            && self.type_of(&place) != RustType::Real(freia_graph::Int::U32)
        {
            let (ty, term) = (place.ty.clone(), self.variable(vars[0]));
            let term = self.autoderef(term);
            let operands = vec![self.borrow(place, true), self.coerce(term, &ty)];
            let sum = self.intrinsic(Intrinsic::AddTo(OVERFLOW), operands, UNIT);
            return self.after_spills(&vars, sum);
        }
        let [old, place] = match place.expr.kind {
            ExprKind::Var(var) => [self.variable(var), place],
            _ => {
                let (ty, address) = (place.ty.clone(), self.borrow(place, true));
                vars.push(self.spill(address));
                [(); 2].map(|_| {
                    let pointer = self.variable(vars[1]);
                    self.pointee(pointer, ty.clone())
                })
            }
        };
        let operand = self.variable(vars[0]);
        let new = self.compute(arith, old, operand);
        let assignment = self.assign(place, new);
        self.after_spills(&vars, assignment)
    }

    pub fn compare(&mut self, sign: &str, left: TypedExpr, right: TypedExpr) -> TypedExpr {
        self.try_compare(sign, left, right)
            .unwrap_or_else(|operands| self.opaque("a comparison of this type", operands, BOOL))
    }

    /// `sign` is an operator, or `matches` for a pattern.
    pub fn try_compare(&mut self, sign: &str, left: TypedExpr, right: TypedExpr) -> Attempt {
        let (left, right) = (self.autoderef(left), self.autoderef(right));
        let is_equality = matches!(sign, "==" | "!=" | "matches");
        if self.type_of(&left).is_buffer() || self.type_of(&right).is_buffer() {
            return Err(vec![left, right]);
        }
        if is_equality && (self.type_of(&left).is_image() || self.type_of(&right).is_image()) {
            let (most, zero) = (self.largest_difference(left, right), self.int(0, I32));
            return self.try_compare(sign, most, zero);
        }
        if !self.inference.unify(&left.ty, &right.ty) {
            return Err(vec![left, right]);
        }
        let items = self.env.items();
        let derives_eq = |at: usize| items.survey.derives(&items.enums[at].0.attrs, "PartialEq");
        let fields = match self.type_of(&left) {
            ty if ty.is_number() => return Ok(self.compare_numbers(sign, left, right)),
            ty if is_equality && matches!(ty.channels(), Some((RustType::Int(_), _))) => {
                let channels = ty.channels().map_or(0, |it| it.1);
                let same = self.same_pixels([left, right], channels);
                return Ok(if sign == "!=" { self.not(same) } else { same });
            }
            RustType::Connexity => vec![I32],
            RustType::Enum(at)
                if items.is_simple_enum(at) && (sign == "matches" || derives_eq(at)) =>
            {
                vec![TAG]
            }
            RustType::Tuple(parts) if parts.iter().all(|it| matches!(it, RustType::Int(_))) => {
                parts
            }
            _ => vec![],
        };
        if fields.is_empty() || !is_equality {
            return Err(vec![left, right]);
        }
        let vars = [left, right].map(|side| self.spill(side));
        let mut same = self.int(1, BOOL);
        for (number, ty) in fields.into_iter().enumerate() {
            let [left, right] = vars.map(|var| {
                let whole = self.variable(var);
                self.member(whole, number, ty.clone())
            });
            let equal = self.arith(Arith::Eq, left, right, BOOL);
            same = self.arith(Arith::And, equal, same, BOOL);
        }
        let same = self.after_spills(&vars, same);
        Ok(if sign == "!=" { self.not(same) } else { same })
    }

    fn compare_numbers(&mut self, sign: &str, left: TypedExpr, right: TypedExpr) -> TypedExpr {
        let is_real = matches!(self.type_of(&left), RustType::Real(_));
        let mirrored = match sign {
            "<" => return self.arith(Arith::Lt, left, right, BOOL),
            "<=" if is_real => {
                let pair = Box::new([left, right].map(|side| self.load(side).expr));
                return self.node(ExprKind::AtMost(pair), BOOL);
            }
            ">=" if !is_real => {
                let less = self.arith(Arith::Lt, left, right, BOOL);
                return self.not(less);
            }
            ">" => "<",
            ">=" => "<=",
            "<=" => ">=",
            _ => {
                let equal = self.arith(Arith::Eq, left, right, BOOL);
                return if sign == "!=" { self.not(equal) } else { equal };
            }
        };
        // The operands change places, but are still computed from left to right.
        let vars = [left, right].map(|side| self.spill(side));
        let [left, right] = vars.map(|var| self.variable(var));
        let result = self.compare_numbers(mirrored, right, left);
        self.after_spills(&vars, result)
    }

    /// `!` or `-`.
    pub fn unary(&mut self, operator: &syn::UnOp, operand: TypedExpr) -> TypedExpr {
        let operand = self.autoderef(operand);
        let ty = operand.ty.clone();
        match (operator, self.type_of(&operand)) {
            (syn::UnOp::Not(_), BOOL) => self.not(operand),
            (syn::UnOp::Not(_), RustType::Int(_)) => {
                let ones = self.int(-1, ty.clone());
                self.arith(Arith::Xor, operand, ones, ty)
            }
            (syn::UnOp::Neg(_), RustType::Int(_)) => {
                let zero = self.int(0, ty);
                self.checked(Arith::Sub, zero, operand)
            }
            (syn::UnOp::Neg(_), RustType::Real(bits)) => {
                let sign = self.node(ExprKind::Real(1 << (bits.bits - 1)), ty.clone());
                self.arith(Arith::Xor, operand, sign, ty)
            }
            _ => self.unknown("an operator on this type", vec![operand]),
        }
    }

    /// `mem::swap`, or else `mem::replace`.
    pub fn swap_or_replace(&mut self, swaps: bool, mut arguments: Vec<TypedExpr>) -> TypedExpr {
        let RustType::Ref(ty, _) = self.inference.shallow(&arguments[0].ty) else {
            return self.unknown_call("swap", arguments);
        };
        let second = match swaps {
            true => ty.clone().reference(true),
            false => *ty.clone(),
        };
        let last = arguments.remove(1);
        arguments.push(self.kept_as(last, &second));
        let resolved = self.inference.resolved(&ty);
        if !self.inference.unify(&arguments[1].ty, &second)
            || !self.types().can_leave_region(&resolved)
        {
            return self.unknown_call("swap", arguments);
        }
        let mut vars = Vec::from_iter(arguments.into_iter().map(|it| self.spill(it)));
        let place = |this: &mut Self, number: usize| {
            let argument = this.variable(vars[number]);
            match number == 0 || swaps {
                true => this.pointee(argument, *ty.clone()),
                false => argument,
            }
        };
        let old = place(self, 0);
        let saved = self.spill(old);
        let (first, new) = (place(self, 0), place(self, 1));
        let (assignment, old) = (self.assign(first, new), self.variable(saved));
        let last = if swaps {
            let second = place(self, 1);
            self.assign(second, old)
        } else {
            self.load(old)
        };
        let both = self.then(assignment, last);
        vars.push(saved);
        self.after_spills(&vars, both)
    }
}
