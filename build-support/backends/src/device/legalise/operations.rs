//! The operations whose scalars or results may not fit the machine as they are.

use super::{LegalImage, Legalised, Legaliser, U8, exact, pixels};
use crate::device::scalars::{I16, RangedScalar};
use freia_graph::range::Range;
use freia_graph::{Arith, Depth, Freia, Id, Int, Morph, Op, Overflow, Point};

impl Legaliser<'_> {
    pub(super) fn point(&mut self, point: Point) -> Legalised<LegalImage> {
        let (op, node) = (Op::Freia(Freia::Point(point)), self.node());
        let scalar_at = (0..2).find(|&at| self.old[node.args[at]].ty.scalar().is_some());
        let wraps = op.describe().overflow == Overflow::Wraps;
        let mut operands = [0, 1].map(|at| pixels(self.image(at).id));
        let mut ranges = [0, 1].map(|at| self.range(at));
        if let Some(at) = scalar_at {
            let (scalar, narrow) = (self.scalar(at), self.is_narrow());
            let (graph, full) = (&mut self.graph, if narrow { U8 } else { I16 });
            operands[at] = match point {
                _ if wraps => scalar.wrapped(graph, Depth::I16.int()),
                Point::Inf | Point::Sup => scalar.clamped(graph, full),
                _ if scalar.fits() => scalar,
                Point::Div if at == 0 && !(narrow && scalar.range.high <= I16.high) => {
                    return Err("has no dividend wider than 16 bits".to_owned());
                }
                // Any scalar beyond these bounds gives the same bytes as they do.
                _ if narrow => scalar.clamped(graph, I16),
                _ => return self.with_wide_scalar(point, at, scalar).map(exact),
            };
            ranges[at] = operands[at].range;
        }
        let range = point.prim().exact_range(Depth::I16, ranges[0], ranges[1]);
        let is_exact = [0, 1].map(|at| self.image(at).exact);
        let is_byte = |at: usize| is_exact[at] && ranges[at].within(U8);
        if scalar_at == Some(0) && op.describe().commutative {
            operands.reverse();
        }
        if !wraps {
            return self.saturated(op, &operands, range);
        }
        Ok(LegalImage {
            id: self.add(op, &operands, false)?,
            exact: !self.is_narrow()
                || is_exact == [true; 2] && range.within(U8)
                || point == Point::And && (is_byte(0) || is_byte(1)),
        })
    }

    /// Splits a saturating 16-bit operation whose scalar may not fit into two: one with the clamped
    /// scalar, and one with the remainder.
    fn with_wide_scalar(&mut self, point: Point, at: usize, scalar: RangedScalar) -> Legalised<Id> {
        let (image, graph) = (self.image(1 - at).id, &mut self.graph);
        if point == Point::Div {
            // Of the wide divisors only 32768 gives anything but 0.
            let (is_wide, is_edge) = (scalar.is_wide(graph), graph.equals(scalar.id, -I16.low));
            let divisor = scalar.unless(graph, is_wide, I16.low);
            let divisor = RangedScalar {
                range: divisor.range.clamp(I16),
                ..divisor
            };
            let factor = RangedScalar::constant(graph, 1).unless(graph, is_wide, 0);
            let factor = factor.unless(graph, is_edge, -1);
            let quotient = self.with_scalar(point, image, divisor)?;
            return self.with_scalar(Point::Mul, quotient, factor);
        }
        let whole = scalar.clamped(graph, Range::new(-65536, 65535));
        let part = whole.clamped(graph, I16);
        let (more, less) = (whole.minus(graph, part), part.minus(graph, whole));
        let mut operands = [pixels(image), part];
        let (then, rest) = match point {
            Point::AddSat => (Point::SubSat, less),
            Point::SubSat if at == 1 => (Point::AddSat, less),
            Point::SubSat => {
                operands.reverse();
                (Point::AddSat, more)
            }
            _ => {
                let is_negative = more.below(graph, 0);
                let id = graph.select(is_negative, less.id, more.id);
                let range = more.range.union(less.range);
                (Point::AddSat, RangedScalar { id, range })
            }
        };
        let rest = rest.clamped(graph, I16);
        let first = self.add(Op::Freia(Freia::Point(point)), &operands, false)?;
        self.with_scalar(then, first, rest)
    }

    pub(super) fn threshold(&mut self) -> Legalised<LegalImage> {
        let [low, high, binarize] = [1, 2, 3].map(|at| self.scalar(at));
        let graph = &mut self.graph;
        let (above, below) = (low.above(graph, I16.high), high.below(graph, I16.low));
        let is_empty = graph.arith(Arith::Or, above, below);
        let low = low.clamped(graph, I16).unless(graph, is_empty, 1);
        let high = high.clamped(graph, I16).unless(graph, is_empty, 0);
        let operands = [pixels(self.image(0).id), low, high, binarize];
        Ok(LegalImage {
            id: self.add(Op::Freia(Freia::Threshold), &operands, false)?,
            exact: !self.is_narrow() || binarize.range.high == 0,
        })
    }

    pub(super) fn replace(&mut self) -> Legalised<LegalImage> {
        let (whole, mask) = (self.scalar(2), self.range(0));
        let key = whole.clamped(&mut self.graph, I16);
        let operands = [pixels(self.image(0).id), pixels(self.image(1).id), key];
        let id = self.add(Op::Freia(Freia::Replace), &operands, false)?;
        if whole.fits() || !(mask.contains(I16.low) || mask.contains(I16.high)) {
            return Ok(exact(id));
        }
        let is_wide = whole.is_wide(&mut self.graph);
        let kept = self.constant(-1).unless(&mut self.graph, is_wide, 0);
        self.with_scalar(Point::And, id, kept).map(exact)
    }

    pub(super) fn morphology(&mut self) -> Legalised<LegalImage> {
        let (node, mut image, element) = (self.node(), self.image(0).id, self.scalar(1));
        let one = RangedScalar {
            id: self.graph.constant(Int::U32, 1),
            range: Range::exactly(1),
        };
        if let Some(why) = self
            .machine
            .refuses(node.op, &[I16, element.range, one.range])
        {
            return Err(why);
        }
        let steps = self.range(2).constant();
        let steps = steps.expect("any other count has become a loop");
        // Where the structuring element covers no pixel, the device gives the largest or smallest
        // 16-bit value.
        let range = match node.op {
            _ if self.ranges.has_centre(node.args[1]) => self.range(0),
            Op::Freia(Freia::Morph(Morph::Erode)) => Range::new(0, I16.high),
            _ => Range::new(I16.low, 0),
        };
        for _ in 1..steps {
            image = self.add(node.op, &[pixels(image), element, one], !range.within(U8))?;
            self.end_call();
        }
        match steps {
            0 => Ok(exact(image)),
            _ => self.saturated(node.op, &[pixels(image), element, one], range),
        }
    }

    pub(super) fn convolution(&mut self) -> Legalised<LegalImage> {
        let node = self.node();
        let weights = Vec::from_iter((1..node.args.len()).map(|at| self.scalar(at)));
        if !weights.iter().all(|weight| weight.fits()) {
            return Err("has no weights that may be wider than 16 bits".to_owned());
        }
        let is_average = weights.iter().all(|weight| weight.range.low >= 0);
        let operands = [vec![pixels(self.image(0).id)], weights].concat();
        self.saturated(node.op, &operands, if is_average { U8 } else { I16 })
    }
}
