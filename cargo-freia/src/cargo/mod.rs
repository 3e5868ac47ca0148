//! `cargo freia build`, `run` and `test`: Cargo's commands, with a target and a summary.

mod cross;
mod messages;
mod own_library;
mod program;
mod recipes;
mod setup;

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::Result;
use freia_build::internal::{TARGET_VARIABLE, TargetName};

use crate::export::Export;
use crate::options::{self, UsageError};
use crate::process::{self, exit_code};
use messages::CargoMessageFormat;
pub use program::CargoProgram;
pub use recipes::recipes;
use setup::CargoWorkspace;
pub use setup::read_metadata;

/// The flags of `cargo run` whose value is the next word.
const TAKE_A_VALUE: &str = "-p --package --bin --example --exclude -F --features -j --jobs --profile \
    --target-dir --manifest-path --lockfile-path --color --config -Z";

/// A command line for Cargo.
struct Invocation {
    target: Option<TargetName>,
    /// Cargo's own flags, without `--message-format`.
    flags: Vec<OsString>,
    /// What follows them: `--` and the program's arguments.
    rest: Vec<OsString>,
    format: CargoMessageFormat,
    workspace: CargoWorkspace,
    /// Variables that name the linkers of a cross build.
    linkers: Vec<(String, PathBuf)>,
    export: Option<Export>,
}

pub fn build(words: Vec<OsString>) -> Result<ExitCode> {
    Invocation::exporting(words, find_separator)?.forward("build")
}

pub fn test(words: Vec<OsString>) -> Result<ExitCode> {
    Invocation::exporting(words, find_separator)?.forward("test")
}

/// Builds first, because reading Cargo's messages would take the terminal from the program.
pub fn run(words: Vec<OsString>) -> Result<ExitCode> {
    let invocation = Invocation::exporting(words, find_program_arguments)?;
    let status = messages::follow(invocation.build_for_running(), &invocation, true)?;
    if !status.success() {
        return Ok(exit_code(status));
    }
    let mut run = invocation.command("run");
    if !invocation.has(&["-q", "--quiet", "-v", "-vv", "--verbose"]) {
        run.arg("--quiet");
    }
    if !invocation.has(&["-q", "--quiet"]) {
        // This process is replaced by Cargo, so the runtime prints the cycle count when the program
        // exits.
        run.env("__FREIA_SAY_CYCLES", "1");
    }
    run.args(invocation.format.for_people());
    Err(process::replace_with(run.args(&invocation.rest)))
}

/// Whether a word is neither one of Cargo's flags nor the value of one.
pub fn has_operand(words: &[OsString]) -> bool {
    find_program_arguments(words).is_some()
}

fn find_separator(words: &[OsString]) -> Option<usize> {
    words.iter().position(|word| word == "--")
}

/// As for `cargo run`, the first word that is no flag starts the program's arguments.
pub fn find_program_arguments(words: &[OsString]) -> Option<usize> {
    let flags = || {
        TAKE_A_VALUE
            .split(' ')
            .chain(["--target", "--message-format", "--export"])
    };
    let mut is_value = false;
    words.iter().position(|word| {
        let was_value = std::mem::replace(&mut is_value, flags().any(|flag| word == flag));
        word == "--" || !(was_value || word.as_encoded_bytes().starts_with(b"-"))
    })
}

fn is_triple(value: &str) -> bool {
    if value == "host-tuple" || value.ends_with(".json") {
        return true;
    }
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    match rustc.args(["--print", "target-list"]).output() {
        Ok(list) => String::from_utf8_lossy(&list.stdout)
            .lines()
            .any(|known| known == value),
        Err(_) => value.contains('-'),
    }
}

impl Invocation {
    fn new(mut flags: Vec<OsString>, find_end: fn(&[OsString]) -> Option<usize>) -> Result<Self> {
        let rest = flags.split_off(find_end(&flags).unwrap_or(flags.len()));
        let target = options::take_target(&mut flags, is_triple)?;
        if target.is_none() {
            TargetName::from_environment().map_err(|cause| UsageError(cause.to_string()))?;
        }
        Ok(Self {
            target,
            format: CargoMessageFormat::take(&mut flags)?,
            workspace: CargoWorkspace::check(&flags)?,
            // An error in Cargo's configuration is ignored here, since Cargo will report it.
            linkers: cross::linkers(&flags).unwrap_or_default(),
            flags,
            rest,
            export: None,
        })
    }

    /// For the commands that take `--export`.
    fn exporting(
        mut words: Vec<OsString>,
        find_end: fn(&[OsString]) -> Option<usize>,
    ) -> Result<Self> {
        let rest = words.split_off(find_end(&words).unwrap_or(words.len()));
        let export = Export::take(&mut words)?;
        let invocation = Self::new([words, rest].concat(), find_end)?;
        if let (Some(_), Some(target)) = (&export, invocation.target) {
            Export::require_accelerator(target)?;
        }
        Ok(Self {
            export,
            ..invocation
        })
    }

    /// Whether Cargo is given one of `names`, with or without a value.
    fn has(&self, names: &[&str]) -> bool {
        let flags = self.flags.iter().filter_map(|flag| flag.to_str());
        let mut given = flags.filter_map(|flag| flag.split('=').next());
        given.any(|name| names.contains(&name))
    }

    fn command(&self, subcommand: &str) -> Command {
        let mut command = process::cargo();
        command.arg(subcommand).args(&self.flags);
        command.envs(self.linkers.iter().cloned());
        command.envs(self.target.map(|name| (TARGET_VARIABLE, name.to_string())));
        command
    }

    /// `cargo build` for the program that `cargo run` would choose.
    fn build_for_running(&self) -> Command {
        let mut build = self.command("build");
        if !self.has(&["--bin", "--example"]) {
            let default = self.workspace.default_binary();
            build.args(default.iter().flat_map(|name| ["--bin", name]));
        }
        build
    }

    fn forward(&self, subcommand: &str) -> Result<ExitCode> {
        messages::follow(self.command(subcommand), self, false).map(exit_code)
    }
}
