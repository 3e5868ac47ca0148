//! The counters that `FREIA_STATS=FILE` writes at exit. `support/stats.c` keeps them.

use std::ffi::c_int;

use crate::support::ffi::freia_rt_count;

/// Numbered as in `freia_helper.h`.
pub(crate) struct Counter(pub c_int);

pub(crate) const LIBRARY_OPS: Counter = Counter(0);
pub(crate) const GUARD_FAILURES: Counter = Counter(2);
pub(crate) const DEVICE_PASSES: Counter = Counter(3);
pub(crate) const DEVICE_TRANSFERS: Counter = Counter(4);
pub(crate) const DEVICE_CYCLES: Counter = Counter(5);

impl Counter {
    pub(crate) fn add(self, amount: u64) {
        freia_rt_count(self.0, amount);
    }
}

/// Makes sure that the file, if one is asked for, is written even if nothing is ever counted.
pub(crate) fn note_use() {
    LIBRARY_OPS.add(0);
}
