//! What keeps the runtime from disturbing the process that it lives in. `docs/process.md` lists
//! the promises.

pub(crate) mod per_thread;

use crate::support::ffi::{self, ThreadState};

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
