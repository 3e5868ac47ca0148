//! Integer arithmetic that panics on overflow, as Rust's may.
//!
//! The graph always wraps. A run that would overflow or divide by zero is left to the statements
//! as written, which do whatever the profile says, at the user's line.

use super::EvalResult;
use super::memory::Memory;
use super::path::PathState;
use crate::ir::{Ty, VarId};
use crate::region::Reason;
use crate::region::place::{Place, Root, Symbolic};
use freia_graph::{Arith, Graph, Id, Int, Op};

/// The variable that reports an overflow which no guard can rule out, once it may have been set.
#[derive(Default)]
pub(super) struct OverflowFlag(Option<Place>);

impl OverflowFlag {
    /// The wrapped result. A guard requires it to be exact, or else `flag` is set if it is not.
    pub fn checked(
        &mut self,
        path: &mut PathState,
        memory: &mut Memory,
        arith: Arith,
        operands: [Id; 2],
        flag: VarId,
    ) -> EvalResult<Id> {
        let (result, exact) = wrapped(path, arith, operands);
        self.require(path, memory, exact, flag).map(|()| result)
    }

    /// Makes a condition a guard, or else sets `flag` if it does not hold.
    pub fn require(
        &mut self,
        path: &mut PathState,
        memory: &mut Memory,
        exact: Id,
        flag: VarId,
    ) -> EvalResult<()> {
        if path.implied(exact) == Some(true) {
            return Ok(());
        }
        if path.is_known_on_entry(exact) && path.is_known_on_entry(path.predicate()) {
            return path.require(exact);
        }
        let place = self.0.insert(Place::whole(Root::Variable(flag)));
        let (old, wrong) = (read_flag(path, memory, place)?, path.graph.negate(exact));
        let wrong = path.and_reached(wrong);
        let new = Symbolic::Int(path.graph.arith(Arith::Or, old, wrong));
        memory.cells.set(place.clone(), new, path.graph.truth(true));
        Ok(())
    }

    pub fn is_at(&self, place: &Place) -> bool {
        self.0.as_ref() == Some(place)
    }

    /// Whether the statements as written would have panicked by now. `None` if they cannot have.
    pub fn is_set(&self, path: &mut PathState, memory: &mut Memory) -> EvalResult<Option<Id>> {
        let flag = self.0.as_ref();
        flag.map(|flag| read_flag(path, memory, flag)).transpose()
    }
}

/// The wrapped result, and whether it is exact.
pub(super) fn wrapped(path: &mut PathState, arith: Arith, [left, right]: [Id; 2]) -> (Id, Id) {
    let operand = path.graph.convert(path.graph.int(left), right);
    let result = path.graph.arith(arith, left, operand);
    (result, is_exact(path, arith, left, right, result))
}

fn read_flag(path: &mut PathState, memory: &mut Memory, flag: &Place) -> EvalResult<Id> {
    match memory.current(path, flag, &Ty::Int(Int::BOOL))? {
        Symbolic::Int(id) => Ok(id),
        _ => path.refuse(Reason::UnsupportedType),
    }
}

/// Whether `condition` shows that a value is not 0, as `a > b` does for `a - b`.
fn shows_non_zero(g: &Graph, condition: Id, value: Id) -> bool {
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
            sides.iter().any(|&side| shows_non_zero(g, side, value))
        }
        _ => false,
    }
}

fn is_exact(path: &mut PathState, arith: Arith, left: Id, right: Id, result: Id) -> Id {
    use Arith::*;
    let may_be_zero = !shows_non_zero(&path.graph, path.predicate(), right);
    let g = &mut path.graph;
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
