//! The two memories, and the checks of addresses in them.

use std::ops::Range;

use super::types::CellAddress;
use crate::area::{Area, Buffer};
use crate::error::try_filled;
use crate::simulator::parameters::MachineParameter;
use crate::simulator::{Result, refuse};

/// The `length` addresses from `start`, if there is at least one and all are below `limit`.
fn within(start: i32, length: i32, limit: usize) -> Option<Range<usize>> {
    let (start, length) = (usize::try_from(start).ok()?, usize::try_from(length).ok()?);
    (length > 0 && start + length <= limit).then_some(start..start + length)
}

pub(super) fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

/// Checks that the machine has this many PEs.
pub(super) fn pes(count: i32) -> Result<usize> {
    let limit = MachineParameter::TerapixPes.get();
    match within(0, count, limit) {
        Some(pes) => Ok(pes.end),
        None => refuse!("{count} PEs are asked for, and there are {limit}"),
    }
}

/// The addresses of `rows` rows at `place` in PE memory.
pub(super) fn addresses(CellAddress { x, y }: CellAddress, rows: i32) -> Result<Range<usize>> {
    let limit = MachineParameter::TerapixMemory.get();
    match within(x, rows, limit) {
        _ if y != 0 => refuse!("an imagelet starts at PE {y}, and has to start at PE 0"),
        Some(addresses) => Ok(addresses),
        None => refuse!("{rows} rows at address {x} are out of range: a PE has {limit} cells"),
    }
}

/// The cells of all PEs, as an image with a row for each address and a column for each PE.
#[derive(Default)]
pub(super) struct PeMemory(Option<Buffer>);

impl PeMemory {
    pub(super) fn cells(&mut self) -> Result<Area<'_>> {
        let size = (
            MachineParameter::TerapixPes.get(),
            MachineParameter::TerapixMemory.get(),
        );
        let cells = match self.0.take() {
            Some(cells) if cells.area().size() == size => cells,
            _ => Buffer::new(size)?,
        };
        Ok(self.0.insert(cells).area())
    }
}

/// The parameter memory.
#[derive(Default)]
pub(super) struct GramMemory {
    size: (usize, usize),
    cells: Vec<i16>,
    pub(super) last_written: Option<CellAddress>,
}

impl GramMemory {
    /// The indices in `cells` of a block, row by row.
    fn block(
        &mut self,
        CellAddress { x, y }: CellAddress,
        (width, height): (i32, i32),
    ) -> Result<Vec<usize>> {
        let size @ (all_columns, all_rows) = (
            MachineParameter::TerapixGramWidth.get(),
            MachineParameter::TerapixGramHeight.get(),
        );
        if self.size != size {
            (self.cells, self.size) = (try_filled(0, all_columns * all_rows)?, size);
        }
        let (Some(columns), Some(rows)) =
            (within(x, width, all_columns), within(y, height, all_rows))
        else {
            refuse!(
                "{width}×{height} cells at ({x}, {y}) are out of range: GRAM has {all_columns}×{all_rows}"
            );
        };
        let row = |row| {
            columns
                .clone()
                .map(move |column| row * all_columns + column)
        };
        Ok(rows.flat_map(row).collect())
    }

    /// Writes a block. `values` is asked for its contents only once the block is known to fit.
    pub(super) fn write<'a>(
        &mut self,
        corner: CellAddress,
        size: (i32, i32),
        values: impl FnOnce(usize) -> &'a [i16],
    ) -> Result {
        let block = self.block(corner, size)?;
        for (&index, &value) in block.iter().zip(values(block.len())) {
            self.cells[index] = value;
        }
        self.last_written = Some(corner);
        Ok(())
    }

    pub(super) fn read(&mut self, corner: CellAddress, size: (i32, i32)) -> Result<Vec<i32>> {
        let block = self.block(corner, size)?;
        Ok(block
            .iter()
            .map(|&index| self.cells[index].into())
            .collect())
    }
}
