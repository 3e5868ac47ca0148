//! Operations whose result depends only on the pixels at the same place.
//!
//! Constants have 32 bits and arithmetic on them is exact. Each is first reduced to values of the
//! pixel type that give the same result, so that the loops keep all their lanes.

use super::rows::{map, map_row};
use crate::pixel::{Accumulator, Integer, Pixel};
use crate::process::with_default_floats;
use crate::simd::truncate;
use crate::view::{KernelInput, PlaneViewMut};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    AddSat,
    SubSat,
    AbsDiff,
    Inf,
    Sup,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Unary {
    /// `pixel OP constant`
    WithConstant(Binary, i32),
    ConstantSub(i32),
    ConstantSubSat(i32),
    ConstantDiv(i32),
    Not,
    Log2,
    Threshold {
        low: i32,
        high: i32,
        binarize: bool,
    },
}

pub(crate) fn binary<T: Pixel>(op: Binary, out: PlaneViewMut<T>, inputs: [KernelInput<T>; 2]) {
    match op {
        Binary::Add => map(out, inputs, |[a, b]| a.wrapping_add(b)),
        Binary::Sub => map(out, inputs, |[a, b]| a.wrapping_sub(b)),
        Binary::Mul => map(out, inputs, |[a, b]| a.wrapping_mul(b)),
        Binary::Div => with_default_floats(|| map(out, inputs, |[a, b]| quotient(a.into(), b))),
        Binary::AddSat => map(out, inputs, |[a, b]| a.saturating_add(b)),
        Binary::SubSat => map(out, inputs, |[a, b]| a.saturating_sub(b)),
        Binary::AbsDiff => map(out, inputs, |[a, b]| a.distance(b)),
        Binary::Inf => map(out, inputs, |[a, b]| a.min(b)),
        Binary::Sup => map(out, inputs, |[a, b]| a.max(b)),
        Binary::And => map(out, inputs, |[a, b]| a & b),
        Binary::Or => map(out, inputs, |[a, b]| a | b),
        Binary::Xor => map(out, inputs, |[a, b]| a ^ b),
    }
}

pub(crate) fn unary<T: Pixel>(op: Unary, out: PlaneViewMut<T>, input: KernelInput<T>) {
    match op {
        Unary::WithConstant(op, constant) => with_constant(op, out, input, constant.into()),
        Unary::ConstantSub(constant) => {
            let constant: T = constant.cast();
            map(out, [input], move |[a]| constant.wrapping_sub(a));
        }
        Unary::ConstantSubSat(constant) => {
            let subtract = saturating_subtraction_from(constant.into());
            map(out, [input], move |[a]| subtract(a));
        }
        Unary::ConstantDiv(constant) => with_default_floats(|| divide_into(constant, out, input)),
        Unary::Not => with_constant(Binary::Xor, out, input, -1),
        Unary::Log2 => map(out, [input], |[a]| {
            let float: f32 = a.max(T::wrap(1)).into();
            T::wrap(i64::from((float.to_bits() >> 23).wrapping_sub(127)))
        }),
        Unary::Threshold {
            low,
            high,
            binarize,
        } => threshold(out, input, low, high, binarize),
    }
}

/// `constant / pixel`
fn divide_into<T: Pixel>(constant: i32, out: PlaneViewMut<T>, input: KernelInput<T>) {
    if constant.unsigned_abs() < 1 << f32::MANTISSA_DIGITS {
        return map(out, [input], move |[a]| quotient(constant as f32, a));
    }
    map(out, [input], move |[a]| {
        // Dropping the fraction first keeps the conversion to `f32` from rounding up.
        let exact = (f64::from(constant) / f64::from(a.cast::<i32>())).trunc();
        if a == T::ZERO {
            T::MAX
        } else {
            truncate(exact as f32)
        }
    });
}

fn with_constant<T: Pixel>(op: Binary, out: PlaneViewMut<T>, input: KernelInput<T>, constant: i64) {
    let (wrapped, nearest) = (T::wrap(constant), T::saturate(constant));
    match op {
        Binary::Add => map(out, [input], move |[a]| a.wrapping_add(wrapped)),
        Binary::Sub => with_constant(Binary::Add, out, input, -constant),
        Binary::Mul => map(out, [input], move |[a]| a.wrapping_mul(wrapped)),
        Binary::Div if constant == 0 => fill(out, T::MAX),
        Binary::Div => {
            let limit = T::Wide::MAX.exact();
            let divide = T::Wide::divider(T::Wide::wrap(constant.clamp(-limit, limit)));
            map(out, [input], move |[a]| divide(a.cast()).narrow());
        }
        Binary::AddSat => {
            let add = saturating_addition(constant);
            map(out, [input], move |[a]| add(a));
        }
        Binary::SubSat => with_constant(Binary::AddSat, out, input, -constant),
        Binary::AbsDiff => {
            let above = saturating_addition::<T>(-constant);
            let below = saturating_subtraction_from(constant);
            map(out, [input], move |[a]| above(a).max(below(a)));
        }
        Binary::Inf => map(out, [input], move |[a]| a.min(nearest)),
        Binary::Sup => map(out, [input], move |[a]| a.max(nearest)),
        Binary::And => map(out, [input], move |[a]| a & wrapped),
        Binary::Or => map(out, [input], move |[a]| a | wrapped),
        Binary::Xor => map(out, [input], move |[a]| a ^ wrapped),
    }
}

/// `a + constant`: limits `a` to where the sum fits, then adds with wrapping.
fn saturating_addition<T: Pixel>(constant: i64) -> impl Fn(T) -> T + Copy {
    let (min, max) = (T::MIN.exact(), T::MAX.exact());
    let constant = constant.clamp(min - max, max - min);
    let (low, high) = (T::saturate(min - constant), T::saturate(max - constant));
    let constant = T::wrap(constant);
    move |a| a.max(low).min(high).wrapping_add(constant)
}

/// `constant - a`, which is `!a` plus a constant.
fn saturating_subtraction_from<T: Pixel>(constant: i64) -> impl Fn(T) -> T + Copy {
    let add = saturating_addition(constant - (!T::ZERO).exact());
    move |a: T| add(!a)
}

/// Exact for a whole dividend below 2²⁴: rounding cannot carry such a quotient to an integer.
#[inline(always)]
fn quotient<T: Pixel>(dividend: f32, divisor: T) -> T {
    let quotient = truncate(dividend / Into::<f32>::into(divisor));
    if divisor == T::ZERO { T::MAX } else { quotient }
}

fn threshold<T: Pixel>(
    out: PlaneViewMut<T>,
    input: KernelInput<T>,
    low: i32,
    high: i32,
    binarize: bool,
) {
    let (low, high) = (low.max(T::MIN.into()), high.min(T::MAX.into()));
    if low > high {
        return fill(out, T::ZERO);
    }
    let (low, high): (T, T) = (low.cast(), high.cast());
    let floor = if binarize { T::MAX } else { T::MIN };
    map(out, [input], move |[a]| {
        if a.max(low).min(high) == a {
            a.max(floor)
        } else {
            T::ZERO
        }
    });
}

/// The second input where the first equals `constant`, else 0.
pub(crate) fn select<T: Pixel>(out: PlaneViewMut<T>, inputs: [KernelInput<T>; 2], constant: i32) {
    let key: T = constant.cast();
    if key.exact() != constant.exact() {
        return fill(out, T::ZERO);
    }
    map(
        out,
        inputs,
        move |[mask, a]| if mask == key { a } else { T::ZERO },
    );
}

pub(crate) fn cast<T: Pixel, S: Pixel>(mut out: PlaneViewMut<T>, input: KernelInput<S>) {
    if let KernelInput::Separate(input) = input {
        for (y, row) in input.rows().enumerate() {
            map_row(out.row(y), [row], |[a]: [S; 1]| a.cast());
        }
    }
}

pub(crate) fn fill<T: Pixel>(mut out: PlaneViewMut<T>, value: T) {
    for y in 0..out.height() {
        out.row(y).fill(value);
    }
}
