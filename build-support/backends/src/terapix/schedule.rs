//! Schedules some steps as one pass, with its images, margins, memory and cost.

use super::allocate::{Allocation, Imagelet, Lifetime, allocate, pressure};
use super::dag::{MicrocodeDag, ValueNumber};
use super::entry::MicrocodeEntry;
use super::gram;
use super::machine::{MAX_IMAGES, Margins, Terapix};
use crate::mapping::FRAME;

/// Keeps the macrocodes of a pass small enough for the stack.
pub(super) const MAX_STEPS: usize = 256;

#[derive(Clone)]
pub(super) struct PassSchedule {
    /// Sorted.
    pub steps: Vec<ValueNumber>,
    pub inputs: Vec<ValueNumber>,
    pub outputs: Vec<ValueNumber>,
    /// The outputs that reach their buffers by a copy at the end.
    pub copied: Vec<ValueNumber>,
    pub margins: Margins,
    /// The imagelets of the inputs, of the steps that make an image, and of the copies, in that
    /// order.
    allocation: Allocation,
    /// The height of an imagelet.
    pub rows: usize,
    /// The cells that reductions take, at the top of memory.
    accumulators: usize,
    /// The first step with each block of parameters, and the block's corner.
    pub gram: Vec<(ValueNumber, (usize, usize))>,
    /// The cycles of computation for one row, copies included.
    pub computing: usize,
    /// The cycles of DMA for one row.
    pub moving: usize,
}

impl PassSchedule {
    /// `None` if the machine cannot hold it. `steps` are in order.
    pub fn new(
        machine: &Terapix,
        dag: &MicrocodeDag,
        steps: Vec<ValueNumber>,
    ) -> Option<PassSchedule> {
        let is_inside = |value: &ValueNumber| steps.binary_search(value).is_ok();
        let all = || steps.iter().map(|&step| &dag.steps[step]);
        let operands = all().flat_map(|step| &step.operands);
        let mut inputs = Vec::from_iter(operands.filter(|it| !is_inside(it)).copied());
        inputs.sort_unstable();
        inputs.dedup();
        let leaves = |&step: &ValueNumber| {
            dag.steps[step].is_stored || !dag.users[step].iter().all(is_inside)
        };
        let mut outputs = Vec::from_iter(steps.iter().copied().filter(leaves));
        if inputs.is_empty() && outputs.is_empty() {
            // A pass takes its size from an image, even if it only measures a constant one.
            outputs.push(steps[0]);
        }
        let margins = dag
            .spoilt(&steps)
            .into_iter()
            .fold(Margins::NONE, Margins::max);
        if inputs.len().max(outputs.len()) > MAX_IMAGES
            || steps.len() > MAX_STEPS
            || margins.columns() >= machine.pes
        {
            return None;
        }

        let mut owners = steps.clone();
        owners.retain(|&step| dag.steps[step].entry.block.is_some());
        owners.sort_by_key(|&step| dag.steps[step].block);
        owners.dedup_by_key(|step| dag.steps[*step].block);
        let blocks = Vec::from_iter(owners.iter().filter_map(|&it| dag.steps[it].entry.block));
        let corners = gram::pack(&blocks, machine.gram)?;
        let accumulators = all().map(|step| step.entry.cells).sum();
        let cells = machine.memory.checked_sub(accumulators)?;

        let mut schedule = PassSchedule {
            computing: all().map(|step| step.entry.cycles).sum(),
            moving: machine.transfer(inputs.len(), outputs.len()),
            gram: owners.into_iter().zip(corners).collect(),
            allocation: Allocation::default(),
            copied: vec![],
            rows: 0,
            accumulators,
            steps,
            inputs,
            outputs,
            margins,
        };
        let fewest = schedule.allocate(machine, dag, cells);
        // A copy can save an imagelet: an output need not hold a buffer from when it is made.
        for output in schedule.outputs.clone() {
            if schedule.allocation.imagelets() <= fewest {
                break;
            }
            let mut other = schedule.clone();
            other.copied.push(output);
            other.computing += MicrocodeEntry::COPY.cycles;
            other.allocate(machine, dag, cells);
            let cost = |it: &PassSchedule| it.fits().then(|| it.cycles(machine, FRAME));
            if other.rows > schedule.rows
                && cost(&schedule).is_none_or(|it| cost(&other) <= Some(it))
            {
                schedule = other;
            }
        }
        schedule.fits().then_some(schedule)
    }

    fn fits(&self) -> bool {
        self.rows > self.margins.rows()
    }

    /// The values that need imagelets, in the order of their definitions.
    fn values<'a>(&'a self, dag: &'a MicrocodeDag) -> impl Iterator<Item = ValueNumber> + 'a {
        let made = self
            .steps
            .iter()
            .filter(|&&it| dag.steps[it].entry.cells == 0);
        self.inputs.iter().chain(made).copied()
    }

    /// Shares `cells` among the imagelets. Returns a lower bound on their number, whatever outputs
    /// are copied.
    fn allocate(&mut self, machine: &Terapix, dag: &MicrocodeDag, cells: usize) -> usize {
        // The step at position n writes at time 2n + 2. Unless it works in place, its operands stay
        // live until 2n + 3.
        let position = |step: &ValueNumber| self.steps.binary_search(step).ok();
        let copy_time = |at: usize| 2 * (self.steps.len() + at) + 2;
        let lifetime = |value: ValueNumber| {
            let start = position(&value).map_or(Lifetime::LOADED, |at| 2 * at + 2);
            let read = |user: &ValueNumber| {
                Some(2 * position(user)? + 3 - usize::from(dag.steps[*user].entry.works_in_place))
            };
            let end = match self.copied.iter().position(|&it| it == value) {
                Some(at) => copy_time(at),
                None if self.outputs.contains(&value) => Lifetime::STORED,
                None => dag.users[value]
                    .iter()
                    .rev()
                    .find_map(read)
                    .unwrap_or(start),
            };
            Lifetime { start, end }
        };
        let copies = (0..self.copied.len()).map(|at| Lifetime {
            start: copy_time(at),
            end: Lifetime::STORED,
        });
        let lifetimes = Vec::from_iter(self.values(dag).map(lifetime).chain(copies));
        self.allocation = allocate(&lifetimes, machine.full_duplex);
        self.rows = cells / self.allocation.imagelets();
        let buffers = match machine.full_duplex {
            true => self.inputs.len() + self.outputs.len(),
            false => self.inputs.len().max(self.outputs.len()),
        };
        buffers + pressure(&lifetimes).max(buffers)
    }

    pub fn buffers(&self) -> usize {
        self.allocation.buffers
    }

    pub fn imagelets(&self) -> usize {
        self.allocation.imagelets()
    }

    /// Where an input arrives, or a step leaves its image.
    pub fn place(&self, dag: &MicrocodeDag, value: ValueNumber) -> Imagelet {
        let at = self.values(dag).position(|it| it == value);
        self.allocation.places[at.expect("the pass has the value")]
    }

    /// The buffer that an output leaves from.
    pub fn exit(&self, dag: &MicrocodeDag, output: ValueNumber) -> Imagelet {
        let places = &self.allocation.places;
        match self.copied.iter().position(|&it| it == output) {
            Some(at) => places[places.len() - self.copied.len() + at],
            None => self.place(dag, output),
        }
    }

    /// DMA overlaps computation, so a row takes the longer of the two.
    pub fn cycles_per_row(&self) -> usize {
        self.computing.max(self.moving)
    }

    /// The cycles that give the accumulators their first values.
    pub fn presets(&self) -> u64 {
        (self.accumulators * MicrocodeEntry::FILL.cycles) as u64
    }

    /// What the simulator counts for an image of this width and height.
    pub fn cycles(&self, machine: &Terapix, size: (usize, usize)) -> u64 {
        machine.tile_rows(size, self.rows, self.margins) * self.cycles_per_row() as u64
            + self.presets()
    }
}
