//! The types of the C API, and what the simulators' C functions need to take them.
//!
//! Those functions share one safety contract: a pointer is null or valid as the header describes
//! it, and an image's `row` table leads to its pixels.

#[cfg(test)]
mod tests;
pub(crate) mod types;

use core::mem::MaybeUninit;

use crate::area::Area;
use crate::error::{Error, Result};
use crate::ops::ffi::Outcome;
use types::In;

/// See `library/whole.inc`.
#[cfg(not(freia_simulators_only))]
#[unsafe(no_mangle)]
static __freia_api: &u8 = {
    unsafe extern "C" {
        safe static __freia_exports: u8;
    }
    &__freia_exports
};

/// Runs the body of a C function, which a panic must not leave.
#[cfg(not(target_os = "none"))]
pub(crate) fn status(body: impl FnOnce() -> Result) -> types::Status {
    use std::panic::{self, AssertUnwindSafe};

    crate::stats::note_use();
    match panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(Error::Undefined)) {
        Ok(()) => 0,
        Err(error) => error as types::Status,
    }
}

pub(crate) fn require<T>(pointer: *const T) -> Result {
    if pointer.is_null() {
        Err(Error::NullParam)
    } else {
        Ok(())
    }
}

/// The working area of `image`.
///
/// # Safety
/// The image keeps this module's contract during `'a`.
pub(crate) unsafe fn working_area<'a>(image: In) -> Result<Area<'a>> {
    unsafe extern "C" {
        fn freia_lib_areas(areas: *mut Area, images: *const In, count: usize) -> Outcome;
    }
    let mut area = MaybeUninit::uninit();
    // SAFETY: if the call succeeds, it has written an area that is valid as the caller promises.
    unsafe {
        freia_lib_areas(area.as_mut_ptr(), &image, 1).result()?;
        Ok(area.assume_init())
    }
}
