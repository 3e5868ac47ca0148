//! What keeps the runtime from disturbing the process that it lives in. `docs/process.md` lists
//! the promises.

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(not(unix), path = "other.rs")]
mod system;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub(crate) use system::*;

/// The first process to ask. A child of `fork` has none of its threads, and may find locks held.
pub(crate) struct Owner(AtomicU32);

impl Owner {
    pub(crate) const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    pub(crate) fn is_this_process(&self) -> bool {
        let this = std::process::id();
        let first = self.0.compare_exchange(0, this, Relaxed, Relaxed);
        first.is_ok() || first == Err(this)
    }

    /// Whether any process has asked.
    pub(crate) fn is_known(&self) -> bool {
        self.0.load(Relaxed) != 0
    }
}

/// Runs a function when the program exits, or when `dlclose` unloads the library that holds this
/// runtime. Only ELF systems unload such a library.
macro_rules! at_unload {
    ($name:ident = $function:expr) => {
        #[used]
        #[cfg_attr(
            all(unix, not(target_vendor = "apple")),
            unsafe(link_section = ".fini_array")
        )]
        static $name: extern "C" fn() = $function;
    };
}
pub(crate) use at_unload;
