//! Loops that take geodesic steps until the volume repeats.
//!
//! After one step the marker only moves towards its mask. So a step that keeps the volume changes
//! nothing, and nor do any after it, unless the 32-bit volume has wrapped.

use std::ops::RangeInclusive;

use super::{AREAS, LoopBody, LoopExpander, predicated};
use crate::converge::{self, Convergence};
use crate::device::scalars::{wide_constant, widened};
use crate::estimate::Unrolling;
use crate::phases::closure;
use freia_graph::range::Ranges;
use freia_graph::{
    Arith, Freia, Graph, Id, Int, LoopId, Measure, Morph, Node, Op, Point, Type, element,
};

/// How many operations below an image are looked into to show that it is binary.
const BINARY_DEPTH: usize = 12;

/// Images whose pixels may differ by more than this are measured to bound their volume.
const NARROW: i128 = 255;

/// A convergence loop of the program.
struct ConvergingLoop<'a> {
    body: &'a LoopBody,
    found: Convergence,
}

/// Iterations that were each tested.
struct TestedSteps {
    slots: Vec<Id>,
    /// After the first iteration and after the last.
    markers: [Id; 2],
    /// A truth value: the program takes every one of them.
    were_all_due: Id,
    /// A truth value: those that it does not take change nothing, unless the volume wraps.
    is_right: Id,
}

impl ConvergingLoop<'_> {
    /// Adds an iteration whose step changes nothing unless `is_on`.
    fn switched(&self, graph: &mut Graph, slots: &[Id], is_on: Id) -> Vec<Id> {
        let element = self.found.element;
        self.body.iterate(graph, slots, &|graph, _, node| {
            if matches!(node.op, Op::Freia(Freia::Morph(_))) && node.args[1] == element {
                let centre = graph.constant(Int::I32, element::CENTRE);
                node.args[1] = graph.select(is_on, element, centre);
            }
        })
    }

    /// The slots after an iteration that is taken to change the marker.
    fn unsettled(&self, graph: &mut Graph, slots: &[Id]) -> Vec<Id> {
        self.body.iterate(graph, slots, &|_, id, node| {
            if id == self.found.is_same {
                (node.op, node.args) = (Op::Const(0), vec![]);
            }
        })
    }

    /// Whether no measure ends the loop while the marker changes. A limit on a counter may.
    fn has_known_limit(&self, graph: &mut Graph) -> bool {
        let mut slots = self.body.carried(graph);
        let is_inside = |id: Id| id > self.body.node || self.body.has(id);
        // A measure may reach the condition through each slot in turn.
        (0..slots.len()).all(|_| {
            slots = self.unsettled(graph, &slots);
            let operands = |id: Id| match is_inside(id) {
                true => graph[id].args.clone(),
                false => vec![],
            };
            let needed = closure(vec![slots[0]], operands);
            !needed
                .iter()
                .any(|&id| graph[id].op.is_reduction() && is_inside(id))
        })
    }
}

/// Whether each pixel is 0 or the greatest value, as after a binarising threshold.
fn is_binary(graph: &Graph, ranges: &Ranges, id: Id, depth: usize) -> bool {
    let node = &graph[id];
    let has_binary_operands = || {
        let is_binary = |&arg: &Id| {
            depth > 0 && graph[arg].ty == node.ty && is_binary(graph, ranges, arg, depth - 1)
        };
        match node.op {
            Op::Freia(Freia::Morph(_)) => {
                ranges.has_centre(node.args[1]) && is_binary(&node.args[0])
            }
            _ => node.args.iter().all(is_binary),
        }
    };
    match node.op {
        Op::Freia(Freia::Threshold) => graph.as_constant(node.args[3]) == Some(1),
        Op::Freia(
            Freia::Morph(_)
            | Freia::Point(Point::Inf | Point::Sup | Point::And | Point::Or | Point::Xor),
        ) => has_binary_operands(),
        _ => false,
    }
}

impl LoopExpander<'_> {
    /// How many iterations run before a loop.
    fn peel(&mut self, own: LoopId, options: RangeInclusive<usize>, factor: usize) -> usize {
        let chosen = self.choice(own, 1.min(*options.end()));
        self.note(own, true, Unrolling::new(chosen, factor), options, chosen);
        chosen
    }

    /// The most by which a pixel can differ between two images. Binary images count as 1, since no sum
    /// of fewer than 2³² equal odd numbers is a multiple of 2³².
    fn span(&mut self, marker: Id, mask: Id) -> i128 {
        self.state.ranges.extend(self.graph);
        let ranges = &self.state.ranges;
        let both = ranges[marker].union(ranges[mask]);
        match [marker, mask].map(|it| is_binary(self.graph, ranges, it, BINARY_DEPTH)) {
            [true, true] => 1,
            _ => both.high - both.low,
        }
    }

    /// A truth value: whether the volume of an image like `mask` could change by a multiple of 2³², which
    /// a 32-bit sum would take for no change, if each pixel changes by at most `span`.
    fn may_wrap(&mut self, mask: Id, span: Id) -> Id {
        let area = Op::Param(AREAS + self.graph.image_type(mask).extent.0);
        let area = self.graph.add(area, &[], self.graph[span].ty, None);
        let most = self.graph.arith(Arith::Mul, area, span);
        let limit = wide_constant(self.graph, u32::MAX.into());
        self.graph.arith(Arith::Lt, limit, most)
    }

    /// The same for a marker that moves to its mask. It measures both if their ranges are wide.
    fn volume_may_wrap(&mut self, morph: Morph, marker: Id, mask: Id, like: &Node) -> Id {
        let span = match self.span(marker, mask) {
            span @ ..=NARROW => wide_constant(self.graph, span),
            _ => {
                let (under, over) = match morph {
                    Morph::Dilate => (marker, mask),
                    Morph::Erode => (mask, marker),
                };
                let ends = [(Measure::Max, over), (Measure::Min, under)];
                let [high, low] = ends.map(|(end, image)| {
                    let found = self.measure(end, image, like);
                    widened(self.graph, found)
                });
                self.graph.arith(Arith::Sub, high, low)
            }
        };
        self.may_wrap(mask, span)
    }

    /// Turns a reconstruction into a loop that ends when a step leaves the volume unchanged. If the
    /// volume may have wrapped, the host then finishes the reconstruction.
    pub(super) fn reconstruct(&mut self, morph: Morph, node: &Node) -> Option<Id> {
        let [marker, mask, element] = node.args[..].try_into().ok()?;
        if !self.takes(morph, self.state.ranges[element]) {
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
        // Adds steps to an image of a given volume, and returns the slots.
        let advance = |this: &mut Self, mut image: Id, mut before: Id, count: usize| {
            if count > 1 {
                image = (1..count).fold(image, |image, _| step(this, image));
                before = this.measure(Measure::Vol, image, node);
            }
            image = step(this, image);
            let after = this.measure(Measure::Vol, image, node);
            let is_same = this.graph.arith(Arith::Eq, before, after);
            [this.graph.negate(is_same), image, after]
        };
        let factor = self.factor(morph, element, self.device.machine.unrolling());
        let (own, [image, before]) = self.new_loop([node.ty, Type::Scalar(Int::I32)]);
        let bounded = step(self, marker);
        let volume = self.measure(Measure::Vol, bounded, node);
        let mut firsts = match self.peel(own, 1..=factor, factor) {
            1 => [self.graph.truth(true), bounded, volume],
            peeled => advance(self, bounded, volume, peeled - 1),
        };
        if factor > 1 {
            // The body does not read this slot, so it needs no measure.
            firsts[2] = self.graph.constant(Int::I32, 0);
        }
        let nexts = advance(self, image, before, factor);
        let settled = self.close(own, &firsts, &nexts, node.ty);

        let may_wrap = self.volume_may_wrap(morph, bounded, mask, node);
        let (own, [image]) = self.new_loop([node.ty]);
        let args = vec![image, mask, element];
        let (no, ended) = (
            self.graph.truth(false),
            self.graph.keep(Node { args, ..*node }),
        );
        Some(self.close(own, &[may_wrap, settled], &[no, ended], node.ty))
    }

    /// Adds `count` iterations, of which only the last is tested. The others are switched off if the
    /// volume `may_wrap`.
    fn tested_last(
        &mut self,
        of: &ConvergingLoop,
        mut slots: Vec<Id>,
        count: usize,
        may_wrap: Id,
    ) -> Vec<Id> {
        let is_on = self.graph.negate(may_wrap);
        for _ in 1..count {
            slots = of.switched(self.graph, &slots, is_on);
        }
        of.body.iterate(self.graph, &slots, &|_, _, _| {})
    }

    /// Adds `count` iterations, and leaves the scalars as the one that ends the loop does. All but the
    /// first are switched off unless `is_on`, and so are those beyond a limit on their number.
    fn tested_each(
        &mut self,
        of: &ConvergingLoop,
        slots: &[Id],
        count: usize,
        mut is_on: Id,
    ) -> TestedSteps {
        let once = of.body.iterate(self.graph, slots, &|_, _, _| {});
        let (mut kept, mut is_due) = (once.clone(), self.graph.truth(true));
        let (mut latest, mut unsettled) = (once.clone(), slots.to_vec());
        for _ in 1..count {
            unsettled = of.unsettled(self.graph, &unsettled);
            is_on = self.graph.arith(Arith::And, is_on, unsettled[0]);
            latest = of.switched(self.graph, &latest, is_on);
            is_due = self.graph.arith(Arith::And, kept[0], is_on);
            kept = predicated(self.graph, is_due, latest.clone(), &kept);
        }
        let markers = [&once, &kept].map(|slots| slots[of.found.slot]);
        let like = self.graph[markers[0]].clone();
        let [early, late] = markers.map(|it| self.volume_of(it, &like));
        let is_same = self.graph.arith(Arith::Eq, early, late);
        TestedSteps {
            is_right: self.graph.arith(Arith::Or, once[0], is_same),
            were_all_due: is_due,
            slots: kept,
            markers,
        }
    }

    /// Unrolls a convergence loop of the program. Without speculation its first iteration is peeled,
    /// since it may raise some pixels and lower others, and so keep the volume before the marker has
    /// settled. With it, steps follow at once, and the volumes show afterwards whether that was right.
    pub(super) fn unroll_converging(&mut self, body: &LoopBody, is_outermost: bool) -> Option<Id> {
        let found = converge::recognise_calls(self.graph, body.node)?;
        let of = &ConvergingLoop { body, found };
        let wanted = self.device.machine.unrolling() / found.steps;
        let factor = self.factor(found.morph, found.element, wanted);
        let is_image = |id: &&Id| self.graph[**id].ty.image().is_some();
        let has_one_image = body.nexts.iter().filter(is_image).count() == 1;
        let may_speculate = self.choices.may_speculate && is_outermost && has_one_image;
        let is_entered = self.graph.as_constant(body.firsts[0]) == Some(1);
        let is_bounded = found.mask != body.nexts[found.slot];
        let is_plain = !found.counts && self.graph.negated(body.nexts[0]) == Some(found.is_same);
        if factor == 1
            || !(is_entered || may_speculate)
            || !(is_plain || has_one_image && of.has_known_limit(self.graph))
            || is_bounded && body.has(found.mask)
            || body.has(found.element)
        {
            return None;
        }
        let options = match (may_speculate, is_entered) {
            (true, true) => 0..=factor,
            (true, false) => 0..=0,
            (false, _) => 1..=1,
        };
        let peeled = self.peel(body.own, options, factor);
        let (carried, always) = (body.carried(self.graph), self.graph.truth(true));
        let like = self.graph[body.nexts[found.slot]].clone();
        if peeled == 0 {
            let mut steps = self.tested_each(of, &carried, factor, always);
            let start = body.firsts[found.slot];
            let mask = if is_bounded { found.mask } else { start };
            let ends = match self.span(start, mask) {
                ..=NARROW => [start, mask],
                _ => steps.markers,
            };
            let may_wrap = self.volume_may_wrap(found.morph, ends[0], ends[1], &like);
            let is_exact = self.graph.negate(may_wrap);
            steps.slots[0] = self.graph.arith(Arith::And, steps.slots[0], is_exact);
            steps
                .slots
                .push(self.graph.arith(Arith::And, steps.is_right, is_exact));
            let all = self.loop_node(
                body.own,
                &[&body.firsts[..], &[always]].concat(),
                &steps.slots,
            );
            let exit = Op::Exit(body.firsts.len());
            let is_right = self.graph.add(exit, &[all], Type::Scalar(Int::BOOL), None);
            self.state.assumptions.push(is_right);
            return Some(all);
        }

        let steps = self.tested_each(of, &body.firsts, peeled, always);
        let marker = steps.markers[0];
        let mask = if is_bounded { found.mask } else { marker };
        let may_wrap = self.volume_may_wrap(found.morph, marker, mask, &like);
        let is_exact = self.graph.negate(may_wrap);
        if peeled > 1 {
            let had_settled = self.graph.arith(Arith::And, steps.is_right, is_exact);
            let is_right = self.graph.arith(Arith::Or, steps.were_all_due, had_settled);
            self.state.assumptions.push(is_right);
        }
        let nexts = match is_plain {
            true => self.tested_last(of, carried, factor, may_wrap),
            false => self.tested_each(of, &carried, factor, is_exact).slots,
        };
        Some(self.loop_node(body.own, &steps.slots, &nexts))
    }

    /// The node that measures an image's volume, which is added if there is none.
    fn volume_of(&mut self, image: Id, like: &Node) -> Id {
        let is_volume = |&id: &Id| self.graph[id].op == Op::Freia(Freia::Measure(Measure::Vol));
        let known = self.graph.users(image).find(is_volume);
        known.unwrap_or_else(|| self.measure(Measure::Vol, image, like))
    }
}
