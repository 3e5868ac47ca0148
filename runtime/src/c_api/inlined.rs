//! Functions that our headers define inline, and that the original headers leave to the library.

use std::slice;

use super::types::{Data2d, In, Out};
use crate::environment::warn;

#[unsafe(export_name = "__freia_common_protect_coord")]
extern "C" fn mirror(coordinate: i32, size: u32) -> i32 {
    let distance = coordinate.max(!coordinate) as u32;
    match distance.checked_div(size) {
        None => 0,
        Some(folds) if folds % 2 == 0 => (distance % size) as i32,
        Some(_) => (size - 1 - distance % size) as i32,
    }
}

/// # Safety
/// `image` holds pixels of type `T`, and the place lies in its working area.
unsafe fn pixel<T>(image: In, x: i32, y: i32) -> *mut T {
    // SAFETY: as the caller promises.
    unsafe {
        let row = *(*image).row.add((*image).y_start_wa as usize + y as usize);
        row.cast::<T>()
            .add((*image).x_start_wa as usize + x as usize)
    }
}

/// # Safety
/// `image` holds pixels of type `T`.
unsafe fn mirrored_pixel<T>(image: In, x: i32, y: i32) -> *mut T {
    // SAFETY: mirroring leads into the working area.
    unsafe {
        let (x, y) = (mirror(x, (*image).width_wa), mirror(y, (*image).height_wa));
        pixel(image, x, y)
    }
}

/// # Safety
/// `image` holds pixels of type `T`.
unsafe fn pixel_inside<T: Copy>(image: In, x: i32, y: i32) -> Option<T> {
    let fits = |at, size| u32::try_from(at).is_ok_and(|at| at < size);
    // SAFETY: the pixel is read only if it lies in the working area.
    unsafe {
        (fits(x, (*image).width_wa) && fits(y, (*image).height_wa)).then(|| *pixel(image, x, y))
    }
}

/// `$narrow` and `$wide` are the pixel types to use for images of 8 and of 16 bits.
macro_rules! accessors {
    ($($suffix:literal: $value:ty, $narrow:ty, $wide:ty;)+) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("__freia_common_getb", $suffix))]
            unsafe extern "C" fn getb(image: In, x: i32, y: i32, border: $value) -> $value {
                // SAFETY: C passes an image, of the right depth for a typed accessor.
                unsafe {
                    match (*image).bpp {
                        8 => pixel_inside::<$narrow>(image, x, y).map_or(border, <$value>::from),
                        _ => pixel_inside::<$wide>(image, x, y).map_or(border, <$value>::from),
                    }
                }
            }

            #[unsafe(export_name = concat!("__freia_common_getu", $suffix))]
            unsafe extern "C" fn getu(image: In, x: i32, y: i32) -> $value {
                // SAFETY: as above.
                unsafe {
                    match (*image).bpp {
                        8 => <$value>::from(*mirrored_pixel::<$narrow>(image, x, y)),
                        _ => <$value>::from(*mirrored_pixel::<$wide>(image, x, y)),
                    }
                }
            }

            #[unsafe(export_name = concat!("__freia_common_setu", $suffix))]
            unsafe extern "C" fn setu(image: Out, x: i32, y: i32, value: $value) {
                // SAFETY: as above.
                unsafe {
                    match (*image).bpp {
                        8 => *mirrored_pixel(image, x, y) = value as $narrow,
                        _ => *mirrored_pixel(image, x, y) = value as $wide,
                    }
                }
            }
        };
    )+};
}

accessors! {
    "": i32, u8, i16;
    "_uint8_t": u8, u8, u8;
    "_int16_t": i16, i16, i16;
}

/// Whether the images before the first null agree in `property`.
///
/// # Safety
/// `words` has `count` entries, and those before a null are images.
unsafe fn all_agree(words: *const In, count: usize, property: fn(&Data2d) -> [u32; 2]) -> bool {
    // SAFETY: as the caller promises.
    let words = unsafe { slice::from_raw_parts(words, count) };
    let Some(end) = words.iter().position(|image| image.is_null()) else {
        warn(format_args!("a check takes at most {} images", count - 1));
        return false;
    };
    // SAFETY: as the caller promises.
    let mut values = words[..end].iter().map(|&it| property(unsafe { &*it }));
    values
        .next()
        .is_some_and(|first| values.all(|it| it == first))
}

macro_rules! checks {
    ($($name:literal => $property:expr,)+) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("__freia_common_check_image_", $name, "_compat"))]
            unsafe extern "C" fn check(words: *const In, count: usize) -> bool {
                // SAFETY: `exports.rs` passes the arguments that C gave it.
                unsafe { all_agree(words, count, $property) }
            }
        };
    )+};
}

checks! {
    "window" => |image| [image.width_wa, image.height_wa],
    "size" => |image| [image.width, image.height],
    "bpp" => |image| [image.bpp, 0],
}
