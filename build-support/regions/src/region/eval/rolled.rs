//! Loops that stay in the graph. Each place that an iteration changes becomes a slot.

use std::collections::BTreeMap;

use super::branches::Decision;
use super::loops::Checkpoint;
use super::midway::Break;
use super::{Doubt, Effect, Evaluator, Leave, Outcome, Stop};
use crate::ir::{ExprKind, Jump, Loop, Ty};
use crate::region::Reason;
use crate::region::place::{Place, Root, Symbolic};
use freia_graph::Span;
use freia_graph::{Arith, Freia, Id, Int, LoopId, Op, Type};

/// A loop that stays in the graph, while its body is evaluated.
#[derive(Clone, Copy)]
pub(super) struct Rolled {
    /// Holds in every iteration.
    go: Id,
    /// Whether it has a first iteration.
    pub starts: Id,
    /// Set if it may have no iteration, with the doubt that would tell.
    pub entered: Option<Option<Doubt>>,
}

impl Evaluator<'_> {
    /// Evaluates the body until it is known what it changes, with those values as unknowns.
    pub(super) fn roll(&mut self, looped: &Loop, span: Span) -> Outcome<()> {
        self.at = span;
        self.require_certain()?;
        let mut first_go = if looped.tests_first {
            self.test(looped)?
        } else {
            self.active
        };
        let entered = match self.decide(first_go)? {
            Decision::Known(false) => return Ok(()),
            Decision::Known(true) => {
                first_go = self.graph.truth(true);
                None
            }
            Decision::Open(doubt) => Some(doubt),
        };
        let starts = first_go;
        // An inner loop may never end, so it must not be hoisted out of one that may not start.
        if let Some(outer) = self.rolled.last() {
            first_go = self.graph.arith(Arith::And, first_go, outer.go);
        }
        let id = LoopId(self.loop_count);
        self.loop_count += 1;
        let (start, locals, images) = (
            self.checkpoint(),
            self.memory.locals.len(),
            self.images.list.len(),
        );
        let outlives_iteration = |place: &Place| match place.root {
            Root::Local(local) => local < locals,
            Root::Created(image) => image < images,
            _ => true,
        };

        // Each place that changes, with a sample of what it holds.
        let mut carried = BTreeMap::<Place, Symbolic>::new();
        loop {
            let go = self.carried(id, 0, Type::Scalar(Int::BOOL));
            self.rolled.push(Rolled {
                go,
                starts,
                entered,
            });
            let mut slots = vec![(None, first_go)];
            for (place, sample) in &carried {
                let value = match self.held(place, sample)? {
                    Some(first) => {
                        let ty = self.graph[first].ty;
                        slots.push((Some(place), first));
                        as_value(self.carried(id, slots.len() - 1, ty), ty)
                    }
                    None => Symbolic::Unknown,
                };
                self.memory.set(place.clone(), value, self.active);
            }
            let body_start = self.memory.journal.len();
            let ending = self.rolled_iteration(looped, &start, span)?;
            self.rolled.pop();

            let changes = |this: &Self| {
                let mut changes = this.memory.changes_since(body_start);
                changes.retain(|change| {
                    outlives_iteration(&change.place) && !carried.contains_key(&change.place)
                });
                changes
            };
            self.swap_pixels_instead(&changes(self))?;
            let changed = changes(self);
            if changed.is_empty() {
                // Only a signal handler or another thread ends such a loop, by a flag that ought
                // to be `volatile`. As written, each call to the library has it read again.
                if self.is_early(ending.0) && self.settled(ending.0) != Some(false) {
                    return self.refuse(Reason::Opaque("a loop that nothing in it ends"));
                }
                // Rust's `for` is the one with a step.
                let is_open = self.graph.keeps_endless_loops && looped.step.is_none()
                    || looped
                        .test
                        .as_ref()
                        .is_none_or(|test| matches!(test.unconverted().kind, ExprKind::Int(_)));
                self.check_no_print_waits(is_open, ending.0)?;
                let (node, taken) = self.close_loop(id, &slots, ending, &carried, &start)?;
                self.open_loops.extend(is_open.then_some((node, span)));
                let exit = self.midway(looped).zip(taken);
                return exit.map_or(Ok(()), |(midway, taken)| self.run_exit(midway.exit, taken));
            }
            carried.extend(changed.into_iter().map(|change| (change.place, change.new)));
            self.go_back(&start);
        }
    }

    /// A print that waits for a loop that never ends would never be seen.
    fn check_no_print_waits(&self, is_open: bool, goes_on: Id) -> Outcome<()> {
        let waits = |effect: &Effect| matches!(effect, Effect::Print(it) if !it.streams.is_empty());
        let is_measure = |&id: &Id| matches!(self.graph[id].op, Op::Freia(Freia::Measure(_)));
        if self.effects.iter().any(waits)
            && (is_open || self.graph.needed_by([goes_on]).iter().any(is_measure))
        {
            return self.refuse(Reason::Opaque("a loop that may never end, after a print,"));
        }
        Ok(())
    }

    /// C lets a loop with a test be dropped if nothing uses its work, but not a `for (;;)`.
    /// Rust lets no `while` be dropped.
    pub(super) fn check_open_loops_run(&self) -> Outcome<()> {
        let needed = self.graph.needed_by(self.graph.roots());
        let mut dropped = self
            .open_loops
            .iter()
            .filter(|(id, _)| !needed.contains(id));
        dropped.next().map_or(Ok(()), |&(_, span)| {
            let reason = Reason::Opaque("a loop that may never end, and whose work is not used,");
            Err(Stop::Refused(reason.at(span)))
        })
    }

    fn carried(&mut self, of: LoopId, slot: usize, ty: Type) -> Id {
        self.graph.add(Op::Carried { of, slot }, &[], ty, None)
    }

    /// The node in a place that holds things like `sample`, if a loop can carry those.
    fn held(&mut self, place: &Place, sample: &Symbolic) -> Outcome<Option<Id>> {
        let value = match *sample {
            Symbolic::Int(like) => self.current(place, &Ty::Int(self.graph.int(like)))?,
            Symbolic::Image(_) if !place.is_pixels() => self.held_image(place)?,
            Symbolic::Image(_) => self.pixels_at(place),
            _ => return Ok(None),
        };
        match value {
            Symbolic::Int(id) | Symbolic::Image(id) => Ok(Some(id)),
            _ => self.refuse(Reason::LoopCarried),
        }
    }

    /// Runs the body once, and gives the condition for another iteration, and any `break` midway.
    fn rolled_iteration(
        &mut self,
        looped: &Loop,
        start: &Checkpoint,
        span: Span,
    ) -> Outcome<(Id, Option<Break>)> {
        let (passes, left) = match self.midway(looped) {
            None => (
                self.iteration(looped).and_then(|()| self.test(looped))?,
                None,
            ),
            Some(midway) => {
                let first_local = self.memory.locals.len();
                self.run_all(midway.before)?;
                let (leaves, length) = (self.truth(midway.test)?, self.memory.journal.len());
                let passed = self.passed_to_exit(midway.exit, first_local)?;
                self.run_all(midway.after)?;
                self.advance(looped)?;
                let (passes, stays) = (self.test(looped)?, self.graph.negate(leaves));
                // With no other way out, the loop has ended by the `break`.
                let taken = if looped.test.is_some() {
                    leaves
                } else {
                    self.active
                };
                let held = self.held_at_break(length);
                (
                    self.graph.arith(Arith::And, stays, passes),
                    Some(Break {
                        taken,
                        held,
                        passed,
                    }),
                )
            }
        };
        let mut next_go = self.graph.arith(Arith::And, self.active, passes);
        if self.overflow.is_some() {
            // The panic may be all that ends it. The region's work is undone anyway.
            let overflowed = self.has_overflowed()?;
            let is_exact = self.graph.negate(overflowed);
            next_go = self.graph.arith(Arith::And, next_go, is_exact);
        }
        self.frame()
            .control
            .leaving
            .remove(&Leave::Jump(Jump::Break));
        self.at = span;
        if self.control().leaving != start.control.leaving || self.effects.len() != start.effects {
            return self.refuse(Reason::LoopCarried);
        }
        self.active = start.active;
        self.tally.repeats |= self.tally.calls != start.tally.calls;
        Ok((next_go, left))
    }

    /// Gives the loop's node, and the condition under which it ended midway, if it can.
    fn close_loop(
        &mut self,
        id: LoopId,
        slots: &[(Option<&Place>, Id)],
        (next_go, left): (Id, Option<Break>),
        carried: &BTreeMap<Place, Symbolic>,
        start: &Checkpoint,
    ) -> Outcome<(Id, Option<Id>)> {
        let mut args: Vec<Id> = slots.iter().map(|slot| slot.1).chain([next_go]).collect();
        for place in slots.iter().filter_map(|slot| slot.0) {
            args.extend(self.held(place, &carried[place])?);
        }
        for at in 0..slots.len() {
            self.require_same_shape(args[at], args[slots.len() + at])?;
        }
        // Further slots, for whether the `break` was taken and for what was held there.
        let (mut at_break, mut handed_on) = (BTreeMap::new(), Vec::new());
        if let Some(Break {
            taken,
            held,
            passed,
        }) = &left
        {
            let mut more = vec![(self.graph.truth(false), *taken)];
            for (slot, &(place, first)) in slots.iter().enumerate() {
                if let Some(&value) = place.and_then(|place| held.get(place)) {
                    self.require_same_shape(first, value)?;
                    at_break.insert(slot, slots.len() + more.len());
                    more.push((first, value));
                }
            }
            for (place, value) in passed {
                let known = args[slots.len()..].iter().position(|next| next == value);
                handed_on.push((place, known.unwrap_or(slots.len() + more.len()), *value));
                if known.is_none() {
                    more.push((self.blank_like(*value), *value));
                }
            }
            args.splice(slots.len()..slots.len(), more.iter().map(|slot| slot.0));
            args.extend(more.iter().map(|slot| slot.1));
        }
        let looped = self.graph.add(Op::Loop(id), &args, Type::Loop, None);
        for (place, sample) in carried {
            // Which iteration set a pointer last, if any did, is not known.
            if !matches!(sample, Symbolic::Int(_) | Symbolic::Image(_)) {
                self.memory
                    .set(place.clone(), Symbolic::Unknown, self.active);
            }
        }
        for (slot, &(place, first)) in slots.iter().enumerate() {
            let (Some(place), ty) = (place, self.graph[first].ty) else {
                continue;
            };
            let mut exit = |slot, ty| self.graph.add(Op::Exit(slot), &[looped], ty, None);
            let mut last = exit(slot, ty);
            if let Some((&other, left)) = at_break.get(&slot).zip(left.as_ref()) {
                let (held, taken) = (exit(other, ty), exit(slots.len(), Type::Scalar(Int::BOOL)));
                last = match left.taken == self.active {
                    true => held,
                    false => self.select_value(taken, held, last),
                };
            }
            // What no iteration changes is not stored: it may be read-only, or another thread's.
            let mut when = self.active;
            if ty.image().is_none() && self.is_shared(place) {
                let same = self.graph.arith(Arith::Eq, last, first);
                when = self.graph.negate(same);
                if let Some(earlier) = self.memory.written_before(start.journal, place) {
                    when = self.graph.arith(Arith::Or, earlier, when);
                }
            }
            self.memory.set(place.clone(), as_value(last, ty), when);
        }
        for (place, slot, value) in handed_on {
            let ty = self.graph[value].ty;
            let last = self.graph.add(Op::Exit(slot), &[looped], ty, None);
            self.memory
                .set(place.clone(), as_value(last, ty), self.active);
        }
        let truth = Type::Scalar(Int::BOOL);
        let taken = left.as_ref().map(|left| match left.taken == self.active {
            true => self.active,
            false => self
                .graph
                .add(Op::Exit(slots.len()), &[looped], truth, None),
        });
        Ok((looped, taken))
    }
}

fn as_value(id: Id, ty: Type) -> Symbolic {
    if ty.image().is_some() {
        Symbolic::Image(id)
    } else {
        Symbolic::Int(id)
    }
}
