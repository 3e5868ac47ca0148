//! Arithmetic on ranges of integers.

use crate::Int;

/// From `low` to `high`, both included. Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    pub const fn new(low: i128, high: i128) -> Range {
        Range { low, high }
    }

    pub const fn exactly(value: i128) -> Range {
        Range::new(value, value)
    }

    pub fn of(ty: Int) -> Range {
        Range::new(ty.lowest(), ty.highest())
    }

    pub fn constant(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn contains(self, value: i128) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn within(self, outer: Range) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    pub fn union(self, other: Range) -> Range {
        Range::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn intersection(self, other: Range) -> Option<Range> {
        let common = Range::new(self.low.max(other.low), self.high.min(other.high));
        (common.low <= common.high).then_some(common)
    }

    /// The greatest absolute value.
    pub fn magnitude(self) -> i128 {
        self.low.abs().max(self.high.abs())
    }

    /// The range after each value is clamped to `bounds`.
    pub fn clamp(self, bounds: Range) -> Range {
        let clamp = |value: i128| value.clamp(bounds.low, bounds.high);
        Range::new(clamp(self.low), clamp(self.high))
    }

    /// The range after each value is converted to `ty`.
    pub fn convert(self, ty: Int) -> Range {
        let (low, high) = (ty.convert(self.low), ty.convert(self.high));
        if ty == Int::BOOL && !self.contains(0) {
            Range::exactly(1)
        } else if self.high.checked_sub(self.low) == Some(high - low) {
            Range::new(low, high)
        } else {
            Range::of(ty)
        }
    }

    /// The results of a function that is monotonic in each operand.
    pub fn corners(self, other: Range, apply: impl Fn(i128, i128) -> i128) -> Range {
        let side = |left| Range::exactly(apply(left, other.low)).with(apply(left, other.high));
        side(self.low).union(side(self.high))
    }

    /// The range of a sum of such values, one for each weight.
    pub fn weighted_sum(self, weights: &[i128]) -> Range {
        weights.iter().fold(Range::exactly(0), |sum, &weight| {
            let term = self.corners(Range::exactly(weight), |value, weight| value * weight);
            sum.corners(term, |sum, term| sum + term)
        })
    }

    pub fn with(self, value: i128) -> Range {
        self.union(Range::exactly(value))
    }

    pub(super) fn quotient(self, divisor: Range, by_zero: i128) -> Range {
        [Range::new(i128::MIN, -1), Range::new(1, i128::MAX)]
            .into_iter()
            .filter_map(|sign| divisor.intersection(sign))
            .map(|divisor| self.corners(divisor, |left, right| left / right))
            .chain(divisor.contains(0).then_some(Range::exactly(by_zero)))
            .reduce(Range::union)
            .expect("a range is never empty")
    }

    /// All that a bitwise operation can make of the two ranges.
    pub(super) fn bits(self, other: Range) -> Range {
        let both = self.union(other);
        let ones = (both.high.max(!both.low) as u128 + 1).next_power_of_two() as i128 - 1;
        Range::new(if both.low < 0 { !ones } else { 0 }, ones)
    }

    pub(super) fn and(self, other: Range) -> Range {
        let natural = [self, other].into_iter().filter(|range| range.low >= 0);
        let high = natural.map(|range| range.high).min();
        high.map_or_else(|| self.bits(other), |high| Range::new(0, high))
    }
}
