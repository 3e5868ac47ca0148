//! Bounds on the value of every scalar, on every pixel of every plane, and on every entry of every
//! table. Nothing is known of an `f32`.

mod interval;
mod planes;

use std::ops::Index;

pub use self::interval::Range;
use super::{Arith, Depth, Graph, Id, Int, Node, Op, Reduce, Type, element};

/// The range of each node of one graph.
#[derive(Default)]
pub struct Ranges {
    ranges: Vec<Range>,
    /// Whether each node surely has the bit of an element's centre.
    centred: Vec<bool>,
}

impl Ranges {
    pub fn of(graph: &Graph) -> Ranges {
        Ranges::assuming(graph, &[])
    }

    /// The ranges that follow if these nodes have these ranges.
    pub fn assuming(graph: &Graph, assumed: &[(Id, Range)]) -> Ranges {
        let mut ranges = Ranges::default();
        for id in graph.ids() {
            let given = assumed.iter().find(|(node, _)| *node == id);
            let range = given.map_or_else(|| ranges.infer(graph, &graph[id]), |&(_, range)| range);
            ranges.push(&graph[id], range);
        }
        ranges
    }

    /// Takes in the nodes that were added to the graph since.
    pub fn extend(&mut self, graph: &Graph) {
        for id in (self.ranges.len()..graph.len()).map(Id::new) {
            self.push(&graph[id], self.infer(graph, &graph[id]));
        }
    }

    fn push(&mut self, node: &Node, range: Range) {
        let centred = |at: usize| self.has_centre(node.args[at]);
        let is_centred = match (range.constant(), node.op) {
            (Some(bits), _) => bits & element::CENTRE != 0,
            (_, Op::Select) => centred(1) && centred(2),
            (_, Op::Arith(Arith::And)) => centred(0) && centred(1),
            (_, Op::Arith(Arith::Or)) => centred(0) || centred(1),
            _ => false,
        };
        self.ranges.push(range);
        self.centred.push(is_centred);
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
            (Op::Freia(_) | Op::Call(_), _) => self.of_expansion(graph, node),
            (op, Type::Scalar(ty)) => scalar(op, ty, &args),
            (Op::Table, Type::Table(depth)) if depth != Depth::F32 => {
                let entries = args.iter().map(|entry| entry.convert(depth.int()));
                entries.reduce(Range::union).expect("a table has an entry")
            }
            (_, Type::Table(depth)) => Range::of(depth.int()),
            (_, Type::Image(ty)) => self.of_plane(graph, node, ty.depth, &args),
        }
    }

    /// Expands a call in a graph of its own, whose parameters have the ranges of its operands.
    fn of_expansion(&self, graph: &Graph, node: &Node) -> Range {
        let (mut own, mut ranges) = (Graph::default(), Ranges::default());
        let copy = |&arg: &Id| {
            let (ty, range) = (graph[arg].ty, self[arg]);
            let copied = match (ty, range.constant()) {
                (Type::Scalar(int), Some(value)) => own.constant(int, value),
                _ => own.add(Op::Param(arg.index()), &[], ty, None),
            };
            ranges.ranges.resize(own.len(), range);
            ranges.centred.resize(own.len(), self.has_centre(arg));
            copied
        };
        let args = node.args.iter().map(copy).collect();
        let value = own.add_expanded(Node { args, ..*node });
        ranges.extend(&own);
        ranges[value]
    }

    /// Whether an element surely holds its centre, so that every step has a pixel to choose from.
    pub fn has_centre(&self, id: Id) -> bool {
        self.centred[id.index()]
    }
}

impl Index<Id> for Ranges {
    type Output = Range;

    fn index(&self, id: Id) -> &Range {
        &self.ranges[id.index()]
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
        (Op::Reduce(Reduce::Min | Reduce::Max) | Op::Entry, &[values, ..]) => values.convert(ty),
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

#[cfg(test)]
mod tests {
    use super::super::arbitrary::{self, Random};
    use super::super::eval::Value;
    use super::*;

    #[test]
    fn every_value_lies_in_its_range() {
        for seed in 0..1000 {
            let mut random = Random::new(seed);
            let graph =
                [arbitrary::graph, arbitrary::core_graph][seed as usize % 2](&mut random, 16);
            let (images, scalars) = arbitrary::arguments_for(&graph, &mut random, 5, 4);
            let ranges = Ranges::of(&graph);
            for (id, value) in graph.values(&images, &scalars) {
                let values = match value {
                    Value::Scalar(scalar) => vec![scalar],
                    Value::Image(image) => image.pixels.iter().map(|&p| p.into()).collect(),
                    Value::Table(entries) => entries.to_vec(),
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
