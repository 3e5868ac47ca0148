//! Keeps a program's signals away from threads that it did not start. One that it blocks, to wait
//! for it or to put it off, would otherwise reach such a thread and end the process.

use std::mem;

use crate::support::ffi;

/// The signals that a thread blocks.
#[derive(Clone, Copy)]
pub(crate) struct SignalMask(libc::sigset_t);

impl SignalMask {
    pub(crate) fn all() -> Self {
        // SAFETY: a set is plain data.
        unsafe {
            let mut set = mem::zeroed();
            libc::sigfillset(&mut set);
            Self(set)
        }
    }

    /// The calling thread's.
    #[cfg(target_os = "linux")]
    pub(crate) fn current() -> Self {
        let mut mask = Self::all();
        // SAFETY: without a new set, this only reads the old one.
        unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, std::ptr::null(), &mut mask.0) };
        mask
    }

    /// For code that touches the program's pixels. It leaves faults as the calling thread has them,
    /// so that a handler for protected memory still runs.
    pub(crate) fn all_but_faults() -> Self {
        let mut mask = Self::all();
        ffi::freia_rt_all_signals_but_faults(&mut mask.0);
        mask
    }

    /// Gives the calling thread this mask for a while. Threads that `body` starts inherit it.
    pub(crate) fn during<T>(&self, body: impl FnOnce() -> T) -> T {
        struct SavedMask(libc::sigset_t);
        impl Drop for SavedMask {
            fn drop(&mut self) {
                // SAFETY: the set is initialised.
                unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, std::ptr::null_mut()) };
            }
        }
        let mut saved = SavedMask(self.0);
        // SAFETY: as above.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, &mut saved.0) };
        body()
    }
}
