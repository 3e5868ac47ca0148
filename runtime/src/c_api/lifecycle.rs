//! Start-up, shutdown and backtraces, from `freiaCommonData.h`.

use std::backtrace::Backtrace;
use std::ffi::{c_char, c_int};
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::status;
use super::types::Status;
use crate::error::Error;
use crate::stats;

type InitHook = Option<unsafe extern "C" fn(c_int, *mut *mut c_char)>;
type ShutdownHook = Option<unsafe extern "C" fn()>;

fn callbacks() -> MutexGuard<'static, Vec<(InitHook, ShutdownHook)>> {
    static CALLBACKS: Mutex<Vec<(InitHook, ShutdownHook)>> = Mutex::new(Vec::new());
    stats::note_use();
    CALLBACKS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Holds no lock once it returns, so that a callback may register another.
fn callback(index: usize) -> Option<(InitHook, ShutdownHook)> {
    callbacks().get(index).copied()
}

#[unsafe(export_name = "__freia_register_init_shutdown")]
pub(super) extern "C" fn freia_register_init_shutdown(
    _name: *const c_char,
    init: InitHook,
    shutdown: ShutdownHook,
) -> Status {
    status(|| {
        let mut callbacks = callbacks();
        callbacks.try_reserve(1).map_err(|_| Error::OutOfMemory)?;
        callbacks.push((init, shutdown));
        Ok(())
    })
}

#[unsafe(export_name = "__freia_initialize")]
pub(super) unsafe extern "C" fn freia_initialize(argc: c_int, argv: *mut *mut c_char) {
    for init in (0..).map_while(callback).filter_map(|(init, _)| init) {
        // SAFETY: C registered a function of this type.
        unsafe { init(argc, argv) };
    }
}

#[unsafe(export_name = "__freia_shutdown")]
pub(super) unsafe extern "C" fn freia_shutdown() {
    let count = callbacks().len();
    for shutdown in (0..count).rev().filter_map(|index| callback(index)?.1) {
        // SAFETY: C registered a function of this type.
        unsafe { shutdown() };
    }
}

#[unsafe(export_name = "__freia_common_print_backtrace")]
pub(super) extern "C" fn freia_common_print_backtrace() {
    write!(io::stderr(), "{}", Backtrace::force_capture()).ok();
}

#[unsafe(export_name = "__freia_debug_print_backtrace")]
pub(super) extern "C" fn freia_debug_print_backtrace() {
    freia_common_print_backtrace();
}
