//! The primitives of a `Map`.

use super::super::lanes::{LaneId, LaneOp, LaneType, Simd};
use super::super::uniform::Uniform;
use super::{BYTE, Held, PassLowering};
use freia_graph::range::Range;
use freia_graph::{Depth, Id, Prim};

/// Any scalar beyond these bounds does to a 16-bit pixel what the bound does.
const SCALAR_BOUNDS: Range = Range::new(-(1 << 17), 1 << 17);

impl PassLowering<'_> {
    pub(super) fn map(&mut self, prim: Prim, id: Id) -> Held {
        let (args, to) = (&self.graph[id].args, self.depth(id));
        let from = self.graph.operand_depth(prim, args).unwrap_or(to);
        if let Some(plane) = self.map_two_valued(prim, (from, to), id) {
            return Held::TwoValued(plane);
        }
        Held::Lanes(match prim {
            Prim::Gt | Prim::Eq | Prim::InRange => {
                return Held::TwoValued(self.comparison(prim, from, args));
            }
            Prim::Fill => self.pixels(args[0], to.into()),
            Prim::Select => self.select(id),
            _ if from == Depth::F32 => self.on_floats(prim, to, args),
            Prim::Convert if to == Depth::F32 => {
                let wide = self.pixels(args[0], LaneType::I32);
                self.lanes.unary(Simd::ToFloat, wide)
            }
            Prim::Convert => self.pixels(args[0], self.wrapping_type(id, args)),
            Prim::Saturate => {
                let pixels = self.pixels(args[0], self.lane_type(args[0]));
                self.saturate(pixels, self.ranges[args[0]], to)
            }
            _ if self.linear_operands(id).is_some() => {
                self.linear_sum(id, self.wrapping_type(id, args))
            }
            Prim::Add => self.binary(Simd::Add, self.wrapping_type(id, args), args[0], args[1]),
            Prim::Sub => self.binary(Simd::Sub, self.wrapping_type(id, args), args[0], args[1]),
            Prim::And => self.binary(Simd::And, self.wrapping_type(id, args), args[0], args[1]),
            Prim::Or => self.binary(Simd::Or, self.wrapping_type(id, args), args[0], args[1]),
            Prim::Xor => self.binary(Simd::Xor, self.wrapping_type(id, args), args[0], args[1]),
            Prim::Mul => self.multiply(id),
            Prim::Min => self.extreme_of_two(Simd::Min, id),
            Prim::Max => self.extreme_of_two(Simd::Max, id),
            Prim::Shr => self.shift(args[0], args[1]),
            Prim::Log2 => self.log2(args[0]),
            _ => self.saturating(prim, to, args[0], args[1]),
        })
    }

    /// Lanes for an operation of which only the low bits matter: any that hold the result will do,
    /// so the operands stay in theirs where they can.
    fn wrapping_type(&self, id: Id, operands: &[Id]) -> LaneType {
        let planes = operands.iter().filter(|&&arg| !self.is_scalar(arg));
        let widest = planes.fold(LaneType::holding(self.ranges[id]), |ty, &arg| {
            ty.max(self.lane_type(arg))
        });
        widest.min(self.depth(id).into())
    }

    fn select(&mut self, id: Id) -> LaneId {
        let args = &self.graph[id].args;
        let (condition, ty) = (self.condition(args[0]), self.wrapping_type(id, &args[1..]));
        let [on, off] = [condition.on, condition.off]
            .map(|holds| self.pixels(args[if holds == 0 { 2 } else { 1 }], ty));
        match on == off {
            true => on,
            false => self.lanes.blend(condition.mask, on, off),
        }
    }

    fn on_floats(&mut self, prim: Prim, to: Depth, args: &[Id]) -> LaneId {
        let args = Vec::from_iter(args.iter().map(|&arg| self.pixels(arg, LaneType::I32)));
        let op = match prim {
            Prim::Add => Simd::FloatAdd,
            Prim::Sub => Simd::FloatSub,
            Prim::Mul => Simd::FloatMul,
            Prim::Div => Simd::FloatDiv,
            Prim::Fma => Simd::Fma,
            Prim::Sqrt => Simd::Sqrt,
            Prim::Abs => return self.lanes.with(Simd::And, args[0], i128::from(i32::MAX)),
            Prim::Round if to == Depth::U8 => {
                let highest = self
                    .lanes
                    .splat(LaneType::I32, i128::from(255f32.to_bits()));
                let lowered = self.lanes.apply(Simd::FloatMin, highest, args[0]);
                let whole = self.lanes.unary(Simd::RoundToByte, lowered);
                return self.lanes.resize(whole, LaneType::U8);
            }
            _ => {
                let (bounds, bits) = (Range::of(to.int()), |it: i128| {
                    i128::from((it as f32).to_bits())
                });
                let raised = self.lanes.with(Simd::FloatMax, args[0], bits(bounds.low));
                let clamped = self.lanes.with(Simd::FloatMin, raised, bits(bounds.high));
                let op = if prim == Prim::Round {
                    Simd::Round
                } else {
                    Simd::Truncate
                };
                let whole = self.lanes.unary(op, clamped);
                return self.lanes.convert(whole, bounds, to.into());
            }
        };
        self.lanes.add(LaneOp::Simd(op), &args, LaneType::I32)
    }

    /// Clamps lanes that hold `range` to a depth.
    pub(super) fn saturate(&mut self, node: LaneId, range: Range, depth: Depth) -> LaneId {
        let (bounds, ty) = (Range::of(depth.int()), self.lanes[node].ty);
        let node = match range.within(bounds) {
            true => return self.lanes.convert(node, range, ty.min(depth.into())),
            false => self
                .lanes
                .convert(node, range, ty.max(LaneType::ordering(range))),
        };
        if depth != Depth::U16 {
            return self.lanes.resize(node, depth.into());
        }
        let bounds = bounds.clamp(self.lanes[node].ty.range());
        let raised = self.lanes.with(Simd::Max, node, bounds.low);
        let clamped = self.lanes.with(Simd::Min, raised, bounds.high);
        self.lanes.convert(clamped, bounds, LaneType::I16)
    }

    fn multiply(&mut self, id: Id) -> LaneId {
        let (args, depth) = (&self.graph[id].args, self.depth(id));
        let ty = self.wrapping_type(id, args).max(LaneType::I16);
        let product = self.binary(Simd::Mul, ty, args[0], args[1]);
        let exact = Prim::Mul.exact_range(depth, self.ranges[args[0]], self.ranges[args[1]]);
        match depth == Depth::U8 && !exact.within(BYTE) {
            true => self
                .lanes
                .convert(product, LaneType::I16.range(), LaneType::U8),
            false => product,
        }
    }

    fn extreme_of_two(&mut self, op: Simd, id: Id) -> LaneId {
        let (args, depth) = (&self.graph[id].args, Range::of(self.depth(id).int()));
        let planes = self.graph.images(id).map(|plane| self.ordered_type(plane));
        let ty = planes.fold(LaneType::ordering(self.ranges[id]), LaneType::max);
        let ty = ty.min(LaneType::ordering(depth));
        let [left, right] = [args[0], args[1]].map(|arg| match self.value(arg) {
            Held::Uniform(value) => self.lanes.splat(ty, value.clamp(depth.clamp(ty.range()))),
            _ => self.pixels(arg, ty),
        });
        self.lanes.apply(op, left, right)
    }

    fn shift(&mut self, plane: Id, count: Id) -> LaneId {
        let ty = self.lane_type(plane).max(LaneType::I16);
        let count = self.ranges[count].low.min(ty.bits() as i128 - 1) as u32;
        if let Some(shifted) = self.shifted_sum(plane, count) {
            return shifted;
        }
        let pixels = self.pixels(plane, ty);
        match self.ranges[plane].within(ty.range()) {
            true => self.lanes.unary(Simd::Shr(count), pixels),
            false => self.lanes.unary(Simd::ShrUnsigned(count), pixels),
        }
    }

    fn saturating(&mut self, prim: Prim, depth: Depth, left: Id, right: Id) -> LaneId {
        // Bytes serve any operation whose planes are in bytes and whose result fits one.
        let in_bytes = |id: Id| self.is_scalar(id) || self.lane_type(id) == LaneType::U8;
        let exact = prim.exact_range(depth, self.ranges[left], self.ranges[right]);
        let fits = in_bytes(left) && in_bytes(right) && exact.within(BYTE);
        let depth = if fits { Depth::U8 } else { depth };
        match prim {
            Prim::Div => self.divide(depth, left, right),
            _ if depth == Depth::U16 => self.saturating_widely(prim, left, right, exact),
            Prim::AddSat => self.add_saturated(depth.into(), left, right),
            Prim::SubSat => self.subtract_saturated(depth.into(), left, right),
            _ => self.distance(depth.into(), left, right),
        }
    }

    /// Lanes do not saturate to `u16`.
    fn saturating_widely(&mut self, prim: Prim, left: Id, right: Id, exact: Range) -> LaneId {
        let [left, right] = [left, right].map(|id| match self.value(id) {
            Held::Uniform(value) => self.lanes.splat(LaneType::I32, value.clamp(SCALAR_BOUNDS)),
            _ => self.pixels(id, LaneType::I32),
        });
        let (op, [left, right]) = match prim {
            Prim::AddSat => (Simd::Add, [left, right]),
            Prim::SubSat => (Simd::Sub, [left, right]),
            _ => (
                Simd::Sub,
                [Simd::Max, Simd::Min].map(|op| self.lanes.apply(op, left, right)),
            ),
        };
        let result = self.lanes.apply(op, left, right);
        self.saturate(result, exact, Depth::U16)
    }

    /// The value of a scalar that may not fit a lane.
    fn oversized(&self, id: Id, ty: LaneType) -> Option<Uniform> {
        (!self.ranges[id].within(ty.range())).then(|| self.scalar(id))
    }

    /// Adds a term of any size, in as many saturating steps as its range needs.
    fn offset(&mut self, mut pixels: LaneId, mut term: Uniform) -> LaneId {
        let bounds = self.lanes[pixels].ty.range();
        if bounds == BYTE {
            let lowered = self
                .lanes
                .with(Simd::SubSat, pixels, term.negated().clamp(BYTE));
            return self.lanes.with(Simd::AddSat, lowered, term.clamp(BYTE));
        }
        for _ in 0..3 {
            pixels = self.lanes.with(Simd::AddSat, pixels, term.clamp(bounds));
            term = term.excess(bounds);
        }
        pixels
    }

    fn binary(&mut self, op: Simd, ty: LaneType, left: Id, right: Id) -> LaneId {
        let (left, right) = (self.pixels(left, ty), self.pixels(right, ty));
        self.lanes.apply(op, left, right)
    }

    fn add_saturated(&mut self, ty: LaneType, left: Id, right: Id) -> LaneId {
        for (image, scalar) in [(left, right), (right, left)] {
            if let Some(term) = self.oversized(scalar, ty) {
                let pixels = self.pixels(image, ty);
                return self.offset(pixels, term);
            }
        }
        self.binary(Simd::AddSat, ty, left, right)
    }

    fn subtract_saturated(&mut self, ty: LaneType, left: Id, right: Id) -> LaneId {
        if let Some(term) = self.oversized(right, ty) {
            let pixels = self.pixels(left, ty);
            self.offset(pixels, term.negated())
        } else if let Some(term) = self.oversized(left, ty) {
            // The complement of a pixel is `low + high` less the pixel.
            let Range { low, high } = ty.range();
            let pixels = self.pixels(right, ty);
            let complement = self.lanes.with(Simd::Xor, pixels, -1);
            self.offset(complement, term.plus(-low - high))
        } else {
            self.binary(Simd::SubSat, ty, left, right)
        }
    }

    fn distance(&mut self, ty: LaneType, left: Id, right: Id) -> LaneId {
        let is_zero = |id: Id| self.ranges[id].constant() == Some(0);
        let [plane, other] = if is_zero(left) {
            [right, left]
        } else {
            [left, right]
        };
        if ty == LaneType::I16
            && is_zero(other)
            && self.ranges[plane].magnitude() <= i16::MAX.into()
        {
            let pixels = self.pixels(plane, ty);
            return self.lanes.unary(Simd::Abs, pixels);
        }
        if ty == LaneType::U8 && self.ranges[left].union(self.ranges[right]).within(BYTE) {
            return self.binary(Simd::AbsDiff, ty, left, right);
        }
        let rise = self.subtract_saturated(ty, left, right);
        let fall = self.subtract_saturated(ty, right, left);
        self.lanes.apply(Simd::Max, rise, fall)
    }

    fn log2(&mut self, image: Id) -> LaneId {
        if self.ranges[image].high <= BYTE.high {
            let pixels = self.pixels(image, self.lane_type(image));
            let bytes = self.lanes.resize(pixels, LaneType::U8);
            return self.lanes.unary(Simd::Log2, bytes);
        }
        let pixels = self.pixels(image, LaneType::I16);
        let high = self.lanes.unary(Simd::Shr(8), pixels);
        let [low, high] = [pixels, high].map(|half| self.lanes.resize(half, LaneType::U8));
        let small = self.lanes.with(Simd::Eq, high, 0);
        let low = self.lanes.apply(Simd::And, small, low);
        let leading = self.lanes.apply(Simd::Or, high, low);
        let count = self.lanes.unary(Simd::Log2, leading);
        let eight = self.lanes.splat(LaneType::U8, 8);
        let skipped = self.lanes.apply(Simd::AndNot, small, eight);
        self.lanes.apply(Simd::Add, count, skipped)
    }
}
