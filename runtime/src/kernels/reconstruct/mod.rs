//! Geodesic reconstruction.
//!
//! By dilation, it applies `marker = max(marker, min(mask, neighbour))` until nothing changes,
//! then bounds the marker by the mask. The rule never lowers a pixel, so every order of applying
//! it reaches the same result; and a pixel that starts above the mask lends its full value to
//! its neighbours, as the first step of the definition has it. Erosion is the same on
//! complemented pixels.
//!
//! The rule is applied to one vector of pixels, a *block*, at a time. Sweeps go down and up the
//! image in turn, and after the first they visit only blocks next to one that changed.

mod block;
mod queue;
#[cfg(test)]
mod tests;

use std::cell::Cell;

use super::{Connexity, Extreme};
use crate::pixel::Pixel;
use crate::process::per_thread;
use crate::simd::{Baseline, Lanes, update_row};
use crate::view::{View, ViewMut};
use block::Rows;
use queue::Queue;

/// Never fails: without memory for a queue, it sweeps the whole image each time.
pub(crate) fn reconstruct<T: Pixel>(
    which: Extreme,
    marker: ViewMut<T>,
    mask: View<T>,
    connexity: Connexity,
) {
    #[derive(Default)]
    struct Memory(Cell<Vec<u64>>);

    // A thread's values are gone while it exits, when C destructors may still call this.
    let mut memory = per_thread::with(|Memory(kept)| kept.take()).unwrap_or_default();
    let mut job = Job {
        which,
        marker,
        mask,
        connexity,
    };
    match which {
        Extreme::Least => job.run(T::min, T::max, &mut memory),
        Extreme::Greatest => job.run(T::max, T::min, &mut memory),
    }
    per_thread::with(|Memory(kept)| kept.set(memory));
}

/// The blocks in a *segment*: a part of a row whose blocks are the bits of one word.
const SEGMENT: usize = u64::BITS as usize;

struct Job<'a, 'b, T> {
    which: Extreme,
    marker: ViewMut<'a, T>,
    mask: View<'b, T>,
    connexity: Connexity,
}

/// The blocks of a segment that changed: anywhere, in their first pixel, and in their last.
#[derive(Clone, Copy, Default)]
struct Changes {
    any: u64,
    first: u64,
    last: u64,
}

impl<T: Pixel> Job<'_, '_, T> {
    fn run(
        &mut self,
        spread: impl Fn(T, T) -> T + Copy,
        bound: impl Fn(T, T) -> T + Copy,
        memory: &mut Vec<u64>,
    ) {
        self.head_start(spread, bound);
        self.spread_with_best_lanes(memory);
        self.bound_by(bound);
    }

    /// Applies the rule to the previous row alone, down and up the image. That has no branch and no
    /// chain along the row, and leaves far fewer blocks that change.
    fn head_start(&mut self, spread: impl Fn(T, T) -> T + Copy, bound: impl Fn(T, T) -> T + Copy) {
        const SWEEPS: usize = 4;
        // Whole vectors that have a pixel on either side.
        const START: usize = 32;
        let end = (self.marker.width() - 1) / START * START;
        if end <= START {
            return;
        }
        let reach = usize::from(self.connexity == Connexity::Eight);
        let height = self.marker.height();
        for upwards in (0..SWEEPS).map(|sweep| sweep % 2 == 1) {
            for step in 0..height {
                let y = if upwards { height - 1 - step } else { step };
                let (row, near) = self.marker.row_with_neighbours(y);
                let Some(near) = near[usize::from(upwards)] else {
                    continue;
                };
                let [left, own, right] = [START - reach, START, START + reach].map(|x| &near[x..]);
                update_row(
                    &mut row[START..end],
                    [left, own, right, &self.mask.row(y)[START..]],
                    move |pixel, [a, b, c, limit]| {
                        spread(pixel, bound(limit, spread(spread(a, b), c)))
                    },
                );
            }
        }
    }

    fn spread_with_best_lanes(&mut self, memory: &mut Vec<u64>) {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx512) = crate::simd::Avx512::detect() {
            return self.spread(avx512, Some(memory));
        } else if let Some(avx2) = crate::simd::Avx2::detect() {
            return self.spread(avx2, Some(memory));
        }
        self.spread(Baseline, Some(memory));
    }

    fn spread<L: Lanes<T>>(&mut self, lanes: L, memory: Option<&mut Vec<u64>>) {
        let per_row = self.marker.width().div_ceil(L::COUNT * SEGMENT);
        let segments = per_row * self.marker.height();
        match memory.and_then(|memory| Queue::full(memory, segments)) {
            Some(queue) => self.spread_queued(lanes, queue, per_row),
            None => {
                while self.sweep(lanes, 0..segments, per_row)
                    && self.sweep(lanes, (0..segments).rev(), per_row)
                {}
            }
        }
    }

    /// Returns whether anything changed.
    fn sweep(
        &mut self,
        lanes: impl Lanes<T>,
        segments: impl Iterator<Item = usize>,
        per_row: usize,
    ) -> bool {
        segments.fold(false, |changed, segment| {
            changed
                | (self
                    .settle(lanes, segment / per_row, segment % per_row, u64::MAX)
                    .any
                    != 0)
        })
    }

    fn spread_queued(&mut self, lanes: impl Lanes<T>, mut queue: Queue, per_row: usize) {
        let height = self.marker.height();
        while let Some((segment, blocks)) = queue.pop() {
            let (y, column) = (segment / per_row, segment % per_row);
            let Changes { any, first, last } = self.settle(lanes, y, column, blocks);
            if any == 0 {
                continue;
            }
            for near_y in y.saturating_sub(1)..height.min(y + 2) {
                let near = near_y * per_row + column;
                if near_y != y {
                    queue.push(near, any | first >> 1 | last << 1);
                }
                if first & 1 != 0 && column > 0 {
                    queue.push(near - 1, 1 << (SEGMENT - 1));
                }
                if last >> (SEGMENT - 1) != 0 && column + 1 < per_row {
                    queue.push(near + 1, 1);
                }
            }
        }
    }

    /// Applies the rule to `blocks` of one segment, and follows changes along that segment.
    fn settle<L: Lanes<T>>(&mut self, lanes: L, y: usize, column: usize, blocks: u64) -> Changes {
        let start = column * SEGMENT;
        let count = (self.marker.width().div_ceil(L::COUNT) - start).min(SEGMENT);
        let existing = u64::MAX >> (SEGMENT - count);
        lanes.run(
            #[inline(always)]
            || {
                let mut rows = Rows::new(lanes, self, y);
                let mut changes = Changes::default();
                // Rightwards through `ahead`, then leftwards through `behind`.
                let (mut ahead, mut behind) = (blocks & existing, 0_u64);
                while ahead | behind != 0 {
                    let rightwards = ahead != 0;
                    let index = if rightwards {
                        ahead.trailing_zeros()
                    } else {
                        behind.ilog2()
                    };
                    let bit = 1 << index;
                    ahead &= !bit;
                    behind &= !bit;
                    let changed = rows.relax((start + index as usize) * L::COUNT);
                    if changed.any {
                        let (first, last) = (
                            u64::from(changed.first) << index,
                            u64::from(changed.last) << index,
                        );
                        changes.any |= bit;
                        changes.first |= first;
                        changes.last |= last;
                        behind |= first >> 1;
                        if rightwards {
                            ahead |= last << 1 & existing;
                        }
                    }
                }
                changes
            },
        )
    }

    fn bound_by(&mut self, pick: impl Fn(T, T) -> T + Copy) {
        for (y, mask) in self.mask.rows().enumerate() {
            update_row(self.marker.row(y), [mask], move |pixel, [limit]| {
                pick(pixel, limit)
            });
        }
    }
}
