//! PNG for the frame channels of the `freia` crate, which are written in C.
//!
//! That crate's `frames/freia_png.h` declares and describes these functions. They work in memory:
//! the channel finds where a PNG ends, and so reads nothing of the frame after it.

mod grey;

use std::ffi::c_void;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::slice;

/// `freia_png_cause`
type Cause = [u8; 256];

type Append = unsafe extern "C" fn(*mut c_void, *const u8, usize) -> bool;

/// `freia_png_header`
#[repr(C)]
#[derive(Default)]
struct PngHeader {
    width: u32,
    height: u32,
    sample_bytes: u32,
    scaled_bits: u32,
    is_animated: bool,
}

/// Runs the body of a C function, which a panic must not leave.
///
/// # Safety
/// `cause` can be written.
unsafe fn report(cause: *mut Cause, body: impl FnOnce() -> Result<(), String>) -> bool {
    let outcome = panic::catch_unwind(AssertUnwindSafe(body));
    let Err(message) = outcome.unwrap_or_else(|_| Err("the PNG library has failed".into())) else {
        return true;
    };
    let mut text: Cause = [0; _];
    let length = message.floor_char_boundary(text.len() - 1);
    text[..length].copy_from_slice(&message.as_bytes()[..length]);
    // SAFETY: as the caller promises.
    unsafe { cause.write(text) };
    false
}

#[unsafe(no_mangle)]
unsafe extern "C" fn freia_png_inspect(
    file: *const u8,
    file_bytes: usize,
    most_pixels: u32,
    header: *mut PngHeader,
    cause: *mut Cause,
) -> bool {
    // SAFETY: C passes a file of that length, and room for a header and a cause.
    unsafe {
        let file = slice::from_raw_parts(file, file_bytes);
        report(cause, || {
            grey::inspect(file, most_pixels).map(|found| header.write(found))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn freia_png_decode(
    file: *const u8,
    file_bytes: usize,
    raster: *mut u8,
    raster_bytes: usize,
    cause: *mut Cause,
) -> bool {
    // SAFETY: C passes separate blocks of these lengths, and room for a cause. The raster gets
    // values before it becomes a slice.
    unsafe {
        raster.write_bytes(0, raster_bytes);
        let file = slice::from_raw_parts(file, file_bytes);
        let raster = slice::from_raw_parts_mut(raster, raster_bytes);
        report(cause, || grey::decode(file, raster))
    }
}

struct Appender {
    append: Append,
    context: *mut c_void,
}

impl Write for Appender {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: the context is the one that came with the function.
        match unsafe { (self.append)(self.context, bytes.as_ptr(), bytes.len()) } {
            true => Ok(bytes.len()),
            false => Err(io::ErrorKind::OutOfMemory.into()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn freia_png_encode(
    header: &PngHeader,
    raster: *const u8,
    append: Append,
    context: *mut c_void,
    cause: *mut Cause,
) -> bool {
    let length = header.width as usize * header.height as usize * header.sample_bytes as usize;
    // SAFETY: C passes the raster that the header describes, and room for a cause.
    unsafe {
        let raster = slice::from_raw_parts(raster, length);
        report(cause, || {
            grey::encode(Appender { append, context }, header, raster).map_err(|it| it.to_string())
        })
    }
}
