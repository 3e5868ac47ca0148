//! Orders a graph's work: pieces for the machine, with scalars, host calls and loops between them.

mod pieces;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::legalise::Legal;
use super::loops::area_of;
use super::{Device, Pass, Piece};
use crate::Sources;
use crate::aipo::step::{Place, Step};
use crate::phases::{Blocks, closure};
use freia_graph::{Freia, Graph, Id, ImageType, LoopId, Op, Slot};

/// How many iterations a loop is taken to have when plans are compared.
const ITERATIONS: u64 = 8;

/// A piece with its passes.
pub(super) struct Mapped<'a> {
    pub piece: Piece<'a>,
    pub passes: Vec<Pass>,
}

/// Each `Step::Device` names one of `passes`, and each `Place::Temporary` one of `frames`.
#[derive(Default)]
pub(super) struct Program<'a> {
    pub steps: Vec<Step>,
    pub frames: Vec<ImageType>,
    pub passes: Vec<(Rc<Mapped<'a>>, usize)>,
    cycles: u64,
}

/// What to do, before a measure or a host call, about the values that are needed after it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Strategy {
    /// Keep those that are computed anyway.
    Keep,
    /// Compute them again.
    Recompute,
    /// Compute and keep all that can be computed by then.
    Advance,
}

/// An image is to receive a value.
#[derive(Clone, Copy)]
struct Write {
    value: Id,
    place: Place,
    ty: ImageType,
    /// False if a loop is about to change the image.
    lasts: bool,
}

struct Planner<'a, 'p> {
    legal: &'p Legal,
    graph: &'p Graph,
    device: &'p Device,
    sources: &'a Sources,
    blocks: &'p Blocks<'p>,
    slots: &'p HashMap<Id, Vec<Slot>>,
    /// By the piece's text, since strategies agree on most pieces.
    mapped: &'p RefCell<HashMap<String, Rc<Mapped<'a>>>>,
    strategy: Strategy,
    places: HashMap<Id, Place>,
    /// The scalars that have been computed.
    known: HashSet<Id>,
    /// The frames that change names round a loop.
    swapped: HashSet<Place>,
    repeats: u64,
    program: Program<'a>,
}

/// The plan of the strategy that takes the fewest cycles.
pub(super) fn cheapest<'a>(legal: &Legal, device: &Device, sources: &'a Sources) -> Program<'a> {
    let graph = &legal.graph;
    let blocks = Blocks::new(graph, legal.host.keys().copied().collect());
    let (slots, mapped) = (graph.loop_slots().into_iter().collect(), RefCell::default());
    let plan = |&strategy: &Strategy| {
        let inputs = graph.ids().filter_map(|id| match graph[id].op {
            Op::Input(image) => Some((id, Place::Input(image))),
            _ => None,
        });
        let mut planner = Planner {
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
            program: Program::default(),
        };
        let stores = graph
            .stores
            .iter()
            .zip(&legal.stored)
            .map(|(store, &ty)| Write {
                value: store.value,
                place: Place::Output(store.image),
                ty,
                lasts: true,
            });
        planner.block(None, stores.collect(), &graph.results);
        planner.program
    };
    let strategies = match device.call_per_operation {
        true => &[Strategy::Keep][..],
        false => &[Strategy::Keep, Strategy::Recompute, Strategy::Advance],
    };
    let cheapest = strategies.iter().map(plan).min_by_key(|it| it.cycles);
    cheapest.expect("there is a strategy")
}

impl Planner<'_, '_> {
    fn new_frame(&mut self, ty: ImageType) -> Place {
        self.program.frames.push(ty);
        Place::Temporary(self.program.frames.len() - 1)
    }

    fn push(&mut self, step: Step) {
        self.program.steps.push(step);
    }

    fn scalars(&mut self, ids: &[Id]) {
        for &id in ids {
            self.known.insert(id);
            self.push(match area_of(self.graph[id].op) {
                Some(extent) => Step::Area(id, extent),
                None => Step::Scalar(id),
            });
        }
    }

    /// The nodes that have to be computed on the way to `roots`.
    fn cone(&self, roots: impl IntoIterator<Item = Id>) -> BTreeSet<Id> {
        let unplaced = |id: &Id| !self.places.contains_key(id);
        closure(roots.into_iter().filter(unplaced).collect(), |id| {
            let operands = self.blocks.image_operands(id).into_iter();
            operands.filter(unplaced).collect()
        })
    }

    /// Whether a write leaves its value where later steps can read it.
    fn gives_place(&self, write: &Write) -> bool {
        write.lasts && write.ty == self.graph.image_type(write.value)
    }

    /// Adds a write to a new frame, unless the value has a place or is about to.
    fn keep(&mut self, value: Id, writes: &mut Vec<Write>) {
        let is_due = |write: &Write| write.value == value && self.gives_place(write);
        if !self.places.contains_key(&value) && !writes.iter().any(is_due) {
            let ty = self.graph.image_type(value);
            let place = self.new_frame(ty);
            writes.push(Write {
                value,
                place,
                ty,
                lasts: true,
            });
        }
    }

    fn block(&mut self, owner: Option<LoopId>, mut last: Vec<Write>, scalars: &[Id]) {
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
            let wanted = |last: &[Write], measures: &[Id]| {
                let written = last.iter().map(|write| write.value);
                Vec::from_iter(written.chain(later.clone()).chain(measures.to_vec()))
            };
            if self.strategy == Strategy::Advance && !cone.is_empty() {
                self.advance(&mut cone, wanted(&last, &rest.measures));
            }
            writes.extend(last.extract_if(.., |write| cone.contains(&write.value)));
            let is_read = |id: Id| cone.iter().any(|&it| self.graph[it].args.contains(&id));
            let at_hand = |id: &mut Id| {
                let image = self.graph[*id].args[0];
                cone.contains(id) || cone.contains(&image) || is_read(image)
            };
            let measures = Vec::from_iter(rest.measures.extract_if(.., at_hand));
            cone.extend(measures);

            if self.strategy != Strategy::Recompute {
                let needed = closure(wanted(&last, &rest.measures), |id| {
                    match cone.contains(&id) || self.places.contains_key(&id) {
                        true => vec![],
                        false => self.blocks.image_operands(id),
                    }
                });
                let is_dear = |id: &&Id| {
                    self.graph[**id].op != Op::Freia(Freia::Fill) || self.device.call_per_operation
                };
                whole.extend(needed.intersection(&cone).filter(is_dear));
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

    /// Asks for what a loop or a host call needs: a place for each image that it reads, and a frame
    /// of its own for each image slot, which it returns.
    fn prepare(
        &mut self,
        barrier: Id,
        writes: &mut Vec<Write>,
        whole: &mut Vec<Id>,
    ) -> Vec<(Slot, Place)> {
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
                Some(&place @ Place::Temporary(_))
                    if is_spare && !matches!(graph[value].op, Op::Carried { .. }) =>
                {
                    place
                }
                _ => {
                    let place = self.new_frame(ty);
                    writes.push(Write {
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

    /// Takes from `last` a write that could receive `value` directly.
    fn destination(&self, value: Id, last: &mut Vec<Write>) -> Option<Place> {
        let fits = |write: &Write| write.value == value && self.gives_place(write);
        Some(last.remove(last.iter().position(fits)?).place)
    }

    fn call(&mut self, node: Id, last: &mut Vec<Write>) {
        let operands = self.blocks.image_operands(node).into_iter();
        let mut operands = Vec::from_iter(operands.map(|id| self.places[&id]));
        let out = self.destination(node, last);
        let to = out.unwrap_or_else(|| self.new_frame(self.graph.image_type(node)));
        if let Op::Reconstruct(_) = self.graph[node].op {
            let from = operands.remove(0);
            self.push(Step::Copy { to, from });
        }
        self.push(Step::Call {
            node,
            out: Some(to),
            operands,
        });
        self.places.insert(node, to);
    }

    fn repeat(&mut self, node: Id, own: LoopId, homes: Vec<(Slot, Place)>, last: &mut Vec<Write>) {
        let (graph, outside) = (self.graph, self.places.clone());
        let (mut writes, mut changing) = (vec![], vec![]);
        for &(slot, home) in &homes {
            self.places.extend(slot.carried.zip(Some(home)));
            if let Some(shown) = slot.carried.or(slot.exit).filter(|&it| it != slot.next) {
                let ty = self.graph.image_type(shown);
                let place = self.new_frame(ty);
                writes.push(Write {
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
        self.push(Step::Enter(node));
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
                if let (Place::Temporary(home), Place::Temporary(next)) = (home, next) {
                    self.push(Step::Swap(home, next));
                }
            } else {
                self.rename(next, home);
            }
        }
        self.push(Step::Repeat(node));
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

    fn rename(&mut self, old: Place, new: Place) {
        let in_steps = self.program.steps.iter_mut().flat_map(Step::places);
        let all = in_steps.chain(self.places.values_mut());
        all.filter(|place| **place == old)
            .for_each(|place| *place = new);
    }
}
