//! The text that `freia-build` and `cargo-freia` generate code and projects from.
//!
//! This crate serves only those two, at its own version. Nothing in it is a stable interface.

#[cfg(feature = "__command")]
pub mod convert;
mod cpu;
mod device;
#[cfg(feature = "__command")]
mod explain;
#[cfg(feature = "__command")]
pub mod export;
mod opencl;
pub mod opencv;
mod planner;
mod render;
mod sigmac;
#[cfg(feature = "__command")]
pub mod skeletons;

pub use cpu::{CpuHelper, CpuKernel, VECTOR_BYTES};
pub use device::device_helper;
#[cfg(feature = "__command")]
pub use explain::explain_page;
pub use opencl::{
    KernelSource, LaneOrder, OpenClKernel, OpenClRoutine, TapsCombine, opencl_helper,
};
pub use planner::{CpuPlanner, PlannedRoutine};
pub use sigmac::{SigmacAgent, SigmacProgram, SigmacSubgraph};

/// How a file of helpers starts.
pub const PROLOGUE: &str = include_str!("../c/prologue.c");

/// Plain C99 that tells how neutral images share bytes. It follows `freia_helper.h`.
pub const OVERLAP: &str = include_str!("../c/overlap.c");

/// Plain C99 that reads FREIA's image type, and tests it. It follows `freia.h` and [`OVERLAP`].
pub const FREIA_IMAGE: &str = include_str!("../c/freia_image.c");

/// The same for an image that Rust lends to a target that takes neutral images.
pub const LENT_IMAGE: &str = include_str!("../c/lent_image.c");

/// The same for the `image` crate's type. It follows [`OVERLAP`].
pub const IMAGE_BUFFER: &str = include_str!("../c/image_buffer.c");

/// C99 that defines `freia_print_can_wait`.
pub const STREAMS: &str = include_str!("../c/streams.c");

/// Plain C99 that every helper calls before its routine. It follows [`OVERLAP`].
pub const GUARDS: &str = include_str!("../c/guards.c");

/// Plain C99 that the routines of the `aipo` target call.
pub const AIPO: &str = include_str!("../c/aipo.c");

/// What stands for `freia_helper.h` with a board's own library.
pub const EXTERNAL: &str = include_str!("../c/external.c");

/// C that makes `count` the default number of threads. It follows `freia_helper.h`.
pub fn default_threads(count: usize) -> String {
    let template = include_str!("../c/default_threads.c.j2");
    render::render(template, minijinja::context! { count }) + "\n"
}

/// What the passes of the `spoc` target call.
pub const SPOC: &str = include_str!("../c/spoc.c");

/// What the passes of the `mppa` target call.
pub const MPPA: &str = include_str!("../c/mppa.c");

/// What the passes of the `terapix` target call.
pub const TERAPIX: &str = include_str!("../c/terapix.c");

/// The library that `cargo freia compare` preloads, to follow what a program writes and step its clocks.
#[cfg(feature = "__command")]
pub const CAPTURE: &str = concat!(
    include_str!("../compare/journal.c"),
    include_str!("../compare/writes.c"),
    include_str!("../compare/clocks.c"),
    include_str!("../compare/waits.c"),
);

/// C that compiles only after a definition of `freia_data2d` that agrees with the runtime's.
pub const IMAGE_LAYOUT: &str = include_str!("../c/image_layout.c");
