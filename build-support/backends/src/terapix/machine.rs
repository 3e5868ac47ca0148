//! The machine's parameters, and what a pass costs on it.

use crate::settings::CutStrategy;

/// The most inputs, and the most outputs, of a pass.
pub(super) const MAX_IMAGES: usize = 9;

#[derive(Clone, Copy, Debug)]
pub(super) struct Terapix {
    /// The processing elements. Each holds one column of a tile.
    pub pes: usize,
    /// Cells of each PE.
    pub memory: usize,
    /// The width and height of the memory for parameters.
    pub gram: (usize, usize),
    /// The cycles to move one row of an imagelet.
    pub dma_cycles: usize,
    pub full_duplex: bool,
    pub strategy: CutStrategy,
}

/// The halo of a tile: how many pixels on each side are invalid after neighbourhood operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Margins {
    pub top: usize,
    pub bottom: usize,
    pub left: usize,
    pub right: usize,
}

impl Margins {
    pub const NONE: Self = Self {
        top: 0,
        bottom: 0,
        left: 0,
        right: 0,
    };

    pub fn max(self, other: Self) -> Self {
        self.combine(other, usize::max)
    }

    pub fn plus(self, other: Self) -> Self {
        self.combine(other, |a, b| a + b)
    }

    fn combine(self, other: Self, side: impl Fn(usize, usize) -> usize) -> Self {
        Self {
            top: side(self.top, other.top),
            bottom: side(self.bottom, other.bottom),
            left: side(self.left, other.left),
            right: side(self.right, other.right),
        }
    }

    pub fn rows(self) -> usize {
        self.top + self.bottom
    }

    pub fn columns(self) -> usize {
        self.left + self.right
    }

    pub fn deepest(self) -> usize {
        self.top.max(self.bottom).max(self.left).max(self.right)
    }
}

/// How many tiles of `size` cover `length`. A side on the image's edge loses nothing.
fn tiles(length: usize, size: usize, margins: usize) -> usize {
    (length.saturating_sub(margins).div_ceil(size - margins)).max(1)
}

impl Terapix {
    /// The cycles of DMA for one row of each of these images.
    pub fn transfer(&self, inputs: usize, outputs: usize) -> usize {
        self.dma_cycles
            * match self.full_duplex {
                true => inputs.max(outputs),
                false => inputs + outputs,
            }
    }

    /// The rows of all the tiles of an image, margins included.
    pub fn tile_rows(&self, (width, height): (usize, usize), rows: usize, margins: Margins) -> u64 {
        let repeated = (tiles(height, rows, margins.rows()) - 1) * margins.rows();
        (tiles(width, self.pes, margins.columns()) * (height + repeated)) as u64
    }
}
