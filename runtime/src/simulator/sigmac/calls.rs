//! The C side of `freia_sigmac.h`. It keeps the contract of [`crate::c_api`].

use std::ffi::c_void;
use std::slice;

use super::graph::{AgentGraph, AgentKind};
use super::stream;
use crate::c_api::require;
use crate::c_api::types::Status;
use crate::error::Error;
use crate::simulator::calls::{area, reporting};
use crate::simulator::parameters::MachineParameter::SigmacCores;
use crate::simulator::{Result, refuse, with_machine};

#[repr(C)]
pub(crate) struct CStep {
    pub(crate) kernel: i32,
    pub(crate) operands: [i32; 2],
    pub(crate) scalars: [i32; 9],
}

#[repr(C)]
pub(crate) struct CAgent {
    pub(crate) kind: i32,
    pub(crate) step_count: u32,
    pub(crate) steps: *const CStep,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Connection {
    pub(crate) from: u32,
    pub(crate) output: u32,
    pub(crate) to: u32,
    pub(crate) input: u32,
    pub(crate) rows: u32,
}

#[repr(C)]
pub(crate) struct CSubgraph {
    pub(crate) agent_count: u32,
    pub(crate) connection_count: u32,
    pub(crate) agents: *const CAgent,
    pub(crate) connections: *const Connection,
}

/// The subgraphs that are loaded.
type LoadedProgram = Vec<AgentGraph>;

/// # Safety
/// `first` is null, or leads to `count` items that outlive `'a`.
unsafe fn table<'a, T>(first: *const T, count: u32) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    require(first)?;
    // SAFETY: as the caller promises.
    Ok(unsafe { slice::from_raw_parts(first, count as usize) })
}

/// # Safety
/// Each table that `subgraph` leads to is as long as its count says.
unsafe fn decode(subgraph: &CSubgraph) -> Result<AgentGraph> {
    // SAFETY: as the caller promises.
    unsafe {
        let mut agents = vec![];
        for agent in table(subgraph.agents, subgraph.agent_count)? {
            let steps = table(agent.steps, agent.step_count)?;
            agents.push((AgentKind::decode(agent.kind)?, steps));
        }
        let connections = table(subgraph.connections, subgraph.connection_count)?;
        AgentGraph::new(&agents, connections)
    }
}

#[unsafe(export_name = "freia_simulated_freia_sigmac_load")]
pub(crate) unsafe extern "C" fn freia_sigmac_load(
    count: u32,
    subgraphs: *const CSubgraph,
) -> Status {
    let load = |loaded: &mut LoadedProgram| {
        loaded.clear();
        let mut program = vec![];
        // SAFETY: C passes `count` subgraphs.
        for (at, subgraph) in unsafe { table(subgraphs, count) }?.iter().enumerate() {
            // SAFETY: C passes whole tables.
            let graph = unsafe { decode(subgraph) };
            program.push(graph.map_err(|why| why.within(format_args!("subgraph {at}")))?);
        }
        let (agents, cores): (usize, _) = (
            program.iter().map(AgentGraph::cores).sum(),
            SigmacCores.get(),
        );
        if agents > cores {
            refuse!(
                "the program has {agents} agents that need a core, and there are {cores} cores"
            );
        }
        *loaded = program;
        Ok(())
    };
    reporting("Sigma-C", &mut || with_machine(load))
}

#[unsafe(export_name = "freia_simulated_freia_rt_sigmac_launch")]
pub(crate) unsafe extern "C" fn freia_rt_sigmac_launch(
    subgraph: i32,
    counts: *const i32,
    pointer: Option<unsafe extern "C" fn(*mut c_void) -> *mut c_void>,
    scalar: Option<unsafe extern "C" fn(*mut c_void) -> i32>,
    arguments: *mut c_void,
) -> Status {
    let launch = |program: &mut LoadedProgram| {
        let Some(graph) = program.get(subgraph as usize) else {
            refuse!("no subgraph {subgraph} is loaded");
        };
        let (pointer, scalar) = pointer.zip(scalar).ok_or(Error::NullParam)?;
        // SAFETY: the header passes four counts.
        let (given, wanted) = (unsafe { table(counts, 4) }?, graph.counts());
        if given != wanted.map(|count| count as i32) {
            refuse!(
                "subgraph {subgraph} takes {wanted:?} inputs, outputs, scalars and results, and the call has {given:?}"
            );
        }
        let [inputs, outputs, scalars, results] = wanted;
        // SAFETY: the call has the arguments that it counts, in this order.
        unsafe {
            let images = (0..inputs + outputs).map(|_| area(pointer(arguments).cast()));
            let images = images.collect::<Result<Vec<_>>>()?;
            let scalars: Vec<i32> = (0..scalars).map(|_| scalar(arguments)).collect();
            let places: Vec<*mut i32> = (0..results).map(|_| pointer(arguments).cast()).collect();
            places.iter().try_for_each(|&place| require(place))?;
            let results = stream::run(graph, &images[..inputs], &images[inputs..], &scalars);
            let results = results.map_err(|why| why.within(format_args!("subgraph {subgraph}")))?;
            for (place, result) in places.into_iter().zip(results) {
                place.write(result);
            }
        }
        Ok(())
    };
    reporting("Sigma-C", &mut || with_machine(launch))
}
