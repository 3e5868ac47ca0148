//! The `cargo freia` command.

mod cargo;
mod cc;
mod compare;
mod convert;
mod explain;
mod export;
mod options;
mod process;
mod runtime;
mod sandbox;
mod scaffold;
mod source_map;
mod symbols;

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Args, Parser};
use freia_build::internal::{SourceLanguage, TargetName};

use options::UsageError;

/// Fuses and vectorises FREIA image calls
#[derive(Parser)]
#[command(name = "cargo-freia", bin_name = "cargo freia", version, after_help = targets_help())]
enum FreiaCommand {
    /// Build a package, accelerated
    #[command(after_help = targets_help())]
    Build(CargoArguments),
    /// Build and run a package's program, accelerated
    #[command(after_help = targets_help())]
    Run(CargoArguments),
    /// Build and run a package's tests, accelerated
    #[command(after_help = targets_help())]
    Test(CargoArguments),
    /// Stand in for the C compiler: add the FREIA headers, accelerate, and link the runtime
    #[command(after_help = targets_help())]
    Cc {
        /// `--target TARGET`, `--export FOLDER`, `--cc COMPILER`, and the C compiler's own arguments
        arguments: Vec<OsString>,
    },
    /// Stand in for the C++ compiler: accelerate calls of OpenCV and FREIA
    #[command(name = "c++", after_help = targets_help())]
    Cpp {
        /// `--target TARGET`, `--export FOLDER`, `--cxx COMPILER`, and the C++ compiler's own arguments
        arguments: Vec<OsString>,
    },
    /// Run a package, or C or C++ files, as written and accelerated: same results? how much faster?
    #[command(after_help = format!("{}\n{}", compare::HELP, targets_help()))]
    Compare {
        /// Source files, if not the package; options; then `--` and the program's arguments
        arguments: Vec<OsString>,
    },
    /// Convert a tree of C, so that it builds accelerated with `make` alone
    #[command(after_help = targets_help())]
    Convert(convert::Convert),
    #[command(name = convert::worker::NAME, hide = true)]
    ConvertFile(convert::worker::WorkerJob),
    #[command(name = sandbox::HOLDER, hide = true)]
    HoldNamespace,
    /// Show what is fused in a package or in source files, and why the rest is not
    #[command(after_help = format!("{}\n{}", explain::HELP, targets_help()))]
    Explain {
        /// Source files, if not the package, and options
        arguments: Vec<OsString>,
    },
    /// Make a project that runs at once
    New(scaffold::New),
    /// Set up a package that exists: dependencies, settings and a build script
    Init(scaffold::InitOptions),
}

#[derive(Args)]
struct CargoArguments {
    /// `--target TARGET`, `--export FOLDER`, and Cargo's own arguments, among which may be another `--target`
    arguments: Vec<OsString>,
}

/// The commands whose arguments are another program's.
const WRAPPERS: &[&str] = &["build", "run", "test", "cc", "c++", "compare", "explain"];

fn targets_help() -> String {
    format!("Targets:\n{}", TargetName::list())
}

fn parse_command_line() -> FreiaCommand {
    let mut words: Vec<_> = env::args_os().collect();
    let is = |words: &[OsString], at: usize, choices: &[&str]| {
        let word = words.get(at).and_then(|word| word.to_str());
        word.is_some_and(|word| choices.contains(&word))
    };
    // Cargo passes the subcommand's name first.
    if is(&words, 1, &["freia"]) {
        words.remove(1);
    }
    // Keeps clap from reading the other program's flags, or taking away its `--`.
    if is(&words, 1, WRAPPERS) && !is(&words, 2, &["-h", "--help"]) {
        words.insert(2, "--".into());
    }
    FreiaCommand::parse_from(words)
}

fn main() -> ExitCode {
    let outcome = match parse_command_line() {
        FreiaCommand::Build(line) => cargo::build(line.arguments),
        FreiaCommand::Run(line) => cargo::run(line.arguments),
        FreiaCommand::Test(line) => cargo::test(line.arguments),
        FreiaCommand::Cc { arguments } => cc::run(arguments, SourceLanguage::C),
        FreiaCommand::Cpp { arguments } => cc::run(arguments, SourceLanguage::Cpp),
        FreiaCommand::Compare { arguments } => compare::run(arguments),
        FreiaCommand::Convert(options) => convert::run(&options),
        FreiaCommand::ConvertFile(job) => convert::worker::run(&job),
        FreiaCommand::HoldNamespace => sandbox::hold_namespace(),
        FreiaCommand::Explain { arguments } => explain::run(arguments),
        FreiaCommand::New(options) => scaffold::new(options),
        FreiaCommand::Init(options) => scaffold::init(options),
    };
    outcome.unwrap_or_else(|error| {
        process::say(format_args!("error: {error:#}"));
        ExitCode::from(if error.is::<UsageError>() { 2 } else { 101 })
    })
}
