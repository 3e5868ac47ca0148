//! The functions that `include/` declares.
//!
//! All share one safety contract: a pointer is null or valid as the header describes it, and an
//! image's `row` table leads to its pixels. A null pointer is reported before unlike images, and
//! those before a bad parameter.
//!
//! Each is exported with two underscores in front. `exports.rs` gives it its public name.

mod atomic;
mod composite;
mod data;
mod draw;
mod inlined;
mod lifecycle;
mod packed;
#[cfg(test)]
mod tests;
pub(crate) mod types;

use std::any::TypeId;
use std::panic::{self, AssertUnwindSafe};

use crate::area::Area;
use crate::error::{Error, Result};
use crate::ops::atomic::overwrite;
use crate::stats;
use types::{Data2d, Out, Status};

unsafe extern "C" {
    safe static __freia_exports: u8;
}

/// Brings in each public name that nothing else defines. A shared library then has the whole API
/// for its users, and so do libraries that come later on a command line.
#[unsafe(no_mangle)]
static __freia_api: &u8 = &__freia_exports;

/// Runs the body of a C function, which a panic must not leave.
pub(crate) fn status(body: impl FnOnce() -> Result) -> Status {
    stats::note_use();
    match panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(Error::Undefined)) {
        Ok(()) => 0,
        Err(error) => error as Status,
    }
}

pub(crate) fn require<T>(pointer: *const T) -> Result {
    if pointer.is_null() {
        Err(Error::NullParam)
    } else {
        Ok(())
    }
}

/// The working areas of `images`.
///
/// # Safety
/// The images keep this module's contract during `'a`.
pub(crate) unsafe fn areas<'a, const N: usize>(
    images: [*const Data2d; N],
) -> Result<[Area<'a>; N]> {
    images.into_iter().try_for_each(require)?;
    // SAFETY: no pointer is null, and the caller promises the rest.
    let areas = images.map(|image| unsafe { (*image).area() });
    let mut checked = [areas[0]?; N];
    for (checked, area) in checked.iter_mut().zip(areas) {
        *checked = area?;
    }
    Ok(checked)
}

/// Runs a call whose first image has the pointer type `P`. If memory runs out, an output is cleared.
/// So a call with valid operands never leaves old pixels, which a region may not have stored.
fn clearing_if_exhausted<P: 'static>(first: Area, body: impl FnOnce() -> Result) -> Result {
    let result = body();
    if result == Err(Error::OutOfMemory) && TypeId::of::<P>() == TypeId::of::<Out>() {
        overwrite(first, 0);
    }
    result
}

/// Defines C functions on images that return a status.
///
/// The images are listed in brackets, and the body sees each as an [`Area`]. Other pointers that
/// must not be null follow `requires`. A family is one signature with several `name => body`.
macro_rules! image_functions {
    ($($images:tt $others:tt $(requires $required:tt)? { $($name:ident => $body:expr,)+ })+) => {
        $($crate::c_api::image_functions!(@family $images $others ($($required)?) $($name => $body,)+);)+
    };
    (@family $images:tt $others:tt $required:tt $($name:ident => $body:expr,)+) => {
        $($crate::c_api::image_functions!(@one $name $images $others $required $body);)+
    };
    (@one $name:ident [$first:ident: $first_pointer:ty $(, $image:ident: $pointer:ty)*] ($($other:ident: $type:ty),*)
        ($(($($required:ident),+))?) $body:expr) => {
        #[unsafe(export_name = concat!("__", stringify!($name)))]
        pub(super) unsafe extern "C" fn $name($first: $first_pointer, $($image: $pointer,)* $($other: $type),*) -> $crate::c_api::types::Status {
            $crate::c_api::status(|| {
                $($($crate::c_api::require($required)?;)+)?
                // SAFETY: C keeps the module's contract for the length of the call.
                let [$first, $($image),*] = unsafe { $crate::c_api::areas([$first, $($image),*]) }?;
                $crate::c_api::clearing_if_exhausted::<$first_pointer>($first, || $body)
            })
        }
    };
}
use image_functions;
