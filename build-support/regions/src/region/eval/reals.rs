//! Floating-point scalars.
//!
//! Where the machine can, a C compiler may fuse a product with a sum that uses it, and round once.
//! Whether it does so cannot be known here, so a value that may be a product is then neither added
//! nor left for later code.

use super::{Effect, Evaluator, Outcome};
use crate::region::place::Symbolic;
use crate::region::{Print, Reason};
use freia_graph::{Arith, Id, Int, Op, Real, encode_real};

impl Evaluator<'_> {
    pub(super) fn check_rounded(&self, real: Id) -> Outcome<()> {
        match self.graph[real].op {
            Op::Real(op) if op != Real::Mul => Ok(()),
            Op::Const(_) => Ok(()),
            _ if !self.program.may_fuse_products => Ok(()),
            _ => self.refuse(Reason::Rounding),
        }
    }

    pub(super) fn real_arith(&mut self, arith: Arith, left: Id, right: Id) -> Outcome<Symbolic> {
        let real = match arith {
            Arith::Add => Real::Add,
            Arith::Sub => Real::Sub,
            Arith::Mul => Real::Mul,
            Arith::Div => Real::Div,
            Arith::Xor => return Ok(Symbolic::Real(self.graph.arith(arith, left, right))),
            Arith::Eq | Arith::Lt => {
                let test = if arith == Arith::Eq {
                    Real::Eq
                } else {
                    Real::Lt
                };
                return Ok(Symbolic::Int(self.real_op(test, Int::BOOL, &[left, right])));
            }
            _ => return self.refuse(Reason::UnsupportedType),
        };
        if matches!(real, Real::Add | Real::Sub) {
            self.check_rounded(left)?;
            self.check_rounded(right)?;
        }
        Ok(Symbolic::Real(self.real_op(
            real,
            self.graph.int(left),
            &[left, right],
        )))
    }

    /// An operation of the program's. Where that does not run it gets ones, which raise no trap.
    pub(super) fn real_op(&mut self, real: Real, ty: Int, args: &[Id]) -> Id {
        let plain = self.graph.real(real, ty, args);
        if self.graph.as_constant(plain).is_some() {
            return plain;
        }
        let starts = self.rolled.iter().map(|rolled| rolled.starts);
        let runs = starts.fold(self.active, |all, one| {
            self.graph.arith(Arith::And, all, one)
        });
        let harmless = |&arg: &Id| {
            let ty = self.graph.int(arg);
            let one = self.graph.constant(ty, encode_real(ty, 1.0));
            self.graph.select(runs, arg, one)
        };
        let args = Vec::from_iter(args.iter().map(harmless));
        self.graph.real(real, ty, &args)
    }

    /// In C the root of a negative number sets `errno`, so it is taken again, among the prints.
    pub(super) fn root(&mut self, real: Id) -> Id {
        let ty = self.graph.int(real);
        let minus_zero = self.graph.constant(ty, 1 << (ty.bits - 1));
        let negative = self.graph.arith(Arith::Lt, minus_zero, real);
        let when = self.graph.arith(Arith::And, self.active, negative);
        if self.graph.as_constant(when) != Some(0) && !self.program.is_rust() {
            let suffix = if ty.bits == 32 { "f" } else { "" };
            self.effects.push(Effect::Print(Print {
                function: format!("(void)__builtin_sqrt{suffix}"),
                args: vec![Symbolic::Real(real)],
                streams: vec![],
                when,
            }));
        }
        self.real_op(Real::Sqrt, ty, &[real])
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
        // Magnitudes are ordered as their bits are, and comparing those traps on no NaN.
        let fits = graph.arith(Arith::Lt, magnitude, large);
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
    pub(super) fn real(&mut self, value: &Symbolic, ty: Int) -> Outcome<Id> {
        match *value {
            Symbolic::Real(id) if self.graph.int(id) == ty => Ok(id),
            Symbolic::Real(id) => Ok(self.real_op(Real::Resize, ty, &[id])),
            Symbolic::Int(id) => Ok(self.graph.real(Real::FromInt, ty, &[id])),
            _ => self.refuse(Reason::UnsupportedType),
        }
    }

    pub(super) fn real_to_int(&mut self, real: Id, ty: Int) -> Id {
        if ty != Int::BOOL {
            return self.real_op(Real::ToInt, ty, &[real]);
        }
        let zero = self.graph.constant(self.graph.int(real), 0);
        let is_zero = self.graph.real(Real::Eq, ty, &[real, zero]);
        self.graph.negate(is_zero)
    }
}
