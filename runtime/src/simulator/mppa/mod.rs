//! Kalray's MPPA: clusters that each run one list of commands on their tiles of the images.

pub(crate) mod calls;
mod tiling;

use super::kalray::{BoundKernel, KalrayKernel, PIXEL_BYTES, TRANSFER_CYCLES};
use super::parameters::MachineParameter::{MppaClusters, MppaCores, MppaMemory};
use super::{Result, common_size, count_pass, refuse, snapshot};
use crate::area::{Area, Buffer};
use crate::ops::atomic::transfer;
use tiling::{RowBand, RowHalo};

pub(crate) const MAX_COMMANDS: usize = 64;
pub(crate) const MAX_SLOTS: i32 = 254;

/// A decoded command. Each `i32` but the scalars is the number of a slot.
enum MppaCommand<'a> {
    Get(i32, Area<'a>),
    Put(i32, Area<'a>),
    Execute {
        kernel: KalrayKernel,
        /// `None` for a reduction.
        output: Option<i32>,
        inputs: Vec<i32>,
        scalars: Vec<i32>,
    },
}

/// What a command needs while the list runs.
enum Prepared {
    Source(Buffer),
    Kernel(BoundKernel),
    Nothing,
}

impl<'a> MppaCommand<'a> {
    fn reads(&self) -> &[i32] {
        match self {
            Self::Get(..) => &[],
            Self::Put(slot, _) => std::slice::from_ref(slot),
            Self::Execute { inputs, .. } => inputs,
        }
    }

    fn writes(&self) -> Option<i32> {
        match *self {
            Self::Get(slot, _) => Some(slot),
            Self::Put(..) => None,
            Self::Execute { output, .. } => output,
        }
    }

    fn image(&self) -> Option<&Area<'a>> {
        match self {
            Self::Get(_, image) | Self::Put(_, image) => Some(image),
            Self::Execute { .. } => None,
        }
    }

    /// Checks the command against `filled`, which says which slots hold a tile, and updates that.
    fn prepare(&self, filled: &mut [bool]) -> Result<Prepared> {
        for &slot in self.reads().iter().chain(&self.writes()) {
            if filled.get(slot as usize).is_none() {
                let slots = filled.len();
                refuse!("there is no slot {slot}: mppa_smem_slots is {slots}");
            }
        }
        if let Some(slot) = self.reads().iter().find(|&&slot| !filled[slot as usize]) {
            refuse!("slot {slot} is read before it is written");
        }
        if let Some(slot) = self.writes() {
            filled[slot as usize] = true;
        }
        Ok(match self {
            Self::Get(_, image) => Prepared::Source(snapshot(*image)?),
            Self::Put(..) => Prepared::Nothing,
            Self::Execute {
                kernel, scalars, ..
            } => {
                if kernel.reads_neighbours() && self.writes() == Some(self.reads()[0]) {
                    refuse!("a neighbourhood operation cannot work in place");
                }
                Prepared::Kernel(kernel.with(scalars)?)
            }
        })
    }

    /// A kernel's rows are shared among the cores of the cluster, and DMA does not overlap it.
    fn cycles(&self, tile: &RowBand, width: usize) -> u64 {
        let pixels = |rows: usize| (rows * width) as u64;
        let (held, owned) = (pixels(tile.held.len()), pixels(tile.owned.len()));
        match self {
            Self::Get(..) => held * TRANSFER_CYCLES,
            Self::Put(..) => owned * TRANSFER_CYCLES,
            Self::Execute { kernel, output, .. } => {
                let pixels = if output.is_some() { held } else { owned };
                pixels.div_ceil(MppaCores.get() as u64) * kernel.cycles()
            }
        }
    }

    fn run(&self, prepared: &mut Prepared, slots: &[Buffer], tile: &RowBand) -> Result {
        let columns = || 0..slots[0].area().size().0;
        let held = |slot: i32| {
            slots[slot as usize]
                .area()
                .crop(columns(), 0..tile.held.len())
        };
        let inputs: Vec<Area> = self.reads().iter().map(|&slot| held(slot)).collect();
        let owned = || inputs[0].crop(columns(), tile.owned_within());
        match (self, prepared, self.writes().map(held)) {
            (Self::Put(_, image), ..) => {
                transfer(image.crop(columns(), tile.owned.clone()), owned())?;
            }
            (_, Prepared::Source(image), Some(out)) => {
                transfer(out, image.area().crop(columns(), tile.held.clone()))?;
            }
            (_, Prepared::Kernel(BoundKernel::Pixels(operation)), Some(out)) => {
                operation.apply(out, &inputs)?;
            }
            (_, Prepared::Kernel(BoundKernel::Measure(partial)), _) => {
                partial.add(owned(), tile.owned.start)
            }
            _ => unreachable!("loads and operations on pixels write a slot"),
        }
        Ok(())
    }
}

/// Returns each reduction's value, followed by its offset if it has one.
fn run(commands: &[MppaCommand], slots: i32) -> Result<Vec<i32>> {
    if !(1..=MAX_SLOTS).contains(&slots) {
        refuse!("mppa_smem_slots is {slots}, and has to be from 1 to {MAX_SLOTS}");
    }
    let mut filled = vec![false; slots as usize];
    let mut prepared = vec![];
    for (at, command) in commands.iter().enumerate() {
        let ready = command.prepare(&mut filled);
        prepared.push(ready.map_err(|why| why.within(format_args!("command {at}")))?);
    }
    let images = || commands.iter().filter_map(MppaCommand::image);
    let (width, height) = common_size(images())?;
    let slot_rows = MppaMemory.get() / filled.len() / PIXEL_BYTES / width;
    let halo = RowHalo::of(commands, filled.len());
    let Some(tiles) = tiling::tiles(height, slot_rows, halo, MppaClusters.get()) else {
        refuse!(
            "a tile needs {} rows of {width} pixels, and each of {slots} slots holds {slot_rows}",
            height.min(halo.rows() + 1)
        );
    };

    // Clusters are simulated one after the other, so one memory serves them all.
    let rows = tiles.iter().map(|tile| tile.held.len()).max().unwrap_or(1);
    let slot = |&used: &bool| Buffer::new((width, if used { rows } else { 1 }));
    let memory = filled
        .iter()
        .map(slot)
        .collect::<crate::error::Result<Vec<_>>>()?;
    let mut busy = vec![0; MppaClusters.get()];
    for (number, tile) in tiles.iter().enumerate() {
        for (command, prepared) in commands.iter().zip(&mut prepared) {
            command.run(prepared, &memory, tile)?;
            busy[number % MppaClusters.get()] += command.cycles(tile, width);
        }
    }
    count_pass(images().count(), busy.into_iter().max().unwrap_or(0));

    let results = prepared.iter().flat_map(|prepared| match prepared {
        Prepared::Kernel(BoundKernel::Measure(partial)) => match partial.results()[..] {
            [value, x, y] => vec![value, y.wrapping_mul(width as i32).wrapping_add(x)],
            ref value => value.to_vec(),
        },
        _ => vec![],
    });
    Ok(results.collect())
}
