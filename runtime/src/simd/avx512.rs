//! 512-bit vectors on x86-64.

use std::arch::x86_64::*;
use std::array;

use super::isa::{self, Isa};
use super::{Differences, Lanes};
use crate::pixel::{Depth, Pixel};

/// Proof that the processor has AVX-512 with byte permutations.
#[derive(Clone, Copy)]
pub(crate) struct Avx512(());

impl Avx512 {
    pub(crate) fn detect() -> Option<Self> {
        (isa::chosen() == Isa::Avx512).then_some(Self(()))
    }
}

impl<T: Pixel> Lanes<T> for Avx512 {
    type Vector = __m512i;
    const COUNT: usize = size_of::<__m512i>() / size_of::<T>();

    #[inline(always)]
    fn run<R>(self, body: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx512vbmi")]
        fn with_avx512<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // SAFETY: `self` proves the feature.
        unsafe { with_avx512(body) }
    }

    #[inline(always)]
    fn splat(self, value: T) -> __m512i {
        by_depth!(
            _mm512_set1_epi8(value.exact() as i8),
            _mm512_set1_epi16(value.cast())
        )
    }

    #[inline(always)]
    fn load(self, pixels: &[T]) -> __m512i {
        let pixels = &pixels[..<Self as Lanes<T>>::COUNT];
        // SAFETY: `self` proves the feature, and the slice is one vector long.
        unsafe { _mm512_loadu_si512(pixels.as_ptr().cast()) }
    }

    #[inline(always)]
    fn store(self, vector: __m512i, pixels: &mut [T]) {
        let pixels = &mut pixels[..<Self as Lanes<T>>::COUNT];
        // SAFETY: `self` proves the feature, the slice is one vector long, and any bits are a pixel.
        unsafe { _mm512_storeu_si512(pixels.as_mut_ptr().cast(), vector) }
    }

    #[inline(always)]
    fn xor(self, a: __m512i, b: __m512i) -> __m512i {
        // SAFETY: `self` proves the feature.
        unsafe { _mm512_xor_si512(a, b) }
    }

    #[inline(always)]
    fn min(self, a: __m512i, b: __m512i) -> __m512i {
        by_depth!(_mm512_min_epu8(a, b), _mm512_min_epu16(a, b))
    }

    #[inline(always)]
    fn max(self, a: __m512i, b: __m512i) -> __m512i {
        by_depth!(_mm512_max_epu8(a, b), _mm512_max_epu16(a, b))
    }

    #[inline(always)]
    fn window(self, low: __m512i, high: __m512i, start: usize) -> __m512i {
        let places: [u8; 64] = array::from_fn(|at| (at + start * size_of::<T>()) as u8);
        // SAFETY: `self` proves the feature.
        unsafe { _mm512_permutex2var_epi8(low, Lanes::<u8>::load(self, &places), high) }
    }

    #[inline(always)]
    fn differences(self, a: __m512i, b: __m512i) -> Differences {
        let lanes = by_depth!(
            _mm512_cmpneq_epu8_mask(a, b),
            _mm512_cmpneq_epu16_mask(a, b).into()
        );
        Differences {
            any: lanes != 0,
            first: lanes & 1 != 0,
            last: lanes >> (<Self as Lanes<T>>::COUNT - 1) != 0,
        }
    }
}
