//! Where tiles lie in an image.

use std::ops::Range;

use crate::simulator::{Result, refuse};

/// A tile's columns or its rows, in image coordinates.
#[derive(Clone)]
pub(super) struct TileExtent {
    /// What is loaded.
    pub(super) held: Range<usize>,
    /// What is stored and measured. Each pixel is owned by one tile.
    pub(super) owned: Range<usize>,
}

impl TileExtent {
    pub(super) fn whole(length: usize) -> Self {
        Self {
            held: 0..length,
            owned: 0..length,
        }
    }

    /// The owned part of the first `limit` columns or rows, counted from the tile's corner.
    pub(super) fn owned_within(&self, limit: usize) -> Range<usize> {
        self.owned.start - self.held.start..limit.min(self.owned.end - self.held.start)
    }
}

pub(super) struct TerapixTile<'a> {
    pub(super) columns: &'a TileExtent,
    pub(super) rows: &'a TileExtent,
}

/// Tiles of `size` along `length` pixels. They step by their size less their margins, and a side
/// on the image's edge loses nothing.
pub(super) fn extents(length: usize, size: usize, margins: [i32; 2]) -> Result<Vec<TileExtent>> {
    let [Ok(before), Ok(after)] = margins.map(usize::try_from) else {
        refuse!("a margin is negative");
    };
    if size < length && size <= before + after {
        refuse!("margins of {before} and {after} leave nothing of an imagelet of {size}");
    }
    let mut extents = Vec::new();
    let (mut start, mut done) = (0, 0);
    while start + size < length {
        let end = start + size;
        extents.push(TileExtent {
            held: start..end,
            owned: done..end - after,
        });
        (start, done) = (end - after - before, end - after);
    }
    extents.push(TileExtent {
        held: start..length,
        owned: done..length,
    });
    Ok(extents)
}
