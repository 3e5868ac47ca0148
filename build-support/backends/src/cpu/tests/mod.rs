//! Generated C, compiled and run against the interpreter.

mod carried;
mod filetests;
mod lanes;
mod lowering;
mod operations;
mod pipelines;
mod toolchain;

use std::env;

use self::toolchain::{ARM, ARM_32, BARE, CLANG, OPTIMISED, PLAIN, SANITIZED, Toolchain, check};
use freia_graph::arbitrary::{self, Random};

/// Small sizes, a width of whole vectors, and one size that has room for bands. A row of bits may end with a whole byte.
fn mixed_sizes(_: usize, random: &mut Random) -> Vec<(usize, usize)> {
    let mut sizes: Vec<_> = [3, 9, 40, 130, 130]
        .map(|most| (1 + random.below(most), 1 + random.below(9)))
        .into();
    sizes.push((random.pick(&[64, 128]), 1 + random.below(9)));
    sizes.push((1 + random.below(12), 20 + random.below(40)));
    sizes.push((random.pick(&[192, 200, 200, 270, 333]), 2 + random.below(6)));
    sizes
}

/// Graphs of FREIA's calls.
fn random_calls(toolchain: &Toolchain, seed: u64, count: usize) {
    let mut random = Random::new(seed);
    let graphs = Vec::from_iter((0..count).map(|at| arbitrary::graph(&mut random, 1 + at % 14)));
    check(toolchain, &graphs, &mut random, mixed_sizes);
}

fn random_core_graphs(toolchain: &Toolchain, seed: u64, count: usize) {
    let mut random = Random::new(seed);
    let graphs =
        Vec::from_iter((0..count).map(|at| arbitrary::core_graph(&mut random, 1 + at % 7)));
    check(toolchain, &graphs, &mut random, mixed_sizes);
}

#[test]
fn random_calls_run_right_under_the_sanitizer() {
    random_calls(&SANITIZED, 1, 50);
}

#[test]
fn random_core_graphs_run_right_under_the_sanitizer() {
    random_core_graphs(&SANITIZED, 5, 40);
}

#[test]
fn random_calls_run_right_from_gcc() {
    random_calls(&OPTIMISED, 4, 30);
}

#[test]
fn random_core_graphs_run_right_from_gcc() {
    random_core_graphs(&OPTIMISED, 8, 30);
}

#[test]
fn random_calls_run_right_from_clang() {
    random_calls(&CLANG, 2, 50);
}

#[test]
fn random_core_graphs_run_right_from_clang() {
    random_core_graphs(&CLANG, 6, 40);
}

#[test]
fn random_calls_run_right_in_plain_c() {
    random_calls(&PLAIN, 9, 40);
}

#[test]
fn random_core_graphs_run_right_in_plain_c() {
    random_core_graphs(&PLAIN, 10, 40);
}

#[test]
fn random_calls_run_right_on_neon() {
    random_calls(&ARM, 3, 50);
}

#[test]
fn random_core_graphs_run_right_on_neon() {
    random_core_graphs(&ARM, 7, 60);
}

/// The sweep of boards raises the count of the next two tests, and names other compilers and emulators.
fn count_or(default: usize) -> usize {
    env::var("GENERATED_COUNT").map_or(default, |it| it.parse().unwrap())
}

#[test]
fn random_graphs_run_right_as_firmware() {
    random_calls(&BARE, 13, count_or(20));
    random_core_graphs(&BARE, 14, count_or(10));
}

#[test]
fn random_graphs_run_right_on_32_bit_arm() {
    let [compile, emulator] = ["GENERATED_CC", "GENERATED_RUNNER"].map(|it| env::var(it).ok());
    let compile = compile.map(|it| format!("{it} -O2 -static"));
    let toolchain = Toolchain {
        compile: compile.as_deref().unwrap_or(ARM_32.compile),
        emulator: emulator.as_deref().or(ARM_32.emulator),
        ..ARM_32
    };
    random_calls(&toolchain, 11, count_or(12));
    random_core_graphs(&toolchain, 12, count_or(20));
}
