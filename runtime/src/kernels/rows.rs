//! Walks over rows, so that a kernel sees an input apart from its output even when run in place.

use std::ops::Range;

use crate::error::{Result, try_filled};
use crate::pixel::{Integer, Pixel};
use crate::simd::vectorised;
use crate::view::{Input, View, ViewMut};

/// The most pixels that one turn of a compiler's unrolled vector loop handles.
const UNROLLED: usize = 128;

/// Ranges that cover `0..len` in whole turns of a vector loop, if `len` holds one. The second
/// overlaps the first, since computing pixels twice is cheaper than a scalar tail.
#[inline(always)]
fn whole_turns(len: usize) -> [Range<usize>; 2] {
    if len < UNROLLED || len.is_multiple_of(UNROLLED) {
        [0..len, 0..0]
    } else {
        [0..len - len % UNROLLED, len - UNROLLED..len]
    }
}

/// `out[x] = f([inputs[0][x], inputs[1][x], …])`, as a vector loop.
#[inline(always)]
pub(super) fn map_row<T: Copy, S: Integer, const N: usize>(
    out: &mut [T],
    inputs: [&[S]; N],
    f: impl Fn([S; N]) -> T + Copy,
) {
    vectorised!(for part in whole_turns(out.len()) {
        let mut parts = inputs;
        for input in &mut parts {
            *input = &input[part.clone()];
        }
        map_part(&mut out[part], parts, f);
    })
}

/// A function of its own, whose `&mut` tells the compiler that `out` aliases no input.
#[inline(always)]
fn map_part<T, S: Integer, const N: usize>(
    out: &mut [T],
    inputs: [&[S]; N],
    f: impl Fn([S; N]) -> T,
) {
    for x in 0..out.len() {
        let mut values = [S::ZERO; N];
        for i in 0..N {
            values[i] = inputs[i][x];
        }
        out[x] = f(values);
    }
}

/// Sets each pixel of `out` to `f` of the inputs' pixels at the same place.
pub(super) fn map<T: Pixel, S: Pixel, const N: usize>(
    out: ViewMut<T>,
    inputs: [Input<S>; N],
    f: impl Fn([S; N]) -> T + Copy,
) {
    each_run(out, inputs, &|out, inputs| map_row(out, inputs, f));
}

type RunKernel<'a, T, S, const N: usize> = dyn Fn(&mut [T], [&[S]; N]) + 'a;

/// Calls `kernel` on runs of pixels. It is `dyn` so that all operations share this loop.
fn each_run<T: Pixel, S: Pixel, const N: usize>(
    mut out: ViewMut<T>,
    inputs: [Input<S>; N],
    kernel: &RunKernel<T, S, N>,
) {
    const RUN: usize = 2048;
    let mut saved = [S::ZERO; RUN];
    let in_place = inputs.iter().any(|input| matches!(input, Input::InPlace));
    for y in 0..out.height() {
        for (index, run) in out.row(y).chunks_mut(RUN).enumerate() {
            if in_place {
                for (saved, pixel) in saved.iter_mut().zip(&*run) {
                    *saved = pixel.cast();
                }
            }
            let runs = inputs.map(|input| match input {
                Input::Separate(view) => &view.row(y)[index * RUN..],
                Input::InPlace => &saved[..],
            });
            kernel(run, runs);
        }
    }
}

/// The input's rows around the one being written.
pub(super) struct Window<'a, T> {
    pub(super) y: usize,
    height: usize,
    source: Source<'a, T>,
}

enum Source<'a, T> {
    Image(View<'a, T>),
    /// Row `y` is in slot `y % slots`, and `slots` is a power of two.
    Ring {
        pixels: &'a [T],
        width: usize,
        slots: usize,
    },
}

impl<'a, T> Window<'a, T> {
    /// The row `dy` below the current one, unless it is outside the image.
    #[inline(always)]
    pub(super) fn row(&self, dy: isize) -> Option<&'a [T]> {
        let y = self.y.checked_add_signed(dy).filter(|&y| y < self.height)?;
        Some(match self.source {
            Source::Image(ref view) => view.row(y),
            Source::Ring {
                pixels,
                width,
                slots,
            } => &pixels[(y & (slots - 1)) * width..][..width],
        })
    }
}

/// Calls `kernel` for each row of `out`, top down, with the input's rows up to `reach` away.
pub(super) fn each_window<T: Pixel>(
    mut out: ViewMut<T>,
    input: Input<T>,
    reach: usize,
    mut kernel: impl FnMut(&mut [T], &Window<T>),
) -> Result {
    let (width, height) = (out.width(), out.height());
    let slots = (2 * reach + 1).min(height).next_power_of_two();
    let (mut ring, mut unsaved) = match input {
        Input::Separate(_) => (Vec::new(), 0..0),
        Input::InPlace => (try_filled(T::ZERO, slots.saturating_mul(width))?, 0..height),
    };
    for y in 0..height {
        while unsaved.start <= y + reach
            && let Some(next) = unsaved.next()
        {
            ring[(next & (slots - 1)) * width..][..width].copy_from_slice(out.row(next));
        }
        let source = match input {
            Input::Separate(view) => Source::Image(view),
            Input::InPlace => Source::Ring {
                pixels: &ring,
                width,
                slots,
            },
        };
        kernel(out.row(y), &Window { y, height, source });
    }
    Ok(())
}
