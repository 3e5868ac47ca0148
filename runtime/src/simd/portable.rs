//! Vectors as arrays, for any processor.

use std::array;

use super::{Differences, Lanes};
use crate::pixel::Pixel;

const COUNT: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct Portable;

/// Lanes hold their value XOR `T::MIN`, so that the order of `T` is the unsigned one.
impl<T: Pixel> Lanes<T> for Portable {
    type Vector = [T; COUNT];
    const COUNT: usize = COUNT;

    #[inline(always)]
    fn splat(self, value: T) -> Self::Vector {
        [value ^ T::MIN; COUNT]
    }

    #[inline(always)]
    fn load(self, pixels: &[T]) -> Self::Vector {
        let pixels = &pixels[..COUNT];
        array::from_fn(|lane| pixels[lane] ^ T::MIN)
    }

    #[inline(always)]
    fn store(self, vector: Self::Vector, pixels: &mut [T]) {
        pixels[..COUNT].copy_from_slice(&vector.map(|lane| lane ^ T::MIN));
    }

    #[inline(always)]
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        array::from_fn(|lane| a[lane] ^ b[lane] ^ T::MIN)
    }

    #[inline(always)]
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        array::from_fn(|lane| a[lane].min(b[lane]))
    }

    #[inline(always)]
    fn max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        array::from_fn(|lane| a[lane].max(b[lane]))
    }

    #[inline(always)]
    fn window(self, low: Self::Vector, high: Self::Vector, start: usize) -> Self::Vector {
        let both = [low, high];
        array::from_fn(|lane| both.as_flattened()[start + lane])
    }

    #[inline(always)]
    fn differences(self, a: Self::Vector, b: Self::Vector) -> Differences {
        Differences {
            any: a != b,
            first: a[0] != b[0],
            last: a[COUNT - 1] != b[COUNT - 1],
        }
    }
}
