//! A subgraph whose agents and connections have been checked.

use super::calls::{self, Connection};
use crate::simulator::kalray::{KERNELS, Kernel, POINT_CYCLES, TRANSFER_CYCLES};
use crate::simulator::{Result, refuse};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    StreamerIn,
    StreamerOut,
    Rep,
    Operation,
    Dyn,
    MergeArith,
}

/// The constants `SIGMAC_*` by value.
pub(crate) const KINDS: [(&str, Kind); 6] = [
    ("STREAMER_IN", Kind::StreamerIn),
    ("STREAMER_OUT", Kind::StreamerOut),
    ("REP", Kind::Rep),
    ("OPERATION", Kind::Operation),
    ("DYN", Kind::Dyn),
    ("MERGE_ARITH", Kind::MergeArith),
];

impl Kind {
    pub(super) fn decode(number: i32) -> Result<Self> {
        match KINDS.get(number as usize) {
            Some(&(_, kind)) => Ok(kind),
            None => refuse!("there is no agent of kind {number}"),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Operand {
    Input(usize),
    Step(usize),
}

pub(super) struct Step {
    pub(super) kernel: Kernel,
    pub(super) operands: Vec<Operand>,
    pub(super) scalars: Vec<i32>,
}

pub(super) struct Agent {
    pub(super) kind: Kind,
    pub(super) steps: Vec<Step>,
    /// The connection at each port.
    pub(super) inputs: Vec<usize>,
    pub(super) outputs: Vec<usize>,
}

pub(super) struct Graph {
    pub(super) agents: Vec<Agent>,
    pub(super) connections: Vec<Connection>,
}

impl Step {
    /// Step `number` of an agent that has `inputs`.
    fn new(step: &calls::Step, number: usize, inputs: usize) -> Result<Self> {
        let kernel = Kernel::decode(step.kernel, KERNELS.len())?;
        let operand = |&code: &i32| match usize::try_from(code) {
            Ok(port) if port < inputs => Ok(Operand::Input(port)),
            Ok(port) => refuse!("input {port} is not connected"),
            Err(_) if (!code as usize) < number => Ok(Operand::Step(!code as usize)),
            Err(_) => refuse!("step {number} reads step {}, which is not before it", !code),
        };
        let operands = step.operands[..kernel.inputs()].iter().map(operand);
        Ok(Self {
            kernel,
            operands: operands.collect::<Result<_>>()?,
            scalars: step.scalars[..kernel.scalars()].to_vec(),
        })
    }
}

/// The connections at ports 0, 1 and so on, from pairs of a port and a connection.
fn ports(side: &str, mut pairs: Vec<(u32, usize)>) -> Result<Vec<usize>> {
    pairs.sort_unstable();
    for (expected, &(port, _)) in (0..).zip(&pairs) {
        if port < expected {
            refuse!("{side} {port} has two connections");
        } else if port > expected {
            refuse!("{side} {expected} is not connected");
        }
    }
    Ok(pairs.into_iter().map(|(_, at)| at).collect())
}

impl Agent {
    fn new(kind: Kind, steps: &[calls::Step], ends: [Vec<(u32, usize)>; 2]) -> Result<Self> {
        let [inputs, outputs] = ends;
        let (inputs, outputs) = (ports("input", inputs)?, ports("output", outputs)?);
        let steps = steps.iter().enumerate();
        let steps = steps.map(|(number, step)| Step::new(step, number, inputs.len()));
        let steps: Vec<Step> = steps.collect::<Result<_>>()?;
        let reduces = |step: &Step| matches!(step.kernel, Kernel::Reduce(_));
        let is_point = |step: &Step| !reduces(step) && !step.kernel.reads_neighbours();
        let found = (inputs.len(), outputs.len());
        let wanted = match (kind, &steps[..]) {
            (Kind::StreamerIn, []) => (0, found.1),
            (Kind::StreamerOut, []) => (found.0, 0),
            (Kind::Rep, []) => (1, found.1),
            (Kind::Operation | Kind::Dyn, [step]) => {
                (step.kernel.inputs(), usize::from(!reduces(step)))
            }
            (Kind::MergeArith, [_, ..]) if steps.iter().all(is_point) => (found.0, 1),
            (Kind::MergeArith, [_, ..]) => refuse!("only point operations can be merged"),
            _ => refuse!("its kind cannot have {} steps", steps.len()),
        };
        if found != wanted {
            refuse!("it takes {wanted:?} inputs and outputs, and {found:?} are connected");
        }
        Ok(Self {
            kind,
            steps,
            inputs,
            outputs,
        })
    }

    /// Whether it holds three rows, and so gives each row one firing late.
    pub(super) fn reads_neighbours(&self) -> bool {
        self.steps.iter().any(|step| step.kernel.reads_neighbours())
    }

    /// For one pixel.
    pub(super) fn cycles(&self) -> u64 {
        match self.kind {
            Kind::StreamerIn | Kind::StreamerOut => {
                (self.inputs.len() + self.outputs.len()) as u64 * TRANSFER_CYCLES
            }
            Kind::Rep => POINT_CYCLES,
            _ => self.steps.iter().map(|step| step.kernel.cycles()).sum(),
        }
    }
}

impl Graph {
    pub(super) fn new(
        agents: &[(Kind, &[calls::Step])],
        connections: &[Connection],
    ) -> Result<Self> {
        let mut ends = vec![[vec![], vec![]]; agents.len()];
        for (at, connection) in connections.iter().enumerate() {
            let (from, to) = (connection.from as usize, connection.to as usize);
            if from.max(to) >= agents.len() {
                refuse!("connection {at}: there is no agent {}", from.max(to));
            }
            if connection.rows == 0 {
                refuse!("connection {at} has no room for a row");
            }
            ends[to][0].push((connection.input, at));
            ends[from][1].push((connection.output, at));
        }
        for streamer in [Kind::StreamerIn, Kind::StreamerOut] {
            if agents.iter().filter(|agent| agent.0 == streamer).count() > 1 {
                refuse!("there are two streamers on one side");
            }
        }
        let agent = |(at, (&(kind, steps), ends))| {
            Agent::new(kind, steps, ends).map_err(|why| why.within(format_args!("agent {at}")))
        };
        let agents = agents.iter().zip(ends).enumerate().map(agent);
        Ok(Self {
            agents: agents.collect::<Result<_>>()?,
            connections: connections.to_vec(),
        })
    }

    /// The streamers run on the I/O subsystems.
    pub(super) fn cores(&self) -> usize {
        let computes = |agent: &&Agent| !matches!(agent.kind, Kind::StreamerIn | Kind::StreamerOut);
        self.agents.iter().filter(computes).count()
    }

    /// How many input images, output images, scalars and results a launch has.
    pub(super) fn counts(&self) -> [usize; 4] {
        let [mut inputs, mut outputs, mut scalars, mut results] = [0; 4];
        for agent in &self.agents {
            match agent.kind {
                Kind::StreamerIn => inputs = agent.outputs.len(),
                Kind::StreamerOut => outputs = agent.inputs.len(),
                Kind::Dyn => scalars += agent.steps[0].scalars.len(),
                _ => {}
            }
            if let Some(Kernel::Reduce(reduction)) = agent.steps.first().map(|step| step.kernel) {
                results += reduction.results();
            }
        }
        [inputs, outputs, scalars, results]
    }
}
