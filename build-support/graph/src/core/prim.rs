//! The primitives that a `Map` applies to each pixel: their types and their meaning.

use crate::Depth::{self, Bool, F32, I16, I32, U8, U16};

/// An operand is a plane, or a scalar that stands for every pixel. The planes of one node have one
/// depth, and scalars have the type [`Depth::scalar`], so they may lie outside that depth. Integer
/// results are worked out exactly, and only then wrapped or saturated. `f32` follows IEEE 754, with
/// one rounding for each primitive; which NaN results is the processor's choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Prim {
    /// A plane of one scalar, wrapped.
    Fill,
    /// To another depth: the low bits, or the nearest `f32`.
    Convert,
    /// To another depth: the nearest value that it has.
    Saturate,
    /// From `f32`, with ties to even, then saturated. NaN gives the lowest value.
    Round,
    /// The same, towards zero.
    Truncate,
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    AddSat,
    SubSat,
    /// Saturates, as the next three do.
    AbsDiff,
    Min,
    Max,
    /// Of integers, towards zero, and a divisor of 0 gives the highest value.
    Div,
    /// By a constant count, rounding down.
    Shr,
    /// The place of the highest bit, or 0 for a pixel below 1.
    Log2,
    /// `a * b + c`
    Fma,
    Abs,
    Sqrt,
    Gt,
    Eq,
    /// `plane, low, high`: both bounds are scalars, and included.
    InRange,
    /// `condition, if_true, if_false`: the condition is a `bool` plane. Wraps a scalar.
    Select,
}

/// The depths that a primitive may give.
enum Gives {
    Same,
    AnyOf(&'static [Depth]),
}

const NARROW: &[Depth] = &[U8, I16, U16];
const INTEGERS: &[Depth] = &[U8, I16, U16, I32];
const BITS: &[Depth] = &[Bool, U8, I16, U16, I32];
const NUMBERS: &[Depth] = &[U8, I16, U16, I32, F32];

/// Each primitive with its name, the number of its operands, their depths and that of its result.
#[rustfmt::skip]
const TABLE: [(Prim, &str, usize, &[Depth], Gives); 26] = [
    (Prim::Fill,     "map.fill",     1, &Depth::ALL, Gives::Same),
    (Prim::Convert,  "map.convert",  1, BITS,        Gives::AnyOf(NUMBERS)),
    (Prim::Saturate, "map.saturate", 1, INTEGERS,    Gives::AnyOf(NARROW)),
    (Prim::Round,    "map.round",    1, &[F32],      Gives::AnyOf(NARROW)),
    (Prim::Truncate, "map.truncate", 1, &[F32],      Gives::AnyOf(NARROW)),
    (Prim::Add,      "map.add",      2, NUMBERS,     Gives::Same),
    (Prim::Sub,      "map.sub",      2, NUMBERS,     Gives::Same),
    (Prim::Mul,      "map.mul",      2, NUMBERS,     Gives::Same),
    (Prim::And,      "map.and",      2, BITS,        Gives::Same),
    (Prim::Or,       "map.or",       2, BITS,        Gives::Same),
    (Prim::Xor,      "map.xor",      2, BITS,        Gives::Same),
    (Prim::AddSat,   "map.add_sat",  2, NARROW,      Gives::Same),
    (Prim::SubSat,   "map.sub_sat",  2, NARROW,      Gives::Same),
    (Prim::AbsDiff,  "map.abs_diff", 2, NARROW,      Gives::Same),
    (Prim::Min,      "map.min",      2, INTEGERS,    Gives::Same),
    (Prim::Max,      "map.max",      2, INTEGERS,    Gives::Same),
    (Prim::Div,      "map.div",      2, NUMBERS,     Gives::Same),
    (Prim::Shr,      "map.shr",      2, INTEGERS,    Gives::Same),
    (Prim::Log2,     "map.log2",     1, &[U8, I16],  Gives::Same),
    (Prim::Fma,      "map.fma",      3, &[F32],      Gives::Same),
    (Prim::Abs,      "map.abs",      1, &[F32],      Gives::Same),
    (Prim::Sqrt,     "map.sqrt",     1, &[F32],      Gives::Same),
    (Prim::Gt,       "map.gt",       2, NUMBERS,     Gives::AnyOf(&[Bool])),
    (Prim::Eq,       "map.eq",       2, NUMBERS,     Gives::AnyOf(&[Bool])),
    (Prim::InRange,  "map.in_range", 3, INTEGERS,    Gives::AnyOf(&[Bool])),
    (Prim::Select,   "map.select",   3, &Depth::ALL, Gives::Same),
];

impl Prim {
    pub fn all() -> impl Iterator<Item = Prim> {
        TABLE.iter().map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        TABLE[self as usize].1
    }

    pub fn arity(self) -> usize {
        TABLE[self as usize].2
    }

    /// Whether it takes planes of depth `from`, a condition apart, and gives one of depth `to`.
    pub fn is_defined(self, from: Depth, to: Depth) -> bool {
        let (_, _, _, takes, gives) = &TABLE[self as usize];
        takes.contains(&from)
            && match gives {
                Gives::Same => from == to,
                Gives::AnyOf(depths) => depths.contains(&to),
            }
    }

    /// Whether an integer result that does not fit is saturated, rather than wrapped.
    pub fn saturates(self) -> bool {
        use Prim::*;
        matches!(
            self,
            Saturate | Round | Truncate | AddSat | SubSat | AbsDiff | Min | Max | Div
        )
    }

    /// One pixel of the result, from one value for each operand. An `f32` is given as its bits.
    pub fn apply(self, from: Depth, to: Depth, operands: &[i128]) -> i128 {
        let exact = match (self, operands) {
            (Prim::Fill, &[value]) => value,
            (Prim::Select, &[condition, yes, no]) => [no, yes][usize::from(condition != 0)],
            _ if from == F32 => self.on_floats(operands),
            (_, &[value]) if to == F32 => (value as i32 as f32).to_bits().into(),
            _ => self.on_integers(operands),
        };
        match self.saturates() && to != F32 {
            true => exact.clamp(to.int().lowest(), to.int().highest()),
            false => to.int().convert(exact),
        }
    }

    fn on_integers(self, operands: &[i128]) -> i128 {
        match (self, operands) {
            (Prim::Convert | Prim::Saturate, &[value]) => value,
            (Prim::Log2, &[value]) => value.checked_ilog2().unwrap_or(0).into(),
            (Prim::Add | Prim::AddSat, &[a, b]) => a + b,
            (Prim::Sub | Prim::SubSat, &[a, b]) => a - b,
            (Prim::Mul, &[a, b]) => a * b,
            (Prim::And, &[a, b]) => a & b,
            (Prim::Or, &[a, b]) => a | b,
            (Prim::Xor, &[a, b]) => a ^ b,
            (Prim::AbsDiff, &[a, b]) => (a - b).abs(),
            (Prim::Min, &[a, b]) => a.min(b),
            (Prim::Max, &[a, b]) => a.max(b),
            (Prim::Div, &[a, b]) => a.checked_div(b).unwrap_or(i128::MAX),
            (Prim::Shr, &[a, b]) => a >> b,
            (Prim::Gt, &[a, b]) => (a > b).into(),
            (Prim::Eq, &[a, b]) => (a == b).into(),
            (Prim::InRange, &[value, low, high]) => (low <= value && value <= high).into(),
            _ => unreachable!("the verifier refuses {self:?} of {operands:?}"),
        }
    }

    fn on_floats(self, operands: &[i128]) -> i128 {
        let at = |at: usize| f32::from_bits(operands[at] as u32);
        let bits = |value: f32| i128::from(value.to_bits());
        match self {
            Prim::Round | Prim::Truncate if at(0).is_nan() => i128::MIN,
            Prim::Round => at(0).round_ties_even() as i128,
            Prim::Truncate => at(0) as i128,
            Prim::Add => bits(at(0) + at(1)),
            Prim::Sub => bits(at(0) - at(1)),
            Prim::Mul => bits(at(0) * at(1)),
            Prim::Div => bits(at(0) / at(1)),
            Prim::Fma => bits(at(0).mul_add(at(1), at(2))),
            Prim::Abs => bits(at(0).abs()),
            Prim::Sqrt => bits(at(0).sqrt()),
            Prim::Gt => (at(0) > at(1)).into(),
            Prim::Eq => (at(0) == at(1)).into(),
            _ => unreachable!("the verifier refuses {self:?} of floats"),
        }
    }
}

#[test]
fn the_table_is_in_the_order_of_the_enum() {
    assert!(Prim::all().enumerate().all(|(at, it)| it as usize == at));
}
