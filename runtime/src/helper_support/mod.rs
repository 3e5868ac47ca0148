//! `freia_helper.h`: what generated helpers call.

pub(crate) mod pool;
mod scratch;

use std::ffi::{c_int, c_void};

use self::scratch::Block;
use crate::c_api::types::{In, Out};
use crate::c_api::{areas, parse_connexity};
use crate::kernels::Extreme;
use crate::kernels::reconstruct::reconstruct;
use crate::ops::check_alike;
use crate::pixel::with_pixel;
use crate::simd::isa;
use crate::stats::{GUARD_FAILURES, HELPER_RUNS};

#[unsafe(no_mangle)]
pub(crate) extern "C" fn freia_rt_count_run() {
    HELPER_RUNS.add(1);
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn freia_rt_count_guard_failure() {
    GUARD_FAILURES.add(1);
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn freia_rt_scratch(bytes: usize) -> *mut c_void {
    scratch::of_this_thread(Block::Frames, bytes)
        .unwrap_or_default()
        .cast()
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn freia_rt_lines(bytes: usize) -> *mut c_void {
    scratch::of_this_thread(Block::Lines, bytes)
        .unwrap_or_default()
        .cast()
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn freia_rt_isa() -> c_int {
    isa::chosen() as c_int
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn freia_rt_threads() -> usize {
    pool::threads()
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn freia_rt_parallel(
    count: usize,
    task: Option<unsafe extern "C" fn(*mut c_void, usize)>,
    context: *mut c_void,
) {
    let (Some(task), context) = (task, context.expose_provenance()) else {
        return;
    };
    pool::for_each(count, &|index| {
        // SAFETY: a helper passes a task that may run on any thread with this context.
        unsafe { task(std::ptr::with_exposed_provenance_mut(context), index) }
    });
}

/// Does nothing with operands that a helper's guard should have refused.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn freia_rt_reconstruct(
    marker: Out,
    mask: In,
    connexity: i32,
    dilate: bool,
) {
    let which = if dilate {
        Extreme::Greatest
    } else {
        Extreme::Least
    };
    // SAFETY: a helper passes valid images.
    if let Ok([marker, mask]) = unsafe { areas([marker, mask]) }
        && let Ok(connexity) = check_alike(&[marker, mask]).and(parse_connexity(connexity))
    {
        // SAFETY: a helper passes images that share no pixels.
        unsafe {
            with_pixel!(marker.depth(), T => {
                marker.update_separate::<T>(mask, |marker, mask| reconstruct(which, marker, mask, connexity))
            });
        }
    }
}
