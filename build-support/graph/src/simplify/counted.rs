//! Loops that count up or down by one. Their number of trips has a formula, so a morphology that they
//! repeat becomes one operation with a run-time count.

use std::collections::HashMap;

use super::substitute::substitute;
use crate::range::{Range, Ranges};
use crate::{Arith, Freia, Graph, Id, Int, LoopId, Node, Op, Slot};

const MOST_STEPS: i128 = u32::MAX as i128;

/// Replaces the exits of repeated morphologies and of counters by their formulas.
pub(super) fn close_counted_loops(graph: &mut Graph) -> usize {
    let loops = graph.loop_slots();
    if loops.is_empty() {
        return 0;
    }
    let around = graph.enclosing_loops();
    // Formulas are built in a copy of the graph, which is dropped if none is used.
    let mut builder = TripCountBuilder {
        graph: graph.clone(),
        ranges: Ranges::default(),
    };
    let mut replacements = HashMap::new();
    for (id, slots) in loops {
        let in_body = |&of: &LoopId| graph[id].op == Op::Loop(of);
        let is_invariant = |value: Id| !around[value.index()].iter().any(in_body);
        let counter = InductionVariable::find(graph, &slots, is_invariant);
        let Some(trips) = counter.and_then(|counter| builder.trips(&counter, slots[0].first))
        else {
            continue;
        };
        for slot in &slots[1..] {
            let Some(exit) = slot.exit else { continue };
            let formula = if is_repeated_morphology(graph, slot, is_invariant) {
                builder.all_steps(slot, &trips)
            } else {
                stride(graph, slot).map(|stride| builder.last_count(slot, stride, &trips))
            };
            replacements.extend(Some(exit).zip(formula));
        }
    }
    if !replacements.is_empty() {
        *graph = builder.graph;
    }
    substitute(graph, &replacements)
}

/// Whether the slot goes through one morphology, and the body has no other use for it.
fn is_repeated_morphology(graph: &Graph, slot: &Slot, is_invariant: impl Fn(Id) -> bool) -> bool {
    let used_once = |id: Id| graph.users(id).nth(1).is_none();
    match (graph[slot.next].op, &graph[slot.next].args[..]) {
        (Op::Freia(Freia::Morph(_)), &[image, element, steps]) => {
            Some(image) == slot.carried
                && [image, slot.next].into_iter().all(used_once)
                && [element, steps].into_iter().all(is_invariant)
        }
        _ => false,
    }
}

/// Splits a scalar into a base and a constant offset, modulo 2 to the power `bits`.
fn offset(graph: &Graph, mut id: Id, bits: u8) -> (Id, i128) {
    let mut total = 0;
    while graph.int(id).bits >= bits {
        let args = &graph[id].args;
        let constant = args.get(1).and_then(|&arg| graph.as_constant(arg));
        match (graph[id].op, constant) {
            (Op::Convert, _) if graph.int(args[0]).bits >= bits => {}
            (Op::Arith(Arith::Add), Some(constant)) => total += constant,
            (Op::Arith(Arith::Sub), Some(constant)) => total -= constant,
            _ => break,
        }
        id = args[0];
    }
    (id, Int { bits, signed: true }.convert(total))
}

/// What each iteration adds to an integer slot.
fn stride(graph: &Graph, slot: &Slot) -> Option<i128> {
    let ty = graph[slot.next].ty.scalar().filter(|&ty| ty != Int::BOOL)?;
    let (base, stride) = offset(graph, slot.next, ty.bits);
    (Some(base) == slot.carried).then_some(stride)
}

/// The truth values that `id` is the conjunction of.
fn conjuncts(graph: &Graph, id: Id) -> Vec<Id> {
    /// Shared operands could make a conjunction exponentially long.
    const MOST: usize = 16;
    let (mut found, mut pending) = (Vec::new(), vec![id]);
    while let Some(id) = pending.pop() {
        if graph[id].op == Op::Arith(Arith::And) && found.len() + pending.len() < MOST {
            pending.extend(&graph[id].args);
        } else {
            found.push(id);
        }
    }
    found
}

/// An induction variable with a step of ±1, and the comparison that keeps the loop running.
struct InductionVariable {
    first: Id,
    /// 1 or -1.
    stride: i128,
    /// The type in which the tested value wraps. It may be widened for the comparison.
    ty: Int,
    /// The tested value minus the slot's next value.
    lead: i128,
    bound: Id,
    /// `Eq` or `Lt`.
    comparison: Arith,
    bound_is_left: bool,
    negated: bool,
}

impl InductionVariable {
    fn find(
        graph: &Graph,
        slots: &[Slot],
        is_invariant: impl Fn(Id) -> bool,
    ) -> Option<InductionVariable> {
        // In the body, whatever let the loop start is still true.
        let given = conjuncts(graph, slots[0].first);
        let mut tests = conjuncts(graph, slots[0].next);
        tests.retain(|id| !given.contains(id) && Some(*id) != slots[0].carried);
        let [test] = tests[..] else { return None };

        let compared = graph.negated(test).unwrap_or(test);
        let (Op::Arith(comparison @ (Arith::Eq | Arith::Lt)), &[left, right]) =
            (graph[compared].op, &graph[compared].args[..])
        else {
            return None;
        };
        let bound_is_left = is_invariant(left);
        let (bound, tested) = if bound_is_left {
            (left, right)
        } else {
            (right, left)
        };
        let tested = graph.widened(tested).unwrap_or(tested);
        let ty = graph.int(tested);
        let (carried, ahead) = offset(graph, tested, ty.bits);
        let slot = slots.iter().find(|slot| slot.carried == Some(carried))?;
        let stride = stride(graph, slot)?;

        let negated = compared != test;
        let rises_to_bound = bound_is_left == negated;
        let approaches = match comparison {
            Arith::Eq => negated && stride.abs() == 1,
            _ => stride == if rises_to_bound { 1 } else { -1 },
        };
        let fits = is_invariant(bound) && graph.int(carried).bits == ty.bits;
        (approaches && fits).then_some(InductionVariable {
            first: slot.first,
            stride,
            ty,
            lead: ahead - stride,
            bound,
            comparison,
            bound_is_left,
            negated,
        })
    }
}

/// How often a loop runs.
struct Trips {
    /// A `u32`.
    count: Id,
    most: i128,
}

struct TripCountBuilder {
    graph: Graph,
    ranges: Ranges,
}

impl TripCountBuilder {
    fn range(&mut self, id: Id) -> Range {
        self.ranges.extend(&self.graph);
        self.ranges[id]
    }

    fn plus(&mut self, value: Id, constant: i128) -> Id {
        let constant = self.graph.constant(self.graph.int(value), constant);
        self.graph.arith(Arith::Add, value, constant)
    }

    /// The trip count as a formula. It is wrong only for a bound that the counter can never pass,
    /// and such a loop does not end.
    fn trips(&mut self, counter: &InductionVariable, entered: Id) -> Option<Trips> {
        let (start, passes) = self.before_first_trip(counter);
        let (from, to) = match counter.stride {
            1 => (start, counter.bound),
            _ => (counter.bound, start),
        };
        let is_ordered = counter.comparison == Arith::Lt;
        let inclusive = i128::from(is_ordered && counter.negated);
        let past = Range::exactly(inclusive * counter.stride);
        let stop = self.range(counter.bound).corners(past, |a, b| a + b);
        let can_stop = match counter.stride {
            _ if !is_ordered => stop.within(Range::of(counter.ty)),
            1 => stop.high <= Range::of(counter.ty).high,
            _ => stop.low >= Range::of(counter.ty).low,
        };
        if self.graph.keeps_endless_loops && !can_stop {
            return None;
        }
        let unsigned = Int {
            signed: false,
            ..counter.ty
        };
        let [low, high] = [from, to].map(|end| self.graph.convert(unsigned, end));
        let distance = self.graph.arith(Arith::Sub, high, low);
        let mut count = self.plus(distance, inclusive);

        let mut most = self.range(count).high;
        if is_ordered {
            most = most.min(self.range(to).high - self.range(from).low + inclusive);
        }
        let is_tested_first = conjuncts(&self.graph, entered).contains(&passes);
        if !is_tested_first && self.range(passes).low == 0 {
            // The first trip always runs. If the counter wraps during it, the remaining count may
            // overflow.
            let stride = Range::exactly(counter.stride);
            let after = self.range(start).corners(stride, |a, b| a + b);
            if !is_ordered || !after.within(Range::of(counter.ty)) {
                return None;
            }
            let one = self.graph.constant(unsigned, 1);
            count = self.graph.select(passes, count, one);
        }
        let count = self.graph.convert(Int::U32, count);
        let none = self.graph.constant(Int::U32, 0);
        (most <= MOST_STEPS).then(|| Trips {
            count: self.graph.select(entered, count, none),
            most: most.max(1),
        })
    }

    /// The value that a test before the first iteration would see, and that test.
    fn before_first_trip(&mut self, counter: &InductionVariable) -> (Id, Id) {
        let (base, ahead) = offset(&self.graph, counter.first, counter.ty.bits);
        let base = self.graph.convert(counter.ty, base);
        let start = self.plus(base, ahead + counter.lead);
        let graph = &mut self.graph;
        let widened = graph.convert(graph.int(counter.bound), start);
        let test = match counter.bound_is_left {
            true => graph.arith(counter.comparison, counter.bound, widened),
            false => graph.arith(counter.comparison, widened, counter.bound),
        };
        (
            start,
            if counter.negated {
                graph.negate(test)
            } else {
                test
            },
        )
    }

    fn all_steps(&mut self, slot: &Slot, trips: &Trips) -> Option<Id> {
        let node = self.graph[slot.next].clone();
        let (element, steps) = (node.args[1], node.args[2]);
        (self.range(steps).high * trips.most <= MOST_STEPS).then(|| {
            let total = self.graph.arith(Arith::Mul, trips.count, steps);
            let args = vec![slot.first, element, total];
            self.graph.keep(Node { args, ..node })
        })
    }

    fn last_count(&mut self, slot: &Slot, stride: i128, trips: &Trips) -> Id {
        let graph = &mut self.graph;
        let ty = graph.int(slot.first);
        let (count, stride) = (graph.convert(ty, trips.count), graph.constant(ty, stride));
        let moved = graph.arith(Arith::Mul, count, stride);
        graph.arith(Arith::Add, slot.first, moved)
    }
}
