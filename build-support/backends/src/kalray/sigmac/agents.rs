//! The agents and queues for a run of operations.

use std::collections::HashMap;
use std::ops::Range;

use super::cost::{AgentTiming, SubgraphTiming};
use crate::device::Piece;
use crate::kalray::kernel::{self, POINT_CYCLES};
use crate::kalray::order::{LinearOrder, Traffic};
use crate::mapping::FRAME;
use freia_graph::{Footprint, Graph, Id};

/// The rows that a neighbourhood agent holds.
const WINDOW: usize = 3;

pub(super) enum AgentRole {
    StreamerIn,
    StreamerOut,
    /// Replicates its input to this many readers.
    Rep(usize),
    /// One operation, or point operations of which only the last is seen from outside.
    Compute(Vec<Id>),
}

pub(super) struct Agent {
    pub role: AgentRole,
    /// The value at each input port.
    pub inputs: Vec<Id>,
    /// The cycles for one pixel.
    pub cycles: u64,
    /// 1 if it needs the next row before it can give one, and otherwise 0.
    delay: usize,
    /// The time step in which it takes its first row, if every agent fires once in each step.
    start_step: usize,
}

/// An agent, and one of its ports.
pub(super) type Port = (usize, usize);

pub(super) struct RowQueue {
    pub from: Port,
    pub to: Port,
    pub rows: usize,
}

/// Agents come after those that they read.
pub(super) struct Subgraph {
    pub run: Range<usize>,
    pub traffic: Traffic,
    pub agents: Vec<Agent>,
    pub queues: Vec<RowQueue>,
}

/// Whether an operation's scalars are all known at build time.
pub(super) fn is_literal(graph: &Graph, id: Id) -> bool {
    graph.scalars(id).all(|it| graph.as_constant(it).is_some())
}

pub(super) fn can_merge(graph: &Graph, id: Id) -> bool {
    graph[id].op.describe().footprint == Footprint::Pixel && is_literal(graph, id)
}

/// Groups the run's operations into agents, with at most `most` in each.
fn merge(
    graph: &Graph,
    order: &LinearOrder,
    run: &Range<usize>,
    outputs: &[Id],
    most: u64,
) -> Vec<Vec<Id>> {
    let mut groups: Vec<Vec<Id>> = Vec::new();
    let mut group_at = vec![0; run.len()];
    for (at, &id) in order.nodes[run.clone()].iter().enumerate().rev() {
        let mut readers = order
            .uses(id, run.clone())
            .iter()
            .map(|it| group_at[it - run.start]);
        let only = readers
            .next()
            .filter(|&first| readers.all(|it| it == first));
        let has_room =
            |&it: &usize| (groups[it].len() as u64) < most && can_merge(graph, groups[it][0]);
        let joined =
            only.filter(|it| has_room(it) && can_merge(graph, id) && !outputs.contains(&id));
        group_at[at] = joined.unwrap_or(groups.len());
        groups.resize(groups.len().max(group_at[at] + 1), Vec::new());
        groups[group_at[at]].push(id);
    }
    groups.reverse();
    groups.iter_mut().for_each(|group| group.reverse());
    groups
}

/// Adds agents one by one, with a `rep` after each value that several ports read.
struct Wiring {
    agents: Vec<Agent>,
    queues: Vec<RowQueue>,
    readers: HashMap<Id, usize>,
    /// The next free port that gives each value.
    sources: HashMap<Id, Port>,
}

impl Wiring {
    fn add(&mut self, role: AgentRole, inputs: Vec<Id>, cycles: u64, delay: usize) -> usize {
        let number = self.agents.len();
        let mut take = |value: &Id| {
            let source = self.sources.get_mut(value).expect("its agent came before");
            std::mem::replace(source, (source.0, source.1 + 1))
        };
        let sources = Vec::from_iter(inputs.iter().map(&mut take));
        let written = |(from, _): Port| self.agents[from].start_step + self.agents[from].delay;
        let start_step = sources.iter().map(|&it| written(it) + 1).max().unwrap_or(0);
        // A queue holds a row from the step that writes it to the step that reads it. Then no agent
        // stalls another, however unequal the delays of two paths.
        self.queues
            .extend(sources.iter().enumerate().map(|(port, &from)| RowQueue {
                from,
                to: (number, port),
                rows: start_step - written(from) + 1,
            }));
        self.agents.push(Agent {
            role,
            inputs,
            cycles,
            delay,
            start_step,
        });
        number
    }

    fn give(&mut self, value: Id, port: Port) {
        self.sources.insert(value, port);
        if let Some(&readers) = self.readers.get(&value).filter(|&&readers| readers > 1) {
            let rep = self.add(AgentRole::Rep(readers), vec![value], POINT_CYCLES, 0);
            self.sources.insert(value, (rep, 0));
        }
    }
}

impl Subgraph {
    /// Merged agents take at most `rate` cycles a pixel, or as many as the slowest other stage.
    pub fn new(piece: &Piece, order: &LinearOrder, run: Range<usize>, rate: u64) -> Subgraph {
        let (graph, traffic) = (&piece.graph, order.traffic(&run));
        let streaming = |images: &[Id]| images.len() as u64 * POINT_CYCLES;
        let stages = order.nodes[run.clone()]
            .iter()
            .map(|&id| kernel::cycles(graph[id].op));
        let stages = stages.chain([streaming(&traffic.inputs), streaming(&traffic.outputs)]);
        let groups = merge(
            graph,
            order,
            &run,
            &traffic.outputs,
            stages.fold(rate, u64::max),
        );
        let ports = |group: &Vec<Id>| {
            let mut ports = Vec::new();
            for value in group.iter().flat_map(|&id| piece.graph.images(id)) {
                if group.len() == 1 || !(group.contains(&value) || ports.contains(&value)) {
                    ports.push(value);
                }
            }
            ports
        };
        let ports = Vec::from_iter(groups.iter().map(ports));

        let mut wiring = Wiring {
            agents: Vec::new(),
            queues: Vec::new(),
            readers: HashMap::new(),
            sources: HashMap::new(),
        };
        for &value in ports.iter().flatten().chain(&traffic.outputs) {
            *wiring.readers.entry(value).or_default() += 1;
        }
        if !traffic.inputs.is_empty() {
            let streamer = wiring.add(AgentRole::StreamerIn, vec![], streaming(&traffic.inputs), 0);
            for (port, &value) in traffic.inputs.iter().enumerate() {
                wiring.give(value, (streamer, port));
            }
        }
        for (group, inputs) in groups.into_iter().zip(ports) {
            let last = group[group.len() - 1];
            let cycles = group.iter().map(|&id| kernel::cycles(graph[id].op)).sum();
            let delay = usize::from(kernel::reads_neighbours(graph[last].op));
            let agent = wiring.add(AgentRole::Compute(group), inputs, cycles, delay);
            wiring.give(last, (agent, 0));
        }
        if !traffic.outputs.is_empty() {
            let cycles = streaming(&traffic.outputs);
            wiring.add(AgentRole::StreamerOut, traffic.outputs.clone(), cycles, 0);
        }
        Subgraph {
            run,
            traffic,
            agents: wiring.agents,
            queues: wiring.queues,
        }
    }

    /// The compute cores that it takes. Streamers take none, since they run on the I/O subsystems.
    pub fn cores(&self) -> usize {
        let computes =
            |agent: &&Agent| matches!(agent.role, AgentRole::Rep(_) | AgentRole::Compute(_));
        self.agents.iter().filter(computes).count()
    }

    /// The number of agents that it adds to a program. That includes a launcher for each streamer,
    /// two agents each for scalars and for results, and its own instance in the root.
    pub fn all_agents(&self, graph: &Graph) -> usize {
        let any = |test: &dyn Fn(Id) -> bool| {
            let has =
                |agent: &Agent| matches!(&agent.role, AgentRole::Compute(steps) if test(steps[0]));
            usize::from(self.agents.iter().any(has))
        };
        let scalars = any(&|id| !is_literal(graph, id));
        let results = any(&|id| kernel::is_measure(graph[id].op));
        let streamers = self.agents.len() - self.cores();
        self.cores() + 2 * (streamers + scalars + results) + 1
    }

    /// How many rows its queues and windows hold.
    pub fn rows(&self) -> usize {
        let windows = self.agents.iter().map(|agent| agent.delay * WINDOW);
        windows
            .chain(self.queues.iter().map(|queue| queue.rows))
            .sum()
    }

    pub fn slowest(&self) -> u64 {
        self.agents
            .iter()
            .map(|agent| agent.cycles)
            .max()
            .unwrap_or(0)
    }

    /// The cycles on a [`FRAME`].
    pub fn cycles(&self) -> u64 {
        self.timing().cycles(FRAME)
    }

    pub fn timing(&self) -> SubgraphTiming {
        let mut queues = self.queues.iter();
        let timing = |agent: &Agent| {
            let own = queues.by_ref().take(agent.inputs.len());
            AgentTiming {
                sources: own.map(|queue| queue.from.0).collect(),
                cycles: agent.cycles,
                delay: agent.delay,
            }
        };
        SubgraphTiming(self.agents.iter().map(timing).collect())
    }
}
