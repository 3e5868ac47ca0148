//! Extremes, medians and means as taps.
//!
//! An operand is padded with the operation's identity. The planes between the stages of a line, a
//! rectangle or a diamond are not: they are computed past the border, as on an endless image.

use super::lower::LoweredKernel;
use super::values::{ClType, KernelValue, TapOffset, TapSource, ValueId};
use crate::intern;
use crate::shape::{Shape, Sides, corners, separate, shape};
use freia_graph::range::Ranges;
use freia_graph::{Combine, Graph, Grid, Id, Int, Morph, Op, Tap, element};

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

/// A mean with known weights, few taps, and sums that fit 32 bits.
struct Filter {
    grid: Grid,
    /// A column and a row whose product it is, if that saves work.
    factors: Option<[Grid; 2]>,
    sums: ClType,
}

fn filter(graph: &Graph, ranges: &Ranges, args: &[Id]) -> Option<Filter> {
    let (grid, taps) = (graph.constant_grid(args)?, |grid: &Grid| grid.taps().len());
    let factors = separate(&grid)
        .filter(|[column, row]| taps(column) + taps(row) + (STAGE_TAPS as usize) < taps(&grid));
    let count = factors
        .as_ref()
        .map_or(taps(&grid), |[column, row]| taps(column) + taps(row));
    let weights = &grid.weights;
    let pixels = ranges[args[0]];
    let most = weights.iter().map(|weight| weight.abs()).sum::<i128>() * pixels.magnitude().max(1);
    let is_natural = pixels.low >= 0 && weights.iter().all(|&weight| weight >= 0);
    let sums = match most {
        ..=0xffff if is_natural => ClType::Ushort,
        ..=0x7fff => ClType::Short,
        _ => ClType::Int,
    };
    (count <= MOST_TAPS && most <= Int::I32.highest()).then_some(Filter {
        grid,
        factors,
        sums,
    })
}

fn combine(graph: &Graph, id: Id) -> Option<Combine> {
    match graph[id].op {
        Op::Window(window) => Some(window.combine),
        _ => None,
    }
}

/// Whether a node can be lowered. The others have kernels of their own.
pub(super) fn can_fuse(graph: &Graph, ranges: &Ranges, id: Id) -> bool {
    match combine(graph, id) {
        Some(Combine::Extreme(_)) => unrolled(ranges, &graph[id].args).is_some(),
        Some(Combine::Mean) => filter(graph, ranges, &graph[id].args).is_some(),
        _ => true,
    }
}

fn entries(element: i128) -> Vec<TapOffset> {
    let is_hex = element & element::HEX != 0;
    let present = (0..9).filter(|entry| element >> entry & 1 == 1);
    let offset = |entry: i32| {
        let (dx, dy) = (entry % 3 - 1, entry / 3 - 1);
        let slanted = is_hex && dy != 0;
        (!slanted || dx >= 0).then_some(TapOffset { dx, dy, slanted })
    };
    present.filter_map(offset).collect()
}

/// The stages of a line from `back` steps behind to `forth` ahead, each multiplying its length.
fn line((dx, dy): (i32, i32), mut back: i32, mut forth: i32) -> Vec<Vec<TapOffset>> {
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
        all.push(along.map(|at| TapOffset::new(at * dx, at * dy)).collect());
        (span, back, forth) = (span + growth, back - behind, forth - (growth - behind));
    }
    all
}

fn diamond(radius: i32) -> Vec<Vec<TapOffset>> {
    let stages = corners(radius).map(|taps| taps.map(|(dx, dy)| TapOffset::new(dx, dy)).into());
    let cross = entries(element::CONNEX_4);
    [cross].into_iter().chain(stages.skip(1)).collect()
}

impl LoweredKernel<'_> {
    /// What must stand outside the image that a node takes taps of, if it does.
    pub fn pad(&self, id: Id) -> Option<i128> {
        Some(match combine(self.graph, id)? {
            Combine::Extreme(Morph::Erode) => self.depth(id).int().highest(),
            Combine::Extreme(Morph::Dilate) => self.depth(id).int().lowest(),
            _ => 0,
        })
    }

    pub fn window(&mut self, id: Id) -> ValueId {
        const FUSES: &str = "only what can fuse is lowered";
        let (args, ty) = (&self.graph[id].args, ClType::from(self.depth(id)));
        let pad = self.pad(id).expect(FUSES);
        let source = self.source(args[0], pad);
        match combine(self.graph, id) {
            Some(Combine::Extreme(morph)) => {
                let (element, steps) = unrolled(self.ranges, args).expect(FUSES);
                self.morph(morph, (source, ty, pad), element, steps)
            }
            Some(Combine::Mean) => {
                let filter = filter(self.graph, self.ranges, args).expect(FUSES);
                let sum = self.weighted_sum(&filter, (source, ty));
                self.average(id, sum, filter.grid)
            }
            _ => {
                let taps = self.taps(source, ty, entries(element::CONNEX_8));
                let names = Vec::from_iter(taps.iter().map(ValueId::to_string)).join(", ");
                let text = format!("median_{ty}({names}, {}, x, y, w, h)", self.scalar(args[1]));
                self.values.code(ty, &taps, text)
            }
        }
    }

    fn taps(&mut self, source: TapSource, ty: ClType, offsets: Vec<TapOffset>) -> Vec<ValueId> {
        let tap = |offset| self.values.add(KernelValue::Tap(source, offset), ty);
        offsets.into_iter().map(tap).collect()
    }

    fn morph(
        &mut self,
        morph: Morph,
        (mut source, ty, identity): (TapSource, ClType, i128),
        element: i128,
        steps: i32,
    ) -> ValueId {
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
            let taps = kernel.taps(source, ty, offsets);
            let text = taps
                .iter()
                .map(ValueId::to_string)
                .reduce(|best, tap| format!("{name}({best}, {tap})"));
            let text = text.unwrap_or_else(|| format!("({ty}16)({identity})"));
            kernel.values.code(ty, &taps, text)
        };
        let last = stages.pop().unwrap_or_default();
        for offsets in stages {
            let value = extreme(self, source, offsets);
            source = self.values.plane(value, pad);
        }
        extreme(self, source, last)
    }

    fn weighted_sum(&mut self, filter: &Filter, (source, ty): (TapSource, ClType)) -> ValueId {
        let sums = filter.sums;
        let stage = |kernel: &mut Self, source, ty, grid: &Grid| {
            let (mut taps, mut text) = (vec![], format!("({sums}16)0"));
            for Tap { dx, dy, weight } in grid.taps() {
                let offset = TapOffset::new(dx, dy);
                let tap = kernel.values.add(KernelValue::Tap(source, offset), ty);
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
            return stage(self, source, ty, &filter.grid);
        };
        let columns = stage(self, source, ty, column);
        let columns = self.values.plane(columns, None);
        stage(self, columns, sums, row)
    }

    /// Only vectors at the border divide by anything but a constant.
    fn average(&mut self, id: Id, sum: ValueId, grid: Grid) -> ValueId {
        let Grid {
            width,
            height,
            weights,
            ..
        } = grid;
        let (ty, sums) = (ClType::from(self.depth(id)), self.values.ty(sum));
        let quotient = match weights.iter().sum::<i128>() {
            0 | 1 => sum.to_string(),
            total => format!("{sum} / ({sums})({total})"),
        };
        let inner = match weights.iter().all(|&weight| weight >= 0) {
            true => format!("CONVERT({ty}, {quotient})"),
            false => format!("saturate_{ty}(CONVERT(int, {quotient}))"),
        };
        let (across, down, table) = (width / 2, height / 2, intern(&mut self.tables, weights));
        let border = format!(
            "border_average(CONVERT(int, {sum}), weights{table}, {width}, {height}, x, y, w, h)"
        );
        let text = format!(
            "INNER({across}, {across}, {down}, {down}) ? {inner} : saturate_{ty}({border})"
        );
        self.values.code(ty, &[sum], text)
    }
}
