//! Division, by multiplying wherever the divisor is the same for all pixels.

use super::super::lanes::{LaneId, LaneType, Simd};
use super::super::uniform::Uniform;
use super::{BYTE, Held, PassLowering};
use freia_graph::range::Range;
use freia_graph::{Depth, Id, Op};

/// Magnitudes below this are exact under [`Simd::Scale`].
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

impl PassLowering<'_> {
    fn by_multiplying(&mut self, node: LaneId, range: Range, divisor: i128) -> Option<LaneId> {
        let lanes = &mut self.lanes;
        if divisor.count_ones() == 1 && divisor <= 1 << 15 {
            let count = divisor.ilog2();
            if range.low >= 0 {
                return Some(lanes.unary(Simd::ShrUnsigned(count), node));
            }
            let sign = lanes.unary(Simd::Shr(15), node);
            let bias = lanes.with(Simd::And, sign, divisor - 1);
            let biased = lanes.apply(Simd::Add, node, bias);
            return Some(lanes.unary(Simd::Shr(count), biased));
        }
        let (factor, count) = magic(divisor, range.magnitude())?;
        if range.low >= 0 {
            let high = lanes.with(Simd::MulHighUnsigned, node, factor);
            return Some(lanes.unary(Simd::ShrUnsigned(count), high));
        }
        let mut high = lanes.with(Simd::MulHigh, node, factor);
        if factor > i16::MAX.into() {
            high = lanes.apply(Simd::Add, high, node);
        }
        let floor = lanes.unary(Simd::Shr(count), high);
        let sign = lanes.unary(Simd::Shr(15), node);
        Some(lanes.apply(Simd::Sub, floor, sign))
    }

    /// Divides 16-bit or 32-bit lanes by anything but 0. The quotient is signed, and is saturated
    /// if it is in 16-bit lanes.
    pub(super) fn by_constant(&mut self, node: LaneId, range: Range, divisor: i128) -> LaneId {
        let fits = range.high / divisor.abs() <= i16::MAX.into();
        if self.lanes[node].ty == LaneType::I16
            && fits
            && let Some(quotient) = self.by_multiplying(node, range, divisor.abs())
        {
            let zero = self.lanes.splat(LaneType::I16, 0);
            return match divisor > 0 {
                true => quotient,
                false => self.lanes.apply(Simd::SubSat, zero, quotient),
            };
        }
        let wide = self.lanes.convert(node, range, LaneType::I32);
        let reciprocal = |divisor: i128| Uniform::from(divisor).through("fr_reciprocal");
        let twos = divisor.trailing_zeros();
        match divisor {
            1 => wide,
            _ if range.magnitude() < SCALE_LIMIT => {
                self.lanes.with(Simd::Scale, wide, reciprocal(divisor))
            }
            _ if range.low >= 0 && twos < 31 && range.high >> twos < SCALE_LIMIT => {
                let shifted = self.lanes.unary(Simd::Shr(twos), wide);
                self.lanes
                    .with(Simd::Scale, shifted, reciprocal(divisor >> twos))
            }
            _ => self.lanes.with(Simd::DivLarge, wide, divisor),
        }
    }

    pub(super) fn divide(&mut self, depth: Depth, left: Id, right: Id) -> LaneId {
        let (range, ty) = (self.ranges[left], LaneType::from(depth));
        // A scalar dividend may be wider than any pixel, whatever divides it.
        let (false, Held::Uniform(divisor)) = (self.is_scalar(left), self.value(right)) else {
            return self.by_pixels(depth, left, right);
        };
        if depth == Depth::U16 && divisor.constant().is_none() {
            return self.unsigned_by_scalar(left, &divisor);
        }
        if !matches!(depth, Depth::U8 | Depth::I16) {
            let Some(divisor @ 1..) = divisor.constant() else {
                return self.by_pixels(depth, left, right);
            };
            let pixels = self.pixels(left, LaneType::holding(range).max(LaneType::I16));
            return self.by_constant(pixels, range, divisor);
        }
        let pixels = self.pixels(left, LaneType::I16);
        let quotient = match divisor.constant() {
            Some(constant) if constant != 0 => self.by_constant(pixels, range, constant),
            _ if range.within(BYTE) && (ty == LaneType::U8 || divisor.range.low >= 0) => {
                let raised = self.lanes.with(Simd::Add, pixels, 1);
                let factor = divisor.through("fr_byte_reciprocal");
                self.lanes.with(Simd::MulHighUnsigned, raised, factor)
            }
            _ => {
                let wide = self.lanes.resize(pixels, LaneType::I32);
                self.lanes
                    .with(Simd::Scale, wide, divisor.through("fr_reciprocal"))
            }
        };
        let Range { low, high } = ty.range();
        let quotient = self.lanes.resize(quotient, ty);
        self.lanes.with(
            Simd::Max,
            quotient,
            divisor.test(Range::exactly(0), high, low),
        )
    }

    /// Granlund and Montgomery's method, whose factor has a seventeenth bit.
    fn unsigned_by_scalar(&mut self, left: Id, divisor: &Uniform) -> LaneId {
        let (pixels, bits) = (
            self.pixels(left, LaneType::I16),
            divisor.through("fr_divisor_bits"),
        );
        let lanes = &mut self.lanes;
        let high = lanes.with(
            Simd::MulHighUnsigned,
            pixels,
            divisor.through("fr_divisor_factor"),
        );
        let rest = lanes.apply(Simd::Sub, pixels, high);
        let halved = lanes.with(Simd::ShrBy, rest, bits.clamp(Range::new(0, 1)));
        let sum = lanes.apply(Simd::Add, high, halved);
        let quotient = lanes.with(Simd::ShrBy, sum, bits.plus(-1).clamp(Range::new(0, 15)));
        lanes.with(Simd::Or, quotient, divisor.test(Range::exactly(0), -1, 0))
    }

    /// A lookup of bytes whose entries are a constant over the index, rounded, with 1 in place of 0.
    /// Dividing is faster than gathering.
    pub(super) fn reciprocals(&mut self, id: Id) -> Option<LaneId> {
        let (index, table) = (self.graph[id].args[0], &self.graph[self.graph[id].args[1]]);
        let types = (self.depth(index), table.op, self.depth(id));
        (types == (Depth::U8, Op::Table, Depth::I32)).then_some(())?;
        let top = self.graph.as_constant(table.args[0])? as f32;
        for (at, &entry) in (0..=u8::MAX).zip(&table.args) {
            let quotient = (top / f32::from(at.max(1))).round_ties_even() as i128;
            (self.graph.as_constant(entry) == Some(quotient)).then_some(())?;
        }
        let bytes = self.pixels(index, LaneType::U8);
        let lanes = &mut self.lanes;
        let divisors = lanes.with(Simd::Max, bytes, 1);
        let divisors = lanes.resize(divisors, LaneType::I32);
        let divisors = lanes.unary(Simd::ToFloat, divisors);
        let top = lanes.splat(LaneType::I32, i128::from(top.to_bits()));
        let quotients = lanes.apply(Simd::FloatDiv, top, divisors);
        Some(lanes.unary(Simd::Round, quotients))
    }

    fn by_pixels(&mut self, depth: Depth, left: Id, right: Id) -> LaneId {
        let (range, wide) = (self.ranges[left], LaneType::I32);
        let mut dividend = self.pixels(left, wide);
        let ty = LaneType::ordering(self.ranges[right]);
        let divisor = self.pixels(right, ty);
        // A divisor of 0 becomes all ones, and its quotient is replaced at the end.
        let zero = self.lanes.with(Simd::Eq, divisor, 0);
        let divisor = self.lanes.apply(Simd::Or, divisor, zero);
        let divisor = self.lanes.resize(divisor, wide);
        if range.contains(i32::MIN.into()) {
            // The least integer would overflow when divided by -1. The next saturates just the same.
            let is_least = self.lanes.with(Simd::Eq, dividend, i128::from(i32::MIN));
            let negates = self.lanes.with(Simd::Eq, divisor, -1);
            let overflows = self.lanes.apply(Simd::And, is_least, negates);
            dividend = self.lanes.apply(Simd::Sub, dividend, overflows);
        }
        let op = if range.magnitude() < SMALL_LIMIT {
            Simd::DivSmall
        } else {
            Simd::DivLarge
        };
        let quotient = self.lanes.apply(op, dividend, divisor);
        let quotient = self.saturate(quotient, wide.range(), depth);
        let highest = self
            .lanes
            .splat(self.lanes[quotient].ty, depth.int().highest());
        self.lanes.blend(zero, highest, quotient)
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
