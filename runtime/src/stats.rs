//! The counters that `FREIA_STATS=FILE` writes at exit. `support/stats.inc` keeps them.

use core::ffi::c_int;

use crate::support::ffi::freia_rt_count;

/// Numbered as in `freia_helper.h`.
pub(crate) struct StatsCounter(pub c_int);

pub(crate) const LIBRARY_OPS: StatsCounter = StatsCounter(0);
pub(crate) const GUARD_FAILURES: StatsCounter = StatsCounter(2);
pub(crate) const DEVICE_PASSES: StatsCounter = StatsCounter(3);
pub(crate) const DEVICE_TRANSFERS: StatsCounter = StatsCounter(4);
pub(crate) const DEVICE_CYCLES: StatsCounter = StatsCounter(5);

impl StatsCounter {
    pub(crate) fn add(self, amount: u64) {
        freia_rt_count(self.0, amount);
    }
}

/// Makes sure that the file, if one is asked for, is written even if nothing is ever counted.
pub(crate) fn note_use() {
    LIBRARY_OPS.add(0);
}
