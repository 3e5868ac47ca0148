//! What keeps the runtime from disturbing the process that it lives in. `docs/process.md` lists
//! the promises.

pub(crate) mod per_thread;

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
