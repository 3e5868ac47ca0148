//! The image type of `freia_helper.h`.

use core::ffi::c_char;

/// `freia_rt_image`
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct NeutralImage {
    pub pixels: *mut c_char,
    pub stride: isize,
    pub width: u32,
    pub height: u32,
    pub pixel_bytes: u32,
    pub rows: *const *mut c_char,
    pub row_offset: usize,
}
