//! A piece's operations in a line. Each pass takes a run of it.

use std::ops::Range;

use super::kernel::{is_measure, reads_neighbours};
use crate::device::Piece;
use crate::device::order::frugal_order;
use freia_graph::Id;

pub(super) struct Order {
    pub nodes: Vec<Id>,
    /// The image operands of each of `nodes`.
    pub operands: Vec<Vec<Id>>,
    /// By node: its place, which an input lacks, the places of its users, and whether it is stored.
    places: Vec<Option<usize>>,
    uses: Vec<Vec<usize>>,
    stored: Vec<bool>,
}

/// The images that a run of operations loads and stores.
pub(super) struct Traffic {
    pub inputs: Vec<Id>,
    pub outputs: Vec<Id>,
}

impl Order {
    /// The orders worth trying: as written, one branch after another, and all branches abreast.
    pub fn candidates(piece: &Piece) -> Vec<Order> {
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
        let mut abreast = written.clone();
        abreast.sort_by_key(|id| depths[id.index()]);

        let work = graph.ids().filter(|&id| graph[id].op.is_image_work());
        let mut branches = frugal_order(graph, work.collect()).concat();
        branches.retain(is_operation);

        let mut lines = vec![written];
        for line in [branches, abreast] {
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
        Vec::from_iter(lines.iter().map(|line| Order::new(piece, line)))
    }

    /// A measure goes where its image is first at hand.
    fn new(piece: &Piece, line: &[Id]) -> Order {
        let graph = &piece.graph;
        let mut measures = vec![Vec::new(); graph.len()];
        for &measure in &graph.results {
            measures[graph[measure].args[0].index()].push(measure);
        }
        let mut nodes = Vec::new();
        for &id in line {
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
        Order {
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

    /// The places in `run` that read a value, once for each operand.
    pub fn uses(&self, value: Id, run: Range<usize>) -> &[usize] {
        let uses = &self.uses[value.index()];
        let first_from = |bound| uses.partition_point(|&place| place < bound);
        &uses[first_from(run.start)..first_from(run.end)]
    }

    /// Whether a value is needed from this place on, or by the piece's caller.
    pub fn outlives(&self, value: Id, end: usize) -> bool {
        self.stored[value.index()] || self.uses[value.index()].last() >= Some(&end)
    }

    /// Whether the operation at a place takes nothing but the one before it, which has no other user.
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
