//! How a method runs an operation of `ops`, and how its example is written.

#![forbid(unsafe_code)]

use super::{Image, Pixel};
use crate::area::Area;
use crate::error::Result;

/// Unwraps an operation's result. Its operands have been checked, so it fails only for lack of
/// memory.
#[track_caller]
pub(super) fn succeed<T>(result: Result<T>) -> T {
    result.expect("an image operation could not get its working memory")
}

impl<P: Pixel, S: AsRef<[P]>> Image<P, S> {
    #[track_caller]
    pub(super) fn assert_same_size(&self, other: &Image<P, impl AsRef<[P]>>) {
        let ((width, height), other) = (self.dimensions(), other.dimensions());
        assert!(
            (width, height) == other,
            "the images differ in size: {width}x{height} and {}x{}",
            other.0,
            other.1
        );
    }

    /// A new image, from `op(out, self)`.
    #[track_caller]
    pub(super) fn transform<Q: Pixel>(&self, op: impl FnOnce(Area, Area) -> Result) -> Image<Q> {
        let mut out = Image::new(self.width(), self.height());
        out.write(|out| op(out, self.area()));
        out
    }

    /// A new image, from `op(out, self, other)`.
    #[track_caller]
    pub(super) fn combine(
        &self,
        other: &Image<P, impl AsRef<[P]>>,
        op: impl FnOnce(Area, Area, Area) -> Result,
    ) -> Image<P> {
        self.assert_same_size(other);
        self.transform(|out, own| op(out, own, other.area()))
    }
}

impl<P: Pixel, S: AsRef<[P]> + AsMut<[P]>> Image<P, S> {
    #[track_caller]
    pub(super) fn write(&mut self, op: impl FnOnce(Area) -> Result) {
        succeed(op(self.area_mut()));
    }
}

/// Defines methods that return a new image, each with an example.
///
/// An entry is `fn name[other](arguments) = operation;`, where `[other]` names a second image if
/// there is one. Then comes the example: one row of pixels, the second image's, the arguments, and
/// the result.
macro_rules! operations {
    ($(
        $(#[$attribute:meta])*
        fn $name:ident $([$other:ident])? ($($argument:ident: $type:ty),*) = $op:expr;
        $pixels:tt $(, $others:tt)? ($($value:expr),*) => $result:tt
    )+) => {
        impl<P: Pixel, S: AsRef<[P]>> Image<P, S> {$(
            $(#[$attribute])*
            ///
            /// ```
            /// # use freia::*;
            #[doc = concat!("let image = Image::<u8>::from_rows([", stringify!($pixels), "]);")]
            $(#[doc = concat!("let other = Image::from_rows([", stringify!($others), "]);")])?
            #[doc = concat!(
                "let result = image.", stringify!($name), "(",
                operations!(@arguments ($($others)?) $($value),*), ");"
            )]
            #[doc = concat!("assert_eq!(result.as_raw(), ", stringify!($result), ");")]
            /// ```
            #[must_use = "this returns a new image, and leaves its operands as they are"]
            #[track_caller]
            pub fn $name(
                &self,
                $($other: &Image<P, impl AsRef<[P]>>,)?
                $($argument: $type),*
            ) -> Image<P> {
                operations!(@run self $($other)?, $op)
            }
        )+}
    };
    (@arguments () $($value:expr),*) => { stringify!($($value),*) };
    (@arguments ($others:tt) $($value:expr),*) => { concat!("&other" $(, ", ", stringify!($value))*) };
    (@run $image:ident, $op:expr) => { $image.transform($op) };
    (@run $image:ident $other:ident, $op:expr) => { $image.combine($other, $op) };
}
pub(super) use operations;
