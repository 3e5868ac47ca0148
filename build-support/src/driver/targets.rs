//! The table of targets.

use std::env;
use std::fmt;
use std::str::FromStr;

use crate::Error;
use freia_backends::kalray::{mppa::Mppa, sigmac::Sigmac};
use freia_backends::opencl::OpenCl;
use freia_backends::settings::TargetSettings;
use freia_backends::{Target, aipo::Aipo, cpu::Cpu, spoc::Spoc};

/// The environment variable that chooses the target.
pub const TARGET_VARIABLE: &str = "FREIA_TARGET";

/// A row of the table of targets.
#[derive(Clone, Copy)]
pub struct TargetName {
    row: &'static TargetRow,
}

type Constructor = fn(&TargetSettings) -> Box<dyn Target>;

struct TargetRow {
    name: &'static str,
    purpose: &'static str,
    is_simulated: bool,
    /// `None` compiles the program as written.
    back_end: Option<Constructor>,
}

/// The first is the default.
const TARGETS: &[TargetRow] = &[
    TargetRow {
        name: "cpu",
        purpose: "fused SIMD code (the default)",
        is_simulated: false,
        back_end: Some(|settings| Box::new(Cpu { isa: settings.isa })),
    },
    TargetRow {
        name: "opencl",
        purpose: "fused kernels for an OpenCL device",
        is_simulated: false,
        back_end: Some(|settings| Box::new(OpenCl::new(settings))),
    },
    TargetRow {
        name: "aipo",
        purpose: "fewer FREIA calls, and nothing else",
        is_simulated: false,
        back_end: Some(|_| Box::new(Aipo)),
    },
    TargetRow {
        name: "terapix",
        purpose: "the Terapix array, simulated",
        is_simulated: true,
        back_end: Some(freia_backends::terapix::target),
    },
    TargetRow {
        name: "spoc",
        purpose: "the SPoC pipeline, simulated",
        is_simulated: true,
        back_end: Some(Spoc::target),
    },
    TargetRow {
        name: "mppa",
        purpose: "command lists for Kalray's MPPA, simulated",
        is_simulated: true,
        back_end: Some(Mppa::target),
    },
    TargetRow {
        name: "sigmac",
        purpose: "Sigma-C dataflow for the same chip, simulated",
        is_simulated: true,
        back_end: Some(Sigmac::target),
    },
    TargetRow {
        name: "none",
        purpose: "the program as written",
        is_simulated: false,
        back_end: None,
    },
];

impl TargetName {
    fn new(row: &'static TargetRow) -> Self {
        Self { row }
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

    /// Whether it fuses OpenCV's calls. The others take only FREIA.
    pub fn takes_opencv(self) -> bool {
        ["cpu", "opencl"].contains(&self.row.name)
    }

    /// Whether its device is one of the runtime's simulators.
    pub fn is_simulated(self) -> bool {
        self.row.is_simulated
    }

    pub(super) fn back_end(self, settings: &TargetSettings) -> Option<Box<dyn Target>> {
        Some(self.row.back_end?(settings))
    }
}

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
