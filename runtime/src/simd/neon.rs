//! 128-bit vectors on AArch64. This module is compiled only for targets that have NEON.

use std::arch::aarch64::*;

use super::{Differences, Lanes};
use crate::pixel::{Depth, Pixel};

#[derive(Clone, Copy)]
pub(crate) struct Neon;

/// Applies the intrinsic that suits the pixel type `T` to two vectors of bytes.
macro_rules! by_depth {
    ($for_u8:ident, $for_u16:ident, $a:ident, $b:ident) => {
        // SAFETY: the target has NEON.
        unsafe {
            match T::DEPTH {
                Depth::U8 => $for_u8($a, $b),
                Depth::I16 => {
                    let (a, b) = (vreinterpretq_u16_u8($a), vreinterpretq_u16_u8($b));
                    vreinterpretq_u8_u16($for_u16(a, b))
                }
            }
        }
    };
}

impl<T: Pixel> Lanes<T> for Neon {
    type Vector = uint8x16_t;
    const COUNT: usize = size_of::<uint8x16_t>() / size_of::<T>();

    #[inline(always)]
    fn splat(self, value: T) -> uint8x16_t {
        self.load(&[value; size_of::<uint8x16_t>()])
    }

    #[inline(always)]
    fn load(self, pixels: &[T]) -> uint8x16_t {
        assert!(pixels.len() >= <Self as Lanes<T>>::COUNT);
        // SAFETY: the target has NEON, and the slice holds a vector.
        unsafe { vld1q_u8(pixels.as_ptr().cast()) }
    }

    #[inline(always)]
    fn store(self, vector: uint8x16_t, pixels: &mut [T]) {
        assert!(pixels.len() >= <Self as Lanes<T>>::COUNT);
        // SAFETY: the target has NEON, the slice holds a vector, and any bits are a pixel.
        unsafe { vst1q_u8(pixels.as_mut_ptr().cast(), vector) }
    }

    #[inline(always)]
    fn xor(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        by_depth!(veorq_u8, veorq_u16, a, b)
    }

    #[inline(always)]
    fn min(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        by_depth!(vminq_u8, vminq_u16, a, b)
    }

    #[inline(always)]
    fn max(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        by_depth!(vmaxq_u8, vmaxq_u16, a, b)
    }

    #[inline(always)]
    fn window(self, low: uint8x16_t, high: uint8x16_t, start: usize) -> uint8x16_t {
        macro_rules! from_byte {
            ($($offset:literal)+) => {
                match start * size_of::<T>() {
                    // SAFETY: the target has NEON.
                    $($offset => unsafe { vextq_u8::<$offset>(low, high) },)+
                    _ => unreachable!("a window starts a power of two from an end"),
                }
            };
        }
        from_byte!(1 2 4 8 12 14 15)
    }

    #[inline(always)]
    fn differences(self, a: uint8x16_t, b: uint8x16_t) -> Differences {
        let equal = by_depth!(vceqq_u8, vceqq_u16, a, b);
        // SAFETY: the target has NEON.
        let nibbles = !unsafe {
            let narrowed = vshrn_n_u16::<4>(vreinterpretq_u16_u8(equal));
            vget_lane_s64::<0>(vreinterpret_s64_u8(narrowed))
        };
        Differences {
            any: nibbles != 0,
            first: nibbles & 1 != 0,
            last: nibbles < 0,
        }
    }
}
