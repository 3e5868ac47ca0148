//! A piece as the search sees it: which unit each node needs, and what is left to do.

use crate::device::Piece;
use freia_graph::{Freia, Graph, Id, Op, Point};

/// The index of a node of the piece.
pub(super) type Value = usize;

/// In the order in which a pixel meets them in a stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Poc,
    Alu,
    Threshold,
    Measure,
    /// A copy is only a second name for what leaves the last stage.
    Output,
    /// An input or a scalar.
    None,
}

pub(super) struct Dag {
    pub units: Vec<Unit>,
    /// Only images.
    pub operands: Vec<Vec<Value>>,
    /// Once for each use.
    pub users: Vec<Vec<Value>>,
    /// Stores and measures.
    pub is_goal: Vec<bool>,
}

fn unit(graph: &Graph, id: Id) -> Unit {
    match graph[id].op {
        Op::Freia(Freia::Morph(_)) | Op::Freia(Freia::Convolve { .. }) => Unit::Poc,
        Op::Freia(Freia::Threshold) => Unit::Threshold,
        // It clears what is negative, as a threshold can, and leaves the ALU free.
        Op::Freia(Freia::Point(Point::Sup)) if graph.as_constant(graph[id].args[1]) == Some(0) => {
            Unit::Threshold
        }
        Op::Freia(Freia::Measure(_)) => Unit::Measure,
        Op::Freia(Freia::Cast) => Unit::Output,
        op if op.is_image_work() => Unit::Alu,
        _ => Unit::None,
    }
}

impl Dag {
    pub fn new(piece: &Piece) -> Dag {
        let graph = &piece.graph;
        let operands = |id| piece.graph.images(id).map(Id::index).collect();
        let mut dag = Dag {
            units: graph.ids().map(|id| unit(graph, id)).collect(),
            operands: graph.ids().map(operands).collect(),
            users: vec![vec![]; graph.len()],
            is_goal: vec![false; graph.len()],
        };
        for (user, operands) in dag.operands.iter().enumerate() {
            operands.iter().for_each(|&it| dag.users[it].push(user));
        }
        graph.roots().for_each(|id| dag.is_goal[id.index()] = true);
        dag
    }

    /// For each node, whether it still has to be computed once `done` is stored or measured. Any
    /// operand of such a node that is not one itself is in memory.
    pub fn left_after(&self, left: &[bool], done: &[Value]) -> Vec<bool> {
        let mut after = left.to_vec();
        let mut pending: Vec<Value> = Vec::new();
        for &value in done {
            after[value] = false;
            pending.extend(&self.operands[value]);
        }
        while let Some(value) = pending.pop() {
            let is_used = self.users[value].iter().any(|&it| after[it]);
            if after[value] && !self.is_goal[value] && !is_used {
                after[value] = false;
                pending.extend(&self.operands[value]);
            }
        }
        after
    }
}
