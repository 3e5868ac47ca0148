//! Keeps a program's signals away from threads that it did not start. One that it blocks, to wait
//! for it or to put it off, would otherwise reach such a thread and end the process.

/// Runs `start` with signals blocked, which the threads that it starts inherit.
#[cfg(unix)]
pub(crate) fn while_blocked<T>(start: impl FnOnce() -> T) -> T {
    use std::ffi::c_int;

    /// Room for any system's `sigset_t`.
    type Set = [u64; 16];
    unsafe extern "C" {
        fn sigfillset(set: *mut Set) -> c_int;
        fn sigdelset(set: *mut Set, signal: c_int) -> c_int;
        fn pthread_sigmask(how: c_int, set: *const Set, old: *mut Set) -> c_int;
    }
    const AS_LINUX: bool = cfg!(all(
        any(target_os = "linux", target_os = "android"),
        not(any(
            target_arch = "mips",
            target_arch = "mips64",
            target_arch = "sparc64"
        ))
    ));
    const SET_MASK: c_int = if AS_LINUX { 2 } else { 3 };
    /// `SIGILL`, `SIGBUS`, `SIGFPE` and `SIGSEGV` belong to the thread that causes them.
    const FAULTS: [c_int; 4] = [4, if AS_LINUX { 7 } else { 10 }, 8, 11];

    let (mut blocked, mut before) = (Set::default(), Set::default());
    // SAFETY: both sets are large enough.
    unsafe {
        sigfillset(&raw mut blocked);
        for fault in FAULTS {
            sigdelset(&raw mut blocked, fault);
        }
        pthread_sigmask(SET_MASK, &raw const blocked, &raw mut before);
    }
    let started = start();
    // SAFETY: as above.
    unsafe { pthread_sigmask(SET_MASK, &raw const before, &raw mut blocked) };
    started
}

#[cfg(not(unix))]
pub(crate) fn while_blocked<T>(start: impl FnOnce() -> T) -> T {
    start()
}
