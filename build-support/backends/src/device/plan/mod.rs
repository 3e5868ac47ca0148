//! Orders a graph's work: pieces for the machine, with scalars, host calls and loops between them.

mod loops;
mod pieces;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::legalise::LegalGraph;
use super::loops::{UnrolledLoop, area_of};
use super::{DevicePass, DeviceTarget, Piece};
use crate::Sources;
use crate::aipo::step::{ImagePlace, RoutineStep};
use crate::phases::{Blocks, closure};
use freia_graph::{Freia, Graph, Id, ImageType, LoopId, Op, Slot};

/// Bounds the nodes of all the plans that mix strategies, so that a large graph tries few.
const BUDGET: usize = 2000;

/// A piece with its passes.
pub(super) struct MappedPiece<'a> {
    pub piece: Piece<'a>,
    pub passes: Vec<DevicePass>,
}

/// Each `RoutineStep::Device` names one of `passes`, and each `ImagePlace::Temporary` one of `frames`.
#[derive(Default)]
pub(super) struct DevicePlan<'a> {
    pub steps: Vec<RoutineStep>,
    pub frames: Vec<ImageType>,
    pub passes: Vec<(Rc<MappedPiece<'a>>, usize)>,
    cycles: f64,
}

impl DevicePlan<'_> {
    /// With a guess at how often each loop runs.
    pub fn cycles(&self) -> u64 {
        self.cycles.round() as u64
    }
}

/// Plans the graphs of one routine. They agree on most pieces, so it maps each only once.
pub(super) struct PieceMapper<'a> {
    pub device: &'a DeviceTarget,
    sources: &'a Sources,
    /// By the piece's text.
    mapped: RefCell<HashMap<String, Rc<MappedPiece<'a>>>>,
}

/// How to treat the values that are live across a measure, a host call or a loop.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LiveOutStrategy {
    /// Store those that have to be computed before it anyway.
    Keep,
    /// Compute them again afterwards.
    Recompute,
    /// Compute and store all that can be computed before it.
    Eager,
    /// Compute them again afterwards, and only then store those that are results.
    Lazy,
}

/// The end of a phase: its loop, and its number in that loop's body.
type Cut = (Option<LoopId>, usize);

/// A value that still has to be written to an image.
#[derive(Clone, Copy)]
struct PendingWrite {
    value: Id,
    place: ImagePlace,
    ty: ImageType,
    /// False if a loop is about to change the image.
    lasts: bool,
}

struct DevicePlanner<'a, 'p> {
    legal: &'p LegalGraph,
    graph: &'p Graph,
    device: &'p DeviceTarget,
    mapper: &'p PieceMapper<'a>,
    unrolled: &'p BTreeMap<LoopId, UnrolledLoop>,
    blocks: &'p Blocks<'p>,
    slots: &'p HashMap<Id, Vec<Slot>>,
    /// A cut that has none gets `Keep`.
    strategies: BTreeMap<Cut, LiveOutStrategy>,
    places: HashMap<Id, ImagePlace>,
    /// The scalars that have been computed.
    known: HashSet<Id>,
    /// The frames that are swapped at the end of an iteration.
    swapped: HashSet<ImagePlace>,
    /// How often the current block is assumed to run.
    repeats: f64,
    pointers: usize,
    program: DevicePlan<'a>,
}

impl<'a> PieceMapper<'a> {
    pub fn new(device: &'a DeviceTarget, sources: &'a Sources) -> Self {
        PieceMapper {
            device,
            sources,
            mapped: RefCell::default(),
        }
    }

    /// The plan that takes the fewest cycles. Each strategy is tried at all cuts, and then at one.
    pub fn cheapest(
        &self,
        legal: &LegalGraph,
        unrolled: &BTreeMap<LoopId, UnrolledLoop>,
    ) -> DevicePlan<'a> {
        use LiveOutStrategy::*;
        let graph = &legal.graph;
        let blocks = Blocks::new(graph, legal.host.keys().copied().collect());
        let slots = graph.loop_slots().into_iter().collect();
        let plan = |strategies| {
            let inputs = graph.ids().filter_map(|id| match graph[id].op {
                Op::Input(image) => Some((id, ImagePlace::Input(image))),
                _ => None,
            });
            let constants = graph.ids().filter(|&id| graph.as_constant(id).is_some());
            let mut planner = DevicePlanner {
                legal,
                graph,
                device: self.device,
                mapper: self,
                unrolled,
                blocks: &blocks,
                slots: &slots,
                strategies,
                places: inputs.collect(),
                known: constants.collect(),
                swapped: HashSet::new(),
                repeats: 1.0,
                pointers: 0,
                program: DevicePlan::default(),
            };
            let stores = graph.stores.iter().zip(&legal.stored);
            let stores = stores.map(|(store, &ty)| PendingWrite {
                value: store.value,
                place: ImagePlace::Output(store.image),
                ty,
                lasts: true,
            });
            planner.block(None, stores.collect(), &graph.results);
            (planner.program, planner.strategies)
        };
        let mut best = plan(BTreeMap::new());
        if self.device.call_per_operation || best.1.is_empty() {
            return best.0;
        }
        let cuts = Vec::from_iter(best.1.keys().copied());
        let all = [Keep, Recompute, Eager, Lazy];
        let everywhere = all.into_iter().map(|strategy| (strategy, &cuts[..]));
        let singly = cuts.chunks(1).flat_map(|cut| all.map(|it| (it, cut)));
        for (strategy, changed) in everywhere.chain(singly.take(BUDGET / graph.len())) {
            let mut strategies = best.1.clone();
            strategies.extend(changed.iter().map(|&cut| (cut, strategy)));
            if strategies != best.1 {
                let other = plan(strategies);
                if other.0.cycles() < best.0.cycles() {
                    best = other;
                }
            }
        }
        best.0
    }
}

impl DevicePlanner<'_, '_> {
    fn new_frame(&mut self, ty: ImageType) -> ImagePlace {
        self.program.frames.push(ty);
        ImagePlace::Temporary(self.program.frames.len() - 1)
    }

    fn push(&mut self, step: RoutineStep) {
        self.program.steps.push(step);
    }

    fn scalars(&mut self, ids: &[Id]) {
        for &id in ids {
            self.known.insert(id);
            self.push(match area_of(self.graph[id].op) {
                Some(extent) => RoutineStep::Area(id, extent),
                None => RoutineStep::Scalar(id),
            });
        }
    }

    /// The nodes that `roots` depend on and that are not in an image yet, with those roots.
    fn cone(&self, roots: impl IntoIterator<Item = Id>) -> BTreeSet<Id> {
        let unplaced = |id: &Id| !self.places.contains_key(id);
        closure(roots.into_iter().filter(unplaced).collect(), |id| {
            let operands = self.blocks.image_operands(id).into_iter();
            operands.filter(unplaced).collect()
        })
    }

    /// Whether a write leaves its value where later steps can read it.
    fn gives_place(&self, write: &PendingWrite) -> bool {
        write.lasts && write.ty == self.graph.image_type(write.value)
    }

    /// Adds a write of `value` to a new frame, unless it is in an image already or is about to be.
    fn keep(&mut self, value: Id, writes: &mut Vec<PendingWrite>) {
        let is_due = |write: &PendingWrite| write.value == value && self.gives_place(write);
        if !self.places.contains_key(&value) && !writes.iter().any(is_due) {
            let ty = self.graph.image_type(value);
            let place = self.new_frame(ty);
            writes.push(PendingWrite {
                value,
                place,
                ty,
                lasts: true,
            });
        }
    }

    /// Plans the body of a loop, or the whole routine. It has to end with the `last` writes done
    /// and these scalars computed.
    fn block(&mut self, owner: Option<LoopId>, mut last: Vec<PendingWrite>, scalars: &[Id]) {
        let roots = last.iter().map(|write| write.value).chain(scalars.to_vec());
        let (phases, mut rest) = self.blocks.phases(owner, roots.collect());
        for (at, phase) in phases.iter().enumerate() {
            self.scalars(&phase.scalars);
            if at + 1 == phases.len() {
                break;
            }
            let strategy = *(self.strategies.entry((owner, at))).or_insert(LiveOutStrategy::Keep);
            let (mut writes, mut whole) = (vec![], vec![]);
            let homes: Vec<_> = (phase.barriers.iter())
                .map(|&barrier| self.prepare(barrier, &mut writes, &mut whole))
                .collect();
            let roots = writes.iter().map(|write| write.value).chain(whole.clone());
            let mut cone = self.cone(roots.chain(phase.measures.clone()));

            let later = phases[at + 1..].iter();
            let later = later.flat_map(|phase| phase.measures.iter().chain(&phase.barriers));
            let later = Vec::from_iter(later.flat_map(|&id| self.blocks.image_operands(id)));
            let wanted = |last: &[PendingWrite], measures: &[Id]| {
                let written = last.iter().map(|write| write.value);
                Vec::from_iter(written.chain(later.clone()).chain(measures.to_vec()))
            };
            if strategy == LiveOutStrategy::Eager && !cone.is_empty() {
                self.advance(&mut cone, wanted(&last, &rest.measures));
            }
            let is_due = |write: &mut PendingWrite| {
                let may_wait = strategy == LiveOutStrategy::Lazy && !whole.contains(&write.value);
                cone.contains(&write.value) && !may_wait
            };
            writes.extend(last.extract_if(.., is_due));
            let is_read = |id: Id| cone.iter().any(|&it| self.graph[it].args.contains(&id));
            let is_available = |id: &mut Id| {
                let image = self.graph[*id].args[0];
                cone.contains(id) || cone.contains(&image) || is_read(image)
            };
            let measures = Vec::from_iter(rest.measures.extract_if(.., is_available));
            cone.extend(measures);

            if matches!(strategy, LiveOutStrategy::Keep | LiveOutStrategy::Eager) {
                let needed = closure(wanted(&last, &rest.measures), |id| {
                    match cone.contains(&id) || self.places.contains_key(&id) {
                        true => vec![],
                        false => self.blocks.image_operands(id),
                    }
                });
                let is_costly = |id: &&Id| {
                    self.graph[**id].op != Op::Freia(Freia::Fill) || self.device.call_per_operation
                };
                whole.extend(needed.intersection(&cone).filter(is_costly));
            }
            whole.into_iter().for_each(|id| self.keep(id, &mut writes));
            cone.retain(|&id| matches!(self.graph[id].op, Op::Freia(Freia::Measure(_))));
            self.compute(writes, Vec::from_iter(cone));
            for (&barrier, homes) in phase.barriers.iter().zip(homes) {
                match self.graph[barrier].op {
                    Op::Loop(own) => self.repeat(barrier, own, homes, &mut last),
                    _ => self.call(barrier, &mut last),
                }
            }
        }
        self.compute(last, rest.measures);
        self.scalars(&rest.scalars);
    }

    /// Adds to `cone` all that `wanted` needs and the machine could compute now.
    fn advance(&self, cone: &mut BTreeSet<Id>, wanted: Vec<Id>) {
        for id in self.cone(wanted) {
            let is_ready = |arg: &Id| match self.graph[*arg].ty.image() {
                Some(_) => self.places.contains_key(arg) || cone.contains(arg),
                None => self.known.contains(arg),
            };
            let node = &self.graph[id];
            let on_device = node.op.is_image_work() && !self.legal.host.contains_key(&id);
            if on_device && node.args.iter().all(is_ready) {
                cone.insert(id);
            }
        }
    }

    /// Removes a write of `value` from `last` and returns its image, so that the value can be
    /// computed there.
    fn destination(&self, value: Id, last: &mut Vec<PendingWrite>) -> Option<ImagePlace> {
        let fits = |write: &PendingWrite| write.value == value && self.gives_place(write);
        Some(last.remove(last.iter().position(fits)?).place)
    }

    fn call(&mut self, node: Id, last: &mut Vec<PendingWrite>) {
        let operands = self.blocks.image_operands(node).into_iter();
        let mut operands = Vec::from_iter(operands.map(|id| self.places[&id]));
        let out = self.destination(node, last);
        let to = out.unwrap_or_else(|| self.new_frame(self.graph.image_type(node)));
        if let Op::Reconstruct(_) = self.graph[node].op {
            let from = operands.remove(0);
            self.push(RoutineStep::Copy { to, from });
        }
        self.push(RoutineStep::Call {
            node,
            out: Some(to),
            operands,
        });
        self.places.insert(node, to);
    }
}
