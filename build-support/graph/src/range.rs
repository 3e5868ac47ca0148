//! Bounds on the value of every scalar, and on every pixel of every image.

use std::ops::Index;

use super::{
    Arith, Depth, Freia, Graph, Id, Int, Measure, Morph, Node, Op, Overflow, Point, Type, element,
};

/// From `low` to `high`, both included. Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    pub const fn new(low: i128, high: i128) -> Range {
        Range { low, high }
    }

    pub const fn exactly(value: i128) -> Range {
        Range::new(value, value)
    }

    pub fn of(ty: Int) -> Range {
        Range::new(ty.lowest(), ty.highest())
    }

    pub fn constant(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn contains(self, value: i128) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn within(self, outer: Range) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    pub fn union(self, other: Range) -> Range {
        Range::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn intersection(self, other: Range) -> Option<Range> {
        let common = Range::new(self.low.max(other.low), self.high.min(other.high));
        (common.low <= common.high).then_some(common)
    }

    /// The greatest absolute value.
    pub fn magnitude(self) -> i128 {
        self.low.abs().max(self.high.abs())
    }

    /// The range after each value is clamped to `bounds`.
    pub fn clamp(self, bounds: Range) -> Range {
        let clamp = |value: i128| value.clamp(bounds.low, bounds.high);
        Range::new(clamp(self.low), clamp(self.high))
    }

    /// The range after each value is converted to `ty`.
    pub fn convert(self, ty: Int) -> Range {
        let (low, high) = (ty.convert(self.low), ty.convert(self.high));
        if ty == Int::BOOL && !self.contains(0) {
            Range::exactly(1)
        } else if self.high.checked_sub(self.low) == Some(high - low) {
            Range::new(low, high)
        } else {
            Range::of(ty)
        }
    }

    /// The results of a function that is monotonic in each operand.
    pub fn corners(self, other: Range, apply: impl Fn(i128, i128) -> i128) -> Range {
        let side = |left| Range::exactly(apply(left, other.low)).with(apply(left, other.high));
        side(self.low).union(side(self.high))
    }

    fn with(self, value: i128) -> Range {
        self.union(Range::exactly(value))
    }

    fn quotient(self, divisor: Range, by_zero: i128) -> Range {
        [Range::new(i128::MIN, -1), Range::new(1, i128::MAX)]
            .into_iter()
            .filter_map(|sign| divisor.intersection(sign))
            .map(|divisor| self.corners(divisor, |left, right| left / right))
            .chain(divisor.contains(0).then_some(Range::exactly(by_zero)))
            .reduce(Range::union)
            .expect("a range is never empty")
    }

    /// All that a bitwise operation can make of the two ranges.
    fn bits(self, other: Range) -> Range {
        let both = self.union(other);
        let ones = (both.high.max(!both.low) as u128 + 1).next_power_of_two() as i128 - 1;
        Range::new(if both.low < 0 { !ones } else { 0 }, ones)
    }

    fn and(self, other: Range) -> Range {
        let natural = [self, other].into_iter().filter(|range| range.low >= 0);
        let high = natural.map(|range| range.high).min();
        high.map_or_else(|| self.bits(other), |high| Range::new(0, high))
    }
}

impl Point {
    /// The range of the result before it is wrapped or saturated.
    pub fn exact_range(self, depth: Depth, left: Range, right: Range) -> Range {
        match self {
            Point::Add | Point::AddSat => left.corners(right, |a, b| a + b),
            Point::Sub | Point::SubSat => left.corners(right, |a, b| a - b),
            Point::Mul => left.corners(right, |a, b| a * b),
            Point::Div => left.quotient(right, depth.int().highest()),
            Point::AbsDiff => {
                let signed = left.corners(right, |a, b| a - b);
                Range::new(signed.low.max(-signed.high).max(0), signed.magnitude())
            }
            Point::Inf => left.corners(right, i128::min),
            Point::Sup => left.corners(right, i128::max),
            Point::And => left.and(right),
            Point::Or | Point::Xor => left.bits(right),
        }
    }
}

/// The range of each node of one graph.
#[derive(Default)]
pub struct Ranges(Vec<Range>);

impl Ranges {
    pub fn of(graph: &Graph) -> Ranges {
        Ranges::assuming(graph, &[])
    }

    /// The ranges that follow if these nodes have these ranges.
    pub fn assuming(graph: &Graph, assumed: &[(Id, Range)]) -> Ranges {
        let mut ranges = Ranges(Vec::with_capacity(graph.len()));
        for id in graph.ids() {
            let given = assumed.iter().find(|(node, _)| *node == id);
            let range = given.map_or_else(|| ranges.infer(graph, &graph[id]), |&(_, range)| range);
            ranges.0.push(range);
        }
        ranges
    }

    /// Takes in the nodes that were added to the graph since.
    pub fn extend(&mut self, graph: &Graph) {
        for index in self.0.len()..graph.len() {
            self.0.push(self.infer(graph, &graph[Id::new(index)]));
        }
    }

    /// The range of a node, in the graph or not, whose operands have been taken in.
    pub fn infer(&self, graph: &Graph, node: &Node) -> Range {
        let args: Vec<Range> = node.args.iter().map(|&arg| self[arg]).collect();
        match (node.op, node.ty) {
            (_, Type::Loop) => Range::exactly(0),
            (Op::Exit(slot), _) => {
                let slots = &graph[node.args[0]].args;
                self[slots[slot]].union(self[slots[slots.len() / 2 + slot]])
            }
            (Op::Freia(Freia::Morph(_)), _) if self.has_centre(graph, node.args[1]) => args[0],
            (op, Type::Scalar(ty)) => scalar(op, ty, &args),
            (op, Type::Image(ty)) => image(op, ty.depth, &args),
        }
    }

    /// Whether an element surely holds its centre, so that every step has a pixel to choose from.
    /// A connexity that is chosen at run time is a selection among three such elements.
    pub fn has_centre(&self, graph: &Graph, id: Id) -> bool {
        let arms = |id: Id| match graph[id].op {
            Op::Select => graph[id].args[1..].to_vec(),
            _ => vec![id],
        };
        let is_centred = |id: Id| self[id].constant().unwrap_or(0) & element::CENTRE != 0;
        is_centred(id) || arms(id).into_iter().flat_map(arms).all(is_centred)
    }
}

impl Index<Id> for Ranges {
    type Output = Range;

    fn index(&self, id: Id) -> &Range {
        &self.0[id.index()]
    }
}

fn scalar(op: Op, ty: Int, args: &[Range]) -> Range {
    match (op, args) {
        (Op::Const(value), _) => Range::exactly(value),
        (Op::Convert, &[value]) => value.convert(ty),
        (Op::Arith(arith), &[left, right]) => arithmetic(arith, ty, left, right).convert(ty),
        (Op::Select, &[condition, if_true, if_false]) => match condition.constant() {
            Some(0) => if_false,
            Some(_) => if_true,
            None => if_true.union(if_false),
        },
        (Op::Freia(Freia::Measure(Measure::Min | Measure::Max)), &[pixels]) => pixels,
        _ => Range::of(ty),
    }
}

fn arithmetic(arith: Arith, ty: Int, left: Range, right: Range) -> Range {
    if let (Some(left), Some(right)) = (left.constant(), right.constant()) {
        return Range::exactly(arith.apply(ty, left, right));
    }
    let plain_count = right.within(Range::new(0, i128::from(ty.bits) - 1));
    let product_fits = left.magnitude().checked_mul(right.magnitude()).is_some();
    match arith {
        Arith::Add => left.corners(right, |a, b| a + b),
        Arith::Sub => left.corners(right, |a, b| a - b),
        Arith::Mul if product_fits => left.corners(right, |a, b| a * b),
        Arith::Div => left.quotient(right, 0),
        Arith::Rem => {
            let greatest = (right.magnitude() - 1).max(0);
            left.with(0).clamp(Range::new(-greatest, greatest))
        }
        Arith::And => left.and(right),
        Arith::Or | Arith::Xor => left.bits(right),
        Arith::Shl if plain_count => left.corners(right, |a, b| a << b),
        Arith::Shr if plain_count => left.corners(right, |a, b| a >> b),
        Arith::Eq if left.intersection(right).is_none() => Range::exactly(0),
        Arith::Lt => left.corners(right, |a, b| (a < b).into()),
        _ => Range::of(ty),
    }
}

fn image(op: Op, depth: Depth, args: &[Range]) -> Range {
    let (ty, full) = (depth.int(), Range::of(depth.int()));
    let constants: Option<Vec<i128>> = args.iter().map(|arg| arg.constant()).collect();
    if let Some(pixel) = constants.and_then(|constants| op.pixel(depth, &constants)) {
        return Range::exactly(pixel);
    }
    match (op, args) {
        (Op::Freia(Freia::Fill) | Op::Freia(Freia::Cast), &[value]) => value.convert(ty),
        (Op::Freia(Freia::Not), &[value]) => Range::new(!value.high, !value.low).convert(ty),
        (Op::Freia(Freia::Log2), &[value]) => {
            value.corners(value, |a, _| a.checked_ilog2().unwrap_or(0).into())
        }
        (Op::Freia(Freia::Point(point)), &[left, right]) => {
            let exact = point.exact_range(depth, left, right);
            match op.describe().overflow {
                Overflow::Saturates => exact.clamp(full),
                _ => exact.convert(ty),
            }
        }
        (Op::Freia(Freia::Threshold), &[value, low, high, binarize]) => {
            let Some(kept) = value.intersection(Range::new(low.low, high.high)) else {
                return Range::exactly(0);
            };
            let inside = match binarize.constant() {
                Some(0) => kept,
                Some(_) => Range::exactly(full.high),
                None => kept.with(full.high),
            };
            let always = value.within(Range::new(low.high, high.low));
            if always { inside } else { inside.with(0) }
        }
        (Op::Freia(Freia::Replace), &[mask, value, key]) => match mask.intersection(key) {
            Some(_) => value.with(0),
            None => Range::exactly(0),
        },
        (Op::Freia(Freia::Morph(Morph::Erode)), &[value, ..]) => value.with(full.high),
        (Op::Freia(Freia::Morph(Morph::Dilate)), &[value, ..]) => value.with(full.low),
        (Op::Freia(Freia::Median), &[value, _]) => value,
        (Op::Freia(Freia::Convolve { width, height }), &[value, ref weights @ ..]) => {
            // An average, unless the weights inside the image can sum to 0.
            if weights.iter().any(|weight| weight.low < 0) {
                full
            } else if weights[width * height / 2].low > 0 {
                value
            } else {
                value.with(0)
            }
        }
        (Op::Reconstruct(Morph::Dilate), &[marker, mask, _]) => marker.corners(mask, i128::min),
        (Op::Reconstruct(Morph::Erode), &[marker, mask, _]) => marker.corners(mask, i128::max),
        _ => full,
    }
}

#[cfg(test)]
mod tests {
    use super::super::arbitrary::{self, Random};
    use super::super::eval::Value;
    use super::*;

    #[test]
    fn every_value_lies_in_its_range() {
        for seed in 0..400 {
            let mut random = Random::new(seed);
            let graph = arbitrary::graph(&mut random, 16);
            let (images, scalars) = arbitrary::arguments(&mut random, 5, 4);
            let ranges = Ranges::of(&graph);
            for (id, value) in graph.values(&images, &scalars) {
                let values = match value {
                    Value::Scalar(scalar) => vec![scalar],
                    Value::Image(image) => image.pixels.iter().map(|&p| p.into()).collect(),
                    Value::Slots(_) => vec![],
                };
                let outlier = values.iter().find(|&&value| !ranges[id].contains(value));
                assert_eq!(outlier, None, "seed {seed}, {:?}\n{graph}", graph[id]);
            }
        }
    }

    #[test]
    fn ranges_follow_pixels_through_measures() {
        let graph = Graph::parse(
            "%a = input 0 : u8@0
             %wide = cast %a : i16@0
             %scaled = mul %wide 7 : i16@0
             %eroded = erode %scaled 511 3:u32 : i16@0
             %peak = max %eroded : i32
             %cut = / %peak 10 : i32
             result %cut",
        );
        assert_eq!(Ranges::of(&graph)[graph.results[0]], Range::new(0, 178));
    }
}
