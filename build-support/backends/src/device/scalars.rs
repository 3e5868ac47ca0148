//! Scalars with their ranges, and the ways to bring one into 16 bits.

use freia_graph::range::Range;
use freia_graph::{Arith, Graph, Id, Int};

pub(super) const I16: Range = Range::new(i16::MIN as i128, i16::MAX as i128);

const I64: Int = Int {
    bits: 64,
    signed: true,
};

#[derive(Clone, Copy)]
pub(super) struct RangedScalar {
    pub id: Id,
    pub range: Range,
}

impl RangedScalar {
    pub fn constant(graph: &mut Graph, value: i128) -> RangedScalar {
        RangedScalar {
            id: graph.constant(Int::I32, value),
            range: Range::exactly(value),
        }
    }

    pub fn fits(self) -> bool {
        self.range.within(I16)
    }

    /// Wraps the scalar to the range of `ty`.
    pub fn wrapped(self, graph: &mut Graph, ty: Int) -> RangedScalar {
        if self.range.within(Range::of(ty)) {
            return self;
        }
        let low = graph.convert(ty, self.id);
        RangedScalar {
            id: graph.convert(Int::I32, low),
            range: self.range.convert(ty),
        }
    }

    /// A Boolean node for `self < bound`.
    pub fn below(self, graph: &mut Graph, bound: i128) -> Id {
        if self.range.high < bound || self.range.low >= bound {
            return graph.truth(self.range.high < bound);
        }
        let bound = graph.constant(graph.int(self.id), bound);
        graph.arith(Arith::Lt, self.id, bound)
    }

    pub fn above(self, graph: &mut Graph, bound: i128) -> Id {
        let within = self.below(graph, bound + 1);
        graph.negate(within)
    }

    pub fn is_wide(self, graph: &mut Graph) -> Id {
        let (below, above) = (self.below(graph, I16.low), self.above(graph, I16.high));
        graph.arith(Arith::Or, below, above)
    }

    /// `value` if the condition holds, otherwise `self`.
    pub fn unless(self, graph: &mut Graph, condition: Id, value: i128) -> RangedScalar {
        let value = RangedScalar::constant(graph, value);
        match graph.as_constant(condition) {
            Some(0) => self,
            Some(_) => value,
            None => RangedScalar {
                id: graph.select(condition, value.id, self.id),
                range: self.range.union(value.range),
            },
        }
    }

    pub fn clamped(self, graph: &mut Graph, bounds: Range) -> RangedScalar {
        let (below, above) = (
            self.below(graph, bounds.low),
            self.above(graph, bounds.high),
        );
        let raised = self.unless(graph, below, bounds.low);
        RangedScalar {
            range: self.range.clamp(bounds),
            ..raised.unless(graph, above, bounds.high)
        }
    }

    /// `self - other`, which has to fit 32 bits.
    pub fn minus(self, graph: &mut Graph, other: RangedScalar) -> RangedScalar {
        RangedScalar {
            id: graph.arith(Arith::Sub, self.id, other.id),
            range: self.range.corners(other.range, |left, right| left - right),
        }
    }
}

/// A scalar in 64 bits, where differences and products of pixels and sizes are exact.
pub(super) fn widened(graph: &mut Graph, id: Id) -> Id {
    graph.convert(I64, id)
}

pub(super) fn wide_constant(graph: &mut Graph, value: i128) -> Id {
    graph.constant(I64, value)
}
