//! Loops and slots that do nothing. Hoisting needs no pass of its own: a body is only what depends
//! on a slot, so work leaves it as soon as its slots are found to be invariant.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::substitute::substitute;
use crate::{Graph, Id, LoopId, Node, Op, Slot};

/// Substitutes what `find` says for each loop's carried values and exits.
fn replace_in_loops(
    graph: &mut Graph,
    mut find: impl FnMut(&Graph, Id, &[Slot]) -> Vec<(Option<Id>, Id)>,
) -> usize {
    let loops = graph.loop_slots();
    let found = loops.iter().flat_map(|(id, slots)| find(graph, *id, slots));
    let replacements = found.filter_map(|(old, new)| Some((old?, new))).collect();
    substitute(graph, &replacements)
}

fn is_entered(graph: &Graph, slots: &[Slot]) -> bool {
    graph.as_constant(slots[0].first) == Some(1)
}

pub(super) fn zero_trips(graph: &mut Graph) -> usize {
    replace_in_loops(graph, |graph, _, slots| {
        let never = graph.as_constant(slots[0].first) == Some(0);
        let exits = slots.iter().map(|slot| (slot.exit, slot.first));
        exits.filter(|_| never).collect()
    })
}

pub(super) fn single_trips(graph: &mut Graph) -> usize {
    replace_in_loops(graph, |graph, _, slots| {
        let once = is_entered(graph, slots) && graph.as_constant(slots[0].next) == Some(0);
        let ends = |slot: &Slot| [(slot.carried, slot.first), (slot.exit, slot.next)];
        slots.iter().filter(|_| once).flat_map(ends).collect()
    })
}

/// Slot 0 is always true in the body, but stays: depending on it is what keeps an inner loop, which
/// might not end, from running when the outer one does not.
pub(super) fn invariant_slots(graph: &mut Graph) -> usize {
    replace_in_loops(graph, |_, _, slots| {
        let unchanged = |slot: &&Slot| slot.next == slot.first || Some(slot.next) == slot.carried;
        let ends = |slot: &Slot| [(slot.carried, slot.first), (slot.exit, slot.first)];
        slots[1..].iter().filter(unchanged).flat_map(ends).collect()
    })
}

/// If a loop runs at least once and each iteration stores an invariant in a slot, the slot's exit
/// is that invariant.
pub(super) fn invariant_exits(graph: &mut Graph) -> usize {
    let mut around = None;
    replace_in_loops(graph, |graph, id, slots| {
        let around = around.get_or_insert_with(|| graph.enclosing_loops());
        let is_invariant = |slot: &&Slot| {
            let mut loops = around[slot.next.index()].iter();
            is_entered(graph, slots) && loops.all(|&of| graph[id].op != Op::Loop(of))
        };
        let invariant = slots[1..].iter().filter(is_invariant);
        invariant.map(|slot| (slot.exit, slot.next)).collect()
    })
}

/// Slots that receive the same value, and start alike or with a value that is never seen.
pub(super) fn duplicate_slots(graph: &mut Graph) -> usize {
    replace_in_loops(graph, |graph, _, slots| {
        let (mut carried, mut exits) = (HashMap::new(), HashMap::new());
        let mut replacements = Vec::new();
        for slot in &slots[1..] {
            let first_seen_after = (!is_entered(graph, slots)).then_some(slot.first);
            for (known, first, own) in [
                (&mut carried, Some(slot.first), slot.carried),
                (&mut exits, first_seen_after, slot.exit),
            ] {
                let Some(own) = own else { continue };
                let earliest = *known.entry((first, slot.next)).or_insert(own);
                replacements.extend((earliest != own).then_some((Some(own), earliest)));
            }
        }
        replacements
    })
}

/// An operand in a form that can be compared between two loops.
#[derive(PartialEq, Eq, Hash)]
enum LoopOperand {
    Outside(Id),
    /// A node of the body, by the order in which a walk from the loop node meets it.
    Inside(usize),
}

/// Loops that differ only in their numbers, as when a function is called twice on one image.
pub(super) fn duplicate_loops(graph: &mut Graph) -> usize {
    const ANY_LOOP: LoopId = LoopId(usize::MAX);
    let loops = numbered_loops(graph);
    if loops.len() < 2 {
        return 0;
    }
    let around = graph.enclosing_loops();
    let (mut known, mut replacements) = (HashMap::new(), HashMap::new());
    for (&own, &id) in &loops {
        let (mut body, mut positions) = (vec![id], HashMap::new());
        let mut shape = Vec::new();
        while let Some(node) = body.get(shape.len()).map(|&id| &graph[id]) {
            let see = |&arg: &Id| match around[arg.index()].contains(&own) {
                false => LoopOperand::Outside(arg),
                true => LoopOperand::Inside(*positions.entry(arg).or_insert_with(|| {
                    body.push(arg);
                    body.len()
                })),
            };
            let args: Vec<LoopOperand> = node.args.iter().map(see).collect();
            let op = match node.op {
                Op::Carried { slot, .. } => Op::Carried { of: ANY_LOOP, slot },
                Op::Loop(of) if of == own => Op::Loop(ANY_LOOP),
                op => op,
            };
            shape.push((op, args, node.ty));
        }
        let earliest = *known.entry(shape).or_insert(id);
        replacements.extend((earliest != id).then_some((id, earliest)));
    }
    substitute(graph, &replacements)
}

/// Drops the slots that no store or result depends on, however they feed each other.
pub(super) fn dead_slots(graph: &mut Graph) -> usize {
    let loops = numbered_loops(graph);
    let live = live_slots(graph, &loops);
    let slot_count: usize = loops.values().map(|&id| graph[id].args.len() / 2).sum();
    if live.len() == slot_count {
        return 0;
    }

    let mut numbers = HashMap::new();
    for (&own, &id) in &loops {
        let kept = (0..graph[id].args.len() / 2).filter(|&slot| live.contains(&(own, slot)));
        numbers.extend(kept.enumerate().map(|(new, old)| ((own, old), new)));
    }
    // What reads a dead slot is dead too, so its number does not matter.
    let number = |of: LoopId, slot: usize| numbers.get(&(of, slot)).copied().unwrap_or(usize::MAX);
    let renumbered = graph.rebuild(|graph, mut node: Node| {
        match &mut node.op {
            Op::Carried { of, slot } => *slot = number(*of, *slot),
            Op::Exit(slot) => {
                let of = own_number(graph, node.args[0]).expect("an exit's operand is a loop");
                *slot = number(of, *slot);
            }
            Op::Loop(own) => {
                let mut slots = (0..node.args.len() / 2).cycle();
                let mut is_live = || slots.next().is_some_and(|it| live.contains(&(*own, it)));
                node.args.retain(|_| is_live());
            }
            _ => {}
        }
        graph.keep(node)
    });
    *graph = renumbered.rebuild(Graph::keep);
    slot_count - live.len()
}

fn numbered_loops(graph: &Graph) -> BTreeMap<LoopId, Id> {
    let numbered = |id: Id| Some((own_number(graph, id)?, id));
    graph.ids().filter_map(numbered).collect()
}

fn own_number(graph: &Graph, id: Id) -> Option<LoopId> {
    match graph[id].op {
        Op::Loop(own) => Some(own),
        _ => None,
    }
}

fn live_slots(graph: &Graph, loops: &BTreeMap<LoopId, Id>) -> HashSet<(LoopId, usize)> {
    let mut live = HashSet::new();
    let mut seen = vec![false; graph.len()];
    let mut pending: Vec<Id> = graph.roots().collect();
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut seen[id.index()], true) {
            continue;
        }
        let node = &graph[id];
        let read = match node.op {
            Op::Carried { of, slot } => Some((of, slot)),
            Op::Exit(slot) => own_number(graph, node.args[0]).zip(Some(slot)),
            _ => None,
        };
        let Some((of, slot)) = read else {
            pending.extend(&node.args);
            continue;
        };
        let (firsts, nexts) = graph.firsts_and_nexts(loops[&of]);
        for slot in [0, slot] {
            live.insert((of, slot));
            pending.extend([firsts[slot], nexts[slot]]);
        }
    }
    live
}
