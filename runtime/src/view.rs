//! Safe access to pixels that are reached through a table of row pointers.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::{ptr, slice};

use crate::support::NeutralImage;

/// A rectangle of pixels to read, at least 1×1.
#[derive(Clone, Copy)]
pub(crate) struct PlaneView<'a, T> {
    rows: &'a [*mut c_void],
    left: usize,
    width: usize,
    pixels: PhantomData<&'a [T]>,
}

impl<'a, T> PlaneView<'a, T> {
    /// # Safety
    /// Each of `rows` points at `left + width` aligned pixels, of which nothing writes the last
    /// `width` during `'a`.
    pub(crate) unsafe fn new(rows: &'a [*mut c_void], left: usize, width: usize) -> Self {
        Self {
            rows,
            left,
            width,
            pixels: PhantomData,
        }
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    pub(crate) fn height(&self) -> usize {
        self.rows.len()
    }

    #[inline(always)]
    fn start(&self, y: usize) -> *mut T {
        self.rows[y].cast::<T>().wrapping_add(self.left)
    }

    #[inline(always)]
    pub(crate) fn row(&self, y: usize) -> &'a [T] {
        // SAFETY: `new` was promised these pixels.
        unsafe { slice::from_raw_parts(self.start(y), self.width) }
    }

    pub(crate) fn rows(self) -> impl Iterator<Item = &'a [T]> {
        (0..self.height()).map(move |y| self.row(y))
    }

    /// For C to read, during `'a`.
    pub(crate) fn into_neutral(self) -> NeutralImage {
        let side = |pixels| u32::try_from(pixels).expect("an image's sides fit in 32 bits");
        NeutralImage {
            pixels: ptr::null_mut(),
            stride: 0,
            width: side(self.width),
            height: side(self.height()),
            pixel_bytes: size_of::<T>() as u32,
            rows: self.rows.as_ptr().cast(),
            row_offset: self.left * size_of::<T>(),
        }
    }

    /// The rectangle of this size whose corner is at `x`, `y`.
    pub(crate) fn crop(self, x: usize, y: usize, width: usize, height: usize) -> Self {
        assert!(x <= self.width && width <= self.width - x);
        Self {
            rows: &self.rows[y..][..height],
            left: self.left + x,
            width,
            ..self
        }
    }
}

/// A rectangle of pixels to write. It lends one row at a time, so its rows may share memory.
pub(crate) struct PlaneViewMut<'a, T>(PlaneView<'a, T>);

impl<'a, T> PlaneViewMut<'a, T> {
    /// # Safety
    /// As for [`PlaneView::new`], and the pixels are writable and nothing else reads them during `'a`.
    pub(crate) unsafe fn new(rows: &'a [*mut c_void], left: usize, width: usize) -> Self {
        // SAFETY: the caller promises more than this needs.
        Self(unsafe { PlaneView::new(rows, left, width) })
    }

    pub(crate) fn width(&self) -> usize {
        self.0.width()
    }

    pub(crate) fn height(&self) -> usize {
        self.0.height()
    }

    #[inline(always)]
    pub(crate) fn row(&mut self, y: usize) -> &mut [T] {
        // SAFETY: `new` was promised these pixels, and `self` stays borrowed while the row is.
        unsafe { slice::from_raw_parts_mut(self.0.start(y), self.0.width) }
    }

    /// For C to write through, during `'a`.
    pub(crate) fn into_neutral(self) -> NeutralImage {
        self.0.into_neutral()
    }
}

/// What a kernel reads: other pixels than it writes, or exactly the same.
#[derive(Clone, Copy)]
pub(crate) enum KernelInput<'a, T> {
    Separate(PlaneView<'a, T>),
    /// The output itself, whose rows then share no memory with each other.
    InPlace,
}
