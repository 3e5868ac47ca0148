//! What the targets' tests share. Each compiles its routines and runs them against the interpreter.

pub(super) mod cases;
pub(super) mod graphs;
pub(super) mod harness;
pub(super) mod suites;

use crate::graph::arbitrary::Random;

/// `FREIA_TEST_SEED` picks other graphs than those of CI.
pub(crate) fn seeded(seed: u64) -> Random {
    let chosen = std::env::var("FREIA_TEST_SEED").map_or(0, |text| text.parse::<u64>().unwrap());
    Random::new(chosen << 8 | seed)
}
