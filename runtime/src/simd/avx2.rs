//! 256-bit vectors on x86-64.

use std::arch::x86_64::*;

use super::isa::{self, Isa};
use super::{Differences, Lanes};
use crate::pixel::{Depth, Pixel};

/// Proof that the processor has AVX2.
#[derive(Clone, Copy)]
pub(crate) struct Avx2(());

impl Avx2 {
    #[inline(always)]
    pub(crate) fn detect() -> Option<Self> {
        matches!(isa::chosen(), Isa::Avx2 | Isa::Avx512).then_some(Self(()))
    }

    /// Runs `body`, compiled for AVX2 as far as it is inlined.
    #[inline(always)]
    pub(super) fn call<A, R>(self, argument: A, body: impl FnOnce(A) -> R) -> R {
        #[target_feature(enable = "avx2")]
        fn with_avx2<A, R>(argument: A, body: impl FnOnce(A) -> R) -> R {
            body(argument)
        }
        // SAFETY: `self` proves AVX2.
        unsafe { with_avx2(argument, body) }
    }
}

impl<T: Pixel> Lanes<T> for Avx2 {
    type Vector = __m256i;
    const COUNT: usize = size_of::<__m256i>() / size_of::<T>();

    #[inline(always)]
    fn run<R>(self, body: impl FnOnce() -> R) -> R {
        self.call(
            (),
            #[inline(always)]
            |()| body(),
        )
    }

    #[inline(always)]
    fn splat(self, value: T) -> __m256i {
        by_depth!(
            _mm256_set1_epi8(value.exact() as i8),
            _mm256_set1_epi16(value.cast())
        )
    }

    #[inline(always)]
    fn load(self, pixels: &[T]) -> __m256i {
        let pixels = &pixels[..<Self as Lanes<T>>::COUNT];
        // SAFETY: `self` proves AVX2, and the slice is one vector long.
        unsafe { _mm256_loadu_si256(pixels.as_ptr().cast()) }
    }

    #[inline(always)]
    fn store(self, vector: __m256i, pixels: &mut [T]) {
        let pixels = &mut pixels[..<Self as Lanes<T>>::COUNT];
        // SAFETY: `self` proves AVX2, the slice is one vector long, and any bits are a pixel.
        unsafe { _mm256_storeu_si256(pixels.as_mut_ptr().cast(), vector) }
    }

    #[inline(always)]
    fn xor(self, a: __m256i, b: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_xor_si256(a, b) }
    }

    #[inline(always)]
    fn min(self, a: __m256i, b: __m256i) -> __m256i {
        by_depth!(_mm256_min_epu8(a, b), _mm256_min_epu16(a, b))
    }

    #[inline(always)]
    fn max(self, a: __m256i, b: __m256i) -> __m256i {
        by_depth!(_mm256_max_epu8(a, b), _mm256_max_epu16(a, b))
    }

    #[inline(always)]
    fn window(self, low: __m256i, high: __m256i, start: usize) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe {
            // `alignr` works on each 128-bit half alone, so it needs the halves in between.
            let middle = _mm256_permute2x128_si256::<0x21>(low, high);
            match start * size_of::<T>() {
                1 => _mm256_alignr_epi8::<1>(middle, low),
                2 => _mm256_alignr_epi8::<2>(middle, low),
                4 => _mm256_alignr_epi8::<4>(middle, low),
                8 => _mm256_alignr_epi8::<8>(middle, low),
                16 => middle,
                24 => _mm256_alignr_epi8::<8>(high, middle),
                28 => _mm256_alignr_epi8::<12>(high, middle),
                30 => _mm256_alignr_epi8::<14>(high, middle),
                31 => _mm256_alignr_epi8::<15>(high, middle),
                _ => unreachable!("a window starts a power of two from an end"),
            }
        }
    }

    #[inline(always)]
    fn differences(self, a: __m256i, b: __m256i) -> Differences {
        let bytes = !by_depth!(
            _mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b)),
            _mm256_movemask_epi8(_mm256_cmpeq_epi16(a, b))
        );
        Differences {
            any: bytes != 0,
            first: bytes & 1 != 0,
            last: bytes < 0,
        }
    }
}
