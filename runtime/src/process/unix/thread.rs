//! The runtime's own threads. Those of `std::thread` have thread-local destructors, and while one
//! is pending, `dlclose` leaves the library loaded.

use std::ffi::{CStr, c_void};
use std::{mem, ptr};

use super::SignalMask;

/// A thread that blocks all signals.
pub(crate) struct Thread(libc::pthread_t);

// SAFETY: any thread may join another.
unsafe impl Send for Thread {}

impl Thread {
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
        let create = || unsafe {
            let mut id = mem::zeroed();
            if libc::pthread_create(&mut id, ptr::null(), run::<F>, body.cast()) == 0 {
                return Some(Self(id));
            }
            drop(Box::from_raw(body));
            None
        };
        SignalMask::all().during(|| with_name(name, create))
    }

    /// Returns at once if this is the calling thread.
    pub(crate) fn join(self) {
        // SAFETY: the thread has been neither joined nor detached.
        unsafe { libc::pthread_join(self.0, ptr::null_mut()) };
    }
}

/// Gives the calling thread a name for a while. Threads that `body` starts inherit it.
#[cfg(target_os = "linux")]
pub(crate) fn with_name<T>(name: &CStr, body: impl FnOnce() -> T) -> T {
    let mut kept = [0_u8; 16];
    // SAFETY: a name has at most 16 bytes, with its terminator.
    unsafe {
        libc::prctl(libc::PR_GET_NAME, kept.as_mut_ptr());
        libc::prctl(libc::PR_SET_NAME, name.as_ptr());
    }
    let result = body();
    // SAFETY: as above.
    unsafe { libc::prctl(libc::PR_SET_NAME, kept.as_ptr()) };
    result
}

#[cfg(not(target_os = "linux"))]
fn with_name<T>(_: &CStr, body: impl FnOnce() -> T) -> T {
    body()
}
