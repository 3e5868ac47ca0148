//! The image type of `freia_helper.h`.

use std::ffi::c_char;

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

impl NeutralImage {
    /// # Safety
    /// `y` is less than the height, and a table of rows is still alive.
    pub(crate) unsafe fn row(&self, y: usize) -> *mut u8 {
        let start = match self.rows.is_null() {
            true => self.pixels.wrapping_offset(y as isize * self.stride),
            // SAFETY: the caller's promise.
            false => unsafe { *self.rows.add(y) }.wrapping_add(self.row_offset),
        };
        start.cast()
    }
}
