//! Loops that stay loops in the graph. Each place that an iteration changes becomes a slot.

use std::collections::{BTreeMap, BTreeSet};

use super::loops::Checkpoint;
use crate::ir::{Block, ExprKind, Jump, Loop, Part, Ty};
use crate::region::Reason;
use crate::region::eval::mid_test::MidTestLoop;
use crate::region::eval::path::{Decision, EnclosingLoop};
use crate::region::eval::stack::Transfer;
use crate::region::eval::swaps::swap_pixels_instead;
use crate::region::eval::{EvalResult, Evaluator};
use crate::region::place::{Place, Root, Symbolic};
use freia_graph::{Arith, Graph, Id, Int, LoopId, Op, Span, Type};

const CONDITION: Type = Type::Scalar(Int::BOOL);

/// Each place that an iteration changes, with a sample of what it holds.
type CarriedPlaces = BTreeMap<Place, Symbolic>;

/// A slot's place and its first value. Slot 0 is the loop's condition, and has no place.
type PlaceSlot<'p> = (Option<&'p Place>, Id);

/// How one iteration ends.
struct IterationEnd {
    continues: Id,
    at_break: Option<BreakState>,
}

/// One iteration of a mid-test loop, at its `break`.
struct BreakState {
    taken: Id,
    /// What the places that change after it hold there.
    held: BTreeMap<Place, Id>,
    /// The iteration's own variables that the exit block reads.
    passed: Vec<(Place, Id)>,
}

impl Evaluator<'_> {
    /// Evaluates the body again and again, with the places that it has changed so far as unknowns,
    /// until it changes no others.
    pub(super) fn keep_in_graph(&mut self, looped: &Loop, span: Span) -> EvalResult<()> {
        self.path.at = span;
        self.path.require_unconditional()?;
        let first_test = match looped.tests_first {
            true => self.loop_test(looped)?,
            false => self.path.predicate(),
        };
        let entry = self.path.decide(first_test)?;
        let is_entered = match entry {
            Decision::Known(false) => return Ok(()),
            Decision::Known(true) => self.path.graph.truth(true),
            Decision::Unknown(_) => first_test,
        };
        // An inner loop may never end, so it must not be hoisted out of one that may not start.
        let first_condition = match self.path.loops().last().copied() {
            Some(outer) => (self.path.graph).arith(Arith::And, is_entered, outer.is_running),
            None => is_entered,
        };
        let (id, start) = (self.path.new_loop_id(), self.checkpoint());
        let (locals, images) = (self.memory.local_count(), self.images.count());
        let outlives_iteration = |place: &Place| place.is_older_than(locals, images);

        let mut carried = CarriedPlaces::new();
        loop {
            let is_running = slot_value(&mut self.path.graph, id, 0, CONDITION);
            self.path.enter_loop(EnclosingLoop {
                is_running,
                is_entered,
                entry,
            });
            let slots = self.open_slots(id, first_condition, &carried)?;
            let body_start = self.memory.cells.time();
            let end = self.symbolic_iteration(looped, &start, span)?;
            self.path.leave_loop();

            let new_changes = |this: &Self| {
                let mut changes = this.memory.cells.changes_since(body_start);
                changes
                    .retain(|it| outlives_iteration(&it.place) && !carried.contains_key(&it.place));
                changes
            };
            let changes = new_changes(self);
            swap_pixels_instead(&mut self.path, &mut self.memory, &self.images, &changes)?;
            let changes = new_changes(self);
            if changes.is_empty() {
                let must_run = self.check_termination(looped, end.continues)?;
                let (node, has_broken) = self.close_loop(id, &slots, end, &carried, &start)?;
                if must_run {
                    self.effects.note_endless_loop(node, span);
                }
                let exit = MidTestLoop::of(self.path.scope, looped).zip(has_broken);
                return exit.map_or(Ok(()), |(it, taken)| self.run_exit(it.exit, taken));
            }
            carried.extend(changes.into_iter().map(|change| (change.place, change.new)));
            self.roll_back(&start);
        }
    }

    /// Gives each carried place a slot, and puts that slot's value in it.
    fn open_slots<'p>(
        &mut self,
        id: LoopId,
        first_condition: Id,
        carried: &'p CarriedPlaces,
    ) -> EvalResult<Vec<PlaceSlot<'p>>> {
        let mut slots = vec![(None, first_condition)];
        for (place, sample) in carried {
            let value = match self.carried_node(place, sample)? {
                Some(first) => {
                    let (ty, slot) = (self.path.graph[first].ty, slots.len());
                    slots.push((Some(place), first));
                    symbolic(slot_value(&mut self.path.graph, id, slot, ty), ty)
                }
                None => Symbolic::Unknown,
            };
            (self.memory.cells).set(place.clone(), value, self.path.predicate());
        }
        Ok(slots)
    }

    /// The node in a place that holds things like `sample`, if a loop can carry those.
    fn carried_node(&mut self, place: &Place, sample: &Symbolic) -> EvalResult<Option<Id>> {
        let (path, memory) = (&mut self.path, &mut self.memory);
        let value = match *sample {
            Symbolic::Int(like) => memory.current(path, place, &Ty::Int(path.graph.int(like)))?,
            Symbolic::Image(_) if place.is_pixels() => self.images.pixels_at(path, memory, place),
            Symbolic::Image(_) => self.images.carried_value(path, memory, place)?,
            _ => return Ok(None),
        };
        match value.node() {
            None => path.refuse(Reason::LoopCarried),
            node => Ok(node),
        }
    }

    /// Refuses a loop whose failure to end could be seen. Tells whether it has to run even if
    /// nothing uses its results.
    fn check_termination(&mut self, looped: &Loop, continues: Id) -> EvalResult<bool> {
        let path = &mut self.path;
        // Only a signal handler or another thread ends such a loop, by a flag that ought to be
        // `volatile`. As written, each call to the library makes the compiler read it again.
        if path.is_known_on_entry(continues) && path.implied(continues) != Some(false) {
            return path.refuse(Reason::Opaque("a loop that nothing in it ends"));
        }
        // C may drop a loop with a test, but not a `for (;;)`. Rust may drop only a `for`, which is
        // the loop with a step.
        let has_constant_test = (looped.test.as_ref())
            .is_none_or(|test| matches!(test.unconverted().kind, ExprKind::Int(_)));
        let must_run =
            has_constant_test || (path.scope.language.keeps_endless_loops && looped.step.is_none());
        // A print that is deferred until after an endless loop would never be seen.
        let graph = &path.graph;
        let is_measure = |&id: &Id| graph[id].op.is_image_work() && graph[id].ty.scalar().is_some();
        if self
            .effects
            .prints()
            .iter()
            .any(|it| !it.streams.is_empty())
            && (must_run || graph.needed_by([continues]).iter().any(is_measure))
        {
            return path.refuse(Reason::Opaque("a loop that may never end, after a print,"));
        }
        Ok(must_run)
    }

    /// Runs the body once, on the values of the slots.
    fn symbolic_iteration(
        &mut self,
        looped: &Loop,
        start: &Checkpoint,
        span: Span,
    ) -> EvalResult<IterationEnd> {
        let mut end = match MidTestLoop::of(self.path.scope, looped) {
            Some(mid_test) => self.mid_test_iteration(looped, &mid_test)?,
            None => IterationEnd {
                continues: (self.iteration(looped)).and_then(|()| self.loop_test(looped))?,
                at_break: None,
            },
        };
        end.continues = self.path.and_reached(end.continues);
        // A panic may be all that ends the loop. The region's work is then undone anyway.
        if let Some(overflowed) = self.overflow.is_set(&mut self.path, &mut self.memory)? {
            let is_exact = self.path.graph.negate(overflowed);
            end.continues = self.path.graph.arith(Arith::And, end.continues, is_exact);
        }
        (self.stack).replace_pending(&Transfer::Jump(Jump::Break), None);
        self.path.at = span;
        if *self.stack.pending() != start.stack.pending
            || self.effects.has_deferred_since(start.effects)
        {
            return self.path.refuse(Reason::LoopCarried);
        }
        self.path.set_predicate(start.path.predicate);
        self.count.repeat_since(start.count);
        Ok(end)
    }

    fn mid_test_iteration(
        &mut self,
        looped: &Loop,
        body: &MidTestLoop,
    ) -> EvalResult<IterationEnd> {
        let first_local = self.memory.local_count();
        self.run_all(body.before)?;
        let (exits, time) = (self.condition(body.test)?, self.memory.cells.time());
        let passed = self.passed_to_exit(body.exit, first_local)?;
        self.run_all(body.after)?;
        self.loop_step(looped)?;
        let (passes, stays) = (self.loop_test(looped)?, self.path.graph.negate(exits));
        let changes = self.memory.cells.changes_since(time).into_iter();
        let (flag, changes): (Vec<_>, Vec<_>) =
            changes.partition(|it| self.overflow.is_at(&it.place));
        // An overflow ends the loop without its `break`, so the flag is chosen in each iteration.
        for change in flag {
            if let (Some(Symbolic::Int(old)), Symbolic::Int(new)) = (change.old, change.new) {
                let chosen = Symbolic::Int(self.path.graph.select(exits, old, new));
                (self.memory.cells).set(change.place, chosen, self.path.graph.truth(true));
            }
        }
        let changes = changes.into_iter();
        Ok(IterationEnd {
            continues: self.path.graph.arith(Arith::And, stays, passes),
            at_break: Some(BreakState {
                // With no other way out, a loop that has ended has taken its `break`.
                taken: match looped.test {
                    Some(_) => exits,
                    None => self.path.predicate(),
                },
                held: (changes.filter_map(|it| Some((it.place, it.old?.node()?)))).collect(),
                passed,
            }),
        })
    }

    /// What an exit block reads of the variables that were declared from `first_local` on.
    fn passed_to_exit(&self, exit: &Block, first_local: usize) -> EvalResult<Vec<(Place, Id)>> {
        let named = (self.path.scope.program.walk(exit.parts())).filter_map(Part::variable);
        let locals = named.filter_map(|var| self.stack.local(var));
        let mut passed = Vec::new();
        for local in BTreeSet::from_iter(locals.filter(|it| it.number >= first_local)) {
            for (place, cell) in self.memory.cells.within(Root::Local(local)) {
                let not_carried = || self.path.refusal(Reason::LoopCarried);
                passed.push((place.clone(), cell.value.node().ok_or_else(not_carried)?));
            }
        }
        Ok(passed)
    }

    /// Adds the loop's node, and puts its final values in their places. For a mid-test loop, also
    /// gives the condition under which it ended at its `break`.
    fn close_loop(
        &mut self,
        id: LoopId,
        slots: &[PlaceSlot],
        end: IterationEnd,
        carried: &CarriedPlaces,
        start: &Checkpoint,
    ) -> EvalResult<(Id, Option<Id>)> {
        let (mut firsts, mut nexts) = (
            Vec::from_iter(slots.iter().map(|it| it.1)),
            vec![end.continues],
        );
        for place in slots.iter().filter_map(|slot| slot.0) {
            nexts.extend(self.carried_node(place, &carried[place])?);
        }
        for (&first, &next) in firsts.iter().zip(&nexts) {
            self.images
                .require_same_shape(&mut self.path, first, next)?;
        }
        // A `break` needs more slots: for whether it was taken, and for the values at that point.
        let (taken_slot, mut slots_at_break, mut passed) =
            (slots.len(), BTreeMap::new(), Vec::new());
        if let Some(at_break) = &end.at_break {
            firsts.push(self.path.graph.truth(false));
            nexts.push(at_break.taken);
            for (slot, &(place, first)) in slots.iter().enumerate() {
                if let Some(&value) = place.and_then(|place| at_break.held.get(place)) {
                    self.images
                        .require_same_shape(&mut self.path, first, value)?;
                    slots_at_break.insert(slot, firsts.len());
                    firsts.push(first);
                    nexts.push(value);
                }
            }
            for (place, value) in &at_break.passed {
                let slot = nexts[..slots.len()].iter().position(|next| next == value);
                passed.push((place, slot.unwrap_or(firsts.len())));
                if slot.is_none() {
                    firsts.push(self.zero_like(*value));
                    nexts.push(*value);
                }
            }
        }
        let args = [&firsts[..], &nexts].concat();
        let node = self.path.graph.add(Op::Loop(id), &args, Type::Loop, None);
        let exit = |graph: &mut Graph, slot, ty| graph.add(Op::Exit(slot), &[node], ty, None);
        let predicate = self.path.predicate();
        let has_broken = |graph: &mut Graph| match end.at_break.as_ref()?.taken == predicate {
            true => Some(predicate),
            false => Some(exit(graph, taken_slot, CONDITION)),
        };

        // Which iteration set a pointer last, if any did, is not known.
        for (place, _) in carried.iter().filter(|(_, sample)| sample.node().is_none()) {
            (self.memory.cells).set(place.clone(), Symbolic::Unknown, predicate);
        }
        for (slot, &(place, first)) in slots.iter().enumerate() {
            let (Some(place), ty) = (place, self.path.graph[first].ty) else {
                continue;
            };
            let mut last = exit(&mut self.path.graph, slot, ty);
            if let Some(&other) = slots_at_break.get(&slot) {
                let held = exit(&mut self.path.graph, other, ty);
                last = match has_broken(&mut self.path.graph).filter(|&it| it != predicate) {
                    Some(taken) => self.select_node(taken, [held, last]),
                    None => held,
                };
            }
            let when = self.store_predicate(place, [first, last], start);
            (self.memory.cells).set(place.clone(), symbolic(last, ty), when);
        }
        for (place, slot) in passed {
            let ty = self.path.graph[nexts[slot]].ty;
            let last = symbolic(exit(&mut self.path.graph, slot, ty), ty);
            self.memory.cells.set(place.clone(), last, predicate);
        }
        Ok((node, has_broken(&mut self.path.graph)))
    }

    /// When a carried place has to be stored. A shared number that no iteration changes is not:
    /// it may be read-only, or another thread's.
    fn store_predicate(&mut self, place: &Place, [first, last]: [Id; 2], start: &Checkpoint) -> Id {
        if self.path.graph[first].ty.image().is_some() || !self.path.scope.is_shared(place) {
            return self.path.predicate();
        }
        let graph = &mut self.path.graph;
        let is_same = graph.arith(Arith::Eq, last, first);
        let has_changed = graph.negate(is_same);
        match self.memory.cells.written_before(start.memory_time, place) {
            Some(earlier) => graph.arith(Arith::Or, earlier, has_changed),
            None => has_changed,
        }
    }

    /// A first value for a slot that is written before it is read.
    fn zero_like(&mut self, node: Id) -> Id {
        match self.path.graph[node].ty {
            Type::Scalar(int) => self.path.graph.constant(int, 0),
            ty => self.images.zeros(&mut self.path, ty),
        }
    }

    /// A choice between two numbers, or between two images of one shape.
    pub(super) fn select_node(&mut self, condition: Id, sides: [Id; 2]) -> Id {
        let (graph, at) = (&mut self.path.graph, self.path.at);
        match graph[sides[0]].ty {
            Type::Scalar(_) => graph.select(condition, sides[0], sides[1]),
            _ => self
                .images
                .library()
                .image
                .select(graph, condition, sides, at),
        }
    }

    /// Runs the exit block of a mid-test loop, for the runs that have taken it.
    fn run_exit(&mut self, exit: &Block, taken: Id) -> EvalResult<()> {
        let otherwise = self.path.graph.negate(taken);
        self.path.set_predicate(taken);
        self.path.set_predicate_fork(None);
        self.block(exit)?;
        self.path.set_predicate(otherwise);
        Ok(())
    }
}

/// What a slot holds when an iteration starts.
fn slot_value(graph: &mut Graph, of: LoopId, slot: usize, ty: Type) -> Id {
    graph.add(Op::Carried { of, slot }, &[], ty, None)
}

fn symbolic(node: Id, ty: Type) -> Symbolic {
    match ty {
        Type::Image(_) => Symbolic::Image(node),
        _ => Symbolic::Int(node),
    }
}
