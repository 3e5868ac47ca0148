//! Safe calls into `support/`, the C that helpers need at run time. The library uses it too, so that
//! a program has one choice of instructions, one set of workers and one reconstruction.

pub(crate) mod ffi;
mod image;

use std::ffi::c_void;

pub(crate) use ffi::freia_rt_threads as threads;
pub(crate) use image::NeutralImage;

use crate::kernels::{Connexity, Extreme};
use crate::pixel::Pixel;
use crate::view::{PlaneView, PlaneViewMut};

/// Calls `task` once for each index below `count`, on several threads. It must not panic.
pub(crate) fn for_each<F: Fn(usize) + Sync>(count: usize, task: &F) {
    unsafe extern "C" fn call<F: Fn(usize)>(task: *mut c_void, index: usize) {
        // SAFETY: the context is the task, which outlives all its calls.
        unsafe { (*task.cast::<F>())(index) }
    }
    let context = std::ptr::from_ref(task).cast_mut().cast();
    // SAFETY: the task may be called from any thread.
    unsafe { ffi::freia_rt_parallel(count, Some(call::<F>), context) }
}

/// Geodesic reconstruction. The marker's rows share no pixels with each other.
pub(crate) fn reconstruct<T: Pixel>(
    which: Extreme,
    marker: PlaneViewMut<T>,
    mask: PlaneView<T>,
    connexity: Connexity,
) {
    let neighbours = match connexity {
        Connexity::Four => 4,
        Connexity::Six => 6,
        Connexity::Eight => 8,
    };
    let (marker, mask) = (marker.into_neutral(), mask.into_neutral());
    assert_eq!((marker.width, marker.height), (mask.width, mask.height));
    // SAFETY: the views have one size and pixel type, and nothing else uses the marker's pixels.
    unsafe { ffi::freia_rt_reconstruct_2(&marker, &mask, neighbours, which == Extreme::Greatest) }
}
