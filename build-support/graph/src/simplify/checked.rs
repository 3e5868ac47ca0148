//! Loop versioning, for a convergence loop that checks its volume for overflow as Rust's does.
//!
//! The check is a second way out, so no target could jump to the reconstruction. But the marker stays
//! between the lesser and the greater of its first value and the mask. If the sums of those two fit,
//! a copy of the loop without the check runs instead.

use std::collections::HashMap;

use super::substitute::substitute;
use super::view::operands;
use crate::{Arith, Freia, Graph, Id, Int, LoopId, Morph, Op, Point, Reduce, Slot, Type, element};

const SUM: Op = Op::Reduce(Reduce::Sum);

struct CheckedLoop {
    body: Vec<Id>,
    marker: Slot,
    mask: Id,
    /// The slot that stays true once a check has failed.
    flag: Slot,
    /// The tests that a sum fits an `i32`.
    checks: Vec<Id>,
}

pub(super) fn hoist_overflow_checks(graph: &mut Graph) -> usize {
    let loops = graph.loop_slots();
    let mut found = loops
        .iter()
        .filter_map(|(id, slots)| Some((*id, slots, recognise(graph, *id, slots)?)));
    let Some((id, slots, checked)) = found.next() else {
        return 0;
    };
    let mut is_safe = graph.negate(checked.flag.first);
    for point in [Point::Inf, Point::Sup] {
        let (step, args) = (
            graph[checked.marker.next].clone(),
            [checked.marker.first, checked.mask],
        );
        let bound = graph.add(Op::Freia(Freia::Point(point)), &args, step.ty, step.origin);
        let sum = graph.add(SUM, &[bound], Type::Scalar(Int::I64), step.origin);
        let fits = fits(graph, sum);
        is_safe = graph.arith(Arith::And, is_safe, fits);
    }
    let unchecked = unchecked_copy(graph, slots, &checked, is_safe);

    let (mut original, is_unsafe) = (graph[id].clone(), graph.negate(is_safe));
    original.args[0] = graph.arith(Arith::And, slots[0].first, is_unsafe);
    for slot in &slots[1..] {
        let ty = graph[slot.first].ty;
        original.args[slot.number] = graph.add(Op::Exit(slot.number), &[unchecked], ty, None);
    }
    let original = graph.keep(original);
    substitute(graph, &HashMap::from([(id, original)]))
}

fn fits(graph: &mut Graph, sum: Id) -> Id {
    let narrow = graph.convert(Int::I32, sum);
    let again = graph.convert(Int::I64, narrow);
    graph.arith(Arith::Eq, again, sum)
}

fn unchecked_copy(graph: &mut Graph, slots: &[Slot], checked: &CheckedLoop, is_safe: Id) -> Id {
    let numbers = graph.ids().filter_map(|id| match graph[id].op {
        Op::Loop(own) => Some(own.0 + 1),
        _ => None,
    });
    let of = LoopId(numbers.max().unwrap_or(0));
    let mut copies = HashMap::new();
    for &id in &checked.body {
        let mut node = graph[id].clone();
        (node.args.iter_mut()).for_each(|arg| *arg = *copies.get(arg).unwrap_or(arg));
        let copy = match node.op {
            _ if checked.checks.contains(&id) => graph.truth(true),
            _ if checked.flag.carried == Some(id) => graph.truth(false),
            Op::Carried { slot, .. } => graph.add(Op::Carried { of, slot }, &[], node.ty, None),
            _ => graph.keep(node),
        };
        copies.insert(id, copy);
    }
    let mut args = Vec::from_iter(slots.iter().map(|slot| slot.first));
    args[0] = graph.arith(Arith::And, args[0], is_safe);
    args.extend(
        slots
            .iter()
            .map(|slot| *copies.get(&slot.next).unwrap_or(&slot.next)),
    );
    graph.add(Op::Loop(of), &args, Type::Loop, None)
}

fn recognise(graph: &Graph, id: Id, slots: &[Slot]) -> Option<CheckedLoop> {
    let (marker, mask) = slots
        .iter()
        .find_map(|it| Some((*it, mask_of(graph, it)?)))?;
    let Op::Loop(own) = graph[id].op else {
        return None;
    };
    let (around, mut body) = (graph.enclosing_loops(), graph.needed_by([id]));
    body.retain(|id| around[id.index()].contains(&own));
    // That is how the original is left, behind its copy.
    let is_done = matches!(graph[marker.first].op, Op::Exit(_))
        && graph.as_constant(slots[0].first).is_none();
    if is_done || body.contains(&mask) || body.iter().any(|&id| graph[id].ty == Type::Loop) {
        return None;
    }
    let is_of_marker = |image: Id| image == marker.next || Some(image) == marker.carried;
    let is_check = |&id: &Id| checked_image(graph, id).is_some_and(is_of_marker);
    let checks = Vec::from_iter(body.iter().copied().filter(is_check));
    let is_flag = |slot: &&Slot| {
        slot.carried
            .is_some_and(|it| it != slot.next && stays_false(graph, slot.next, it, &checks))
    };
    let flag = *slots[1..].iter().find(is_flag)?;
    Some(CheckedLoop {
        body,
        marker,
        mask,
        flag,
        checks,
    })
}

/// The mask, if a slot takes geodesic steps that keep their centre.
fn mask_of(graph: &Graph, slot: &Slot) -> Option<Id> {
    let morph = match graph[slot.next].op {
        Op::Freia(Freia::Point(Point::Inf)) => Morph::Dilate,
        Op::Freia(Freia::Point(Point::Sup)) => Morph::Erode,
        _ => return None,
    };
    let args = &graph[slot.next].args;
    let mut orders = [(args[0], args[1]), (args[1], args[0])].into_iter();
    orders.find_map(|(step, mask)| {
        let [marker, element, _] = operands(&graph[step], Op::Freia(Freia::Morph(morph)))?;
        let has_centre = graph.as_constant(element)? & element::CENTRE != 0;
        (has_centre && Some(marker) == slot.carried && graph[mask].ty == graph[marker].ty)
            .then_some(mask)
    })
}

/// The image whose sum a node tests, as [`fits`] does.
fn checked_image(graph: &Graph, id: Id) -> Option<Id> {
    let [sum, again] = operands(&graph[id], Op::Arith(Arith::Eq))?;
    let [narrow] = operands(&graph[again], Op::Convert)?;
    let [image] = operands(&graph[sum], SUM)?;
    let is_narrowed = operands(&graph[narrow], Op::Convert) == Some([sum]);
    (is_narrowed && [narrow, sum].map(|it| graph.int(it)) == [Int::I32, Int::I64]).then_some(image)
}

/// Whether a node is false if `flag` is, and the checks hold.
fn stays_false(graph: &Graph, id: Id, flag: Id, checks: &[Id]) -> bool {
    match operands::<2>(&graph[id], Op::Arith(Arith::Or)) {
        Some(sides) => sides.iter().all(|&it| stays_false(graph, it, flag, checks)),
        None if id == flag => graph.int(id) == Int::BOOL,
        None => graph.negated(id).is_some_and(|it| checks.contains(&it)),
    }
}
