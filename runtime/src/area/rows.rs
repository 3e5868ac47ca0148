//! An area's rows as bytes, to and from a buffer that has a pitch.

use std::slice;

use super::Area;

impl Area<'_> {
    /// Where each row starts, and the bytes in one.
    fn byte_rows(self) -> (impl Iterator<Item = *mut u8>, usize) {
        let size = self.depth.bytes();
        let start =
            move |row: &*mut std::ffi::c_void| row.cast::<u8>().wrapping_add(self.left * size);
        (self.rows.iter().map(start), self.width * size)
    }

    pub(crate) fn export_rows(self, buffer: &mut [u8], pitch: usize) {
        let (rows, bytes) = self.byte_rows();
        for (row, to) in rows.zip(buffer.chunks_mut(pitch)) {
            // SAFETY: the row is readable, and `buffer` is borrowed for this call alone.
            to[..bytes].copy_from_slice(unsafe { slice::from_raw_parts(row, bytes) });
        }
    }

    pub(crate) fn import_rows(self, buffer: &[u8], pitch: usize) {
        let (rows, bytes) = self.byte_rows();
        for (row, from) in rows.zip(buffer.chunks(pitch)) {
            // SAFETY: an output's row is writable, and no view of it is held.
            unsafe { slice::from_raw_parts_mut(row, bytes) }.copy_from_slice(&from[..bytes]);
        }
    }
}
