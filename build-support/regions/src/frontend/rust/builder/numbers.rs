//! Literals, casts and the methods of numbers.

use super::{Attempt, IrBuilder, TypedExpr};
use crate::frontend::rust::types::{BOOL, I64, RustType, TypeVarKind, U32};
use crate::ir::{Callee, ExprKind, Intrinsic, VarId};
use freia_graph::{Arith, Int, Real};

/// The methods of floats that take no argument, and that the machine's library computes.
const FUNCTIONS: [&str; 10] = [
    "cbrt", "cos", "exp", "exp2", "ln", "ln_1p", "log10", "log2", "sin", "tanh",
];

impl IrBuilder<'_, '_> {
    pub fn literal(&mut self, literal: &syn::Lit, negated: bool) -> TypedExpr {
        let (digits, suffix, kind) = match literal {
            syn::Lit::Bool(it) => return self.int(it.value.into(), BOOL),
            syn::Lit::Int(it) => (it.base10_digits(), it.suffix(), TypeVarKind::Integer),
            syn::Lit::Float(it) => (it.base10_digits(), it.suffix(), TypeVarKind::Float),
            _ => return self.unknown("text", vec![]),
        };
        let ty = match suffix {
            "" => self.inference.variable(literal, kind),
            _ => self.types().primitive(suffix).unwrap_or(RustType::Other),
        };
        let digits = format!("{}{digits}", if negated { "-" } else { "" });
        let real = |bits: u64| ExprKind::Real(bits.into());
        let value = match self.inference.resolved(&ty) {
            RustType::Int(int) => {
                let fits = |&it: &i128| int.convert(it) == it;
                digits.parse().ok().filter(fits).map(ExprKind::Int)
            }
            RustType::Real(Int::U32) => {
                digits.parse().ok().map(|it: f32| real(it.to_bits().into()))
            }
            RustType::Real(_) => digits.parse().ok().map(|it: f64| real(it.to_bits())),
            _ => None,
        };
        let (what, inside) = ("this number", vec![]);
        self.node(value.unwrap_or(ExprKind::Opaque { what, inside }), ty)
    }

    /// Converts a number as `as` does.
    pub fn convert(&mut self, value: TypedExpr, ty: RustType) -> TypedExpr {
        match (self.type_of(&value), &ty, value.constant()) {
            (RustType::Int(_), RustType::Int(int), Some(constant))
                if self.inference.is_certain(&value.ty) =>
            {
                self.int(int.convert(constant), ty)
            }
            (RustType::Real(_), RustType::Int(_), _) => {
                self.intrinsic(Intrinsic::Saturate, vec![value], ty)
            }
            (RustType::Int(_) | RustType::Real(_), RustType::Int(_) | RustType::Real(_), _) => {
                let value = Box::new(self.load(value).expr);
                self.node(ExprKind::Convert(value), ty)
            }
            _ => self.opaque("a cast of this type", vec![value], ty),
        }
    }

    /// A method of a number.
    pub fn number_method(&mut self, name: &str, mut operands: Vec<TypedExpr>) -> Attempt {
        let ty = operands[0].ty.clone();
        if let ("pow" | "powi", [_, exponent]) = (name, &operands[..])
            && exponent.constant() == Some(2)
        {
            let base = self.spill(operands.remove(0));
            let [left, right] = [(); 2].map(|()| self.variable(base));
            let square = self.compute(Arith::Mul, left, right);
            return Ok(self.after_spills(&[base], square));
        }
        if let RustType::Real(_) = self.inference.resolved(&ty) {
            if matches!((name, operands.len()), ("min" | "max", 2) | ("clamp", 3))
                && operands.iter().all(|it| self.inference.unify(&it.ty, &ty))
            {
                let vars = Vec::from_iter(operands.into_iter().map(|it| self.spill(it)));
                let result = self.bounded_real(name, &ty, &vars);
                return Ok(self.after_spills(&vars, result));
            }
            let callee = match (name, operands.len()) {
                ("abs", 1) => Callee::Abs,
                ("sqrt", 1) => Callee::SquareRoot,
                ("floor", 1) => Callee::Floor,
                ("ceil", 1) => Callee::Ceiling,
                ("round", 1) => Callee::Intrinsic(Intrinsic::Round),
                ("powf", 2) if self.inference.unify(&operands[1].ty, &ty) => {
                    Callee::Intrinsic(Intrinsic::Tabulated(Real::Pow))
                }
                (_, count) => match FUNCTIONS.into_iter().find(|&it| (it, 1) == (name, count)) {
                    Some(name) => Callee::Intrinsic(Intrinsic::Tabulated(Real::Method(name))),
                    None => return Err(operands),
                },
            };
            return Ok(self.call(callee, operands, ty));
        }
        let RustType::Int(int) = self.inference.resolved(&ty) else {
            return Err(operands);
        };
        let count = match name {
            "abs" | "unsigned_abs" => 1,
            "min" | "max" | "abs_diff" | "wrapping_add" | "wrapping_sub" | "wrapping_mul" => 2,
            "saturating_add" | "saturating_sub" if int.bits < 64 => 2,
            "saturating_mul" if int.bits < 32 => 2,
            "clamp" => 3,
            _ => 0,
        };
        if operands.len() != count || !operands.iter().all(|it| self.inference.unify(&it.ty, &ty)) {
            return Err(operands);
        }
        operands.resize_with(3, || self.int(0, ty.clone()));
        let vars = Vec::from_iter(operands.into_iter().map(|it| self.spill(it)));
        let result = self.integer_method(name, int, &ty, &vars);
        Ok(self.after_spills(&vars, result))
    }

    /// `min`, `max` or `clamp` on the floats in `vars`.
    fn bounded_real(&mut self, name: &str, ty: &RustType, vars: &[VarId]) -> TypedExpr {
        let test = |this: &mut Self, sign, left: usize, right: usize| {
            let (left, right) = (this.variable(vars[left]), this.variable(vars[right]));
            this.compare(sign, left, right)
        };
        let [own, other] = [0, 1].map(|at| self.variable(vars[at]));
        if name != "clamp" {
            // A NaN gives way to the other operand. Of two zeros the receiver stays, as on x86.
            let (wins, is_nan) = (
                test(self, if name == "min" { "<=" } else { ">=" }, 0, 1),
                test(self, "!=", 1, 1),
            );
            let stays = self.arith(Arith::Or, wins, is_nan, BOOL);
            return self.choose([stays, own, other], ty.clone());
        }
        let are_in_order = test(self, "<=", 1, 2);
        let crossed = self.not(are_in_order);
        let (check, is_below, is_above) = (
            self.panic_if(crossed),
            test(self, "<", 0, 1),
            test(self, ">", 0, 2),
        );
        let high = self.variable(vars[2]);
        let capped = self.choose([is_above, high, own], ty.clone());
        let clamped = self.choose([is_below, other, capped], ty.clone());
        self.then(check, clamped)
    }

    /// As `clamp` does if its bounds cross. So does the unsigned `0 - test`.
    fn panic_if(&mut self, test: TypedExpr) -> TypedExpr {
        let (zero, test) = (self.int(0, U32), self.convert(test, U32));
        self.checked(Arith::Sub, zero, test)
    }

    /// `vars` hold the receiver and two arguments, with zeros for those that the method lacks.
    fn integer_method(&mut self, name: &str, int: Int, ty: &RustType, vars: &[VarId]) -> TypedExpr {
        let arith = |this: &mut Self, arith, left: usize, right: usize| {
            let (left, right) = (this.variable(vars[left]), this.variable(vars[right]));
            let ty = if arith == Arith::Lt { BOOL } else { ty.clone() };
            this.arith(arith, left, right, ty)
        };
        let less = arith(self, Arith::Lt, 0, 1);
        let (own, other) = (self.variable(vars[0]), self.variable(vars[1]));
        match name {
            "min" => self.choose([less, own, other], ty.clone()),
            "max" => self.choose([less, other, own], ty.clone()),
            "wrapping_add" => arith(self, Arith::Add, 0, 1),
            "wrapping_sub" => arith(self, Arith::Sub, 0, 1),
            "wrapping_mul" => arith(self, Arith::Mul, 0, 1),
            "abs" => {
                let same = self.variable(vars[0]);
                let opposite = self.checked(Arith::Sub, other, own);
                self.choose([less, opposite, same], ty.clone())
            }
            "abs_diff" | "unsigned_abs" => {
                let (up, down) = (arith(self, Arith::Sub, 1, 0), arith(self, Arith::Sub, 0, 1));
                let distance = self.choose([less, up, down], ty.clone());
                let (bits, signed) = (int.bits, false);
                self.convert(distance, RustType::Int(Int { bits, signed }))
            }
            "clamp" => {
                let crossed = arith(self, Arith::Lt, 2, 1);
                let check = self.panic_if(crossed);
                let (above, high) = (arith(self, Arith::Lt, 2, 0), self.variable(vars[2]));
                let capped = self.choose([above, high, own], ty.clone());
                let clamped = self.choose([less, other, capped], ty.clone());
                self.then(check, clamped)
            }
            _ => {
                let [own, other] = [own, other].map(|side| self.convert(side, I64));
                let exact = match name {
                    "saturating_add" => self.arith(Arith::Add, own, other, I64),
                    "saturating_mul" => self.arith(Arith::Mul, own, other, I64),
                    _ => self.arith(Arith::Sub, own, other, I64),
                };
                let [low, high] = [int.lowest(), int.highest()].map(|it| self.int(it, I64));
                let vars = [exact, low, high].map(|it| self.spill(it));
                let clamped = self.integer_method("clamp", int, &I64, &vars);
                let clamped = self.after_spills(&vars, clamped);
                self.convert(clamped, ty.clone())
            }
        }
    }
}
