//! C++ through the commands: `cargo freia c++`, CMake, `Build`, `explain` and `compare`.

mod commands;
mod freia;
mod opencv;
#[path = "../support/mod.rs"]
mod support;

use std::path::PathBuf;
use std::process::Command;

use support::{Folder, Run};

const COMPILERS: [&str; 2] = ["g++", "clang++"];

/// A file of this folder.
fn source(name: &str) -> PathBuf {
    support::repository("cargo-freia/tests/cpp").join(name)
}

/// Runs `cargo freia c++` on a line of words that spaces separate.
#[track_caller]
fn cpp(folder: &Folder, line: &str) -> Run {
    Run::of(folder.freia(&["c++"]).args(line.split(' ')))
}

#[track_caller]
fn start(folder: &Folder, program: &str) -> Run {
    Run::with_stats(&mut folder.command(folder.path(program)))
}

/// What `pkg-config` answers to `--cflags` or `--libs`.
fn opencv_flags(question: &str) -> String {
    let answer = Run::of(Command::new("pkg-config").args([question, "opencv4"]));
    answer.succeeded().stdout.trim().to_owned()
}
