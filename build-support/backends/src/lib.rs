//! What a target is, and the parts that all targets share.
//!
//! This crate serves only `freia-build`, at its own version. Nothing in it is a stable interface.

#![allow(missing_docs)]

pub mod aipo;
mod control;
mod converge;
pub mod cpu;
mod device;
pub mod estimate;
mod frames;
pub mod kalray;
mod lines;
mod linking;
pub mod mapping;
mod network;
pub mod opencl;
mod phases;
pub mod scalar;
pub mod settings;
mod shape;
mod sources;
mod split;
pub mod spoc;
pub mod terapix;
#[cfg(test)]
mod tests;

pub use linking::Linking;
pub use sources::Sources;

use freia_graph::Graph;

/// One graph, to be emitted as a C function of this name:
///
/// ```c
/// static bool NAME(const freia_rt_image image[], const int64_t scalar[], int64_t result[]);
/// ```
///
/// The type of `image` is as [`Target::images`] says. The guards have passed, so each image that
/// the graph names has its depth and extent. The function returns false only if it could not
/// start, and has then written nothing.
pub struct Routine {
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

    /// The same routine, with a suffix to its name.
    fn renamed(&self, suffix: &str) -> Routine {
        Routine {
            name: format!("{}_{suffix}", self.name),
            graph: self.graph.clone(),
            sources: self.sources.clone(),
        }
    }
}

/// How a target's routines take their images.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ImagePassing {
    /// As the `freia_rt_image` of `freia_helper.h`, which belongs to no library.
    Neutral,
    /// As the library's own images, for routines that call that library.
    Native,
}

impl ImagePassing {
    /// The head of a [`Routine`]'s function.
    fn signature(self, name: &str) -> String {
        let image = match self {
            Self::Neutral => "const freia_rt_image image[]",
            Self::Native => "freia_data2d *const image[]",
        };
        format!("static bool {name}({image}, const int64_t scalar[], int64_t result[])")
    }
}

/// The number of `item` in `list`, which it joins if it is new.
fn intern<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter()
        .position(|known| *known == item)
        .unwrap_or_else(|| {
            list.push(item);
            list.len() - 1
        })
}

/// A target's code for the routines of one source file.
#[derive(Default)]
pub struct Emitted {
    /// Follows `freia_helper.h` and the overlap tests in the helper file. Code that takes FREIA's
    /// images also follows `freia.h` and the tests of those.
    pub code: String,
    /// For each routine, how it runs, as lines for a user to read.
    pub schedules: Vec<Vec<String>>,
    /// For each routine, if the target is a simulated accelerator.
    pub mappings: Vec<mapping::Mapping>,
}

/// How one routine runs.
#[derive(Clone, Default)]
pub struct Schedule {
    pub lines: Vec<String>,
    pub mapping: Option<mapping::Mapping>,
}

pub trait Target: Sync {
    /// Schedules the routines and writes them as C.
    fn emit(&self, routines: &[Routine]) -> Emitted;

    fn images(&self) -> ImagePassing;

    /// Whether it gains from a call that there is nothing to fuse with.
    fn takes_lone_calls(&self) -> bool {
        false
    }

    /// Whether it computes on the processor that the library does, so that their costs compare.
    fn runs_on_host(&self) -> bool {
        false
    }

    /// Whether its code needs no more than a board's own library has.
    fn is_portable(&self) -> bool {
        false
    }
}
