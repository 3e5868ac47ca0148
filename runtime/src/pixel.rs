//! The two pixel types, and the wider integers that their sums need.

use std::fmt::Debug;
use std::ops::{BitAnd, BitOr, BitXor, Not};

/// Arithmetic for vector loops. It has no overflow checks, which would keep them scalar.
pub(crate) trait Integer:
    Copy
    + Ord
    + Debug
    + Into<i64>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + 'static
{
    const MIN: Self;
    const MAX: Self;
    const ZERO: Self;

    /// Keeps the low bits.
    fn wrap(value: i64) -> Self;
    fn wrapping_add(self, other: Self) -> Self;
    fn wrapping_sub(self, other: Self) -> Self;
    fn wrapping_mul(self, other: Self) -> Self;
    fn saturating_add(self, other: Self) -> Self;
    fn saturating_sub(self, other: Self) -> Self;

    #[inline(always)]
    fn exact(self) -> i64 {
        self.into()
    }

    /// The nearest value of this type.
    #[inline(always)]
    fn saturate(value: i64) -> Self {
        Self::wrap(value.clamp(Self::MIN.exact(), Self::MAX.exact()))
    }

    /// As Rust's `as`.
    #[inline(always)]
    fn cast<U: Integer>(self) -> U {
        U::wrap(self.exact())
    }

    /// The nearest value of a type that is no wider.
    #[inline(always)]
    fn narrow<U: Integer>(self) -> U {
        self.max(U::MIN.cast()).min(U::MAX.cast()).cast()
    }

    /// The absolute difference, saturated.
    #[inline(always)]
    fn distance(self, other: Self) -> Self {
        self.max(other).saturating_sub(self.min(other))
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Integer for $type {
            const MIN: Self = <$type>::MIN;
            const MAX: Self = <$type>::MAX;
            const ZERO: Self = 0;

            #[inline(always)]
            fn wrap(value: i64) -> Self {
                value as Self
            }

            integers!(@inherent wrapping_add wrapping_sub wrapping_mul saturating_add saturating_sub);
        }
    )*};
    (@inherent $($method:ident)*) => {$(
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            self.$method(other)
        }
    )*};
}
integers!(u8, i16, i32, i64);

/// A signed type that pixels are summed and divided in.
pub(crate) trait Accumulator: Integer {
    /// Division towards zero by `divisor`, which is not 0. Neither it nor a dividend is `MIN`.
    fn divider(divisor: Self) -> impl Fn(Self) -> Self + Copy;
}

// Vector units cannot divide integers, so multiply by the rounded-up reciprocal (Granlund and
// Montgomery). A magnitude has one bit to spare, which lets the multiplier fit the type.
macro_rules! divide_by_multiplying {
    ($($signed:ty: $unsigned:ty, $double:ty;)*) => {$(
        impl Accumulator for $signed {
            #[inline(always)]
            fn divider(divisor: Self) -> impl Fn(Self) -> Self + Copy {
                let magnitude = <$double>::from(divisor.unsigned_abs());
                let shift = magnitude.next_power_of_two().ilog2();
                let scale: $double = 1 << (Self::BITS - 1 + shift);
                let multiplier = scale.div_ceil(magnitude) as $unsigned;
                move |dividend| {
                    let doubled = <$double>::from(dividend.unsigned_abs() << 1);
                    let high = (doubled.wrapping_mul(multiplier.into()) >> Self::BITS) as $unsigned;
                    let quotient = high.wrapping_shr(shift) as Self;
                    let sign = (dividend ^ divisor) >> (Self::BITS - 1);
                    (quotient ^ sign).wrapping_sub(sign)
                }
            }
        }
    )*};
}
divide_by_multiplying! {
    i16: u16, u32;
    i32: u32, u64;
}

impl Accumulator for i64 {
    #[inline(always)]
    fn divider(divisor: Self) -> impl Fn(Self) -> Self + Copy {
        move |dividend| dividend / divisor
    }
}

/// `u8` or `i16`.
pub(crate) trait Pixel: Integer + Into<i32> + Into<f32> {
    const DEPTH: PixelDepth;
    /// Twice as wide.
    type Wide: Accumulator;
}

impl Pixel for u8 {
    const DEPTH: PixelDepth = PixelDepth::U8;
    type Wide = i16;
}

impl Pixel for i16 {
    const DEPTH: PixelDepth = PixelDepth::I16;
    type Wide = i32;
}

/// A pixel type, as known at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PixelDepth {
    U8,
    I16,
}

impl PixelDepth {
    pub(crate) fn from_bits(bits: u32) -> Option<Self> {
        [Self::U8, Self::I16]
            .into_iter()
            .find(|depth| depth.bits() == bits)
    }

    pub(crate) fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::I16 => 2,
        }
    }

    pub(crate) fn bits(self) -> u32 {
        8 * self.bytes() as u32
    }
}

/// Evaluates `$body` with `$pixel` naming the type that `$depth` stands for.
macro_rules! with_pixel {
    ($depth:expr, $pixel:ident => $body:expr) => {
        match $depth {
            $crate::pixel::PixelDepth::U8 => {
                type $pixel = u8;
                $body
            }
            $crate::pixel::PixelDepth::I16 => {
                type $pixel = i16;
                $body
            }
        }
    };
}
pub(crate) use with_pixel;
