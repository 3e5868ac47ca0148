//! The choice of vector instructions at run time.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod portable;

#[cfg(target_arch = "x86_64")]
pub(crate) use avx2::Avx2;
pub(crate) use portable::Portable;

use crate::pixel::Pixel;

/// Evaluates an expression with the best instruction set of this processor. The compiler vectorises
/// its loops once for each set, so whatever they call must be inlined.
macro_rules! vectorised {
    ($body:expr) => {
        $crate::simd::dispatch(
            #[inline(always)]
            move || $body,
        )
    };
}
pub(crate) use vectorised;

#[inline(always)]
pub(crate) fn dispatch<R>(body: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = Avx2::detect() {
        return avx2.run(body);
    }
    body()
}

/// Explicit vectors, for work across lanes, which compilers do not vectorise.
/// A lane holds the bits of one `T`, and compares as an **unsigned** number.
pub(crate) trait Lanes<T: Pixel>: Copy {
    type Vector: Copy;
    /// A power of two, at most [`MAX_LANES`].
    const COUNT: usize;

    /// Runs `body`, compiled for these vectors as far as it is inlined.
    fn run<R>(self, body: impl FnOnce() -> R) -> R;
    fn splat(self, value: T) -> Self::Vector;
    /// From the start of `pixels`.
    fn load(self, pixels: &[T]) -> Self::Vector;
    fn store(self, vector: Self::Vector, pixels: &mut [T]);
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// One vector out of `low` followed by `high`, starting at lane `start`. That is a constant
    /// after inlining, and a power of two away from either end.
    fn window(self, low: Self::Vector, high: Self::Vector, start: usize) -> Self::Vector;
    fn differences(self, a: Self::Vector, b: Self::Vector) -> Differences;
}

pub(crate) const MAX_LANES: usize = 32;

/// Which lanes of two vectors differ.
#[derive(Clone, Copy, Default)]
pub(crate) struct Differences {
    pub(crate) any: bool,
    pub(crate) first: bool,
    pub(crate) last: bool,
}

/// Rounds towards zero and saturates; NaN gives `MAX`. Unlike `as`, this vectorises well.
#[inline(always)]
pub(crate) fn truncate<T: Pixel>(value: f32) -> T {
    let (low, high): (f32, f32) = (T::MIN.into(), T::MAX.into());
    let value = if value < high { value } else { high };
    let value = if value > low { value } else { low };
    // SAFETY: the value is now a number within the range of a pixel.
    T::wrap(unsafe { value.to_int_unchecked::<i32>() }.into())
}
