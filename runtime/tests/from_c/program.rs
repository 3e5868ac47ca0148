//! Builds and runs the programs in `tests/c`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;

pub const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");
pub const STRICT: [&str; 5] = ["-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror"];

/// `libfreia.a`, built apart because the package itself builds only an rlib.
pub static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("freia-staticlib");
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["rustc", "--lib", "--crate-type=staticlib", "--target-dir"])
        .arg(&target);
    succeed(cargo.current_dir(PACKAGE));
    target.join("debug/libfreia.a")
});

/// Standard output and standard error of a command that must succeed.
pub fn succeed(command: &mut Command) -> (String, String) {
    let output = command
        .output()
        .unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(
        output.status.success(),
        "{command:?}: {}\n{stderr}",
        output.status
    );
    (stdout, stderr)
}

/// The compiler for `c` or `c++`, with our headers on its path.
pub fn compiler(language: &str) -> Command {
    let mut command = Command::new(if language == "c" { "cc" } else { "c++" });
    command
        .args(["-x", language, "-I"])
        .arg(Path::new(PACKAGE).join("include"));
    command
}

/// An executable in a folder of its own, which is where it runs.
pub struct Program(TempDir);

impl Program {
    pub fn build(name: &str) -> Self {
        Self::build_with(compiler("c").args(STRICT), name)
    }

    pub fn build_with(compiler: &mut Command, name: &str) -> Self {
        Self::link(compiler, name, Some(&LIBRARY))
    }

    pub fn build_without_library(compiler: &mut Command, name: &str) -> Self {
        Self::link(compiler, name, None)
    }

    fn link(compiler: &mut Command, name: &str, library: Option<&Path>) -> Self {
        let program = Self(TempDir::new().unwrap());
        compiler
            .arg(format!("{PACKAGE}/tests/c/{name}.c"))
            .args(["-x", "none"])
            .args(library);
        succeed(
            compiler
                .args(["-lm", "-lpthread", "-ldl", "-o"])
                .arg(program.path("program")),
        );
        program
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(self.path("program"));
        command.current_dir(&self.0).env_clear();
        command
    }
}
