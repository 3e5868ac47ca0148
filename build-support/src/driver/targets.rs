//! The table of targets.

use std::env;
use std::fmt;
use std::str::FromStr;

use crate::Error;
use crate::target::{Target, aipo::Aipo, cpu::Cpu};

/// The environment variable that chooses the target.
pub const TARGET_VARIABLE: &str = "FREIA_TARGET";

/// A row of the table of targets.
#[derive(Clone, Copy)]
pub struct TargetName {
    name: &'static str,
    purpose: &'static str,
    /// `None` compiles the program as written.
    back_end: Option<&'static dyn Target>,
}

/// The first is the default.
const TARGETS: &[TargetName] = &[
    TargetName {
        name: "cpu",
        purpose: "fused SIMD code (the default)",
        back_end: Some(&Cpu),
    },
    TargetName {
        name: "aipo",
        purpose: "fewer FREIA calls, and nothing else",
        back_end: Some(&Aipo),
    },
    TargetName {
        name: "none",
        purpose: "the program as written",
        back_end: None,
    },
];

impl TargetName {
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
        TARGETS.iter().copied()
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
        self.back_end.is_some()
    }

    pub(crate) fn back_end(self) -> Option<&'static dyn Target> {
        self.back_end
    }
}

impl Default for TargetName {
    fn default() -> Self {
        TARGETS[0]
    }
}

impl FromStr for TargetName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = TARGETS.iter().find(|target| target.name == name);
        found.copied().ok_or_else(|| {
            let known = Self::list();
            Error::new(format!("unknown target `{name}`; the targets are\n{known}"))
        })
    }
}

impl fmt::Display for TargetName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}
