//! `freia_helper.h`: what generated helpers call.

pub(crate) mod image;
pub(crate) mod pool;
mod scratch;

use std::cell::Cell;
use std::ffi::{c_int, c_void};

use self::image::NeutralImage;
use self::scratch::Block;
use crate::area::Area;
use crate::c_api::parse_connexity;
use crate::kernels::Extreme;
use crate::kernels::reconstruct::reconstruct;
use crate::ops::check_alike;
use crate::pixel::{Depth, with_pixel};
use crate::process::{per_thread, unnoticed, with_default_floats};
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

thread_local! {
    /// A signal handler that called a helper would share its scratch with the one interrupted.
    static IS_IN_ROUTINE: Cell<bool> = const { Cell::new(false) };
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn freia_rt_enter() -> bool {
    if IS_IN_ROUTINE.replace(true) {
        return false;
    }
    IS_IN_ROUTINE.set(per_thread::enter());
    IS_IN_ROUTINE.get()
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn freia_rt_leave(ran: bool) -> bool {
    // SAFETY: a helper calls this once for each time that it has entered.
    unsafe { per_thread::leave() };
    IS_IN_ROUTINE.set(false);
    ran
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
    // SAFETY: a helper passes a task that may run on any thread with this context.
    let task = |index| unsafe { task(std::ptr::with_exposed_provenance_mut(context), index) };
    // Workers start inside this, and so inherit the default too.
    with_default_floats(|| pool::for_each(count, &task));
}

/// Does nothing with operands that a helper's guard should have refused.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn freia_rt_reconstruct(
    marker: *const NeutralImage,
    mask: *const NeutralImage,
    connexity: i32,
    dilate: bool,
) {
    let which = if dilate {
        Extreme::Greatest
    } else {
        Extreme::Least
    };
    // SAFETY: a helper passes valid images, each with a table of its rows.
    let areas = [marker, mask].map(|image| unsafe {
        let (image, bytes) = (&*image, (*image).pixel_bytes);
        let rows = std::slice::from_raw_parts(image.rows.cast(), image.height as usize);
        let left = image.row_offset / bytes as usize;
        Area::new(
            rows,
            left,
            image.width as usize,
            Depth::from_bits(8 * bytes)?,
        )
        .ok()
    });
    if let [Some(marker), Some(mask)] = areas
        && let Ok(connexity) = check_alike(&[marker, mask]).and(parse_connexity(connexity))
    {
        // SAFETY: a helper passes images that share no pixels.
        unnoticed(|| unsafe {
            with_pixel!(marker.depth(), T => {
                marker.update_separate::<T>(mask, |marker, mask| reconstruct(which, marker, mask, connexity))
            });
        });
    }
}
