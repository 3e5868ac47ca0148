//! Programs that call OpenCV, against the same built by the plain compiler.

mod frames;
mod linking;
mod remarks;
#[path = "../support/mod.rs"]
mod support;
mod workloads;

use std::path::{Path, PathBuf};
use std::process::Command;

use support::{Folder, Run, repository};

const LIBRARIES: [&str; 2] = ["-lopencv_imgproc", "-lopencv_core"];

fn source(name: &str) -> PathBuf {
    repository("cargo-freia/tests/opencv").join(name)
}

fn headers() -> Vec<String> {
    let answer = Run::of(Command::new("pkg-config").args(["--cflags", "opencv4"]));
    let flags = answer.succeeded().stdout;
    flags.split_whitespace().map(str::to_owned).collect()
}

/// Builds `plain` and `fused` from `files` and the object of a driver. Both are linked by the plain compiler.
fn build_both(folder: &Folder, compiler: &str, files: &[PathBuf], flags: &[&str]) {
    let mut ours = folder.freia(&["c++", "--cxx", compiler]);
    for (name, command) in [
        ("plain", &mut folder.command(compiler)),
        ("fused", &mut ours),
    ] {
        let flags = flags
            .iter()
            .filter(|it| name == "fused" || !it.starts_with("--target="));
        command
            .args(headers())
            .args(flags.clone())
            .arg("-c")
            .args(files);
        Run::of(command).succeeded().never_said("freia: warning");
        let mut link = folder.command(compiler);
        link.args(flags.filter(|it| it.starts_with("-f")))
            .args(
                files
                    .iter()
                    .map(|it| Path::new(it.file_name().unwrap()).with_extension("o")),
            )
            .args(["driver.o", "-o", name]);
        Run::of(link.args(LIBRARIES)).succeeded();
    }
}

fn compile_driver(folder: &Folder, file: PathBuf) {
    let mut compile = folder.command("g++");
    Run::of(
        compile
            .args(headers())
            .arg("-c")
            .arg(file)
            .args(["-o", "driver.o"]),
    )
    .succeeded();
}

/// Runs each case of some files. Returns how many helpers ran in all.
fn check_cases(compiler: &str, files: &[&str], flags: &[&str]) -> u64 {
    let folder = Folder::new();
    compile_driver(&folder, source("driver.cpp"));
    let files = Vec::from_iter(files.iter().map(|it| source(it)));
    build_both(&folder, compiler, &files, flags);
    let run = |program, case: Option<&str>| {
        Run::with_stats(folder.command(folder.path(program)).args(case))
    };
    let (mut faults, mut helper_runs) = (Vec::new(), 0);
    for line in run("plain", None).succeeded().stdout.lines() {
        let (case, helpers) = line.split_once(' ').unwrap();
        let (plain, fused) = (
            run("plain", Some(case)).succeeded(),
            run("fused", Some(case)),
        );
        let count = |key| fused.stats[key].as_u64().unwrap_or(0);
        helper_runs += count("helper_runs");
        if fused.stdout != plain.stdout || !fused.status.success() {
            faults.push(format!(
                "{case}:\n{}is not\n{}{}",
                fused.stdout, plain.stdout, fused.stderr
            ));
        } else if helpers != "0"
            && (count("helper_runs").to_string() != helpers || count("library_ops") > 0)
        {
            faults.push(format!(
                "{case} should take {helpers} helpers alone: {}",
                fused.stats
            ));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    helper_runs
}

#[test]
fn calls_fuse_through_each_shape_with_gcc() {
    check_cases("g++", &["shapes.cpp"], &["-O1", "-std=c++11", "-fPIC"]);
}

#[test]
fn calls_fuse_through_each_shape_with_clang() {
    check_cases("clang++", &["shapes.cpp"], &["-std=c++20"]);
}

#[test]
fn no_code_can_tell_that_calls_wait() {
    let flags = ["-fsanitize=address", "-fopenmp", "-std=c++14"];
    assert!(check_cases("g++", &["traps.cpp", "lifetimes.cpp"], &flags) > 40);
}

#[test]
fn members_and_statics_are_stored_only_if_they_can_be_seen() {
    assert!(check_cases("g++", &["members.cpp"], &["-std=c++17"]) > 40);
    let folder = Folder::new();
    let mut explain = folder.freia(&["explain", "-std=c++17"]);
    explain.args(headers()).arg(source("members.cpp"));
    let said = Run::of(&mut explain).succeeded().stdout;
    let outputs = Vec::from_iter(said.lines().filter(|it| it.contains("= outputs:")));
    assert!(outputs.iter().any(|it| it.contains("previous")), "{said}");
    assert!(!outputs.iter().any(|it| it.contains("work")), "{said}");
}

#[test]
fn calls_that_random_programs_showed_up_are_exact() {
    check_cases("g++", &["../opencv_calls/calls.cpp"], &[]);
}
