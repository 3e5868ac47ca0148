//! The host side of the `opencl` target. `docs/opencl.md` gives the design.
//!
//! `calls` faces the helpers and `driver` faces OpenCL. All between them is safe.

pub(crate) mod calls;
mod device;
mod driver;
mod loader;
mod program;
mod run;
mod tiles;

use std::sync::Once;

use crate::environment::warn;

/// Why a routine runs on the host.
#[derive(Debug, PartialEq, Eq)]
enum Fault {
    /// The device cannot take this routine, or these images.
    Unfit(String),
    /// The device is missing or has failed, and is not used again.
    Device(String),
}

type Result<T = ()> = std::result::Result<T, Fault>;

impl Fault {
    fn warn_once(&self) {
        static WARNED: Once = Once::new();
        let (Fault::Unfit(cause) | Fault::Device(cause)) = self;
        WARNED.call_once(|| warn(format_args!("OpenCL: {cause}; running on the host")));
    }
}
