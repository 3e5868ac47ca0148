//! What pointwise operations make of single pixels.

use super::{Depth, Freia, Op, Point};

impl Depth {
    pub fn saturate(self, value: i128) -> i128 {
        value.clamp(self.int().lowest(), self.int().highest())
    }
}

impl Point {
    pub fn apply(self, depth: Depth, left: i128, right: i128) -> i128 {
        let wrap = |value| depth.int().convert(value);
        match self {
            Point::Add => wrap(left + right),
            Point::Sub => wrap(left - right),
            Point::Mul => wrap(left * right),
            Point::And => wrap(left & right),
            Point::Or => wrap(left | right),
            Point::Xor => wrap(left ^ right),
            Point::Div => depth.saturate(left.checked_div(right).unwrap_or(i128::MAX)),
            Point::AddSat => depth.saturate(left + right),
            Point::SubSat => depth.saturate(left - right),
            Point::AbsDiff => depth.saturate((left - right).abs()),
            Point::Inf => depth.saturate(left.min(right)),
            Point::Sup => depth.saturate(left.max(right)),
        }
    }
}

impl Op {
    /// One pixel of the result, from one value for each operand; `None` unless this is pointwise.
    pub fn pixel(self, depth: Depth, operands: &[i128]) -> Option<i128> {
        Some(match (self, operands) {
            (Op::Freia(Freia::Fill) | Op::Freia(Freia::Cast), &[value]) => {
                depth.int().convert(value)
            }
            (Op::Freia(Freia::Not), &[value]) => depth.int().convert(!value),
            (Op::Freia(Freia::Log2), &[value]) => value.checked_ilog2().unwrap_or(0).into(),
            (Op::Freia(Freia::Point(point)), &[left, right]) => point.apply(depth, left, right),
            (Op::Freia(Freia::Threshold), &[value, low, high, _])
                if value < low || value > high =>
            {
                0
            }
            (Op::Freia(Freia::Threshold), &[value, _, _, 0]) => value,
            (Op::Freia(Freia::Threshold), _) => depth.int().highest(),
            (Op::Freia(Freia::Replace), &[mask, value, key]) if mask == key => value,
            (Op::Freia(Freia::Replace), _) => 0,
            _ => return None,
        })
    }
}
