//! Convolution, divided by the sum of the weights that fall inside the image.
//!
//! A kernel with large areas of one weight, such as a box or a disc, is applied by its *corners*: its
//! differences along both axes, of which a box has four. Running sums down and across undo those.

use std::ops::Range;

use super::rows::map_row;
use crate::error::{Result, try_filled, try_with_capacity};
use crate::pixel::{Accumulator, Pixel};
use crate::simd::update_row;
use crate::view::{KernelInput, PlaneViewMut};

/// The longest side of a kernel. It keeps every sum within 64 bits.
pub(crate) const MAX_SIDE: usize = 63;

/// The running sum across a row is scalar, and takes as long as this many taps.
const RUNNING_SUM_TAPS: usize = 12;

pub(crate) struct Weights {
    /// The weights that are not zero.
    taps: Vec<WeightedTap>,
    /// The corners, if applying them is cheaper.
    corners: Option<Vec<WeightedTap>>,
    width: usize,
    height: usize,
}

/// The kernel's first row and column are 1, since corners start one before them.
#[derive(Clone, Copy)]
struct WeightedTap {
    column: usize,
    row: usize,
    weight: i64,
}

impl Weights {
    /// `entries` is rows of `width`. Both sides are odd and at most [`MAX_SIDE`].
    pub(crate) fn new(entries: &[i32], width: usize) -> Result<Self> {
        let height = entries.len() / width;
        let entry = |column: usize, row: usize| {
            let is_inside = (1..=width).contains(&column) && (1..=height).contains(&row);
            match is_inside {
                true => i64::from(entries[(row - 1) * width + column - 1]),
                false => 0,
            }
        };
        let taps = nonzero_taps(width, height, entry)?;
        let corners = (taps.len() > RUNNING_SUM_TAPS).then(|| {
            nonzero_taps(width, height, |x, y| {
                entry(x, y) - entry(x + 1, y) - entry(x, y + 1) + entry(x + 1, y + 1)
            })
        });
        let corners = corners.transpose()?;
        Ok(Self {
            corners: corners.filter(|corners| corners.len() + RUNNING_SUM_TAPS < taps.len()),
            taps,
            width,
            height,
        })
    }

    /// Entry `n` is the weight of the first `n` columns, within some rows.
    fn running_totals(&self, rows: &Range<usize>) -> [i64; MAX_SIDE + 1] {
        let mut totals = [0; MAX_SIDE + 1];
        for tap in self.taps.iter().filter(|tap| rows.contains(&tap.row)) {
            totals[tap.column] += tap.weight;
        }
        for column in 1..=self.width {
            totals[column] += totals[column - 1];
        }
        totals
    }
}

fn nonzero_taps(
    width: usize,
    height: usize,
    weight: impl Fn(usize, usize) -> i64,
) -> Result<Vec<WeightedTap>> {
    let mut taps = try_with_capacity((width + 1) * (height + 1))?;
    for row in 0..=height {
        let all = (0..=width).map(|column| WeightedTap {
            column,
            row,
            weight: weight(column, row),
        });
        taps.extend(all.filter(|tap| tap.weight != 0));
    }
    Ok(taps)
}

pub(crate) fn convolve<T: Pixel>(
    out: PlaneViewMut<T>,
    input: KernelInput<T>,
    weights: &Weights,
) -> Result {
    // The narrowest type that holds every sum has the most lanes. Sums of corners may wrap on the way.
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

/// The kernel enters from above and from the left, and a *step* is the row of the image under its last row.
fn convolve_in<T: Pixel, A: Accumulator>(
    mut out: PlaneViewMut<T>,
    input: KernelInput<T>,
    weights: &Weights,
) -> Result {
    let (width, height) = (out.width(), out.height());
    let (reach_x, reach_y) = (weights.width / 2, weights.height / 2);
    // The latest rows of the input, between zeros, so that no tap needs a test.
    let pitch = weights.width + width + reach_x;
    let slots = (weights.height + 1).min(height).next_power_of_two();
    let mut ring = try_filled(T::ZERO, slots.saturating_mul(pitch))?;
    let start_of = |y: usize| (y & (slots - 1)) * pitch;
    let mut sums = try_filled(A::ZERO, reach_x + width)?;
    let mut columns = try_filled(A::ZERO, weights.corners.as_ref().map_or(0, |_| sums.len()))?;
    let (mut totalled, mut totals) = (0..0, [0; MAX_SIDE + 1]);

    for step in 0..height + reach_y {
        if step < height {
            let row = match input {
                KernelInput::Separate(view) => view.row(step),
                KernelInput::InPlace => out.row(step),
            };
            ring[start_of(step) + weights.width..][..width].copy_from_slice(row);
        }
        // The kernel's rows that are over the image.
        let inside = weights.height.saturating_sub(step)
            ..(weights.height + height - step).min(weights.height + 1);
        let term = |tap: &WeightedTap, skipped: usize| {
            inside.contains(&tap.row).then(|| {
                let start = start_of(step + tap.row - weights.height) + tap.column + skipped;
                (A::wrap(tap.weight), &ring[start..])
            })
        };
        if let Some(corners) = &weights.corners {
            add_taps(&mut columns, corners.iter().filter_map(|tap| term(tap, 0)));
        }
        let Some(y) = step.checked_sub(reach_y) else {
            continue;
        };
        let sums = if weights.corners.is_some() {
            let mut running = A::ZERO;
            for (sum, &column) in sums.iter_mut().zip(&columns) {
                running = running.wrapping_add(column);
                *sum = running;
            }
            &sums[reach_x..]
        } else {
            let terms = weights.taps.iter().filter_map(|tap| term(tap, reach_x));
            sum_taps(&mut sums[..width], terms);
            &sums[..width]
        };
        if inside != totalled {
            (totals, totalled) = (weights.running_totals(&inside), inside);
        }
        divide(out.row(y), sums, &totals[..=weights.width]);
    }
    Ok(())
}

/// The weights and the pixels of three taps, since loading and storing the sums costs as much as one.
#[inline(always)]
fn next_three<P: Copy, A: Accumulator>(
    taps: &mut impl Iterator<Item = (A, P)>,
) -> Option<([A; 3], [P; 3])> {
    let (u, a) = taps.next()?;
    let (v, b) = taps.next().unwrap_or((A::ZERO, a));
    let (w, c) = taps.next().unwrap_or((A::ZERO, a));
    Some(([u, v, w], [a, b, c]))
}

#[inline(always)]
fn weigh<T: Pixel, A: Accumulator>([u, v, w]: [A; 3], [a, b, c]: [T; 3]) -> A {
    u.wrapping_mul(a.cast())
        .wrapping_add(v.wrapping_mul(b.cast()))
        .wrapping_add(w.wrapping_mul(c.cast()))
}

fn sum_taps<'a, T: Pixel, A: Accumulator>(
    sums: &mut [A],
    mut taps: impl Iterator<Item = (A, &'a [T])>,
) {
    match next_three(&mut taps) {
        Some((weights, rows)) => map_row(sums, rows, move |pixels| weigh(weights, pixels)),
        None => sums.fill(A::ZERO),
    }
    add_taps(sums, taps);
}

fn add_taps<'a, T: Pixel, A: Accumulator>(
    sums: &mut [A],
    mut taps: impl Iterator<Item = (A, &'a [T])>,
) {
    while let Some((weights, rows)) = next_three(&mut taps) {
        update_row(sums, rows, move |sum, pixels| {
            sum.wrapping_add(weigh(weights, pixels))
        });
    }
}

/// Divides each sum by the weight of the columns that are over the image there.
fn divide<T: Pixel, A: Accumulator>(out: &mut [T], sums: &[A], running_totals: &[i64]) {
    let (width, side) = (out.len(), running_totals.len() - 1);
    let reach = side / 2;
    let total_at = |x: usize| {
        let (first, end) = (reach.saturating_sub(x), side.min(reach + width - x));
        match running_totals[end] - running_totals[first] {
            0 => 1,
            total => total,
        }
    };
    let margin = reach.min(width);
    let interior = margin..(width - margin).max(margin);
    for x in (0..interior.start).chain(interior.end..width) {
        out[x] = T::saturate(sums[x].exact() / total_at(x));
    }
    if !interior.is_empty() {
        let divide = A::divider(A::wrap(total_at(margin)));
        map_row(
            &mut out[interior.clone()],
            [&sums[interior]],
            move |[sum]: [A; 1]| divide(sum).narrow(),
        );
    }
}
