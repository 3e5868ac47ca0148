//! Erosion, dilation and the median over a 3×3 neighbourhood.

use std::array;

use super::Extreme;
use super::rows::{RowWindow, each_window, map_row};
use crate::error::{Result, try_filled};
use crate::pixel::Pixel;
use crate::view::{KernelInput, PlaneViewMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PixelGrid {
    Square,
    /// Odd rows sit half a pixel to the left.
    Hexagonal,
}

/// A list of at most nine items.
#[derive(Clone, Copy)]
struct UpToNine<T> {
    items: [T; 9],
    len: usize,
}

impl<T: Copy> UpToNine<T> {
    #[inline(always)]
    fn collect(filler: T, source: impl Iterator<Item = T>) -> Self {
        let mut list = Self {
            items: [filler; 9],
            len: 0,
        };
        source.for_each(|item| {
            list.items[list.len] = item;
            list.len += 1;
        });
        list
    }

    fn as_slice(&self) -> &[T] {
        &self.items[..self.len]
    }
}

/// The `(column, row)` in the 3×3 square of each chosen neighbour, on even and on odd rows.
pub(crate) struct Neighbourhood([UpToNine<(u8, u8)>; 2]);

impl Neighbourhood {
    /// The neighbours whose entry in `kernel` is not zero.
    pub(crate) fn new(kernel: &[i32; 9], grid: PixelGrid) -> Self {
        Self([0, 1].map(|odd| {
            let chosen = (0..9_u8).filter(|&entry| kernel[usize::from(entry)] != 0);
            let places = chosen.filter_map(|entry| match (grid, entry % 3, entry / 3) {
                (PixelGrid::Hexagonal, 0, 0 | 2) => None,
                (PixelGrid::Hexagonal, column, row @ (0 | 2)) => Some((column - odd, row)),
                (_, column, row) => Some((column, row)),
            });
            UpToNine::collect((0, 0), places)
        }))
    }

    fn is_full_square(&self) -> bool {
        self.0[0].len == 9
    }

    #[inline(always)]
    fn taps<'a, T>(&self, window: &RowWindow<'a, T>) -> NeighbourRows<'a, T> {
        let row = |dy| window.row(dy).unwrap_or_default();
        let rows = [row(-1), row(0), row(1)];
        let mut places = self.0[window.y % 2];
        if rows[0].is_empty() || rows[2].is_empty() {
            let inside = places
                .as_slice()
                .iter()
                .filter(|(_, row)| !rows[usize::from(*row)].is_empty());
            places = UpToNine::collect((0, 0), inside.copied());
        }
        NeighbourRows { rows, places }
    }
}

/// Three rows of the input, and the places in them of the neighbours whose row is in the image.
struct NeighbourRows<'a, T> {
    rows: [&'a [T]; 3],
    places: UpToNine<(u8, u8)>,
}

impl<'a, T: Copy> NeighbourRows<'a, T> {
    fn len(&self) -> usize {
        self.places.len
    }

    /// The neighbours of pixel `x` that are inside the image.
    #[inline(always)]
    fn around(&self, x: usize) -> impl Iterator<Item = T> {
        self.places
            .as_slice()
            .iter()
            .filter_map(move |&(column, row)| {
                self.rows[usize::from(row)]
                    .get((x + usize::from(column)).wrapping_sub(1))
                    .copied()
            })
    }

    /// One neighbour of each pixel from the second on.
    #[inline(always)]
    fn along(&self, tap: usize) -> &'a [T] {
        let (column, row) = self.places.items[tap];
        &self.rows[usize::from(row)][column.into()..]
    }
}

/// All but the first and last pixel, if there are more than those.
fn interior<T>(row: &mut [T]) -> Option<&mut [T]> {
    match row {
        [_, interior @ .., _] => Some(interior),
        _ => None,
    }
}

/// Erodes or dilates.
pub(crate) fn extreme<T: Pixel>(
    which: Extreme,
    out: PlaneViewMut<T>,
    input: KernelInput<T>,
    neighbourhood: &Neighbourhood,
) -> Result {
    match which {
        Extreme::Least => fold(out, input, neighbourhood, T::MAX, T::min),
        Extreme::Greatest => fold(out, input, neighbourhood, T::MIN, T::max),
    }
}

fn fold<T: Pixel>(
    out: PlaneViewMut<T>,
    input: KernelInput<T>,
    neighbourhood: &Neighbourhood,
    neutral: T,
    pick: impl Fn(T, T) -> T + Copy,
) -> Result {
    if !neighbourhood.is_full_square() {
        return each_window(out, input, 1, |out, window| {
            fold_row(out, &neighbourhood.taps(window), neutral, pick);
        });
    }
    // Columns first, then along the row: six loads for nine neighbours.
    let mut columns = try_filled(neutral, out.width() + 2)?;
    each_window(out, input, 1, |out, window| {
        let own = window.row(0).unwrap_or_default();
        let rows = [
            window.row(-1).unwrap_or(own),
            own,
            window.row(1).unwrap_or(own),
        ];
        let of_three = move |[a, b, c]: [T; 3]| pick(pick(a, b), c);
        map_row(&mut columns[1..=own.len()], rows, of_three);
        map_row(out, [&columns, &columns[1..], &columns[2..]], of_three);
    })
}

fn fold_row<T: Pixel>(
    out: &mut [T],
    taps: &NeighbourRows<T>,
    neutral: T,
    pick: impl Fn(T, T) -> T + Copy,
) {
    for x in [0, out.len() - 1] {
        out[x] = taps.around(x).fold(neutral, pick);
    }
    let Some(out) = interior(out) else { return };
    match taps.len() {
        0 => out.fill(neutral),
        1..=2 => fold_interior::<T, 2>(out, taps, pick),
        3 => fold_interior::<T, 3>(out, taps, pick),
        4..=5 => fold_interior::<T, 5>(out, taps, pick),
        _ => fold_interior::<T, 8>(out, taps, pick),
    }
}

/// Repeats the last tap to make `N` of them, which changes neither a minimum nor a maximum.
fn fold_interior<T: Pixel, const N: usize>(
    out: &mut [T],
    taps: &NeighbourRows<T>,
    pick: impl Fn(T, T) -> T + Copy,
) {
    let inputs: [&[T]; N] = array::from_fn(|i| taps.along(i.min(taps.len() - 1)));
    map_row(out, inputs, move |values: [T; N]| {
        values.into_iter().fold(values[0], pick)
    });
}

/// The upper middle value of the neighbours, or the pixel itself if there are none.
pub(crate) fn median<T: Pixel>(
    out: PlaneViewMut<T>,
    input: KernelInput<T>,
    neighbourhood: &Neighbourhood,
) -> Result {
    let lows = try_filled(T::MIN, out.width())?;
    let highs = try_filled(T::MAX, out.width())?;
    each_window(out, input, 1, |out, window| {
        let own = window.row(0).unwrap_or_default();
        let taps = neighbourhood.taps(window);
        if taps.len() == 0 {
            return out.copy_from_slice(own);
        }
        for x in [0, out.len() - 1] {
            let UpToNine { mut items, len } = UpToNine::collect(T::MAX, taps.around(x));
            items[len..][..lows_to_centre(len)].fill(T::MIN);
            out[x] = if len == 0 {
                own[x]
            } else {
                median_of_nine(items)
            };
        }
        let Some(out) = interior(out) else { return };
        let inputs: [&[T]; 9] = array::from_fn(|i| match i.checked_sub(taps.len()) {
            None => taps.along(i),
            Some(extra) if extra < lows_to_centre(taps.len()) => &lows,
            Some(_) => &highs,
        });
        map_row(out, inputs, median_of_nine);
    })
}

/// Padding `count` values to nine with this many minima, and maxima for the rest, will
/// keep their median.
fn lows_to_centre(count: usize) -> usize {
    4 - count / 2
}

#[inline(always)]
fn median_of_nine<T: Pixel>([a, b, c, d, e, f, g, h, i]: [T; 9]) -> T {
    let (x, y, z) = (sorted(a, b, c), sorted(d, e, f), sorted(g, h, i));
    sorted(
        x.0.max(y.0).max(z.0),
        sorted(x.1, y.1, z.1).1,
        x.2.min(y.2).min(z.2),
    )
    .1
}

#[inline(always)]
fn sorted<T: Pixel>(a: T, b: T, c: T) -> (T, T, T) {
    let (low, high) = (a.min(b), a.max(b));
    (low.min(c), low.max(high.min(c)), high.max(c))
}
