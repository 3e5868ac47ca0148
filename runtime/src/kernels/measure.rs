//! Measures of a whole image.

use super::Extreme;
use crate::pixel::{Integer, Pixel};
use crate::simd::vectorised;
use crate::view::{PlaneView, PlaneViewMut};

/// A least or greatest value, and the first pixel that has it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extremum {
    pub(crate) value: i32,
    pub(crate) x: usize,
    pub(crate) y: usize,
}

pub(crate) fn extremum<T: Pixel>(which: Extreme, image: PlaneView<T>) -> Extremum {
    match which {
        Extreme::Least => extremum_by(image, T::min),
        Extreme::Greatest => extremum_by(image, T::max),
    }
}

fn extremum_by<T: Pixel>(image: PlaneView<T>, pick: impl Fn(T, T) -> T + Copy) -> Extremum {
    let (mut best, mut best_y) = (image.row(0)[0], 0);
    for (y, row) in image.rows().enumerate() {
        let so_far = vectorised!(row.iter().copied().fold(best, pick));
        if so_far != best {
            (best, best_y) = (so_far, y);
        }
    }
    let x = image.row(best_y).iter().position(|&pixel| pixel == best);
    Extremum {
        value: best.into(),
        x: x.unwrap_or(0),
        y: best_y,
    }
}

/// The sum of the pixels.
pub(crate) fn volume<T: Pixel>(image: PlaneView<T>) -> i64 {
    sum_over(image, image, |a, _| a)
}

pub(crate) fn count_nonzero<T: Pixel>(image: PlaneView<T>) -> u64 {
    sum_over(image, image, |a, _| T::wrap(i64::from(a != T::ZERO))).cast_unsigned()
}

/// The sum of the saturated absolute differences.
pub(crate) fn absolute_difference<T: Pixel>(a: PlaneView<T>, b: PlaneView<T>) -> i64 {
    sum_over(a, b, T::distance)
}

fn sum_over<T: Pixel>(a: PlaneView<T>, b: PlaneView<T>, term: impl Fn(T, T) -> T + Copy) -> i64 {
    /// This many pixels sum within `T::Wide`, which has more lanes than the total's type.
    const RUN: usize = 128;

    #[inline(always)]
    fn sum_run<T: Pixel>(a: &[T], b: &[T], term: impl Fn(T, T) -> T) -> i64 {
        let mut sum = T::Wide::ZERO;
        for (&a, &b) in a.iter().zip(b) {
            sum = sum.wrapping_add(term(a, b).cast());
        }
        sum.cast::<i32>().into()
    }

    vectorised!({
        let mut total = 0_i64;
        for y in 0..a.height() {
            let (a_runs, a_rest) = a.row(y).as_chunks::<RUN>();
            let (b_runs, b_rest) = b.row(y).as_chunks::<RUN>();
            for (a, b) in a_runs.iter().zip(b_runs) {
                total = total.wrapping_add(sum_run(a, b, term));
            }
            total = total.wrapping_add(sum_run(a_rest, b_rest, term));
        }
        total
    })
}

/// Sets pixel `x`, `y` of `out` to the mean absolute difference between `pattern` and the part of
/// `reference` whose corner is there.
pub(crate) fn correlate<T: Pixel>(
    mut out: PlaneViewMut<T>,
    pattern: PlaneView<T>,
    reference: PlaneView<T>,
) {
    let (width, height) = (pattern.width(), pattern.height());
    for y in 0..out.height() {
        for (x, mean) in out.row(y).iter_mut().enumerate() {
            let sum = absolute_difference(pattern, reference.crop(x, y, width, height));
            *mean = T::wrap(i64::from(sum as u32) / (width * height) as i64);
        }
    }
}
