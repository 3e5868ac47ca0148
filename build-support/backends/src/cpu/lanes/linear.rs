//! Sums of lanes times constants, by dot products where the lanes are narrower than the sum.

use std::collections::BTreeMap;

use super::{DriverStage, LaneId, LaneNode, LaneOp, LaneType, Lanes, Simd};
use freia_graph::range::Range;

#[derive(Clone, Copy)]
pub struct Term {
    pub node: LaneId,
    /// Of the numbers in the lanes.
    pub range: Range,
    pub weight: i128,
}

impl Term {
    /// The range of their sum.
    pub fn total(terms: &[Term]) -> Range {
        terms.iter().fold(Range::exactly(0), |sum, term| {
            sum.corners(term.range.weighted_sum(&[term.weight]), |a, b| a + b)
        })
    }
}

fn by_weight(terms: Vec<Term>) -> BTreeMap<i128, Vec<Term>> {
    let mut alike: BTreeMap<i128, Vec<Term>> = BTreeMap::new();
    for term in terms.into_iter().filter(|term| term.weight != 0) {
        alike.entry(term.weight).or_default().push(term);
    }
    alike
}

impl Lanes {
    /// Wraps to lanes of type `ty`.
    pub fn sum(&mut self, terms: Vec<Term>, ty: LaneType) -> LaneId {
        let (dots, rest) = match ty {
            LaneType::I16 => self.pair_bytes(terms),
            LaneType::I32 => self.pair_halves(terms),
            _ => (vec![], terms),
        };
        let zero = self.splat(ty, 0);
        let mut total = (dots.into_iter()).fold(zero, |sum, dot| self.apply(Simd::Add, sum, dot));
        for (weight, terms) in by_weight(rest).into_iter().rev() {
            let sum = terms.into_iter().fold(zero, |sum, term| {
                let wide = self.convert(term.node, term.range, ty);
                self.apply(Simd::Add, sum, wide)
            });
            let product = match weight.abs() {
                2 => self.apply(Simd::Add, sum, sum),
                factor => self.with(Simd::Mul, sum, factor),
            };
            let op = if weight < 0 { Simd::Sub } else { Simd::Add };
            total = self.apply(op, total, product);
        }
        total
    }

    /// The same plus a constant, which costs nothing as the partner of an odd byte.
    pub fn sum_with(&mut self, mut terms: Vec<Term>, offset: i128, ty: LaneType) -> LaneId {
        let is_small = |it: &Term| self[it.node].ty == LaneType::U8 && it.weight.abs() < 128;
        let has_odd_byte = terms.len() % 2 == 1 && terms.len() > 1 && terms.iter().all(is_small);
        if ty == LaneType::I16 && has_odd_byte && offset.abs() < 128 {
            let (node, range) = (self.splat(LaneType::U8, 1), Range::exactly(1));
            terms.push(Term {
                node,
                range,
                weight: offset,
            });
            return self.sum(terms, ty);
        }
        let sum = self.sum(terms, ty);
        self.with(Simd::Add, sum, offset)
    }

    /// Of 16-bit lanes. A stage of dot products does that by its offset, and saves a kernel.
    pub fn flip_sign(&mut self, node: LaneId) -> LaneId {
        let LaneNode { mut op, args, ty } = self[node].clone();
        match &mut op {
            LaneOp::Stage(DriverStage::Dots(_), scalars) if self[args[0]].ty == LaneType::U8 => {
                let offset = scalars.last_mut().expect("the offset comes last");
                *offset = offset.plus(0x8000);
                self.add(op, &args, ty)
            }
            _ => self.with(Simd::Xor, node, 0x8000),
        }
    }

    fn dot(&mut self, pair: [Term; 2], ty: LaneType) -> LaneId {
        let op = Simd::Dot(pair.map(|term| term.weight as i16));
        self.add(LaneOp::Simd(op), &pair.map(|term| term.node), ty)
    }

    /// Returns the dot products, and the terms that found no partner.
    fn pair_bytes(&mut self, terms: Vec<Term>) -> (Vec<LaneId>, Vec<Term>) {
        let is_small = |it: &Term| self[it.node].ty == LaneType::U8 && it.weight.abs() < 128;
        let (mut bytes, mut rest): (Vec<Term>, Vec<Term>) = terms.into_iter().partition(is_small);
        let mut dots = vec![];
        while !bytes.is_empty() {
            let first = bytes.remove(0);
            let fits = |&second: &Term| Term::total(&[first, second]).within(LaneType::I16.range());
            match bytes.iter().position(fits) {
                Some(at) => dots.push(self.dot([first, bytes.remove(at)], LaneType::I16)),
                None if first.weight.abs() == 1 => rest.push(first),
                None => dots.push(self.dot([first, Term { weight: 0, ..first }], LaneType::I16)),
            }
        }
        (dots, rest)
    }

    /// The same. Terms of one weight are first added up, as far as 16 bits hold them.
    fn pair_halves(&mut self, terms: Vec<Term>) -> (Vec<LaneId>, Vec<Term>) {
        let half = LaneType::I16.range();
        let is_small = |it: &Term| {
            self[it.node].ty <= LaneType::I16
                && it.range.within(half)
                && it.weight.abs() <= half.high
        };
        let (small, mut rest): (Vec<Term>, Vec<Term>) = terms.into_iter().partition(is_small);
        let mut halves = vec![];
        for (weight, alike) in by_weight(small) {
            let mut alike = Vec::from_iter(alike.iter().map(|&it| Term { weight: 1, ..it }));
            while !alike.is_empty() {
                let fits = |&count: &usize| Term::total(&alike[..count]).within(half);
                let count = (1..=alike.len()).take_while(fits).count();
                let some = Vec::from_iter(alike.drain(..count));
                let (range, node) = (Term::total(&some), self.sum(some, LaneType::I16));
                halves.push(Term {
                    node,
                    range,
                    weight,
                });
            }
        }
        let mut dots = vec![];
        for pair in halves.chunks(2) {
            match *pair {
                [first, second] => dots.push(self.dot([first, second], LaneType::I32)),
                _ if pair[0].weight.abs() == 1 => rest.push(pair[0]),
                _ => dots.push(self.dot(
                    [
                        pair[0],
                        Term {
                            weight: 0,
                            ..pair[0]
                        },
                    ],
                    LaneType::I32,
                )),
            }
        }
        (dots, rest)
    }
}
