//! Runs a pass. Each tile is loaded, computed and stored, and tiles alternate between two sets of
//! buffers.

use std::ops::Range;

use super::TerapixSimulator;
use super::instruction::Instruction;
use super::memory::{addresses, overlap, pes};
use super::tiling::{TerapixTile, extents};
use super::types::{CellAddress, Fields};
use crate::area::Area;
use crate::ops::atomic::transfer;
use crate::simulator::parameters::MachineParameter;
use crate::simulator::{Result, common_size, count_pass, refuse, snapshot};

/// A `terapix_mcu_instr`, not yet checked.
pub(in crate::simulator) struct PassProgram<'a> {
    /// The width and height of an imagelet.
    pub(super) size: (i32, i32),
    pub(super) left_right: [i32; 2],
    pub(super) top_bottom: [i32; 2],
    pub(super) sets: [BufferSet<'a>; 2],
}

pub(super) struct BufferSet<'a> {
    pub(super) inputs: Vec<CellAddress>,
    pub(super) outputs: Vec<CellAddress>,
    pub(super) code: Vec<Fields<'a>>,
}

impl PassProgram<'_> {
    pub(in crate::simulator) fn images(&self) -> usize {
        self.sets[0].inputs.len() + self.sets[0].outputs.len()
    }
}

/// A buffer set whose addresses are in range.
struct Checked {
    inputs: Vec<Range<usize>>,
    outputs: Vec<Range<usize>>,
    code: Vec<Instruction>,
}

impl BufferSet<'_> {
    fn check(&self, terapix: &mut TerapixSimulator, rows: i32) -> Result<Checked> {
        let buffers = |places: &[CellAddress]| -> Result<Vec<_>> {
            places.iter().map(|&place| addresses(place, rows)).collect()
        };
        let (inputs, outputs) = (buffers(&self.inputs)?, buffers(&self.outputs)?);
        for (index, input) in inputs.iter().enumerate() {
            if let Some(other) = first_overlap(input, &inputs[..index]) {
                refuse!("two inputs are loaded over each other, at {other:?} and {input:?}");
            }
        }
        let mut decoder = terapix.decoder()?;
        let mut code = Vec::new();
        for (index, &fields) in self.code.iter().enumerate() {
            let decoded = decoder.decode(fields);
            code.extend(decoded.map_err(|why| why.within(format_args!("macrocode {index}")))?);
        }
        Ok(Checked {
            inputs,
            outputs,
            code,
        })
    }
}

fn first_overlap<'a>(range: &Range<usize>, others: &'a [Range<usize>]) -> Option<&'a Range<usize>> {
    others.iter().find(|other| overlap(range, other))
}

/// While one set computes, DMA stores the other's outputs and loads its inputs.
fn check_double_buffering(sets: &[Checked; 2], full_duplex: bool) -> Result {
    for (number, set) in sets.iter().enumerate() {
        let other = &sets[1 - number];
        let moving = [&other.inputs[..], &other.outputs].concat();
        let used = (set.code.iter()).flat_map(|it| it.inputs.iter().chain([&it.output]));
        for range in used.chain(&set.inputs).chain(&set.outputs) {
            if let Some(buffer) = first_overlap(range, &moving) {
                refuse!(
                    "set {number} uses addresses {range:?} while DMA moves {buffer:?} for the other set"
                );
            }
        }
        let shared = |input| first_overlap(input, &set.outputs);
        if full_duplex && let Some(buffer) = set.inputs.iter().find_map(shared) {
            refuse!(
                "set {number} loads into addresses {buffer:?} while full-duplex DMA stores them"
            );
        }
    }
    Ok(())
}

/// `images` are the outputs, then the inputs.
pub(in crate::simulator) fn run(
    terapix: &mut TerapixSimulator,
    program: &PassProgram,
    images: &[Area],
) -> Result {
    let (width, height) = common_size(images)?;
    let mut check = |number: usize| {
        let set = program.sets[number].check(terapix, program.size.1);
        set.map_err(|why| why.within(format_args!("set {number}")))
    };
    let sets = [check(0)?, check(1)?];
    let all_columns = extents(width, pes(program.size.0)?, program.left_right)?;
    let all_rows = extents(height, program.size.1 as usize, program.top_bottom)?;
    let full_duplex = MachineParameter::TerapixFullDuplex.get() != 0;
    if all_columns.len() * all_rows.len() > 1 {
        check_double_buffering(&sets, full_duplex)?;
    }

    let (outputs, inputs) = images.split_at(sets[0].outputs.len());
    let moved = if full_duplex {
        inputs.len().max(outputs.len())
    } else {
        images.len()
    };
    let dma_per_row = (moved * MachineParameter::TerapixDmaCycles.get()) as u64;
    let inputs: Vec<_> = inputs
        .iter()
        .copied()
        .map(snapshot)
        .collect::<Result<_>>()?;
    let memory = terapix.memory.cells()?;
    let tiles = (all_rows.iter()).flat_map(|rows| {
        all_columns
            .iter()
            .map(move |columns| TerapixTile { columns, rows })
    });
    let mut cycles = 0;
    for (tile, set) in tiles.zip(sets.iter().cycle()) {
        let TerapixTile { columns, rows } = tile;
        let (width, height) = (columns.held.len(), rows.held.len());
        let imagelet =
            |buffer: &Range<usize>| memory.crop(0..width, buffer.start..buffer.start + height);
        for (buffer, input) in set.inputs.iter().zip(&inputs) {
            transfer(
                imagelet(buffer),
                input.area().crop(columns.held.clone(), rows.held.clone()),
            )?;
        }
        let mut computing = 0;
        for instruction in &set.code {
            computing += instruction.run(memory, &tile)?;
        }
        for (buffer, output) in set.outputs.iter().zip(outputs) {
            let valid =
                imagelet(buffer).crop(columns.owned_within(width), rows.owned_within(height));
            transfer(
                output.crop(columns.owned.clone(), rows.owned.clone()),
                valid,
            )?;
        }
        cycles += computing.max(dma_per_row * height as u64);
    }
    count_pass(images.len(), cycles);
    Ok(())
}
