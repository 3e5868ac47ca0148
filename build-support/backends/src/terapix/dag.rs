//! A piece as calls of the microcode, in an order that keeps few imagelets alive.

use std::collections::HashMap;

use super::entry::{MicrocodeEntry, OperandKind};
use super::machine::Margins;
use crate::device::order::low_pressure_order;
use freia_graph::{Freia, Graph, Id, Measure, Op};

/// An index into the steps followed by the inputs.
pub(super) type ValueNumber = usize;

/// Step number n defines value number n, unless it is a reduction.
pub(super) struct MicrocodeCall {
    pub node: Id,
    pub entry: MicrocodeEntry,
    /// In the order that the entry takes them.
    pub operands: Vec<ValueNumber>,
    /// Steps with the same parameters have the same number here.
    pub block: usize,
    /// The extremum that a reduction with coordinates gives as well.
    pub extremum: Option<Id>,
    pub is_stored: bool,
}

/// Values are numbered steps first, then inputs. Each connected component is a run of steps.
pub(super) struct MicrocodeDag {
    pub steps: Vec<MicrocodeCall>,
    pub inputs: Vec<Id>,
    /// For each value, the steps that read it, in order.
    pub users: Vec<Vec<ValueNumber>>,
    pub components: Vec<Vec<ValueNumber>>,
}

/// The measure that finds where the extremum `id` is.
fn located_by(graph: &Graph, id: Id) -> Option<Id> {
    let position = match graph[id].op {
        Op::Freia(Freia::Measure(Measure::Min)) => Op::Freia(Freia::Measure(Measure::MinAt)),
        Op::Freia(Freia::Measure(Measure::Max)) => Op::Freia(Freia::Measure(Measure::MaxAt)),
        _ => return None,
    };
    (graph.users(graph[id].args[0])).find(|&user| graph[user].op == position)
}

impl MicrocodeDag {
    pub fn new(graph: &Graph) -> MicrocodeDag {
        let mut extrema = HashMap::new();
        let mut work = Vec::from_iter(graph.ids().filter(|&id| graph[id].op.is_image_work()));
        work.retain(|&id| match located_by(graph, id) {
            Some(position) => *extrema.entry(position).or_insert(id) != id,
            None => true,
        });
        let components = low_pressure_order(graph, work);
        let inputs = Vec::from_iter(
            graph
                .ids()
                .filter(|&id| matches!(graph[id].op, Op::Input(_))),
        );
        let all = components.iter().flatten().chain(&inputs).copied();
        let numbers: HashMap<Id, ValueNumber> = all.zip(0..).collect();

        let mut blocks = HashMap::new();
        let mut users = vec![vec![]; numbers.len()];
        let step = |&node: &Id| {
            let operand = |&arg: &Id| match graph.as_constant(arg) {
                Some(value) => OperandKind::Constant(value),
                None if graph[arg].ty.image().is_some() => OperandKind::Image,
                None => OperandKind::Variable,
            };
            let kinds = Vec::from_iter(graph[node].args.iter().map(operand));
            let entry = MicrocodeEntry::of(graph[node].op, &kinds);
            let mut parameters = Vec::from_iter(graph.scalars(node));
            let mut operands = Vec::from_iter(graph.images(node).map(|id| numbers[&id]));
            match graph[node].op {
                Op::Freia(Freia::Replace) => operands.reverse(),
                Op::Freia(Freia::Morph(_)) => parameters.truncate(1),
                _ => {}
            }
            (operands.iter()).for_each(|&value| users[value].push(numbers[&node]));
            let new_block = blocks.len();
            MicrocodeCall {
                node,
                block: *blocks.entry((entry.block, parameters)).or_insert(new_block),
                entry,
                operands,
                extremum: extrema.get(&node).copied(),
                is_stored: graph.stores.iter().any(|store| store.value == node),
            }
        };
        let steps = components.iter().flatten().map(step).collect();
        let numbered = |nodes: &Vec<Id>| nodes.iter().map(|id| numbers[id]).collect();
        MicrocodeDag {
            steps,
            inputs,
            users,
            components: components.iter().map(numbered).collect(),
        }
    }

    pub fn node(&self, value: ValueNumber) -> Id {
        match self.steps.get(value) {
            Some(step) => step.node,
            None => self.inputs[value - self.steps.len()],
        }
    }

    /// The invalid margins of the value of each of `steps`, if they run as one pass. `steps` must
    /// be sorted.
    pub fn spoilt(&self, steps: &[ValueNumber]) -> Vec<Margins> {
        let mut spoilt: Vec<Margins> = Vec::with_capacity(steps.len());
        for step in steps.iter().map(|&step| &self.steps[step]) {
            let within = (step.operands.iter()).filter_map(|it| steps.binary_search(it).ok());
            let before = within.fold(Margins::NONE, |all, at| all.max(spoilt[at]));
            spoilt.push(before.plus(step.entry.reach));
        }
        spoilt
    }
}
