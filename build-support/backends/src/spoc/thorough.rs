//! A second search, for small pieces, that tries every use of the pipeline's units.
//!
//! What a pass can make of two images does not depend on the other passes, so it is listed once for each
//! pair. Unlike `search`, this also computes again what is in memory, where that frees a side.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::dag::{SpocDag, SpocNode, SpocUnit};
use super::route::{ALU, POC0, POC1, Route, RoutedStage, Wires};

/// The most states that are kept after each pass.
const WIDEST_BEAM: usize = 48;
/// The most stages and passes that are tried in all.
const BUDGET: usize = 250_000;

/// A set of nodes.
type Nodes = u128;

fn set(nodes: impl IntoIterator<Item = SpocNode>) -> Nodes {
    nodes.into_iter().fold(0, |set, node| set | 1 << node)
}

fn members(set: Nodes) -> impl DoubleEndedIterator<Item = SpocNode> + Clone {
    (0..(Nodes::BITS - set.leading_zeros()) as usize).filter(move |node| set >> node & 1 != 0)
}

/// The first stages of a pass.
struct Prefix {
    wires: Wires,
    measured: Nodes,
    /// The prefix that it extends, and the stage that it adds.
    last: Option<(Rc<Prefix>, Rc<RoutedStage>)>,
}

/// A pass: its stages, and what it stores from each side.
type Pass = (Rc<Prefix>, Wires);

/// A stage, the wires after it and the measures that it takes.
type Stage = (Rc<RoutedStage>, Wires, Nodes);

struct Search<'a> {
    dag: &'a SpocDag,
    depth: usize,
    operands: Vec<Nodes>,
    goals: Nodes,
    measures: Nodes,
    stages: HashMap<Wires, Rc<[Stage]>>,
    /// By the inputs of a pass, and then by what it stores and measures.
    passes: HashMap<Wires, Rc<BTreeMap<Nodes, Pass>>>,
    steps: usize,
}

/// Fewer passes than `known`, if it finds such.
pub(super) fn fewer_passes(dag: &SpocDag, depth: usize, known: usize) -> Option<Vec<Route>> {
    let nodes = 0..dag.units.len();
    if known < 2 || nodes.len() > Nodes::BITS as usize {
        return None;
    }
    let of_unit = |unit| set(nodes.clone().filter(|&it| dag.units[it] == unit));
    let mut search = Search {
        dag,
        depth,
        operands: Vec::from_iter(dag.operands.iter().map(|it| set(it.iter().copied()))),
        goals: set(nodes.clone().filter(|&it| dag.is_goal[it])),
        measures: of_unit(SpocUnit::Measure),
        stages: HashMap::new(),
        passes: HashMap::new(),
        steps: 0,
    };
    let inputs = of_unit(SpocUnit::None) & search.operands.iter().fold(0, |all, it| all | it);
    let passes = search.run(inputs, known - 1)?;
    let mut done = inputs;
    Some(Vec::from_iter(
        passes.iter().map(|pass| route(pass, &mut done)),
    ))
}

/// A pass without the stores and measures that are `done`, to which it adds its own.
fn route((last, outputs): &Pass, done: &mut Nodes) -> Route {
    let mut is_new = |node: &SpocNode| std::mem::replace(done, *done | 1 << node) >> node & 1 == 0;
    let (mut prefix, mut stages) = (last, Vec::new());
    while let Some((before, stage)) = &prefix.last {
        stages.insert(0, RoutedStage::clone(stage));
        prefix = before;
    }
    for measures in stages.iter_mut().flat_map(|stage| &mut stage.measures) {
        measures.retain(&mut is_new);
    }
    Route {
        inputs: prefix.wires,
        outputs: outputs.map(|output| output.filter(&mut is_new)),
        stages,
    }
}

impl Search<'_> {
    /// A breadth-first search over what has been stored and measured.
    fn run(&mut self, inputs: Nodes, most: usize) -> Option<Vec<Pass>> {
        let mut beam: Vec<(Nodes, Vec<Pass>)> = vec![(inputs, vec![])];
        for left in (0..most).rev() {
            let mut next = BTreeMap::new();
            for (number, &(done, _)) in beam.iter().enumerate() {
                let useful = self.ancestors(self.goals & !done, 0);
                let stored = members(done & useful & !self.measures).map(Some);
                let stored = Vec::from_iter(stored.chain([None]));
                for (at, &one) in stored.iter().enumerate() {
                    for &other in &stored[at..] {
                        for (achieved, pass) in self.passes_from([one, other])?.iter() {
                            let after = (done | achieved) & (useful | self.goals);
                            let stores = (self.goals & !after & !self.measures).count_ones();
                            if stores as usize <= 2 * left && (left > 0 || self.goals & !after == 0)
                            {
                                next.entry(after).or_insert_with(|| (number, pass.clone()));
                            }
                        }
                    }
                }
            }
            let mut next = Vec::from_iter(next);
            next.sort_by_cached_key(|&(done, _)| (self.distance(done), Reverse(done.count_ones())));
            let mut kept: Vec<(Nodes, Vec<Pass>)> = Vec::new();
            for (done, (before, pass)) in next {
                if kept.len() < WIDEST_BEAM && kept.iter().all(|(other, _)| done & !other != 0) {
                    kept.push((done, [&beam[before].1[..], &[pass]].concat()));
                }
            }
            beam = kept;
            if self.goals & !beam.first()?.0 == 0 {
                return Some(beam.swap_remove(0).1);
            }
        }
        None
    }

    /// The nodes and all that they depend on, but not through those that are `done`.
    fn ancestors(&self, mut nodes: Nodes, done: Nodes) -> Nodes {
        for node in (0..self.operands.len()).rev() {
            if (nodes & !done) >> node & 1 != 0 {
                nodes |= self.operands[node];
            }
        }
        nodes
    }

    /// Estimates the work that remains: operations, loads and stores.
    fn distance(&self, done: Nodes) -> u32 {
        let goals = self.goals & !done;
        self.ancestors(goals, done).count_ones() + goals.count_ones()
    }

    /// Every pass that starts from two images. `None` once the budget is spent.
    fn passes_from(&mut self, wires: Wires) -> Option<Rc<BTreeMap<Nodes, Pass>>> {
        if !self.passes.contains_key(&wires) {
            let mut passes = BTreeMap::new();
            for prefix in self.prefixes(wires)? {
                for copies in self.choices(prefix.wires, SpocUnit::Output) {
                    let outputs = [0, 1].map(|side| copies[side].or(prefix.wires[side]));
                    let achieved = prefix.measured | set(outputs.into_iter().flatten());
                    passes
                        .entry(achieved)
                        .or_insert_with(|| (prefix.clone(), outputs));
                }
            }
            self.passes.insert(wires, Rc::new(passes));
        }
        self.steps += self.passes[&wires].len();
        (self.steps < BUDGET).then(|| self.passes[&wires].clone())
    }

    /// The shortest way to each pair of values, with each set of measures.
    fn prefixes(&mut self, wires: Wires) -> Option<Vec<Rc<Prefix>>> {
        let (measured, last) = (0, None);
        let mut all = vec![Rc::new(Prefix {
            wires,
            measured,
            last,
        })];
        let (mut seen, mut front) = (HashSet::new(), 0..1);
        for _ in 0..self.depth {
            for at in front.clone() {
                let before = all[at].clone();
                for (stage, wires, measured) in self.stages_from(before.wires).iter() {
                    self.steps += 1;
                    let (wires, measured) = (*wires, before.measured | measured);
                    if seen.insert((wires[0].min(wires[1]), wires[0].max(wires[1]), measured)) {
                        let last = Some((before.clone(), stage.clone()));
                        all.push(Rc::new(Prefix {
                            wires,
                            measured,
                            last,
                        }));
                    }
                }
                (self.steps < BUDGET).then_some(())?;
            }
            front = front.end..all.len();
        }
        Some(all)
    }

    fn users(&self, wire: Option<SpocNode>, unit: SpocUnit) -> impl Iterator<Item = SpocNode> {
        let users = wire.into_iter().flat_map(|value| &self.dag.users[value]);
        users.copied().filter(move |&it| self.dag.units[it] == unit)
    }

    /// What the units of one kind on the two sides can compute, idling first.
    fn choices(&self, wires: Wires, unit: SpocUnit) -> Vec<Wires> {
        let side = |wire| [None].into_iter().chain(self.users(wire, unit).map(Some));
        let pairs = |one| side(wires[1]).map(move |other| [one, other]);
        side(wires[0]).flat_map(pairs).collect()
    }

    /// One stage for each pair of values that can follow these.
    fn stages_from(&mut self, wires: Wires) -> Rc<[Stage]> {
        if let Some(known) = self.stages.get(&wires) {
            return known.clone();
        }
        let (mut stages, mut seen) = (Vec::new(), HashSet::new());
        for pocs in self.choices(wires, SpocUnit::Poc) {
            let sides = [0, 1].map(|side| pocs[side].or(wires[side]));
            let held = set(sides.into_iter().flatten());
            let fits = |&it: &SpocNode| {
                self.dag.units[it] == SpocUnit::Alu && self.operands[it] & !held == 0
            };
            let alus = (0..self.operands.len()).filter(fits).map(Some);
            for alu in [None].into_iter().chain(alus) {
                let first = alu.and_then(|alu| self.dag.operands[alu].first().copied());
                // An operation on two images takes one from each side, even if they are the same.
                let is_square =
                    alu.is_some_and(|alu| self.dag.operands[alu] == [first.unwrap_or(0); 2]);
                let pairs: &[_] = match alu {
                    Some(_) if is_square && sides[0] != sides[1] => &[],
                    Some(_) => &[[POC0, ALU], [ALU, POC1], [ALU, ALU]],
                    None => &[[POC0, POC1], [POC0, POC0], [POC1, POC1]],
                };
                for pair in pairs {
                    let chosen = pair.map(|source| [sides[0], alu, sides[1]][source]);
                    for thresholds in self.choices(chosen, SpocUnit::Threshold) {
                        let after = [0, 1].map(|side| thresholds[side].or(chosen[side]));
                        if !seen.insert((after[0].min(after[1]), after[0].max(after[1]))) {
                            continue;
                        }
                        let measures =
                            after.map(|it| Vec::from_iter(self.users(it, SpocUnit::Measure)));
                        let measured = set(measures.concat());
                        let stage = RoutedStage {
                            pocs,
                            alu,
                            alu_side: usize::from(first.is_some() && first != sides[0]),
                            from: [0, 1].map(|side| chosen[side].map(|_| pair[side])),
                            thresholds,
                            measures,
                        };
                        stages.push((Rc::new(stage), after, measured));
                    }
                }
            }
        }
        self.steps += 8 * stages.len();
        self.stages.entry(wires).or_insert(stages.into()).clone()
    }
}
