//! Sigma-C programs, as `.sc` text and as tables for the simulator.

use minijinja::context;

use crate::render::render;

/// An agent on a compute core.
#[derive(Debug)]
pub struct SigmacAgent {
    /// Its variable.
    pub name: String,
    /// What follows `new`.
    pub construction: String,
    /// How many of the launch's scalars it takes.
    pub scalars: usize,
    /// How many of the launch's results it gives.
    pub results: usize,
}

/// What one launch runs.
#[derive(Debug)]
pub struct SigmacSubgraph {
    /// A C identifier.
    pub name: String,
    /// How many images come from `streamer_in`.
    pub inputs: usize,
    /// How many images go to `streamer_out`.
    pub outputs: usize,
    /// In the order of their scalars and results.
    pub agents: Vec<SigmacAgent>,
    /// Two ports, and the rows that the queue between them holds.
    pub connections: Vec<(String, String, usize)>,
    /// Each `sigmac_agent`, streamers included.
    pub agent_rows: Vec<String>,
    /// The fields of each `sigmac_connection`.
    pub connection_rows: Vec<[usize; 5]>,
}

impl SigmacSubgraph {
    /// Its `subgraph` block.
    pub fn source(&self) -> String {
        let ports = |side: &str, count: fn(&SigmacAgent) -> usize| {
            let each = (self.agents.iter()).flat_map(|it| (0..count(it)).map(move |at| (it, at)));
            Vec::from_iter(each.map(|(agent, at)| format!("{}.{side}[{at}]", agent.name)))
        };
        let (scalars, results) = (
            ports("param", |it| it.scalars),
            ports("output", |it| it.results),
        );
        let agents = self
            .agents
            .iter()
            .map(|it| vec![it.name.clone(), it.construction.clone()]);
        let connections = self.connections.iter();
        let connections =
            connections.map(|(from, to, rows)| vec![from.clone(), to.clone(), rows.to_string()]);
        let values = context! {
            name => self.name.as_str(),
            inputs => self.inputs,
            outputs => self.outputs,
            scalar_count => scalars.len(),
            result_count => results.len(),
            scalars => scalars,
            results => results,
            agents => Vec::from_iter(agents),
            connections => Vec::from_iter(connections),
        };
        render(include_str!("../c/sigmac/subgraph.sc.j2"), values)
    }

    /// The C arrays `NAME_agents` and `NAME_connections`.
    pub fn tables(&self) -> String {
        let values = context! {
            name => self.name.as_str(),
            agents => self.agent_rows.clone(),
            connections => Vec::from_iter(self.connection_rows.iter().map(|row| row.to_vec())),
        };
        render(include_str!("../c/sigmac/tables.c.j2"), values)
    }
}

/// Subgraphs that are on the cores together.
#[derive(Debug)]
pub struct SigmacProgram {
    /// Among the programs of a helper file.
    pub number: usize,
    /// The compute cores that it takes.
    pub cores: usize,
    /// Macro calls that define types of agent.
    pub definitions: Vec<String>,
    /// Each subgraph's name.
    pub names: Vec<String>,
    /// Each one's [`SigmacSubgraph::source`].
    pub sources: Vec<String>,
    /// Each one's [`SigmacSubgraph::tables`].
    pub tables: Vec<String>,
}

impl SigmacProgram {
    /// The `.sc` file.
    pub fn source(&self) -> String {
        let values = context! {
            cores => self.cores,
            definitions => self.definitions.clone(),
            names => self.names.clone(),
            sources => self.sources.clone(),
        };
        render(include_str!("../c/sigmac/program.sc.j2"), values)
    }

    /// C in which each subgraph's name is its number, and `NAME_load()` loads the program.
    pub fn loader(&self) -> String {
        let values = context! {
            number => self.number,
            names => self.names.clone(),
            tables => self.tables.clone(),
        };
        render(include_str!("../c/sigmac/loader.c.j2"), values)
    }
}
