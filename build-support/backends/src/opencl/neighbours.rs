//! Morphology, medians and convolutions as taps.
//!
//! An operand is padded with the operation's identity. The planes between the stages of a line, a
//! rectangle or a diamond are not: they are computed past the border, as on an endless image.

use super::lower::{Lowered, enrol};
use super::values::{Kind, Offset, Ref, Source, Value};
use crate::shape::{Shape, Sides, corners, separate, shape};
use freia_graph::range::Ranges;
use freia_graph::{Freia, Graph, Id, Int, Morph, Op, element};

const MOST_DOUBLED: i128 = 256;
const MOST_REPEATED: i128 = 6;
const MOST_TAPS: usize = 49;

/// A stage costs about as much as this many taps.
const STAGE_TAPS: i32 = 4;

/// The element and the count, if both are known and modest.
fn unrolled(ranges: &Ranges, args: &[Id]) -> Option<(i128, i32)> {
    let (element, steps) = (
        ranges[args[1]].constant()? & 0o1777,
        ranges[args[2]].constant()?,
    );
    let most = match shape(element) {
        Shape::Other => MOST_REPEATED,
        _ => MOST_DOUBLED,
    };
    (steps <= most).then_some((element, steps as i32))
}

/// A convolution with known weights, few taps, and sums that fit 32 bits.
struct Filter {
    weights: Vec<i128>,
    /// A column and a row whose product it is, if that saves work.
    factors: Option<[Vec<i128>; 2]>,
    sums: Kind,
}

fn taps(weights: &[i128]) -> usize {
    weights.iter().filter(|&&weight| weight != 0).count()
}

fn filter(ranges: &Ranges, width: usize, args: &[Id]) -> Option<Filter> {
    let weights: Vec<i128> = args[1..]
        .iter()
        .map(|&arg| ranges[arg].constant())
        .collect::<Option<_>>()?;
    let factors = separate(&weights, width)
        .filter(|[column, row]| taps(column) + taps(row) + (STAGE_TAPS as usize) < taps(&weights));
    let count = factors
        .as_ref()
        .map_or(taps(&weights), |[column, row]| taps(column) + taps(row));
    let pixels = ranges[args[0]];
    let most = weights.iter().map(|weight| weight.abs()).sum::<i128>() * pixels.magnitude().max(1);
    let is_natural = pixels.low >= 0 && weights.iter().all(|&weight| weight >= 0);
    let sums = match most {
        ..=0xffff if is_natural => Kind::Ushort,
        ..=0x7fff => Kind::Short,
        _ => Kind::Int,
    };
    (count <= MOST_TAPS && most <= Int::I32.highest()).then_some(Filter {
        weights,
        factors,
        sums,
    })
}

/// Whether a node can be lowered. The others have kernels of their own.
pub(super) fn can_fuse(graph: &Graph, ranges: &Ranges, id: Id) -> bool {
    match graph[id].op {
        Op::Freia(Freia::Morph(_)) => unrolled(ranges, &graph[id].args).is_some(),
        Op::Freia(Freia::Convolve { width, .. }) => {
            filter(ranges, width, &graph[id].args).is_some()
        }
        _ => true,
    }
}

fn entries(element: i128) -> Vec<Offset> {
    let is_hex = element & element::HEX != 0;
    let present = (0..9).filter(|entry| element >> entry & 1 == 1);
    let offset = |entry: i32| {
        let (dx, dy) = (entry % 3 - 1, entry / 3 - 1);
        let slanted = is_hex && dy != 0;
        (!slanted || dx >= 0).then_some(Offset { dx, dy, slanted })
    };
    present.filter_map(offset).collect()
}

/// The stages of a line from `back` steps behind to `forth` ahead, each multiplying its length.
fn line((dx, dy): (i32, i32), mut back: i32, mut forth: i32) -> Vec<Vec<Offset>> {
    let length = back + forth + 1;
    let stages = |taps: i32| (0..).find(|&count| taps.pow(count) >= length).unwrap_or(0) as i32;
    let taps = (2..=9)
        .min_by_key(|&taps| stages(taps) * (taps + STAGE_TAPS))
        .unwrap_or(2);
    let (mut span, mut all) = (1, vec![]);
    while back + forth > 0 {
        let growth = ((taps - 1) * span).min(back + forth);
        let behind = (growth / 2).clamp((growth - forth).max(0), back.min(growth));
        let along = (0..growth)
            .step_by(span as usize)
            .chain([growth])
            .map(|at| at - behind);
        all.push(along.map(|at| Offset::new(at * dx, at * dy)).collect());
        (span, back, forth) = (span + growth, back - behind, forth - (growth - behind));
    }
    all
}

fn diamond(radius: i32) -> Vec<Vec<Offset>> {
    let stages = corners(radius).map(|taps| taps.map(|(dx, dy)| Offset::new(dx, dy)).into());
    let cross = entries(element::CONNEX_4);
    [cross].into_iter().chain(stages.skip(1)).collect()
}

impl Lowered<'_> {
    /// What must stand outside the image that a node takes taps of, if it does.
    pub fn pad(&self, id: Id) -> Option<i128> {
        match self.graph[id].op {
            Op::Freia(Freia::Morph(Morph::Erode)) => Some(self.depth(id).int().highest()),
            Op::Freia(Freia::Morph(Morph::Dilate)) => Some(self.depth(id).int().lowest()),
            Op::Freia(Freia::Median) | Op::Freia(Freia::Convolve { .. }) => Some(0),
            _ => None,
        }
    }

    pub fn neighbourhood(&mut self, id: Id) -> Ref {
        const FUSES: &str = "only what can fuse is lowered";
        let (args, kind) = (&self.graph[id].args, Kind::from(self.depth(id)));
        let pad = self.pad(id).expect(FUSES);
        let source = self.source(args[0], pad);
        match self.graph[id].op {
            Op::Freia(Freia::Morph(morph)) => {
                let (element, steps) = unrolled(self.ranges, args).expect(FUSES);
                self.morph(morph, (source, kind, pad), element, steps)
            }
            Op::Freia(Freia::Convolve { width, height }) => {
                let filter = filter(self.ranges, width, args).expect(FUSES);
                let sum = self.weighted_sum(&filter, (source, kind), width);
                self.average(id, sum, filter.weights, [width, height])
            }
            _ => {
                let taps = self.taps(source, kind, entries(element::CONNEX_8));
                let names = Vec::from_iter(taps.iter().map(Ref::to_string)).join(", ");
                let text = format!(
                    "median_{kind}({names}, {}, x, y, w, h)",
                    self.scalar(args[1])
                );
                self.values.code(kind, &taps, text)
            }
        }
    }

    fn taps(&mut self, source: Source, kind: Kind, offsets: Vec<Offset>) -> Vec<Ref> {
        let tap = |offset| self.values.add(Value::Tap(source, offset), kind);
        offsets.into_iter().map(tap).collect()
    }

    fn morph(
        &mut self,
        morph: Morph,
        (mut source, kind, identity): (Source, Kind, i128),
        element: i128,
        steps: i32,
    ) -> Ref {
        let along = |direction, sides: Sides| {
            let (back, forth) = sides.reach(steps);
            line(direction, back, forth)
        };
        let (mut stages, pad) = match shape(element) {
            _ if steps == 0 || element == element::CENTRE => (vec![entries(element::CENTRE)], None),
            Shape::Rectangle { across, down } if steps > 1 => {
                ([along((0, 1), down), along((1, 0), across)].concat(), None)
            }
            Shape::Diagonal { dx, sides } => (along((dx, 1), sides), None),
            Shape::Diamond => (diamond(steps), None),
            _ => (vec![entries(element); steps as usize], Some(identity)),
        };
        let name = if morph == Morph::Erode { "min" } else { "max" };
        let extreme = |kernel: &mut Self, source, offsets| {
            let taps = kernel.taps(source, kind, offsets);
            let text = taps
                .iter()
                .map(Ref::to_string)
                .reduce(|best, tap| format!("{name}({best}, {tap})"));
            let text = text.unwrap_or_else(|| format!("({kind}16)({identity})"));
            kernel.values.code(kind, &taps, text)
        };
        let last = stages.pop().unwrap_or_default();
        for offsets in stages {
            let value = extreme(self, source, offsets);
            source = self.values.plane(value, pad);
        }
        extreme(self, source, last)
    }

    fn weighted_sum(
        &mut self,
        filter: &Filter,
        (source, kind): (Source, Kind),
        width: usize,
    ) -> Ref {
        let sums = filter.sums;
        let stage = |kernel: &mut Self, source, kind, weights: &[i128], width: usize| {
            let (left, up) = ((width / 2) as i32, (weights.len() / width / 2) as i32);
            let (mut taps, mut text) = (vec![], format!("({sums}16)0"));
            for (at, &weight) in weights
                .iter()
                .enumerate()
                .filter(|(_, weight)| **weight != 0)
            {
                let offset = Offset::new((at % width) as i32 - left, (at / width) as i32 - up);
                let tap = kernel.values.add(Value::Tap(source, offset), kind);
                let tap = kernel.values.convert(tap, sums);
                text += &match weight {
                    1 => format!(" + {tap}"),
                    _ => format!(" + {tap} * ({sums})({weight})"),
                };
                taps.push(tap);
            }
            kernel.values.code(sums, &taps, text)
        };
        let Some([column, row]) = &filter.factors else {
            return stage(self, source, kind, &filter.weights, width);
        };
        let columns = stage(self, source, kind, column, 1);
        let columns = self.values.plane(columns, None);
        stage(self, columns, sums, row, width)
    }

    /// Only vectors at the border divide by anything but a constant.
    fn average(
        &mut self,
        id: Id,
        sum: Ref,
        weights: Vec<i128>,
        [width, height]: [usize; 2],
    ) -> Ref {
        let (kind, sums) = (Kind::from(self.depth(id)), self.values.kind(sum));
        let quotient = match weights.iter().sum::<i128>() {
            0 | 1 => sum.to_string(),
            total => format!("{sum} / ({sums})({total})"),
        };
        let inner = match weights.iter().all(|&weight| weight >= 0) {
            true => format!("CONVERT({kind}, {quotient})"),
            false => format!("saturate_{kind}(CONVERT(int, {quotient}))"),
        };
        let (across, down, table) = (width / 2, height / 2, enrol(&mut self.tables, weights));
        let border = format!(
            "border_average(CONVERT(int, {sum}), weights{table}, {width}, {height}, x, y, w, h)"
        );
        let text = format!(
            "INNER({across}, {across}, {down}, {down}) ? {inner} : saturate_{kind}({border})"
        );
        self.values.code(kind, &[sum], text)
    }
}
