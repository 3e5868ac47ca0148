//! Random programs must print the same and end alike on every target.
//!
//! `docs/internals/testing.md` lists the variables that choose a longer sweep.
//! `cargo test -p cargo-freia --test generated -- --nocapture` also shows how much was fused.

mod c_program;
mod compare;
mod grammar;
mod opencv_program;
mod rust_program;
#[path = "../support/mod.rs"]
mod support;

use std::env;

use compare::Comparison;
use support::TARGETS;

/// Functions in one program.
const BATCH: u64 = 25;

/// By default each of these meets one program, since they differ only from the graph on.
const SIMULATED: &[&str] = &[
    "spoc",
    "spoc:spoc.depth=1",
    "spoc:spoc.depth=3",
    "terapix",
    "terapix:terapix.memory=32,terapix.pes=8",
    "mppa",
    "sigmac",
];

fn setting(name: &str, default: &str) -> String {
    env::var(format!("GENERATED_{name}")).unwrap_or_else(|_| default.to_owned())
}

#[test]
fn c_programs_cannot_tell_the_targets_apart() {
    let targets = setting("TARGETS", &[&TARGETS, SIMULATED].concat().join(" "));
    let takes_turns = env::var_os("GENERATED_TARGETS").is_none();
    let flags = env::var("GENERATED_FLAGS").ok();
    let number = |name, default| setting(name, default).parse::<u64>().expect(name);
    let (first, count) = (number("SEED", "1"), number("COUNT", "75"));
    let mut comparison = Comparison::new(targets.split_whitespace(), flags.as_deref());
    for start in (first..first + count).step_by(BATCH as usize) {
        let (batch, batches) = ((start - first) / BATCH, count.div_ceil(BATCH));
        let is_due = |target: &str| {
            let turn = SIMULATED.iter().position(|&it| takes_turns && it == target);
            turn.is_none_or(|turn| turn as u64 % batches == batch)
        };
        comparison.add(start..(start + BATCH).min(first + count), is_due);
    }
    comparison.conclude();
}

#[test]
fn rust_programs_cannot_tell_the_targets_apart() {
    let targets = setting("TARGETS", "cpu");
    let targets = Vec::from_iter(targets.split_whitespace());
    let number = |name, default| setting(name, default).parse::<u64>().expect(name);
    let (first, count) = (number("SEED", "1"), number("COUNT", "12"));
    for start in (first..first + count).step_by(rust_program::BATCH as usize) {
        let seeds = start..(start + rust_program::BATCH).min(first + count);
        let [written, left] = rust_program::compare(seeds.clone(), &targets);
        println!("seeds {seeds:?}: {left} of {written} operations still ran in the library");
        assert!(left < written);
    }
}

#[test]
fn opencv_programs_do_what_the_plain_compiler_makes_them_do() {
    let number = |name, default| setting(name, default).parse::<u64>().expect(name);
    let (first, count) = (number("SEED", "1"), number("COUNT", "80"));
    let compilers = setting("CXX", "g++ clang++");
    let mut sweep = opencv_program::Sweep::new(compilers.split_whitespace().next().unwrap());
    let batch = number("BATCH", "40");
    let starts = (first..first + count).step_by(batch as usize);
    for (start, compiler) in starts.zip(compilers.split_whitespace().cycle()) {
        let seeds = start..(start + batch).min(first + count);
        sweep.add(seeds, compiler);
    }
    sweep.conclude();
}
