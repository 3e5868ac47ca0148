//! Rust's arithmetic, which panics or saturates where C's is undefined.
//!
//! The graph always wraps. A run that would overflow or divide by zero is left to the statements
//! as written, which do whatever the profile says, at the user's line.

use super::{Evaluator, Outcome};
use crate::ir::{Ty, VarId};
use crate::region::place::{Place, Root, Symbolic};
use freia_graph::{Arith, Id, Int, Op, Real, encode_real};

impl Evaluator<'_> {
    /// Sets `flag` if the result is wrong for a reason that no guard can see.
    pub(super) fn checked(
        &mut self,
        arith: Arith,
        left: Id,
        right: Id,
        flag: VarId,
    ) -> Outcome<Id> {
        let operand = self.graph.convert(self.graph.int(left), right);
        let result = self.graph.arith(arith, left, operand);
        let fine = self.is_exact(arith, left, right, result);
        if self.settled(fine) == Some(true) {
            return Ok(result);
        }
        if self.is_early(fine) && self.is_early(self.active) {
            return self.require(fine).map(|()| result);
        }
        self.overflow = Some(flag);
        let place = Place::whole(Root::Variable(flag));
        let (old, wrong) = (self.has_overflowed()?, self.graph.negate(fine));
        let wrong = self.graph.arith(Arith::And, self.active, wrong);
        let (new, always) = (
            self.graph.arith(Arith::Or, old, wrong),
            self.graph.truth(true),
        );
        self.memory.set(place, Symbolic::Int(new), always);
        Ok(result)
    }

    /// Whether the statements as written would have panicked by now, if they check for overflow.
    pub(super) fn has_overflowed(&mut self) -> Outcome<Id> {
        let Some(flag) = self.overflow else {
            return Ok(self.graph.truth(false));
        };
        let held = self.current(&Place::whole(Root::Variable(flag)), &Ty::Int(Int::BOOL))?;
        self.int(&held, Int::BOOL)
    }

    /// Whether `condition` shows that a value is not 0, as `a > b` does for `a - b`.
    fn shows_non_zero(&self, condition: Id, value: Id) -> bool {
        let g = &self.graph;
        let differ = |one: Id, other: Id| match (g[value].op, &g[value].args[..]) {
            (Op::Arith(Arith::Sub), &[left, right]) if [left, right] == [one, other] => true,
            _ => one == value && g.as_constant(other) == Some(0),
        };
        let test = &g[g.negated(condition).unwrap_or(condition)];
        match (test.op, g.negated(condition), &test.args[..]) {
            (Op::Arith(Arith::Lt), None, &[one, other])
            | (Op::Arith(Arith::Eq), Some(_), &[one, other]) => {
                differ(one, other) || differ(other, one)
            }
            (Op::Arith(Arith::And), None, sides) => {
                sides.iter().any(|&side| self.shows_non_zero(side, value))
            }
            _ => false,
        }
    }

    fn is_exact(&mut self, arith: Arith, left: Id, right: Id, result: Id) -> Id {
        use Arith::*;
        let may_be_zero = !self.shows_non_zero(self.active, right);
        let g = &mut self.graph;
        let ty = g.int(left);
        let zero = g.constant(ty, 0);
        // Only the least value divided by -1 overflows.
        let mut overflows_quotient = |dividend, divisor| {
            let (least, minus_one) = (g.equals(dividend, ty.lowest()), g.equals(divisor, -1));
            let (both, signed) = (g.arith(And, least, minus_one), g.truth(ty.signed));
            g.arith(And, both, signed)
        };
        let wrong = match arith {
            Div | Rem => {
                let (overflows, by_zero) = (overflows_quotient(left, right), g.equals(right, 0));
                if may_be_zero {
                    g.arith(Or, overflows, by_zero)
                } else {
                    overflows
                }
            }
            Shl | Shr => {
                let (count, bits) = (
                    g.convert(Int::U64, right),
                    g.constant(Int::U64, ty.bits.into()),
                );
                return g.arith(Lt, count, bits);
            }
            _ if ty.bits < 64 => {
                let wide = Int::I64;
                let [left, right] = [left, right].map(|id| g.convert(wide, id));
                let exact = g.arith(arith, left, right);
                let [least, most] = [ty.lowest(), ty.highest()].map(|it| g.constant(wide, it));
                let (below, above) = (g.arith(Lt, exact, least), g.arith(Lt, most, exact));
                g.arith(Or, below, above)
            }
            Mul => {
                let overflows = overflows_quotient(result, right);
                let back = g.arith(Div, result, right);
                let (undone, by_zero) = (g.arith(Eq, back, left), g.equals(right, 0));
                let fine = g.arith(Or, undone, by_zero);
                let lost = g.negate(fine);
                g.arith(Or, lost, overflows)
            }
            // The result lies on the side of `left` that the sign of `right` says.
            _ => {
                let [one, other] = if arith == Add {
                    [result, left]
                } else {
                    [left, result]
                };
                let (fell, negative) = (g.arith(Lt, one, other), g.arith(Lt, right, zero));
                return g.arith(Eq, fell, negative);
            }
        };
        g.negate(wrong)
    }

    /// As `as` converts: a NaN is 0, and what does not fit is the nearest value that does.
    pub(super) fn saturated(&mut self, real: Id, int: Int) -> Id {
        let g = &mut self.graph;
        let ty = g.int(real);
        // These are 0 or powers of two, and so exact.
        let [zero, least, beyond] = [0, int.lowest(), int.highest() + 1]
            .map(|at| g.constant(ty, encode_real(ty, at as f64)));
        let above_least = g.real(Real::Lt, Int::BOOL, &[least, real]);
        let below_most = g.real(Real::Lt, Int::BOOL, &[real, beyond]);
        let fits = g.arith(Arith::And, above_least, below_most);
        let safe = g.select(fits, real, zero);
        let truncated = g.real(Real::ToInt, int, &[safe]);
        let [nothing, lowest, highest] =
            [0, int.lowest(), int.highest()].map(|at| g.constant(int, at));
        let outside = g.select(below_most, lowest, nothing);
        let outside = g.select(above_least, highest, outside);
        g.select(fits, truncated, outside)
    }

    pub(super) fn rounded(&mut self, real: Id) -> Id {
        let magnitude = self.magnitude(real);
        let [below, above] = [false, true].map(|upwards| self.whole(magnitude, upwards));
        let g = &mut self.graph;
        let ty = g.int(real);
        let half = g.constant(ty, encode_real(ty, 0.5));
        let fraction = g.real(Real::Sub, ty, &[magnitude, below]);
        let is_near = g.real(Real::Lt, Int::BOOL, &[fraction, half]);
        let (whole, sign) = (
            g.select(is_near, below, above),
            g.arith(Arith::Xor, real, magnitude),
        );
        g.arith(Arith::Or, whole, sign)
    }
}
