//! The C functions against the headers, and against a model that works one pixel at a time.

use super::types::{In, Out, Status};

const SCENES: u64 = 300;

/// The status of a C function on a scene's images and further arguments.
macro_rules! status {
    ($scene:ident, $function:expr, [$($image:expr),+] $(, $argument:expr)*) => {
        // SAFETY: the scene's images are valid, and other pointers are to enough items or null.
        unsafe { $function($($scene.c($image)),+ $(, $argument)*) }
    };
}

macro_rules! call {
    ($($call:tt)+) => {{
        let status = status!($($call)+);
        assert_eq!(status, 0);
    }};
}

type Function<A> = unsafe extern "C" fn(Out, In, A) -> Status;
type Function2<A, B> = unsafe extern "C" fn(Out, In, A, B) -> Status;

// After the macros, so that they are in scope.
mod atomic;
mod composite;
mod draw;
mod functions;
mod headers;
mod model;
mod scene;
