//! Images of two values, held as truths.

use super::super::lanes::{Kind, Prim, Ref};
use super::super::uniform::Uniform;
use super::{Lowering, Value};
use freia_graph::range::Range;
use freia_graph::{Depth, Footprint, Freia, Id, Morph, Op, Point};

/// A threshold moves in front of at most this many operations.
const MOST_PASSED: usize = 64;

/// `on` where the truth holds, `off` elsewhere.
#[derive(Clone, Copy)]
pub(super) struct Mask {
    pub truth: Ref,
    pub off: i128,
    pub on: i128,
}

impl Mask {
    fn of(truth: Ref) -> Mask {
        Mask {
            truth,
            off: 0,
            on: 1,
        }
    }
}

impl Lowering<'_> {
    pub(super) fn expand(&mut self, mask: Mask, kind: Kind) -> Ref {
        let truth = self.lanes.resize_truth(mask.truth, kind);
        if mask.on == 0 {
            let off = self.lanes.splat(kind, mask.off);
            return self.lanes.apply(Prim::AndNot, truth, off);
        }
        let change = self.lanes.with(Prim::And, truth, mask.on ^ mask.off);
        self.lanes.with(Prim::Xor, change, mask.off)
    }

    /// Any function of two masks that has at most two results, in one operation.
    fn combine(
        &mut self,
        left: Mask,
        right: Mask,
        apply: impl Fn(i128, i128) -> i128,
    ) -> Option<Mask> {
        let result = |a: bool, b: bool| {
            let b = if left.truth == right.truth { a } else { b };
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
        let kind = self.lanes[left.truth]
            .kind
            .min(self.lanes[right.truth].kind);
        let [a, b] = [left, right].map(|mask| self.lanes.resize_truth(mask.truth, kind));
        let truth = match others.map(|other| other != off) {
            [false, false, false] | [true, false, true] => left.truth,
            [false, true, true] => right.truth,
            [false, false, true] => self.lanes.apply(Prim::And, a, b),
            [true, true, true] => self.lanes.apply(Prim::Or, a, b),
            [true, true, false] => self.lanes.apply(Prim::Xor, a, b),
            [true, false, false] => self.lanes.apply(Prim::AndNot, b, a),
            [false, true, false] => self.lanes.apply(Prim::AndNot, a, b),
        };
        Some(Mask { truth, off, on })
    }

    /// For masks of 0 and 1, and a function that gives 0 or 1.
    fn logic(&mut self, left: Mask, right: Mask, apply: fn(i128, i128) -> i128) -> Mask {
        self.combine(left, right, apply)
            .expect("there are two results at most")
    }

    /// A pointwise operation on masks and constants, if its result is a mask too.
    pub(super) fn on_masks(&mut self, id: Id) -> Option<Value> {
        let (node, depth) = (&self.graph[id], self.depth(id));
        let (mut operands, mut masks) = (vec![], vec![]);
        for (at, &arg) in node.args.iter().enumerate() {
            operands.push(match self.value(arg) {
                Value::Mask(mask) => {
                    masks.push((at, mask));
                    0
                }
                Value::Uniform(value) => value.constant()?,
                Value::Grey(_) => return None,
            });
        }
        let (&(first, left), &(second, right)) = (masks.first()?, masks.last()?);
        let pixel = |a, b| {
            let mut operands = operands.clone();
            (operands[second], operands[first]) = (b, a);
            node.op
                .pixel(depth, &operands)
                .expect("the operation is pointwise")
        };
        let pointwise = node.op.describe().footprint == Footprint::Pixel;
        let mask = pointwise.then(|| self.combine(left, right, pixel))??;
        // A case that the ranges rule out may give a value outside them.
        let holds = |value| self.ranges[id].contains(value);
        (holds(mask.off) && holds(mask.on)).then_some(Value::Mask(mask))
    }

    /// Records whether a threshold of this node is better taken of its operands: that is exact for
    /// minima and maxima, and pays if morphology then runs on bits.
    pub(super) fn note_passable(&mut self, id: Id) {
        let node = &self.graph[id];
        let passed = node
            .args
            .iter()
            .filter_map(|arg| self.passable.get(arg))
            .max();
        let pays = match node.op {
            Op::Freia(Freia::Morph(_)) => self.runs_on_bits(node.args[1], node.args[2]),
            Op::Freia(Freia::Point(Point::Inf | Point::Sup)) => {
                passed.is_some() && node.args.iter().all(|arg| self.values.contains_key(arg))
            }
            _ => false,
        };
        let passed = passed.map_or(1, |passed| passed + 1);
        let grey = matches!(self.values[&id], Value::Grey(_));
        if pays && grey && self.uses[&id] == 1 && passed <= MOST_PASSED {
            self.passable.insert(id, passed);
        }
    }

    /// 1 where a pixel is at least `level`, else 0.
    fn at_least(&mut self, id: Id, level: &Uniform) -> Mask {
        let (node, range) = (&self.graph[id], self.ranges[id]);
        if level.range.high <= range.low || level.range.low > range.high {
            let holds = level.range.high <= range.low;
            let truth = self.lanes.splat(Kind::I16, 0);
            return Mask {
                truth,
                off: holds.into(),
                on: holds.into(),
            };
        }
        match node.op {
            Op::Freia(Freia::Morph(morph)) if self.passable.contains_key(&id) => {
                let mask = self.at_least(node.args[0], level);
                self.morph_mask(morph, mask, &node.args)
            }
            Op::Freia(Freia::Point(point)) if self.passable.contains_key(&id) => {
                let [left, right] = [0, 1].map(|at| self.at_least(node.args[at], level));
                self.logic(
                    left,
                    right,
                    if point == Point::Inf {
                        i128::min
                    } else {
                        i128::max
                    },
                )
            }
            _ => Mask::of(self.compare(id, level)),
        }
    }

    fn compare(&mut self, id: Id, level: &Uniform) -> Ref {
        let kind = self.kind(id);
        let (pixels, bounds) = (self.pixels(id, kind), kind.range());
        let up_to = |high| Range::new(i32::MIN.into(), high);
        if kind == Kind::U8 {
            let reaches = self.lanes.with(Prim::Ge, pixels, level.clamp(bounds));
            let reachable = level.test(up_to(bounds.high), -1, 0);
            self.lanes.with(Prim::And, reaches, reachable)
        } else {
            let exceeds = self
                .lanes
                .with(Prim::Gt, pixels, level.plus(-1).clamp(bounds));
            let always = level.test(up_to(bounds.low), -1, 0);
            self.lanes.with(Prim::Or, exceeds, always)
        }
    }

    fn between(&mut self, id: Id, low: &Uniform, high: &Uniform) -> Mask {
        let (range, kind) = (self.ranges[id], self.kind(id));
        if let (Some(low), Some(high)) = (low.constant(), high.constant())
            && (range.low < low && low <= high && high < range.high)
            && kind == Kind::U8
            && !self.passable.contains_key(&id)
        {
            let pixels = self.pixels(id, kind);
            let rise = self.lanes.with(Prim::Sub, pixels, low);
            let span = self.lanes.splat(kind, high - low);
            return Mask::of(self.lanes.apply(Prim::Ge, span, rise));
        }
        let (reaches, exceeds) = (self.at_least(id, low), self.at_least(id, &high.plus(1)));
        self.logic(reaches, exceeds, |reaches, exceeds| reaches & !exceeds)
    }

    /// The pixels where a mask of 0 and 1 is 1, and 0 elsewhere.
    fn keep(&mut self, mask: Mask, pixels: Ref) -> Ref {
        let kind = self.lanes[pixels].kind;
        let truth = self.lanes.resize_truth(mask.truth, kind);
        match (mask.off, mask.on) {
            (0, 0) => self.lanes.splat(kind, 0),
            (0, _) => self.lanes.apply(Prim::And, truth, pixels),
            (_, 0) => self.lanes.apply(Prim::AndNot, truth, pixels),
            _ => pixels,
        }
    }

    pub(super) fn threshold(&mut self, depth: Depth, args: &[Id]) -> Value {
        let [low, high, binarize] = [1, 2, 3].map(|at| self.scalar(args[at]));
        let bounds = Kind::from(depth).range();
        if binarize.constant() != Some(1) {
            // The pixels themselves are needed, so nothing is saved by comparing earlier.
            self.passable.remove(&args[0]);
        }
        let inside = self.between(args[0], &low, &high);
        let pixels = match binarize.constant() {
            Some(0) => self.pixels(args[0], self.kind(args[0])),
            Some(_) => {
                let (off, on) = (inside.off * bounds.high, inside.on * bounds.high);
                return Value::Mask(Mask { off, on, ..inside });
            }
            None => {
                let pixels = self.pixels(args[0], depth.into());
                let floor = binarize.test(Range::exactly(0), bounds.low, bounds.high);
                self.lanes.with(Prim::Max, pixels, floor)
            }
        };
        Value::Grey(self.keep(inside, pixels))
    }

    pub(super) fn replace(&mut self, mask: Id, image: Id, key: Id) -> Value {
        let key = self.scalar(key);
        let equal = match (self.value(mask), key.constant()) {
            (Value::Mask(mask), Some(key)) => Mask {
                off: (mask.off == key).into(),
                on: (mask.on == key).into(),
                ..mask
            },
            _ => {
                let kind = self.kind(mask);
                let pixels = self.pixels(mask, kind);
                let equal = self.lanes.with(Prim::Eq, pixels, key.clone());
                Mask::of(
                    self.lanes
                        .with(Prim::And, equal, key.test(kind.range(), -1, 0)),
                )
            }
        };
        let pixels = self.pixels(image, self.kind(image));
        Value::Grey(self.keep(equal, pixels))
    }

    /// For an element that holds its centre.
    pub(super) fn morph_mask(&mut self, morph: Morph, mask: Mask, args: &[Id]) -> Mask {
        if mask.off == mask.on {
            return mask;
        }
        let grows = (morph == Morph::Dilate) == (mask.on > mask.off);
        let morph = if grows { Morph::Dilate } else { Morph::Erode };
        let kind = if self.runs_on_bits(args[1], args[2]) {
            Kind::Bit
        } else {
            Kind::U8
        };
        let truth = self.lanes.resize_truth(mask.truth, kind);
        Mask {
            truth: self.morph_lanes(morph, truth, args),
            ..mask
        }
    }
}
