//! The two ways in which evaluation stops early: it refuses some code, or it forks on a condition.

use std::collections::BTreeMap;

use crate::region::Refusal;

pub enum Stop {
    Refused(Refusal),
    /// The statements have to be evaluated again, once for each outcome.
    Fork(Fork),
}

pub type EvalResult<T> = Result<T, Stop>;

/// A condition that is unknown at build time, and can be tested when the segment starts. They are
/// numbered in the order in which evaluation meets them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fork(usize);

/// The outcomes that one path through a segment assumes.
#[derive(Clone, Default)]
pub struct ForkChoices {
    outcomes: BTreeMap<Fork, bool>,
    /// How many forks evaluation has met.
    met: usize,
}

impl ForkChoices {
    /// The two paths that leave a fork. Each meets other forks after it, so later choices are dropped.
    pub fn split(&self, fork: Fork) -> [ForkChoices; 2] {
        [true, false].map(|outcome| {
            let mut outcomes = self.outcomes.clone();
            outcomes.retain(|&earlier, _| earlier < fork);
            outcomes.insert(fork, outcome);
            ForkChoices { outcomes, met: 0 }
        })
    }

    /// The outcome of the next fork, or that fork if this path has not chosen one.
    pub(super) fn next_outcome(&mut self) -> Result<bool, Fork> {
        let fork = Fork(self.met);
        self.met += 1;
        self.outcomes.get(&fork).copied().ok_or(fork)
    }

    pub(super) fn has_used_any(&self) -> bool {
        self.outcomes.keys().any(|fork| fork.0 < self.met)
    }
}
