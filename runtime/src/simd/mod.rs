//! The choice of vector instructions at run time.

/// Calls the intrinsic that suits the pixel type `T`.
#[cfg(target_arch = "x86_64")]
macro_rules! by_depth {
    ($for_u8:expr, $for_i16:expr) => {
        // SAFETY: it is used only in methods whose `self` proves the instruction set.
        unsafe {
            match T::DEPTH {
                Depth::U8 => $for_u8,
                Depth::I16 => $for_i16,
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
pub(crate) mod isa;
#[cfg(all(
    target_arch = "aarch64",
    target_feature = "neon",
    target_endian = "little"
))]
mod neon;
#[cfg(any(
    test,
    not(all(
        target_arch = "aarch64",
        target_feature = "neon",
        target_endian = "little"
    ))
))]
mod portable;

#[cfg(all(
    target_arch = "aarch64",
    target_feature = "neon",
    target_endian = "little"
))]
pub(crate) use neon::Neon as Baseline;
#[cfg(not(all(
    target_arch = "aarch64",
    target_feature = "neon",
    target_endian = "little"
)))]
pub(crate) use portable::Portable as Baseline;
#[cfg(test)]
pub(crate) use portable::Portable;
#[cfg(target_arch = "x86_64")]
pub(crate) use {avx2::Avx2, avx512::Avx512};

use crate::pixel::{Integer, Pixel};

/// Evaluates an expression with the best instruction set of this processor. The compiler vectorises
/// its loops once for each set, so whatever they call must be inlined.
macro_rules! vectorised {
    ($body:expr) => {
        $crate::simd::dispatch(
            (),
            #[inline(always)]
            move |()| $body,
        )
    };
}
pub(crate) use vectorised;

/// Calls `body` from a function of its own. If `argument` is a `&mut`, the compiler then knows that
/// nothing aliases it, which it forgets for a captured one.
#[inline(always)]
pub(crate) fn dispatch<A, R>(argument: A, body: impl FnOnce(A) -> R) -> R {
    #[inline(never)]
    fn baseline<A, R>(argument: A, body: impl FnOnce(A) -> R) -> R {
        body(argument)
    }

    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = Avx2::detect() {
        return avx2.call(argument, body);
    }
    baseline(argument, body)
}

/// `out[x] = f(out[x], [a[x], b[x], …])`, as a vector loop.
#[inline(always)]
pub(crate) fn update_row<T: Copy, S: Integer, const N: usize>(
    out: &mut [T],
    inputs: [&[S]; N],
    f: impl Fn(T, [S; N]) -> T,
) {
    dispatch(
        out,
        #[inline(always)]
        move |out: &mut [T]| {
            // A bounds check in the loop makes the compiler end each row with a long scalar loop.
            let mut rows = [&[][..]; N];
            for i in 0..N {
                rows[i] = &inputs[i][..out.len()];
            }
            for x in 0..out.len() {
                let mut values = [S::ZERO; N];
                for i in 0..N {
                    // Debug assertions would keep the unchecked form scalar.
                    values[i] = if cfg!(debug_assertions) {
                        rows[i][x]
                    } else {
                        // SAFETY: every row was cut to the length of `out`.
                        unsafe { *rows[i].get_unchecked(x) }
                    };
                }
                out[x] = f(out[x], values);
            }
        },
    );
}

/// Explicit vectors, for work across lanes, which compilers do not vectorise.
/// A lane holds the bits of one `T`, and compares as an **unsigned** number.
pub(crate) trait Lanes<T: Pixel>: Copy {
    type Vector: Copy;
    /// A power of two, at most [`MAX_LANES`].
    const COUNT: usize;

    /// Runs `body`, compiled for these vectors as far as it is inlined.
    #[inline(always)]
    fn run<R>(self, body: impl FnOnce() -> R) -> R {
        body()
    }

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

pub(crate) const MAX_LANES: usize = 64;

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
