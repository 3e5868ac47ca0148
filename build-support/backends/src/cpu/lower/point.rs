//! Arithmetic on pixels.

use super::super::lanes::{Kind, Lane, Prim, Ref};
use super::super::uniform::Uniform;
use super::{BYTE, Lowering, Value};
use freia_graph::range::Range;
use freia_graph::{Depth, Id, Point};

impl Lowering<'_> {
    pub(super) fn point(&mut self, point: Point, depth: Depth, left: Id, right: Id) -> Ref {
        // Bytes serve a 16-bit operation whose images are in bytes and whose result fits one.
        let in_bytes = |id: Id| self.graph[id].ty.image().is_none() || self.kind(id) == Kind::U8;
        let exact = point
            .prim()
            .exact_range(depth, self.ranges[left], self.ranges[right]);
        let fits = in_bytes(left) && in_bytes(right) && exact.within(BYTE);
        let kind = if fits { Kind::U8 } else { depth.into() };

        let prim = match point {
            Point::Add => Prim::Add,
            Point::Sub => Prim::Sub,
            Point::And => Prim::And,
            Point::Or => Prim::Or,
            Point::Xor => Prim::Xor,
            Point::Inf => Prim::Min,
            Point::Sup => Prim::Max,
            Point::Mul => {
                let (left, right) = (self.pixels(left, Kind::I16), self.pixels(right, Kind::I16));
                let product = self.lanes.apply(Prim::Mul, left, right);
                let whole = depth == Depth::I16 || exact.within(BYTE);
                return if whole {
                    product
                } else {
                    self.low_bytes(product)
                };
            }
            Point::Div => return self.divide(kind, left, right),
            Point::AddSat => return self.add_saturated(kind, left, right),
            Point::SubSat => return self.subtract_saturated(kind, left, right),
            Point::AbsDiff => return self.distance(kind, left, right),
        };
        let [left, right] = [left, right].map(|id| match self.value(id) {
            Value::Uniform(value) if matches!(prim, Prim::Min | Prim::Max) => {
                self.lanes.splat(kind, value.clamp(kind.range()))
            }
            _ => self.pixels(id, kind),
        });
        self.lanes.apply(prim, left, right)
    }

    /// The value of a scalar that may not fit a lane.
    pub(super) fn oversized(&self, id: Id, kind: Kind) -> Option<Uniform> {
        (!self.ranges[id].within(kind.range())).then(|| self.scalar(id))
    }

    /// Adds a term of any size, in as many saturating steps as its range needs.
    fn offset(&mut self, mut pixels: Ref, mut term: Uniform) -> Ref {
        let bounds = self.lanes[pixels].kind.range();
        if bounds == BYTE {
            let lowered = self
                .lanes
                .with(Prim::SubSat, pixels, term.negated().clamp(BYTE));
            return self.lanes.with(Prim::AddSat, lowered, term.clamp(BYTE));
        }
        for _ in 0..3 {
            pixels = self.lanes.with(Prim::AddSat, pixels, term.clamp(bounds));
            term = term.excess(bounds);
        }
        pixels
    }

    fn plainly(&mut self, prim: Prim, kind: Kind, left: Id, right: Id) -> Ref {
        let (left, right) = (self.pixels(left, kind), self.pixels(right, kind));
        self.lanes.apply(prim, left, right)
    }

    fn add_saturated(&mut self, kind: Kind, left: Id, right: Id) -> Ref {
        for (image, scalar) in [(left, right), (right, left)] {
            if let Some(term) = self.oversized(scalar, kind) {
                let pixels = self.pixels(image, kind);
                return self.offset(pixels, term);
            }
        }
        self.plainly(Prim::AddSat, kind, left, right)
    }

    fn subtract_saturated(&mut self, kind: Kind, left: Id, right: Id) -> Ref {
        if let Some(term) = self.oversized(right, kind) {
            let pixels = self.pixels(left, kind);
            self.offset(pixels, term.negated())
        } else if let Some(term) = self.oversized(left, kind) {
            // The complement of a pixel is `low + high` less the pixel.
            let Range { low, high } = kind.range();
            let pixels = self.pixels(right, kind);
            let complement = self.lanes.with(Prim::Xor, pixels, -1);
            self.offset(complement, term.plus(-low - high))
        } else {
            self.plainly(Prim::SubSat, kind, left, right)
        }
    }

    fn distance(&mut self, kind: Kind, left: Id, right: Id) -> Ref {
        let rise = self.subtract_saturated(kind, left, right);
        let fall = self.subtract_saturated(kind, right, left);
        self.lanes.apply(Prim::Max, rise, fall)
    }

    fn log2_of_bytes(&mut self, bytes: Ref) -> Ref {
        self.lanes.add(Lane::Prim(Prim::Log2), &[bytes], Kind::U8)
    }

    pub(super) fn log2(&mut self, image: Id) -> Ref {
        if self.ranges[image].high <= BYTE.high {
            let pixels = self.pixels(image, self.kind(image));
            let bytes = self.lanes.resize(pixels, Kind::U8);
            return self.log2_of_bytes(bytes);
        }
        let pixels = self.pixels(image, Kind::I16);
        let high = self.lanes.shift(Prim::Shr(8), pixels);
        let [low, high] = [pixels, high].map(|half| self.lanes.resize(half, Kind::U8));
        let small = self.lanes.with(Prim::Eq, high, 0);
        let low = self.lanes.apply(Prim::And, small, low);
        let leading = self.lanes.apply(Prim::Or, high, low);
        let count = self.log2_of_bytes(leading);
        let eight = self.lanes.splat(Kind::U8, 8);
        let skipped = self.lanes.apply(Prim::AndNot, small, eight);
        self.lanes.apply(Prim::Add, count, skipped)
    }
}
