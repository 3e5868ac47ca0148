//! Streams images through a graph. An agent fires once it is idle, has a row at every input and has
//! room at every output, so neither pixels nor cycles depend on the order of simulation.

use super::graph::{AgentGraph, AgentKind, CheckedAgent, StepOperand};
use super::queue::{TimedQueue, row};
use crate::area::{Area, Buffer};
use crate::error;
use crate::ops::atomic::transfer;
use crate::simulator::kalray::{BoundKernel, PIXEL_BYTES};
use crate::simulator::parameters::MachineParameter::{MppaClusters, MppaMemory};
use crate::simulator::{Result, common_size, count_pass, refuse};

/// The rows that a neighbourhood agent holds.
const WINDOW: usize = 3;

struct RunningAgent<'a> {
    agent: &'a CheckedAgent,
    work: Vec<BoundKernel>,
    /// Scratch rows: one for each step, or a window followed by the operation's result on it.
    rows: Buffer,
    fired: usize,
    /// How many firings lie between a row's arrival and its result.
    delay: usize,
    idle_from: u64,
}

struct LaunchState<'a> {
    inputs: &'a [Area<'a>],
    /// The outputs are buffered here, so that a launch which is refused writes nothing.
    outputs: Vec<Buffer>,
    queues: Vec<TimedQueue>,
    width: usize,
    height: usize,
}

impl<'a> RunningAgent<'a> {
    /// Takes from `scalars` those that the agent needs.
    fn new(agent: &'a CheckedAgent, width: usize, scalars: &mut &[i32]) -> Result<Self> {
        let mut work = vec![];
        for step in &agent.steps {
            let mut own = &step.scalars[..];
            if agent.kind == AgentKind::Dyn {
                (own, *scalars) = scalars.split_at(own.len());
            }
            work.push(step.kernel.with(own)?);
        }
        Ok(Self {
            agent,
            rows: Buffer::new((width, work.len().max(2 * WINDOW)))?,
            work,
            fired: 0,
            delay: usize::from(agent.reads_neighbours()),
            idle_from: 0,
        })
    }

    /// The connections that the next firing takes a row from, and those that it gives one to.
    fn ports(&self, height: usize) -> (&'a [usize], &'a [usize]) {
        let only_if = |wanted, ports: &'a [usize]| if wanted { ports } else { &[] };
        (
            only_if(self.fired < height, &self.agent.inputs),
            only_if(self.fired >= self.delay, &self.agent.outputs),
        )
    }

    fn has_ended(&self, height: usize) -> bool {
        self.fired == height + self.delay
    }

    /// Returns whether it could fire.
    fn fire(&mut self, stream: &mut LaunchState) -> Result<bool> {
        let (takes, gives) = self.ports(stream.height);
        let rows = takes.iter().map(|&at| stream.queues[at].has_row());
        let room = gives.iter().map(|&at| stream.queues[at].has_room());
        let start = (rows.chain(room)).try_fold(self.idle_from, |at, since| Some(at.max(since?)));
        let Some(start) = start.filter(|_| !self.has_ended(stream.height)) else {
            return Ok(false);
        };
        let inputs: Vec<Area> = takes.iter().map(|&at| stream.queues[at].oldest()).collect();
        let outputs: Vec<Area> = gives.iter().map(|&at| stream.queues[at].next()).collect();
        self.compute(stream, &inputs, &outputs)?;

        let pixels = if self.fired < self.delay {
            0
        } else {
            stream.width
        };
        self.idle_from = start + pixels as u64 * self.agent.cycles();
        self.fired += 1;
        (takes.iter()).for_each(|&at| stream.queues[at].pop(self.idle_from));
        (gives.iter()).for_each(|&at| stream.queues[at].push(self.idle_from));
        Ok(true)
    }

    fn compute(
        &mut self,
        stream: &LaunchState,
        inputs: &[Area],
        outputs: &[Area],
    ) -> error::Result {
        let (y, own) = (self.fired, self.rows.area());
        match (self.agent.kind, &mut self.work[..]) {
            (AgentKind::StreamerIn, _) => (outputs.iter().zip(stream.inputs))
                .try_for_each(|(&out, &image)| transfer(out, row(image, y))),
            (AgentKind::StreamerOut, _) => (inputs.iter().zip(&stream.outputs))
                .try_for_each(|(&input, image)| transfer(row(image.area(), y), input)),
            (AgentKind::Rep, _) => outputs.iter().try_for_each(|&out| transfer(out, inputs[0])),
            (_, [BoundKernel::Pixels(operation)]) if self.delay > 0 => {
                transfer(row(own, 0), row(own, 1))?;
                transfer(row(own, 1), row(own, 2))?;
                (inputs.iter()).try_for_each(|&input| transfer(row(own, 2), input))?;
                let Some(&out) = outputs.first() else {
                    return Ok(());
                };
                // At the top and the bottom of the image, the window has only two rows.
                let (top, end) = (usize::from(y == 1), WINDOW - 1 + inputs.len());
                let part = |from: usize| own.crop(0..stream.width, from + top..from + end);
                operation.apply(part(WINDOW), &[part(0)])?;
                transfer(out, row(own, WINDOW + 1))
            }
            (_, works) => {
                for (at, (work, step)) in works.iter_mut().zip(&self.agent.steps).enumerate() {
                    let operand = |operand: &StepOperand| match *operand {
                        StepOperand::Input(port) => inputs[port],
                        StepOperand::Step(step) => row(own, step),
                    };
                    let operands: Vec<Area> = step.operands.iter().map(operand).collect();
                    let is_last = at + 1 == self.agent.steps.len();
                    match work {
                        BoundKernel::Measure(partial) => partial.add(operands[0], y),
                        BoundKernel::Pixels(last) if is_last => {
                            last.apply(outputs[0], &operands)?
                        }
                        BoundKernel::Pixels(operation) => {
                            operation.apply(row(own, at), &operands)?
                        }
                    }
                }
                Ok(())
            }
        }
    }
}

/// Fails unless every agent has ended. The message names an agent that has a full queue at one
/// input and an empty one at another, if there is one.
fn deadlock(graph: &AgentGraph, agents: &[RunningAgent], stream: &LaunchState) -> Result {
    let waiting = || (agents.iter().enumerate()).filter(|(_, it)| !it.has_ended(stream.height));
    for (number, agent) in waiting() {
        let (takes, _) = agent.ports(stream.height);
        let queues = || takes.iter().map(|&at| &stream.queues[at]);
        let empty = queues().position(|queue| queue.has_row().is_none());
        let full = queues().position(|queue| queue.has_room().is_none());
        if let Some((empty, full)) = empty.zip(full) {
            let rows = graph.connections[takes[full]].rows;
            refuse!(
                "deadlock: agent {number} waits for a row at input {empty}, while the queue of {rows} rows at its input {full} is full"
            );
        }
    }
    match waiting().next() {
        Some((number, _)) => refuse!("deadlock: agent {number} waits for ever"),
        None => Ok(()),
    }
}

/// Takes as many arguments as [`AgentGraph::counts`] says, and returns the results.
pub(super) fn run(
    graph: &AgentGraph,
    inputs: &[Area],
    outputs: &[Area],
    mut scalars: &[i32],
) -> Result<Vec<i32>> {
    let (width, height) = common_size(inputs.iter().chain(outputs))?;
    let queued = || (graph.connections.iter()).map(|queue| height.min(queue.rows as usize));
    let windows = graph.agents.iter().filter(|agent| agent.reads_neighbours());
    let rows = (queued().sum::<usize>() + windows.count() * WINDOW) as u64;
    let memory = MppaClusters.get() as u64 * MppaMemory.get() as u64;
    let room = memory / (PIXEL_BYTES * width) as u64;
    if rows > room {
        refuse!(
            "queues and windows hold {rows} rows of {width} pixels, and memory has room for {room}"
        );
    }

    let mut agents = vec![];
    for (at, agent) in graph.agents.iter().enumerate() {
        let running = RunningAgent::new(agent, width, &mut scalars);
        agents.push(running.map_err(|why| why.within(format_args!("agent {at}")))?);
    }
    let frames = outputs.iter().map(|_| Buffer::new((width, height)));
    let queues = queued().map(|rows| TimedQueue::new(width, rows));
    let mut stream = LaunchState {
        inputs,
        outputs: frames.collect::<error::Result<_>>()?,
        queues: queues.collect::<error::Result<_>>()?,
        width,
        height,
    };
    let mut progress = true;
    while std::mem::take(&mut progress) {
        for agent in &mut agents {
            progress |= agent.fire(&mut stream)?;
        }
    }
    deadlock(graph, &agents, &stream)?;

    for (&image, frame) in outputs.iter().zip(&stream.outputs) {
        transfer(image, frame.area())?;
    }
    let cycles = agents.iter().map(|agent| agent.idle_from).max();
    count_pass(inputs.len() + outputs.len(), cycles.unwrap_or(0));
    let results = (agents.iter().flat_map(|agent| &agent.work)).flat_map(|work| match work {
        BoundKernel::Measure(partial) => partial.results(),
        BoundKernel::Pixels(_) => vec![],
    });
    Ok(results.collect())
}
