//! Compiles routines with a real C compiler and runs them against the interpreter.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use tempfile::TempDir;

use super::cases::{Case, random_cases};
use crate::{Emitted, ImagePassing, Routine, Target};
use freia_graph::Graph;
use freia_graph::arbitrary::Random;

/// `libfreia.a`, built where the runtime's own tests build it.
static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let test = env::current_exe().unwrap();
    let folder = test.ancestors().nth(3).unwrap().join("tmp/freia-staticlib");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["rustc", "--quiet", "--lib", "--crate-type=staticlib"]);
    cargo.arg("--target-dir").arg(&folder);
    let status = cargo.current_dir(package().join("../../runtime")).status();
    assert!(status.unwrap().success());
    folder.join("debug/libfreia.a")
});

pub fn emit(target: &dyn Target, graphs: &[Graph]) -> Emitted {
    let routine =
        |(number, graph): (usize, &Graph)| Routine::new(format!("routine{number}"), graph.clone());
    target.emit(&graphs.iter().enumerate().map(routine).collect::<Vec<_>>())
}

/// Writes `helpers.c`, which ends with an array `routines`.
pub fn write_helpers(target: &dyn Target, graphs: &[Graph]) -> TempDir {
    let names: Vec<String> = (0..graphs.len())
        .map(|number| format!("routine{number}"))
        .collect();
    let (freia, adapter) = match target.images() {
        ImagePassing::Neutral => ("", ""),
        ImagePassing::Native => (
            "#define FREIA_IMAGES\n#include \"freia.h\"\n",
            freia_templates::FREIA_IMAGE,
        ),
    };
    let text = format!(
        "{freia}#include \"freia_helper.h\"\n{}{adapter}{}\
         __typeof__(&routine0) const routines[] = {{{}}};\n",
        freia_templates::OVERLAP,
        emit(target, graphs).code,
        names.join(", "),
    );
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("helpers.c"), text).unwrap();
    folder
}

fn package() -> PathBuf {
    env!("CARGO_MANIFEST_DIR").into()
}

/// The C program that includes `helpers.c` and runs a file of cases.
pub fn runner() -> PathBuf {
    package().join("src/tests/runner.c")
}

/// Fails on any warning. Returns the path of the output.
pub fn compile(command: &str, source: &Path, folder: &Path) -> PathBuf {
    let (mut words, output) = (command.split(' '), folder.join("output"));
    let mut compiler = Command::new(words.next().unwrap());
    compiler
        .args(["-std=gnu99", "-Wall", "-Wextra", "-Werror", "-I"])
        .arg(folder);
    compiler
        .arg("-I")
        .arg(package().join("../../runtime/include"));
    let done = compiler
        .args(words)
        .arg(source)
        .args((!command.contains(" -c") && !command.contains(" -S")).then_some("-lm"))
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

/// Runs a compiled `runner.c`, on the given instruction sets.
pub fn execute(program: &Path, emulator: Option<&str>, sets: &[&str], cases: &[Case]) {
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
    let emulator = emulator.iter().flat_map(|it| it.split(' '));
    let mut words = emulator.map(Path::new).chain([program, &file]);
    let mut command = Command::new(words.next().unwrap());
    let done = command.args(words).args(sets).output();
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

/// Builds the runner in a folder of helpers, for the runtime's library. Returns its path.
pub fn build_on_library(folder: &Path, flags: &str) -> PathBuf {
    let object = compile(&format!("gcc -c -DON_LIBRARY {flags}"), &runner(), folder);
    let program = folder.join("program");
    let mut link = Command::new("gcc");
    link.args([&object, &*LIBRARY]).arg("-o").arg(&program);
    link.args(flags.split(' '));
    link.args(["-lpthread", "-ldl", "-lm"]);
    assert!(link.status().unwrap().success());
    program
}

/// Runs each graph on a few small images, which overlap in every allowed way. The runner sometimes
/// refuses to create a temporary.
pub fn check_on_library(target: &dyn Target, graphs: &[Graph], random: &mut Random) {
    let folder = write_helpers(target, graphs);
    // A graph that is not simplified may have slots that nothing reads.
    let flags = "-pedantic -Wno-unused-but-set-variable -Wno-unused-variable -fsanitize=address";
    let program = build_on_library(folder.path(), flags);
    let cases = random_cases(graphs, random, |_, random| {
        let size = |_| (1 + random.below(7), 1 + random.below(5));
        (0..8).map(size).collect()
    });
    execute(&program, None, &["0"], &cases);
}
