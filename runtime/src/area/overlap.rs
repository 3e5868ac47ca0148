//! Whether areas share memory. Row tables are arbitrary, so this looks at every row's address.

use super::Area;
use crate::error::{Result, try_with_capacity};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Overlap {
    None,
    /// Each pixel is the other area's pixel at the same place, and no other.
    Exact,
    Partial,
}

pub(super) fn between(a: Area, b: Area) -> Result<Overlap> {
    if a.depth == b.depth && a.size() == b.size() && starts(a).eq(starts(b)) {
        return Ok(if within(a)? {
            Overlap::Partial
        } else {
            Overlap::Exact
        });
    }
    let ((a_low, a_high), (b_low, b_high)) = (extent(a), extent(b));
    if a_high <= b_low || b_high <= a_low {
        return Ok(Overlap::None);
    }
    // The rows interleave, as those of two halves of one image do.
    let (a_starts, b_starts) = (sorted_starts(a)?, sorted_starts(b)?);
    let (mut i, mut j) = (0, 0);
    while let (Some(&a_start), Some(&b_start)) = (a_starts.get(i), b_starts.get(j)) {
        if a_start + row_bytes(a) <= b_start {
            i += 1;
        } else if b_start + row_bytes(b) <= a_start {
            j += 1;
        } else {
            return Ok(Overlap::Partial);
        }
    }
    Ok(Overlap::None)
}

/// Whether two rows of one area share memory.
pub(super) fn within(area: Area) -> Result<bool> {
    let apart = |low: &usize, high: &usize| low + row_bytes(area) <= *high;
    let evenly_laid = starts(area).is_sorted_by(apart) || starts(area).rev().is_sorted_by(apart);
    Ok(!evenly_laid && !sorted_starts(area)?.is_sorted_by(apart))
}

fn row_bytes(area: Area) -> usize {
    area.width * area.depth.bytes()
}

fn starts(area: Area<'_>) -> impl DoubleEndedIterator<Item = usize> {
    let offset = area.left * area.depth.bytes();
    area.rows
        .iter()
        .map(move |row| row.addr().wrapping_add(offset))
}

fn sorted_starts(area: Area) -> Result<Vec<usize>> {
    let mut sorted = try_with_capacity(area.rows.len())?;
    sorted.extend(starts(area));
    sorted.sort_unstable();
    Ok(sorted)
}

/// The lowest address, and the one past the highest.
fn extent(area: Area) -> (usize, usize) {
    let (low, high) = starts(area).fold((usize::MAX, 0), |(low, high), start| {
        (low.min(start), high.max(start))
    });
    (low, high + row_bytes(area))
}
