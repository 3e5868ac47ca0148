//! Builds for ARM, as a user would, and runs the programs under qemu-user.

mod support;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use support::package::{Package, target_folder};
use support::{FUSED_C, Folder, MAIN_C, Program, Run, YOCTO_COMPILER, repository, workload_file};

const TRIPLE: &str = "aarch64-unknown-linux-gnu";
const LINKER_VARIABLE: &str = "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER";
/// Harmless to a user's C, but the runtime's would not compile with it.
const USERS_FLAGS: &str = "-Drt_load=0";
const AARCH64: &str = "qemu-aarch64 -L /usr/aarch64-linux-gnu -E FREIA_ISA=neon";
const ARM_32_CC: &str = "arm-linux-gnueabihf-gcc";
const WITH_NEON: &str = "qemu-arm -L /usr/arm-linux-gnueabihf -cpu cortex-a9 -E FREIA_ISA=neon";
const WITHOUT_NEON: &str = "qemu-arm -L /usr/arm-linux-gnueabihf -cpu cortex-a9,neon=off";
const WIDTH: &str = "333";
const HEIGHT: &str = "217";

/// The name of each workload, with what the harness must print before the time.
fn expected_results() -> Vec<(String, String)> {
    let table = fs::read_to_string(workload_file("expected.tsv")).unwrap();
    let rows = table.lines().map(|row| Vec::from_iter(row.split('\t')));
    let rows = rows.filter(|row| row[1..3] == [WIDTH, HEIGHT]);
    Vec::from_iter(rows.map(|row| (row[0].to_owned(), row[3..].join(" ") + " ")))
}

/// `runner` is an emulator with its flags.
fn emulated(runner: &str, program: &Path) -> Command {
    let mut words = runner.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).arg(program);
    command
}

/// Runs a harness, and checks that helpers alone gave the `expected` results.
#[track_caller]
fn assert_right_and_fused(harness: &mut Command, expected: &str) {
    harness.arg(workload_file("camera.pgm"));
    harness.args([WIDTH, HEIGHT, "1"]);
    // The runtime would warn, and choose another set, if it did not have the one that is asked for.
    let run = Run::with_stats(harness).succeeded().never_said("FREIA_ISA");
    assert!(run.stdout.starts_with(expected), "not {expected}: {run:?}");
    assert!(run.stat("helper_runs") > 0, "{run:?}");
    assert_eq!(run.stat("library_ops"), 0, "{run:?}");
}

/// Looks only in the helpers' kernels, since the library has NEON code of its own.
#[track_caller]
fn assert_helpers_hold_neon(program: &Path) {
    let mut objdump = Command::new("aarch64-linux-gnu-objdump");
    let listing = Run::of(objdump.arg("-d").arg(program)).succeeded().stdout;
    let kernels = listing.split("\n\n").filter(|function| {
        let heading = function.lines().next().unwrap_or_default();
        heading.contains("<fr_neon_")
    });
    let instructions = Vec::from_iter(kernels.flat_map(str::lines));
    for name in ["umin", "umax"] {
        let is_vector = |line: &&str| line.contains(name) && line.contains(".16b");
        assert!(instructions.iter().any(is_vector), "no vector `{name}`");
    }
}

#[test]
fn an_example_builds_with_no_settings_and_gives_the_right_results() {
    let folder = Folder::new();
    let mut build = folder.freia(&["build", "--target", "cpu", "--target", TRIPLE]);
    build.current_dir(repository("examples/workloads"));
    // The examples have a lock file of their own.
    build.env_remove("CARGO_NET_OFFLINE");
    build
        .env_remove(LINKER_VARIABLE)
        .env("TARGET_CFLAGS", USERS_FLAGS);
    // With these two, the compiler is built once for this test and those of packages.
    build.env("CARGO_TARGET_DIR", target_folder());
    build.env("CARGO_PROFILE_DEV_DEBUG", "false");
    Run::of(&mut build).succeeded().said("target cpu");

    let program = target_folder().join(TRIPLE).join("debug/workloads");
    let results = expected_results();
    assert_eq!(results.len(), 8);
    for (name, expected) in results {
        assert_right_and_fused(emulated(AARCH64, &program).arg(name), &expected);
    }
    assert_helpers_hold_neon(&program);
}

#[test]
fn cc_links_the_runtime_for_the_cross_compilers_machine() {
    let (name, expected) = &expected_results()[0];
    let files = [&format!("{name}.c"), "harness.c"].map(workload_file);
    let folder = Folder::new();
    let mut cc = folder.freia(&[
        "cc",
        "--cc",
        "aarch64-linux-gnu-gcc",
        "-O2",
        "-o",
        "program",
    ]);
    // Make passes such variables on. They are not meant for the runtime.
    cc.env("AR", "ar rcs").env("ARFLAGS", "rcs");
    cc.env("CC_aarch64_unknown_linux_gnu", "false");
    Run::of(cc.args(files))
        .succeeded()
        .never_said("freia: warning");
    let program = folder.path("program");
    assert_right_and_fused(&mut emulated(AARCH64, &program), expected);
    assert_helpers_hold_neon(&program);
}

/// The sweep of boards names other compilers and emulators, and then all the workloads run.
#[test]
fn workloads_are_right_on_a_board() {
    let [compiler, runner] = ["GENERATED_CC", "GENERATED_RUNNER"].map(|it| env::var(it).ok());
    let runners = runner
        .as_deref()
        .map_or(vec![WITH_NEON, WITHOUT_NEON], |it| vec![it]);
    let flags = ["--cc", compiler.as_deref().unwrap_or(ARM_32_CC), "-O2"];
    for (name, expected) in expected_results() {
        if compiler.is_some() || name == "spots" {
            let files = [&format!("{name}.c"), "harness.c"].map(workload_file);
            let built = Program::from_files(&files, "cpu", &flags);
            for runner in &runners {
                assert_right_and_fused(
                    &mut emulated(runner, &built.folder.path("program")),
                    &expected,
                );
            }
        }
    }
}

/// Compiles `fused.c` with a compiler's line and some settings, and links it for 32-bit ARM.
fn arm_32_program(line: &str, settings: &str) -> Folder {
    let folder = Folder::new();
    folder.write("fused.c", FUSED_C).write("main.c", MAIN_C);
    let mut cc = folder.freia(&["cc", "-c", "fused.c", "--cc"]);
    cc.args(line.split(' ')).env("FREIA_SETTINGS", settings);
    Run::of(&mut cc).succeeded().never_said("freia: warning");
    Run::of(&mut folder.freia(&["cc", "--cc", ARM_32_CC, "-O2", "fused.o", "main.c"])).succeeded();
    folder
}

fn run_on(runner: &str, folder: &Folder) -> Run {
    Run::with_stats(&mut emulated(runner, &folder.path("a.out")))
}

#[test]
fn a_file_is_read_and_its_helpers_are_built_as_the_flags_say() {
    // This is 1 + 4 + 4 here, and 0 + 8 + 8 on x86-64.
    let step = "-DSTEP=((char)200>0)+sizeof(long)+sizeof(void*)";
    let folder = arm_32_program(&format!("{YOCTO_COMPILER} {step}"), "");
    run_on(WITH_NEON, &folder).measured(10, true);
}

#[test]
fn a_processor_that_lacks_the_only_instruction_set_runs_the_statements() {
    let folder = arm_32_program(ARM_32_CC, "isa=neon");
    let symbols = Run::of(folder.command("nm").arg("fused.o")).stdout;
    assert!(
        symbols.contains("fr_neon_") && !symbols.contains("fr_plain_"),
        "{symbols}"
    );
    run_on(WITH_NEON, &folder).measured(2, true);
    run_on(WITHOUT_NEON, &folder).measured(2, false);
}

#[test]
fn run_obeys_cargos_configuration() {
    let package = Package::new("crossed");
    let run_with = |linker: &str| {
        let runner = "runner = 'qemu-aarch64 -L /usr/aarch64-linux-gnu'";
        let config = format!("build.target = '{TRIPLE}'\n[target.{TRIPLE}]\n{runner}\n{linker}");
        package.folder.write(".cargo/config.toml", config);
        let mut run = package.freia(&["run"]);
        Run::with_stats(
            run.env_remove(LINKER_VARIABLE)
                .env("TARGET_CFLAGS", USERS_FLAGS),
        )
    };
    run_with("").measured(2, true);
    run_with("linker = 'the-users-own'")
        .exited_with(101)
        .said("linker `the-users-own` not found");
}
