//! Convolution by known weights: separated where it can be, in the narrowest lanes that hold it.

use std::collections::BTreeMap;

use super::super::lanes::{Kind, Lane, Pad, Prim, Ref, Rim, Source, Stage};
use super::super::uniform::Uniform;
use super::Lowering;
use super::divide::SMALL_LIMIT;
use crate::shape::separate;
use freia_graph::Id;
use freia_graph::range::Range;

/// Kernels with more taps than this are left to the driver's loop.
const MOST_TAPS: usize = 64;

/// An offset and its weight.
type Term = ((i32, i32), i128);

fn terms(weights: &[i128], width: usize) -> Vec<Term> {
    let (width, height) = (width as i32, (weights.len() / width) as i32);
    let offset = |at: i32| (at % width - width / 2, at / width - height / 2);
    let terms = (0..).map(offset).zip(weights.iter().copied());
    terms.filter(|&(_, weight)| weight != 0).collect()
}

/// The stages of a kernel, one or two.
fn stages(weights: &[i128], width: usize) -> Vec<Vec<Term>> {
    let factors = separate(weights, width);
    match factors.map(|[column, row]| [terms(&column, 1), terms(&row, width)]) {
        Some(both) if both.iter().all(|terms| terms.len() > 1) => both.into(),
        _ => vec![terms(weights, width)],
    }
}

/// The range of a weighted sum, in which any pixel may be absent.
fn sum_range(weights: impl Iterator<Item = i128>, pixels: Range) -> Range {
    let pixels = pixels.union(Range::exactly(0));
    weights.fold(Range::exactly(0), |sum, weight| {
        let term = pixels.corners(Range::exactly(weight), |pixel, weight| pixel * weight);
        sum.corners(term, |sum, term| sum + term)
    })
}

impl Lowering<'_> {
    fn weighted_sum(&mut self, node: Ref, terms: &[Term], kind: Kind) -> Ref {
        let mut alike: BTreeMap<i128, Vec<(i32, i32)>> = BTreeMap::new();
        for &(offset, weight) in terms {
            alike.entry(weight).or_default().push(offset);
        }
        let zero = self.lanes.splat(kind, 0);
        let is_row = terms.iter().all(|&((_, dy), _)| dy == 0);
        let row = is_row.then(|| self.lanes.within(node, 0));
        alike
            .into_iter()
            .rev()
            .fold(zero, |total, (weight, offsets)| {
                let sum = offsets.into_iter().fold(zero, |sum, (dx, dy)| {
                    let tap = match row {
                        Some(row) => self.lanes.slide(row, dx, 0),
                        None => self.lanes.tap(node, dx, dy, Pad::Value(0)),
                    };
                    let tap = self.lanes.resize(tap, kind);
                    self.lanes.apply(Prim::Add, sum, tap)
                });
                let product = match weight.abs() {
                    2 => self.lanes.apply(Prim::Add, sum, sum),
                    factor => self.lanes.with(Prim::Mul, sum, factor),
                };
                self.lanes.apply(
                    if weight < 0 { Prim::Sub } else { Prim::Add },
                    total,
                    product,
                )
            })
    }

    pub(super) fn convolve(&mut self, id: Id, width: usize, height: usize) -> Ref {
        let (image, weights) = (self.graph[id].args[0], &self.graph[id].args[1..]);
        let size = [width, height].map(|size| Uniform::from(size as i128));
        let scalars = size
            .into_iter()
            .chain(weights.iter().map(|&weight| self.scalar(weight)));
        let scalars: Vec<Uniform> = scalars.collect();
        let kind = self.depth(id).into();
        if let Some(quotient) = self.unrolled_convolution(image, &scalars, width, height) {
            return self.lanes.resize(quotient, kind);
        }
        let pixels = self.pixels(image, kind);
        self.lanes
            .add(Lane::Stage(Stage::Convolve, scalars), &[pixels], kind)
    }

    fn unrolled_convolution(
        &mut self,
        image: Id,
        scalars: &[Uniform],
        width: usize,
        height: usize,
    ) -> Option<Ref> {
        let weights: Vec<i128> = scalars[2..]
            .iter()
            .map(Uniform::constant)
            .collect::<Option<_>>()?;
        let range = sum_range(weights.iter().copied(), self.ranges[image]);
        let divisors = sum_range(weights.iter().copied(), Range::exactly(1));
        let greatest = range.magnitude().max(divisors.magnitude());
        let stages = stages(&weights, width);
        if greatest > i32::MAX.into() || stages.iter().any(|terms| terms.len() > MOST_TAPS) {
            return None;
        }
        let halves = [Kind::I16.range(), Range::new(0, u16::MAX.into())];
        let narrow = divisors.within(halves[0]) && halves.iter().any(|&half| range.within(half));
        let kind = if narrow { Kind::I16 } else { Kind::I32 };

        let pixels = self.pixels(image, self.kind(image));
        let sum = stages
            .iter()
            .fold(pixels, |node, terms| self.weighted_sum(node, terms, kind));
        let total: i128 = weights.iter().sum();
        let within = self.by_constant(sum, range, if total == 0 { 1 } else { total });

        let divisors = self
            .lanes
            .add(Lane::Source(Source::Weights(scalars.to_vec())), &[], kind);
        let (sum, divisors) = (
            self.widest(sum, range),
            self.lanes.resize(divisors, Kind::I32),
        );
        let prim = if greatest < SMALL_LIMIT {
            Prim::DivSmall
        } else {
            Prim::DivLarge
        };
        let near_border = self.lanes.apply(prim, sum, divisors);
        let near_border = self.lanes.resize(near_border, Kind::I16);
        let (columns, rows) = (width / 2, height / 2);
        Some(self.lanes.add(
            Lane::Rim(Rim::Border { columns, rows }),
            &[near_border, within],
            Kind::I16,
        ))
    }
}
