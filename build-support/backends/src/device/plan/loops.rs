//! Gives the images that a loop carries their places, and plans its body.

use super::{DevicePlanner, PendingWrite};
use crate::aipo::step::{ImagePlace, RoutineStep};
use freia_graph::{Id, LoopId, Op, Slot};

/// Where a slot's image is between iterations.
#[derive(Clone, Copy)]
pub(super) struct SlotHome {
    slot: Slot,
    home: ImagePlace,
    /// The number of a pointer and the image that it starts at, if the first value is not in `home`.
    borrowed: Option<(usize, ImagePlace)>,
}

impl SlotHome {
    /// What the body reads.
    fn current(&self) -> ImagePlace {
        self.borrowed
            .map_or(self.home, |(pointer, _)| ImagePlace::Pointer(pointer))
    }
}

impl DevicePlanner<'_, '_> {
    /// Collects what must be in memory before a loop or a host call. The images that it reads go
    /// into `whole`. Each image that a loop carries gets a frame of its own, and those frames are
    /// returned.
    pub(super) fn prepare(
        &mut self,
        barrier: Id,
        writes: &mut Vec<PendingWrite>,
        whole: &mut Vec<Id>,
    ) -> Vec<SlotHome> {
        let (graph, slots) = (self.graph, self.slots);
        let Some(slots) = slots.get(&barrier) else {
            whole.extend(self.blocks.image_operands(barrier));
            return vec![];
        };
        let invariants = self.blocks.invariants(barrier).into_iter();
        whole.extend(invariants.filter(|&id| graph[id].ty.image().is_some()));
        let home = |&slot: &Slot| {
            let shown = slot.carried.or(slot.exit)?;
            let (value, ty) = (slot.first, graph[shown].ty.image()?);
            let is_waiting = |user: &Id| !self.known.contains(user);
            let is_spare = graph.users(value).filter(is_waiting).count() == 1
                && !graph.roots().any(|root| root == value)
                && self.blocks.owner(value) == self.blocks.owner(barrier)
                && !matches!(graph[value].op, Op::Carried { .. });
            let place = self.places.get(&value).copied();
            let (home, borrowed) = match place.filter(|_| graph.image_type(value) == ty) {
                Some(place @ ImagePlace::Temporary(_)) if is_spare => (place, None),
                Some(from) if shown != slot.next => {
                    self.pointers += 1;
                    (self.new_frame(ty), Some((self.pointers - 1, from)))
                }
                _ => {
                    let place = self.new_frame(ty);
                    writes.push(PendingWrite {
                        value,
                        place,
                        ty,
                        lasts: false,
                    });
                    (place, None)
                }
            };
            Some(SlotHome {
                slot,
                home,
                borrowed,
            })
        };
        slots.iter().filter_map(home).collect()
    }

    pub(super) fn repeat(
        &mut self,
        node: Id,
        own: LoopId,
        homes: Vec<SlotHome>,
        last: &mut Vec<PendingWrite>,
    ) {
        let (graph, outside) = (self.graph, self.places.clone());
        let (mut writes, mut changing) = (vec![], vec![]);
        for &held @ SlotHome { slot, home, .. } in &homes {
            if let Some((pointer, from)) = held.borrowed {
                self.push(RoutineStep::Borrow {
                    pointer,
                    home,
                    from,
                });
            }
            self.places.extend(slot.carried.zip(Some(held.current())));
            if let Some(shown) = slot.carried.or(slot.exit).filter(|&it| it != slot.next) {
                let ty = self.graph.image_type(shown);
                let place = self.new_frame(ty);
                writes.push(PendingWrite {
                    value: slot.next,
                    place,
                    ty,
                    lasts: true,
                });
                changing.push((held, place));
            }
        }
        let mut scalars = graph.firsts_and_nexts(node).1.to_vec();
        scalars.retain(|&id| graph[id].ty.scalar().is_some());
        self.push(RoutineStep::Enter(node));
        let (start, repeats) = (self.program.steps.len(), self.repeats);
        self.repeats *= self.unrolled.get(&own).map_or(1.0, |it| it.trips());
        self.block(Some(own), writes, &scalars);
        (self.repeats, self.places) = (repeats, outside);

        for (held, next) in changing {
            self.carry(held, next, start);
        }
        self.push(RoutineStep::Repeat(node));
        for &SlotHome { home, borrowed, .. } in &homes {
            if let Some((pointer, from)) = borrowed {
                self.push(RoutineStep::Settle {
                    pointer,
                    home,
                    from,
                });
            }
        }
        for held in homes {
            let Some(exit) = held.slot.exit else { continue };
            self.places.insert(exit, held.home);
            // A slot that is updated in place can live in the image that it ends in.
            if !self.swapped.contains(&held.home)
                && let Some(place) = self.destination(exit, last)
            {
                self.rename(held.home, place);
                if let (ImagePlace::Output(a), Some((pointer, ImagePlace::Input(b)))) =
                    (place, held.borrowed)
                    && a == b
                {
                    self.drop_pointer(pointer, place);
                }
            }
        }
    }

    /// Ends an iteration with a slot's `next` image as its home. The body's steps begin at `start`.
    fn carry(&mut self, held: SlotHome, next: ImagePlace, start: usize) {
        let (body, home) = (self.program.steps[start..].iter(), held.home);
        let mut after = body
            .skip_while(|step| !step.written().contains(&next))
            .skip(1);
        if after.any(|step| step.read().contains(&held.current())) {
            self.swapped.extend([home, next]);
            if let (ImagePlace::Temporary(home), ImagePlace::Temporary(next)) = (home, next) {
                self.push(RoutineStep::Swap(home, next));
            }
        } else {
            self.rename(next, home);
        }
        if let Some((pointer, _)) = held.borrowed {
            self.push(RoutineStep::Advance { pointer, home });
        }
    }

    /// For a slot that starts in the image that it lives in.
    fn drop_pointer(&mut self, dropped: usize, home: ImagePlace) {
        self.program.steps.retain(|step| match *step {
            RoutineStep::Borrow { pointer, .. }
            | RoutineStep::Advance { pointer, .. }
            | RoutineStep::Settle { pointer, .. } => pointer != dropped,
            _ => true,
        });
        self.rename(ImagePlace::Pointer(dropped), home);
    }

    fn rename(&mut self, old: ImagePlace, new: ImagePlace) {
        let in_steps = self.program.steps.iter_mut().flat_map(RoutineStep::places);
        let all = in_steps.chain(self.places.values_mut());
        all.filter(|place| **place == old)
            .for_each(|place| *place = new);
    }
}
