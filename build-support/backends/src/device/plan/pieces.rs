//! Groups work into pieces for the machine to map, and turns their passes into steps.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::{DevicePlanner, MappedPiece, PendingWrite};
use crate::aipo::step::{DeviceCall, ImagePlace, RoutineStep};
use crate::device::{DevicePass, Piece};
use freia_graph::{Depth, Extent, Freia, Graph, Id, Int, Measure, Node, Op, Store, Type};

/// The size limit of a piece, which keeps a machine's search short.
const MOST_NODES: usize = 1024;

#[derive(Clone, Default)]
struct PieceWork {
    nodes: Vec<Id>,
    writes: Vec<PendingWrite>,
}

/// A piece's graph, and what its nodes stand for in the routine.
#[derive(Default)]
struct ExtractedPiece {
    graph: Graph,
    copies: HashMap<Id, Id>,
    places: HashMap<Id, ImagePlace>,
    /// The routine's node for each of the piece's parameters and measures.
    scalars: HashMap<Id, Id>,
}

impl<'a> DevicePlanner<'a, '_> {
    /// Plans the writes and the measures, with every value that they need and that is not in an
    /// image yet.
    pub(super) fn compute(&mut self, writes: Vec<PendingWrite>, measures: Vec<Id>) {
        let cone = &self.cone(writes.iter().map(|write| write.value).chain(measures));
        let is_measure = |id: &&Id| matches!(self.graph[**id].op, Op::Freia(Freia::Measure(_)));
        self.known.extend(cone.iter().filter(is_measure));
        let keys: HashMap<Id, _> = (cone.iter().enumerate())
            .map(|(position, &id)| (id, self.key(id, position, cone)))
            .collect();
        let mut groups = BTreeMap::<_, PieceWork>::new();
        for id in cone {
            groups.entry(keys[id]).or_default().nodes.push(*id);
        }
        for (number, write) in writes.into_iter().enumerate() {
            let alone = usize::MAX - number;
            let of_copy = (
                write.ty.extent,
                if self.device.call_per_operation {
                    alone
                } else {
                    0
                },
            );
            let key = keys.get(&write.value).copied().unwrap_or(of_copy);
            groups.entry(key).or_default().writes.push(write);
        }
        for (key, mut group) in groups {
            for &id in &group.nodes {
                let mut users = self.graph.users(id).filter_map(|user| keys.get(&user));
                if users.any(|&other| other != key) {
                    self.keep(id, &mut group.writes);
                }
            }
            // Later passes of the piece read a value from its first write, so that must be one
            // which keeps it.
            group.writes.sort_by_key(|write| !self.gives_place(write));
            let (first, last) = self.take_copies(&mut group);
            first.iter().for_each(|write| self.copy(write));
            if !(group.nodes.is_empty() && group.writes.is_empty()) {
                self.run(self.cut(&group));
            }
            for write in group.writes.iter().rev() {
                if self.gives_place(write) && group.nodes.contains(&write.value) {
                    self.places.insert(write.value, write.place);
                }
            }
            last.iter().for_each(|write| self.copy(write));
        }
    }

    /// The value that a write copies, which is the operand of a mere change of depth.
    fn copied(&self, write: &PendingWrite) -> Id {
        let node = &self.graph[write.value];
        let is_cast = node.op == Op::Freia(Freia::Cast) && !self.places.contains_key(&write.value);
        match is_cast && self.places.contains_key(&node.args[0]) && self.gives_place(write) {
            true => node.args[0],
            false => write.value,
        }
    }

    /// Removes the writes of values that are in an image anyway, unless the machine can do them at no
    /// cost. Returns those for the host to copy before the group's passes, and those for afterwards.
    fn take_copies(&self, group: &mut PieceWork) -> (Vec<PendingWrite>, Vec<PendingWrite>) {
        let (mut rest, mut first, mut last) = (group.clone(), vec![], vec![]);
        rest.writes.clear();
        for &write in &group.writes {
            let is_kept = |it: &PendingWrite| it.value == write.value && self.gives_place(it);
            let overwrites_input = match write.place {
                ImagePlace::Output(image) => self
                    .places
                    .values()
                    .any(|&it| it == ImagePlace::Input(image)),
                _ => false,
            };
            match self.places.contains_key(&self.copied(&write)) {
                true if overwrites_input => last.push(write),
                true => first.push(write),
                false if rest.writes.iter().any(is_kept) => last.push(write),
                false => rest.writes.push(write),
            }
        }
        if self.device.call_per_operation || rest.writes.len() == group.writes.len() {
            return (vec![], vec![]);
        }
        let is_written = |id: &Id| rest.writes.iter().any(|write| write.value == *id);
        (rest.nodes).retain(|id| self.graph[*id].op != Op::Freia(Freia::Cast) || is_written(id));
        let cycles = |work: &PieceWork| -> u64 {
            let mapped = self.map(self.cut(work).graph);
            mapped.passes.iter().map(DevicePass::cycles).sum()
        };
        if !rest.nodes.is_empty() && cycles(group) <= cycles(&rest) {
            return (vec![], vec![]);
        }
        *group = rest;
        (first, last)
    }

    fn copy(&mut self, write: &PendingWrite) {
        let value = self.copied(write);
        let (to, from) = (write.place, self.places[&value]);
        self.push(match write.ty == self.graph.image_type(value) {
            true => RoutineStep::Copy { to, from },
            false => RoutineStep::Cast { to, from },
        });
        if value != write.value {
            self.places.insert(write.value, to);
        }
    }

    /// Nodes of one key share a piece, and pieces run in the order of their keys.
    fn key(&self, id: Id, position: usize, cone: &BTreeSet<Id>) -> (Extent, usize) {
        let graph = self.graph;
        let family = |id: Id| match graph[id].op {
            Op::Freia(Freia::Measure(Measure::MinAt)) => Op::Freia(Freia::Measure(Measure::Min)),
            Op::Freia(Freia::Measure(Measure::MaxAt)) => Op::Freia(Freia::Measure(Measure::Max)),
            op => op,
        };
        let (image, first) = match graph[id].op {
            // One library call gives an extremum and its position.
            Op::Freia(Freia::Measure(_)) => {
                let image = graph[id].args[0];
                let shares_call = |it: &Id| cone.contains(it) && family(*it) == family(id);
                (
                    image,
                    graph.users(image).filter(shares_call).min().unwrap_or(id),
                )
            }
            _ => (id, id),
        };
        let part = match self.device.call_per_operation {
            true => self.legal.calls[first.index()],
            false => position / MOST_NODES,
        };
        (self.graph.image_type(image).extent, part)
    }

    /// The piece's node for a value. If it has none yet, the value becomes one of its inputs or
    /// parameters.
    fn operand(&self, cut: &mut ExtractedPiece, id: Id) -> Id {
        if let Some(&copy) = cut.copies.get(&id) {
            return copy;
        }
        let node = &self.graph[id];
        let copy = match (node.op, node.ty) {
            (Op::Const(value), _) => cut.graph.constant(Int::I32, value),
            (_, Type::Scalar(_)) => {
                let op = Op::Param(cut.scalars.len() - cut.graph.results.len());
                let copy = cut.graph.add(op, &[], Type::Scalar(Int::I32), None);
                cut.scalars.insert(copy, id);
                copy
            }
            (_, ty) => {
                let copy = cut.graph.add(Op::Input(cut.places.len()), &[], ty, None);
                cut.places.insert(copy, self.places[&id]);
                copy
            }
        };
        cut.copies.insert(id, copy);
        copy
    }

    fn cut(&self, group: &PieceWork) -> ExtractedPiece {
        let mut cut = ExtractedPiece::default();
        for &id in &group.nodes {
            let node = &self.graph[id];
            let args = node
                .args
                .iter()
                .map(|&arg| self.operand(&mut cut, arg))
                .collect();
            let copy = cut.graph.keep(Node { args, ..*node });
            cut.copies.insert(id, copy);
            if let Op::Freia(Freia::Measure(_)) = node.op {
                cut.graph.results.push(copy);
                cut.scalars.insert(copy, id);
            }
        }
        for (image, write) in group.writes.iter().enumerate() {
            let mut value = self.operand(&mut cut, write.value);
            let truncates = (write.ty.depth, self.graph.image_type(write.value).depth)
                == (Depth::U8, Depth::I16);
            let writes = group.writes.iter().filter(|it| it.value == write.value);
            let is_shared = cut.graph.users(value).count() + writes.count() > 1;
            if cut.places.contains_key(&value) || truncates && is_shared {
                let origin = self.graph[write.value].origin;
                value = cut.graph.add(
                    Op::Freia(Freia::Cast),
                    &[value],
                    Type::Image(write.ty),
                    origin,
                );
            }
            cut.places.insert(value, write.place);
            cut.graph.stores.push(Store { image, value });
        }
        cut
    }

    fn map(&self, graph: Graph) -> Rc<MappedPiece<'a>> {
        let origins = Vec::from_iter(graph.ids().map(|id| graph[id].origin));
        let key = format!("{graph}{origins:?}");
        let map = || {
            let sources = self.mapper.sources;
            let piece = Piece { graph, sources };
            let passes = self.device.machine.map(&piece);
            Rc::new(MappedPiece { piece, passes })
        };
        let mut known = self.mapper.mapped.borrow_mut();
        known.entry(key).or_insert_with(map).clone()
    }

    fn run(&mut self, mut cut: ExtractedPiece) {
        let mapped = self.map(cut.graph);
        let graph = &mapped.piece.graph;
        for (number, pass) in mapped.passes.iter().enumerate() {
            let inputs = pass.inputs.iter().map(|id| cut.places[id]).collect();
            let output = |&id: &Id| {
                let ty = graph.image_type(id);
                *cut.places.entry(id).or_insert_with(|| self.new_frame(ty))
            };
            let outputs = pass.outputs.iter().map(output).collect();
            let outside = |ids: BTreeSet<Id>| ids.iter().map(|id| cut.scalars[id]).collect();
            self.push(RoutineStep::Device(DeviceCall {
                function: self.program.passes.len(),
                outputs,
                inputs,
                scalars: outside(pass.parameters(graph)),
                measures: outside(pass.measures(graph)),
            }));
            self.program.passes.push((mapped.clone(), number));
            self.program.cycles += pass.cycles() as f64 * self.repeats;
        }
    }
}
