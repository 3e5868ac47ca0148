//! A working area as packed rows or as text, from `freiaCommonData.h`.

use std::ffi::{c_int, c_void};

use super::types::{In, Out, Status};
use super::{areas, image_functions, require, status};
use crate::area::Area;
use crate::error::{Result, try_with_capacity};
use crate::ops::atomic::transfer;
use crate::pixel::{PixelDepth, with_pixel};
use crate::view::PlaneView;

/// Runs `copy` on an image's area, and on `buffer` as packed rows of the same size.
///
/// # Safety
/// `buffer` is null or holds that many pixels of `depth`, which defaults to the image's.
unsafe fn with_packed(
    image: In,
    buffer: *mut c_void,
    depth: Option<PixelDepth>,
    copy: fn(Area, Area) -> Result,
) -> Status {
    status(|| {
        require(buffer)?;
        // SAFETY: C keeps the module's contract.
        let [image] = unsafe { areas([image]) }?;
        let ((width, height), depth) = (image.size(), depth.unwrap_or(image.depth()));
        let mut rows = try_with_capacity(height)?;
        rows.extend((0..height).map(|y| buffer.wrapping_byte_add(y * width * depth.bytes())));
        // SAFETY: the rows lie within the buffer.
        copy(image, unsafe { Area::new(&rows, 0, width, depth) }?)
    })
}

macro_rules! packed_functions {
    ($($export:ident, $import:ident: $pixel:ty, $depth:expr;)+) => {$(
        #[unsafe(export_name = concat!("__", stringify!($export)))]
        pub(super) unsafe extern "C" fn $export(buffer: *mut $pixel, image: In) -> Status {
            // SAFETY: C passes a buffer as large as the area.
            unsafe { with_packed(image, buffer.cast(), $depth, |image, packed| transfer(packed, image)) }
        }

        #[unsafe(export_name = concat!("__", stringify!($import)))]
        pub(super) unsafe extern "C" fn $import(image: Out, buffer: *const $pixel) -> Status {
            // SAFETY: C passes a buffer as large as the area, and it is only read.
            unsafe { with_packed(image, buffer.cast_mut().cast(), $depth, transfer) }
        }
    )+};
}

packed_functions! {
    freia_common_export, freia_common_import: c_void, None;
    freia_common_export_uint8_t, freia_common_import_uint8_t: u8, Some(PixelDepth::U8);
    freia_common_export_int16_t, freia_common_import_int16_t: i16, Some(PixelDepth::I16);
}

image_functions! {
    [image: In] () {
        freia_common_print_data => {
            with_pixel!(image.depth(), T => Area::read([image], |[image]| print::<T>(image)));
            Ok(())
        },
    }
}

/// Prints through C's `stdout`, so that the text keeps its place among the program's own.
fn print<T: ToString>(image: PlaneView<T>) {
    unsafe extern "C" {
        safe fn putchar(byte: c_int) -> c_int;
    }
    for row in image.rows() {
        for (x, pixel) in row.iter().enumerate() {
            let separator = if x + 1 < row.len() { b' ' } else { b'\n' };
            for byte in pixel.to_string().bytes().chain([separator]) {
                putchar(byte.into());
            }
        }
    }
}
