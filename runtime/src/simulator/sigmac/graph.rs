//! A subgraph whose agents and connections have been checked.

use super::calls::{self, Connection};
use crate::simulator::kalray::{KERNELS, KalrayKernel, POINT_CYCLES, TRANSFER_CYCLES};
use crate::simulator::{Result, refuse};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AgentKind {
    StreamerIn,
    StreamerOut,
    Rep,
    Operation,
    Dyn,
    MergeArith,
}

/// The constants `SIGMAC_*`, indexed by their values.
pub(crate) const KINDS: [(&str, AgentKind); 6] = [
    ("STREAMER_IN", AgentKind::StreamerIn),
    ("STREAMER_OUT", AgentKind::StreamerOut),
    ("REP", AgentKind::Rep),
    ("OPERATION", AgentKind::Operation),
    ("DYN", AgentKind::Dyn),
    ("MERGE_ARITH", AgentKind::MergeArith),
];

impl AgentKind {
    pub(super) fn decode(number: i32) -> Result<Self> {
        match KINDS.get(number as usize) {
            Some(&(_, kind)) => Ok(kind),
            None => refuse!("there is no agent of kind {number}"),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum StepOperand {
    Input(usize),
    Step(usize),
}

pub(super) struct AgentStep {
    pub(super) kernel: KalrayKernel,
    pub(super) operands: Vec<StepOperand>,
    pub(super) scalars: Vec<i32>,
}

pub(super) struct CheckedAgent {
    pub(super) kind: AgentKind,
    pub(super) steps: Vec<AgentStep>,
    /// The connection at each port.
    pub(super) inputs: Vec<usize>,
    pub(super) outputs: Vec<usize>,
}

pub(super) struct AgentGraph {
    pub(super) agents: Vec<CheckedAgent>,
    pub(super) connections: Vec<Connection>,
}

impl AgentStep {
    /// Step `number` of an agent that has `inputs`.
    fn new(step: &calls::CStep, number: usize, inputs: usize) -> Result<Self> {
        let kernel = KalrayKernel::decode(step.kernel, KERNELS.len())?;
        let operand = |&code: &i32| match usize::try_from(code) {
            Ok(port) if port < inputs => Ok(StepOperand::Input(port)),
            Ok(port) => refuse!("input {port} is not connected"),
            Err(_) if (!code as usize) < number => Ok(StepOperand::Step(!code as usize)),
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

impl CheckedAgent {
    fn new(kind: AgentKind, steps: &[calls::CStep], ends: [Vec<(u32, usize)>; 2]) -> Result<Self> {
        let [inputs, outputs] = ends;
        let (inputs, outputs) = (ports("input", inputs)?, ports("output", outputs)?);
        let steps = steps.iter().enumerate();
        let steps = steps.map(|(number, step)| AgentStep::new(step, number, inputs.len()));
        let steps: Vec<AgentStep> = steps.collect::<Result<_>>()?;
        let reduces = |step: &AgentStep| matches!(step.kernel, KalrayKernel::Reduce(_));
        let is_point = |step: &AgentStep| !reduces(step) && !step.kernel.reads_neighbours();
        let found = (inputs.len(), outputs.len());
        let wanted = match (kind, &steps[..]) {
            (AgentKind::StreamerIn, []) => (0, found.1),
            (AgentKind::StreamerOut, []) => (found.0, 0),
            (AgentKind::Rep, []) => (1, found.1),
            (AgentKind::Operation | AgentKind::Dyn, [step]) => {
                (step.kernel.inputs(), usize::from(!reduces(step)))
            }
            (AgentKind::MergeArith, [_, ..]) if steps.iter().all(is_point) => (found.0, 1),
            (AgentKind::MergeArith, [_, ..]) => refuse!("only point operations can be merged"),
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

    /// The cycles for one pixel.
    pub(super) fn cycles(&self) -> u64 {
        match self.kind {
            AgentKind::StreamerIn | AgentKind::StreamerOut => {
                (self.inputs.len() + self.outputs.len()) as u64 * TRANSFER_CYCLES
            }
            AgentKind::Rep => POINT_CYCLES,
            _ => self.steps.iter().map(|step| step.kernel.cycles()).sum(),
        }
    }
}

impl AgentGraph {
    pub(super) fn new(
        agents: &[(AgentKind, &[calls::CStep])],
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
        for streamer in [AgentKind::StreamerIn, AgentKind::StreamerOut] {
            if agents.iter().filter(|agent| agent.0 == streamer).count() > 1 {
                refuse!("there are two streamers on one side");
            }
        }
        let agent = |(at, (&(kind, steps), ends))| {
            CheckedAgent::new(kind, steps, ends)
                .map_err(|why| why.within(format_args!("agent {at}")))
        };
        let agents = agents.iter().zip(ends).enumerate().map(agent);
        Ok(Self {
            agents: agents.collect::<Result<_>>()?,
            connections: connections.to_vec(),
        })
    }

    /// The compute cores that it takes. Streamers take none, since they run on the I/O subsystems.
    pub(super) fn cores(&self) -> usize {
        let computes = |agent: &&CheckedAgent| {
            !matches!(agent.kind, AgentKind::StreamerIn | AgentKind::StreamerOut)
        };
        self.agents.iter().filter(computes).count()
    }

    /// How many input images, output images, scalars and results a launch has.
    pub(super) fn counts(&self) -> [usize; 4] {
        let [mut inputs, mut outputs, mut scalars, mut results] = [0; 4];
        for agent in &self.agents {
            match agent.kind {
                AgentKind::StreamerIn => inputs = agent.outputs.len(),
                AgentKind::StreamerOut => outputs = agent.inputs.len(),
                AgentKind::Dyn => scalars += agent.steps[0].scalars.len(),
                _ => {}
            }
            if let Some(KalrayKernel::Reduce(reduction)) =
                agent.steps.first().map(|step| step.kernel)
            {
                results += reduction.results();
            }
        }
        [inputs, outputs, scalars, results]
    }
}
