//! Terapix: a row of processing elements (PEs) that work on tiles in their own memories.

mod instruction;
mod memory;
pub(crate) mod microcode;
pub(super) mod pass;
mod reduction;
mod tiling;
pub(crate) mod types;

use super::{Result, refuse};
use crate::stats::DEVICE_CYCLES;
use instruction::Decoder;
use memory::{GramMemory, PeMemory};
use microcode::Entry;
use tiling::{Extent, Tile};
use types::{Fields, Place};

#[derive(Default)]
pub(super) struct Terapix {
    pub(super) has_microcode: bool,
    memory: PeMemory,
    gram: GramMemory,
    register: Option<i32>,
}

impl Terapix {
    fn decoder(&mut self) -> Result<Decoder<'_>> {
        if !self.has_microcode {
            refuse!("the microcode has to be written first");
        }
        Ok(Decoder {
            gram: &mut self.gram,
            register: &mut self.register,
            origin: None,
        })
    }

    /// Runs one macrocode outside tiling.
    pub(super) fn work(&mut self, fields: Fields) -> Result {
        // PIPS writes an accumulator's first value to a fresh cell, and then names cell (0, 0).
        let origin = self.gram.last_written;
        let decoded = Decoder {
            origin,
            ..self.decoder()?
        }
        .decode(fields)?;
        if let Some(instruction) = decoded {
            let (width, height) = instruction.size;
            let tile = Tile {
                columns: &Extent::whole(width),
                rows: &Extent::whole(height),
            };
            DEVICE_CYCLES.add(instruction.run(self.memory.cells()?, &tile)?);
        }
        Ok(())
    }

    /// The result of a reduction, from the accumulators of the first `pes` PEs.
    fn combine(&mut self, entry: i32, accumulator: Place, pes: i32) -> Result<Vec<i32>> {
        let reduction = match instruction::entry(entry)? {
            (_, Entry::Reduce(reduction), _) => reduction,
            (name, ..) => refuse!("TERAPIX_UCODE_{name} is not a reduction"),
        };
        let addresses = memory::addresses(accumulator, reduction.cells())?;
        Ok(reduction.combine(self.memory.cells()?.crop(0..memory::pes(pes)?, addresses)))
    }
}
