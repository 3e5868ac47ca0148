//! Loops that the compiler vectorises, for the instruction set that is chosen at run time.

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
    {
        use crate::support::ffi::{FREIA_RT_AVX2, FREIA_RT_AVX512, freia_rt_isa};

        #[target_feature(enable = "avx2")]
        fn with_avx2<A, R>(argument: A, body: impl FnOnce(A) -> R) -> R {
            body(argument)
        }
        if matches!(freia_rt_isa(), FREIA_RT_AVX2 | FREIA_RT_AVX512) {
            // SAFETY: only a set that the processor has is chosen, and both include AVX2.
            return unsafe { with_avx2(argument, body) };
        }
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

/// Rounds towards zero and saturates; NaN gives `MAX`. Unlike `as`, this vectorises well.
#[inline(always)]
pub(crate) fn truncate<T: Pixel>(value: f32) -> T {
    let (low, high): (f32, f32) = (T::MIN.into(), T::MAX.into());
    let value = if value < high { value } else { high };
    let value = if value > low { value } else { low };
    // SAFETY: the value is now a number within the range of a pixel.
    T::wrap(unsafe { value.to_int_unchecked::<i32>() }.into())
}
