//! One run of a routine on the device.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, PoisonError};

use super::calls::ProgramSpec;
use super::device::{Device, report};
use super::driver::{Argument, Buffer, Queue};
use super::lifetime::{Running, precede_exit_handlers, setting_up};
use super::program::{Instance, Program};
use super::tiles::LANES;
use super::transfer::HostImage;
use super::{Fault, Result};
use crate::stats::DEVICE_PASSES;

/// Bytes before and after a frame's rows, so that a vector may straddle their ends.
pub(super) const MARGIN: usize = 128;

/// Kernels count pixels, and go some way past a frame, in 32-bit integers.
const MOST_PIXELS: u64 = 1 << 28;

/// What runs reuse. Each has one to itself, so routines may run on several threads at once.
pub(super) struct Workspace {
    queue: Queue,
    /// The buffer of totals, then one for each frame. They only grow.
    buffers: Vec<Buffer>,
    kernels: HashMap<usize, Vec<Instance>>,
}

const TOTALS: usize = 0;

/// In bytes.
#[derive(Clone, Copy, Default)]
struct Layout {
    pitch: usize,
    end: usize,
}

pub(crate) struct Run {
    device: Arc<Device>,
    spec: &'static ProgramSpec,
    workspace: Workspace,
    /// Numbered as the buffers are.
    frames: Vec<Layout>,
    stores: Vec<(usize, HostImage)>,
    fault: Option<Fault>,
    _running: Running,
}

impl Run {
    pub(super) fn begin(spec: &'static ProgramSpec) -> Option<Run> {
        let running = Running::new()?;
        let device = Device::get(spec.lookup?, spec.device())?;
        let program = Program::get(&device, spec)?;
        let idle = device
            .workspaces
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .pop();
        let new = || {
            let (queue, kernels) = (device.context.queue()?, HashMap::new());
            let buffers = vec![device.context.buffer(MARGIN, device.limits.shares_memory)?];
            Ok(Workspace {
                queue,
                buffers,
                kernels,
            })
        };
        let workspace = idle
            .map_or_else(|| setting_up(new), Ok)
            .inspect_err(report)
            .ok()?;
        let frames = vec![Layout::default()];
        let mut run = Run {
            device,
            spec,
            workspace,
            frames,
            stores: vec![],
            fault: None,
            _running: running,
        };
        run.attempt(|run| {
            if let Entry::Vacant(place) = run.workspace.kernels.entry(spec.key()) {
                place.insert(setting_up(|| program.instantiate(&run.device))?);
            }
            Ok(())
        });
        Some(run)
    }

    /// Takes a step, unless one has failed.
    pub(super) fn attempt(&mut self, step: impl FnOnce(&mut Run) -> Result) -> bool {
        if self.fault.is_none() {
            self.fault = step(self).err();
        }
        self.fault.is_none()
    }

    fn reserve(&mut self, number: usize, bytes: usize) -> Result {
        let buffers = &mut self.workspace.buffers;
        if buffers
            .get(number)
            .is_none_or(|buffer| buffer.bytes < bytes)
        {
            let buffer = self
                .device
                .context
                .buffer(bytes, self.device.limits.shares_memory)?;
            buffers.splice(number..buffers.len().min(number + 1), [buffer]);
        }
        Ok(())
    }

    /// The number that the next frame will have.
    pub(super) fn next_frame(&self) -> usize {
        self.frames.len()
    }

    pub(super) fn add_frame(&mut self, width: u32, height: u32, pixel_bytes: u32) -> Result {
        let (limits, padded) = (
            &self.device.limits,
            u64::from(width).next_multiple_of(LANES as u64),
        );
        let most = limits.buffer_bytes.saturating_sub(2 * MARGIN as u64) / u64::from(pixel_bytes);
        if padded * u64::from(height) > most.min(MOST_PIXELS) {
            let name = &limits.name;
            return Err(Fault::Unfit(format!(
                "an image of {width}x{height} is too large for {name:?}"
            )));
        }
        let pitch = padded as usize * pixel_bytes as usize;
        let end = MARGIN + pitch * height as usize;
        self.reserve(self.next_frame(), end + MARGIN)?;
        self.frames.push(Layout { pitch, end });
        Ok(())
    }

    pub(super) fn load(&mut self, frame: usize, image: HostImage) -> Result {
        let (Workspace { queue, buffers, .. }, layout) = (&self.workspace, self.frames[frame]);
        let mut mapped = queue.map(&buffers[frame], layout.end, false)?;
        image.copy_to(&mut mapped.bytes()[MARGIN..], layout.pitch);
        mapped.unmap()
    }

    pub(super) fn store_at_end(&mut self, frame: usize, image: HostImage) {
        self.stores.push((frame, image));
    }

    pub(super) fn spec(&self) -> &'static ProgramSpec {
        self.spec
    }

    pub(super) fn launch(
        &mut self,
        number: usize,
        size: [u32; 2],
        arguments: &[i32],
        totals: &mut [i64],
    ) -> Result {
        let (key, spec) = (self.spec.key(), &self.spec.kernels()[number]);
        let tile = self.workspace.kernels[&key][number].tile;
        let groups = [(size[0], tile.width), (size[1], tile.height)];
        let groups = groups.map(|(pixels, tile)| u64::from(pixels).div_ceil(tile) as usize);
        let bytes = groups[0] * groups[1] * spec.totals() * size_of::<[i32; 2]>();
        self.reserve(TOTALS, bytes)?;

        let Workspace {
            queue,
            buffers,
            kernels,
        } = &mut self.workspace;
        let instance = &mut kernels.entry(key).or_default()[number];
        let (frames, scalars) = arguments.split_at(spec.frames as usize);
        let frames = [TOTALS]
            .into_iter()
            .chain(frames.iter().map(|&frame| frame as usize));
        let arguments = (size.into_iter().map(|pixels| Argument::Int(pixels as i32)))
            .chain(frames.map(|frame| Argument::Buffer(&buffers[frame])))
            .chain(scalars.iter().copied().map(Argument::Int));
        let launch = || {
            queue.launch(&mut instance.kernel, arguments, groups, instance.items)?;
            DEVICE_PASSES.add(1);
            Ok(())
        };
        // A driver may compile a kernel again for each size, on a thread of its own.
        if instance.grids.insert(groups) {
            setting_up(|| launch().and(queue.wait()))?;
            if instance.grids.len() == 1 {
                precede_exit_handlers();
            }
        } else {
            launch()?;
        }
        if totals.is_empty() {
            return Ok(());
        }
        let mut mapped = queue.map(&buffers[TOTALS], bytes, true)?;
        combine(mapped.bytes().as_chunks().0, spec.sums as usize, totals);
        mapped.unmap()
    }

    /// Every output is mapped before the first is stored, so that a failure leaves them all alone.
    fn store(&self, stored: &mut bool) -> Result {
        let Workspace { queue, buffers, .. } = &self.workspace;
        let map =
            |&(frame, _): &(usize, _)| queue.map(&buffers[frame], self.frames[frame].end, true);
        let mut outputs: Vec<_> = self.stores.iter().map(map).collect::<Result<_>>()?;
        for (mapped, &(frame, image)) in outputs.iter_mut().zip(&self.stores) {
            image.copy_from(&mapped.bytes()[MARGIN..], self.frames[frame].pitch);
        }
        *stored = true;
        outputs.into_iter().try_for_each(|mapped| mapped.unmap())
    }

    /// Whether the images were stored.
    pub(super) fn end(mut self) -> bool {
        let mut stored = false;
        self.attempt(|run| run.store(&mut stored));
        // A driver may crash if the process exits while it has commands to run.
        let idle = self.workspace.queue.wait();
        let fault = idle.err().or(self.fault);
        fault.iter().for_each(report);
        if !matches!(fault, Some(Fault::Device(_))) {
            let idle = self.device.workspaces.lock();
            idle.unwrap_or_else(PoisonError::into_inner)
                .push(self.workspace);
        }
        stored
    }
}

/// Folds each group's pairs into `totals`: the first `sums` by adding, and the others to the least.
fn combine(words: &[[u8; 4]], sums: usize, totals: &mut [i64]) {
    let count = totals.len();
    for (slot, total) in totals.iter_mut().enumerate() {
        let pairs = words.chunks_exact(2).skip(slot).step_by(count);
        let pairs =
            pairs.map(|pair| [pair[0], pair[1]].map(|word| u64::from(u32::from_ne_bytes(word))));
        *total = match slot < sums {
            true => pairs.map(|[sum, _]| sum as i64).sum(),
            false => pairs.fold(i64::MAX, |least, [key, place]| {
                least.min((key << 32 | place) as i64)
            }),
        };
    }
}
