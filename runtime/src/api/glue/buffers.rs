//! The `image` crate's types, which this crate cannot name. Inserted code passes that crate's path
//! to the macros here.

#![forbid(unsafe_code)]

use core::any::TypeId;
use core::ops::{Deref, DerefMut};
use core::ptr;

use super::loan::is_holder;
use super::{Lent, Loan, OutputSlot, Proof, Tag, image, tag};

pub use crate::{
    __lend_buffer as lend_buffer, __luma_weight as luma_weight, __put_buffer as put_buffer,
};

/// How an `ImageBuffer` of type `B` is laid out.
pub struct BufferType<B> {
    /// The number of channels.
    pub channels: u8,
    /// What the helper knows the format by.
    pub code: i128,
    /// Gives the width and the height, unless a helper must not take the image.
    pub size: fn(&B) -> Option<(u32, u32)>,
}

impl<S, B: Deref<Target = [S]> + 'static> BufferType<B> {
    /// Describes the image in a loan, for reading.
    pub fn shared(&self, loan: &Loan) -> Option<Lent> {
        let buffer = loan.get::<B>().filter(|_| !loan.is_exclusive())?;
        let samples = ptr::from_ref::<[S]>(buffer).cast_mut();
        Lent::interleaved(
            samples,
            self.channels.into(),
            (self.size)(buffer)?,
            self.code,
        )
    }

    /// The same for the variant of a `DynamicImage`.
    pub fn inside<D: 'static>(&self, loan: &Loan, variant: fn(&D) -> Option<&B>) -> Option<Lent> {
        let whole = loan.get().filter(|_| !loan.is_exclusive())?;
        self.shared(&image(variant(whole)?))
    }
}

impl<S, B: DerefMut<Target = [S]> + 'static> BufferType<B> {
    /// Describes the image in a loan, for whatever it was lent for.
    pub fn lent(&self, loan: &mut Loan) -> Option<Lent> {
        self.shared(loan)
            .or_else(|| self.exclusive(loan.get_mut()?))
    }

    fn exclusive(&self, buffer: &mut B) -> Option<Lent> {
        let size = (self.size)(buffer)?;
        Lent::interleaved(
            ptr::from_mut::<[S]>(buffer),
            self.channels.into(),
            size,
            self.code,
        )
    }

    /// Fills a slot with a new image, and lends that to a helper.
    pub fn put<T>(
        &self,
        slot: &mut OutputSlot<T>,
        new: fn(u32, u32) -> B,
        size: [i128; 2],
    ) -> Option<Lent> {
        let [width, height] = [size[0].try_into().ok()?, size[1].try_into().ok()?];
        self.exclusive(slot.put(|| new(width, height))?)
    }
}

/// A [`BufferType`]. With `in_srgb`, it takes only images in the colour space that new ones have,
/// since some functions pass theirs on.
#[doc(hidden)]
#[macro_export]
macro_rules! __buffer_type {
    ($pixel:ident, $sample:ident, $code:literal, $colours:ident, $container:ty) => {
        $crate::__glue::BufferType::<__freia_image::ImageBuffer<__freia_image::$pixel<::core::primitive::$sample>, $container>> {
            channels: <__freia_image::$pixel<::core::primitive::$sample> as __freia_image::Pixel>::CHANNEL_COUNT,
            code: $code,
            size: |__freia_buffer| {
                $crate::__buffer_type!($colours, __freia_buffer).then(|| __freia_buffer.dimensions())
            },
        }
    };
    (in_srgb, $buffer:ident) => {
        ($buffer.color_space() == __freia_image::metadata::Cicp::SRGB)
    };
    (always, $buffer:ident) => {
        true
    };
}

/// Describes the `ImageBuffer` in a [`Loan`], if it has this type of pixel.
#[doc(hidden)]
#[macro_export]
macro_rules! __lend_buffer {
    ($image:path, $pixel:ident, $sample:ident, $code:literal, $colours:ident, [$($variant:ident)?], $loan:expr) => {
        match $loan {
            mut __freia_loan => {
                use $image as __freia_image;
                type __FreiaSample = ::core::primitive::$sample;
                let __freia_owned = $crate::__buffer_type!($pixel, $sample, $code, $colours, $crate::__glue::Vec<__FreiaSample>);
                let __freia_unique = $crate::__buffer_type!($pixel, $sample, $code, $colours, &'static mut [__FreiaSample]);
                let __freia_shared = $crate::__buffer_type!($pixel, $sample, $code, $colours, &'static [__FreiaSample]);
                $crate::__glue::BufferType::lent(&__freia_owned, &mut __freia_loan)
                    .or_else(|| $crate::__glue::BufferType::lent(&__freia_unique, &mut __freia_loan))
                    .or_else(|| $crate::__glue::BufferType::shared(&__freia_shared, &__freia_loan))
                    $(.or_else(|| {
                        $crate::__glue::BufferType::inside(&__freia_owned, &__freia_loan, __freia_image::DynamicImage::$variant)
                    }))?
            }
        }
    };
}

/// Fills an [`OutputSlot`] with a new `ImageBuffer`, and describes that.
#[doc(hidden)]
#[macro_export]
macro_rules! __put_buffer {
    ($image:path, $pixel:ident, $sample:ident, $code:literal, $slot:expr, $width:expr, $height:expr) => {{
        use $image as __freia_image;
        $crate::__glue::BufferType::put(
            &$crate::__buffer_type!(
                $pixel,
                $sample,
                $code,
                always,
                $crate::__glue::Vec<::core::primitive::$sample>
            ),
            $slot,
            __freia_image::ImageBuffer::new,
            [$width, $height],
        )
    }};
}

/// The bits of the weight that `to_luma8` gives to a channel. It is the grey of that pure colour.
#[doc(hidden)]
#[macro_export]
macro_rules! __luma_weight {
    ($image:path, $channel:expr) => {{
        use $image as __freia_image;
        static __FREIA_WEIGHTS: $crate::__glue::OnceLock<
            $crate::__glue::Vec<::core::primitive::f32>,
        > = $crate::__glue::OnceLock::new();
        let __freia_weights = $crate::__glue::OnceLock::get_or_init(&__FREIA_WEIGHTS, || {
            let __freia_pure = __freia_image::ImageBuffer::from_fn(3, 1, |__freia_x, _| {
                __freia_image::Rgb(::core::array::from_fn(|__freia_at| {
                    if __freia_at == __freia_x as _ {
                        1.0
                    } else {
                        0.0
                    }
                }))
            });
            __freia_image::DynamicImage::to_luma32f(&__freia_image::DynamicImage::ImageRgb32F(
                __freia_pure,
            ))
            .into_raw()
        });
        ::core::option::Option::Some(
            __freia_weights[$channel as ::core::primitive::usize].to_bits()
                as ::core::primitive::i128,
        )
    }};
}

/// Whether the `image` crate multiplies and adds with one rounding.
pub fn has_fma() -> Option<i128> {
    let has_it = cfg!(any(
        all(
            any(target_arch = "x86", target_arch = "x86_64"),
            target_feature = "fma"
        ),
        all(target_arch = "aarch64", target_feature = "neon")
    ));
    Some(has_it.into())
}

/// A list of types, as nested pairs that end in `()`.
pub trait Types {
    /// Whether a value of this type leads to one of them. With `is_plain`, only a reference counts.
    fn are_held_by(id: TypeId, is_plain: bool) -> bool;
}

impl Types for () {
    fn are_held_by(_: TypeId, _: bool) -> bool {
        false
    }
}

impl<B: 'static, Rest: Types> Types for (B, Rest) {
    #[inline]
    fn are_held_by(id: TypeId, is_plain: bool) -> bool {
        let plain = [
            TypeId::of::<B>(),
            TypeId::of::<&B>(),
            TypeId::of::<&mut B>(),
        ];
        plain.contains(&id) || (!is_plain && is_holder::<B>(id)) || Rest::are_held_by(id, is_plain)
    }
}

/// The proof that a `T` is one of a list of types, or leads to one.
pub struct Holds<T: ?Sized, List, const IS_PLAIN: bool>(Tag<T>, Tag<List>);

/// Makes a [`Holds`].
pub fn holds_one_of<List, const IS_PLAIN: bool, T: ?Sized>(
    holder: Tag<T>,
) -> Holds<T, List, IS_PLAIN> {
    Holds(holder, tag())
}

impl<T: ?Sized, List: Types, const IS_PLAIN: bool> Proof for Holds<T, List, IS_PLAIN> {
    fn holds() -> bool {
        List::are_held_by(typeid::of::<T>(), IS_PLAIN)
    }
}
