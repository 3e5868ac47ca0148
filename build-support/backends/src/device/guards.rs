//! Specialises a graph for the usual values of what is known only at run time.
//!
//! A number that may be wider than 16 bits costs a second operation, or keeps one on the host. So does
//! a structuring element that may be hexagonal, or lack its centre. Each such operand is replaced by a
//! narrowed form of itself, whose range the later steps can see. The guard is that they are equal.

use std::collections::BTreeSet;

use super::Machine;
use super::scalars::I16;
use crate::estimate::{fold, parameter};
use crate::scalar::{self, c_type};
use freia_graph::range::{Range, Ranges};
use freia_graph::{
    Arith, Depth, Extent, Freia, Graph, Id, Int, Morph, Node, Op, Point, Type, element,
};

/// A graph that equals the routine's while `guard` holds.
#[derive(Clone)]
pub(crate) struct NarrowedGraph {
    pub graph: Graph,
    /// A truth value that depends only on the routine's parameters.
    guard: Id,
}

/// The values of an operand that are worth a specialisation of their own.
enum UsualValues {
    /// A range whose length is a power of two.
    Within(Range),
    Element {
        is_square: bool,
        has_centre: bool,
    },
}

fn usual_values(
    machine: &dyn Machine,
    node: &Node,
    at: usize,
    in_loop: bool,
) -> Option<UsualValues> {
    let is_narrow = node.ty.image()?.depth == Depth::U8;
    let element = |morph: Morph, has_centre| {
        let operands = [I16, Range::exactly(element::CONNEX_6), Range::exactly(1)];
        let refusal = machine.refuses(Op::Freia(Freia::Morph(morph)), &operands);
        Some(UsualValues::Element {
            is_square: refusal.is_some(),
            has_centre,
        })
    };
    let range = match (node.op, at) {
        (Op::Freia(Freia::Morph(morph)), 1) => return element(morph, is_narrow || in_loop),
        (Op::Reconstruct(morph), 2) => return element(morph, true),
        // With these signs, 8-bit results need one clamp less.
        (Op::Freia(Freia::Point(Point::Div)), 1) if is_narrow => Range::new(1, 1 << 14),
        (Op::Freia(Freia::Point(Point::AddSat | Point::SubSat | Point::Div)), _) if is_narrow => {
            Range::new(0, I16.high)
        }
        (
            Op::Freia(Freia::Point(Point::AddSat | Point::SubSat | Point::AbsDiff | Point::Div)),
            _,
        )
        | (Op::Freia(Freia::Replace | Freia::Convolve { .. }), _) => I16,
        _ => return None,
    };
    Some(UsualValues::Within(range))
}

/// A scalar that has only usual values, and equals `id` if that has one.
fn narrowed(graph: &mut Graph, ranges: &Ranges, mut id: Id, usual: UsualValues) -> Id {
    let known = ranges[id];
    let operations = match usual {
        UsualValues::Within(range) if known.within(range) => vec![],
        UsualValues::Within(range) if known.intersection(range).is_none() => vec![],
        UsualValues::Within(Range { low, high }) => {
            vec![
                (Arith::Sub, low),
                (Arith::And, high - low),
                (Arith::Add, low),
            ]
        }
        UsualValues::Element {
            is_square,
            has_centre,
        } => {
            let may_be_either = known.low < element::HEX && known.high >= element::HEX;
            let square = (is_square && may_be_either).then_some((Arith::And, element::HEX - 1));
            let centre =
                (has_centre && !ranges.has_centre(id)).then_some((Arith::Or, element::CENTRE));
            square.into_iter().chain(centre).collect()
        }
    };
    for (arith, constant) in operations {
        let constant = graph.constant(Int::I32, constant);
        id = graph.arith(arith, id, constant);
    }
    id
}

/// `None` if no operand would change.
pub(super) fn narrow(old: &Graph, machine: &dyn Machine) -> Option<NarrowedGraph> {
    let (mut ranges, mut tests) = (Ranges::default(), BTreeSet::new());
    let around = old.enclosing_loops();
    let mut ids = old.needed_by(old.roots()).into_iter();
    let mut graph = old.rebuild(|graph, mut node| {
        let in_loop = ids.next().is_some_and(|id| !around[id.index()].is_empty());
        for at in 0..node.args.len() {
            let arg = node.args[at];
            if let Some(usual) = usual_values(machine, &node, at, in_loop)
                && graph.as_constant(arg).is_none()
                && is_known_on_entry(graph, arg)
            {
                ranges.extend(graph);
                node.args[at] = narrowed(graph, &ranges, arg, usual);
                tests.insert(graph.arith(Arith::Eq, node.args[at], arg));
            }
        }
        graph.keep(node)
    });
    let always = graph.truth(true);
    let both = |all, test| graph.arith(Arith::And, all, test);
    let guard = tests.into_iter().fold(always, both);
    (guard != always).then_some(NarrowedGraph { graph, guard })
}

fn is_known_on_entry(graph: &Graph, id: Id) -> bool {
    let is_arithmetic =
        |id: Id| graph[id].ty.scalar().is_some() && !matches!(graph[id].op, Op::Carried { .. });
    is_arithmetic(id) && graph.needed_by([id]).into_iter().all(is_arithmetic)
}

impl NarrowedGraph {
    /// Whether the guard is false for these parameters, whatever the unknown ones are.
    pub fn is_ruled_out(&self, scalars: &[Option<i128>]) -> bool {
        let (graph, mut values) = (&self.graph, vec![None; self.graph.len()]);
        for id in graph.needed_by([self.guard]) {
            values[id.index()] = match graph[id].op {
                Op::Param(number) => parameter(graph.int(id), scalars, number),
                _ => fold(graph, id, &|operand| values[operand.index()]),
            };
        }
        values[self.guard.index()] == Some(0)
    }

    /// The C statements that compute the guard, and its variable.
    pub fn guard_in_c(&self) -> (Vec<String>, String) {
        let (graph, name) = (&self.graph, |id: Id| format!("v{}", id.index()));
        let declare = |id: Id| {
            let value = scalar::definition(graph, id, &name);
            format!("const {} {} = {value};", c_type(graph.int(id)), name(id))
        };
        let needed = graph.needed_by([self.guard]).into_iter();
        let lines = needed.filter(|&id| graph.as_constant(id).is_none());
        let guard = scalar::operand(graph, self.guard, &name);
        (lines.map(declare).collect(), guard)
    }
}

/// The graph for images that all have one size, and the C condition that they do. `None` if that is
/// known already.
pub(super) fn with_one_size(graph: &Graph) -> Option<(Graph, String)> {
    let images = graph.ids().filter_map(|id| graph[id].ty.image());
    let mut extents = BTreeSet::from_iter(images.map(|ty| ty.extent.0));
    let first = extents.pop_first().filter(|_| !extents.is_empty())?;
    let merged = graph.rebuild(|graph, mut node| {
        if let Type::Image(ty) = &mut node.ty {
            ty.extent = Extent(first);
        }
        graph.keep(node)
    });
    let tests = extents.iter().flat_map(|other| {
        ["widthWa", "heightWa"]
            .map(|side| format!("image[{other}]->{side} == image[{first}]->{side}"))
    });
    Some((merged, Vec::from_iter(tests).join(" && ")))
}
