//! Generated C, compiled and run against the interpreter.

mod lanes;
mod lowering;
mod operations;
mod pipelines;
mod toolchain;

use self::toolchain::{OPTIMISED, SANITIZED, Toolchain, check};
use freia_graph::Graph;
use freia_graph::arbitrary::{self, Random};

/// Small sizes, a width of whole vectors, and one size that has room for bands and strips.
fn mixed_sizes(_: usize, random: &mut Random) -> Vec<(usize, usize)> {
    let mut sizes: Vec<_> = [3, 9, 40, 130, 130]
        .map(|most| (1 + random.below(most), 1 + random.below(9)))
        .into();
    sizes.push((random.pick(&[64, 128]), 1 + random.below(9)));
    sizes.push((1 + random.below(12), 20 + random.below(40)));
    sizes.push((random.pick(&[192, 256, 270, 333]), 2 + random.below(6)));
    sizes
}

fn random_graphs(toolchain: &Toolchain, seed: u64, count: usize) {
    let mut random = Random::new(seed);
    let graphs: Vec<Graph> = (0..count)
        .map(|at| arbitrary::graph(&mut random, 1 + at % 14))
        .collect();
    check(toolchain, &graphs, &mut random, mixed_sizes);
}

#[test]
fn random_graphs_run_right_under_the_sanitizer() {
    random_graphs(&SANITIZED, 1, 50);
}

#[test]
fn random_graphs_run_right_from_gcc() {
    random_graphs(&OPTIMISED, 4, 30);
}

#[test]
fn random_graphs_run_right_from_clang() {
    let clang = Toolchain {
        compile: "clang -O2",
        emulator: None,
    };
    random_graphs(&clang, 2, 50);
}

#[test]
fn random_graphs_run_right_on_neon() {
    let arm = Toolchain {
        compile: "aarch64-linux-gnu-gcc -O2 -static",
        emulator: Some("qemu-aarch64"),
    };
    random_graphs(&arm, 3, 50);
}
