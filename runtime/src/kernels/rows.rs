//! Walks over rows, so that a kernel sees an input apart from its output even when run in place.

use std::array;

use crate::error::{Result, try_filled};
use crate::pixel::{Integer, Pixel};
use crate::simd::update_row;
use crate::view::{KernelInput, PlaneView, PlaneViewMut};

/// Sets each pixel of `out` to `f` of the inputs' pixels at the same place.
pub(super) fn map<T: Pixel, const N: usize>(
    mut out: PlaneViewMut<T>,
    inputs: [KernelInput<T>; N],
    f: impl Fn([T; N]) -> T + Copy,
) {
    const { assert!(N == 1 || N == 2) };
    // The first and last inputs are all of them.
    let call = move |first, last| f(array::from_fn(|i| if i == 0 { first } else { last }));
    for y in 0..out.height() {
        let out = out.row(y);
        match (inputs[0], inputs[N - 1]) {
            (KernelInput::InPlace, KernelInput::InPlace) => {
                update_row::<_, T, 0>(out, [], move |own, []| call(own, own))
            }
            (KernelInput::InPlace, KernelInput::Separate(b)) if N == 2 => {
                update_row(out, [b.row(y)], move |own, [b]| call(own, b))
            }
            (KernelInput::Separate(a), KernelInput::InPlace) if N == 2 => {
                update_row(out, [a.row(y)], move |own, [a]| call(a, own))
            }
            (KernelInput::Separate(a), KernelInput::Separate(b)) => {
                map_row(out, [a.row(y), b.row(y)], move |[a, b]| call(a, b))
            }
            _ => unreachable!("one input is either in place or not"),
        }
    }
}

/// `out[x] = f([a[x], b[x], …])`, as a vector loop.
#[inline(always)]
pub(super) fn map_row<T: Copy, S: Integer, const N: usize>(
    out: &mut [T],
    inputs: [&[S]; N],
    f: impl Fn([S; N]) -> T + Copy,
) {
    /// The most pixels that one turn of an unrolled vector loop handles.
    const TURN: usize = 128;

    let f = move |_, values| f(values);
    let len = out.len();
    if len < TURN || len.is_multiple_of(TURN) {
        return update_row(out, inputs, f);
    }
    // Computing some pixels twice is cheaper than a scalar tail.
    update_row(&mut out[..len - len % TURN], inputs, f);
    // `array::map` would not be inlined.
    let mut ends = inputs;
    for row in &mut ends {
        *row = &row[len - TURN..];
    }
    update_row(&mut out[len - TURN..], ends, f);
}

/// The input's rows around the one being written.
pub(super) struct RowWindow<'a, T> {
    pub(super) y: usize,
    height: usize,
    source: RowInput<'a, T>,
}

enum RowInput<'a, T> {
    Image(PlaneView<'a, T>),
    /// Row `y` is in slot `y % slots`, and `slots` is a power of two.
    Ring {
        pixels: &'a [T],
        width: usize,
        slots: usize,
    },
}

impl<'a, T> RowWindow<'a, T> {
    /// The row `dy` below the current one, unless it is outside the image.
    #[inline(always)]
    pub(super) fn row(&self, dy: isize) -> Option<&'a [T]> {
        let y = self.y.checked_add_signed(dy).filter(|&y| y < self.height)?;
        Some(match self.source {
            RowInput::Image(ref view) => view.row(y),
            RowInput::Ring {
                pixels,
                width,
                slots,
            } => &pixels[(y & (slots - 1)) * width..][..width],
        })
    }
}

/// Calls `kernel` for each row of `out`, top down, with the input's rows up to `reach` away.
pub(super) fn each_window<T: Pixel>(
    mut out: PlaneViewMut<T>,
    input: KernelInput<T>,
    reach: usize,
    mut kernel: impl FnMut(&mut [T], &RowWindow<T>),
) -> Result {
    let (width, height) = (out.width(), out.height());
    let slots = (2 * reach + 1).min(height).next_power_of_two();
    let (mut ring, mut unsaved) = match input {
        KernelInput::Separate(_) => (Vec::new(), 0..0),
        KernelInput::InPlace => (try_filled(T::ZERO, slots.saturating_mul(width))?, 0..height),
    };
    for y in 0..height {
        while unsaved.start <= y + reach
            && let Some(next) = unsaved.next()
        {
            ring[(next & (slots - 1)) * width..][..width].copy_from_slice(out.row(next));
        }
        let source = match input {
            KernelInput::Separate(view) => RowInput::Image(view),
            KernelInput::InPlace => RowInput::Ring {
                pixels: &ring,
                width,
                slots,
            },
        };
        kernel(out.row(y), &RowWindow { y, height, source });
    }
    Ok(())
}
