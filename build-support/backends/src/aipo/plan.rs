//! Chooses the image that holds each value, so that few copies and temporaries are needed.
//!
//! A stored value is computed directly in its output image. Any other reuses the temporary of an
//! operand that dies there, or else a free one. Loops carry images by swapping pointers.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::step::{ImagePlace, RoutineStep};
use super::timeline::{Timeline, TimelineEvent};
use freia_graph::{Freia, Graph, Id, ImageType, Op, Slot};

pub struct CallPlan {
    pub graph: Graph,
    pub steps: Vec<RoutineStep>,
    pub temporaries: Vec<ImageType>,
}

impl CallPlan {
    pub fn new(graph: &Graph) -> CallPlan {
        let graph = with_explicit_copies(graph);
        let timeline = Timeline::new(&graph);
        let mut planner = PlaceAllocator {
            graph: &graph,
            timeline: &timeline,
            places: HashMap::new(),
            homes: HashMap::new(),
            pool: TemporaryPool::default(),
            steps: Vec::new(),
        };
        planner.plan();
        CallPlan {
            steps: planner.steps,
            temporaries: planner.pool.types,
            graph,
        }
    }
}

/// Removes dead nodes, and adds copies so that each store has a node of its own.
fn with_explicit_copies(graph: &Graph) -> Graph {
    let mut graph = graph.rebuild(Graph::keep);
    let mut stored = HashSet::new();
    for at in 0..graph.stores.len() {
        let value = graph.stores[at].value;
        if matches!(graph[value].op, Op::Input(_)) || !stored.insert(value) {
            graph.stores[at].value =
                graph.add(Op::Freia(Freia::Cast), &[value], graph[value].ty, None);
        }
    }
    graph
}

/// The temporaries, and the node that currently owns each.
#[derive(Default)]
struct TemporaryPool {
    types: Vec<ImageType>,
    owners: Vec<Option<Id>>,
    free: BTreeSet<(ImageType, usize)>,
}

impl TemporaryPool {
    fn take(&mut self, ty: ImageType, owner: Id) -> usize {
        let unused = self.free.range((ty, 0)..=(ty, usize::MAX)).next();
        let temporary = unused.map_or(self.types.len(), |&(_, temporary)| temporary);
        if temporary == self.types.len() {
            self.types.push(ty);
            self.owners.push(None);
        }
        self.give(temporary, Some(owner));
        temporary
    }

    fn give(&mut self, temporary: usize, owner: Option<Id>) {
        self.owners[temporary] = owner;
        let entry = (self.types[temporary], temporary);
        match owner {
            Some(_) => self.free.remove(&entry),
            None => self.free.insert(entry),
        };
    }
}

struct PlaceAllocator<'a> {
    graph: &'a Graph,
    timeline: &'a Timeline,
    places: HashMap<Id, ImagePlace>,
    /// Where each slot of each loop is when an iteration starts.
    homes: HashMap<(Id, usize), ImagePlace>,
    pool: TemporaryPool,
    steps: Vec<RoutineStep>,
}

impl PlaceAllocator<'_> {
    fn plan(&mut self) {
        let (graph, timeline) = (self.graph, self.timeline);
        let slots = image_slots(graph);
        self.place_parameters(&slots);
        let mut dying = HashMap::<usize, Vec<Id>>::new();
        for id in graph.ids() {
            dying.entry(timeline.last_use(id)).or_default().push(id);
        }
        for (now, &event) in timeline.events.iter().enumerate() {
            match event {
                TimelineEvent::Compute(id) => self.compute(id, now),
                TimelineEvent::Enter(id) => self.enter(id, &slots[&id], now),
                TimelineEvent::Repeat(id) => self.repeat(id, &slots[&id], now),
            }
            for &id in dying.get(&now).into_iter().flatten() {
                if let Some(temporary) = self.owned_by(id) {
                    self.pool.give(temporary, None);
                }
            }
        }
        for store in &graph.stores {
            self.copy(ImagePlace::Output(store.image), self.places[&store.value]);
        }
    }

    fn place_parameters(&mut self, slots: &HashMap<Id, Vec<Slot>>) {
        let graph = self.graph;
        for id in graph.ids() {
            if let Op::Input(image) = graph[id].op {
                self.places.insert(id, ImagePlace::Input(image));
            }
        }
        for store in &graph.stores {
            let (node, output) = (&graph[store.value], ImagePlace::Output(store.image));
            if let Op::Exit(number) = node.op {
                let id = node.args[0];
                let slot = slots[&id].iter().find(|slot| slot.number == number);
                self.keep_slot_in(output, id, slot.expect("a stored slot holds an image"));
            } else {
                self.places.insert(store.value, output);
            }
        }
    }

    /// Lets a slot live in the image that it ends in, if the body can update it in place.
    fn keep_slot_in(&mut self, output: ImagePlace, id: Id, slot: &Slot) {
        let (graph, timeline) = (self.graph, self.timeline);
        let is_unplaced = |id: Id| graph[id].op.is_image_work() && !self.places.contains_key(&id);
        let entered = timeline.entered(id);
        let written = timeline.defined(slot.next);
        let is_done_with = |carried: Id| {
            timeline.last_use(carried) <= written && Some(carried) != mask(graph, slot.next)
        };
        if is_unplaced(slot.next) && written > entered && slot.carried.is_none_or(is_done_with) {
            if is_unplaced(slot.first) && timeline.last_use(slot.first) == entered {
                self.places.insert(slot.first, output);
            }
            self.places.insert(slot.next, output);
            self.homes.insert((id, slot.number), output);
        }
    }

    fn compute(&mut self, id: Id, now: usize) {
        let node = &self.graph[id];
        if !node.op.is_image_work() {
            self.steps
                .extend(node.ty.scalar().map(|_| RoutineStep::Scalar(id)));
            return;
        }
        let places = node.args.iter().filter_map(|arg| self.places.get(arg));
        let mut operands: Vec<ImagePlace> = places.copied().collect();
        let out = node.ty.image().map(|ty| self.place_result(id, ty, now));
        if let (Op::Reconstruct(_), Some(out)) = (node.op, out) {
            self.copy(out, operands.remove(0));
        }
        self.steps.push(RoutineStep::Call {
            node: id,
            out,
            operands,
        });
    }

    fn place_result(&mut self, id: Id, ty: ImageType, now: usize) -> ImagePlace {
        if let Some(&place) = self.places.get(&id) {
            return place;
        }
        let graph = self.graph;
        let operands = graph[id].args.iter().copied();
        let temporary = operands
            .filter(|&arg| graph[arg].ty == graph[id].ty && Some(arg) != mask(graph, id))
            .find_map(|arg| self.take_over(arg, id, now))
            .unwrap_or_else(|| self.pool.take(ty, id));
        self.places.insert(id, ImagePlace::Temporary(temporary));
        ImagePlace::Temporary(temporary)
    }

    fn enter(&mut self, id: Id, slots: &[Slot], now: usize) {
        let mut temporaries = Vec::new();
        let mut outputs = Vec::new();
        for slot in slots {
            let home = self.homes.get(&(id, slot.number)).copied();
            outputs.extend(home.map(|home| (home, self.places[&slot.first])));
            let home = home.unwrap_or_else(|| {
                let temporary = self.take_over(slot.first, id, now);
                let temporary = temporary.unwrap_or_else(|| self.duplicate(slot.first, id));
                temporaries.push((temporary, slot.carried));
                ImagePlace::Temporary(temporary)
            });
            self.homes.insert((id, slot.number), home);
            self.places.extend(slot.carried.zip(Some(home)));
        }
        for (to, from) in outputs {
            // An image that nothing has written yet still holds its own input.
            if !matches!((to, from), (ImagePlace::Output(a), ImagePlace::Input(b)) if a == b) {
                self.copy(to, from);
            }
        }
        for (temporary, carried) in temporaries {
            self.pool.give(temporary, carried);
        }
        self.steps.push(RoutineStep::Enter(id));
    }

    fn repeat(&mut self, id: Id, slots: &[Slot], now: usize) {
        let mut moves = Vec::new();
        for slot in slots {
            let home = self.homes[&(id, slot.number)];
            self.places.extend(slot.exit.zip(Some(home)));
            if let ImagePlace::Temporary(home) = home {
                // What comes from outside the body is needed again in the next iteration.
                let is_local = self.timeline.defined(slot.next) >= self.timeline.entered(id);
                let own = is_local.then(|| self.take_over(slot.next, id, now));
                let source = own.flatten();
                let source = source.unwrap_or_else(|| self.duplicate(slot.next, id));
                moves.push((home, source, slot.exit));
            }
        }
        for &(_, source, _) in &moves {
            self.pool.give(source, None);
        }
        while let Some((home, source, exit)) = moves.pop() {
            if home != source {
                self.steps.push(RoutineStep::Swap(home, source));
                let displaced = moves.iter_mut().find(|(_, other, _)| *other == home);
                displaced.into_iter().for_each(|it| it.1 = source);
            }
            self.pool.give(home, exit);
        }
        self.steps.push(RoutineStep::Repeat(id));
    }

    fn owned_by(&self, id: Id) -> Option<usize> {
        match *self.places.get(&id)? {
            ImagePlace::Temporary(temporary) if self.pool.owners[temporary] == Some(id) => {
                Some(temporary)
            }
            _ => None,
        }
    }

    /// Passes the temporary of `value` on to `owner`, if this is the value's last use.
    fn take_over(&mut self, value: Id, owner: Id, now: usize) -> Option<usize> {
        let is_last = self.timeline.last_use(value) == now;
        let temporary = self.owned_by(value).filter(|_| is_last)?;
        self.pool.give(temporary, Some(owner));
        Some(temporary)
    }

    fn duplicate(&mut self, value: Id, owner: Id) -> usize {
        let ty = self.graph.image_type(value);
        let temporary = self.pool.take(ty, owner);
        self.copy(ImagePlace::Temporary(temporary), self.places[&value]);
        temporary
    }

    fn copy(&mut self, to: ImagePlace, from: ImagePlace) {
        if to != from {
            self.steps.push(RoutineStep::Copy { to, from });
        }
    }
}

/// For each loop, the slots that hold images.
fn image_slots(graph: &Graph) -> HashMap<Id, Vec<Slot>> {
    let holds_image = |slot: &Slot| graph[slot.first].ty.image().is_some();
    let loops = graph.loop_slots().into_iter();
    loops
        .map(|(id, slots)| (id, slots.into_iter().filter(holds_image).collect()))
        .collect()
}

/// The mask of a reconstruction. It is the only operand that is still read after the result has
/// first been written.
fn mask(graph: &Graph, id: Id) -> Option<Id> {
    matches!(graph[id].op, Op::Reconstruct(_)).then(|| graph[id].args[1])
}
