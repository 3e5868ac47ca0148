//! What the simulated accelerators share. A back end is a [`Machine`], and [`DeviceTarget::target`] makes
//! a target of it.
//!
//! | Step | Module | Does |
//! |---|---|---|
//! | 1 | `guards` | specialises the graph for usual numbers and equal sizes. `specialisations` keeps those that pay |
//! | 2 | `loops` | turns reconstructions and run-time counts of steps into loops, and unrolls loops as far as `tuning` finds best |
//! | 3 | `legalise` | rewrites each operation for a machine that has only 16 bits, or leaves it to the host |
//! | 4 | `plan` | cuts at measures, host calls and loops into [`Piece`]s, and asks the machine for their [`DevicePass`]es |
//! | 5 | `storage` | gives every image a place, with few temporaries |
//! | 6 | `write` | writes each pass as a C function. The routine around them is `aipo`'s |
//!
//! A back end says which operations it refuses and maps one piece at a time. It meets no 8-bit
//! arithmetic, no loop, no scalar arithmetic and no overlap between passes. [`Piece`] lists what it
//! is given, and [`DevicePass`] what it gives back. `tests::check` runs any machine against the interpreter.

mod baseline;
mod guards;
mod legalise;
mod loops;
pub mod order;
mod piece;
mod plan;
mod scalars;
mod specialisations;
mod storage;
#[cfg(test)]
pub mod tests;
mod tuning;
mod write;

pub(crate) use guards::NarrowedGraph;
pub use piece::{DevicePass, Piece, Resident};

use super::mapping::FrameSize;
use super::settings::{RuntimeLibrary, TargetSettings};
use super::{Emitted, ImagePassing, Routine, Target};
use freia_graph::Op;
use freia_graph::range::Range;

/// An accelerator with given parameters.
pub trait Machine: Sync {
    /// As users read it, such as `SPoC`.
    fn name(&self) -> &'static str;

    /// The C that its passes need: `#include` lines and static functions.
    fn preamble(&self) -> String;

    /// The constants of `freia_simulator.h` that describe it, with their values.
    fn parameters(&self) -> Vec<(&'static str, usize)>;

    /// Why the machine cannot do an operation of a [`Piece`], worded to follow its name: `has no
    /// 5x5 convolution`.
    ///
    /// There is a range for each operand, and one of a single value means a constant. An element
    /// may be hexagonal if its range reaches `element::HEX`. Every machine takes copies and measures.
    fn refuses(&self, op: Op, operands: &[Range]) -> Option<String>;

    /// How many 3×3 steps are worth putting in one iteration of a loop. More than 1 needs elements
    /// that are known only at run time.
    fn unrolling(&self) -> usize;

    /// The same for steps that no mask bounds.
    fn plain_unrolling(&self) -> usize {
        self.unrolling()
    }

    /// The passes that compute a piece, in order. It cannot fail: any one operation fits a pass.
    fn map(&self, piece: &Piece) -> Vec<DevicePass>;

    /// The same machine with a simpler way of mapping. A routine falls back on that for image sizes
    /// where it is cheaper.
    fn baseline(&self) -> Option<Box<dyn Machine>> {
        None
    }

    /// Whether its passes need only an interface that a board's own library has.
    fn is_portable(&self) -> bool {
        true
    }

    /// The width up to which every pass fits, if there is one. A routine declines wider images.
    fn widest(&self) -> Option<usize> {
        None
    }

    /// The C that loads a file's [`Resident`]s. It is written before the passes.
    fn link(&self, _residents: &[Resident]) -> String {
        String::new()
    }
}

/// The target for a machine.
pub struct DeviceTarget {
    machine: Box<dyn Machine>,
    call_per_operation: bool,
    /// The program links a board's own library, so there is no simulator to set up.
    external: bool,
    /// The size that reports are for.
    frame: FrameSize,
}

impl DeviceTarget {
    pub fn target(machine: impl Machine + 'static, settings: &TargetSettings) -> Box<dyn Target> {
        Box::new(DeviceTarget {
            external: settings.for_board
                || settings.runtime == RuntimeLibrary::External && machine.is_portable(),
            machine: Box::new(machine),
            call_per_operation: settings.call_per_operation,
            frame: settings.frame,
        })
    }
}

impl Target for DeviceTarget {
    fn images(&self) -> ImagePassing {
        ImagePassing::Native
    }

    fn takes_lone_calls(&self) -> bool {
        true
    }

    fn is_portable(&self) -> bool {
        self.external || self.machine.is_portable()
    }

    fn emit(&self, routines: &[Routine]) -> Emitted {
        let mut file = write::DeviceFile::new(self);
        let mut emitted = Emitted::default();
        for routine in routines {
            let (mapping, remarks) = specialisations::add(&mut file, routine);
            emitted
                .schedules
                .push(mapping.lines().into_iter().chain(remarks).collect());
            emitted.mappings.push(mapping);
        }
        emitted.code = file.finish();
        emitted
    }
}
