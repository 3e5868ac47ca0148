//! The counters that `FREIA_STATS=FILE` writes at exit.

use std::ffi::c_int;
use std::io::Write;
use std::path::{self, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, fs, io};

use crate::environment::warn;
use crate::process::unnoticed;

/// A key of the JSON object, and its value.
pub(crate) struct Counter(&'static str, AtomicU64);

pub(crate) static LIBRARY_OPS: Counter = Counter::new("library_ops");
pub(crate) static HELPER_RUNS: Counter = Counter::new("helper_runs");
pub(crate) static GUARD_FAILURES: Counter = Counter::new("guard_failures");
pub(crate) static DEVICE_PASSES: Counter = Counter::new("device_passes");
pub(crate) static DEVICE_TRANSFERS: Counter = Counter::new("device_transfers");
pub(crate) static DEVICE_CYCLES: Counter = Counter::new("device_cycles");

static ALL: [&Counter; 6] = [
    &LIBRARY_OPS,
    &HELPER_RUNS,
    &GUARD_FAILURES,
    &DEVICE_PASSES,
    &DEVICE_TRANSFERS,
    &DEVICE_CYCLES,
];

impl Counter {
    const fn new(key: &'static str) -> Self {
        Self(key, AtomicU64::new(0))
    }

    pub(crate) fn add(&self, amount: u64) {
        if reports_cycles() | destination().is_some() {
            self.1.fetch_add(amount, Ordering::Relaxed);
        }
    }
}

/// Makes sure that the file, if one is asked for, is written even if nothing is ever counted.
pub(crate) fn note_use() {
    destination();
}

unsafe extern "C" {
    safe fn atexit(callback: extern "C" fn()) -> c_int;
}

/// Whether `cargo freia run` has asked for a line about the simulators at exit.
fn reports_cycles() -> bool {
    static IS_ASKED: OnceLock<bool> = OnceLock::new();
    *IS_ASKED.get_or_init(|| env::var_os("__FREIA_SAY_CYCLES").is_some() && atexit(say_cycles) == 0)
}

extern "C" fn say_cycles() {
    let [passes, cycles] = [&DEVICE_PASSES, &DEVICE_CYCLES].map(|it| it.1.load(Ordering::Relaxed));
    if cycles > 0 {
        let plural = if passes == 1 { "" } else { "es" };
        let line = format!("{:>12} {passes} pass{plural}, {cycles} cycles", "Simulated");
        writeln!(io::stderr(), "{line}").ok();
    }
}

fn destination() -> Option<&'static PathBuf> {
    static DESTINATION: OnceLock<Option<PathBuf>> = OnceLock::new();
    let destination = DESTINATION.get_or_init(|| {
        // Absolute, since the program may change directory before it exits.
        let file = env::var_os("FREIA_STATS")?;
        let file = unnoticed(|| path::absolute(file)).ok()?;
        atexit(write_file);
        Some(file)
    });
    destination.as_ref()
}

extern "C" fn write_file() {
    let Some(file) = destination() else { return };
    let members =
        ALL.map(|Counter(key, value)| format!("\"{key}\": {}", value.load(Ordering::Relaxed)));
    if let Err(cause) = fs::write(file, format!("{{{}}}\n", members.join(", "))) {
        warn(format_args!("FREIA_STATS: {}: {cause}", file.display()));
    }
}
