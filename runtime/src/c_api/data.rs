//! Images, links and working areas, from `freiaCommonData.h`.
//!
//! An image, its pixels and its row table are three blocks from `malloc`, since programs free and
//! replace them.

use std::ffi::{c_int, c_void};
use std::mem::offset_of;
use std::ptr;

use super::types::{Data2d, In, Out, Status};
use super::{require, status};
use crate::error::{Error, Result};
use crate::pixel::PixelDepth;
use crate::stats;

unsafe extern "C" {
    safe fn malloc(bytes: usize) -> *mut c_void;
    safe fn calloc(count: usize, size: usize) -> *mut c_void;
    fn free(block: *mut c_void);
    #[cfg(unix)]
    fn posix_memalign(block: *mut *mut c_void, alignment: usize, bytes: usize) -> c_int;
}

/// Larger images come from `calloc`, which leaves pages alone until they are used.
#[cfg(unix)]
const MOST_ALIGNED_BYTES: usize = 1 << 26;

#[unsafe(export_name = "__freia_common_alloc")]
pub(super) extern "C" fn freia_common_alloc(bytes: usize) -> *mut c_void {
    stats::note_use();
    malloc(bytes)
}

#[unsafe(export_name = "__freia_common_free")]
pub(super) unsafe extern "C" fn freia_common_free(block: *mut c_void) {
    // SAFETY: the block is null or from `malloc`.
    unsafe { free(block) }
}

/// Zeroed pixels that `free` takes, or null. Where it can, this starts them on a cache line, since
/// a vector that straddles two costs twice as much.
fn black_rows(height: usize, stride: usize) -> *mut c_void {
    #[cfg(unix)]
    if let Some(bytes @ ..MOST_ALIGNED_BYTES) = height.checked_mul(stride) {
        let mut block = ptr::null_mut();
        // SAFETY: on success the block is new, and that long.
        unsafe {
            if posix_memalign(&raw mut block, 64, bytes) == 0 {
                block.write_bytes(0, bytes);
            }
        }
        return block;
    }
    calloc(height, stride)
}

/// Copies all but `mppa_ptr`, for which a struct from the original headers has no room.
///
/// # Safety
/// Both have the other fields.
unsafe fn copy_original_fields(from: In, to: Out) {
    let bytes = offset_of!(Data2d, cl_id) + size_of::<u32>();
    // SAFETY: as the caller promises.
    unsafe { from.cast::<u8>().copy_to(to.cast(), bytes) }
}

fn check_format(bpp: u32, width: u32, height: u32) -> Result<PixelDepth> {
    PixelDepth::from_bits(bpp)
        .filter(|_| width > 0 && height > 0)
        .ok_or(Error::InvalidParam)
}

#[unsafe(export_name = "__freia_common_init_data")]
pub(super) unsafe extern "C" fn freia_common_init_data(
    image: Out,
    pixels: *mut c_void,
    rows: *mut *mut c_void,
    bpp: u32,
    width: u32,
    height: u32,
) -> Status {
    status(|| {
        require(image).and(require(pixels)).and(require(rows))?;
        let depth = check_format(bpp, width, height)?;
        let stride = width as usize * depth.bytes();
        // SAFETY: C passes room for an image, and for `height` row pointers.
        unsafe {
            copy_original_fields(&Data2d::whole(pixels, rows, depth, width, height), image);
            for y in 0..height as usize {
                rows.add(y).write(pixels.wrapping_byte_add(y * stride));
            }
        }
        Ok(())
    })
}

#[unsafe(export_name = "__freia_common_create_data")]
pub(super) extern "C" fn freia_common_create_data(bpp: u32, width: u32, height: u32) -> Out {
    let image: Out = freia_common_alloc(size_of::<Data2d>()).cast();
    let stride = check_format(bpp, width, height)
        .ok()
        .and_then(|depth| depth.bytes().checked_mul(width as usize));
    let pixels = stride.map_or(ptr::null_mut(), |stride| {
        black_rows(height as usize, stride)
    });
    let rows = if pixels.is_null() {
        pixels
    } else {
        calloc(height as usize, size_of::<*mut c_void>())
    };
    // SAFETY: each block is null, or new and large enough.
    unsafe {
        if freia_common_init_data(image, pixels, rows.cast(), bpp, width, height) == 0 {
            (*image).mppa_ptr = image.cast();
            return image;
        }
        free(rows);
        free(pixels);
        free(image.cast());
    }
    ptr::null_mut()
}

#[unsafe(export_name = "__freia_common_init_data_link")]
pub(super) unsafe extern "C" fn freia_common_init_data_link(link: Out, owner: Out) -> Status {
    status(|| {
        require(link).and(require(owner))?;
        // SAFETY: neither is null, so one is an image and the other has room for one.
        unsafe { copy_original_fields(owner, link) };
        Ok(())
    })
}

#[unsafe(export_name = "__freia_common_create_data_link")]
pub(super) unsafe extern "C" fn freia_common_create_data_link(owner: Out) -> Out {
    let link: Out = malloc(size_of::<Data2d>()).cast();
    // SAFETY: `link` is null, or new and large enough.
    unsafe {
        if freia_common_init_data_link(link, owner) == 0 {
            (*link).mppa_ptr = link.cast();
            return link;
        }
        free(link.cast());
    }
    ptr::null_mut()
}

#[unsafe(export_name = "__freia_common_destruct_buffer")]
pub(super) unsafe extern "C" fn freia_common_destruct_buffer(image: Out) -> Status {
    status(|| {
        // SAFETY: the image is null, or owns its two blocks.
        unsafe {
            let image = image.as_mut().ok_or(Error::NullParam)?;
            free(image.raw);
            free(image.row.cast());
            (image.raw, image.row) = (ptr::null_mut(), ptr::null_mut());
        }
        Ok(())
    })
}

#[unsafe(export_name = "__freia_common_destruct_data_link")]
pub(super) unsafe extern "C" fn freia_common_destruct_data_link(link: Out) -> Status {
    // SAFETY: the link is from `malloc`.
    status(|| require(link).map(|()| unsafe { free(link.cast()) }))
}

#[unsafe(export_name = "__freia_common_destruct_data")]
pub(super) unsafe extern "C" fn freia_common_destruct_data(image: Out) -> Status {
    // SAFETY: the image is null, which both report alike, or from `malloc` with its two blocks.
    unsafe { freia_common_destruct_buffer(image) | freia_common_destruct_data_link(image) }
}

fn set_working_area(image: &mut Data2d, x: u32, y: u32, width: u32, height: u32) -> Result {
    let fits =
        |start: u32, len, whole| len > 0 && start.checked_add(len).is_some_and(|end| end <= whole);
    if !fits(x, width, image.width) || !fits(y, height, image.height) {
        return Err(Error::Size);
    }
    (image.x_start_wa, image.y_start_wa) = (x, y);
    (image.width_wa, image.height_wa) = (width, height);
    Ok(())
}

#[unsafe(export_name = "__freia_common_set_wa")]
pub(super) unsafe extern "C" fn freia_common_set_wa(
    image: Out,
    x: u32,
    y: u32,
    width: u32,
    height: u32,
) -> Status {
    // SAFETY: the pointer is null or an image.
    let image = unsafe { image.as_mut() };
    status(|| set_working_area(image.ok_or(Error::NullParam)?, x, y, width, height))
}

#[unsafe(export_name = "__freia_common_reset_wa")]
pub(super) unsafe extern "C" fn freia_common_reset_wa(image: Out) -> Status {
    status(|| {
        // SAFETY: the pointer is null or an image.
        let image = unsafe { image.as_mut() }.ok_or(Error::NullParam)?;
        set_working_area(image, 0, 0, image.width, image.height)
    })
}

#[unsafe(export_name = "__freia_common_get_wa")]
pub(super) unsafe extern "C" fn freia_common_get_wa(
    image: In,
    x: *mut u32,
    y: *mut u32,
    width: *mut u32,
    height: *mut u32,
) -> Status {
    status(|| {
        require(image)?;
        [x, y, width, height]
            .into_iter()
            .try_for_each(|place| require(place))?;
        // SAFETY: no pointer is null.
        unsafe {
            (*x, *y) = ((*image).x_start_wa, (*image).y_start_wa);
            (*width, *height) = ((*image).width_wa, (*image).height_wa);
        }
        Ok(())
    })
}

#[unsafe(export_name = "__freia_common_check_image_not_null")]
pub(super) extern "C" fn freia_common_check_image_not_null(image: In) -> bool {
    !image.is_null()
}

#[unsafe(export_name = "__freia_common_check_value_compat")]
pub(super) extern "C" fn freia_common_check_value_compat(a: c_int, b: c_int) -> bool {
    a == b
}
