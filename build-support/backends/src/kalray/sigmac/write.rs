//! A subgraph as its host call, as tables for the simulator, as `.sc` text, and for `explain`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use freia_templates::{SigmacAgent, SigmacSubgraph};

use super::agents::{Agent, AgentRole, Port, Subgraph, is_literal};
use crate::device::{DevicePass, Piece, Resident};
use crate::kalray::kernel;
use crate::kalray::order::LinearOrder;
use crate::mapping::PassTable;
use freia_graph::words::counted;
use freia_graph::{Freia, Id, Op};

/// A kernel's scalars in C.
fn scalars(piece: &Piece, id: Id) -> Vec<String> {
    let scalars = kernel::scalars(&piece.graph, id);
    let values = scalars.iter().map(|&it| piece.scalar(it));
    match piece.graph[id].op {
        Op::Freia(Freia::Morph(_)) => vec![kernel::mask(piece, scalars[0])],
        Op::Freia(Freia::Convolve { width, height }) => piece.square(id, width, height).into(),
        _ => values.collect(),
    }
}

/// Where step `id` of an agent finds each image operand: `Ok` has an input port, and `Err` an
/// earlier step.
fn operands(piece: &Piece, agent: &Agent, steps: &[Id], id: Id) -> Vec<Result<usize, usize>> {
    let place = |(at, value): (usize, Id)| match steps.iter().position(|&step| step == value) {
        Some(step) => Err(step),
        None if steps.len() == 1 => Ok(at),
        None => Ok(agent.inputs.iter().take_while(|&&it| it != value).count()),
    };
    piece.graph.images(id).enumerate().map(place).collect()
}

/// An agent as a `sigmac_agent`.
fn table_row(piece: &Piece, agent: &Agent) -> String {
    let (graph, plain) = (&piece.graph, |kind| format!("{{SIGMAC_{kind}, 0, NULL}}"));
    let steps = match &agent.role {
        AgentRole::StreamerIn => return plain("STREAMER_IN"),
        AgentRole::StreamerOut => return plain("STREAMER_OUT"),
        AgentRole::Rep(_) => return plain("REP"),
        AgentRole::Compute(steps) => steps,
    };
    let listed = |items: Vec<String>| {
        if items.is_empty() {
            "0".to_owned()
        } else {
            items.join(", ")
        }
    };
    let step = |&id: &Id| {
        let is_own = matches!(
            graph[id].op,
            Op::Freia(Freia::Threshold) | Op::Freia(Freia::Convolve { .. })
        );
        let operand = |it: Result<usize, usize>| {
            it.map_or_else(
                |step| format!("SIGMAC_STEP({step})"),
                |port| port.to_string(),
            )
        };
        format!(
            "{{{}_KERNEL_{}, {{{}}}, {{{}}}}}",
            if is_own { "SIGMAC" } else { "MPPA" },
            kernel::name(graph, id).to_uppercase(),
            listed(
                operands(piece, agent, steps, id)
                    .into_iter()
                    .map(operand)
                    .collect()
            ),
            listed(if is_literal(graph, id) {
                scalars(piece, id)
            } else {
                vec![]
            }),
        )
    };
    let kind = match steps[..] {
        [only] if is_literal(graph, only) => "OPERATION",
        [_] => "DYN",
        _ => "MERGE_ARITH",
    };
    let (count, steps) = (
        steps.len(),
        Vec::from_iter(steps.iter().map(step)).join(", "),
    );
    format!("{{SIGMAC_{kind}, {count}, (const sigmac_step[]){{{steps}}}}}")
}

/// What follows `new` for an agent of the `.sc` text, and the macro that defines its type, if any.
/// A type that is defined here is named after what it does, so that equal agents share it.
fn construction(piece: &Piece, agent: &Agent, steps: &[Id]) -> (String, Option<String>) {
    let (graph, id) = (&piece.graph, steps[0]);
    let call = |id, first: Vec<String>| {
        let arguments = [first, scalars(piece, id)].concat().join(", ");
        format!("{}({arguments})", kernel::name(graph, id))
    };
    let name = kernel::name(graph, id);
    if steps.len() > 1 {
        let statement = |(at, &id): (usize, &Id)| {
            let operand = |it: Result<usize, usize>| {
                it.map_or_else(|step| format!("t{step}"), |port| format!("in{port}"))
            };
            let images = operands(piece, agent, steps, id).into_iter().map(operand);
            let result = match at + 1 == steps.len() {
                true => "out".to_owned(),
                false => format!("int16_t t{at}"),
            };
            format!("\n    {result} = {};", call(id, images.collect()))
        };
        let body = String::from_iter(steps.iter().enumerate().map(statement));
        let (name, inputs) = (format!("merge_{}", digest(&body)), agent.inputs.len());
        (
            format!("{name}(width)"),
            Some(format!("AGENT_MERGE_ARITH({name}, {inputs},{body})")),
        )
    } else if !is_literal(graph, id) {
        (format!("{name}_dyn(width, height)"), None)
    } else if let Op::Freia(Freia::Morph(_)) = graph[id].op {
        let entries = piece.kernel(graph[id].args[1]);
        let own = format!("{name}_{}", entries.concat());
        let definition = format!("CUSTOM_MORPHO_AGENT({own}, {name}, {})", entries.join(", "));
        (format!("{own}(width, height)"), Some(definition))
    } else {
        (
            call(id, vec!["width".to_owned(), "height".to_owned()]),
            None,
        )
    }
}

fn digest(text: &impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    format!("{:012x}", hasher.finish() >> 16)
}

fn label(piece: &Piece, agent: &Agent) -> String {
    match &agent.role {
        AgentRole::StreamerIn => "stream in".to_owned(),
        AgentRole::StreamerOut => "stream out".to_owned(),
        AgentRole::Rep(readers) => format!("rep {readers}"),
        AgentRole::Compute(steps) => {
            Vec::from_iter(steps.iter().map(|&id| piece.label(id))).join(", ")
        }
    }
}

fn layout(piece: &Piece, subgraph: &Subgraph) -> PassTable {
    let mut queues = subgraph.queues.iter();
    let row = |(number, agent): (usize, &Agent)| {
        let source = |queue: &super::agents::RowQueue| match (number - queue.from.0, queue.rows) {
            (1, 2) => "the one before".to_owned(),
            (_, 2) => queue.from.0.to_string(),
            (_, rows) => format!("{} through {rows} rows", queue.from.0),
        };
        let sources = Vec::from_iter(queues.by_ref().take(agent.inputs.len()).map(source));
        vec![label(piece, agent), sources.join(", ")]
    };
    PassTable {
        summary: format!(
            "{}, {} a pixel",
            counted(subgraph.cores(), "core"),
            counted(subgraph.slowest() as usize, "cycle")
        ),
        row_name: "agent",
        columns: vec!["does", "reads"],
        rows: subgraph.agents.iter().enumerate().map(row).collect(),
    }
}

/// The arguments of a launch after its images, and the C before and after it.
#[derive(Default)]
struct Launch {
    scalars: Vec<String>,
    results: Vec<String>,
    before: String,
    after: String,
}

impl Launch {
    /// Returns how many scalars and results the operation has added.
    fn add(&mut self, piece: &Piece, id: Id) -> (usize, usize) {
        let (op, so_far) = (piece.graph[id].op, (self.scalars.len(), self.results.len()));
        if kernel::is_located(op) {
            let result = piece.result(id);
            self.before += &format!("int32_t {result}_found[3] = {{0, 0, 0}};\n");
            self.results
                .extend((0..3).map(|at| format!("{result}_found + {at}")));
            self.after += &format!(
                "*{result} = (uint64_t){result}_found[2] << 32 | (uint32_t){result}_found[1];\n"
            );
        } else if kernel::is_measure(op) {
            self.results.push(piece.result(id));
        } else if !is_literal(&piece.graph, id) {
            self.scalars.extend(scalars(piece, id));
        }
        (self.scalars.len() - so_far.0, self.results.len() - so_far.1)
    }
}

pub(super) fn pass(piece: &Piece, order: &LinearOrder, subgraph: Subgraph) -> DevicePass {
    let mut launch = Launch::default();
    let (mut agents, mut definitions) = (Vec::new(), Vec::new());
    let mut names = Vec::new();
    for (number, agent) in subgraph.agents.iter().enumerate() {
        let (construction, (scalars, results)) = match &agent.role {
            AgentRole::StreamerIn | AgentRole::StreamerOut => {
                let side = if agent.inputs.is_empty() { "in" } else { "out" };
                names.push(format!("streamer_{side}"));
                continue;
            }
            AgentRole::Rep(readers) => (format!("rep({readers}, width)"), (0, 0)),
            AgentRole::Compute(steps) => {
                let (construction, definition) = construction(piece, agent, steps);
                definitions.extend(definition);
                (construction, launch.add(piece, steps[0]))
            }
        };
        let name = format!("a{number}");
        names.push(name.clone());
        agents.push(SigmacAgent {
            name,
            construction,
            scalars,
            results,
        });
    }
    let port = |side: &str, (agent, port): Port| format!("{}.{side}[{port}]", names[agent]);
    let queues = || subgraph.queues.iter();
    let (inputs, outputs) = (
        subgraph.traffic.inputs.len(),
        subgraph.traffic.outputs.len(),
    );
    let mut text = SigmacSubgraph {
        name: String::new(),
        inputs,
        outputs,
        agents,
        connections: Vec::from_iter(
            queues().map(|it| (port("output", it.from), port("input", it.to), it.rows)),
        ),
        agent_rows: Vec::from_iter(subgraph.agents.iter().map(|it| table_row(piece, it))),
        connection_rows: Vec::from_iter(
            queues().map(|it| [it.from.0, it.from.1, it.to.0, it.to.1, it.rows]),
        ),
    };
    text.name = format!(
        "piece_{}",
        digest(&(&text.agent_rows, &text.connection_rows))
    );

    let Launch {
        scalars,
        results,
        before,
        after,
    } = launch;
    let counts = [inputs, outputs, scalars.len(), results.len()].map(|count| count.to_string());
    let images = (0..inputs)
        .map(|at| format!("in{at}"))
        .chain((0..outputs).map(|at| format!("out{at}")));
    let arguments = Vec::from_iter(
        counts
            .into_iter()
            .chain(images)
            .chain(scalars)
            .chain(results),
    );
    let (name, arguments) = (&text.name, arguments.join(", "));
    let timing = subgraph.timing();
    DevicePass {
        code: format!(
            "{before}status |= {name}_load();\nstatus |= freia_mppa_launch({name}, {arguments});\n{after}"
        ),
        cost: Arc::new(move |size, _| timing.cycles(size)),
        layout: layout(piece, &subgraph),
        nodes: order.nodes[subgraph.run.clone()].to_vec(),
        formula: None,
        resident: Some(Resident {
            name: name.clone(),
            cores: subgraph.cores(),
            parts: subgraph.all_agents(&piece.graph),
            definitions,
            source: text.source(),
            tables: text.tables(),
        }),
        inputs: subgraph.traffic.inputs,
        outputs: subgraph.traffic.outputs,
    }
}
