//! Floating-point scalars.
//!
//! Where the machine can, a C compiler may fuse a product with a sum that uses it, and round once.
//! Whether it does so cannot be known here, so a value that may be a product is then neither added
//! nor left for later code.

use super::{Evaluator, Outcome};
use crate::graph::{Arith, Id, Int, Op, Real, encode_real};
use crate::region::Reason;
use crate::region::place::Value;

impl Evaluator<'_> {
    pub(super) fn check_rounded(&self, real: Id) -> Outcome<()> {
        match self.graph[real].op {
            Op::Real(op) if op != Real::Mul => Ok(()),
            Op::Const(_) => Ok(()),
            _ if !self.program.may_fuse_products => Ok(()),
            _ => self.refuse(Reason::Rounding),
        }
    }

    pub(super) fn real_arith(&mut self, arith: Arith, left: Id, right: Id) -> Outcome<Value> {
        let real = match arith {
            Arith::Add => Real::Add,
            Arith::Sub => Real::Sub,
            Arith::Mul => Real::Mul,
            Arith::Div => Real::Div,
            Arith::Xor => return Ok(Value::Real(self.graph.arith(arith, left, right))),
            Arith::Eq => {
                return Ok(Value::Int(self.graph.real(
                    Real::Eq,
                    Int::BOOL,
                    &[left, right],
                )));
            }
            Arith::Lt => {
                return Ok(Value::Int(self.graph.real(
                    Real::Lt,
                    Int::BOOL,
                    &[left, right],
                )));
            }
            _ => return self.refuse(Reason::UnsupportedType),
        };
        if matches!(real, Real::Add | Real::Sub) {
            self.check_rounded(left)?;
            self.check_rounded(right)?;
        }
        Ok(Value::Real(self.graph.real(
            real,
            self.graph.int(left),
            &[left, right],
        )))
    }

    pub(super) fn magnitude(&mut self, real: Id) -> Id {
        let ty = self.graph.int(real);
        let all_but_sign = self.graph.constant(ty, (1 << (ty.bits - 1)) - 1);
        self.graph.arith(Arith::And, real, all_but_sign)
    }

    /// `floor` or `ceil`, by way of an integer.
    pub(super) fn whole(&mut self, real: Id, upwards: bool) -> Id {
        let (ty, magnitude) = (self.graph.int(real), self.magnitude(real));
        let graph = &mut self.graph;
        // From here on no number has a fraction, and soon none fits the integer.
        let [zero, large] = [0.0, 2f64.powi(52)].map(|at| graph.constant(ty, encode_real(ty, at)));
        let fits = graph.real(Real::Lt, Int::BOOL, &[magnitude, large]);
        let small = graph.select(fits, real, zero);
        let wide = Int::I64;
        let truncated = graph.real(Real::ToInt, wide, &[small]);
        let back = graph.real(Real::FromInt, ty, &[truncated]);
        let (step, order) = match upwards {
            true => (Arith::Add, [back, small]),
            false => (Arith::Sub, [small, back]),
        };
        let missed = graph.real(Real::Lt, Int::BOOL, &order);
        let missed = graph.convert(wide, missed);
        let whole = graph.arith(step, truncated, missed);
        let whole = graph.real(Real::FromInt, ty, &[whole]);
        // A zero keeps the sign of what was rounded to it.
        let sign = graph.arith(Arith::Xor, real, magnitude);
        let whole = graph.arith(Arith::Or, whole, sign);
        graph.select(fits, whole, real)
    }

    /// Converts to the floating-point type that is carried as `ty`.
    pub(super) fn real(&mut self, value: &Value, ty: Int) -> Outcome<Id> {
        match *value {
            Value::Real(id) if self.graph.int(id) == ty => Ok(id),
            Value::Real(id) => Ok(self.graph.real(Real::Resize, ty, &[id])),
            Value::Int(id) => Ok(self.graph.real(Real::FromInt, ty, &[id])),
            _ => self.refuse(Reason::UnsupportedType),
        }
    }

    pub(super) fn real_to_int(&mut self, real: Id, ty: Int) -> Id {
        if ty != Int::BOOL {
            return self.graph.real(Real::ToInt, ty, &[real]);
        }
        let zero = self.graph.constant(self.graph.int(real), 0);
        let is_zero = self.graph.real(Real::Eq, ty, &[real, zero]);
        self.graph.negate(is_zero)
    }
}
