//! The host side of the `opencl` target. `docs/opencl.md` gives the design.
//!
//! `calls` faces the helpers, `driver` faces OpenCL, and `lifetime` the rest of the process. All
//! between them is safe.

pub(crate) mod calls;
mod device;
mod driver;
#[cfg(target_os = "linux")]
mod handlers;
mod lifetime;
mod loader;
mod program;
mod run;
mod tiles;
mod transfer;
#[cfg(target_os = "linux")]
mod watchdog;

use std::sync::atomic::{AtomicBool, Ordering};

use crate::environment::warn;

/// Why a routine runs on the host.
#[derive(Debug, PartialEq, Eq)]
enum DeviceFault {
    /// The device cannot take this routine, or these images.
    Unfit(String),
    /// The device is missing or has failed, and is not used again.
    Device(String),
}

type Result<T = ()> = std::result::Result<T, DeviceFault>;

impl DeviceFault {
    fn warn_once(&self) {
        static WARNED: AtomicBool = AtomicBool::new(false);
        let (DeviceFault::Unfit(cause) | DeviceFault::Device(cause)) = self;
        if !WARNED.swap(true, Ordering::Relaxed) {
            warn(format_args!("OpenCL: {cause}; running on the host"));
        }
    }
}
