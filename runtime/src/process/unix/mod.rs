//! The parts of [`process`](super) that need POSIX.

mod floats;
pub(crate) mod per_thread;
mod signals;
mod thread;

use std::ffi::c_int;

pub(crate) use floats::with_default_floats;
pub(crate) use signals::SignalMask;
pub(crate) use thread::Thread;
#[cfg(target_os = "linux")]
pub(crate) use thread::with_name;

unsafe extern "C" {
    #[cfg_attr(target_os = "linux", link_name = "__errno_location")]
    #[cfg_attr(
        any(target_vendor = "apple", target_os = "freebsd"),
        link_name = "__error"
    )]
    safe fn __errno() -> *mut c_int;
    #[cfg(not(target_os = "android"))]
    safe fn pthread_setcancelstate(state: c_int, old: &mut c_int) -> c_int;
}

/// Android has no cancellation.
#[cfg(target_os = "android")]
fn pthread_setcancelstate(_: c_int, _: &mut c_int) {}

/// Runs work that the program as written does not do. It leaves `errno` alone, and its system
/// calls do not act on `pthread_cancel`.
pub(crate) fn unnoticed<T>(body: impl FnOnce() -> T) -> T {
    const CANCEL_DISABLE: c_int = if cfg!(target_vendor = "apple") { 0 } else { 1 };

    /// Also restores them after a panic.
    struct Kept {
        errno: c_int,
        cancellation: c_int,
    }
    impl Drop for Kept {
        fn drop(&mut self) {
            pthread_setcancelstate(self.cancellation, &mut 0);
            // SAFETY: this is the thread's own `errno`.
            unsafe { *__errno() = self.errno };
        }
    }
    let mut kept = Kept {
        // SAFETY: as above.
        errno: unsafe { *__errno() },
        cancellation: 0,
    };
    pthread_setcancelstate(CANCEL_DISABLE, &mut kept.cancellation);
    body()
}
