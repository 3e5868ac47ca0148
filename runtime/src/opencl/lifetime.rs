//! Fits the driver into the life of the process: its signals, `fork`, `exit` and `dlclose`.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;
use std::{hint, thread};

use super::device;
#[cfg(target_os = "linux")]
use super::{handlers, watchdog};
#[cfg(unix)]
use crate::process::SignalMask;
use crate::process::{OwningProcess, at_unload, unnoticed, with_default_floats};

pub(super) static OWNER: OwningProcess = OwningProcess::new();
static IS_EXITING: AtomicBool = AtomicBool::new(false);
static RUNS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_IN_RUN: Cell<bool> = const { Cell::new(false) };
}

/// Runs calls of the driver. Any thread that they start inherits neither the program's signals
/// nor its floating-point traps.
pub(super) fn calling<T>(body: impl FnOnce() -> T) -> T {
    erased(body, call)
}

fn call(body: &mut dyn FnMut()) {
    #[cfg(unix)]
    let body = || SignalMask::all_but_faults().during(body);
    unnoticed(|| with_default_floats(body));
}

/// Within [`calling`], runs the rare calls in which a driver loads, compiles or starts threads.
pub(super) fn setting_up<T>(body: impl FnOnce() -> T) -> T {
    erased(body, set_up)
}

fn set_up(body: &mut dyn FnMut()) {
    #[cfg(target_os = "linux")]
    let body = || {
        let body = || watchdog::marking_threads(body);
        SignalMask::all().during(|| handlers::keeping_handlers(body))
    };
    body()
}

/// Runs `body` through `wrapper`, which is then compiled once and not for every closure.
fn erased<T>(body: impl FnOnce() -> T, wrapper: fn(&mut dyn FnMut())) -> T {
    let (mut body, mut result) = (Some(body), None);
    wrapper(&mut || result = body.take().map(|body| body()));
    result.expect("a wrapper calls its body once")
}

/// Held during a run, so that `exit` on another thread waits for it.
pub(super) struct RunGuard(());

impl RunGuard {
    /// `None` during `exit`, and in a signal handler that has interrupted a run.
    pub(super) fn new() -> Option<Self> {
        if IS_IN_RUN.replace(true) {
            return None;
        }
        RUNS.fetch_add(1, SeqCst);
        Some(Self(())).filter(|_| !IS_EXITING.load(SeqCst))
    }
}

impl Drop for RunGuard {
    fn drop(&mut self) {
        RUNS.fetch_sub(1, SeqCst);
        IS_IN_RUN.set(false);
    }
}

/// A driver's compiler crashes if `exit` destroys its globals under it, so `exit` comes here first.
extern "C" fn await_runs() {
    /// The thread that exits may be one that a run waits for.
    const MOST_MILLISECONDS: u32 = 30_000;
    if IS_EXITING.swap(true, SeqCst) || !OWNER.is_this_process() {
        return;
    }
    let others_run = |_: &u32| RUNS.load(SeqCst) > usize::from(IS_IN_RUN.get());
    for _ in (0..MOST_MILLISECONDS).take_while(others_run) {
        unnoticed(|| thread::sleep(Duration::from_millis(1)));
    }
}

/// Exit handlers run latest first, so this follows each step in which the driver may add its own.
pub(super) fn precede_exit_handlers() {
    unsafe extern "C" {
        safe fn atexit(callback: extern "C" fn()) -> c_int;
    }
    // A linker takes from a static library only the objects that something refers to.
    hint::black_box(&UNLOAD);
    atexit(await_runs);
}

/// Covers an `exit` on the first thread during such a step too: glibc runs that thread's
/// thread-local destructors before any handler. A plug-in goes without, since one would pin it.
pub(super) fn precede_exit_of_main() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        struct Exit;
        impl Drop for Exit {
            fn drop(&mut self) {
                await_runs();
            }
        }
        thread_local!(static EXIT: Exit = const { Exit });
        // SAFETY: neither call has a precondition.
        let is_first = unsafe { libc::syscall(libc::SYS_gettid) == libc::getpid().into() };
        if is_first && handlers::is_in_executable((&raw const RUNS).addr()) {
            EXIT.try_with(|_| ()).ok();
        }
    }
}

at_unload!(UNLOAD = unload);

extern "C" fn unload() {
    if !(OWNER.is_known() && OWNER.is_this_process()) {
        return;
    }
    #[cfg(target_os = "linux")]
    unnoticed(|| (watchdog::stop(), handlers::forget_segments()));
    // `exit` has run its handlers by now, the driver's too. `dlclose` runs ours only afterwards.
    if !IS_EXITING.swap(true, SeqCst) {
        calling(device::close);
    }
}
