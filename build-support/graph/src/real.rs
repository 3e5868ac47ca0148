//! Floating-point scalars. A graph carries them as their bits: `u32` for `float`, `u64` for `double`.

use super::{Graph, Id, Int, Op, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Real {
    Add,
    Sub,
    Mul,
    Div,
    Sqrt,
    Eq,
    Lt,
    FromInt,
    /// Towards zero. What becomes of a value that does not fit is the machine's choice.
    ToInt,
    /// From one precision to the other.
    Resize,
    /// Rust's `powf`. Its rounding is up to the machine's library, so only inserted Rust computes it.
    Pow,
    /// The same for a method without arguments, such as `exp`.
    Method(&'static str),
}

pub fn decode_real(ty: Int, bits: i128) -> f64 {
    if ty.bits == 32 {
        f32::from_bits(bits as u32).into()
    } else {
        f64::from_bits(bits as u64)
    }
}

/// The bits of the nearest value that `ty` carries.
pub fn encode_real(ty: Int, value: f64) -> i128 {
    if ty.bits == 32 {
        (value as f32).to_bits().into()
    } else {
        value.to_bits().into()
    }
}

impl Real {
    /// The result as a value of `ty`, unless machines may disagree on it.
    pub fn apply(self, ty: Int, operand: Int, args: &[i128]) -> Option<i128> {
        let real = |at: usize| decode_real(operand, args[at]);
        // A double holds enough digits for one more rounding to give the right float.
        let result = match self {
            Real::Add => real(0) + real(1),
            Real::Sub => real(0) - real(1),
            Real::Mul => real(0) * real(1),
            Real::Div => real(0) / real(1),
            Real::Sqrt => real(0).sqrt(),
            Real::Resize => real(0),
            Real::Pow | Real::Method(_) => return None,
            Real::FromInt => (args[0].abs() <= 1 << 53).then_some(args[0] as f64)?,
            Real::Eq => return Some((real(0) == real(1)).into()),
            Real::Lt => return Some((real(0) < real(1)).into()),
            Real::ToInt => {
                return Some(real(0) as i128)
                    .filter(|&int| real(0).is_finite() && ty.convert(int) == int);
            }
        };
        (!result.is_nan()).then(|| encode_real(ty, result))
    }
}

impl Graph {
    pub fn real(&mut self, real: Real, ty: Int, args: &[Id]) -> Id {
        self.add(Op::Real(real), args, Type::Scalar(ty), None)
    }
}
