//! The rule of reconstruction on one block.

use super::Job;
use crate::kernels::{Connexity, Extreme};
use crate::pixel::Pixel;
use crate::simd::{Differences, Lanes, MAX_LANES};

/// A row of the marker, and what its blocks depend on.
///
/// Pixels are XORed on loading so that values spread upwards in unsigned order whatever the
/// operation and depth. Zero then stands for what is outside the image, and spreads nothing.
pub(super) struct Rows<'a, T: Pixel, L: Lanes<T>> {
    lanes: L,
    /// The pixel value that loads as zero.
    neutral: T,
    marker: &'a mut [T],
    /// Empty outside the image.
    above_and_below: [&'a [T]; 2],
    mask: &'a [T],
    /// Whether a pixel touches those diagonally to its left, and to its right.
    diagonals: [bool; 2],
}

impl<'a, T: Pixel, L: Lanes<T>> Rows<'a, T, L> {
    #[inline(always)]
    pub(super) fn new(lanes: L, job: &'a mut Job<T>, y: usize) -> Self {
        let neutral = match job.which {
            Extreme::Least => T::MAX,
            Extreme::Greatest => T::MIN,
        };
        let diagonals = match job.connexity {
            Connexity::Four => [false, false],
            Connexity::Six => [y % 2 == 1, y.is_multiple_of(2)],
            Connexity::Eight => [true, true],
        };
        let (marker, [above, below]) = job.marker.row_with_neighbours(y);
        let above_and_below = [above.unwrap_or_default(), below.unwrap_or_default()];
        Self {
            lanes,
            neutral,
            marker,
            above_and_below,
            mask: job.mask.row(y),
            diagonals,
        }
    }

    /// Applies the rule to the block that starts at `x` until it is stable. Returns what changed.
    #[inline(always)]
    pub(super) fn relax(&mut self, x: usize) -> Differences {
        let lanes = self.lanes;
        let [above, below] = self.above_and_below;
        let (above, below) = (self.load_three(above, x), self.load_three(below, x));
        let own = self.load_three(self.marker, x);
        let (old, mask) = (own[1], self.load(self.mask, x));
        let columns = [
            lanes.max(own[0], lanes.max(above[0], below[0])),
            lanes.max(own[1], lanes.max(above[1], below[1])),
            lanes.max(own[2], lanes.max(above[2], below[2])),
        ];
        let left = if self.diagonals[0] { columns } else { own };
        let right = if self.diagonals[1] { columns } else { own };
        let sideways = lanes.max(
            lanes.window(left[0], left[1], L::COUNT - 1),
            lanes.window(right[1], right[2], 1),
        );
        let raised = lanes.max(old, lanes.min(mask, lanes.max(columns[1], sideways)));
        if !lanes.differences(old, raised).any {
            return Differences::default();
        }
        let new = lanes.max(
            self.scan::<true>(raised, mask),
            self.scan::<false>(raised, mask),
        );
        self.store(new, x);
        lanes.differences(old, new)
    }

    /// Carries values across the block in one direction, doubling the distance at each step.
    #[inline(always)]
    fn scan<const RIGHTWARDS: bool>(&self, values: L::Vector, mask: L::Vector) -> L::Vector {
        let state = self.scan_step::<RIGHTWARDS>((values, mask), 1);
        let state = self.scan_step::<RIGHTWARDS>(state, 2);
        let state = self.scan_step::<RIGHTWARDS>(state, 4);
        let state = self.scan_step::<RIGHTWARDS>(state, 8);
        let state = self.scan_step::<RIGHTWARDS>(state, 16);
        self.scan_step::<RIGHTWARDS>(state, 32).0
    }

    /// `passage` is the lowest mask value over the last `distance` pixels.
    #[inline(always)]
    fn scan_step<const RIGHTWARDS: bool>(
        &self,
        (values, passage): (L::Vector, L::Vector),
        distance: usize,
    ) -> (L::Vector, L::Vector) {
        if distance >= L::COUNT {
            return (values, passage);
        }
        let lanes = self.lanes;
        let arriving = lanes.min(passage, self.shift::<RIGHTWARDS>(values, distance));
        (
            lanes.max(values, arriving),
            lanes.min(passage, self.shift::<RIGHTWARDS>(passage, distance)),
        )
    }

    #[inline(always)]
    fn shift<const RIGHTWARDS: bool>(&self, vector: L::Vector, distance: usize) -> L::Vector {
        let zero = self.lanes.splat(T::ZERO);
        if RIGHTWARDS {
            self.lanes.window(zero, vector, L::COUNT - distance)
        } else {
            self.lanes.window(vector, zero, distance)
        }
    }

    /// The block at `x`, between those on either side.
    #[inline(always)]
    fn load_three(&self, row: &[T], x: usize) -> [L::Vector; 3] {
        let (before, after) = (x.wrapping_sub(L::COUNT), x.wrapping_add(L::COUNT));
        match row.get(before..before.wrapping_add(3 * L::COUNT)) {
            // The same loads, which the compiler now sees are of whole blocks.
            Some(row) => [
                self.load(row, 0),
                self.load(row, L::COUNT),
                self.load(row, 2 * L::COUNT),
            ],
            None => [
                self.load(row, before),
                self.load(row, x),
                self.load(row, after),
            ],
        }
    }

    #[inline(always)]
    fn load(&self, row: &[T], x: usize) -> L::Vector {
        let neutral = self.lanes.splat(self.neutral);
        let vector = match row.get(x..).unwrap_or_default() {
            pixels if pixels.len() >= L::COUNT => self.lanes.load(pixels),
            [] => neutral,
            pixels => self.lanes.load(&padded(pixels, self.neutral)),
        };
        self.lanes.xor(vector, neutral)
    }

    #[inline(always)]
    fn store(&mut self, vector: L::Vector, x: usize) {
        let vector = self.lanes.xor(vector, self.lanes.splat(self.neutral));
        let pixels = &mut self.marker[x..];
        if pixels.len() >= L::COUNT {
            self.lanes.store(vector, pixels);
        } else {
            let mut whole = [T::ZERO; MAX_LANES];
            self.lanes.store(vector, &mut whole);
            pixels.copy_from_slice(&whole[..pixels.len()]);
        }
    }
}

#[cold]
fn padded<T: Copy>(pixels: &[T], filler: T) -> [T; MAX_LANES] {
    let mut whole = [filler; MAX_LANES];
    whole[..pixels.len()].copy_from_slice(pixels);
    whole
}
