//! Loops whose number of iterations does not depend on the pixels.

use super::{LoopBody, LoopExpander, predicated};
use crate::estimate::Unrolling;
use freia_graph::{Arith, Footprint, Freia, Graph, Id, Int, Morph, Node, Op, Point, Type, element};

/// A longer morphology becomes a loop, so that its code stays small.
const MOST_STEPS: i128 = 256;

/// The operands with which an operation leaves its first one as it is, by their positions.
fn neutral_operands(graph: &Graph, node: &Node) -> Option<Vec<(usize, i128)>> {
    let pixel = node.ty.image()?.depth.int();
    let value = match node.op {
        Op::Freia(Freia::Morph(_)) => element::CENTRE,
        Op::Freia(Freia::Convolve { width, height }) => {
            let weight = |at: usize| (1 + at, i128::from(at == width * height / 2));
            return Some((0..width * height).map(weight).collect());
        }
        Op::Freia(Freia::Point(point)) if graph[node.args[1]].ty.scalar().is_some() => {
            match point {
                Point::Add
                | Point::Sub
                | Point::AddSat
                | Point::SubSat
                | Point::Or
                | Point::Xor => 0,
                Point::Mul | Point::Div => 1,
                Point::And => pixel.convert(-1),
                Point::Inf => pixel.highest(),
                Point::Sup => pixel.lowest(),
                Point::AbsDiff => return None,
            }
        }
        _ => return None,
    };
    Some(vec![(1, value)])
}

/// The operations that lead from a slot's image to its next one, if they can be switched off. The last
/// may instead be one that changes nothing when it is repeated, such as the bound of a geodesic step.
fn chain(graph: &Graph, body: &LoopBody, slot: usize) -> Option<Vec<Id>> {
    let (mut id, mut chain) = (body.nexts[slot], vec![]);
    if let Op::Freia(Freia::Point(Point::Inf | Point::Sup | Point::And | Point::Or)) = graph[id].op
        && let [one, other] = graph.images(id).collect::<Vec<_>>()[..]
        && body.has(one) != body.has(other)
    {
        chain.push(id);
        id = if body.has(one) { one } else { other };
    }
    while graph[id].op != (Op::Carried { of: body.own, slot }) {
        neutral_operands(graph, &graph[id]).filter(|_| body.has(id))?;
        chain.push(id);
        id = graph[id].args[0];
    }
    Some(chain)
}

impl LoopExpander<'_> {
    /// Turns a morphology whose count is large, or known only at run time, into a loop.
    pub(super) fn repeat(&mut self, morph: Morph, node: &Node) -> Option<Id> {
        let [image, element, steps] = node.args[..].try_into().ok()?;
        let range = self.state.ranges[steps];
        if !self.takes(morph, self.state.ranges[element]) {
            return None;
        }
        if let Some(count @ ..=MOST_STEPS) = range.constant() {
            let args = vec![image, element, self.graph.constant(Int::U32, count)];
            return Some(self.graph.keep(Node { args, ..*node }));
        }
        // Adds `count` steps, of which the first `sure` are known to be needed. Returns the slots.
        let advance = |this: &mut Self, mut image: Id, left: Id, count: usize, sure: i128| {
            let centre = this.graph.constant(Int::I32, element::CENTRE);
            for done in 0..count as i128 {
                let before = this.graph.constant(Int::U32, done);
                let is_due = this.graph.arith(Arith::Lt, before, left);
                let chosen = this.graph.select(is_due, element, centre);
                let element = if done < sure { element } else { chosen };
                image = this.step(morph, image, element, node);
            }
            let count = this.graph.constant(Int::U32, count as i128);
            let goes_on = this.graph.arith(Arith::Lt, count, left);
            [goes_on, image, this.graph.arith(Arith::Sub, left, count)]
        };
        let factor = self.factor(morph, element, self.device.machine.plain_unrolling());
        if factor > 1 && range.high <= factor as i128 {
            return Some(advance(self, image, steps, range.high as usize, range.low)[1]);
        }
        let (own, [carried, left]) = self.new_loop([node.ty, Type::Scalar(Int::U32)]);
        let most = if factor > 1 { factor } else { 0 };
        let peeled = self.choice(own, most);
        self.note(own, false, Unrolling::new(peeled, factor), 0..=most, peeled);
        let firsts = advance(self, image, steps, peeled, range.low);
        let nexts = advance(self, carried, left, factor, 1);
        Some(self.close(own, &firsts, &nexts, node.ty))
    }

    /// Unrolls a loop of the program that measures nothing, and whose operations can be switched off.
    pub(super) fn unroll_counted(&mut self, body: &LoopBody) -> Option<Id> {
        let graph = &*self.graph;
        let images = (0..body.nexts.len()).filter(|&at| graph[body.nexts[at]].ty.image().is_some());
        let chains = images.map(|slot| chain(graph, body, slot));
        let chains = chains.collect::<Option<Vec<_>>>()?;
        let stages = |chain: &Vec<Id>| {
            let steps = |&id: &Id| match graph[id].op {
                Op::Freia(Freia::Morph(_)) => graph.as_constant(graph[id].args[2]),
                op => Some((op.describe().footprint == Footprint::Neighbours).into()),
            };
            chain.iter().map(steps).sum::<Option<i128>>()
        };
        let stages = chains.iter().map(stages).sum::<Option<i128>>()?.max(1);
        let most = self.device.machine.plain_unrolling() / usize::try_from(stages).ok()?;
        let is_refused = |&id: &Id| {
            let node = &graph[id];
            let ranges = Vec::from_iter(node.args.iter().map(|&arg| self.state.ranges[arg]));
            node.op.is_reduction() || self.device.machine.refuses(node.op, &ranges).is_some()
        };
        if most < 2
            || self.device.call_per_operation
            || chains.iter().all(Vec::is_empty)
            || body.nodes.iter().any(is_refused)
        {
            return None;
        }

        let factor = self.choice(body.own, 1);
        self.note(body.own, false, Unrolling::new(0, factor), 1..=most, factor);
        let mut slots = body.iterate(self.graph, &body.carried(self.graph), &|_, _, _| {});
        for _ in 1..factor {
            let is_due = slots[0];
            let switch = |graph: &mut Graph, _: Id, node: &mut Node| {
                for (at, neutral) in neutral_operands(graph, node).into_iter().flatten() {
                    let neutral = graph.constant(Int::I32, neutral);
                    node.args[at] = graph.select(is_due, node.args[at], neutral);
                }
            };
            let after = body.iterate(self.graph, &slots, &switch);
            slots = predicated(self.graph, is_due, after, &slots);
        }
        Some(self.loop_node(body.own, &body.firsts, &slots))
    }
}
