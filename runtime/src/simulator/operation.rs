//! What a device's units compute: the library's operations on 16-bit pixels.

use crate::area::Area;
use crate::error::Result;
use crate::ops::{Binary, Extreme, PixelGrid, Unary, atomic};

pub(super) enum UnitOperation {
    Fill(i32),
    Copy,
    Unary(Unary),
    Binary(Binary),
    /// The second input where the first equals the constant, else 0.
    Select(i32),
    Morphology(Extreme, PixelGrid, [i32; 9]),
    /// The weights, and the width of their rows.
    Convolution(Vec<i32>, usize),
}

impl UnitOperation {
    pub(super) fn reads_neighbours(&self) -> bool {
        matches!(self, Self::Morphology(..) | Self::Convolution(..))
    }

    /// `inputs` are as many as the operation takes, and of the size of `out`.
    pub(super) fn apply(&self, out: Area, inputs: &[Area]) -> Result {
        let last = || inputs[inputs.len() - 1];
        match *self {
            Self::Fill(value) => atomic::fill(out, value),
            Self::Copy => atomic::transfer(out, inputs[0]),
            Self::Unary(op) => atomic::unary(op, out, inputs[0]),
            Self::Binary(op) => atomic::binary(op, out, inputs[0], last()),
            Self::Select(key) => atomic::select(out, inputs[0], last(), key),
            Self::Morphology(which, grid, kernel) => {
                atomic::extreme(which, grid, out, inputs[0], &kernel)
            }
            Self::Convolution(ref weights, width) => {
                atomic::convolve(out, inputs[0], weights, width)
            }
        }
    }
}
