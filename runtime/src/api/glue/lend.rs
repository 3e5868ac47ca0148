//! Describing the user's images to a helper, whatever holds their pixels.

use alloc::vec::Vec;
use core::cell::OnceCell;
use core::ffi::c_void;
use core::ops::Deref;
use core::{ptr, slice};

use crate::api::ffi::{Descriptor, freia_data2d};
use crate::api::{Image, Pixel, depth_of};
use crate::pixel::PixelDepth;

/// An image's description for a helper. It holds no borrow, and is valid until the image is next
/// used.
pub struct Lent {
    description: Description,
    first: *mut u8,
    /// The size of the memory from the first pixel to the last.
    bytes: usize,
    /// The pixels from one row to the next.
    stride: usize,
    /// The bits of a pixel, or the code of an interleaved image's format.
    pub bits: i128,
    /// The width in pixels.
    pub width: i128,
    /// The height in pixels.
    pub height: i128,
    /// The width if the rows are packed, so that a fresh copy would have the same layout. Otherwise
    /// 0.
    pub packed_width: i128,
}

/// What the helper takes, which depends on the image's library.
enum Description {
    /// The second is made only for a target that calls the library, since it allocates.
    Freia(StridedImage, OnceCell<Descriptor<'static>>),
    Neutral(NeutralImage),
}

/// The `freia_lent_image` of helpers.
#[repr(C)]
struct StridedImage {
    data: freia_data2d,
    stride: isize,
}

impl Description {
    fn freia(
        first: *mut u8,
        (width, height): (u32, u32),
        stride: usize,
        depth: PixelDepth,
    ) -> Self {
        let data = freia_data2d::whole(first.cast(), ptr::null_mut(), depth, width, height);
        // The stride of a single row may be any number.
        let stride = if height > 1 { stride } else { width as usize };
        let stride = (stride * depth.bytes()).cast_signed();
        Self::Freia(StridedImage { data, stride }, OnceCell::new())
    }
}

/// `freia_rt_image`
#[repr(C)]
struct NeutralImage {
    pixels: *mut u8,
    stride: isize,
    width: u32,
    height: u32,
    pixel_bytes: u32,
    rows: *const *mut u8,
    row_offset: usize,
}

/// What an image held before a helper ran.
pub struct Backup(Vec<u8>);

impl Lent {
    /// Not inlined, so that it is compiled once for all the types that may hold such an image.
    #[inline(never)]
    pub(super) fn shared<P: Pixel, S: AsRef<[P]>>(image: &Image<P, S>) -> Lent {
        Lent::new(image, |it| it.as_raw().as_ptr().cast_mut())
    }

    #[inline(never)]
    pub(super) fn exclusive<P: Pixel, S: AsRef<[P]> + AsMut<[P]>>(image: &mut Image<P, S>) -> Lent {
        Lent::new(image, |it| it.as_raw_mut().as_mut_ptr())
    }

    /// `first` is called last, since any later use of the image would invalidate a pointer for
    /// writing.
    fn new<P: Pixel, S: AsRef<[P]>, I: Deref<Target = Image<P, S>>>(
        image: I,
        first: impl FnOnce(I) -> *mut P,
    ) -> Lent {
        let ((width, height), stride) = (image.dimensions(), image.stride());
        let (bytes, packed) = (size_of_val(image.as_raw()), image.is_packed());
        let first = first(image);
        Lent {
            description: Description::freia(first.cast(), (width, height), stride, depth_of::<P>()),
            first: first.cast(),
            bytes,
            stride,
            bits: 8 * size_of::<P>() as i128,
            width: width.into(),
            height: height.into(),
            packed_width: if packed { width.into() } else { 0 },
        }
    }

    /// Interleaved channels in rows without gaps. `None` unless they fill `samples` exactly: the rest
    /// of a longer buffer shows in some results.
    pub(super) fn interleaved<S>(
        samples: *mut [S],
        channels: usize,
        (width, height): (u32, u32),
        code: i128,
    ) -> Option<Lent> {
        let row = usize::try_from(width).ok()?.checked_mul(channels)?;
        let is_whole = row.checked_mul(height.try_into().ok()?)? == samples.len();
        // Helpers count the bytes of a row, and the rows, in an `int`.
        let stride = i32::try_from(row.checked_mul(size_of::<S>())?).ok()? as isize;
        let image = NeutralImage {
            pixels: samples.cast(),
            stride,
            width,
            height,
            pixel_bytes: (channels * size_of::<S>()) as u32,
            rows: ptr::null(),
            row_offset: 0,
        };
        (is_whole && i32::try_from(height).is_ok()).then(|| Lent {
            description: Description::Neutral(image),
            first: samples.cast(),
            bytes: samples.len() * size_of::<S>(),
            stride: width as usize,
            bits: code,
            width: width.into(),
            height: height.into(),
            packed_width: width.into(),
        })
    }

    fn depth(&self) -> PixelDepth {
        match self.bits {
            8 => PixelDepth::U8,
            _ => PixelDepth::I16,
        }
    }

    /// The window that [`Image::view`] gives. `None` if that would panic.
    pub fn window(&self, bounds: [i128; 4]) -> Option<Lent> {
        let [x, y, width, height] = bounds;
        if width == 0 || height == 0 || x + width > self.width || y + height > self.height {
            return None;
        }
        let offset =
            |x: i128, y: i128| (y as usize * self.stride + x as usize) * self.depth().bytes();
        let (first, sides) = (
            self.first.wrapping_add(offset(x, y)),
            (width as u32, height as u32),
        );
        Some(Lent {
            description: Description::freia(first, sides, self.stride, self.depth()),
            first,
            bytes: offset(width, height - 1),
            width,
            height,
            packed_width: 0,
            ..*self
        })
    }

    /// What a helper takes for it.
    pub fn as_ptr(&self) -> *const c_void {
        match &self.description {
            Description::Freia(image, _) => ptr::from_ref(image).cast(),
            Description::Neutral(image) => ptr::from_ref(image).cast(),
        }
    }

    /// The same for a helper that hands its images to the FREIA library.
    pub fn with_rows(&self) -> *const c_void {
        let Description::Freia(_, descriptor) = &self.description else {
            return self.as_ptr();
        };
        let sides = (self.width as u32, self.height as u32);
        let describe = || Descriptor::new(self.first.cast(), sides, self.stride, self.depth());
        descriptor.get_or_init(describe).as_ptr().cast()
    }

    /// A copy of the pixels.
    ///
    /// # Safety
    /// The image has not been used since it was lent.
    pub unsafe fn back_up(&self) -> Backup {
        // SAFETY: these bytes are the image's own slice.
        Backup(unsafe { slice::from_raw_parts(self.first, self.bytes) }.to_vec())
    }

    /// Undoes what a helper wrote.
    ///
    /// # Safety
    /// As for `back_up`, which made `backup` from this image. It was lent for writing.
    pub unsafe fn restore(&self, backup: &Backup) {
        // SAFETY: the backup is as long as the image's slice, and apart from it.
        unsafe { ptr::copy_nonoverlapping(backup.0.as_ptr(), self.first, self.bytes) }
    }
}
