//! A piece as the search sees it: which unit each node needs, and what is left to do.

use crate::device::Piece;
use freia_graph::{Freia, Graph, Id, Op, Point};

/// The index of a node of the piece.
pub(super) type SpocNode = usize;

/// In the order in which a pixel meets them in a stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SpocUnit {
    /// A neighbourhood unit, for 3×3 morphology or convolution.
    Poc,
    Alu,
    Threshold,
    Measure,
    /// A copy needs no unit: it only stores what leaves the last stage.
    Output,
    /// An input or a scalar.
    None,
}

pub(super) struct SpocDag {
    pub units: Vec<SpocUnit>,
    /// The image operands of each node.
    pub operands: Vec<Vec<SpocNode>>,
    /// The users of each node, once for each use.
    pub users: Vec<Vec<SpocNode>>,
    /// Whether each node is stored or is a measure.
    pub is_goal: Vec<bool>,
}

fn unit(graph: &Graph, id: Id) -> SpocUnit {
    match graph[id].op {
        Op::Freia(Freia::Morph(_)) | Op::Freia(Freia::Convolve { .. }) => SpocUnit::Poc,
        Op::Freia(Freia::Threshold) => SpocUnit::Threshold,
        // `sup(x, 0)` clears negative pixels. A threshold can do that, which leaves the ALU free.
        Op::Freia(Freia::Point(Point::Sup)) if graph.as_constant(graph[id].args[1]) == Some(0) => {
            SpocUnit::Threshold
        }
        Op::Freia(Freia::Measure(_)) => SpocUnit::Measure,
        Op::Freia(Freia::Cast) => SpocUnit::Output,
        op if op.is_image_work() => SpocUnit::Alu,
        _ => SpocUnit::None,
    }
}

impl SpocDag {
    pub fn new(piece: &Piece) -> SpocDag {
        let graph = &piece.graph;
        let operands = |id| piece.graph.images(id).map(Id::index).collect();
        let mut dag = SpocDag {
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
    pub fn remaining_after(&self, remaining: &[bool], done: &[SpocNode]) -> Vec<bool> {
        let mut after = remaining.to_vec();
        let mut pending: Vec<SpocNode> = Vec::new();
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
