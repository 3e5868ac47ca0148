//! Ends the process when only a driver's threads are left.
//!
//! If `main` leaves by `pthread_exit`, the process ends with its last thread. OpenCL has no call
//! that stops a driver's threads, so a thread of ours watches for that moment and calls `exit`.

use std::ffi::CStr;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fs, io};

use crate::process::{BackgroundThread, SignalMask, per_thread, with_name};

/// Of the watchdog, and of the threads that a driver starts while it is set up.
const NAME: &CStr = c"freia-opencl";
const PERIOD: Duration = Duration::from_millis(100);

enum WatchState {
    Unneeded,
    Watching(BackgroundThread),
    Stopped,
}

static STATE: Mutex<WatchState> = Mutex::new(WatchState::Unneeded);
static STOPPED: Condvar = Condvar::new();

fn lock() -> MutexGuard<'static, WatchState> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Held by each thread that has used the driver. Until one of them ends, nothing needs watching.
#[derive(Default)]
struct DriverUser;

impl Drop for DriverUser {
    fn drop(&mut self) {
        if !super::lifetime::OWNER.is_this_process() {
            return;
        }
        let (mut state, mask) = (lock(), SignalMask::current());
        if let WatchState::Unneeded = *state
            && let Some(thread) = BackgroundThread::start(NAME, move || watch(mask))
        {
            *state = WatchState::Watching(thread);
        }
    }
}

/// Runs calls in which the driver may start threads.
pub(super) fn marking_threads<T>(body: impl FnOnce() -> T) -> T {
    per_thread::with(|_: &DriverUser| ());
    with_name(NAME, body)
}

pub(super) fn stop() {
    let state = std::mem::replace(&mut *lock(), WatchState::Stopped);
    STOPPED.notify_one();
    if let WatchState::Watching(thread) = state {
        thread.join();
    }
}

fn watch(programs_mask: SignalMask) {
    let is_watching = |state: &mut WatchState| !matches!(state, WatchState::Stopped);
    while (STOPPED.wait_timeout_while(lock(), PERIOD, is_watching)).is_ok_and(|it| it.1.timed_out())
    {
        // The link goes with the first thread. Unlike the census, reading it takes no descriptor.
        if fs::read_link("/proc/self/exe").is_err() && is_program_over().unwrap_or(false) {
            // SAFETY: the C library would have called it on the program's last thread.
            programs_mask.during(|| unsafe { libc::exit(0) });
        }
    }
}

/// Whether the first thread has ended, and all others have our name.
fn is_program_over() -> io::Result<bool> {
    let is_marked = |task: &std::path::PathBuf| {
        fs::read(task.join("comm")).is_ok_and(|name| name.trim_ascii_end() == NAME.to_bytes())
    };
    let tasks = fs::read_dir("/proc/self/task")?.flatten();
    let marked = Vec::from_iter(tasks.map(|task| task.path()).filter(is_marked));
    // A listing can miss threads that come and go. This count is of one moment, and the marked
    // threads were alive both before it and after.
    let status = fs::read("/proc/self/status")?;
    let status = String::from_utf8_lossy(&status);
    let count = format!("\nThreads:\t{}\n", marked.len() + 1);
    Ok(status.contains("\nState:\tZ") && status.contains(&count) && marked.iter().all(is_marked))
}
