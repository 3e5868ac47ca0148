//! Runs routines on each instruction set, with a stand-in for the runtime.

use crate::cpu::Cpu;
use crate::tests::cases::{Case, random_cases};
use crate::tests::harness::{compile, execute, runner, write_helpers};
use freia_graph::Graph;
use freia_graph::arbitrary::Random;

/// A compiler with its flags, and the emulator that runs what it makes.
pub(super) struct Toolchain<'a> {
    pub compile: &'a str,
    pub emulator: Option<&'a str>,
    /// The numbers in `freia_helper.h` of the instruction sets to run. If none, those of this processor.
    pub sets: &'a [&'a str],
}

pub(super) const SANITIZED: Toolchain = Toolchain {
    compile: "gcc -O1 -fsanitize=address",
    emulator: None,
    sets: &[],
};

pub(super) const OPTIMISED: Toolchain = Toolchain {
    compile: "gcc -O2 -fPIC",
    emulator: None,
    sets: &[],
};

pub(super) const CLANG: Toolchain = Toolchain {
    compile: "clang -O2",
    emulator: None,
    sets: &[],
};

/// As for a processor whose vectors only the C compiler knows.
pub(super) const PLAIN: Toolchain = Toolchain {
    compile: "gcc -O2 -U__SSE2__ -U__ARM_NEON -fsanitize=address",
    emulator: None,
    sets: &["0"],
};

/// Plain C as for firmware, whose lines have no bytes to spare and which divides without floats.
pub(super) const BARE: Toolchain = Toolchain {
    compile: "gcc -O1 -DFREIA_RT_BARE -DFREIA_RT_ONLY_ISA=FREIA_RT_PLAIN -fsanitize=address",
    ..PLAIN
};

pub(super) const ARM: Toolchain = Toolchain {
    compile: "aarch64-linux-gnu-gcc -O2 -static",
    emulator: Some("qemu-aarch64"),
    sets: &["4"],
};

/// Debian's flags do not promise NEON, so this has both NEON and plain C without vectors.
pub(super) const ARM_32: Toolchain = Toolchain {
    compile: "arm-linux-gnueabihf-gcc -O2 -static",
    emulator: Some("qemu-arm -cpu cortex-a9"),
    sets: &["4", "0"],
};

/// The numbers in `freia_helper.h` of the instruction sets that this processor runs.
fn native_sets() -> Vec<&'static str> {
    #[cfg(target_arch = "x86_64")]
    let present = [
        false,
        true,
        is_x86_feature_detected!("avx2"),
        is_x86_feature_detected!("avx512vbmi2"),
        false,
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let present = [true, false, false, false, false];
    let sets = ["0", "1", "2", "3", "4"].into_iter().zip(present);
    sets.filter_map(|(set, present)| present.then_some(set))
        .collect()
}

pub(super) fn run(toolchain: &Toolchain, graphs: &[Graph], cases: &[Case]) {
    let folder = write_helpers(&Cpu::default(), graphs);
    let program = compile(toolchain.compile, &runner(), folder.path());
    let sets = match toolchain.sets {
        [] => native_sets(),
        sets => sets.to_vec(),
    };
    execute(&program, toolchain.emulator, &sets, cases);
}

/// Runs [`random_cases`].
pub(super) fn check(
    toolchain: &Toolchain,
    graphs: &[Graph],
    random: &mut Random,
    sizes: impl Fn(usize, &mut Random) -> Vec<(usize, usize)>,
) {
    run(toolchain, graphs, &random_cases(graphs, random, sizes));
}
