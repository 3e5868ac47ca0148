//! A macrocode whose operands are checked, and whose parameters are fetched from GRAM.

use std::ops::Range;

use super::memory::{GramMemory, addresses, overlap, pes};
use super::microcode::{CYCLES_PER_WEIGHT, ENTRIES, UcodeEntry};
use super::reduction::TerapixReduction;
use super::tiling::TerapixTile;
use super::types::{CellAddress, Fields};
use crate::area::Area;
use crate::ops::MAX_SIDE;
use crate::ops::PixelGrid;
use crate::ops::Unary;
use crate::simulator::operation::UnitOperation;
use crate::simulator::{Result, refuse};

enum Action {
    Compute(UnitOperation),
    Reduce(TerapixReduction),
}

pub(super) struct Instruction {
    action: Action,
    /// The addresses of each imagelet that it reads.
    pub(super) inputs: Vec<Range<usize>>,
    /// The addresses that it writes.
    pub(super) output: Range<usize>,
    /// PEs and rows.
    pub(super) size: (usize, usize),
    cycles_per_row: u64,
}

/// The name, meaning and cycles of an entry.
pub(super) fn entry(address: i32) -> Result<(&'static str, UcodeEntry, u64)> {
    match ENTRIES.get(address as usize) {
        Some(&entry) => Ok(entry),
        None => refuse!("the microcode has no entry {address}"),
    }
}

/// Decodes the macrocodes of a program in order.
pub(super) struct MacrocodeDecoder<'a> {
    pub(super) gram: &'a mut GramMemory,
    /// The register that `SET_CONST_RAMREG` sets for the next entry.
    pub(super) register: &'a mut Option<i32>,
    /// If set, a reference to GRAM cell (0, 0) means this cell instead.
    pub(super) origin: Option<CellAddress>,
}

impl MacrocodeDecoder<'_> {
    /// Gives nothing for an entry that only sets the register.
    pub(super) fn decode(&mut self, fields: Fields) -> Result<Option<Instruction>> {
        let (name, entry, cycles) = entry(fields.entry())?;
        let decoded = self.decode_as(entry, cycles, fields);
        decoded.map_err(|why| why.within(format_args!("TERAPIX_UCODE_{name}")))
    }

    fn parameters(&mut self, fields: Fields, size: (i32, i32)) -> Result<Vec<i32>> {
        let corner = match (fields.operand(3), self.origin) {
            (CellAddress { x: 0, y: 0 }, Some(origin)) => origin,
            (corner, _) => corner,
        };
        self.gram.read(corner, size)
    }

    fn constant(&mut self, fields: Fields) -> Result<i32> {
        Ok(self.parameters(fields, (1, 1))?[0])
    }

    fn decode_as(
        &mut self,
        entry: UcodeEntry,
        mut cycles_per_row: u64,
        fields: Fields,
    ) -> Result<Option<Instruction>> {
        let register = self.register.take();
        let from_one = |operation| (Action::Compute(operation), &[1][..], 2);
        let unary = |op| from_one(UnitOperation::Unary(op));
        // The action, the operands that it reads, and the one that it writes.
        let (action, inputs, output): (_, &[usize], _) = match entry {
            UcodeEntry::Images(op) => (Action::Compute(UnitOperation::Binary(op)), &[1, 2], 3),
            UcodeEntry::WithConstant(op) => unary(Unary::WithConstant(op, self.constant(fields)?)),
            UcodeEntry::ConstantFirst(op) => unary(op(self.constant(fields)?)),
            UcodeEntry::Copy => from_one(UnitOperation::Copy),
            UcodeEntry::Alone(op) => unary(op),
            UcodeEntry::Constant => (
                Action::Compute(UnitOperation::Fill(self.constant(fields)?)),
                &[],
                1,
            ),
            UcodeEntry::Threshold => {
                let values = self.parameters(fields, (3, 1))?;
                let (low, high, binarize) = (values[0], values[1], values[2] != 0);
                unary(Unary::Threshold {
                    low,
                    high,
                    binarize,
                })
            }
            UcodeEntry::Morphology(which) => {
                let values = self.parameters(fields, (3, 3))?;
                let kernel = std::array::from_fn(|index| values[index]);
                from_one(UnitOperation::Morphology(which, PixelGrid::Square, kernel))
            }
            UcodeEntry::Convolution => {
                let size @ (width, height) = fields.kernel_size();
                if [width, height]
                    .iter()
                    .any(|&side| side % 2 != 1 || side > MAX_SIDE as i32)
                {
                    refuse!(
                        "the kernel is {width}×{height}, and its sides have to be odd, up to {MAX_SIDE}"
                    );
                }
                let weights = self.parameters(fields, size)?;
                cycles_per_row += CYCLES_PER_WEIGHT * weights.len() as u64;
                from_one(UnitOperation::Convolution(weights, width as usize))
            }
            UcodeEntry::SetRegister => {
                *self.register = Some(self.constant(fields)?);
                return Ok(None);
            }
            UcodeEntry::Replace => match register {
                Some(key) => (Action::Compute(UnitOperation::Select(key)), &[2, 1], 3),
                None => refuse!("the entry before has to be SET_CONST_RAMREG"),
            },
            UcodeEntry::Reduce(reduction) => (Action::Reduce(reduction), &[1], 2),
        };

        let (width, rows) = fields.size();
        let (written, apart) = match &action {
            Action::Compute(operation) => (rows, operation.reads_neighbours()),
            Action::Reduce(reduction) => (reduction.cells(), true),
        };
        let output = addresses(fields.operand(output), written)?;
        let input = |&number: &usize| {
            let input = addresses(fields.operand(number), rows)?;
            if apart && overlap(&input, &output) {
                refuse!(
                    "it cannot work in place: it reads addresses {input:?} and writes {output:?}"
                );
            }
            Ok(input)
        };
        Ok(Some(Instruction {
            inputs: inputs.iter().map(input).collect::<Result<_>>()?,
            size: (pes(width)?, rows as usize),
            action,
            output,
            cycles_per_row,
        }))
    }
}

impl Instruction {
    /// Runs on the cells that hold pixels of `tile`, so that no other counts as a neighbour.
    /// Returns the cycles taken.
    pub(super) fn run(&self, memory: Area, tile: &TerapixTile) -> Result<u64> {
        let width = self.size.0.min(tile.columns.held.len());
        let rows = self.size.1.min(tile.rows.held.len());
        let imagelet = |at: &Range<usize>| memory.crop(0..width, at.start..at.start + rows);
        let inputs: Vec<_> = self.inputs.iter().map(imagelet).collect();
        match &self.action {
            Action::Compute(operation) => operation.apply(imagelet(&self.output), &inputs)?,
            Action::Reduce(reduction) => {
                reduction.accumulate(memory.crop(0..width, self.output.clone()), inputs[0], tile);
            }
        }
        Ok(self.cycles_per_row * rows as u64)
    }
}
