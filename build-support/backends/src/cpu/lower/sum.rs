//! Weighted sums and means: separated where they can be, in the narrowest lanes that hold them.

use super::super::lanes::{DriverStage, LaneId, LaneOp, LaneType, RowSource, RowSum, Simd, Term};
use super::super::uniform::Uniform;
use super::divide::SMALL_LIMIT;
use super::window::{MOST_TAPS, SortKey};
use super::{BYTE, PassLowering};
use crate::shape::{gcd, separate};
use freia_graph::range::Range;
use freia_graph::{Border, Combine, Depth, Grid, Id, Op, Prim, Tap, Window};

/// From this width plus height on, a box is cheaper as running sums: for pixels, and for a count of bytes.
const LARGE_BOX: [i32; 2] = [14, 20];

/// A longer row or column is as fast in the driver's loop, which takes less time to compile.
const MOST_IN_LINE: usize = 11;

/// The greatest weights that the driver's dot products take at full speed, for bytes and for halves.
const MOST_WEIGHT: [i128; 2] = [256, i16::MAX as i128];

pub(super) enum SumStage {
    Taps(Vec<Tap>),
    /// A rectangle of ones, with its width, its height and its anchor.
    Box(Box<[Uniform; 4]>),
}

impl SumStage {
    fn of(grid: &Grid) -> Option<SumStage> {
        Some(grid.taps())
            .filter(|it| it.len() <= MOST_TAPS)
            .map(SumStage::Taps)
    }

    /// The sums of taps in this range.
    fn range(&self, range: Range) -> Range {
        match self {
            SumStage::Taps(taps) => {
                range.weighted_sum(&Vec::from_iter(taps.iter().map(|it| it.weight)))
            }
            SumStage::Box(shape) => shape[..2].iter().fold(range, |range, side| {
                let allowed = Range::new(1, Grid::LONGEST_SIDE.into());
                range.corners(side.range.clamp(allowed), |tap, count| tap * count)
            }),
        }
    }
}

/// One stage or two, unless one has too many taps. The taps have this range.
pub(super) fn stages(grid: &Grid, taps: Range) -> Option<Vec<SumStage>> {
    let is_box = grid.weights.iter().all(|&it| it == 1);
    if is_box && grid.width + grid.height >= LARGE_BOX[usize::from(taps.high == 1)] {
        let shape = [grid.width, grid.height, grid.anchor.0, grid.anchor.1];
        return Some(vec![SumStage::Box(Box::new(
            shape.map(|it| i128::from(it).into()),
        ))]);
    }
    let fits_halves = LaneType::holding(taps.weighted_sum(&grid.weights)) <= LaneType::I16;
    // Rows that are made at once share the sums of a small grid's rows, which then need no line.
    let is_small = fits_halves && grid.width.max(grid.height) <= 3;
    let Some(mut both) =
        separate(grid).filter(|both| !is_small && both.iter().all(|it| it.taps().len() > 1))
    else {
        return Some(vec![SumStage::of(grid)?]);
    };
    // Dot products take neighbours in a row as they lie in memory, which saves most on the stage that widens last.
    if taps.within(BYTE) && fits_halves {
        both.reverse();
    }
    // The first stage takes negative weights at no cost, if it is of bytes.
    if both[1].weights.iter().all(|&it| it <= 0) {
        both.iter_mut()
            .flat_map(|it| &mut it.weights)
            .for_each(|it| *it = -*it);
    }
    both.iter().map(SumStage::of).collect()
}

/// Lanes, the range of their numbers, and what is outside the image.
#[derive(Clone, Copy)]
pub(super) struct Summand {
    pub node: LaneId,
    pub range: Range,
    pub border: Border,
}

impl PassLowering<'_> {
    /// Moves unsigned 16-bit lanes into the signed range, which dot products take. Also returns what
    /// was taken from them.
    fn signed(&mut self, it: Summand) -> (Summand, i128) {
        let half = LaneType::I16;
        if self.lanes[it.node].ty != half || it.range.within(half.range()) {
            return (it, 0);
        }
        let signed = Summand {
            node: self.lanes.flip_sign(it.node),
            range: Range::new(it.range.low - 0x8000, it.range.high - 0x8000),
            border: SortKey::Unsigned.of_border(it.border),
        };
        (signed, 0x8000)
    }

    /// One row of a grid, in a sum of 16 bits or fewer. Its weights have no common factor in
    /// the lanes, so that rows which differ only by one make the same.
    fn row_term(&mut self, it: Summand, taps: &[Tap], ty: LaneType) -> Term {
        let (first, last) = (taps[0], taps[taps.len() - 1]);
        let factor = taps.iter().map(|tap| tap.weight).fold(0, gcd) * last.weight.signum();
        let taps = Vec::from_iter(taps.iter().map(|&tap| Tap {
            weight: tap.weight / factor,
            ..tap
        }));
        let widens = (self.lanes[it.node].ty, ty) == (LaneType::U8, LaneType::I16);
        let node = if widens && taps.iter().all(|tap| tap.weight.abs() < 128) {
            let weight = |dx| {
                taps.iter()
                    .find(|tap| tap.dx == dx)
                    .map_or(0, |tap| tap.weight as i32)
            };
            let weights = (first.dx..=last.dx).map(weight).collect();
            let sum = RowSum {
                dx: first.dx,
                dy: first.dy,
                step: 1,
                weights,
                pad: it.border,
            };
            self.lanes.add(LaneOp::RowSum(sum), &[it.node], ty)
        } else {
            let terms = self.tap_terms(it, &taps);
            self.lanes.sum(terms, ty)
        };
        Term {
            node,
            range: ty.range(),
            weight: factor,
        }
    }

    fn tap_terms(&mut self, it: Summand, taps: &[Tap]) -> Vec<Term> {
        let term = |&Tap { dx, dy, weight }: &Tap| Term {
            node: self.lanes.tap(it.node, dx, dy, it.border),
            range: it.range,
            weight,
        };
        taps.iter().map(term).collect()
    }

    /// Wraps to lanes of type `ty`.
    fn weighted_sum(&mut self, it: Summand, taps: &[Tap], ty: LaneType) -> LaneId {
        let (it, bias) = match ty {
            LaneType::I32 => self.signed(it),
            _ => (it, 0),
        };
        let terms = |row: &[Tap]| match row.len() > 1 && ty <= LaneType::I16 {
            true => vec![self.row_term(it, row, ty)],
            false => self.tap_terms(it, row),
        };
        let terms = taps.chunk_by(|a, b| a.dy == b.dy).flat_map(terms).collect();
        let sum = self.lanes.sum(terms, ty);
        let total: i128 = taps.iter().map(|tap| tap.weight).sum();
        self.lanes.with(Simd::Add, sum, bias * total)
    }

    fn box_sum(&mut self, it: Summand, shape: &[Uniform; 4], ty: LaneType) -> LaneId {
        let (stage, inner) = (DriverStage::Box(it.border), self.lanes[it.node].clone());
        let is_flat = |shape: &[Uniform], axis: usize| shape[axis].constant() == Some(1);
        // A row of the sums of columns of bytes, which cannot have wrapped, is one box. So is a column of rows.
        if let LaneOp::Stage(own, first) = &inner.op
            && *own == stage
            && self.lanes[inner.args[0]].ty == LaneType::U8
            && !matches!(it.border, Border::Constant(value) if value != 0)
            && let Some(axis) =
                (0..2).find(|&axis| is_flat(first, axis) && is_flat(shape, 1 - axis))
        {
            let own = |at: usize| {
                if at % 2 == axis {
                    shape[at].clone()
                } else {
                    first[at].clone()
                }
            };
            return self.lanes.add(
                LaneOp::Stage(stage, (0..4).map(own).collect()),
                &inner.args,
                ty,
            );
        }
        let from = LaneType::ordering(it.range).max(inner.ty);
        let node = self.lanes.convert(it.node, it.range, from.min(ty));
        self.lanes
            .add(LaneOp::Stage(stage, shape.into()), &[node], ty)
    }

    /// Wraps to lanes of type `ty`, which must hold the summand if they are wider than its own.
    pub(super) fn staged_sum(
        &mut self,
        mut it: Summand,
        stages: &[SumStage],
        ty: LaneType,
    ) -> LaneId {
        for (at, stage) in stages.iter().enumerate() {
            let range = stage.range(it.range);
            let needed = LaneType::holding(range.union(it.range)).max(self.lanes[it.node].ty);
            let own = match at + 1 == stages.len() {
                true => ty,
                false => needed.max(LaneType::I16).min(ty),
            };
            it.node = match stage {
                SumStage::Taps(taps) => self.weighted_sum(it, taps, own),
                SumStage::Box(shape) => self.box_sum(it, shape, own),
            };
            it.range = range;
            // Outside the image, the next stage finds this one's sum of the constant.
            if let Border::Constant(value) = &mut it.border {
                *value = stage.range(Range::exactly((*value).into())).low as i32;
            }
        }
        it.node
    }

    /// The stages of a window whose table is all ones, and whose shape is known only at run time.
    pub(super) fn run_time_box(&self, id: Id) -> Option<Vec<SumStage>> {
        let args = &self.graph[id].args;
        let shape = || [2, 3, 4, 5].map(|at| self.scalar(args[at]));
        (self.ranges[args[1]].constant() == Some(1)).then(|| vec![SumStage::Box(Box::new(shape()))])
    }

    fn sum_stages(&self, id: Id) -> Option<Vec<SumStage>> {
        let args = &self.graph[id].args;
        match self.graph.constant_grid(args) {
            Some(grid) => stages(&grid, self.ranges[args[0]]),
            None => self.run_time_box(id),
        }
    }

    /// The plane of window `id`, in lanes no wider than `ty`.
    fn summand(&mut self, window: Window, id: Id, ty: LaneType) -> Summand {
        let plane = self.graph[id].args[0];
        let range = self.ranges.of_taps(window, plane);
        let node = self.pixels(
            plane,
            LaneType::holding(range).max(self.lane_type(plane)).min(ty),
        );
        Summand {
            node,
            range,
            border: window.border,
        }
    }

    /// The sum in lanes of type `ty` by the driver's dot products, if that is the best way. With
    /// `high_half`, they add that offset and give the high half.
    fn dots(
        &mut self,
        window: Window,
        id: Id,
        ty: LaneType,
        high_half: Option<i128>,
    ) -> Option<LaneId> {
        let (args, it) = (&self.graph[id].args, self.summand(window, id, ty));
        let grid = self.graph.constant_grid(args);
        // Only the driver's kernel takes halves as they lie, which pays if it spares a line of 32 bits too.
        let is_row = grid.as_ref().is_some_and(|it| it.height == 1);
        let most = if is_row && high_half.is_some() {
            2
        } else {
            MOST_IN_LINE
        };
        let is_long_line = grid.as_ref().is_some_and(|it| it.width.min(it.height) == 1)
            && matches!(self.sum_stages(id).as_deref(), Some([SumStage::Taps(taps)]) if taps.len() > most);
        let has_stages = self.sum_stages(id).is_some();
        let from = if (self.lanes[it.node].ty, ty) == (LaneType::U8, LaneType::I16) {
            LaneType::U8
        } else {
            LaneType::I16
        };
        let is_heavy =
            grid.is_some() && self.ranges[args[1]].magnitude() > MOST_WEIGHT[from as usize - 1];
        if has_stages && !is_long_line || is_heavy || self.lanes[it.node].ty > from {
            return None;
        }
        let node = self.lanes.resize(it.node, from);
        let (it, bias) = match ty {
            LaneType::I32 => self.signed(Summand { node, ..it }),
            _ => (Summand { node, ..it }, 0),
        };
        let mut scalars = self.grid_scalars(id);
        scalars.extend([bias, high_half.unwrap_or(0)].map(Uniform::from));
        let to = if from == LaneType::U8 || high_half.is_some() {
            LaneType::I16
        } else {
            LaneType::I32
        };
        let sum = self.lanes.add(
            LaneOp::Stage(DriverStage::Dots(it.border), scalars),
            &[it.node],
            to,
        );
        Some(self.lanes.convert(sum, to.range(), ty.min(to)))
    }

    /// The high 16 bits of `id` plus an offset, if it is a sum of 32 that the
    /// driver can halve so.
    pub(super) fn high_half_of_sum(&mut self, id: Id, offset: i128) -> Option<LaneId> {
        let Op::Window(window) = self.graph[id].op else {
            return None;
        };
        let is_private = self.nodes.contains(&id) && self.uses[&id] == 1;
        (window.combine == Combine::Sum && self.depth(id) == Depth::I32 && is_private)
            .then_some(())?;
        self.dots(window, id, LaneType::I32, Some(offset))
    }

    pub(super) fn sum(&mut self, window: Window, id: Id) -> LaneId {
        let ty = LaneType::holding(self.ranges[id]).max(LaneType::I16);
        if let Some(sum) = self.dots(window, id, ty, None) {
            return sum;
        }
        if let Some(stages) = self.sum_stages(id) {
            let summand = self.summand(window, id, ty);
            return self.staged_sum(summand, &stages, ty);
        }
        // Taps are widened with their sign.
        let plane = self.graph[id].args[0];
        let taps = LaneType::ordering(self.ranges.of_taps(window, plane));
        let pixels = self.pixels(plane, taps.max(self.lane_type(plane)));
        let sum = self.grid_stage(id, Combine::Sum, window.border, pixels);
        self.lanes.convert(sum, LaneType::I32.range(), ty)
    }

    pub(super) fn float_sum(&mut self, border: Border, id: Id) -> LaneId {
        let args = &self.graph[id].args;
        let pixels = self.pixels(args[0], LaneType::I32);
        let known = |Tap { dx, dy, weight }| (dx, dy, Uniform::from(weight));
        let taps = match self.graph.constant_grid(args) {
            Some(grid) => Some(Vec::from_iter(grid.taps().into_iter().map(known))),
            None => self.scalar_taps(border, id),
        };
        let Some(taps) = taps.filter(|taps| taps.len() <= MOST_TAPS) else {
            return self.grid_stage(id, Combine::Sum, border, pixels);
        };
        let zero = self.lanes.splat(LaneType::I32, 0);
        taps.into_iter().fold(zero, |sum, (dx, dy, weight)| {
            let tap = self.lanes.tap(pixels, dx, dy, border);
            let product = self.lanes.with(Simd::FloatMul, tap, weight);
            self.lanes.apply(Simd::FloatAdd, sum, product)
        })
    }

    /// The taps of a grid of floats whose shape is constant, and whose weights are scalars. One that
    /// turns out to be 0 cannot be skipped, so every pixel must be finite.
    fn scalar_taps(&mut self, border: Border, id: Id) -> Option<Vec<(i32, i32, Uniform)>> {
        let (graph, args) = (self.graph, &self.graph[id].args);
        let is_finite =
            graph[args[0]].op == Op::Map(Prim::Convert) && !matches!(border, Border::Constant(_));
        (is_finite && graph[args[1]].op == Op::Table).then_some(())?;
        let [width, height, x, y] =
            [2, 3, 4, 5].map(|at| graph.as_constant(args[at]).map(|it| it as i32));
        let (width, x, y) = (width?, x?, y?);
        let weights = graph[args[1]].args.iter().zip(0..width * height?);
        let tap = |(&weight, at): (&Id, i32)| (at % width - x, at / width - y, self.scalar(weight));
        Some(weights.map(tap).collect())
    }

    pub(super) fn mean(&mut self, id: Id) -> LaneId {
        if let Some(quotient) = self.unrolled_mean(id) {
            return quotient;
        }
        let pixels = self.pixels(self.graph[id].args[0], LaneType::I16);
        self.grid_stage(id, Combine::Mean, Border::Constant(0), pixels)
    }

    /// Only vectors at the border divide by anything but a constant.
    fn unrolled_mean(&mut self, id: Id) -> Option<LaneId> {
        let args = &self.graph[id].args;
        let grid = self.graph.constant_grid(args)?;
        // Any tap may be absent.
        let range = self.ranges[args[0]].with(0).weighted_sum(&grid.weights);
        let divisors = Range::new(0, 1).weighted_sum(&grid.weights);
        let greatest = range.magnitude().max(divisors.magnitude());
        let stages = stages(&grid, self.ranges[args[0]]).filter(|_| greatest <= i32::MAX.into())?;
        let ty = LaneType::holding(range)
            .max(LaneType::ordering(divisors))
            .max(LaneType::I16);

        let pixels = self.pixels(args[0], LaneType::holding(self.ranges[args[0]]).min(ty));
        let summand = Summand {
            node: pixels,
            range: self.ranges[args[0]].with(0),
            border: Border::Constant(0),
        };
        let sum = self.staged_sum(summand, &stages, ty);
        let total: i128 = grid.weights.iter().sum();
        let inner = self.by_constant(sum, range, if total == 0 { 1 } else { total });
        let to = LaneType::ordering(self.ranges[id]);
        let inner = self.lanes.resize(inner, to);

        let weights = RowSource::Weights(self.grid_scalars(id));
        let divisors = self
            .lanes
            .add(LaneOp::Source(weights), &[], LaneType::ordering(divisors));
        let sum = self.lanes.convert(sum, range, LaneType::I32);
        let divisors = self.lanes.resize(divisors, LaneType::I32);
        let op = if greatest < SMALL_LIMIT {
            Simd::DivSmall
        } else {
            Simd::DivLarge
        };
        let near_border = self.lanes.apply(op, sum, divisors);
        let near_border = self.lanes.resize(near_border, to);
        let reach = |side: i32, anchor: i32| anchor.max(side - 1 - anchor) as usize;
        let near = LaneOp::NearBorder {
            columns: reach(grid.width, grid.anchor.0),
            rows: reach(grid.height, grid.anchor.1),
        };
        Some(self.lanes.add(near, &[near_border, inner], to))
    }
}
