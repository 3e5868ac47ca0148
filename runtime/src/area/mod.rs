//! Working areas as C hands them over: of either depth, and overlapping in any way.
//! This module alone turns them into views, after proving that Rust's aliasing rules hold.

mod overlap;

use std::ffi::c_void;
use std::ops::Range;

use crate::error::{Error, Result, try_filled, try_with_capacity};
use crate::pixel::{Pixel, PixelDepth, with_pixel};
use crate::view::{KernelInput, PlaneView, PlaneViewMut};
use overlap::Overlap;

/// The working area of an image, at least 1×1.
///
/// The closures that its methods take must reach pixels only through the views they are given.
#[derive(Clone, Copy)]
pub(crate) struct Area<'a> {
    rows: &'a [*mut c_void],
    left: usize,
    width: usize,
    depth: PixelDepth,
}

impl<'a> Area<'a> {
    /// # Safety
    /// Each of `rows` points at `left + width` aligned pixels of `depth`, which no other thread
    /// writes during `'a`. If the area is used as an output, they are writable and no other thread
    /// reads them.
    pub(crate) unsafe fn new(
        rows: &'a [*mut c_void],
        left: usize,
        width: usize,
        depth: PixelDepth,
    ) -> Result<Self> {
        if rows.is_empty() || width == 0 {
            return Err(Error::Size);
        }
        Ok(Self {
            rows,
            left,
            width,
            depth,
        })
    }

    /// Width and height.
    pub(crate) fn size(self) -> (usize, usize) {
        (self.width, self.rows.len())
    }

    pub(crate) fn depth(self) -> PixelDepth {
        self.depth
    }

    /// The part in these columns and rows, which is not empty.
    pub(crate) fn crop(self, columns: Range<usize>, rows: Range<usize>) -> Self {
        assert!(!columns.is_empty() && !rows.is_empty() && columns.end <= self.width);
        Self {
            rows: &self.rows[rows],
            left: self.left + columns.start,
            width: columns.len(),
            ..self
        }
    }

    fn view<T: Pixel>(self) -> PlaneView<'a, T> {
        assert_eq!(self.depth, T::DEPTH);
        // SAFETY: the pixels are `T`s, and each caller ends the view before they are written.
        unsafe { PlaneView::new(self.rows, self.left, self.width) }
    }

    /// Runs a kernel that only reads.
    pub(crate) fn read<T: Pixel, R, const N: usize>(
        inputs: [Self; N],
        kernel: impl FnOnce([PlaneView<T>; N]) -> R,
    ) -> R {
        kernel(inputs.map(Self::view))
    }

    /// Runs a kernel that has no other image.
    pub(crate) fn write<T: Pixel, R>(self, kernel: impl FnOnce(PlaneViewMut<T>) -> R) -> R {
        assert_eq!(self.depth, T::DEPTH);
        // SAFETY: the pixels are `T`s, and any other view that the kernel has is of other pixels.
        kernel(unsafe { PlaneViewMut::new(self.rows, self.left, self.width) })
    }

    /// Runs a kernel as if all of `inputs` were read before this area is written.
    /// Only an input that partly overlaps the area is copied for that.
    pub(crate) fn compute<T: Pixel, S: Pixel, const N: usize>(
        self,
        inputs: [Self; N],
        kernel: impl FnOnce(PlaneViewMut<T>, [KernelInput<S>; N]) -> Result,
    ) -> Result {
        let mut copies = [const { None }; N];
        let mut views = [KernelInput::InPlace; N];
        for ((input, copy), view) in inputs.into_iter().zip(&mut copies).zip(&mut views) {
            *view = match overlap::between(self, input)? {
                Overlap::None => KernelInput::Separate(input.view()),
                Overlap::Exact => KernelInput::InPlace,
                Overlap::Partial => {
                    KernelInput::Separate(copy.insert(Buffer::copy_of(input)?).area().view())
                }
            };
        }
        self.write(|out| kernel(out, views))
    }

    /// Runs a kernel that reads back what it writes, and sees `input` as it was at the start.
    pub(crate) fn update<T: Pixel>(
        self,
        input: Self,
        kernel: impl FnOnce(PlaneViewMut<T>, PlaneView<T>),
    ) -> Result {
        if overlap::within(self)? {
            let copy = Buffer::copy_of(self)?;
            copy.area().write(|out| kernel(out, input.view()));
            self.copy_from_separate(copy.area());
        } else if overlap::between(self, input)? == Overlap::None {
            self.write(|out| kernel(out, input.view()));
        } else {
            let copy = Buffer::copy_of(input)?;
            self.write(|out| kernel(out, copy.area().view()));
        }
        Ok(())
    }

    fn copy_from_separate(self, source: Self) {
        with_pixel!(self.depth, T => self.write(|mut out: PlaneViewMut<T>| {
            for (y, row) in source.view().rows().enumerate() {
                out.row(y).copy_from_slice(row);
            }
        }));
    }
}

/// A temporary image.
pub(crate) struct Buffer {
    /// Reached through `rows`. Its type is aligned for either depth.
    _pixels: Vec<i16>,
    rows: Vec<*mut c_void>,
    width: usize,
    depth: PixelDepth,
}

impl Buffer {
    /// Zeros, of a size that is not empty.
    pub(crate) fn new((width, height): (usize, usize), depth: PixelDepth) -> Result<Self> {
        let stride = (width * depth.bytes()).div_ceil(size_of::<i16>());
        let mut pixels = try_filled(0, stride.checked_mul(height).ok_or(Error::OutOfMemory)?)?;
        let first: *mut i16 = pixels.as_mut_ptr();
        let mut rows = try_with_capacity(height)?;
        rows.extend((0..height).map(|y| first.wrapping_add(y * stride).cast::<c_void>()));
        Ok(Self {
            _pixels: pixels,
            rows,
            width,
            depth,
        })
    }

    pub(crate) fn like(area: Area) -> Result<Self> {
        Self::new(area.size(), area.depth)
    }

    fn copy_of(area: Area) -> Result<Self> {
        let copy = Self::like(area)?;
        copy.area().copy_from_separate(area);
        Ok(copy)
    }

    pub(crate) fn area(&self) -> Area<'_> {
        Area {
            rows: &self.rows,
            left: 0,
            width: self.width,
            depth: self.depth,
        }
    }
}
