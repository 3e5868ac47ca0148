//! Unrolls loops, so that one iteration uses all of the device.
//!
//! Surplus steps of an iteration are switched off at run time, as by a structuring element that has
//! only its centre. `counted` has the loops whose end is known in advance, and `converging` those
//! that run until an image settles.

mod converging;
mod counted;

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use super::DeviceTarget;
use super::scalars::I16;
use crate::estimate::Unrolling;
use freia_graph::range::{Range, Ranges};
use freia_graph::{
    Arith, Extent, Freia, Graph, Id, Int, LoopId, Measure, Morph, Node, Op, Point, Type, element,
};

/// Parameters from this number up stand for the number of pixels of each extent.
const AREAS: usize = usize::MAX / 2;

/// The extent whose number of pixels this node is.
pub(super) fn area_of(op: Op) -> Option<Extent> {
    match op {
        Op::Param(number) => number.checked_sub(AREAS).map(Extent),
        _ => None,
    }
}

/// Whether this is the host call that finishes a reconstruction if the volume test may have
/// wrapped.
pub(super) fn is_overflow_fallback(graph: &Graph, id: Id) -> bool {
    let is_ours = |&arg: &Id| matches!(graph[arg].op, Op::Carried { of, .. } if of.0 >= FIRST_LOOP);
    matches!(graph[id].op, Op::Reconstruct(_)) && is_ours(&graph[id].args[0])
}

/// New loops hold no others, so they are numbered above all of a program's.
const FIRST_LOOP: usize = 1_000_000;

/// How many iterations a loop is taken to have when plans are compared: if it measures an image, and if not.
const MEASURED_ITERATIONS: usize = 64;
const COUNTED_ITERATIONS: usize = 8;

pub(super) struct LoopChoices {
    /// Whether steps may run before it is known that the program takes them.
    pub may_speculate: bool,
    /// For each loop, one of its [`UnrolledLoop::options`]. The others get a default.
    pub steps: BTreeMap<LoopId, usize>,
}

#[derive(Clone)]
pub(super) struct UnrolledLoop {
    pub unrolling: Unrolling,
    /// How many iterations the loop as written is taken to have when plans are compared.
    pub iterations: usize,
    /// The iterations that could be peeled, or in a counted loop of the program the factors.
    pub options: RangeInclusive<usize>,
    pub chosen: usize,
}

impl UnrolledLoop {
    /// How often the body runs on average. Its last run is partly wasted.
    pub fn trips(&self) -> f64 {
        let [peeled, factor] = [self.unrolling.peeled, self.unrolling.factor].map(|it| it as f64);
        (self.iterations as f64 - peeled + (factor - 1.0) / 2.0) / factor
    }
}

pub(super) struct ExpandedGraph {
    /// It has no `Sad`, and each morphology that the machine takes has a small, constant number of
    /// steps. If it speculates, a further result says whether it has equalled the original.
    pub graph: Graph,
    pub unrolled: BTreeMap<LoopId, UnrolledLoop>,
}

#[derive(Default)]
struct ExpansionState {
    ranges: Ranges,
    new_loops: usize,
    unrolled: BTreeMap<LoopId, UnrolledLoop>,
    /// Truth values that must all hold for the graph to be right.
    assumptions: Vec<Id>,
}

struct LoopExpander<'a> {
    device: &'a DeviceTarget,
    choices: &'a LoopChoices,
    graph: &'a mut Graph,
    state: &'a mut ExpansionState,
}

pub(super) fn expand(graph: &Graph, device: &DeviceTarget, choices: &LoopChoices) -> ExpandedGraph {
    let mut state = ExpansionState::default();
    let mut expanded = graph.rebuild(|graph, node| {
        state.ranges.extend(graph);
        let mut expansion = LoopExpander {
            device,
            choices,
            graph,
            state: &mut state,
        };
        let changed = match node.op {
            Op::Freia(Freia::Morph(morph)) => expansion.repeat(morph, &node),
            Op::Reconstruct(morph) => expansion.reconstruct(morph, &node),
            Op::Loop(own) => expansion.unroll(own, &node),
            Op::Freia(Freia::Measure(Measure::Sad)) => Some(expansion.sum_of_differences(&node)),
            _ => None,
        };
        changed.unwrap_or_else(|| graph.keep(node))
    });
    let both = |one, other| expanded.arith(Arith::And, one, other);
    let assumed = state.assumptions.into_iter().reduce(both);
    expanded.results.extend(assumed);
    ExpandedGraph {
        graph: expanded.rebuild(Graph::keep),
        unrolled: state.unrolled,
    }
}

/// A loop of the program that holds no other.
struct LoopBody {
    own: LoopId,
    /// The loop as written.
    node: Id,
    /// Sorted.
    nodes: Vec<Id>,
    firsts: Vec<Id>,
    nexts: Vec<Id>,
}

impl LoopBody {
    fn has(&self, id: Id) -> bool {
        self.nodes.binary_search(&id).is_ok()
    }

    /// The slots as an iteration finds them. One that the body does not read has its first value.
    fn carried(&self, graph: &Graph) -> Vec<Id> {
        let mut slots = self.firsts.clone();
        for &id in &self.nodes {
            if let Op::Carried { slot, .. } = graph[id].op {
                slots[slot] = id;
            }
        }
        slots
    }

    /// Adds a copy of the body that starts from `slots`, and returns their next values. `edit` may
    /// change each node first, and is told which it is.
    fn iterate(
        &self,
        graph: &mut Graph,
        slots: &[Id],
        edit: &dyn Fn(&mut Graph, Id, &mut Node),
    ) -> Vec<Id> {
        let mut copies = HashMap::new();
        for &id in &self.nodes {
            let mut node = graph[id].clone();
            (node.args.iter_mut()).for_each(|arg| *arg = *copies.get(arg).unwrap_or(arg));
            edit(graph, id, &mut node);
            let copy = match node.op {
                Op::Carried { slot, .. } => slots[slot],
                _ => graph.keep(node),
            };
            copies.insert(id, copy);
        }
        Vec::from_iter(self.nexts.iter().map(|id| *copies.get(id).unwrap_or(id)))
    }
}

/// The slots `after` an iteration, whose scalars are those from `before` it unless it `is_due`.
fn predicated(graph: &mut Graph, is_due: Id, after: Vec<Id>, before: &[Id]) -> Vec<Id> {
    let choose = |(after, &before): (Id, &Id)| match graph[after].ty {
        Type::Scalar(_) => graph.select(is_due, after, before),
        _ => after,
    };
    after.into_iter().zip(before).map(choose).collect()
}

impl LoopExpander<'_> {
    fn takes(&self, morph: Morph, element: Range) -> bool {
        let (op, machine) = (Op::Freia(Freia::Morph(morph)), &self.device.machine);
        (machine.refuses(op, &[I16, element, Range::exactly(1)])).is_none()
    }

    /// `wanted`, or 1 if steps of this element cannot be switched off.
    fn factor(&self, morph: Morph, element: Id, wanted: usize) -> usize {
        let switched = self.state.ranges[element].with(element::CENTRE);
        match !self.device.call_per_operation && self.takes(morph, switched) {
            true => wanted.max(1),
            false => 1,
        }
    }

    fn choice(&self, own: LoopId, default: usize) -> usize {
        *self.choices.steps.get(&own).unwrap_or(&default)
    }

    /// The same `is_measured` must be given however a loop is unrolled, so that plans compare.
    fn note(
        &mut self,
        own: LoopId,
        is_measured: bool,
        unrolling: Unrolling,
        options: RangeInclusive<usize>,
        chosen: usize,
    ) {
        let iterations = match is_measured {
            true => MEASURED_ITERATIONS,
            false => COUNTED_ITERATIONS.max(self.device.machine.plain_unrolling()),
        };
        let unrolled = UnrolledLoop {
            unrolling,
            iterations,
            options,
            chosen,
        };
        self.state.unrolled.insert(own, unrolled);
    }

    fn new_loop<const N: usize>(&mut self, types: [Type; N]) -> (LoopId, [Id; N]) {
        self.state.new_loops += 1;
        let of = LoopId(FIRST_LOOP + self.state.new_loops);
        let carried = |at: usize| {
            self.graph
                .add(Op::Carried { of, slot: at + 1 }, &[], types[at], None)
        };
        (of, std::array::from_fn(carried))
    }

    fn loop_node(&mut self, own: LoopId, firsts: &[Id], nexts: &[Id]) -> Id {
        let slots = [firsts, nexts].concat();
        self.graph.add(Op::Loop(own), &slots, Type::Loop, None)
    }

    /// Adds the loop's node, and returns the value of slot 1 after the loop.
    fn close(&mut self, own: LoopId, firsts: &[Id], nexts: &[Id], ty: Type) -> Id {
        let all = self.loop_node(own, firsts, nexts);
        self.graph.add(Op::Exit(1), &[all], ty, None)
    }

    fn step(&mut self, morph: Morph, image: Id, element: Id, like: &Node) -> Id {
        let args = [image, element, self.graph.constant(Int::U32, 1)];
        let op = Op::Freia(Freia::Morph(morph));
        self.graph.add(op, &args, like.ty, like.origin)
    }

    fn measure(&mut self, measure: Measure, image: Id, like: &Node) -> Id {
        let (op, ty) = (Op::Freia(Freia::Measure(measure)), Type::Scalar(Int::I32));
        self.graph.add(op, &[image], ty, like.origin)
    }

    fn sum_of_differences(&mut self, node: &Node) -> Id {
        let op = Op::Freia(Freia::Point(Point::AbsDiff));
        let ty = self.graph[node.args[0]].ty;
        let differences = self.graph.add(op, &node.args, ty, node.origin);
        let sum = self.measure(Measure::Vol, differences, node);
        self.graph.convert(Int::U32, sum)
    }

    fn unroll(&mut self, own: LoopId, node: &Node) -> Option<Id> {
        let (firsts, nexts) = node.args.split_at(node.args.len() / 2);
        let written = self.graph.keep(node.clone());
        let around = self.graph.enclosing_loops();
        let mut nodes = self.graph.needed_by(nexts.iter().copied());
        nodes.retain(|id| around[id.index()].contains(&own));
        let is_measured = nodes.iter().any(|&id| self.graph[id].op.is_reduction());
        let is_innermost = nodes.iter().all(|&id| self.graph[id].ty != Type::Loop);
        self.note(
            own,
            is_measured && is_innermost,
            Unrolling::new(0, 1),
            0..=0,
            0,
        );
        if !is_innermost {
            return None;
        }
        let body = LoopBody {
            own,
            node: written,
            nodes,
            firsts: firsts.to_vec(),
            nexts: nexts.to_vec(),
        };
        let is_outermost = around[written.index()].is_empty();
        (self.unroll_converging(&body, is_outermost)).or_else(|| self.unroll_counted(&body))
    }
}
