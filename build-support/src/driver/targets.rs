//! The table of targets.

use std::env;
use std::fmt;
use std::str::FromStr;

use super::compiler::{Compiler, run};
use super::flags::{Argument, Role};
use crate::Error;
use freia_backends::configured::{Configured, Linking};
use freia_backends::kalray::{mppa::Mppa, sigmac::Sigmac};
use freia_backends::opencl::OpenCl;
use freia_backends::options::Options;
use freia_backends::{Target, aipo::Aipo, cpu::Cpu, spoc::Spoc};
use freia_graph::digest::digest;

/// The environment variable that chooses the target.
pub const TARGET_VARIABLE: &str = "FREIA_TARGET";

/// The environment variable that lists settings as `KEY=VALUE`, separated by commas.
pub const SETTINGS_VARIABLE: &str = "FREIA_SETTINGS";

/// A target, with its settings.
#[derive(Clone, Copy)]
pub struct TargetName {
    row: &'static Row,
    options: &'static Options,
    toolchain: Option<u64>,
}

type BackEnd = fn(&Options) -> Box<dyn Target>;

struct Row {
    name: &'static str,
    purpose: &'static str,
    is_simulated: bool,
    /// `None` compiles the program as written.
    back_end: Option<BackEnd>,
}

/// The first is the default.
const TARGETS: &[Row] = &[
    Row {
        name: "cpu",
        purpose: "fused SIMD code (the default)",
        is_simulated: false,
        back_end: Some(|_| Box::new(Cpu)),
    },
    Row {
        name: "opencl",
        purpose: "fused kernels for an OpenCL device",
        is_simulated: false,
        back_end: Some(|options| Box::new(OpenCl::new(options))),
    },
    Row {
        name: "aipo",
        purpose: "fewer FREIA calls, and nothing else",
        is_simulated: false,
        back_end: Some(|_| Box::new(Aipo)),
    },
    Row {
        name: "terapix",
        purpose: "the Terapix array, simulated",
        is_simulated: true,
        back_end: Some(freia_backends::terapix::target),
    },
    Row {
        name: "spoc",
        purpose: "the SPoC pipeline, simulated",
        is_simulated: true,
        back_end: Some(Spoc::target),
    },
    Row {
        name: "mppa",
        purpose: "command lists for Kalray's MPPA, simulated",
        is_simulated: true,
        back_end: Some(Mppa::target),
    },
    Row {
        name: "sigmac",
        purpose: "Sigma-C dataflow for the same chip, simulated",
        is_simulated: true,
        back_end: Some(Sigmac::target),
    },
    Row {
        name: "none",
        purpose: "the program as written",
        is_simulated: false,
        back_end: None,
    },
];

impl TargetName {
    fn new(row: &'static Row) -> Self {
        static DEFAULT: Options = Options::DEFAULT;
        Self {
            row,
            options: &DEFAULT,
            toolchain: None,
        }
    }

    /// For helpers that `compiler` is about to build under `flags`. The predefined macros show its
    /// version, and what a flag such as `-march=native` comes to.
    pub(crate) fn built_by(self, compiler: &Compiler, flags: &[Argument]) -> Result<Self, Error> {
        // A folder's name must not reach the object.
        let shapes_code = |flag: &&Argument| match flag.role() {
            Role::Machine | Role::Instrumentation => !flag.is("-ffile-prefix-* -fdebug-*"),
            Role::Preprocessor => self.is_external() && flag.is("-D* -U*"),
            _ => false,
        };
        let words = Vec::from_iter(flags.iter().filter(shapes_code).flat_map(Argument::words));
        let mut command = compiler.command();
        command
            .args(&words)
            .args(["-w", "-dM", "-E", "-xc", "/dev/null"]);
        let macros = run(&mut command)?.stdout;
        // GCC lists them in an order that may change from run to run.
        let mut parts = Vec::from_iter(macros.split(|&byte| byte == b'\n'));
        parts.sort();
        parts.extend(words.iter().map(|word| word.as_encoded_bytes()));
        let toolchain = Some(digest(parts));
        Ok(Self { toolchain, ..self })
    }

    /// Stands for the target and its settings.
    pub fn digest(self) -> u64 {
        let settings = self.options.given().flat_map(|(key, value)| [key, value]);
        digest([self.row.name].into_iter().chain(settings))
    }

    /// With `options` in place of its settings. They are kept until the process ends.
    pub(crate) fn with(self, options: Options) -> Self {
        let options = Box::leak(Box::new(options));
        Self { options, ..self }
    }

    /// With the settings that `FREIA_SETTINGS` lists, over those that it has.
    pub fn configured(self) -> Result<Self, Error> {
        let list = env::var_os(SETTINGS_VARIABLE).unwrap_or_default();
        self.configured_by(&list.to_string_lossy())
    }

    /// The same, for a list that the variable held earlier.
    pub fn configured_by(self, list: &str) -> Result<Self, Error> {
        let mut options = self.options.clone();
        options
            .set_all(list)
            .map_err(|cause| Error::new(format!("{SETTINGS_VARIABLE}: {cause}")))?;
        Ok(self.with(options))
    }

    pub(crate) fn options(self) -> &'static Options {
        self.options
    }

    /// The target that `FREIA_TARGET` names, unless it is unset or empty.
    pub fn from_environment() -> Result<Option<Self>, Error> {
        env::var_os(TARGET_VARIABLE)
            .filter(|name| !name.is_empty())
            .map(|name| name.to_string_lossy().parse())
            .transpose()
            .map_err(|cause| Error::new(format!("{TARGET_VARIABLE}: {cause}")))
    }

    /// The rows of the table.
    pub fn all() -> impl Iterator<Item = Self> {
        TARGETS.iter().map(Self::new)
    }

    /// Every target and its purpose, one to an indented line.
    pub fn list() -> String {
        let lines = TARGETS
            .iter()
            .map(|target| format!("  {:8} {}", target.name, target.purpose));
        lines.collect::<Vec<_>>().join("\n")
    }

    /// Whether the target changes the program at all.
    pub fn accelerates(self) -> bool {
        self.row.back_end.is_some()
    }

    /// Whether its device is one of the runtime's simulators.
    pub fn is_simulated(self) -> bool {
        self.row.is_simulated
    }

    /// Whether helpers may stand in for the functions of a FREIA library that is not ours.
    pub fn trusts_library(self) -> bool {
        self.is_external() || self.options.flag("trust-library")
    }

    pub(crate) fn back_end(self) -> Option<Box<dyn Target>> {
        Some(Box::new(Configured {
            target: self.row.back_end?(self.options),
            is_external: self.is_external(),
            linking: Linking {
                settings: self.digest(),
                toolchain: self.toolchain,
                trusts_library: self.trusts_library(),
            },
        }))
    }

    /// Whether programs are built for a board's own headers and library. A target that needs our
    /// runtime keeps it, so that one manifest serves the board and a workstation.
    pub fn is_external(self) -> bool {
        let back_end = self.row.back_end;
        self.options.is_external() && back_end.is_none_or(|make| make(self.options).is_portable())
    }

    /// A warning, if a program that asked for a board's library gets a simulator instead.
    pub fn ignored_runtime(self) -> Option<String> {
        let is_ignored = self.options.is_external() && self.is_simulated() && !self.is_external();
        is_ignored.then(|| {
            format!(
                "`runtime = \"external\"` is ignored: target {self} runs only on freia's simulator"
            )
        })
    }
}

/// Whatever their settings.
impl PartialEq for TargetName {
    fn eq(&self, other: &Self) -> bool {
        self.row.name == other.row.name
    }
}

impl Default for TargetName {
    fn default() -> Self {
        Self::new(&TARGETS[0])
    }
}

impl FromStr for TargetName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = TARGETS.iter().find(|target| target.name == name);
        found.map(Self::new).ok_or_else(|| {
            let known = Self::list();
            let hint = freia_graph::suggest::hint(name, TARGETS.iter().map(|target| target.name));
            Error::new(format!(
                "unknown target `{name}`{hint} the targets are\n{known}"
            ))
        })
    }
}

impl fmt::Display for TargetName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.row.name)
    }
}
