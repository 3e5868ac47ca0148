//! Groups work into pieces for the machine to map, and turns their passes into steps.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::{DevicePlanner, MappedPiece, PendingWrite};
use crate::aipo::step::{DeviceCall, ImagePlace, RoutineStep};
use crate::device::Piece;
use freia_graph::{Depth, Extent, Freia, Graph, Id, Int, Measure, Node, Op, Store, Type};

/// The size limit of a piece, which keeps a machine's search short.
const MOST_NODES: usize = 1024;

#[derive(Default)]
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

impl DevicePlanner<'_, '_> {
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
            self.run(self.cut(&group));
            for write in group.writes.iter().rev() {
                if self.gives_place(write) && group.nodes.contains(&write.value) {
                    self.places.insert(write.value, write.place);
                }
            }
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

    fn run(&mut self, mut cut: ExtractedPiece) {
        let origins = Vec::from_iter(cut.graph.ids().map(|id| cut.graph[id].origin));
        let key = format!("{}{origins:?}", cut.graph);
        let map = || {
            let (graph, sources) = (cut.graph, self.sources);
            let piece = Piece { graph, sources };
            let passes = self.device.machine.map(&piece);
            Rc::new(MappedPiece { piece, passes })
        };
        let mapped = self
            .mapped
            .borrow_mut()
            .entry(key)
            .or_insert_with(map)
            .clone();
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
            let cycles = pass.cycles().saturating_mul(self.repeats);
            self.program.cycles = self.program.cycles.saturating_add(cycles);
        }
    }
}
