//! What a target is, and the parts that all targets share.

pub(crate) mod aipo;
pub(crate) mod configured;
mod control;
mod converge;
pub(crate) mod cpu;
mod device;
mod frames;
pub(crate) mod kalray;
mod lines;
pub(crate) mod mapping;
pub(crate) mod opencl;
mod operands;
pub(crate) mod options;
mod phases;
pub(crate) mod scalar;
mod shape;
mod sources;
mod split;
pub(crate) mod spoc;
pub(crate) mod terapix;
#[cfg(test)]
mod tests;

pub(crate) use configured::Linking;
pub(crate) use sources::Sources;

use crate::graph::Graph;

/// One graph, to be emitted as a C function of this name:
///
/// ```c
/// static bool NAME(freia_data2d *const image[], const int64_t scalar[], int64_t result[]);
/// ```
///
/// The guards have passed, so each image that the graph names has its depth and extent. The
/// function returns false only if it could not start, and has then written nothing.
pub(crate) struct Routine {
    pub name: String,
    pub graph: Graph,
    pub sources: Sources,
}

impl Routine {
    pub fn new(name: String, graph: Graph) -> Routine {
        let sources = Sources::default();
        Routine {
            name,
            graph,
            sources,
        }
    }
}

/// The head of a [`Routine`]'s function.
fn signature(name: &str) -> String {
    format!(
        "static bool {name}(freia_data2d *const image[], const int64_t scalar[], int64_t result[])"
    )
}

/// A target's code for the routines of one source file.
#[derive(Default)]
pub(crate) struct Emitted {
    /// Follows `freia.h`, `freia_helper.h` and the overlap tests in the helper file.
    pub code: String,
    /// For each routine, how it runs, as lines for a user to read.
    pub schedules: Vec<Vec<String>>,
    /// For each routine, if the target is a simulated accelerator.
    pub mappings: Vec<mapping::Mapping>,
}

/// How one routine runs.
#[derive(Clone, Default)]
pub(crate) struct Schedule {
    pub lines: Vec<String>,
    pub mapping: Option<mapping::Mapping>,
}

pub(crate) trait Target: Sync {
    /// Schedules the routines and writes them as C.
    fn emit(&self, routines: &[Routine]) -> Emitted;

    /// Whether it gains from a call that there is nothing to fuse with.
    fn takes_lone_calls(&self) -> bool {
        false
    }

    /// Whether its code needs no more than a board's own library has.
    fn is_portable(&self) -> bool {
        false
    }

    /// The C that gives helpers what they need of the runtime.
    fn runtime_header(&self) -> &'static str {
        "#include \"freia_helper.h\"\n"
    }

    fn linking(&self) -> Linking {
        Linking::default()
    }
}
