//! Working areas as the C library takes them: of either depth, and overlapping in any way.

use alloc::vec::Vec;
use core::ffi::c_char;
use core::marker::PhantomData;
use core::ops::Range;
use core::ptr;

use crate::error::{Error, Result, try_filled};
use crate::support::NeutralImage;

/// The working area of an image, at least 1×1. Its pixels are reached only through pointers.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Area<'a>(NeutralImage, PhantomData<&'a ()>);

impl Area<'_> {
    /// Rows that start `stride` pixels apart.
    ///
    /// # Safety
    /// The size is not empty, and no other thread writes the pixels while the area lives. If the
    /// area is used as an output, they are writable and nothing else reads them.
    pub(crate) unsafe fn strided<P>(first: *const P, size: (u32, u32), stride: usize) -> Self {
        let image = NeutralImage {
            pixels: first.cast_mut().cast(),
            stride: stride.wrapping_mul(size_of::<P>()).cast_signed(),
            width: size.0,
            height: size.1,
            pixel_bytes: size_of::<P>() as u32,
            rows: ptr::null(),
            row_offset: 0,
        };
        Self(image, PhantomData)
    }

    /// Width and height.
    pub(crate) fn size(self) -> (usize, usize) {
        (self.0.width as usize, self.0.height as usize)
    }

    pub(crate) fn is_like(self, other: Area) -> bool {
        self.size() == other.size() && self.0.pixel_bytes == other.0.pixel_bytes
    }

    /// The part in these columns and rows, which is not empty.
    pub(crate) fn crop(self, columns: Range<usize>, rows: Range<usize>) -> Self {
        let (width, height) = self.size();
        assert!(!columns.is_empty() && columns.end <= width);
        assert!(!rows.is_empty() && rows.end <= height);
        let mut image = self.0;
        let left = columns.start * image.pixel_bytes as usize;
        if image.rows.is_null() {
            let above = image.stride * rows.start.cast_signed();
            image.pixels = image.pixels.wrapping_offset(above).wrapping_add(left);
        } else {
            image.rows = image.rows.wrapping_add(rows.start);
            image.row_offset += left;
        }
        (image.width, image.height) = (columns.len() as u32, rows.len() as u32);
        Self(image, PhantomData)
    }

    /// The place of a pixel of a [`Buffer`].
    fn word(self, x: usize, y: usize) -> *mut i16 {
        assert!(self.0.rows.is_null() && self.0.pixel_bytes == 2);
        let place: *mut c_char = self.crop(x..x + 1, y..y + 1).0.pixels;
        place.cast()
    }

    pub(crate) fn get(self, x: usize, y: usize) -> i16 {
        // SAFETY: the place is that of one of the area's pixels.
        unsafe { self.word(x, y).read() }
    }

    pub(crate) fn set(self, x: usize, y: usize, value: i16) {
        // SAFETY: the place is that of one of the area's pixels, and the area is an output.
        unsafe { self.word(x, y).write(value) }
    }
}

/// A temporary image of 16 bits, as the simulators keep them.
pub(crate) struct Buffer {
    /// Reached through `area`.
    _pixels: Vec<i16>,
    area: Area<'static>,
}

impl Buffer {
    /// Zeros, of a size that is not empty.
    pub(crate) fn new((width, height): (usize, usize)) -> Result<Self> {
        assert!(width > 0 && height > 0);
        let side = |pixels| u32::try_from(pixels).map_err(|_| Error::OutOfMemory);
        let count = width.checked_mul(height).ok_or(Error::OutOfMemory)?;
        let mut pixels = try_filled(0_i16, count)?;
        // SAFETY: the pixels are there, and `area` lends them for no longer than they live.
        let area =
            unsafe { Area::strided(pixels.as_mut_ptr(), (side(width)?, side(height)?), width) };
        Ok(Self {
            _pixels: pixels,
            area,
        })
    }

    pub(crate) fn area(&self) -> Area<'_> {
        self.area
    }
}
