//! Buffers that change places in a loop of the graph.
//!
//! Which buffer ends up where depends on the number of iterations. But an image that the segment
//! created has no identity of its own, so the pixels can be swapped in place of the pointers.

use std::collections::{BTreeMap, BTreeSet};

use super::EvalResult;
use super::images::Images;
use super::memory::{CellChange, Memory};
use super::path::PathState;
use crate::region::place::{Root, Symbolic};

/// If an iteration permutes pointers to created images, puts them back and permutes the pixels.
pub(super) fn swap_pixels_instead(
    path: &mut PathState,
    memory: &mut Memory,
    images: &Images,
    changes: &[CellChange],
) -> EvalResult<()> {
    let moved = |change: &CellChange| {
        let old = change.old.as_ref()?.created_image()?;
        Some((old, change.new.created_image()?))
    };
    let swapped = Vec::from_iter(changes.iter().filter(|change| moved(change).is_some()));
    let successors = BTreeMap::from_iter(changes.iter().filter_map(moved));
    let permuted = BTreeSet::from_iter(successors.values().copied());
    if swapped.is_empty() || swapped.len() != successors.len() || !successors.keys().eq(&permuted) {
        return Ok(());
    }

    let mut contents = Vec::new();
    for (&image, &successor) in &successors {
        let (image, successor) = (&images[image], &images[successor]);
        path.require_equal(&image.shape, &successor.shape)?;
        let pixels = images.pixels_at(path, memory, &successor.pixels());
        contents.push((image.pixels(), pixels));
    }
    // Any other pointer to one of them would now see the wrong pixels, so it may not be used.
    let is_stale = |value: &Symbolic| match value {
        Symbolic::Address(place, _) => {
            matches!(place.root, Root::Created(image) if permuted.contains(&image))
        }
        _ => false,
    };
    let stale = memory.cells.iter().filter(|(_, it)| is_stale(&it.value));
    let forgotten = Vec::from_iter(stale.map(|(place, _)| (place.clone(), Symbolic::Unknown)));
    // This counts as a write: another operand of the expression around the loop may have read one.
    for (place, _) in &forgotten {
        memory.aliasing.log(Some(place), true);
    }
    let restored = (swapped.iter()).filter_map(|it| Some((it.place.clone(), it.old.clone()?)));
    for (place, value) in forgotten.into_iter().chain(restored).chain(contents) {
        memory.cells.set(place, value, path.predicate());
    }
    Ok(())
}
