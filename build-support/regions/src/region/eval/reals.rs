//! Floating-point scalars.
//!
//! Where the machine can, a C compiler may fuse a product with a sum that uses it, and round once.
//! Whether it does so cannot be known here, so a value that may be a product is then neither added
//! nor left for later code.

use super::EvalResult;
use super::path::PathState;
use crate::region::Reason;
use crate::region::place::Symbolic;
use freia_graph::{Arith, Graph, Id, Int, Op, Real, encode_real};

/// Refuses a value that may be a product which the C compiler has not rounded yet.
pub(super) fn check_rounded(path: &PathState, real: Id) -> EvalResult<()> {
    match path.graph[real].op {
        Op::Real(op) if op != Real::Mul => Ok(()),
        Op::Const(_) => Ok(()),
        _ if !path.scope.program.may_fuse_products => Ok(()),
        _ => path.refuse(Reason::Rounding),
    }
}

pub(super) fn arith(
    path: &mut PathState,
    arith: Arith,
    left: Id,
    right: Id,
) -> EvalResult<Symbolic> {
    let real = match arith {
        Arith::Add => Real::Add,
        Arith::Sub => Real::Sub,
        Arith::Mul => Real::Mul,
        Arith::Div => Real::Div,
        Arith::Xor => return Ok(Symbolic::Real(path.graph.arith(arith, left, right))),
        Arith::Eq | Arith::Lt => {
            let test = if arith == Arith::Eq {
                Real::Eq
            } else {
                Real::Lt
            };
            return Ok(Symbolic::Int(operation(
                path,
                test,
                Int::BOOL,
                &[left, right],
            )));
        }
        _ => return path.refuse(Reason::UnsupportedType),
    };
    if matches!(real, Real::Add | Real::Sub) {
        check_rounded(path, left)?;
        check_rounded(path, right)?;
    }
    Ok(Symbolic::Real(operation(
        path,
        real,
        path.graph.int(left),
        &[left, right],
    )))
}

/// An operation that the program has. Where the program skips it, its operands are replaced by 1,
/// so that it raises no floating-point exception.
pub(super) fn operation(path: &mut PathState, real: Real, ty: Int, args: &[Id]) -> Id {
    let plain = path.graph.real(real, ty, args);
    if path.graph.as_constant(plain).is_some() || path.is_at_a_pixel {
        return plain;
    }
    let runs = path.runs_at_least_once();
    let harmless = |&arg: &Id| {
        let ty = path.graph.int(arg);
        let one = path.graph.constant(ty, encode_real(ty, 1.0));
        path.graph.select(runs, arg, one)
    };
    let args = Vec::from_iter(args.iter().map(harmless));
    path.graph.real(real, ty, &args)
}

/// Converts to the floating-point type that is carried as `ty`.
pub(super) fn convert(path: &mut PathState, value: &Symbolic, ty: Int) -> EvalResult<Id> {
    match *value {
        Symbolic::Real(id) if path.graph.int(id) == ty => Ok(id),
        Symbolic::Real(id) => Ok(operation(path, Real::Resize, ty, &[id])),
        Symbolic::Int(id) => Ok(path.graph.real(Real::FromInt, ty, &[id])),
        _ => path.refuse(Reason::UnsupportedType),
    }
}

pub(super) fn to_int(path: &mut PathState, real: Id, ty: Int) -> Id {
    if ty != Int::BOOL {
        return operation(path, Real::ToInt, ty, &[real]);
    }
    let zero = path.graph.constant(path.graph.int(real), 0);
    let is_zero = path.graph.real(Real::Eq, ty, &[real, zero]);
    path.graph.negate(is_zero)
}

pub(super) fn magnitude(graph: &mut Graph, real: Id) -> Id {
    let ty = graph.int(real);
    let all_but_sign = graph.constant(ty, (1 << (ty.bits - 1)) - 1);
    graph.arith(Arith::And, real, all_but_sign)
}

/// `floor` or `ceil`, by way of an integer.
pub(super) fn whole(graph: &mut Graph, real: Id, upwards: bool) -> Id {
    let (ty, magnitude) = (graph.int(real), magnitude(graph, real));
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

/// Converts as Rust's `as` does: a NaN is 0, and what does not fit is the nearest value that does.
pub(super) fn saturated(graph: &mut Graph, real: Id, int: Int) -> Id {
    let ty = graph.int(real);
    // These are 0 or powers of two, and so exact.
    let [zero, least, beyond] = [0, int.lowest(), int.highest() + 1]
        .map(|at| graph.constant(ty, encode_real(ty, at as f64)));
    let above_least = graph.real(Real::Lt, Int::BOOL, &[least, real]);
    let below_most = graph.real(Real::Lt, Int::BOOL, &[real, beyond]);
    let fits = graph.arith(Arith::And, above_least, below_most);
    let safe = graph.select(fits, real, zero);
    let truncated = graph.real(Real::ToInt, int, &[safe]);
    let [nothing, lowest, highest] =
        [0, int.lowest(), int.highest()].map(|at| graph.constant(int, at));
    let outside = graph.select(below_most, lowest, nothing);
    let outside = graph.select(above_least, highest, outside);
    graph.select(fits, truncated, outside)
}

/// The nearest whole number, away from zero in a tie.
pub(super) fn rounded(graph: &mut Graph, real: Id) -> Id {
    let magnitude = magnitude(graph, real);
    let [below, above] = [false, true].map(|upwards| whole(graph, magnitude, upwards));
    let ty = graph.int(real);
    let half = graph.constant(ty, encode_real(ty, 0.5));
    let fraction = graph.real(Real::Sub, ty, &[magnitude, below]);
    let is_near = graph.real(Real::Lt, Int::BOOL, &[fraction, half]);
    let (whole, sign) = (
        graph.select(is_near, below, above),
        graph.arith(Arith::Xor, real, magnitude),
    );
    graph.arith(Arith::Or, whole, sign)
}
