//! Compiles and runs C as a user would, through `cargo freia cc`.
//!
//! ```text
//! let run = Program::from_text(source, "cpu", &["-O2"]).run(&[]);
//! assert_eq!(run.stat("library_ops"), 0);
//! ```

// Each test program uses its own part of this module.
#![allow(dead_code)]

pub mod package;
pub mod systems;

use std::env;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use tempfile::TempDir;

pub const CARGO_FREIA: &str = env!("CARGO_BIN_EXE_cargo-freia");

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// A file of `bench/workloads`.
pub fn workload_file(name: &str) -> PathBuf {
    repository("bench").join("workloads").join(name)
}

/// What a process did.
#[derive(Debug)]
pub struct Run {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    /// The object in `FREIA_STATS`, or null if none was asked for or written.
    pub stats: serde_json::Value,
}

impl Run {
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let output = command.output();
        let output = output.unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
        Self {
            status: output.status,
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            stats: serde_json::Value::Null,
        }
    }

    /// Runs `command` with `FREIA_STATS` set.
    #[track_caller]
    pub fn with_stats(command: &mut Command) -> Self {
        let folder = Folder::new();
        let file = folder.path("stats.json");
        let mut run = Self::of(command.env("FREIA_STATS", &file));
        if let Ok(text) = fs::read_to_string(file) {
            run.stats = serde_json::from_str(&text).expect("FREIA_STATS holds JSON");
        }
        run
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert!(
            self.status.success(),
            "{}\n{}{}",
            self.status,
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn exited_with(self, code: i32) -> Self {
        assert_eq!(
            self.status.code(),
            Some(code),
            "{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Checks that `text` is in the standard error.
    #[track_caller]
    pub fn said(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "no `{text}` in:\n{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn never_said(self, text: &str) -> Self {
        assert!(!self.stderr.contains(text), "`{text}` in:\n{}", self.stderr);
        self
    }

    /// A counter of `FREIA_STATS`.
    #[track_caller]
    pub fn stat(&self, key: &str) -> u64 {
        let counter = self.stats[key].as_u64();
        counter.unwrap_or_else(|| panic!("no `{key}` in FREIA_STATS: {self:?}"))
    }
}

/// A temporary folder to work in.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        // The space is there to catch careless quoting.
        Self(TempDir::with_prefix("freia test ").unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    /// A command in this folder, free of the settings of whoever runs the tests.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        // As if installed. A path in `CC` could not hold a space.
        let installed = Path::new(CARGO_FREIA).parent().unwrap().display();
        command.env("PATH", format!("{installed}:{}", env::var("PATH").unwrap()));
        // Building the command has downloaded all that the runtime and packages need.
        command.env("CARGO_NET_OFFLINE", "true");
        command.env(
            "POCL_CACHE_DIR",
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("pocl"),
        );
        // Otherwise where a frame runs would depend on how long the last ones took.
        command.env("FREIA_OPENCL_ALWAYS", "1");
        for name in [
            "FREIA_OPENCL_DEVICE",
            "FREIA_TARGET",
            "FREIA_DISABLE",
            "FREIA_SETTINGS",
            "FREIA_CC",
            "FREIA_CXX",
            "CC",
            "CXX",
            "CXXFLAGS",
            "CFLAGS",
            "CARGO_TERM_COLOR",
        ] {
            command.env_remove(name);
        }
        if env::var_os("FREIA_CACHE_DIR").is_none() {
            let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
            command.env("FREIA_CACHE_DIR", cache);
        }
        command
    }

    /// `cargo freia ARGUMENTS…` in this folder, as Cargo calls it.
    pub fn freia(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(CARGO_FREIA);
        command.arg("freia").args(arguments);
        command
    }
}

/// A program built by `cargo freia cc`. Flags may include `--cc clang`, and `-save-temps`, which
/// leaves `NAME.helpers.c` and `NAME.rewritten.i` in the folder.
pub struct Program {
    pub folder: Folder,
    /// What the command printed.
    pub build: Run,
}

impl Program {
    /// Builds `source` as `main.c`.
    #[track_caller]
    pub fn from_text(source: impl AsRef<[u8]>, target: &str, flags: &[&str]) -> Self {
        let folder = Folder::new();
        folder.write("main.c", source);
        Self::build(folder, &["main.c"], target, flags)
    }

    #[track_caller]
    pub fn from_files(files: &[impl AsRef<OsStr>], target: &str, flags: &[&str]) -> Self {
        Self::build(Folder::new(), files, target, flags)
    }

    /// Builds `files`, which may be in `folder`. Panics if the build fails, or if a file falls back
    /// to its original form, as it does without libclang or when generated code does not compile.
    #[track_caller]
    pub fn build(
        folder: Folder,
        files: &[impl AsRef<OsStr>],
        target: &str,
        flags: &[&str],
    ) -> Self {
        let mut command = folder.freia(&["cc", "--target", target, "-o", "program"]);
        let build = Run::of(command.args(files).args(flags));
        let build = build.succeeded().never_said("freia: warning");
        Self { folder, build }
    }

    /// A command that starts the program in its folder, for [`Run::with_stats`].
    pub fn command(&self) -> Command {
        self.folder.command(self.folder.path("program"))
    }

    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::with_stats(self.command().args(arguments))
    }
}

/// Defines `int measure(void)`, which has one region and returns `STEP + 1`, by default 2.
pub const FUSED_C: &str = include_str!("../c/fused.c");

/// A FREIA library of one function, with which `fused.c` prints 77.
pub const OWN_LIBRARY: &str =
    "int freia_aipo_global_max(void *in, int *most) { *most = 77; return 0; }";

/// Prints what `measure` returns.
pub const MAIN_C: &str = include_str!("../c/main.c");

impl Run {
    /// Checks that a program printed `number` alone, and whether helpers did all its image work.
    #[track_caller]
    pub fn measured(self, number: i32, accelerated: bool) -> Self {
        let run = self.succeeded();
        assert_eq!(run.stdout, format!("{number}\n"));
        assert_eq!(run.stat("helper_runs") > 0, accelerated, "{run:?}");
        assert_eq!(run.stat("library_ops") == 0, accelerated, "{run:?}");
        run
    }
}

/// The targets whose results must equal those of `none`.
pub const TARGETS: [&str; 2] = ["aipo", "cpu"];

/// Clang as Yocto calls it, with hard float in a flag and not in the triple. It has no sysroot, so only
/// `-isystem` leads to the C library's headers.
pub const YOCTO_COMPILER: &str = "clang --target=arm-poky-linux-gnueabi -mcpu=cortex-a9 -mfpu=neon -mfloat-abi=hard \
     -fuse-ld=lld -nostdlibinc -isystem /usr/arm-linux-gnueabihf/include";
