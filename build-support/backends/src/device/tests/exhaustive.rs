//! Compares each scheduler with an exhaustive search on small random pieces.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::sweep_factor;
use crate::Sources;
use crate::device::{DevicePass, Machine, Piece};
use freia_graph::arbitrary::Random;
use freia_graph::{Freia, Graph, Id, Node, Op, Store};

/// Up to three inputs and so many operations. Those that nothing uses are stored, and a few others.
fn random_piece(random: &mut Random, operations: usize) -> Graph {
    let inputs = 1 + random.below(3);
    let mut text = String::from_iter((0..inputs).map(|at| format!("%{at} = input {at} : i16@0\n")));
    let (mut images, mut unused) = (Vec::from_iter(0..inputs), BTreeSet::new());
    for own in inputs..inputs + operations {
        let recent = &images[images.len().saturating_sub(2)..];
        let (a, b) = (random.pick(recent), random.pick(&images));
        let (definition, operands) = match random.below(12) {
            0..=2 => (format!("erode %{a} 511 1:u32"), [a, a]),
            3 | 4 => (format!("dilate %{b} 56 1:u32"), [b, b]),
            5 => (format!("threshold %{b} 3 {own}9 1:u1"), [b, b]),
            6 => (format!("add %{b} {own}"), [b, b]),
            7 => {
                text += &format!("%{own} = max %{a} : i32\nresult %{own}\n");
                unused.remove(&a);
                continue;
            }
            _ if a == b && !random.one_in(4) => (format!("not %{a}"), [a, a]),
            _ => (format!("subsat %{a} %{b}"), [a, b]),
        };
        text += &format!("%{own} = {definition} : i16@0\n");
        unused.retain(|it| !operands.contains(it));
        unused.insert(own);
        images.push(own);
    }
    for &own in &images[inputs..] {
        if unused.contains(&own) || random.one_in(8) {
            text += &format!("store {own} %{own}\n");
        }
    }
    Graph::parse(&text).rebuild(Graph::keep)
}

fn cycles(machine: &dyn Machine, graph: Graph) -> u64 {
    let sources = &Sources::default();
    let passes = machine.map(&Piece { graph, sources });
    passes.iter().map(DevicePass::cycles).sum()
}

/// How a scheduler does on pieces of up to `most` operations.
pub struct Comparison {
    pub pieces: usize,
    /// The pieces on which it takes more than the least cycles.
    pub worse: usize,
    /// Its cycles over the least, in all.
    pub ratio: f64,
}

pub fn compare(
    machine: &dyn Machine,
    most: usize,
    count: usize,
    least: &dyn Fn(&Graph) -> u64,
) -> Comparison {
    let (mut random, pieces) = (Random::new(18), count * sweep_factor());
    let (mut worse, mut totals) = (0, [0; 2]);
    for number in 0..pieces {
        let graph = random_piece(&mut random, most - number % 4);
        let (ours, best) = (cycles(machine, graph.clone()), least(&graph));
        if ours > best {
            worse += 1;
            println!("{ours} cycles, where {best} would do:\n{graph}");
        }
        totals = [totals[0] + ours, totals[1] + best.min(ours)];
    }
    let ratio = totals[0] as f64 / totals[1] as f64;
    println!(
        "{}: {worse} of {pieces} pieces are worse, {ratio:.4} times in all",
        machine.name()
    );
    Comparison {
        pieces,
        worse,
        ratio,
    }
}

fn bit(id: Id) -> u64 {
    1 << id.index()
}

fn set_of(ids: impl Iterator<Item = Id>) -> u64 {
    ids.fold(0, |set, id| set | bit(id))
}

/// Some operations of a piece, as a piece of their own.
fn part(graph: &Graph, set: u64) -> Graph {
    let (mut part, mut copies) = (Graph::default(), HashMap::new());
    for id in graph.ids().filter(|&id| set & bit(id) != 0) {
        let operand = |&arg: &Id| {
            *copies
                .entry(arg)
                .or_insert_with(|| match graph[arg].ty.image() {
                    Some(_) => part.add(Op::Input(arg.index()), &[], graph[arg].ty, None),
                    None => part.keep(graph[arg].clone()),
                })
        };
        let args = graph[id].args.iter().map(operand).collect();
        let value = part.keep(Node { args, ..graph[id] });
        copies.insert(id, value);
        let image = id.index();
        if graph[id].op.is_reduction() {
            part.results.push(value);
        } else if (set_of(graph.users(id)) & !set) | (set_of(graph.roots()) & bit(id)) != 0 {
            part.stores.push(Store { image, value });
        }
    }
    part
}

/// The least cycles over every way to deal the operations to passes, each of which the machine maps.
pub fn best_cuts(machine: &dyn Machine, graph: &Graph) -> u64 {
    let work = Vec::from_iter(graph.ids().filter(|&id| graph[id].op.is_image_work()));
    let all = set_of(work.iter().copied());
    // The sets that hold the operands of their members, each after its subsets.
    let mut done = vec![0];
    for &id in &work {
        let operands = set_of(graph.images(id)) & all;
        let ready = done.iter().filter(|&&set| operands & !set == 0);
        done.extend(Vec::from_iter(ready.map(|set| set | bit(id))));
    }
    let (mut least, mut costs) = (vec![0], HashMap::new());
    for &set in &done[1..] {
        let earlier = done
            .iter()
            .zip(&least)
            .filter(|(before, _)| *before & !set == 0);
        let through = |(before, so_far): (&u64, &u64)| {
            let last = set & !before;
            so_far
                + *costs
                    .entry(last)
                    .or_insert_with(|| cycles(machine, part(graph, last)))
        };
        least.push(earlier.map(through).min().unwrap());
    }
    least[least.len() - 1]
}

/// All that one pass through SPoC can store and measure, from two images.
fn spoc_passes(graph: &Graph, depth: usize, inputs: [Id; 2]) -> HashSet<u64> {
    let unit = |id: Id| match graph[id].op {
        Op::Freia(Freia::Morph(_)) => "poc",
        Op::Freia(Freia::Threshold) => "th",
        Op::Freia(Freia::Measure(_)) => "measure",
        _ => "alu",
    };
    let users = |id: Id, wanted| graph.users(id).filter(move |&user| unit(user) == wanted);
    let through = |[one, other]: [Id; 2], wanted| {
        let side = |id| Vec::from_iter(users(id, wanted).chain([id]));
        let pairs = |one| side(other).into_iter().map(move |other| [one, other]);
        Vec::from_iter(side(one).into_iter().flat_map(pairs))
    };
    let fits = |id: Id, [one, other]: [Id; 2]| match Vec::from_iter(graph.images(id))[..] {
        [left, right] => [[one, other], [other, one]].contains(&[left, right]),
        _ => true,
    };
    let mut reached = HashSet::from([(inputs, 0)]);
    let mut front = vec![(inputs, 0)];
    for _ in 0..depth {
        for (wires, measured) in std::mem::take(&mut front) {
            for sides in through(wires, "poc") {
                let alus = sides.into_iter().flat_map(|id| users(id, "alu"));
                for alu in alus.filter(|&it| fits(it, sides)).chain(sides) {
                    let muxed = [sides, [sides[0], alu], [sides[1], alu], [alu, alu]];
                    for wires in muxed.into_iter().flat_map(|pair| through(pair, "th")) {
                        let seen = set_of(wires.into_iter().flat_map(|id| users(id, "measure")));
                        let state = (
                            [wires[0].min(wires[1]), wires[0].max(wires[1])],
                            measured | seen,
                        );
                        front.extend(reached.insert(state).then_some(state));
                    }
                }
            }
        }
    }
    let achieved = |(wires, measured): ([Id; 2], u64)| measured | set_of(wires.into_iter());
    reached.into_iter().map(achieved).collect()
}

/// The fewest passes through SPoC, over every use of its units. Any value may be computed again.
pub fn fewest_spoc_passes(graph: &Graph, depth: usize) -> u64 {
    let inputs = set_of(
        graph
            .ids()
            .filter(|&id| matches!(graph[id].op, Op::Input(_))),
    );
    let (goal, mut states) = (set_of(graph.roots()), HashSet::from([inputs]));
    let (mut passes, mut known) = (0, HashMap::new());
    while states.iter().all(|state| goal & !state != 0) {
        passes += 1;
        for state in std::mem::take(&mut states) {
            let is_stored = |id: &Id| state & bit(*id) != 0 && graph[*id].ty.image().is_some();
            for one in graph.ids().filter(is_stored) {
                for other in graph.ids().filter(is_stored).filter(|&other| other >= one) {
                    let pair = [one, other];
                    let ends = known
                        .entry(pair)
                        .or_insert_with(|| spoc_passes(graph, depth, pair));
                    states.extend(ends.iter().map(|end| state | end));
                }
            }
        }
    }
    passes
}
