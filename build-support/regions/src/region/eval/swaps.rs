//! Buffers that change places in a loop which stays a loop.
//!
//! Which buffer ends up where depends on the number of iterations. But an image that the segment
//! created has no identity of its own, so the pixels can be swapped in place of the pointers.

use std::collections::{BTreeMap, BTreeSet};

use super::memory::Change;
use super::{Evaluator, Outcome};
use crate::region::place::{Place, Projection, Root, Symbolic};

impl Evaluator<'_> {
    /// Puts back the pointers among an iteration's changes that only passed images round.
    pub(super) fn swap_pixels_instead(&mut self, changes: &[Change]) -> Outcome<()> {
        let moved = |change: &Change| {
            Some((
                change.old.as_ref()?.created_image()?,
                change.new.created_image()?,
            ))
        };
        let swapped: Vec<&Change> = changes
            .iter()
            .filter(|change| moved(change).is_some())
            .collect();
        let successors: BTreeMap<usize, usize> = changes.iter().filter_map(moved).collect();
        let arrivals: BTreeSet<usize> = successors.values().copied().collect();
        if swapped.is_empty()
            || swapped.len() != successors.len()
            || !successors.keys().eq(&arrivals)
        {
            return Ok(());
        }

        let pixels = |image: usize| Place::whole(Root::Created(image)).then(Projection::Pixels);
        let mut contents = Vec::new();
        for (&image, &successor) in &successors {
            for part in 0..3 {
                self.require_equal(
                    self.images.list[image].shape[part],
                    self.images.list[successor].shape[part],
                )?;
            }
            contents.push((pixels(image), self.pixels_at(&pixels(successor))));
        }
        // Any other pointer to one of them would tell them apart.
        let is_holder = |value: &Symbolic| match value {
            Symbolic::Address(place, _) => {
                matches!(place.root, Root::Created(image) if arrivals.contains(&image))
            }
            _ => false,
        };
        let holders = self
            .memory
            .cells
            .iter()
            .filter(|(_, cell)| is_holder(&cell.value));
        let forgotten: Vec<_> = holders
            .map(|(place, _)| (place.clone(), Symbolic::Unknown))
            .collect();
        // An operand that is waiting for this loop may have been read from one of them.
        for (place, _) in &forgotten {
            self.memory.log(Some(place), true);
        }
        let restored = swapped
            .iter()
            .filter_map(|change| Some((change.place.clone(), change.old.clone()?)));
        for (place, value) in forgotten.into_iter().chain(restored).chain(contents) {
            self.memory.set(place, value, self.active);
        }
        Ok(())
    }
}
