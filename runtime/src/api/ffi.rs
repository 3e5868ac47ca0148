//! Handing images to C, without a copy.
//!
//! The bindings that `freia_build::Build::bindings` generates use the types here, so a C function
//! of a `freia_data2d *` takes what [`Image::as_c`] and [`Image::as_c_mut`] lend.
//!
//! ```
//! use freia::Image;
//! use freia::ffi::{FREIA_OK, freia_data2d, freia_status};
//!
//! unsafe extern "C" {
//!     fn freia_aipo_not(out: *mut freia_data2d, input: *const freia_data2d) -> freia_status;
//! }
//!
//! let (input, mut out) = (Image::<u8>::from_rows([[0, 5]]), Image::<u8>::new(2, 1));
//! // SAFETY: the function writes only `out`, and keeps neither pointer.
//! let status = unsafe { freia_aipo_not(out.as_c_mut().as_ptr(), input.as_c().as_ptr()) };
//! assert_eq!((status, out.as_raw()), (FREIA_OK, &[255, 250][..]));
//! ```

use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::c_void;
use core::marker::PhantomData;

use super::{Image, Pixel, depth_of};
use crate::area::Area;
pub use crate::c_api::types::{Data2d as freia_data2d, DataIo as freia_dataio};
use crate::pixel::PixelDepth;

/// What a FREIA call returns: [`FREIA_OK`], or a negative value.
#[allow(non_camel_case_types)]
pub type freia_status = i32;

/// The status of a call that succeeded.
pub const FREIA_OK: freia_status = 0;

/// Includes the declarations that `freia_build::Build::bindings` made for the library of this name.
///
/// With `Build::new().bindings("c/vision.h").compile("vision")` in the build script, write
/// `mod c { freia::include_bindings!("vision"); }`, and the header's functions, types and constants
/// are in `c`. The repository's `examples/mixed` is a whole package that does this.
#[macro_export]
macro_rules! include_bindings {
    ($library:literal) => {
        include!(concat!(
            env!("OUT_DIR"),
            "/freia/",
            $library,
            "/bindings.rs"
        ));
    };
}

/// A [`freia_data2d`] that describes a borrowed image. See the [module](self) for an example.
///
/// Its working area is the whole image, and `row` follows the image's stride. C must not free it or
/// its pixels, nor use it after this value is dropped.
#[derive(Debug)]
pub struct Descriptor<'a> {
    /// C may move the working area, even of an input.
    data: Cell<freia_data2d>,
    /// The row pointers that `data` points at.
    _rows: Vec<*mut c_void>,
    pixels: PhantomData<&'a ()>,
}

impl Descriptor<'_> {
    /// `first` leads to all the rows, which start `stride` pixels apart.
    pub(super) fn new(
        first: *mut c_void,
        (width, height): (u32, u32),
        stride: usize,
        depth: PixelDepth,
    ) -> Self {
        let start = |y| first.wrapping_byte_add(y * stride * depth.bytes());
        let mut rows: Vec<_> = (0..height as usize).map(start).collect();
        let data = freia_data2d::whole(first, rows.as_mut_ptr(), depth, width, height);
        Self {
            data: Cell::new(data),
            _rows: rows,
            pixels: PhantomData,
        }
    }

    /// The pointer to pass to C, for a `const` parameter or any other. It is valid until this value
    /// is moved or dropped, which for a temporary is the end of the statement.
    pub fn as_ptr(&self) -> *mut freia_data2d {
        self.data.as_ptr()
    }
}

impl<P: Pixel, S: AsRef<[P]>> Image<P, S> {
    /// Lends the image to C, which must only read its pixels. See [`ffi`](self) for an example.
    pub fn as_c(&self) -> Descriptor<'_> {
        let first = self.as_raw().as_ptr().cast_mut().cast();
        Descriptor::new(first, self.dimensions(), self.stride(), depth_of::<P>())
    }

    /// Only for use as an input.
    pub(super) fn area(&self) -> Area<'_> {
        // SAFETY: an image is not empty, and its rows lie in a slice that stays borrowed.
        unsafe { Area::strided(self.as_raw().as_ptr(), self.dimensions(), self.stride()) }
    }
}

impl<P: Pixel, S: AsRef<[P]> + AsMut<[P]>> Image<P, S> {
    /// Lends the image to C, which may write its pixels. See [`ffi`](self) for an example.
    pub fn as_c_mut(&mut self) -> Descriptor<'_> {
        let first = self.as_raw_mut().as_mut_ptr().cast();
        Descriptor::new(first, self.dimensions(), self.stride(), depth_of::<P>())
    }

    pub(super) fn area_mut(&mut self) -> Area<'_> {
        let (size, stride) = (self.dimensions(), self.stride());
        // SAFETY: an image is not empty, and its rows lie in a slice that stays borrowed exclusively.
        unsafe { Area::strided(self.as_raw_mut().as_mut_ptr(), size, stride) }
    }
}
