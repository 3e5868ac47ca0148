//! The runtime's own threads. Those of `std::thread` have thread-local destructors, and while one
//! is pending, `dlclose` leaves the library loaded.

use std::ffi::{CStr, c_void};
use std::{mem, ptr};

use crate::support::ffi;

/// A thread that blocks all signals.
pub(crate) struct BackgroundThread(libc::pthread_t);

// SAFETY: any thread may join another.
unsafe impl Send for BackgroundThread {}

impl BackgroundThread {
    /// `body` must not panic.
    pub(crate) fn start<F: FnOnce() + Send + 'static>(name: &CStr, body: F) -> Option<Self> {
        extern "C" fn run<F: FnOnce()>(body: *mut c_void) -> *mut c_void {
            // SAFETY: `start` has handed over this box.
            let body = unsafe { Box::from_raw(body.cast::<F>()) };
            body();
            ptr::null_mut()
        }
        let body = Box::into_raw(Box::new(body));
        // SAFETY: a thread's id is plain data, and the box is freed by the thread or else here.
        unsafe {
            let mut id = mem::zeroed();
            if ffi::freia_rt_start_thread(&mut id, name.as_ptr(), run::<F>, body.cast()) {
                return Some(Self(id));
            }
            drop(Box::from_raw(body));
        }
        None
    }

    /// Returns at once if this is the calling thread.
    pub(crate) fn join(self) {
        // SAFETY: the thread has been neither joined nor detached.
        unsafe { libc::pthread_join(self.0, ptr::null_mut()) };
    }
}

/// Gives the calling thread a name for a while. Threads that `body` starts inherit it.
pub(crate) fn with_name<T>(name: &CStr, body: impl FnOnce() -> T) -> T {
    let mut swapped = [0; 16];
    swapped[..=name.count_bytes()].copy_from_slice(name.to_bytes_with_nul());
    // SAFETY: the name has its terminator.
    unsafe { ffi::freia_rt_swap_thread_name(&mut swapped) };
    let result = body();
    // SAFETY: so has the name that was swapped out.
    unsafe { ffi::freia_rt_swap_thread_name(&mut swapped) };
    result
}
