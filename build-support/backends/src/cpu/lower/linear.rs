//! Sums of planes times constants, which are lowered as a whole.

use super::super::kernel::are_on_samples;
use super::super::lanes::{LaneId, LaneOp, LaneType, Luma, Simd, Term};
use super::{BYTE, PassLowering};
use freia_graph::range::Range;
use freia_graph::{Depth, Id, Int, Op, Prim};

/// What `i32` additions, subtractions and multiplications by constants make of their other operands.
#[derive(Default)]
struct Linear {
    terms: Vec<(Id, i128)>,
    offset: i128,
}

impl PassLowering<'_> {
    /// The operands of such an operation, each with its factor.
    pub(super) fn linear_operands(&self, id: Id) -> Option<Vec<(Id, i128)>> {
        let node = &self.graph[id];
        node.ty.image().filter(|ty| ty.depth == Depth::I32)?;
        let scaled = |plane, factor: Id| Some(vec![(plane, self.ranges[factor].constant()?)]);
        match (node.op, &node.args[..]) {
            (Op::Map(Prim::Add), &[left, right]) => Some(vec![(left, 1), (right, 1)]),
            (Op::Map(Prim::Sub), &[left, right]) => Some(vec![(left, 1), (right, -1)]),
            (Op::Map(Prim::Mul), &[left, right]) => scaled(left, right).or(scaled(right, left)),
            _ => None,
        }
    }

    /// Takes apart the operations that serve only `id`.
    fn linear(&self, id: Id) -> Linear {
        let (mut linear, mut pending) = (Linear::default(), vec![(id, 1)]);
        while let Some((at, weight)) = pending.pop() {
            let (node, weight) = (&self.graph[at], Int::I32.convert(weight));
            let is_made_here = self.nodes.contains(&at);
            let is_private = at == id || self.uses.get(&at) == Some(&1);
            if let Some(value) = self.ranges[at].constant() {
                linear.offset += value * weight;
            } else if let Some(operands) = self
                .linear_operands(at)
                .filter(|_| is_made_here && is_private)
            {
                pending.extend(
                    operands
                        .iter()
                        .rev()
                        .map(|&(arg, factor)| (arg, factor * weight)),
                );
            } else if is_made_here && node.op == Op::Map(Prim::Convert) {
                linear.terms.push((node.args[0], weight));
            } else {
                linear.terms.push((at, weight));
            }
        }
        linear
    }

    fn terms(&mut self, linear: &Linear) -> Vec<Term> {
        let term = |&(id, weight): &(Id, i128)| Term {
            node: self.pixels(id, self.lane_type(id)),
            range: self.ranges[id],
            weight,
        };
        linear.terms.iter().map(term).collect()
    }

    /// For a node that has [`linear_operands`](Self::linear_operands).
    pub(super) fn linear_sum(&mut self, id: Id, ty: LaneType) -> LaneId {
        let linear = self.linear(id);
        let terms = self.terms(&linear);
        self.lanes
            .sum_with(terms, linear.offset, ty.max(LaneType::I16))
    }

    /// Such a sum of bytes, if it is one of the means that have an operation of their own.
    fn mean_of_bytes(&mut self, mut terms: Vec<Term>, offset: i128, count: u32) -> Option<LaneId> {
        terms
            .iter()
            .all(|it| self.lanes[it.node].ty == LaneType::U8)
            .then_some(())?;
        terms.sort_by_key(|it| self.lanes.channel_of(it.node));
        let mean = match terms[..] {
            [a, b] if [a.weight, b.weight, offset, count.into()] == [1; 4] => {
                self.lanes.apply(Simd::Average, a.node, b.node)
            }
            [a, b, c] if are_on_samples(&self.lanes, &[a.node, b.node, c.node]) => {
                let luma = Luma::new([a.weight, b.weight, c.weight], offset, count)?;
                self.lanes
                    .add(LaneOp::Luma(luma), &[a.node, b.node, c.node], LaneType::U8)
            }
            _ => return None,
        };
        Some(self.lanes.resize(mean, LaneType::I16))
    }

    /// The high 16 bits of `id`, if it is a product of unsigned 16-bit factors.
    fn high_half_of_product(&mut self, id: Id) -> Option<LaneId> {
        let (node, unsigned) = (&self.graph[id], Range::of(Depth::U16.int()));
        let fits = node.op == Op::Map(Prim::Mul)
            && node.args.iter().all(|&it| self.ranges[it].within(unsigned));
        fits.then_some(())?;
        let [left, right] = [0, 1].map(|at| self.pixels(node.args[at], LaneType::I16));
        Some(self.lanes.apply(Simd::MulHighUnsigned, left, right))
    }

    /// A 32-bit sum without its low `count` bits, if narrower lanes have a short way to that.
    pub(super) fn shifted_sum(&mut self, id: Id, count: u32) -> Option<LaneId> {
        if self.depth(id) != Depth::I32 || self.uses[&id] > 1 || !self.nodes.contains(&id) {
            return None;
        }
        if let Some(high) = self.high_half_of_product(id).filter(|_| count == 16) {
            return Some(high);
        }
        let linear = self.linear(id);
        let terms = self.terms(&linear);
        if let Some(mean) = self.mean_of_bytes(terms.clone(), linear.offset, count) {
            return Some(mean);
        }
        let half = (1 << count) >> 1;
        let before = self.ranges[id].corners(Range::exactly(half), |sum, half| sum - half);
        if linear.offset == half && (1..15).contains(&count) && before.within(LaneType::I16.range())
        {
            let sum = self.lanes.sum(terms, LaneType::I16);
            return Some(self.lanes.unary(Simd::RoundingShr(count), sum));
        }
        (self.lane_type(id) == LaneType::I32).then_some(())?;
        if let ([(window, 1)], 16..) = (&linear.terms[..], count) {
            let high = self.high_half_of_sum(*window, linear.offset)?;
            return Some(self.lanes.unary(Simd::Shr(count - 16), high));
        }
        if let Some(sum) = self.whole_terms_apart(&terms, linear.offset, count) {
            return Some(sum);
        }
        let are_bytes = terms
            .iter()
            .all(|it| self.lanes[it.node].ty == LaneType::U8);
        (are_bytes && (8..24).contains(&count)).then_some(())?;
        self.sum_of_bytes(terms, linear.offset, count - 8)
    }

    /// If only one term has a fraction after the shift, and the offset rounds that, all fits 16-bit lanes.
    fn whole_terms_apart(&mut self, terms: &[Term], offset: i128, count: u32) -> Option<LaneId> {
        let (half, unit) = (LaneType::I16, 1 << count);
        let (whole, rest): (Vec<Term>, Vec<Term>) =
            terms.iter().partition(|it| it.weight % unit == 0);
        let [fraction] = rest[..] else { return None };
        (count <= 15 && offset.rem_euclid(unit) == unit / 2).then_some(())?;
        // The instruction drops 15 bits, so one factor or the other makes up for the rest.
        let fits = |range: Range, by: u32| range.magnitude() << by <= i16::MAX.into();
        let raise = (0..=15 - count).find(|&by| {
            fits(Range::exactly(fraction.weight), 15 - count - by) && fits(fraction.range, by)
        })?;
        let range = Term::total(terms).corners(Range::exactly(offset), |sum, offset| {
            (sum + offset) >> count
        });
        range.within(half.range()).then_some(())?;
        let raised = self.lanes.sum(
            vec![Term {
                weight: 1 << raise,
                ..fraction
            }],
            half,
        );
        let product = self.lanes.with(
            Simd::RoundingMulHigh,
            raised,
            fraction.weight << (15 - count - raise),
        );
        let whole = whole.iter().map(|&it| Term {
            weight: it.weight / unit,
            ..it
        });
        let product = Term {
            node: product,
            range: half.range(),
            weight: 1,
        };
        Some(
            self.lanes
                .sum_with(whole.chain([product]).collect(), offset >> count, half),
        )
    }

    /// Each weight is cut into two digits. The sum by the low digits gives only a carry.
    fn sum_of_bytes(&mut self, terms: Vec<Term>, offset: i128, count: u32) -> Option<LaneId> {
        let half = LaneType::I16;
        let digits = |digit: fn(i128) -> i128| {
            let term = |&it: &Term| Term {
                weight: digit(it.weight),
                ..it
            };
            Vec::from_iter(terms.iter().map(term))
        };
        let (high, low) = (
            digits(|it| (it + 128) >> 8),
            digits(|it| i128::from(it as i8)),
        );
        let carries = Term::total(&low).corners(BYTE, |sum, offset| sum + offset);
        let range = Term::total(&terms).corners(Range::exactly(offset), |a, b| (a + b) >> 8);
        if !carries.within(half.range()) || LaneType::holding(range) > half {
            return None;
        }
        let high = self.lanes.sum_with(high, offset >> 8, half);
        let low = self.lanes.sum_with(low, offset & 255, half);
        let carry = self.lanes.unary(Simd::Shr(8), low);
        let sum = self.lanes.apply(Simd::Add, high, carry);
        let shift = if range.low < 0 {
            Simd::Shr
        } else {
            Simd::ShrUnsigned
        };
        Some(self.lanes.unary(shift(count), sum))
    }
}
