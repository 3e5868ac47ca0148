//! Convolution, divided by the sum of the weights that fall inside the image.

use super::rows::{RowWindow, each_window, map_row};
use crate::error::{Result, try_filled, try_with_capacity};
use crate::pixel::{Accumulator, Pixel};
use crate::simd::update_row;
use crate::view::{KernelInput, PlaneViewMut};

/// The longest side of a kernel. It keeps every sum within 64 bits.
pub(crate) const MAX_SIDE: usize = 63;

/// The weights that are not zero, row by row.
pub(crate) struct Weights {
    taps: Vec<WeightedTap>,
    reach_x: usize,
    reach_y: usize,
}

#[derive(Clone, Copy)]
struct WeightedTap {
    /// From the kernel's left edge.
    column: usize,
    dy: isize,
    weight: i64,
}

impl Weights {
    /// `entries` is rows of `width`. Both sides are odd and at most [`MAX_SIDE`].
    pub(crate) fn new(entries: &[i32], width: usize) -> Result<Self> {
        let reach_y = entries.len() / width / 2;
        let mut taps = try_with_capacity(entries.len())?;
        let used = entries
            .iter()
            .enumerate()
            .filter(|(_, weight)| **weight != 0);
        taps.extend(used.map(|(index, &weight)| WeightedTap {
            column: index % width,
            dy: (index / width) as isize - reach_y as isize,
            weight: weight.into(),
        }));
        Ok(Self {
            taps,
            reach_x: width / 2,
            reach_y,
        })
    }

    /// The taps whose row is inside the image, each with that row.
    fn inside<'a, T>(
        &self,
        window: &RowWindow<'a, T>,
    ) -> impl Iterator<Item = (WeightedTap, &'a [T])> {
        self.taps
            .iter()
            .filter_map(|&tap| Some((tap, window.row(tap.dy)?)))
    }
}

pub(crate) fn convolve<T: Pixel>(
    out: PlaneViewMut<T>,
    input: KernelInput<T>,
    weights: &Weights,
) -> Result {
    // The narrowest type that holds every sum has the most lanes.
    let gain: i64 = weights.taps.iter().map(|tap| tap.weight.abs()).sum();
    let largest_sum = gain.max(1) * T::MAX.exact().max(-T::MIN.exact());
    if size_of::<T>() == 1 && largest_sum <= i16::MAX.into() {
        convolve_in::<T, i16>(out, input, weights)
    } else if largest_sum <= i32::MAX.into() {
        convolve_in::<T, i32>(out, input, weights)
    } else {
        convolve_in::<T, i64>(out, input, weights)
    }
}

fn convolve_in<T: Pixel, A: Accumulator>(
    out: PlaneViewMut<T>,
    input: KernelInput<T>,
    weights: &Weights,
) -> Result {
    let width = out.width();
    let margin = weights.reach_x.min(width);
    let interior = margin..(width - margin).max(margin);
    let mut sums = try_filled(A::ZERO, interior.len())?;
    each_window(out, input, weights.reach_y, |out, window| {
        for x in (0..interior.start).chain(interior.end..width) {
            out[x] = border_pixel(weights, window, x);
        }
        if !interior.is_empty() {
            let total = sum_interior(&mut sums, weights, window);
            let divide = A::divider(A::wrap(if total == 0 { 1 } else { total }));
            map_row(
                &mut out[interior.clone()],
                [&sums[..]],
                move |[sum]: [A; 1]| divide(sum).narrow(),
            );
        }
    })
}

/// Fills `sums` for the pixels whose taps all have a column, and returns the total weight.
fn sum_interior<T: Pixel, A: Accumulator>(
    sums: &mut [A],
    weights: &Weights,
    window: &RowWindow<T>,
) -> i64 {
    sums.fill(A::ZERO);
    let mut total = 0;
    let mut taps = weights.inside(window).map(|(tap, row)| {
        total += tap.weight;
        (A::wrap(tap.weight), &row[tap.column..])
    });
    while let Some(first) = taps.next() {
        let mut next = || taps.next().unwrap_or((A::ZERO, first.1));
        add_three_taps(sums, [first, next(), next()]);
    }
    drop(taps);
    total
}

/// Three at a time, since loading and storing the sums costs as much as a tap.
fn add_three_taps<T: Pixel, A: Accumulator>(
    sums: &mut [A],
    [(u, a), (v, b), (w, c)]: [(A, &[T]); 3],
) {
    update_row(sums, [a, b, c], move |sum, [a, b, c]| {
        sum.wrapping_add(u.wrapping_mul(a.cast()))
            .wrapping_add(v.wrapping_mul(b.cast()))
            .wrapping_add(w.wrapping_mul(c.cast()))
    });
}

fn border_pixel<T: Pixel>(weights: &Weights, window: &RowWindow<T>, x: usize) -> T {
    let (mut sum, mut total) = (0, 0);
    for (tap, row) in weights.inside(window) {
        if let Some(pixel) = row.get((x + tap.column).wrapping_sub(weights.reach_x)) {
            sum += tap.weight * pixel.exact();
            total += tap.weight;
        }
    }
    T::saturate(if total == 0 { sum } else { sum / total })
}
