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
    above_and_below: [Option<&'a [T]>; 2],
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
        let (marker, above_and_below) = job.marker.row_with_neighbours(y);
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
        let inner = x >= L::COUNT && x.wrapping_add(2 * L::COUNT) <= self.marker.len();
        if inner {
            self.relax_block::<true>(x)
        } else {
            self.relax_block::<false>(x)
        }
    }

    /// `INNER` promises a whole block on either side.
    #[inline(always)]
    fn relax_block<const INNER: bool>(&mut self, x: usize) -> Differences {
        let lanes = self.lanes;
        let old = self.load::<INNER>(self.marker, x);
        let vertical = self.vertical::<INNER>(x, old);
        let left = self.beside::<INNER>(x.wrapping_sub(L::COUNT), self.diagonals[0]);
        let right = self.beside::<INNER>(x.wrapping_add(L::COUNT), self.diagonals[1]);
        let [to_left, to_right] = self
            .diagonals
            .map(|diagonal| if diagonal { vertical } else { old });
        let sideways = lanes.max(
            lanes.window(left, to_left, L::COUNT - 1),
            lanes.window(to_right, right, 1),
        );
        let mask = self.load::<INNER>(self.mask, x);
        let raised = lanes.max(old, lanes.min(mask, lanes.max(vertical, sideways)));
        if !lanes.differences(old, raised).any {
            return Differences::default();
        }
        let new = lanes.max(
            self.scan::<true>(raised, mask),
            self.scan::<false>(raised, mask),
        );
        self.store::<INNER>(new, x);
        lanes.differences(old, new)
    }

    /// The greatest of `own` and the blocks above and below `x`.
    #[inline(always)]
    fn vertical<const INNER: bool>(&self, x: usize, own: L::Vector) -> L::Vector {
        let [above, below] = self.above_and_below;
        let above = self.load::<INNER>(above.unwrap_or(self.marker), x);
        let below = self.load::<INNER>(below.unwrap_or(self.marker), x);
        self.lanes.max(own, self.lanes.max(above, below))
    }

    /// What the column of blocks at `x` offers to the block beside it.
    #[inline(always)]
    fn beside<const INNER: bool>(&self, x: usize, diagonal: bool) -> L::Vector {
        let own = self.load::<INNER>(self.marker, x);
        if diagonal {
            self.vertical::<INNER>(x, own)
        } else {
            own
        }
    }

    /// Carries values across the block in one direction, doubling the distance at each step.
    #[inline(always)]
    fn scan<const RIGHTWARDS: bool>(&self, values: L::Vector, mask: L::Vector) -> L::Vector {
        let state = self.scan_step::<RIGHTWARDS>((values, mask), 1);
        let state = self.scan_step::<RIGHTWARDS>(state, 2);
        let state = self.scan_step::<RIGHTWARDS>(state, 4);
        let state = self.scan_step::<RIGHTWARDS>(state, 8);
        self.scan_step::<RIGHTWARDS>(state, 16).0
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

    #[inline(always)]
    fn load<const INNER: bool>(&self, row: &[T], x: usize) -> L::Vector {
        let pixels = if INNER {
            &row[x..]
        } else {
            row.get(x..).unwrap_or_default()
        };
        let vector = if INNER || pixels.len() >= L::COUNT {
            self.lanes.load(pixels)
        } else if pixels.is_empty() {
            self.lanes.splat(self.neutral)
        } else {
            self.lanes.load(&padded(pixels, self.neutral))
        };
        self.lanes.xor(vector, self.lanes.splat(self.neutral))
    }

    #[inline(always)]
    fn store<const INNER: bool>(&mut self, vector: L::Vector, x: usize) {
        let vector = self.lanes.xor(vector, self.lanes.splat(self.neutral));
        let pixels = &mut self.marker[x..];
        if INNER || pixels.len() >= L::COUNT {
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
