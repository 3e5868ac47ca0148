//! Division, by multiplying wherever the divisor is the same for all pixels.

use super::super::lanes::{Kind, Prim, Ref};
use super::super::uniform::Uniform;
use super::{BYTE, Lowering, Value};
use freia_graph::Id;
use freia_graph::range::Range;

/// Magnitudes below this are exact under [`Prim::Scale`].
const SCALE_LIMIT: i128 = 1 << 20;
pub(super) const SMALL_LIMIT: i128 = 1 << 23;

/// A 16-bit factor and a shift after the high half, which divide all magnitudes up to `greatest`.
fn magic(divisor: i128, greatest: i128) -> Option<(i128, u32)> {
    (0..16).find_map(|shift| {
        let scale: i128 = 1 << (16 + shift);
        let factor = scale / divisor + 1;
        let exact = (factor * divisor - scale) * greatest < scale;
        (exact && factor < 1 << 16).then_some((factor, shift))
    })
}

impl Lowering<'_> {
    /// 32-bit lanes of a value. Beyond 32767, 16-bit lanes hold it as an unsigned number.
    pub(super) fn widest(&mut self, node: Ref, range: Range) -> Ref {
        let unsigned = self.lanes[node].kind == Kind::I16 && !range.within(Kind::I16.range());
        let wide = self.lanes.resize(node, Kind::I32);
        self.lanes
            .with(Prim::And, wide, if unsigned { 0xffff } else { -1 })
    }

    fn by_multiplying(&mut self, node: Ref, range: Range, divisor: i128) -> Option<Ref> {
        let lanes = &mut self.lanes;
        if divisor.count_ones() == 1 && divisor <= 1 << 15 {
            let count = divisor.ilog2();
            if range.low >= 0 {
                return Some(lanes.shift(Prim::ShrUnsigned(count), node));
            }
            let sign = lanes.shift(Prim::Shr(15), node);
            let bias = lanes.with(Prim::And, sign, divisor - 1);
            let biased = lanes.apply(Prim::Add, node, bias);
            return Some(lanes.shift(Prim::Shr(count), biased));
        }
        let (factor, count) = magic(divisor, range.magnitude())?;
        if range.low >= 0 {
            let high = lanes.with(Prim::MulHighUnsigned, node, factor);
            return Some(lanes.shift(Prim::ShrUnsigned(count), high));
        }
        let mut high = lanes.with(Prim::MulHigh, node, factor);
        if factor > i16::MAX.into() {
            high = lanes.apply(Prim::Add, high, node);
        }
        let floor = lanes.shift(Prim::Shr(count), high);
        let sign = lanes.shift(Prim::Shr(15), node);
        Some(lanes.apply(Prim::Sub, floor, sign))
    }

    /// Divides 16-bit or 32-bit lanes by anything but 0, giving saturated 16-bit lanes.
    pub(super) fn by_constant(&mut self, node: Ref, range: Range, divisor: i128) -> Ref {
        let fits = range.high / divisor.abs() <= i16::MAX.into();
        if self.lanes[node].kind == Kind::I16
            && fits
            && let Some(quotient) = self.by_multiplying(node, range, divisor.abs())
        {
            let zero = self.lanes.splat(Kind::I16, 0);
            return match divisor > 0 {
                true => quotient,
                false => self.lanes.apply(Prim::SubSat, zero, quotient),
            };
        }
        let wide = self.widest(node, range);
        let reciprocal = Uniform::from(divisor).through("fr_reciprocal");
        let quotient = match divisor {
            1 => wide,
            _ if range.magnitude() < SCALE_LIMIT => self.lanes.with(Prim::Scale, wide, reciprocal),
            _ => self.lanes.with(Prim::DivLarge, wide, divisor),
        };
        self.lanes.resize(quotient, Kind::I16)
    }

    pub(super) fn divide(&mut self, kind: Kind, left: Id, right: Id) -> Ref {
        let range = self.ranges[left];
        // A scalar dividend may be wider than any pixel, whatever divides it.
        let (Some(_), Value::Uniform(divisor)) = (self.graph[left].ty.image(), self.value(right))
        else {
            return self.by_pixels(kind, left, right);
        };
        let pixels = self.pixels(left, Kind::I16);
        let quotient = match divisor.constant() {
            Some(constant) if constant != 0 => self.by_constant(pixels, range, constant),
            _ if range.within(BYTE) && (kind == Kind::U8 || divisor.range.low >= 0) => {
                let raised = self.lanes.with(Prim::Add, pixels, 1);
                let factor = divisor.through("fr_byte_reciprocal");
                self.lanes.with(Prim::MulHighUnsigned, raised, factor)
            }
            _ => {
                let wide = self.lanes.resize(pixels, Kind::I32);
                let scaled = self
                    .lanes
                    .with(Prim::Scale, wide, divisor.through("fr_reciprocal"));
                self.lanes.resize(scaled, Kind::I16)
            }
        };
        let Range { low, high } = kind.range();
        let quotient = self.lanes.resize(quotient, kind);
        self.lanes.with(
            Prim::Max,
            quotient,
            divisor.test(Range::exactly(0), high, low),
        )
    }

    fn by_pixels(&mut self, kind: Kind, left: Id, right: Id) -> Ref {
        let range = self.ranges[left];
        let dividend = match self.value(left) {
            // The least integer would overflow when divided by -1. The next saturates just the same.
            Value::Uniform(value) => {
                let safe = Range::new((-i32::MAX).into(), i32::MAX.into());
                self.lanes.splat(Kind::I32, value.clamp(safe))
            }
            _ => {
                let pixels = self.pixels(left, kind);
                self.lanes.resize(pixels, Kind::I32)
            }
        };
        let divisor = self.pixels(right, kind);
        let zero = self.lanes.with(Prim::Eq, divisor, 0);
        let divisor = self.lanes.apply(Prim::Or, divisor, zero);
        let divisor = self.lanes.resize(divisor, Kind::I32);
        let small = range.magnitude() < SMALL_LIMIT;
        let prim = if small {
            Prim::DivSmall
        } else {
            Prim::DivLarge
        };
        let quotient = self.lanes.apply(prim, dividend, divisor);
        let quotient = self.lanes.resize(quotient, kind);
        // All ones where the divisor is 0, less the sign bit.
        let marked = self.lanes.apply(Prim::Or, quotient, zero);
        let sign = self.lanes.with(Prim::And, zero, kind.range().low);
        self.lanes.apply(Prim::Xor, marked, sign)
    }
}

#[test]
fn factors_divide_every_pixel_exactly() {
    for divisor in (3..300).chain([1000, 21845, 32767]) {
        let (factor, shift) = magic(divisor, 32767).unwrap();
        let multiples = (divisor..=32767).step_by(divisor as usize);
        for pixel in multiples.flat_map(|multiple| [multiple - 1, multiple]) {
            assert_eq!((pixel * factor) >> (16 + shift), pixel / divisor);
        }
    }
}
