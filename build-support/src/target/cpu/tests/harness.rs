//! Compiles routines with a real C compiler and runs them against the interpreter.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::cases::{Case, case};
use crate::graph::Graph;
use crate::graph::arbitrary::{self, Random};
use crate::target::cpu::Cpu;
use crate::target::{Emitted, Routine, Target};

/// A compiler with its flags, and the emulator that runs what it makes.
pub(super) struct Toolchain {
    pub compile: &'static str,
    pub emulator: Option<&'static str>,
}

pub(super) const SANITIZED: Toolchain = Toolchain {
    compile: "gcc -O1 -fsanitize=address",
    emulator: None,
};

pub(super) const OPTIMISED: Toolchain = Toolchain {
    compile: "gcc -O2 -fPIC",
    emulator: None,
};

pub(super) fn emit(graphs: &[Graph]) -> Emitted {
    emit_for(&Cpu, graphs)
}

fn emit_for(target: &dyn Target, graphs: &[Graph]) -> Emitted {
    let routine =
        |(number, graph): (usize, &Graph)| Routine::new(format!("routine{number}"), graph.clone());
    target.emit(&graphs.iter().enumerate().map(routine).collect::<Vec<_>>())
}

pub(super) fn write_helpers(graphs: &[Graph]) -> TempDir {
    write_helpers_for(&Cpu, graphs)
}

/// Writes `helpers.c`, which ends with an array `routines`.
pub(crate) fn write_helpers_for(target: &dyn Target, graphs: &[Graph]) -> TempDir {
    let names: Vec<String> = (0..graphs.len())
        .map(|number| format!("routine{number}"))
        .collect();
    let text = format!(
        "#include \"freia.h\"\n#include \"freia_helper.h\"\n{}{}\
         bool (*const routines[])(freia_data2d *const[], const int64_t[], int64_t[]) = {{{}}};\n",
        freia_templates::OVERLAP,
        emit_for(target, graphs).code,
        names.join(", "),
    );
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("helpers.c"), text).unwrap();
    folder
}

pub(crate) fn package() -> PathBuf {
    env!("CARGO_MANIFEST_DIR").into()
}

/// Fails on any warning. Returns the path of the output.
pub(crate) fn compile(command: &str, source: &Path, folder: &Path) -> PathBuf {
    let (mut words, output) = (command.split(' '), folder.join("output"));
    let mut compiler = Command::new(words.next().unwrap());
    compiler
        .args(["-std=gnu99", "-Wall", "-Wextra", "-Werror", "-I"])
        .arg(folder);
    compiler.arg("-I").arg(package().join("../runtime/include"));
    let done = compiler
        .args(words)
        .arg(source)
        .arg("-o")
        .arg(&output)
        .output()
        .expect(command);
    assert!(
        done.status.success(),
        "{command}: {}",
        String::from_utf8_lossy(&done.stderr)
    );
    output
}

/// The numbers in `freia_helper.h` of the instruction sets that this processor runs.
fn native_sets() -> Vec<&'static str> {
    #[cfg(target_arch = "x86_64")]
    let present = [
        true,
        true,
        is_x86_feature_detected!("avx2"),
        is_x86_feature_detected!("avx512vbmi2"),
        false,
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let present = [true, false, false, false, cfg!(target_arch = "aarch64")];
    let sets = ["0", "1", "2", "3", "4"].into_iter().zip(present);
    sets.filter_map(|(set, present)| present.then_some(set))
        .collect()
}

pub(super) fn run(toolchain: &Toolchain, graphs: &[Graph], cases: &[Case]) {
    let folder = write_helpers(graphs);
    let runner = package().join("src/target/cpu/tests/runner.c");
    let program = compile(toolchain.compile, &runner, folder.path());
    execute(&program, toolchain.emulator, &native_sets(), cases);
}

/// Runs a compiled `runner.c`, on the given instruction sets unless it is emulated.
pub(crate) fn execute(program: &Path, emulator: Option<&str>, sets: &[&str], cases: &[Case]) {
    let file = program.with_file_name("cases");
    fs::write(
        &file,
        cases
            .iter()
            .map(|case| &case.bytes[..])
            .collect::<Vec<_>>()
            .concat(),
    )
    .unwrap();
    let done = match emulator {
        Some(emulator) => Command::new(emulator)
            .arg(program)
            .arg(file)
            .args(["0", "4"])
            .output(),
        None => Command::new(program).arg(file).args(sets).output(),
    };
    let done = done.expect("the runner starts");
    let progress = String::from_utf8_lossy(&done.stdout);
    let last = progress.lines().last().expect("a case was started");
    let index: usize = last.split(' ').next().unwrap().parse().unwrap();
    let (errors, case) = (
        String::from_utf8_lossy(&done.stderr),
        &cases[index].description,
    );
    assert!(done.status.success(), "case {last}: {errors}{case}");
    assert_eq!(index + 1, cases.len());
}

/// Runs each graph on random arguments of the sizes that `sizes` gives for its number. Its
/// parameters must be those of [`arbitrary`].
pub(super) fn check(
    toolchain: &Toolchain,
    graphs: &[Graph],
    random: &mut Random,
    sizes: impl Fn(usize, &mut Random) -> Vec<(usize, usize)>,
) {
    let mut cases = vec![];
    for (number, graph) in graphs.iter().enumerate() {
        for (width, height) in sizes(number, random) {
            let (images, scalars) = arbitrary::arguments(random, width, height);
            cases.push(case(random, number, graph, &images, &scalars));
        }
    }
    run(toolchain, graphs, &cases);
}
