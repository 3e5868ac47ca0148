//! The tables that a helper takes, and the results that are more than a number. Where a function
//! gives `None`, the user's statements run.

#![forbid(unsafe_code)]

use alloc::vec;
use alloc::vec::Vec;
use core::fmt::{self, Debug, Write};

use super::{Peek, image};

/// The greatest width and height of a helper's window.
const LONGEST_SIDE: i128 = 127;

/// A function's value for each index of so many bits.
pub fn tabulate<T>(bits: u32, entry: impl Fn(u32) -> T) -> Option<Vec<T>> {
    Some((0..1 << bits).map(entry).collect())
}

/// The length of a slice.
pub fn length<T>(slice: &[T]) -> Option<i128> {
    Some(i32::try_from(slice.len()).ok()?.into())
}

/// A slice, if it has an entry of type `U` for each byte.
pub fn lookup_table<U, T>(slice: &[T]) -> Option<&[T]> {
    slice.get(..256).filter(|_| super::is_same::<U, T>())
}

/// A slice, if it has `i32`s whose magnitudes add up to at most `budget`.
pub fn integer_weights<T>(slice: &[T], budget: i128) -> Option<&[T]> {
    let magnitudes = slice
        .iter()
        .map(|it| Peek::of(it).number("i32").map(i128::abs));
    (magnitudes.sum::<Option<i128>>()? <= budget).then_some(slice)
}

/// A slice, if it has `f32`s whose magnitudes are below the float with these bits.
pub fn float_weights<T>(slice: &[T], limit: i128) -> Option<&[T]> {
    let is_below = |bits: i128| bits & i128::from(i32::MAX) < limit;
    let is_moderate = |weight| Peek::of(weight).number("f32").is_some_and(is_below);
    slice.iter().all(is_moderate).then_some(slice)
}

/// The points of a square that lie within `radius` of its centre.
pub fn disc(radius: i128) -> Option<Vec<u8>> {
    let radius = i32::try_from(radius).ok()?;
    let row = |y: i32| (-radius..=radius).map(move |x| u8::from(x * x + y * y <= radius * radius));
    Some((-radius..=radius).flat_map(row).collect())
}

/// How many weights [`gaussian`] gives. Below this deviation some would be 0, which a helper skips.
#[cfg(not(target_os = "none"))]
pub fn gaussian_taps(sigma: f32) -> Option<i128> {
    let taps = 2 * i128::from((2.0 * sigma).ceil() as u8) + 1;
    (sigma >= 0.1 && taps <= LONGEST_SIDE).then_some(taps)
}

/// The weights of imageproc's blur, given its deviation. Each step is rounded as there.
#[cfg(not(target_os = "none"))]
pub fn gaussian(sigma: f32) -> Option<Vec<f32>> {
    use core::f32::consts::PI;

    let radius = gaussian_taps(sigma)? as i16 / 2;
    let (peak, spread) = (1.0 / (sigma * (2.0 * PI).sqrt()), 2.0 * (sigma * sigma));
    let density = |offset: i16| peak * (-f32::from(offset * offset) / spread).exp();
    let mut weights = Vec::from_iter((-radius..=radius).map(density));
    let total: f32 = weights.iter().sum();
    for weight in &mut weights {
        *weight /= total;
    }
    Some(weights)
}

/// Collects the integers in a text.
#[derive(Default)]
struct Integers {
    found: Vec<i32>,
    is_negative: bool,
    is_inside: bool,
}

impl Write for Integers {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            if byte.is_ascii_digit() {
                self.found.extend((!self.is_inside).then_some(0));
                let (last, digit) = (
                    self.found.last_mut().ok_or(fmt::Error)?,
                    i32::from(byte - b'0'),
                );
                *last = 10 * *last + if self.is_negative { -digit } else { digit };
            } else {
                self.is_negative = byte == b'-';
            }
            self.is_inside = byte.is_ascii_digit();
        }
        Ok(())
    }
}

/// The points of a `Mask`, which only its `Debug` shows, as `x` and `y` in turn. With them come the
/// width and the height of a rectangle around them and the origin, and the origin's place in it.
fn points_of<M: Debug + 'static, T: ?Sized>(mask: &T) -> Option<(Vec<i32>, [i32; 4])> {
    let mut points = Integers::default();
    write!(points, "{:?}", image(mask).get::<M>()?).ok()?;
    let [(left, right), (top, bottom)] = [0, 1].map(|axis| {
        let offsets = points.found.iter().skip(axis).step_by(2);
        offsets.fold((0, 0), |(low, high), &it| (it.min(low), it.max(high)))
    });
    let (width, height) = (right - left + 1, bottom - top + 1);
    let fits = !points.found.is_empty() && i128::from(width.max(height)) <= LONGEST_SIDE;
    fits.then_some((points.found, [width, height, -left, -top]))
}

/// That rectangle, with a byte for each of its four numbers.
pub fn mask_shape<M: Debug + 'static, T: ?Sized>(mask: &T) -> Option<i128> {
    let shape = points_of::<M, T>(mask)?.1.map(|it| it as u8);
    Some(u32::from_le_bytes(shape).into())
}

/// Which points of that rectangle belong to the mask.
pub fn mask_points<M: Debug + 'static, T: ?Sized>(mask: &T) -> Option<Vec<u8>> {
    let (points, [width, height, left, top]) = points_of::<M, T>(mask)?;
    let mut grid = vec![0; (width * height) as usize];
    for [x, y] in points.as_chunks().0 {
        grid[((y + top) * width + x + left) as usize] = 1;
    }
    Some(grid)
}

/// 256 counts for each channel.
pub fn histograms(counts: &[i128]) -> Vec<[u32; 256]> {
    let channels = counts.as_chunks::<256>().0.iter();
    channels
        .map(|channel| channel.map(|it| it as u32))
        .collect()
}

/// A value of each two numbers.
pub fn pairs<T>(numbers: &[i128], make: impl Fn(i128, i128) -> T) -> Vec<T> {
    let pairs = numbers.as_chunks().0.iter();
    pairs.map(|&[one, other]| make(one, other)).collect()
}
