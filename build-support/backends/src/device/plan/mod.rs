//! Orders a graph's work: pieces for the machine, with scalars, host calls and loops between them.

mod pieces;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::legalise::LegalGraph;
use super::loops::area_of;
use super::{DevicePass, DeviceTarget, Piece};
use crate::Sources;
use crate::aipo::step::{ImagePlace, RoutineStep};
use crate::phases::{Blocks, closure};
use freia_graph::{Freia, Graph, Id, ImageType, LoopId, Op, Slot};

/// How many iterations a loop is taken to have when plans are compared.
const ITERATIONS: u64 = 8;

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
    cycles: u64,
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
}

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
    sources: &'a Sources,
    blocks: &'p Blocks<'p>,
    slots: &'p HashMap<Id, Vec<Slot>>,
    /// A cache by the piece's text, since the strategies agree on most pieces.
    mapped: &'p RefCell<HashMap<String, Rc<MappedPiece<'a>>>>,
    strategy: LiveOutStrategy,
    places: HashMap<Id, ImagePlace>,
    /// The scalars that have been computed.
    known: HashSet<Id>,
    /// The frames that are swapped at the end of an iteration.
    swapped: HashSet<ImagePlace>,
    /// How often the current block is assumed to run.
    repeats: u64,
    program: DevicePlan<'a>,
}

/// The plan of the strategy that takes the fewest cycles.
pub(super) fn cheapest<'a>(
    legal: &LegalGraph,
    device: &DeviceTarget,
    sources: &'a Sources,
) -> DevicePlan<'a> {
    let graph = &legal.graph;
    let blocks = Blocks::new(graph, legal.host.keys().copied().collect());
    let (slots, mapped) = (graph.loop_slots().into_iter().collect(), RefCell::default());
    let plan = |&strategy: &LiveOutStrategy| {
        let inputs = graph.ids().filter_map(|id| match graph[id].op {
            Op::Input(image) => Some((id, ImagePlace::Input(image))),
            _ => None,
        });
        let mut planner = DevicePlanner {
            legal,
            graph,
            device,
            sources,
            blocks: &blocks,
            slots: &slots,
            mapped: &mapped,
            strategy,
            places: inputs.collect(),
            known: graph
                .ids()
                .filter(|&id| graph.as_constant(id).is_some())
                .collect(),
            swapped: HashSet::new(),
            repeats: 1,
            program: DevicePlan::default(),
        };
        let stores = graph
            .stores
            .iter()
            .zip(&legal.stored)
            .map(|(store, &ty)| PendingWrite {
                value: store.value,
                place: ImagePlace::Output(store.image),
                ty,
                lasts: true,
            });
        planner.block(None, stores.collect(), &graph.results);
        planner.program
    };
    let strategies = match device.call_per_operation {
        true => &[LiveOutStrategy::Keep][..],
        false => &[
            LiveOutStrategy::Keep,
            LiveOutStrategy::Recompute,
            LiveOutStrategy::Eager,
        ],
    };
    let cheapest = strategies.iter().map(plan).min_by_key(|it| it.cycles);
    cheapest.expect("there is a strategy")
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
            if self.strategy == LiveOutStrategy::Eager && !cone.is_empty() {
                self.advance(&mut cone, wanted(&last, &rest.measures));
            }
            writes.extend(last.extract_if(.., |write| cone.contains(&write.value)));
            let is_read = |id: Id| cone.iter().any(|&it| self.graph[it].args.contains(&id));
            let is_available = |id: &mut Id| {
                let image = self.graph[*id].args[0];
                cone.contains(id) || cone.contains(&image) || is_read(image)
            };
            let measures = Vec::from_iter(rest.measures.extract_if(.., is_available));
            cone.extend(measures);

            if self.strategy != LiveOutStrategy::Recompute {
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

    /// Collects what must be in memory before a loop or a host call. The images that it reads go
    /// into `whole`. Each image that a loop carries gets a frame of its own, and those frames are
    /// returned.
    fn prepare(
        &mut self,
        barrier: Id,
        writes: &mut Vec<PendingWrite>,
        whole: &mut Vec<Id>,
    ) -> Vec<(Slot, ImagePlace)> {
        let (graph, slots) = (self.graph, self.slots);
        let Some(slots) = slots.get(&barrier) else {
            whole.extend(self.blocks.image_operands(barrier));
            return vec![];
        };
        let invariants = self.blocks.invariants(barrier).into_iter();
        whole.extend(invariants.filter(|&id| graph[id].ty.image().is_some()));
        let home = |&slot: &Slot| {
            let (value, ty) = (slot.first, graph[slot.carried.or(slot.exit)?].ty.image()?);
            let is_waiting = |user: &Id| !self.known.contains(user);
            let is_spare = graph.users(value).filter(is_waiting).count() == 1
                && !graph.roots().any(|root| root == value)
                && self.blocks.owner(value) == self.blocks.owner(barrier)
                && self.graph.image_type(value) == ty;
            let place = match self.places.get(&value) {
                Some(&place @ ImagePlace::Temporary(_))
                    if is_spare && !matches!(graph[value].op, Op::Carried { .. }) =>
                {
                    place
                }
                _ => {
                    let place = self.new_frame(ty);
                    writes.push(PendingWrite {
                        value,
                        place,
                        ty,
                        lasts: false,
                    });
                    place
                }
            };
            Some((slot, place))
        };
        slots.iter().filter_map(home).collect()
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

    fn repeat(
        &mut self,
        node: Id,
        own: LoopId,
        homes: Vec<(Slot, ImagePlace)>,
        last: &mut Vec<PendingWrite>,
    ) {
        let (graph, outside) = (self.graph, self.places.clone());
        let (mut writes, mut changing) = (vec![], vec![]);
        for &(slot, home) in &homes {
            self.places.extend(slot.carried.zip(Some(home)));
            if let Some(shown) = slot.carried.or(slot.exit).filter(|&it| it != slot.next) {
                let ty = self.graph.image_type(shown);
                let place = self.new_frame(ty);
                writes.push(PendingWrite {
                    value: slot.next,
                    place,
                    ty,
                    lasts: true,
                });
                changing.push((home, place));
            }
        }
        let mut scalars = graph.firsts_and_nexts(node).1.to_vec();
        scalars.retain(|&id| graph[id].ty.scalar().is_some());
        self.push(RoutineStep::Enter(node));
        let (start, repeats) = (self.program.steps.len(), self.repeats);
        self.repeats = repeats.saturating_mul(ITERATIONS);
        self.block(Some(own), writes, &scalars);
        (self.repeats, self.places) = (repeats, outside);

        for (home, next) in changing {
            let body = self.program.steps[start..].iter();
            let mut after = body
                .skip_while(|step| !step.written().contains(&next))
                .skip(1);
            if after.any(|step| step.read().contains(&home)) {
                self.swapped.extend([home, next]);
                if let (ImagePlace::Temporary(home), ImagePlace::Temporary(next)) = (home, next) {
                    self.push(RoutineStep::Swap(home, next));
                }
            } else {
                self.rename(next, home);
            }
        }
        self.push(RoutineStep::Repeat(node));
        for (slot, home) in homes {
            let Some(exit) = slot.exit else { continue };
            self.places.insert(exit, home);
            // A slot that is updated in place can live in the image that it ends in.
            if !self.swapped.contains(&home)
                && let Some(place) = self.destination(exit, last)
            {
                self.rename(home, place);
            }
        }
    }

    fn rename(&mut self, old: ImagePlace, new: ImagePlace) {
        let in_steps = self.program.steps.iter_mut().flat_map(RoutineStep::places);
        let all = in_steps.chain(self.places.values_mut());
        all.filter(|place| **place == old)
            .for_each(|place| *place = new);
    }
}
