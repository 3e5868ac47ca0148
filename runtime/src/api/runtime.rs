//! Threads, scratch memory and counters, for programs with deadlines or little memory. None of this
//! changes a result.
//!
//! ```
//! use freia::{Image, runtime};
//!
//! let (frame, mut out) = (Image::<u8>::new(640, 480), Image::<u8>::new(640, 480));
//! runtime::set_threads(2);
//! runtime::warm_up(|| out.copy_from(&frame.not()))?;
//! # Ok::<(), freia::Error>(())
//! ```

use core::ffi::c_int;

use super::Error;
use crate::support::ffi;

/// Sets how many threads share a frame's work, the caller included; at most 256.
///
/// It wins over `FREIA_THREADS`, which wins over the setting `threads`. 0 goes back to those.
pub fn set_threads(count: usize) {
    ffi::freia_set_threads(count.try_into().unwrap_or(u32::MAX));
}

/// Gives the memory for the temporaries of regions and of the library, in place of the heap. A
/// region that does not fit runs as written.
///
/// With an operating system it serves the calling thread, and without one the whole program.
///
/// # Errors
/// If the present scratch is in use, as it may be in an interrupt.
pub fn set_scratch(memory: &'static mut [u8]) -> Result<(), Error> {
    // SAFETY: nothing else can use the memory again.
    let status = unsafe { ffi::freia_set_scratch(memory.as_mut_ptr().cast(), memory.len()) };
    succeeded(status, "the scratch memory is in use")
}

/// The fewest bytes that would have served every call since the present scratch was given.
pub fn scratch_peak() -> usize {
    ffi::freia_scratch_peak()
}

/// Runs `frame`, starts all threads, and returns what `frame` did.
///
/// If the program has given no scratch, what the frame needed becomes this thread's. From then on
/// the same calls start no thread, and allocate only the images that they return.
///
/// # Errors
/// If memory runs out. Without an operating system, also if [`set_scratch`] has not been called.
pub fn warm_up<T>(frame: impl FnOnce() -> T) -> Result<T, Error> {
    let earlier = ffi::freia_rt_begin_warm_up();
    let result = frame();
    let status = ffi::freia_rt_end_warm_up(earlier, true);
    succeeded(status, "the warm-up could not set scratch memory aside").map(|()| result)
}

fn succeeded(status: c_int, cause: &str) -> Result<(), Error> {
    match status {
        0 => Ok(()),
        _ => Err(Error(cause.into())),
    }
}

/// A counter of `FREIA_STATS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Counter {
    /// Atomic operations that the library has run.
    LibraryOps,
    /// Runs of fused regions.
    HelperRuns,
    /// Runs of regions as written.
    GuardFailures,
    /// Passes of a device.
    DevicePasses,
    /// Transfers to and from a device.
    DeviceTransfers,
    /// Cycles of a simulated device.
    DeviceCycles,
}

impl Counter {
    /// Its value. With an operating system and no `FREIA_STATS`, counting starts at the first reading.
    pub fn read(self) -> u64 {
        ffi::freia_read_counter(self as c_int)
    }
}
