//! Comparisons, and planes of two values, which are held as masks.

use super::super::lanes::{LaneId, LaneType, Simd};
use super::super::uniform::Uniform;
use super::{BYTE, Held, PassLowering};
use freia_graph::range::Range;
use freia_graph::{Combine, Depth, Id, Morph, Op, Prim, Window};

/// A comparison is hoisted above at most this many operations.
const MOST_PASSED: usize = 64;

/// A plane that is `on` where the mask is set, and `off` elsewhere.
#[derive(Clone, Copy)]
pub(super) struct TwoValued {
    pub mask: LaneId,
    pub off: i128,
    pub on: i128,
}

impl TwoValued {
    fn of(mask: LaneId) -> TwoValued {
        TwoValued {
            mask,
            off: 0,
            on: 1,
        }
    }

    /// Of a plane of 0 and 1.
    fn negated(self) -> TwoValued {
        TwoValued {
            off: 1 - self.off,
            on: 1 - self.on,
            ..self
        }
    }
}

impl PassLowering<'_> {
    pub(super) fn materialise(&mut self, plane: TwoValued, ty: LaneType) -> LaneId {
        let [on, off] = [plane.on, plane.off].map(|value| self.lanes.splat(ty, value));
        self.lanes.blend(plane.mask, on, off)
    }

    /// Any function of two such planes that has at most two results, in one operation.
    fn combine(
        &mut self,
        left: TwoValued,
        right: TwoValued,
        apply: impl Fn(i128, i128) -> i128,
    ) -> Option<TwoValued> {
        let result = |a: bool, b: bool| {
            let b = if left.mask == right.mask { a } else { b };
            apply(
                if a { left.on } else { left.off },
                if b { right.on } else { right.off },
            )
        };
        let off = result(false, false);
        let others = [result(true, false), result(false, true), result(true, true)];
        let on = others
            .into_iter()
            .find(|&other| other != off)
            .unwrap_or(off);
        if others.iter().any(|&other| other != off && other != on) {
            return None;
        }
        let ty = self.lanes[left.mask].ty.min(self.lanes[right.mask].ty);
        let [a, b] = [left, right].map(|plane| self.lanes.resize_mask(plane.mask, ty));
        let mask = match others.map(|other| other != off) {
            [false, false, false] | [true, false, true] => left.mask,
            [false, true, true] => right.mask,
            [false, false, true] => self.lanes.apply(Simd::And, a, b),
            [true, true, true] => self.lanes.apply(Simd::Or, a, b),
            [true, true, false] => self.lanes.apply(Simd::Xor, a, b),
            [true, false, false] => self.lanes.apply(Simd::AndNot, b, a),
            [false, true, false] => self.lanes.apply(Simd::AndNot, a, b),
        };
        Some(TwoValued { mask, off, on })
    }

    /// For planes of 0 and 1, and a function that gives 0 or 1.
    fn logic(
        &mut self,
        left: TwoValued,
        right: TwoValued,
        apply: fn(i128, i128) -> i128,
    ) -> TwoValued {
        self.combine(left, right, apply)
            .expect("there are two results at most")
    }

    /// A primitive on constants and on one or two planes of two values, if its result is one too.
    pub(super) fn map_two_valued(
        &mut self,
        prim: Prim,
        (from, to): (Depth, Depth),
        id: Id,
    ) -> Option<TwoValued> {
        let (mut operands, mut planes) = (vec![], vec![]);
        for (at, &arg) in self.graph[id].args.iter().enumerate() {
            operands.push(match self.value(arg) {
                Held::TwoValued(plane) => {
                    planes.push((at, plane));
                    0
                }
                Held::Uniform(value) => value.constant()?,
                Held::Lanes(_) => return None,
            });
        }
        // Float arithmetic is left to the processor, since it chooses the NaN.
        if planes.len() > 2 || from == Depth::F32 && prim != Prim::Select {
            return None;
        }
        let (&(first, left), &(second, right)) = (planes.first()?, planes.last()?);
        let pixel = |a, b| {
            let mut operands = operands.clone();
            (operands[second], operands[first]) = (b, a);
            prim.apply(from, to, &operands)
        };
        let plane = self.combine(left, right, pixel)?;
        // A case that the ranges rule out may give a value outside them.
        let holds = |value| self.ranges[id].contains(value);
        (holds(plane.off) && holds(plane.on)).then_some(plane)
    }

    /// Records whether it is better to compare this node's operands than the node: that is exact
    /// for minima, maxima and medians. It pays if morphology then runs on bits, or a median is a count.
    pub(super) fn note_hoistable(&mut self, id: Id) {
        let node = &self.graph[id];
        let passed = node
            .args
            .iter()
            .filter_map(|arg| self.hoistable.get(arg))
            .max();
        let pays = match node.op {
            Op::Window(window) if window.combine == Combine::Median => {
                self.counting_stages(window, id).is_some()
            }
            Op::Window(window) => self.runs_on_bits(window, id),
            Op::Map(Prim::Min | Prim::Max) => {
                passed.is_some() && node.args.iter().all(|arg| self.values.contains_key(arg))
            }
            _ => false,
        };
        let passed = passed.map_or(1, |passed| passed + 1);
        let is_in_lanes = matches!(self.values[&id], Held::Lanes(_));
        if pays && is_in_lanes && self.uses[&id] == 1 && passed <= MOST_PASSED {
            self.hoistable.insert(id, passed);
        }
    }

    /// A `bool` plane as a mask.
    pub(super) fn condition(&mut self, id: Id) -> TwoValued {
        match self.value(id) {
            Held::TwoValued(plane) => plane,
            _ => self.at_least(id, &1.into()),
        }
    }

    pub(super) fn comparison(&mut self, prim: Prim, depth: Depth, args: &[Id]) -> TwoValued {
        let (left, right) = (args[0], args[1]);
        let (ty, op) = match (prim, self.is_scalar(left), self.is_scalar(right)) {
            (Prim::Gt, ..) if depth == Depth::F32 => (LaneType::I32, Simd::FloatGt),
            _ if depth == Depth::F32 => (LaneType::I32, Simd::FloatEq),
            (Prim::InRange, ..) => {
                return self.between(left, &self.scalar(right), &self.scalar(args[2]));
            }
            (Prim::Gt, _, true) => return self.at_least(left, &self.scalar(right).plus(1)),
            (Prim::Gt, true, _) => return self.at_least(right, &self.scalar(left)).negated(),
            (_, _, true) => return self.equals(left, self.scalar(right)),
            (_, true, _) => return self.equals(right, self.scalar(left)),
            (Prim::Gt, ..) => (
                self.ordered_type(left).max(self.ordered_type(right)),
                Simd::Gt,
            ),
            _ => (
                self.ordered_type(left).max(self.ordered_type(right)),
                Simd::Eq,
            ),
        };
        let [left, right] = [left, right].map(|id| self.pixels(id, ty));
        match (op, ty) {
            (Simd::Gt, LaneType::U8) => {
                TwoValued::of(self.lanes.apply(Simd::Ge, right, left)).negated()
            }
            _ => TwoValued::of(self.lanes.apply(op, left, right)),
        }
    }

    fn equals(&mut self, id: Id, key: Uniform) -> TwoValued {
        let ty = self.ordered_type(id);
        let (pixels, is_possible) = (self.pixels(id, ty), key.test(ty.range(), -1, 0));
        let equal = self.lanes.with(Simd::Eq, pixels, key);
        TwoValued::of(self.lanes.with(Simd::And, equal, is_possible))
    }

    /// 1 where a pixel is at least `level`, else 0.
    fn at_least(&mut self, id: Id, level: &Uniform) -> TwoValued {
        let (node, range) = (&self.graph[id], self.ranges[id]);
        if level.range.high <= range.low || level.range.low > range.high {
            let holds = level.range.high <= range.low;
            let mask = self.lanes.splat(LaneType::I16, 0);
            return TwoValued {
                mask,
                off: holds.into(),
                on: holds.into(),
            };
        }
        match node.op {
            _ if !self.hoistable.contains_key(&id) => TwoValued::of(self.compare(id, level)),
            Op::Window(window) => {
                let plane = self.at_least(node.args[0], level);
                match self.counting_stages(window, id) {
                    Some(stages) => self.majority(plane, &stages, window.border),
                    None => self.extreme_at_least(window, plane, id, level),
                }
            }
            op => {
                let [left, right] = [0, 1].map(|at| self.at_least(node.args[at], level));
                self.logic(
                    left,
                    right,
                    if op == Op::Map(Prim::Min) {
                        i128::min
                    } else {
                        i128::max
                    },
                )
            }
        }
    }

    /// `plane` is where the operand of the extreme `id` is at least `level`.
    fn extreme_at_least(
        &mut self,
        window: Window,
        mut plane: TwoValued,
        id: Id,
        level: &Uniform,
    ) -> TwoValued {
        if self
            .ranges
            .always_has_tap(self.graph, window, &self.graph[id].args)
        {
            return self.morph_two_valued(window, plane, id);
        }
        // A pixel without a tap gets a limit of the depth, which a level may lie beyond.
        if plane.off == plane.on {
            plane = TwoValued::of(self.lanes.splat(LaneType::U8, -plane.on));
        }
        let plane = self.morph_two_valued(window, plane, id);
        let Range { low, high } = Range::of(self.depth(id).int());
        let (limit, apply): (_, fn(i128, i128) -> i128) = match window.combine {
            Combine::Extreme(Morph::Erode) => (high, i128::min),
            _ => (low, i128::max),
        };
        let reaches = level.test(Range::new(i32::MIN.into(), limit), -1, 0);
        let reaches = TwoValued::of(self.lanes.splat(self.lanes[plane.mask].ty, reaches));
        self.logic(plane, reaches, apply)
    }

    fn compare(&mut self, id: Id, level: &Uniform) -> LaneId {
        let ty = self.ordered_type(id);
        let (pixels, bounds) = (self.pixels(id, ty), ty.range());
        let up_to = |high| Range::new(i32::MIN.into(), high);
        if ty != LaneType::U8 {
            let exceeds = self
                .lanes
                .with(Simd::Gt, pixels, level.plus(-1).clamp(bounds));
            return match self.ranges[id].low > bounds.low {
                true => exceeds,
                false => self
                    .lanes
                    .with(Simd::Or, exceeds, level.test(up_to(bounds.low), -1, 0)),
            };
        }
        let wanted = level.clamp(bounds);
        if level.range.high <= bounds.high {
            return self.lanes.with(Simd::Ge, pixels, wanted);
        }
        // No pixel reaches a level beyond the bytes, as each is first cut to less.
        let most = wanted.minus(&level.excess(bounds).clamp(Range::new(0, 1)));
        let cut = self.lanes.with(Simd::Min, pixels, most);
        self.lanes.with(Simd::Eq, cut, wanted)
    }

    fn between(&mut self, id: Id, low: &Uniform, high: &Uniform) -> TwoValued {
        let (range, ty) = (self.ranges[id], self.lane_type(id));
        let both_matter = low.range.high > range.low && high.range.low < range.high;
        if both_matter && ty == LaneType::U8 && !self.hoistable.contains_key(&id) {
            let low = low.clamp(Range::new(0, 256));
            let span = high.clamp(Range::new(-1, 255)).minus(&low);
            let (pixels, is_empty) = (self.pixels(id, ty), span.test(BYTE, 0, 1));
            let rise = self.lanes.with(Simd::Sub, pixels, low);
            // An empty range has a span of 255, and asks for an excess that no pixel then has.
            let span = self.lanes.splat(ty, span.clamp(Range::new(-1, 255)));
            return TwoValued::of(if is_empty.constant() == Some(0) {
                self.lanes.apply(Simd::Ge, span, rise)
            } else {
                let excess = self.lanes.apply(Simd::SubSat, rise, span);
                self.lanes.with(Simd::Eq, excess, is_empty)
            });
        }
        let (reaches, exceeds) = (self.at_least(id, low), self.at_least(id, &high.plus(1)));
        self.logic(reaches, exceeds, |reaches, exceeds| reaches & !exceeds)
    }

    /// For an extreme that brings in no third value, at its border or where it has no tap.
    pub(super) fn morph_two_valued(
        &mut self,
        window: Window,
        plane: TwoValued,
        id: Id,
    ) -> TwoValued {
        if plane.off == plane.on {
            return plane;
        }
        let grows = (window.combine == Combine::Extreme(Morph::Dilate)) == (plane.on > plane.off);
        let morph = if grows { Morph::Dilate } else { Morph::Erode };
        let ty = if self.runs_on_bits(window, id) {
            LaneType::Bit
        } else {
            LaneType::U8
        };
        let mask = self.lanes.resize_mask(plane.mask, ty);
        TwoValued {
            mask: self.morph_lanes(morph, window, mask, id),
            ..plane
        }
    }
}
