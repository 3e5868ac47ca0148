//! Copies an image's rows to and from a mapped buffer of the device.

use std::ptr;

use crate::support::{self, NeutralImage};

/// Copying fewer bytes than this takes less time than waking another thread.
const BAND_BYTES: usize = 512 << 10;

/// An image in the program's memory.
#[derive(Clone, Copy)]
pub(super) struct HostImage(NeutralImage);

/// Pointers to rows, of which each thread takes its own.
struct SharedRows<T>(T);

// SAFETY: no two threads touch the same row.
unsafe impl<T> Sync for SharedRows<T> {}

impl HostImage {
    /// # Safety
    /// The image is valid for as long as this is used, and no other thread writes it. If it is
    /// written through this, its rows are writable and apart.
    pub(super) unsafe fn new(image: *const NeutralImage) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { *image })
    }

    /// Calls `copy` with each row, its place in the buffer and its bytes, on several threads.
    fn each_row(self, buffer: *mut [u8], pitch: usize, copy: fn(*mut u8, *mut u8, usize)) {
        let height = self.0.height as usize;
        let bytes = self.0.width as usize * self.0.pixel_bytes as usize;
        assert!(bytes <= pitch && height * pitch <= buffer.len());
        let bands = (height * bytes / BAND_BYTES).clamp(1, support::threads());
        let shared = &SharedRows((self.0, buffer.cast::<u8>()));
        let band = move |band: usize| {
            let SharedRows((image, buffer)) = shared;
            for y in band * height / bands..(band + 1) * height / bands {
                // SAFETY: the image is valid, and has this row.
                let row = unsafe { image.row(y) };
                copy(row, buffer.wrapping_add(y * pitch), bytes);
            }
        };
        match bands {
            1 => band(0),
            _ => support::for_each(bands, &band),
        }
    }

    pub(super) fn copy_to(self, buffer: &mut [u8], pitch: usize) {
        // SAFETY: the row is readable, and its place is within the buffer.
        self.each_row(buffer, pitch, |row, place, bytes| unsafe {
            ptr::copy_nonoverlapping(row, place, bytes)
        });
    }

    pub(super) fn copy_from(self, buffer: &[u8], pitch: usize) {
        let buffer = ptr::from_ref(buffer).cast_mut();
        // SAFETY: an output's row is writable. The buffer is only read.
        self.each_row(buffer, pitch, |row, place, bytes| unsafe {
            ptr::copy_nonoverlapping(place, row, bytes)
        });
    }
}
