//! Calls on images of interleaved planes, which expand straight to the core of the graph.

use std::fmt;

use super::ImageLibrary;
use super::imageproc::Releases;
use crate::ir::VarId;
use crate::region::{EvalResult, Made, PlaneCall};
use freia_graph::Depth;

/// The type of a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub channels: usize,
    pub depth: Depth,
}

impl Format {
    /// Those that are tried for an image whose type the program does not state, in this order.
    pub const GUESSES: [Format; 3] = [Format::bytes(3), Format::bytes(4), Format::bytes(1)];

    pub const fn bytes(channels: usize) -> Format {
        let depth = Depth::U8;
        Format { channels, depth }
    }

    /// What stands for it in an image's shape.
    pub fn code(self) -> i128 {
        (self.channels * Depth::ALL.len() + self.depth as usize) as i128
    }

    pub fn of_code(code: i128) -> Format {
        Format {
            channels: code as usize / Depth::ALL.len(),
            depth: Depth::ALL[code as usize % Depth::ALL.len()],
        }
    }
}

/// Adds the nodes that a call means.
pub type ExpandPlanes = fn(&mut PlaneCall) -> EvalResult<Made>;

/// The callee of such a call, as the IR holds it.
#[derive(Clone, Copy)]
pub struct PlaneFunction {
    pub library: &'static ImageLibrary,
    pub path: &'static str,
    pub expand: ExpandPlanes,
    pub releases: Releases,
    /// The first argument is the address of an image, which gets the result.
    pub is_in_place: bool,
    /// The variable that is set if the call as written would have panicked.
    pub overflow: VarId,
}

impl PartialEq for PlaneFunction {
    fn eq(&self, other: &Self) -> bool {
        (self.path, self.is_in_place) == (other.path, other.is_in_place)
    }
}

impl Eq for PlaneFunction {}

impl fmt::Debug for PlaneFunction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.path)
    }
}
