//! What keeps the runtime from disturbing the process that it lives in. `docs/process.md` lists
//! the promises.

pub(crate) mod per_thread;
#[cfg(unix)]
mod signals;
#[cfg(target_os = "linux")]
mod thread;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[cfg(unix)]
pub(crate) use signals::SignalMask;
#[cfg(target_os = "linux")]
pub(crate) use thread::{BackgroundThread, with_name};

use crate::support::ffi::{self, FloatState, ThreadState};

/// Runs work that the program as written does not do. It leaves `errno` alone, and its system
/// calls do not act on `pthread_cancel`.
pub(crate) fn unnoticed<T>(body: impl FnOnce() -> T) -> T {
    struct SavedThreadState(ThreadState);
    impl Drop for SavedThreadState {
        fn drop(&mut self) {
            // SAFETY: the state was saved on this thread.
            unsafe { ffi::freia_rt_end_unnoticed(self.0) };
        }
    }
    let _saved = SavedThreadState(ffi::freia_rt_begin_unnoticed());
    body()
}

/// Runs `body` without traps and rounding to nearest, then restores traps, flags and rounding.
/// Pixels are integers but are divided as floats, and the program must not be able to tell.
pub(crate) fn with_default_floats<T>(body: impl FnOnce() -> T) -> T {
    struct SavedFloatState(FloatState);
    impl Drop for SavedFloatState {
        fn drop(&mut self) {
            // SAFETY: the state was saved on this thread.
            unsafe { ffi::freia_rt_end_default_floats(&self.0) };
        }
    }
    /// The compiler takes floating point to have no effects, but does not move it out of a call.
    #[inline(never)]
    fn out_of_line<T>(body: impl FnOnce() -> T) -> T {
        body()
    }

    let mut saved = SavedFloatState(FloatState::default());
    // SAFETY: the pointer is valid, and the environment is restored when `saved` is dropped.
    unsafe { ffi::freia_rt_begin_default_floats(&mut saved.0) };
    out_of_line(body)
}

/// The process that first used something, such as a device. A child of `fork` has none of that
/// process's threads, and may find locks held.
pub(crate) struct OwningProcess(AtomicU32);

impl OwningProcess {
    pub(crate) const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    pub(crate) fn is_this_process(&self) -> bool {
        let this = std::process::id();
        let first = self.0.compare_exchange(0, this, Relaxed, Relaxed);
        first.is_ok() || first == Err(this)
    }

    /// Whether any process has asked.
    pub(crate) fn is_known(&self) -> bool {
        self.0.load(Relaxed) != 0
    }
}

/// Runs a function when the program exits, or when `dlclose` unloads the library that holds this
/// runtime. Only ELF systems unload such a library.
macro_rules! at_unload {
    ($name:ident = $function:expr) => {
        #[used]
        #[cfg_attr(
            all(unix, not(target_vendor = "apple")),
            unsafe(link_section = ".fini_array")
        )]
        static $name: extern "C" fn() = $function;
    };
}
pub(crate) use at_unload;
