//! Counts the passes and cycles of one run of a routine on an accelerator.
//!
//! It follows the steps that the routine's C is written from, and computes their scalars where it
//! can. Pixels are not known, so a loop that waits for a measure needs a count from the user.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use crate::aipo::step::RoutineStep;
use crate::device::NarrowedGraph;
use crate::mapping::{FrameSize, HostCall, Mapping};
use crate::phases::closure;
use freia_graph::{Arith, Graph, Id, Int, LoopId, Op, Span};

/// Loops are followed for at most this many steps in all.
const MOST_STEPS: usize = 5_000_000;

/// The cycles of a pass, given the size of its images and those of its scalar parameters that are
/// known. The others count for the worst.
pub type PassCost = Arc<dyn Fn(FrameSize, &[Option<i128>]) -> u64 + Send + Sync>;

/// How the iterations of a loop as written are dealt to the loop that runs.
#[derive(Clone, Copy)]
pub(crate) struct Unrolling {
    /// Those that run before the loop.
    pub peeled: u64,
    /// Those in each of its iterations.
    pub factor: u64,
}

impl Unrolling {
    pub fn new(peeled: usize, factor: usize) -> Unrolling {
        let (peeled, factor) = (peeled as u64, factor as u64);
        Unrolling { peeled, factor }
    }
}

/// The order in which a routine does its work.
#[derive(Clone)]
pub struct Timeline {
    graph: Graph,
    events: Vec<Event>,
    pub(crate) unrolled: HashMap<LoopId, Unrolling>,
    /// The width beyond which the routine declines an image.
    pub widest: Option<usize>,
    /// The graph that this plan is for, and the plan that runs if its guard fails.
    pub(crate) general: Option<Box<(NarrowedGraph, Mapping)>>,
}

#[derive(Clone)]
enum Event {
    Scalar(Id),
    Area(Id),
    /// With its scalar arguments.
    Pass(PassCost, Vec<Id>),
    Host(HostCall),
    Loop(Id, Vec<Event>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DeviceWork {
    pub passes: u64,
    pub cycles: u64,
}

#[derive(Default)]
pub struct Estimate {
    /// Without the iterations of `uncounted`.
    pub work: DeviceWork,
    /// With the number of times that each runs.
    pub host: Vec<(HostCall, u64)>,
    /// Where the loops are that asked for a count.
    pub asked: BTreeSet<Span>,
    pub uncounted: BTreeMap<Id, UncountedLoop>,
    /// Whether a value is so unusual that the general plan runs.
    pub is_general: bool,
}

/// A loop whose number of iterations is not known.
pub struct UncountedLoop {
    /// A call in its body.
    pub origin: Option<Span>,
    /// What each further iteration adds.
    pub each: DeviceWork,
    /// How many iterations of the loop as written that stands for.
    pub factor: u64,
    /// The scalar parameters that would give its count. There are none if the pixels decide it.
    pub parameters: Vec<usize>,
}

impl DeviceWork {
    /// Adds `other`, so many times.
    pub fn add(&mut self, other: DeviceWork, times: u64) {
        self.passes = (self.passes).saturating_add(other.passes.saturating_mul(times));
        self.cycles = (self.cycles).saturating_add(other.cycles.saturating_mul(times));
    }
}

impl Timeline {
    /// `costs` has an entry for each `RoutineStep::Device`, and `calls` for each `RoutineStep::Call`.
    pub(crate) fn new(
        graph: &Graph,
        steps: &[RoutineStep],
        costs: Vec<PassCost>,
        calls: &[HostCall],
        widest: Option<usize>,
    ) -> Timeline {
        let (mut events, mut outer) = (Vec::new(), Vec::new());
        let (mut calls, mut costs) = (calls.iter().cloned(), costs.into_iter());
        for step in steps {
            let event = match *step {
                RoutineStep::Scalar(id) => Some(Event::Scalar(id)),
                RoutineStep::Area(id, _) => Some(Event::Area(id)),
                RoutineStep::Device(ref call) => {
                    costs.next().map(|it| Event::Pass(it, call.scalars.clone()))
                }
                RoutineStep::Call { .. } => calls.next().map(Event::Host),
                RoutineStep::Copy { .. } | RoutineStep::Cast { .. } => {
                    Some(Event::Host(HostCall {
                        name: "copy".to_owned(),
                        origin: None,
                        why: "it needs no pass".to_owned(),
                        is_rare: false,
                    }))
                }
                RoutineStep::Swap(..)
                | RoutineStep::Verify(_)
                | RoutineStep::Borrow { .. }
                | RoutineStep::Advance { .. }
                | RoutineStep::Settle { .. } => None,
                RoutineStep::Enter(_) => {
                    outer.push(std::mem::take(&mut events));
                    None
                }
                RoutineStep::Repeat(id) => {
                    let before = outer.pop().expect("the loop was entered");
                    Some(Event::Loop(id, std::mem::replace(&mut events, before)))
                }
            };
            events.extend(event);
        }
        Timeline {
            graph: graph.clone(),
            events,
            unrolled: HashMap::new(),
            widest,
            general: None,
        }
    }
}

/// The value of a routine's parameter, if it is known.
pub(crate) fn parameter(ty: Int, scalars: &[Option<i128>], number: usize) -> Option<i128> {
    Some(ty.convert((*scalars.get(number)?)?))
}

/// The value of scalar arithmetic, if the operands that it needs are known.
pub fn fold(graph: &Graph, id: Id, known: &dyn Fn(Id) -> Option<i128>) -> Option<i128> {
    let (node, ty) = (&graph[id], graph[id].ty.scalar()?);
    let operand = |at: usize| graph.as_constant(node.args[at]).or(known(node.args[at]));
    let either_is = |value| ty == Int::BOOL && [operand(0), operand(1)].contains(&Some(value));
    let value = match node.op {
        Op::Const(value) => value,
        Op::Convert => operand(0)?,
        Op::Arith(Arith::And) if either_is(0) => 0,
        Op::Arith(Arith::Or) if either_is(1) => 1,
        Op::Arith(arith) => arith.apply(ty, operand(0)?, operand(1)?),
        Op::Select => operand(if operand(0)? != 0 { 1 } else { 2 })?,
        Op::Real(real) => {
            let operands = (0..node.args.len()).map(operand);
            let operands = operands.collect::<Option<Vec<_>>>()?;
            real.apply(ty, graph.int(node.args[0]), &operands)?
        }
        _ => return None,
    };
    Some(ty.convert(value))
}

impl Mapping {
    /// `scalars` are the routine's parameters. `count` is asked how often a loop runs as written,
    /// and is given the place of a call in it.
    pub fn estimate(
        &self,
        scalars: &[Option<i128>],
        count: &dyn Fn(Option<Span>) -> Option<u64>,
    ) -> Estimate {
        if let Some((narrowed, general)) = self.timeline.general.as_deref()
            && narrowed.is_ruled_out(scalars)
        {
            return Estimate {
                is_general: true,
                ..general.estimate(scalars, count)
            };
        }
        let mut run = DryRun {
            mapping: self,
            graph: &self.timeline.graph,
            scalars,
            count,
            values: vec![None; self.timeline.graph.len()],
            slots: HashMap::new(),
            steps_left: MOST_STEPS,
            estimate: Estimate::default(),
        };
        run.block(&self.timeline.events);
        run.estimate
    }
}

struct DryRun<'a> {
    mapping: &'a Mapping,
    graph: &'a Graph,
    scalars: &'a [Option<i128>],
    count: &'a dyn Fn(Option<Span>) -> Option<u64>,
    /// By the index of a node.
    values: Vec<Option<i128>>,
    /// What each loop carries.
    slots: HashMap<Op, Vec<Option<i128>>>,
    steps_left: usize,
    estimate: Estimate,
}

impl DryRun<'_> {
    fn value(&self, id: Id) -> Option<i128> {
        self.graph.as_constant(id).or(self.values[id.index()])
    }

    fn scalar(&self, id: Id) -> Option<i128> {
        let graph = self.graph;
        match graph[id].op {
            Op::Param(number) => parameter(graph.int(id), self.scalars, number),
            Op::Carried { of, slot } => self.slots.get(&Op::Loop(of))?[slot],
            Op::Exit(slot) => self.slots.get(&graph[graph[id].args[0]].op)?[slot],
            _ => fold(graph, id, &|operand| self.value(operand)),
        }
    }

    fn block(&mut self, events: &[Event]) {
        self.steps_left = self.steps_left.saturating_sub(events.len() + 1);
        for event in events {
            match event {
                Event::Scalar(id) => self.values[id.index()] = self.scalar(*id),
                Event::Area(id) => {
                    let (width, height) = self.mapping.frame;
                    self.values[id.index()] = Some(width as i128 * height as i128);
                }
                Event::Pass(cost, scalars) => {
                    let scalars = Vec::from_iter(scalars.iter().map(|&id| self.value(id)));
                    let cycles = cost(self.mapping.frame, &scalars);
                    self.estimate.work.add(DeviceWork { passes: 1, cycles }, 1);
                }
                Event::Host(call) => {
                    let host = &mut self.estimate.host;
                    match host.iter_mut().find(|(known, _)| known == call) {
                        Some((_, runs)) => *runs += 1,
                        None => host.push((call.clone(), 1)),
                    }
                }
                Event::Loop(node, body) => self.repeat(*node, body),
            }
        }
    }

    fn carry(&mut self, node: Id, values: &[Id]) {
        let values = values.iter().map(|&id| self.value(id)).collect();
        self.slots.insert(self.graph[node].op, values);
    }

    fn repeat(&mut self, node: Id, body: &[Event]) {
        let (op, (firsts, nexts)) = (self.graph[node].op, self.graph.firsts_and_nexts(node));
        let Op::Loop(own) = op else {
            unreachable!("a loop's event has its node")
        };
        let unrolling = self.mapping.timeline.unrolled.get(&own);
        let (peeled, factor) = unrolling.map_or((0, 1), |it| (it.peeled, it.factor));
        let is_rare = |event: &Event| matches!(event, Event::Host(call) if call.is_rare);
        let mut given = body.iter().any(is_rare).then_some(Some(0));
        self.carry(node, firsts);
        for done in 0.. {
            let goes_on = match self.slots[&op][0] {
                _ if self.steps_left == 0 => None,
                Some(condition) => Some(condition != 0),
                None => (*given.get_or_insert_with(|| self.ask(node)))
                    .map(|count| peeled + done * factor < count),
            };
            match goes_on {
                Some(true) => self.block(body),
                Some(false) => return,
                None => return self.leave_uncounted(node, body, factor),
            }
            self.carry(node, nexts);
        }
    }

    /// The user's count for a loop, unless a parameter should give it.
    fn ask(&mut self, node: Id) -> Option<u64> {
        self.missing_parameters(node).is_empty().then_some(())?;
        let origin = self.origin(node);
        self.estimate.asked.extend(origin);
        (self.count)(origin)
    }

    /// Notes what one more iteration would add. Nothing is known of what the loop leaves.
    fn leave_uncounted(&mut self, node: Id, body: &[Event], factor: u64) {
        let (op, slots) = (self.graph[node].op, self.graph[node].args.len() / 2);
        self.slots.insert(op, vec![None; slots]);
        let before = std::mem::take(&mut self.estimate.work);
        self.block(body);
        let each = std::mem::replace(&mut self.estimate.work, before);
        let new = UncountedLoop {
            origin: self.origin(node),
            each: DeviceWork::default(),
            factor,
            parameters: self.missing_parameters(node),
        };
        if each.passes > 0 {
            let noted = self.estimate.uncounted.entry(node).or_insert(new);
            noted.each.add(each, 1);
        }
    }

    /// The unknown parameters that a loop's condition depends on. None, if a measure matters too.
    fn missing_parameters(&self, node: Id) -> Vec<usize> {
        let graph = self.graph;
        let slot_of = |op: Op, slot: usize| {
            let owner = graph.ids().find(|&id| graph[id].op == op);
            let (firsts, nexts) = graph.firsts_and_nexts(owner.expect("the loop exists"));
            vec![firsts[slot], nexts[slot]]
        };
        let roots = slot_of(graph[node].op, 0);
        let needed = closure(roots, |id| match graph[id].op {
            _ if graph[id].ty.scalar().is_none() => vec![],
            Op::Carried { of, slot } => slot_of(Op::Loop(of), slot),
            Op::Exit(slot) => slot_of(graph[graph[id].args[0]].op, slot),
            _ => graph[id].args.clone(),
        });
        if needed.iter().any(|&id| graph[id].ty.image().is_some()) {
            return vec![];
        }
        let missing = needed.iter().filter_map(|&id| match graph[id].op {
            Op::Param(number) => self.scalars.get(number)?.is_none().then_some(number),
            _ => None,
        });
        missing.collect()
    }

    /// The first call in a loop's body, outside the loops that it holds if there is one.
    fn origin(&self, node: Id) -> Option<Span> {
        let (graph, around) = (self.graph, self.graph.enclosing_loops());
        let is_own = |of: &LoopId| graph[node].op == Op::Loop(*of);
        let body = graph
            .ids()
            .filter(|id| around[id.index()].iter().any(is_own));
        let calls = body.filter(|&id| graph[id].op.is_image_work());
        let calls = calls.filter_map(|id| Some((around[id.index()].len(), graph[id].origin?)));
        calls.min().map(|(_, origin)| origin)
    }
}
