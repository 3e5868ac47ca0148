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
use instruction::MacrocodeDecoder;
use memory::{GramMemory, PeMemory};
use microcode::UcodeEntry;
use tiling::{TerapixTile, TileExtent};
use types::{CellAddress, Fields};

#[derive(Default)]
pub(super) struct TerapixSimulator {
    pub(super) has_microcode: bool,
    memory: PeMemory,
    gram: GramMemory,
    register: Option<i32>,
}

impl TerapixSimulator {
    fn decoder(&mut self) -> Result<MacrocodeDecoder<'_>> {
        if !self.has_microcode {
            refuse!("the microcode has to be written first");
        }
        Ok(MacrocodeDecoder {
            gram: &mut self.gram,
            register: &mut self.register,
            origin: None,
        })
    }

    /// Runs one macrocode outside tiling.
    pub(super) fn work(&mut self, fields: Fields) -> Result {
        // PIPS writes an accumulator's first value to a fresh cell, and then names cell (0, 0).
        let origin = self.gram.last_written;
        let decoded = MacrocodeDecoder {
            origin,
            ..self.decoder()?
        }
        .decode(fields)?;
        if let Some(instruction) = decoded {
            let (width, height) = instruction.size;
            let tile = TerapixTile {
                columns: &TileExtent::whole(width),
                rows: &TileExtent::whole(height),
            };
            DEVICE_CYCLES.add(instruction.run(self.memory.cells()?, &tile)?);
        }
        Ok(())
    }

    /// The result of a reduction, from the accumulators of the first `pes` PEs.
    fn combine(&mut self, entry: i32, accumulator: CellAddress, pes: i32) -> Result<Vec<i32>> {
        let reduction = match instruction::entry(entry)? {
            (_, UcodeEntry::Reduce(reduction), _) => reduction,
            (name, ..) => refuse!("TERAPIX_UCODE_{name} is not a reduction"),
        };
        let addresses = memory::addresses(accumulator, reduction.cells())?;
        Ok(reduction.combine(self.memory.cells()?.crop(0..memory::pes(pes)?, addresses)))
    }
}
