//! The `terapix` target: a row of processing elements (PEs) that work on tiles.
//!
//! A piece becomes a `dag` of microcode entries. `cuts` divides that into passes, each of which
//! gets a `schedule` with imagelets from `allocate` and parameters in `gram`. `write` gives its C.

mod allocate;
mod cuts;
mod dag;
mod entry;
mod gram;
mod machine;
mod schedule;
#[cfg(test)]
mod tests;
mod write;

use super::Target;
use super::device::{DevicePass, DeviceTarget, Machine, Piece};
use super::settings::{CutStrategy, TargetSettings, TerapixSettings};
use dag::MicrocodeDag;
use freia_graph::range::Range;
use freia_graph::{Freia, Op, element};
use machine::Terapix;
use write::TerapixWriter;

pub fn target(settings: &TargetSettings) -> Box<dyn Target> {
    DeviceTarget::target(Terapix::new(settings.terapix), settings)
}

impl Terapix {
    fn new(settings: TerapixSettings) -> Terapix {
        Terapix {
            pes: settings.pes,
            memory: settings.memory,
            gram: (settings.gram_width, settings.gram_height),
            dma_cycles: settings.dma_cycles,
            full_duplex: settings.full_duplex,
            strategy: settings.cuts,
        }
    }

    /// Whether a pass of this convolution alone fits. The settings leave room for any other entry.
    fn holds_kernel(&self, width: usize, height: usize) -> bool {
        let imagelets = if self.full_duplex { 4 } else { 3 };
        width <= self.gram.0.min(self.pes) && height <= self.gram.1.min(self.memory / imagelets)
    }
}

impl Machine for Terapix {
    fn name(&self) -> &'static str {
        "Terapix"
    }

    fn preamble(&self) -> String {
        freia_templates::TERAPIX.to_owned()
    }

    fn parameters(&self) -> Vec<(&'static str, usize)> {
        vec![
            ("FREIA_SIM_TERAPIX_PES", self.pes),
            ("FREIA_SIM_TERAPIX_MEMORY", self.memory),
            ("FREIA_SIM_TERAPIX_GRAM_WIDTH", self.gram.0),
            ("FREIA_SIM_TERAPIX_GRAM_HEIGHT", self.gram.1),
            ("FREIA_SIM_TERAPIX_DMA_CYCLES", self.dma_cycles),
            ("FREIA_SIM_TERAPIX_FULL_DUPLEX", self.full_duplex.into()),
        ]
    }

    fn refuses(&self, op: Op, operands: &[Range]) -> Option<String> {
        match op {
            Op::Freia(Freia::Morph(_)) if operands[1].high >= element::HEX => {
                Some("has no 6-connected morphology".to_owned())
            }
            Op::Freia(Freia::Convolve { width, height }) if !self.holds_kernel(width, height) => {
                Some(format!("has no room for a {width}x{height} kernel"))
            }
            _ => None,
        }
    }

    /// Enough steps of 15 cycles, each with a bound of 4, to hide the transfers of a reconstruction.
    fn unrolling(&self) -> usize {
        self.transfer(2, 1).div_ceil(15 + 4).clamp(1, 8)
    }

    /// As many as the transfers hide, so that a step that is switched off costs nothing.
    fn plain_unrolling(&self) -> usize {
        (self.transfer(1, 1) / 15).clamp(1, 8)
    }

    fn baseline(&self) -> Option<Box<dyn Machine>> {
        let strategy = CutStrategy::Compute;
        (self.strategy == CutStrategy::Enumerate)
            .then(|| Box::new(Terapix { strategy, ..*self }) as _)
    }

    fn map(&self, piece: &Piece) -> Vec<DevicePass> {
        let dag = &MicrocodeDag::new(&piece.graph);
        let schedules = cuts::cut(self, dag);
        let write = |schedule| {
            TerapixWriter {
                machine: self,
                piece,
                dag,
                schedule,
            }
            .pass()
        };
        schedules.iter().map(write).collect()
    }
}
