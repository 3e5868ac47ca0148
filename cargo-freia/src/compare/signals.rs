//! Stops a program with all its children, at a time limit or when we are interrupted.

use std::ffi::c_int;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use anyhow::{Result, bail};

/// The signal that has asked us to end, or 0.
static RECEIVED: AtomicI32 = AtomicI32::new(0);

/// The process group of the program that is running, or 0.
static GROUP: AtomicI32 = AtomicI32::new(0);

/// Holds back the signals that would end us until `work` has returned, and so cleaned up.
pub fn deferring<T>(work: impl FnOnce() -> T) -> T {
    extern "C" fn receive(signal: c_int) {
        RECEIVED.store(signal, SeqCst);
        stop_group();
    }
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
        // SAFETY: the handler uses only atomics and `kill`.
        unsafe {
            // A signal that was ignored, as under `nohup`, stays ignored.
            if libc::signal(signal, receive as *const () as libc::sighandler_t) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
    let outcome = work();
    if let signal @ 1.. = RECEIVED.load(SeqCst) {
        // SAFETY: neither call has a precondition.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    outcome
}

/// Fails once a signal has asked us to end.
pub fn check() -> Result<()> {
    if RECEIVED.load(SeqCst) != 0 {
        bail!("interrupted");
    }
    Ok(())
}

/// A program and its children, which are killed when this is dropped. There is one at a time.
pub struct ProcessGroup(());

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        // Even if we are killed outright, the program does not loop on.
        #[cfg(target_os = "linux")]
        // SAFETY: the closure makes one system call.
        unsafe {
            command.pre_exec(|| {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                Ok(())
            });
        }
        let child = command.process_group(0).spawn()?;
        GROUP.store(child.id().cast_signed(), SeqCst);
        if check().is_err() {
            stop_group();
        }
        Ok((Self(()), child))
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        stop_group();
    }
}

fn stop_group() {
    if let group @ 1.. = GROUP.swap(0, SeqCst) {
        // SAFETY: the call has no precondition.
        unsafe { libc::killpg(group, libc::SIGKILL) };
    }
}
