//! Whole pipelines: their results at every small size and their machine code.

use std::fs;

use super::toolchain::{OPTIMISED, SANITIZED, check, run};
use crate::cpu::Cpu;
use crate::tests::graphs::pipelines;
use crate::tests::harness::{compile, emit, write_helpers};
use crate::tests::suites::wrapping_volume;
use freia_graph::Graph;
use freia_graph::arbitrary::Random;

#[test]
fn every_small_size_stays_inside_its_images() {
    let graphs = pipelines();
    check(&SANITIZED, &graphs, &mut Random::new(20), |number, _| {
        let sizes = (1..=130).flat_map(|width| (1..=9).map(move |height| (width, height)));
        // The loops are slow to interpret, and use no stage that the others do not.
        let share = |&(width, height): &(usize, usize)| match number {
            0..4 => (width + height) % 4 == number,
            _ => width * height < 40,
        };
        sizes
            .filter(share)
            .chain([(256, 30), (20, 60)].into_iter().filter(|_| number < 4))
            .collect()
    });
}

#[test]
fn a_loop_whose_volume_wraps_stops_where_it_would_have() {
    let (graphs, cases) = wrapping_volume();
    run(&OPTIMISED, &graphs, &cases);
}

#[test]
fn kernels_are_vector_code_for_every_instruction_set() {
    let folder = write_helpers(&Cpu::default(), &pipelines()[..1]);
    let holds = |compiler: &str, wanted: &[(&str, &str)]| {
        let output = compile(compiler, &folder.path().join("helpers.c"), folder.path());
        let assembly = fs::read_to_string(output).unwrap();
        for (opcode, register) in wanted {
            let found = |line: &str| line.trim().starts_with(opcode) && line.contains(register);
            assert!(
                assembly.lines().any(found),
                "{compiler}: no {opcode} on {register}"
            );
        }
    };
    #[cfg(target_arch = "x86_64")]
    for compiler in ["gcc -O2 -S", "clang -O2 -S"] {
        holds(
            compiler,
            &[("pmaxub", "xmm"), ("vpmaxub", "ymm"), ("vpmaxub", "zmm")],
        );
    }
    holds("aarch64-linux-gnu-gcc -O2 -S", &[("umax", ".16b")]);
    holds(
        "clang --target=aarch64-linux-gnu -O2 -S",
        &[("umax", ".16b")],
    );
    holds(
        "gcc -std=c99 -pedantic -U__SSE2__ -U__ARM_NEON -S",
        &[("ret", "")],
    );
}

#[test]
fn compilers_vectorise_each_plain_kernel() {
    // A gradient with its measures, and means, whose borders take a division.
    let graphs = pipelines();
    let folder = write_helpers(&Cpu::default(), &[graphs[0].clone(), graphs[2].clone()]);
    for compiler in ["aarch64-linux-gnu-gcc", "clang --target=aarch64-linux-gnu"] {
        let command = format!("{compiler} -O2 -U__ARM_NEON -S");
        let output = compile(&command, &folder.path().join("helpers.c"), folder.path());
        let assembly = fs::read_to_string(output).unwrap();
        let kernels = assembly.split("\nfr_plain_").skip(1);
        let kernels = Vec::from_iter(kernels.filter(|it| it.starts_with(char::is_numeric)));
        assert!(kernels.len() > 5, "{compiler}");
        for kernel in kernels {
            let body = kernel.split(".size").next().unwrap();
            let computes = |line: &str| {
                let opcodes = ["add", "sub", "max", "min", "mul", "mla"];
                opcodes.iter().any(|it| line.contains(it))
                    && [".16b", ".8h", ".4s"].iter().any(|it| line.contains(it))
            };
            assert!(body.lines().any(computes), "{compiler}: fr_plain_{body}");
        }
    }
}

#[test]
fn a_long_chain_shares_its_kernels_and_frames() {
    let link = "%x = erode %x 511 1:u32 : u8@0
                %x = dilate %x 186 1:u32 : u8@0
                %least = min %x : i32
                %x = subsat %x %least : u8@0\n";
    let chain = |links| {
        [Graph::parse(&format!(
            "%x = input 0 : u8@0\n{}store 2 %x",
            link.repeat(links)
        ))]
    };
    let [short, long, again] = [6, 150, 150].map(|links| emit(&Cpu::default(), &chain(links)));
    let kernels = |code: &str| code.matches("void fr_avx2_").count();
    assert_eq!(kernels(&long.code), kernels(&short.code));
    assert_eq!(long.schedules[0].last(), short.schedules[0].last());
    assert_eq!(long.code, again.code);
}
