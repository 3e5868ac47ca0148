//! Accumulators. Each PE has its own, in cells that hold a pixel or half of a 32-bit number.

use std::ops::Range;

use super::tiling::TerapixTile;
use crate::area::Area;
use crate::ops::Extreme;

#[derive(Clone, Copy)]
pub(crate) enum TerapixReduction {
    Extreme(Extreme),
    /// The value, then x and y.
    Located(Extreme),
    Volume,
}

/// A value, x and y.
type ReductionValue = [i32; 3];

impl TerapixReduction {
    /// How many cells each number of an accumulator takes.
    fn layout(self) -> &'static [usize] {
        match self {
            Self::Extreme(_) => &[1],
            Self::Located(_) => &[1, 2, 2],
            Self::Volume => &[2],
        }
    }

    pub(super) fn cells(self) -> i32 {
        self.layout().iter().sum::<usize>() as i32
    }

    /// Ties go to the first pixel in raster order.
    fn merge(self, a: ReductionValue, b: ReductionValue) -> ReductionValue {
        let rank = |[value, x, y]: ReductionValue| match self {
            Self::Extreme(Extreme::Greatest) | Self::Located(Extreme::Greatest) => (-value, y, x),
            _ => (value, y, x),
        };
        match self {
            Self::Volume => [a[0].wrapping_add(b[0]), 0, 0],
            _ if rank(b) < rank(a) => b,
            _ => a,
        }
    }

    fn load(self, cells: Area, pes: Range<usize>) -> Vec<ReductionValue> {
        let load = |pe: usize| {
            let (mut found, mut address) = ([0; 3], 0);
            for (number, &length) in found.iter_mut().zip(self.layout()) {
                let (low, high) = (cells.get(pe, address), cells.get(pe, address + length - 1));
                *number = match length {
                    1 => low.into(),
                    _ => i32::from(high) << 16 | i32::from(low.cast_unsigned()),
                };
                address += length;
            }
            found
        };
        pes.map(load).collect()
    }

    fn store(self, cells: Area, pe: usize, found: ReductionValue) {
        let mut address = 0;
        for (number, &length) in found.into_iter().zip(self.layout()) {
            for half in 0..length {
                cells.set(pe, address + half, (number >> (16 * half)) as i16);
            }
            address += length;
        }
    }

    /// Accumulates the pixels of `imagelet` that `tile` owns.
    pub(super) fn accumulate(self, accumulators: Area, imagelet: Area, tile: &TerapixTile) {
        let (width, height) = imagelet.size();
        let pes = tile.columns.owned_within(width);
        let mut all = self.load(accumulators, pes.clone());
        for row in tile.rows.owned_within(height) {
            let y = (tile.rows.held.start + row) as i32;
            for (found, pe) in all.iter_mut().zip(pes.clone()) {
                let x = (tile.columns.held.start + pe) as i32;
                *found = self.merge(*found, [imagelet.get(pe, row).into(), x, y]);
            }
        }
        for (found, pe) in all.into_iter().zip(pes) {
            self.store(accumulators, pe, found);
        }
    }

    /// The result over all the PEs of `accumulators`.
    pub(super) fn combine(self, accumulators: Area) -> Vec<i32> {
        let all = self.load(accumulators, 0..accumulators.size().0);
        let found = all.into_iter().reduce(|a, b| self.merge(a, b));
        found.unwrap_or_default()[..self.layout().len()].to_vec()
    }
}
