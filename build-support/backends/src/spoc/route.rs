//! The ways in which one pass can use the pipeline.
//!
//! The muxes give each side any of the two pocs and the ALU, so all that matters between stages is
//! which two values are on the wires. Those pairs are explored stage by stage.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::dag::{Dag, Unit, Value};

/// How many of the values in memory are tried as inputs, the most urgent first.
const MOST_INPUTS: usize = 8;
/// How many of a value's users are tried on one unit.
const MOST_USERS: usize = 4;
/// How many pairs are followed from one stage to the next, and how many passes are proposed.
const MOST_TRAILS: usize = 48;

/// By side.
pub(super) type Wires = [Option<Value>; 2];

/// What the muxes can choose, in the order of `FROM_*` in `spoc.c`.
pub(super) const POC0: usize = 0;
pub(super) const ALU: usize = 1;
pub(super) const POC1: usize = 2;

/// The node that each unit computes.
#[derive(Clone, Debug, Default)]
pub(super) struct Stage {
    pub pocs: Wires,
    pub alu: Option<Value>,
    /// The side that the ALU's first image operand is on.
    pub alu_side: usize,
    /// What each side takes from the muxes.
    pub from: [Option<usize>; 2],
    pub thresholds: Wires,
    pub measures: [Vec<Value>; 2],
}

#[derive(Clone, Debug)]
pub(super) struct Route {
    pub inputs: Wires,
    pub stages: Vec<Stage>,
    pub outputs: Wires,
}

impl Route {
    /// What it stores and measures.
    pub fn achieves(&self) -> Vec<Value> {
        let measures = self.stages.iter().flat_map(|it| &it.measures).flatten();
        let outputs = self.outputs.iter().flatten();
        outputs.chain(measures).copied().collect()
    }
}

/// The start of a pass.
struct Trail {
    wires: Wires,
    /// In order.
    measured: Vec<Value>,
    /// The trail that this one adds a stage to.
    last: Option<(usize, Stage)>,
}

struct Router<'a> {
    dag: &'a Dag,
    left: &'a [bool],
    /// By node, about how much of what is left it takes to compute it.
    work: Vec<usize>,
    /// Nodes of the ALU that need no image.
    fills: Vec<Value>,
}

/// Passes that each do some of what is `left`, the most promising first. There is at least one.
pub(super) fn routes(dag: &Dag, left: &[bool], depth: usize) -> Vec<Route> {
    let mut router = Router {
        dag,
        left,
        work: vec![0; left.len()],
        fills: vec![],
    };
    let mut inputs = Vec::new();
    for value in (0..left.len()).filter(|&value| left[value]) {
        let mut work = 1;
        for &operand in &dag.operands[value] {
            work += router.work[operand];
            if !left[operand] && inputs.len() < MOST_INPUTS && !inputs.contains(&Some(operand)) {
                inputs.push(Some(operand));
            }
        }
        router.work[value] = work.min(left.len());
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
    let starts = pairs.map(|wires| Trail {
        wires,
        measured: vec![],
        last: None,
    });
    let (trails, mut ends) = router.explore(starts.collect(), depth);
    ends.sort_by_cached_key(|&at| Reverse(router.gain(&trails[at])));
    let routes = ends.into_iter().map(|at| router.route(&trails, at));
    let useful = routes.filter(|route| !route.achieves().is_empty());
    useful.take(MOST_TRAILS).collect()
}

impl Router<'_> {
    fn users(&self, value: Value) -> impl Iterator<Item = Value> + '_ {
        let users = self.dag.users[value].iter().copied();
        users.filter(|&it| self.left[it])
    }

    fn users_on(&self, wire: Option<Value>, unit: Unit) -> impl Iterator<Item = Value> + '_ {
        let users = wire.into_iter().flat_map(|value| self.users(value));
        users.filter(move |&user| self.dag.units[user] == unit)
    }

    /// How many things a value is still good for.
    fn uses(&self, value: Value, measured: &[Value]) -> usize {
        let mut uses = usize::from(self.dag.is_goal[value] && self.left[value]);
        for user in &self.dag.users[value] {
            uses += usize::from(self.left[*user] && !measured.contains(user));
        }
        uses
    }

    fn are_worth_two_wires(&self, [one, other]: Wires) -> bool {
        one != other || one.is_none_or(|value| self.uses(value, &[]) > 1)
    }

    /// What a unit can do on each side. It idles only if the value is good for something else.
    fn choices(&self, wires: Wires, unit: Unit, measured: &[Value]) -> Vec<Wires> {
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

    fn gain(&self, trail: &Trail) -> usize {
        let [one, other] = trail.wires;
        let values = one.iter().chain(other.iter().filter(|_| one != other));
        values.chain(&trail.measured).map(|&it| self.work[it]).sum()
    }

    /// All trails, and those that are worth ending a pass with.
    fn explore(&self, mut trails: Vec<Trail>, depth: usize) -> (Vec<Trail>, Vec<usize>) {
        let key = |trail: &Trail| {
            let [one, other] = trail.wires;
            (one.min(other), one.max(other), trail.measured.clone())
        };
        let mut seen: HashSet<_> = trails.iter().map(key).collect();
        let (mut ends, mut front) = (vec![], 0..trails.len());
        for _ in 0..depth {
            let mut next = Vec::new();
            for at in front.clone() {
                let trail = &trails[at];
                for pocs in self.choices(trail.wires, Unit::Poc, &trail.measured) {
                    ends.extend((pocs == [None; 2]).then_some(at));
                    self.extend(trail, pocs, &mut |wires, measured, stage| {
                        let last = Some((at, stage));
                        let trail = Trail {
                            wires,
                            measured,
                            last,
                        };
                        next.extend(seen.insert(key(&trail)).then_some(trail));
                    });
                }
            }
            next.sort_by_cached_key(|trail| Reverse(self.gain(trail)));
            next.truncate(MOST_TRAILS);
            front = trails.len()..trails.len() + next.len();
            trails.append(&mut next);
        }
        ends.extend(front);
        // A chain that runs into one that was set aside has no end of its own.
        if ends.iter().all(|&at| self.gain(&trails[at]) == 0) {
            ends = (0..trails.len()).collect();
        }
        (trails, ends)
    }

    /// Calls `found` for each useful way to add a stage that has these pocs.
    fn extend(&self, trail: &Trail, pocs: Wires, found: &mut dyn FnMut(Wires, Vec<Value>, Stage)) {
        let sides = [0, 1].map(|side| pocs[side].or(trail.wires[side]));
        for (alu, alu_side) in self.alu_choices(sides) {
            // A value is not carried on once the ALU has made its last use.
            let is_spent = |value: Value| {
                let taken = alu.iter().flat_map(|&alu| &self.dag.operands[alu]);
                self.uses(value, &trail.measured) <= taken.filter(|&&it| it == value).count()
            };
            let [side0, side1] = sides.map(|side| side.filter(|&value| !is_spent(value)));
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
                for thresholds in self.choices(chosen, Unit::Threshold, &trail.measured) {
                    let wires = [0, 1].map(|side| thresholds[side].or(chosen[side]));
                    let mut measured = trail.measured.clone();
                    let measures = wires.map(|wire| self.measure(wire, &mut measured));
                    let from = [0, 1].map(|side| chosen[side].map(|_| pair[side]));
                    let wires = wires.map(|wire| wire.filter(|&it| self.uses(it, &measured) > 0));
                    found(
                        wires,
                        measured,
                        Stage {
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

    fn alu_choices(&self, sides: Wires) -> Vec<(Option<Value>, usize)> {
        let mut choices = vec![(None, 0)];
        for side in 0..2 {
            let fits = |&user: &Value| match self.dag.operands[user][..] {
                [first, second] => [Some(first), Some(second)] == [sides[side], sides[1 - side]],
                _ => true,
            };
            let users = self.users_on(sides[side], Unit::Alu).filter(fits);
            choices.extend(users.take(MOST_USERS).map(|user| (Some(user), side)));
        }
        choices.extend(self.fills.iter().map(|&fill| (Some(fill), 0)));
        choices
    }

    /// The measures of a wire that are not among `measured`, to which they are added.
    fn measure(&self, wire: Option<Value>, measured: &mut Vec<Value>) -> Vec<Value> {
        let all = self.users_on(wire, Unit::Measure);
        let new = Vec::from_iter(all.filter(|it| !measured.contains(it)));
        measured.extend(&new);
        measured.sort_unstable();
        new
    }

    fn route(&self, trails: &[Trail], end: usize) -> Route {
        let (mut at, mut stages) = (end, Vec::new());
        while let Some((before, stage)) = &trails[at].last {
            stages.push(stage.clone());
            at = *before;
        }
        stages.reverse();
        let mut outputs: Wires = [None; 2];
        for (side, wire) in trails[end].wires.into_iter().enumerate() {
            let Some(value) = wire else { continue };
            let copies = || self.users_on(wire, Unit::Output);
            let is_wanted = self.uses(value, &trails[end].measured) > copies().count();
            let itself = wire.filter(|_| self.left[value] && is_wanted);
            let mut names = itself.into_iter().chain(copies());
            outputs[side] = names.find(|&it| outputs[0] != Some(it));
        }
        Route {
            inputs: trails[at].wires,
            stages,
            outputs,
        }
    }
}
