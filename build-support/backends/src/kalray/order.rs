//! Linear orders of a piece's operations. Each pass takes a run of consecutive operations.

use std::ops::Range;

use super::kernel::{is_measure, reads_neighbours};
use crate::device::Piece;
use crate::device::order::low_pressure_order;
use freia_graph::Id;

#[derive(Clone)]
pub(super) struct LinearOrder {
    pub nodes: Vec<Id>,
    /// The image operands of each of `nodes`.
    pub operands: Vec<Vec<Id>>,
    /// For each node: its position in the order (an input has none), the positions of its users,
    /// and whether it is stored.
    places: Vec<Option<usize>>,
    uses: Vec<Vec<usize>>,
    stored: Vec<bool>,
}

/// The images that a run of operations loads and stores.
pub(super) struct Traffic {
    pub inputs: Vec<Id>,
    pub outputs: Vec<Id>,
}

impl LinearOrder {
    /// The orders worth trying: as written, depth first and breadth first.
    pub fn candidates(piece: &Piece) -> Vec<LinearOrder> {
        let graph = &piece.graph;
        let is_operation = |&id: &Id| graph[id].op.is_image_work() && !is_measure(graph[id].op);
        let written = Vec::from_iter(graph.ids().filter(is_operation));
        // How many neighbourhood operations, and how many of any kind, lead up to each node.
        let mut depths = vec![(0, 0); graph.len()];
        for &id in &written {
            let deepest = piece.graph.images(id).map(|arg| depths[arg.index()]).max();
            let (steps, all) = deepest.unwrap_or_default();
            depths[id.index()] = (steps + usize::from(reads_neighbours(graph[id].op)), all + 1);
        }
        let mut breadth_first = written.clone();
        breadth_first.sort_by_key(|id| depths[id.index()]);

        let work = graph.ids().filter(|&id| graph[id].op.is_image_work());
        let mut depth_first = low_pressure_order(graph, work.collect()).concat();
        depth_first.retain(is_operation);

        let mut orders = vec![written];
        for nodes_in_order in [depth_first, breadth_first] {
            if !orders.contains(&nodes_in_order) {
                orders.push(nodes_in_order);
            }
        }
        Vec::from_iter(
            orders
                .iter()
                .map(|nodes_in_order| LinearOrder::new(piece, nodes_in_order)),
        )
    }

    /// Puts each measure at the first position where its image is computed or loaded.
    fn new(piece: &Piece, nodes_in_order: &[Id]) -> LinearOrder {
        let graph = &piece.graph;
        let mut measures = vec![Vec::new(); graph.len()];
        for &measure in &graph.results {
            measures[graph[measure].args[0].index()].push(measure);
        }
        let mut nodes = Vec::new();
        for &id in nodes_in_order {
            (piece.graph.images(id)).for_each(|arg| nodes.append(&mut measures[arg.index()]));
            nodes.push(id);
            nodes.append(&mut measures[id.index()]);
        }
        nodes.extend(measures.into_iter().flatten());

        let operands = Vec::from_iter(
            nodes
                .iter()
                .map(|&id| Vec::from_iter(piece.graph.images(id))),
        );
        let (mut places, mut uses) = (vec![None; graph.len()], vec![Vec::new(); graph.len()]);
        for (place, id) in nodes.iter().enumerate() {
            places[id.index()] = Some(place);
            (operands[place].iter()).for_each(|arg| uses[arg.index()].push(place));
        }
        let mut stored = vec![false; graph.len()];
        (graph.stores.iter()).for_each(|store| stored[store.value.index()] = true);
        LinearOrder {
            nodes,
            operands,
            places,
            uses,
            stored,
        }
    }

    /// Where a value is computed, counted from the start of `run`. `None` if that is before it.
    pub fn within(&self, value: Id, run: &Range<usize>) -> Option<usize> {
        self.places[value.index()]?.checked_sub(run.start)
    }

    /// The positions in `run` that read a value, once for each operand.
    pub fn uses(&self, value: Id, run: Range<usize>) -> &[usize] {
        let uses = &self.uses[value.index()];
        let first_from = |bound| uses.partition_point(|&place| place < bound);
        &uses[first_from(run.start)..first_from(run.end)]
    }

    /// Whether a value is live at the position `end`, or is stored.
    pub fn outlives(&self, value: Id, end: usize) -> bool {
        self.stored[value.index()] || self.uses[value.index()].last() >= Some(&end)
    }

    /// Whether the operation at a position reads only the one before it, and is that one's only
    /// user.
    pub fn continues_chain(&self, place: usize) -> bool {
        let before = self.nodes[..place].last();
        before.is_some_and(|it| self.operands[place] == [*it] && self.uses[it.index()].len() == 1)
    }

    pub fn traffic(&self, run: &Range<usize>) -> Traffic {
        let mut inputs = Vec::new();
        for &value in self.operands[run.clone()].iter().flatten() {
            if self.within(value, run).is_none() && !inputs.contains(&value) {
                inputs.push(value);
            }
        }
        let nodes = self.nodes[run.clone()].iter().copied();
        let mut outputs = Vec::from_iter(nodes.filter(|&id| self.outlives(id, run.end)));
        // A pass takes its size from an image, even if it only measures a constant one.
        if inputs.is_empty() && outputs.is_empty() {
            outputs.push(self.nodes[run.start]);
        }
        Traffic { inputs, outputs }
    }
}
