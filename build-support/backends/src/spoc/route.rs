//! The ways in which one pass can use the pipeline.
//!
//! The muxes give each side any of the two pocs and the ALU, so all that matters between stages is
//! which two values are on the wires. Those pairs are explored stage by stage.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::dag::{SpocDag, SpocNode, SpocUnit};

/// How many of the values in memory are tried as inputs, the most urgent first.
const MOST_INPUTS: usize = 8;
/// How many of a value's users are tried on one unit.
const MOST_USERS: usize = 4;
/// How many partial routes are kept from one stage to the next, and how many passes are proposed.
const MOST_ROUTES: usize = 48;

/// The value on each of the pipeline's two sides.
pub(super) type Wires = [Option<SpocNode>; 2];

/// What the muxes can choose, in the order of `FROM_*` in `spoc.c`.
pub(super) const POC0: usize = 0;
pub(super) const ALU: usize = 1;
pub(super) const POC1: usize = 2;

/// The node that each unit computes.
#[derive(Clone, Debug, Default)]
pub(super) struct RoutedStage {
    pub pocs: Wires,
    pub alu: Option<SpocNode>,
    /// The side that the ALU's first image operand is on.
    pub alu_side: usize,
    /// What each side takes from the muxes.
    pub from: [Option<usize>; 2],
    pub thresholds: Wires,
    pub measures: [Vec<SpocNode>; 2],
}

#[derive(Clone, Debug)]
pub(super) struct Route {
    pub inputs: Wires,
    pub stages: Vec<RoutedStage>,
    pub outputs: Wires,
}

impl Route {
    /// What it stores and measures.
    pub fn achieves(&self) -> Vec<SpocNode> {
        let measures = self.stages.iter().flat_map(|it| &it.measures).flatten();
        let outputs = self.outputs.iter().flatten();
        outputs.chain(measures).copied().collect()
    }
}

/// The first stages of a pass.
struct PartialRoute {
    wires: Wires,
    /// The measures that those stages take, sorted.
    measured: Vec<SpocNode>,
    /// The index of the route that this one extends, and the stage that it adds.
    last: Option<(usize, RoutedStage)>,
}

struct Router<'a> {
    dag: &'a SpocDag,
    remaining: &'a [bool],
    /// For each node, about how many of the remaining nodes it depends on.
    work: Vec<usize>,
    /// Nodes of the ALU that need no image.
    fills: Vec<SpocNode>,
}

/// Candidate passes that each do some of the `remaining` nodes, the most promising first. There is
/// at least one.
pub(super) fn routes(dag: &SpocDag, remaining: &[bool], depth: usize) -> Vec<Route> {
    let mut router = Router {
        dag,
        remaining,
        work: vec![0; remaining.len()],
        fills: vec![],
    };
    let mut inputs = Vec::new();
    for value in (0..remaining.len()).filter(|&value| remaining[value]) {
        let mut work = 1;
        for &operand in &dag.operands[value] {
            work += router.work[operand];
            if !remaining[operand] && inputs.len() < MOST_INPUTS && !inputs.contains(&Some(operand))
            {
                inputs.push(Some(operand));
            }
        }
        router.work[value] = work.min(remaining.len());
        if dag.operands[value].is_empty() && router.fills.len() < 2 {
            router.fills.push(value);
        }
    }
    inputs.push(None);
    let pairs = (0..inputs.len()).flat_map(|at| {
        let one = inputs[at];
        inputs[at..].iter().map(move |&other| [one, other])
    });
    let pairs = pairs.filter(|&wires| router.are_worth_two_wires(wires));
    let starts = pairs.map(|wires| PartialRoute {
        wires,
        measured: vec![],
        last: None,
    });
    let (partials, mut ends) = router.explore(starts.collect(), depth);
    ends.sort_by_cached_key(|&at| Reverse(router.gain(&partials[at])));
    let routes = ends.into_iter().map(|at| router.route(&partials, at));
    let useful = routes.filter(|route| !route.achieves().is_empty());
    useful.take(MOST_ROUTES).collect()
}

impl Router<'_> {
    fn users(&self, value: SpocNode) -> impl Iterator<Item = SpocNode> + '_ {
        let users = self.dag.users[value].iter().copied();
        users.filter(|&it| self.remaining[it])
    }

    fn users_on(
        &self,
        wire: Option<SpocNode>,
        unit: SpocUnit,
    ) -> impl Iterator<Item = SpocNode> + '_ {
        let users = wire.into_iter().flat_map(|value| self.users(value));
        users.filter(move |&user| self.dag.units[user] == unit)
    }

    /// How many uses of a value remain, counting its store.
    fn uses(&self, value: SpocNode, measured: &[SpocNode]) -> usize {
        let mut uses = usize::from(self.dag.is_goal[value] && self.remaining[value]);
        for user in &self.dag.users[value] {
            uses += usize::from(self.remaining[*user] && !measured.contains(user));
        }
        uses
    }

    fn are_worth_two_wires(&self, [one, other]: Wires) -> bool {
        one != other || one.is_none_or(|value| self.uses(value, &[]) > 1)
    }

    /// The nodes that a unit can compute on each side. It may idle only if it has none, or if the
    /// value has another use.
    fn choices(&self, wires: Wires, unit: SpocUnit, measured: &[SpocNode]) -> Vec<Wires> {
        let [firsts, seconds] = wires.map(|wire| {
            let mut choices = Vec::from_iter(self.users_on(wire, unit).take(MOST_USERS).map(Some));
            if choices.is_empty() || wire.is_some_and(|value| self.uses(value, measured) > 1) {
                choices.push(None);
            }
            choices
        });
        let with_each = |one| seconds.iter().map(move |&other| [one, other]);
        firsts.into_iter().flat_map(with_each).collect()
    }

    fn gain(&self, partial: &PartialRoute) -> usize {
        let [one, other] = partial.wires;
        let values = one.iter().chain(other.iter().filter(|_| one != other));
        values
            .chain(&partial.measured)
            .map(|&it| self.work[it])
            .sum()
    }

    /// Returns all partial routes, and the indices of those that are worth ending a pass with.
    fn explore(
        &self,
        mut partials: Vec<PartialRoute>,
        depth: usize,
    ) -> (Vec<PartialRoute>, Vec<usize>) {
        let key = |partial: &PartialRoute| {
            let [one, other] = partial.wires;
            (one.min(other), one.max(other), partial.measured.clone())
        };
        let mut seen: HashSet<_> = partials.iter().map(key).collect();
        let (mut ends, mut front) = (vec![], 0..partials.len());
        for _ in 0..depth {
            let mut next = Vec::new();
            for at in front.clone() {
                let partial = &partials[at];
                for pocs in self.choices(partial.wires, SpocUnit::Poc, &partial.measured) {
                    ends.extend((pocs == [None; 2]).then_some(at));
                    self.extend(partial, pocs, &mut |wires, measured, stage| {
                        let last = Some((at, stage));
                        let partial = PartialRoute {
                            wires,
                            measured,
                            last,
                        };
                        next.extend(seen.insert(key(&partial)).then_some(partial));
                    });
                }
            }
            next.sort_by_cached_key(|partial| Reverse(self.gain(partial)));
            next.truncate(MOST_ROUTES);
            front = partials.len()..partials.len() + next.len();
            partials.append(&mut next);
        }
        ends.extend(front);
        // If every useful route was dropped as the duplicate of a pruned one, any prefix may end
        // the pass.
        if ends.iter().all(|&at| self.gain(&partials[at]) == 0) {
            ends = (0..partials.len()).collect();
        }
        (partials, ends)
    }

    /// Calls `found` for each useful way to add a stage that has these pocs.
    fn extend(
        &self,
        partial: &PartialRoute,
        pocs: Wires,
        found: &mut dyn FnMut(Wires, Vec<SpocNode>, RoutedStage),
    ) {
        let sides = [0, 1].map(|side| pocs[side].or(partial.wires[side]));
        for (alu, alu_side) in self.alu_choices(sides) {
            // A value is not carried on once the ALU has made its last use.
            let is_dead = |value: SpocNode| {
                let taken = alu.iter().flat_map(|&alu| &self.dag.operands[alu]);
                self.uses(value, &partial.measured) <= taken.filter(|&&it| it == value).count()
            };
            let [side0, side1] = sides.map(|side| side.filter(|&value| !is_dead(value)));
            let pairs = match alu {
                Some(_) if side1.is_none() => &[[POC0, ALU], [ALU, ALU]][..],
                Some(_) => &[[POC0, ALU], [ALU, POC1], [ALU, ALU]],
                None => &[[POC0, POC1], [POC0, POC0], [POC1, POC1]],
            };
            for pair in pairs {
                let mut chosen = pair.map(|source| [side0, alu, side1][source]);
                if !self.are_worth_two_wires(chosen) {
                    if pair[0] == pair[1] {
                        continue;
                    }
                    chosen[1] = None;
                }
                for thresholds in self.choices(chosen, SpocUnit::Threshold, &partial.measured) {
                    let wires = [0, 1].map(|side| thresholds[side].or(chosen[side]));
                    let mut measured = partial.measured.clone();
                    let measures = wires.map(|wire| self.measure(wire, &mut measured));
                    let from = [0, 1].map(|side| chosen[side].map(|_| pair[side]));
                    let wires = wires.map(|wire| wire.filter(|&it| self.uses(it, &measured) > 0));
                    found(
                        wires,
                        measured,
                        RoutedStage {
                            pocs,
                            alu,
                            alu_side,
                            from,
                            thresholds,
                            measures,
                        },
                    );
                }
            }
        }
    }

    fn alu_choices(&self, sides: Wires) -> Vec<(Option<SpocNode>, usize)> {
        let mut choices = vec![(None, 0)];
        for side in 0..2 {
            let fits = |&user: &SpocNode| match self.dag.operands[user][..] {
                [first, second] => [Some(first), Some(second)] == [sides[side], sides[1 - side]],
                _ => true,
            };
            let users = self.users_on(sides[side], SpocUnit::Alu).filter(fits);
            choices.extend(users.take(MOST_USERS).map(|user| (Some(user), side)));
        }
        choices.extend(self.fills.iter().map(|&fill| (Some(fill), 0)));
        choices
    }

    /// Adds the measures of a wire's value to `measured`, and returns those that are new.
    fn measure(&self, wire: Option<SpocNode>, measured: &mut Vec<SpocNode>) -> Vec<SpocNode> {
        let all = self.users_on(wire, SpocUnit::Measure);
        let new = Vec::from_iter(all.filter(|it| !measured.contains(it)));
        measured.extend(&new);
        measured.sort_unstable();
        new
    }

    fn route(&self, partials: &[PartialRoute], end: usize) -> Route {
        let (mut at, mut stages) = (end, Vec::new());
        while let Some((before, stage)) = &partials[at].last {
            stages.push(stage.clone());
            at = *before;
        }
        stages.reverse();
        let mut outputs: Wires = [None; 2];
        for (side, wire) in partials[end].wires.into_iter().enumerate() {
            let Some(value) = wire else { continue };
            let copies = || self.users_on(wire, SpocUnit::Output);
            let is_wanted = self.uses(value, &partials[end].measured) > copies().count();
            let itself = wire.filter(|_| self.remaining[value] && is_wanted);
            let mut names = itself.into_iter().chain(copies());
            outputs[side] = names.find(|&it| outputs[0] != Some(it));
        }
        Route {
            inputs: partials[at].wires,
            stages,
            outputs,
        }
    }
}
