//! Unrolls repeated morphology, so that one iteration of a loop uses all of the device.
//!
//! Surplus steps of an iteration are switched off at run time, by a structuring element that has
//! only its centre.

use std::collections::HashMap;

use super::DeviceTarget;
use super::scalars::{I16, wide_constant, widened};
use crate::converge;
use crate::estimate::Unrolling;
use freia_graph::range::{Range, Ranges};
use freia_graph::{
    Arith, Extent, Freia, Graph, Id, Int, LoopId, Measure, Morph, Node, Op, Point, Type, element,
};

/// A longer morphology becomes a loop, so that its code stays small.
const MOST_STEPS: i128 = 256;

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

struct LoopExpander<'a> {
    device: &'a DeviceTarget,
    graph: &'a mut Graph,
    ranges: &'a mut Ranges,
    loops: &'a mut usize,
    unrolled: &'a mut HashMap<LoopId, Unrolling>,
}

/// An equal graph with no `Sad`, in which each morphology that the machine takes has a small,
/// constant number of steps. Also returns how its loops were unrolled.
pub(super) fn expand(graph: &Graph, device: &DeviceTarget) -> (Graph, HashMap<LoopId, Unrolling>) {
    let mut unrolled = HashMap::new();
    let (mut ranges, mut loops) = (Ranges::default(), FIRST_LOOP);
    let expanded = graph.rebuild(|graph, node| {
        ranges.extend(graph);
        let mut expansion = LoopExpander {
            device,
            graph,
            ranges: &mut ranges,
            loops: &mut loops,
            unrolled: &mut unrolled,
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
    (expanded.rebuild(Graph::keep), unrolled)
}

impl LoopExpander<'_> {
    fn takes(&self, morph: Morph, element: Range) -> bool {
        let operands = [I16, element, Range::exactly(1)];
        (self
            .device
            .machine
            .refuses(Op::Freia(Freia::Morph(morph)), &operands))
        .is_none()
    }

    fn unrolling(&self, morph: Morph, element: Id) -> usize {
        let switched = self.ranges[element].union(Range::exactly(element::CENTRE));
        match !self.device.call_per_operation && self.takes(morph, switched) {
            true => self.device.machine.unrolling().max(1),
            false => 1,
        }
    }

    fn note_unrolling(&mut self, own: LoopId, peeled: usize, factor: usize) {
        let (peeled, factor) = (peeled as u64, factor as u64);
        self.unrolled.insert(own, Unrolling { peeled, factor });
    }

    fn new_loop<const N: usize>(&mut self, types: [Type; N]) -> (LoopId, [Id; N]) {
        *self.loops += 1;
        let of = LoopId(*self.loops);
        let carried = |at: usize| {
            self.graph
                .add(Op::Carried { of, slot: at + 1 }, &[], types[at], None)
        };
        (of, std::array::from_fn(carried))
    }

    /// Adds the loop's node, and returns the value of slot 1 after the loop.
    fn close(&mut self, own: LoopId, firsts: &[Id], nexts: &[Id], ty: Type) -> Id {
        let all = self
            .graph
            .add(Op::Loop(own), &[firsts, nexts].concat(), Type::Loop, None);
        self.graph.add(Op::Exit(1), &[all], ty, None)
    }

    fn step(&mut self, morph: Morph, image: Id, element: Id, like: &Node) -> Id {
        let one = self.graph.constant(Int::U32, 1);
        self.graph.add(
            Op::Freia(Freia::Morph(morph)),
            &[image, element, one],
            like.ty,
            like.origin,
        )
    }

    fn measure(&mut self, measure: Measure, image: Id, like: &Node) -> Id {
        let ty = Type::Scalar(Int::I32);
        self.graph.add(
            Op::Freia(Freia::Measure(measure)),
            &[image],
            ty,
            like.origin,
        )
    }

    fn sum_of_differences(&mut self, node: &Node) -> Id {
        let (op, ty) = (
            Op::Freia(Freia::Point(Point::AbsDiff)),
            self.graph[node.args[0]].ty,
        );
        let differences = self.graph.add(op, &node.args, ty, node.origin);
        let sum = self.measure(Measure::Vol, differences, node);
        self.graph.convert(Int::U32, sum)
    }

    fn repeat(&mut self, morph: Morph, node: &Node) -> Option<Id> {
        let [image, element, steps] = node.args[..].try_into().ok()?;
        let range = self.ranges[steps];
        if !self.takes(morph, self.ranges[element]) {
            return None;
        }
        if let Some(count @ ..=MOST_STEPS) = range.constant() {
            let args = vec![image, element, self.graph.constant(Int::U32, count)];
            return Some(self.graph.keep(Node { args, ..*node }));
        }
        let count = range.high.min(self.unrolling(morph, element) as i128);
        // Builds one iteration and returns the next values of the slots. The first `sure` steps are
        // known to be needed.
        let advance = |this: &mut Self, mut image: Id, left: Id, sure: i128| {
            let centre = this.graph.constant(Int::I32, element::CENTRE);
            for done in 0..count {
                let before = this.graph.constant(Int::U32, done);
                let is_due = this.graph.arith(Arith::Lt, before, left);
                let chosen = this.graph.select(is_due, element, centre);
                image = this.step(
                    morph,
                    image,
                    if done < sure { element } else { chosen },
                    node,
                );
            }
            let count = this.graph.constant(Int::U32, count);
            let goes_on = this.graph.arith(Arith::Lt, count, left);
            [goes_on, image, this.graph.arith(Arith::Sub, left, count)]
        };
        let firsts = match self.unrolling(morph, element) {
            1 => [self.graph.convert(Int::BOOL, steps), image, steps],
            _ if range.high == count => return Some(advance(self, image, steps, range.low)[1]),
            _ => advance(self, image, steps, range.low),
        };
        let (own, [image, left]) = self.new_loop([node.ty, Type::Scalar(Int::U32)]);
        let nexts = advance(self, image, left, 1);
        if count > 1 {
            self.note_unrolling(own, count as usize, count as usize);
        }
        Some(self.close(own, &firsts, &nexts, node.ty))
    }

    /// A Boolean node: whether the marker's volume could change by a multiple of 2³², which a
    /// 32-bit sum would take for no change.
    fn volume_may_wrap(&mut self, morph: Morph, marker: Id, mask: Id, like: &Node) -> Option<Id> {
        self.ranges.extend(self.graph);
        let both = self.ranges[marker].union(self.ranges[mask]);
        let span = if both.high - both.low <= 255 {
            wide_constant(self.graph, both.high - both.low)
        } else {
            let (under, over) = if morph == Morph::Dilate {
                (marker, mask)
            } else {
                (mask, marker)
            };
            let ends = [(Measure::Max, over), (Measure::Min, under)];
            let [high, low] = ends.map(|(end, image)| {
                let found = self.measure(end, image, like);
                widened(self.graph, found)
            });
            self.graph.arith(Arith::Sub, high, low)
        };
        let area = Op::Param(AREAS + self.graph[mask].ty.image()?.extent.0);
        let area = self.graph.add(area, &[], self.graph[span].ty, None);
        let most = self.graph.arith(Arith::Mul, area, span);
        let limit = wide_constant(self.graph, u32::MAX.into());
        Some(self.graph.arith(Arith::Lt, limit, most))
    }

    /// Turns a reconstruction into a loop that ends when a step leaves the volume unchanged. If the
    /// volume may have wrapped, the host then finishes the reconstruction.
    fn reconstruct(&mut self, morph: Morph, node: &Node) -> Option<Id> {
        let [marker, mask, element] = node.args[..].try_into().ok()?;
        if !self.takes(morph, self.ranges[element]) {
            return None;
        }
        let bound = Op::Freia(Freia::Point(match morph {
            Morph::Dilate => Point::Inf,
            Morph::Erode => Point::Sup,
        }));
        let step = |this: &mut Self, image: Id| {
            let moved = this.step(morph, image, element, node);
            this.graph.add(bound, &[moved, mask], node.ty, node.origin)
        };
        let count = self.unrolling(morph, element);
        let bounded = step(self, marker);
        let (yes, no) = (self.graph.truth(true), self.graph.truth(false));
        let first_volume = match count {
            1 => self.measure(Measure::Vol, bounded, node),
            _ => self.graph.constant(Int::I32, 0),
        };

        let (own, [mut image, mut before]) = self.new_loop([node.ty, Type::Scalar(Int::I32)]);
        self.note_unrolling(own, 1, count);
        if count > 1 {
            image = (1..count).fold(image, |image, _| step(self, image));
            before = self.measure(Measure::Vol, image, node);
        }
        image = step(self, image);
        let after = self.measure(Measure::Vol, image, node);
        let is_same = self.graph.arith(Arith::Eq, before, after);
        let nexts = [self.graph.negate(is_same), image, after];
        let settled = self.close(own, &[yes, bounded, first_volume], &nexts, node.ty);

        let may_wrap = self.volume_may_wrap(morph, bounded, mask, node)?;
        let (own, [image]) = self.new_loop([node.ty]);
        let args = vec![image, mask, element];
        let ended = self.graph.keep(Node { args, ..*node });
        Some(self.close(own, &[may_wrap, settled], &[no, ended], node.ty))
    }

    /// Unrolls a convergence loop of the program. The first iteration is peeled, and after it the
    /// marker only moves towards the mask. Each later iteration takes several steps, unless the
    /// volume may wrap.
    fn unroll(&mut self, own: LoopId, node: &Node) -> Option<Id> {
        let (firsts, nexts) = node.args.split_at(node.args.len() / 2);
        let written = self.graph.keep(node.clone());
        let found = converge::recognise_calls(self.graph, written)?;
        let count = self.unrolling(found.morph, found.element);
        let around = self.graph.enclosing_loops();
        let mut body = self.graph.needed_by(nexts.iter().copied());
        body.retain(|id| around[id.index()].contains(&own));
        if count == 1
            || self.graph.as_constant(firsts[0]) != Some(1)
            || body.contains(&found.mask)
            || body.iter().any(|&id| self.graph[id].ty == Type::Loop)
        {
            return None;
        }
        let iterate = |graph: &mut Graph, slots: &[Id], element: Id| -> Vec<Id> {
            let mut copies = HashMap::new();
            for &id in &body {
                let mut node = graph[id].clone();
                (node.args.iter_mut()).for_each(|arg| *arg = *copies.get(arg).unwrap_or(arg));
                if matches!(node.op, Op::Freia(Freia::Morph(_))) && node.args[1] == found.element {
                    node.args[1] = element;
                }
                let copy = match node.op {
                    Op::Carried { slot, .. } => slots[slot],
                    _ => graph.keep(node),
                };
                copies.insert(id, copy);
            }
            nexts
                .iter()
                .map(|id| *copies.get(id).unwrap_or(id))
                .collect()
        };
        let firsts = iterate(self.graph, firsts, found.element);
        let like = self.graph[firsts[found.slot]].clone();
        let may_wrap = self.volume_may_wrap(found.morph, firsts[found.slot], found.mask, &like)?;
        let centre = self.graph.constant(Int::I32, element::CENTRE);
        let switched = self.graph.select(may_wrap, centre, found.element);

        self.note_unrolling(own, 1, count);
        let mut slots = firsts.clone();
        for &id in &body {
            if let Op::Carried { slot, .. } = self.graph[id].op {
                slots[slot] = id;
            }
        }
        for _ in 1..count {
            slots = iterate(self.graph, &slots, switched);
        }
        let args = [firsts, iterate(self.graph, &slots, found.element)].concat();
        Some(self.graph.keep(Node { args, ..*node }))
    }
}
