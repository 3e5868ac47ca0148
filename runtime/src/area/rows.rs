//! An area's rows as bytes, to and from a buffer that has a pitch.

use std::ptr;

use super::Area;
use crate::helper_support::pool;

/// Less than this is copied sooner than another thread wakes.
const BAND_BYTES: usize = 512 << 10;

/// Pointers to rows, of which each thread takes its own.
struct Shared<T>(T);

// SAFETY: no two threads touch the same row.
unsafe impl<T> Sync for Shared<T> {}

impl Area<'_> {
    /// Calls `copy` with each row, its place in the buffer and its bytes, on several threads.
    fn each_row(self, buffer: *mut [u8], pitch: usize, copy: fn(*mut u8, *mut u8, usize)) {
        let (height, size) = (self.rows.len(), self.depth.bytes());
        let bytes = self.width * size;
        assert!(bytes <= pitch && height * pitch <= buffer.len());
        let bands = (height * bytes / BAND_BYTES).clamp(1, pool::threads());
        let shared = &Shared((self.rows, buffer.cast::<u8>()));
        let left = self.left * size;
        let band = move |band: usize| {
            let Shared((rows, buffer)) = shared;
            for y in band * height / bands..(band + 1) * height / bands {
                let row = rows[y].cast::<u8>().wrapping_add(left);
                copy(row, buffer.wrapping_add(y * pitch), bytes);
            }
        };
        match bands {
            1 => band(0),
            _ => pool::for_each(bands, &band),
        }
    }

    pub(crate) fn export_rows(self, buffer: &mut [u8], pitch: usize) {
        // SAFETY: the row is readable, and its place is within the buffer.
        self.each_row(buffer, pitch, |row, place, bytes| unsafe {
            ptr::copy_nonoverlapping(row, place, bytes)
        });
    }

    /// The area's rows must be apart.
    pub(crate) fn import_rows(self, buffer: &[u8], pitch: usize) {
        let buffer = ptr::from_ref(buffer).cast_mut();
        // SAFETY: an output's row is writable and no view of it is held. The buffer is only read.
        self.each_row(buffer, pitch, |row, place, bytes| unsafe {
            ptr::copy_nonoverlapping(place, row, bytes)
        });
    }
}
