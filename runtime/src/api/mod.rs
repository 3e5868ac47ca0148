//! The Rust API. It checks sizes and makes outputs; `ops` does the rest, as it does for C.

mod atomic;
mod composite;
mod draw;
pub mod ffi;
#[cfg(not(target_os = "none"))]
mod files;
pub mod glue;
#[cfg(feature = "image")]
mod gray_image;
mod image;
mod kernel;
mod operate;
mod pixels;
pub mod runtime;

use alloc::string::String;
use core::fmt;

pub use self::image::{Image, View, ViewMut};
#[cfg(not(target_os = "none"))]
pub use files::{FrameWriter, Frames};
pub use kernel::Kernel;

/// The type of a pixel: `u8` or `i16`.
///
/// ```
/// use freia::{Image, Pixel};
///
/// fn contrast<P: Pixel>(image: &Image<P>) -> i32 {
///     image.global_max() - image.global_min()
/// }
/// assert_eq!(contrast(&Image::<u8>::from_rows([[3, 10]])), 7);
/// assert_eq!(contrast(&Image::<i16>::from_rows([[-3, 10]])), 13);
/// ```
pub trait Pixel:
    sealed::Sealed + Copy + Default + Ord + Into<i32> + fmt::Debug + Send + Sync + 'static
{
}

impl Pixel for u8 {}
impl Pixel for i16 {}

mod sealed {
    pub trait Sealed {}
    impl Sealed for u8 {}
    impl Sealed for i16 {}
}

fn depth_of<P: Pixel>() -> crate::pixel::PixelDepth {
    use crate::pixel::PixelDepth;
    match size_of::<P>() {
        1 => PixelDepth::U8,
        _ => PixelDepth::I16,
    }
}

/// Why a file or a buffer cannot be used as an image. The message names the file and the cause.
///
/// ```
/// let error = freia::Image::<u8>::load("missing.png").unwrap_err();
/// assert!(error.to_string().starts_with("missing.png: "));
/// ```
#[derive(Clone)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The message alone, since this is what a `main` that returns the error prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for Error {}
