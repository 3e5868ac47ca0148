//! One run of a routine on the device.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, PoisonError};

use super::calls::ProgramSpec;
use super::device::{OpenedDevice, report};
use super::driver::{ClBuffer, ClQueue, KernelArgument};
use super::lifetime::{RunGuard, precede_exit_handlers, setting_up};
use super::program::{BuiltProgram, KernelInstance};
use super::tiles::LANES;
use super::transfer::HostImage;
use super::{DeviceFault, Result};
use crate::stats::DEVICE_PASSES;

/// Bytes before and after a frame's rows, so that a vector may straddle their ends.
pub(super) const MARGIN: usize = 128;

/// Kernels count pixels, and go some way past a frame, in 32-bit integers.
const MOST_PIXELS: u64 = 1 << 28;

/// The queue, buffers and kernels that a run leaves for the next. Each run has its own, so routines
/// may run on several threads at once.
pub(super) struct RunWorkspace {
    queue: ClQueue,
    /// The buffer of totals, then one for each frame. They only grow.
    buffers: Vec<ClBuffer>,
    kernels: HashMap<usize, Vec<KernelInstance>>,
}

const TOTALS: usize = 0;

/// Where a frame's rows lie in its buffer, in bytes.
#[derive(Clone, Copy, Default)]
struct FrameLayout {
    pitch: usize,
    end: usize,
}

pub(crate) struct DeviceRun {
    device: Arc<OpenedDevice>,
    spec: &'static ProgramSpec,
    workspace: RunWorkspace,
    /// The layout of each of the workspace's buffers.
    frames: Vec<FrameLayout>,
    stores: Vec<(usize, HostImage)>,
    fault: Option<DeviceFault>,
    _running: RunGuard,
}

impl DeviceRun {
    pub(super) fn begin(spec: &'static ProgramSpec) -> Option<DeviceRun> {
        let running = RunGuard::new()?;
        let device = OpenedDevice::get(spec.lookup?, spec.device())?;
        let program = BuiltProgram::get(&device, spec)?;
        let idle = device
            .workspaces
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .pop();
        let new = || {
            let (queue, kernels) = (device.context.queue()?, HashMap::new());
            let buffers = vec![device.context.buffer(MARGIN, device.limits.shares_memory)?];
            Ok(RunWorkspace {
                queue,
                buffers,
                kernels,
            })
        };
        let workspace = idle
            .map_or_else(|| setting_up(new), Ok)
            .inspect_err(report)
            .ok()?;
        let frames = vec![FrameLayout::default()];
        let mut run = DeviceRun {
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
    pub(super) fn attempt(&mut self, step: impl FnOnce(&mut DeviceRun) -> Result) -> bool {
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
            return Err(DeviceFault::Unfit(format!(
                "an image of {width}x{height} is too large for {name:?}"
            )));
        }
        let pitch = padded as usize * pixel_bytes as usize;
        let end = MARGIN + pitch * height as usize;
        self.reserve(self.next_frame(), end + MARGIN)?;
        self.frames.push(FrameLayout { pitch, end });
        Ok(())
    }

    pub(super) fn load(&mut self, frame: usize, image: HostImage) -> Result {
        let (RunWorkspace { queue, buffers, .. }, layout) = (&self.workspace, self.frames[frame]);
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

        let RunWorkspace {
            queue,
            buffers,
            kernels,
        } = &mut self.workspace;
        let instance = &mut kernels.entry(key).or_default()[number];
        let (frames, scalars) = arguments.split_at(spec.frames as usize);
        let frames = [TOTALS]
            .into_iter()
            .chain(frames.iter().map(|&frame| frame as usize));
        let arguments = (size
            .into_iter()
            .map(|pixels| KernelArgument::Int(pixels as i32)))
        .chain(frames.map(|frame| KernelArgument::Buffer(&buffers[frame])))
        .chain(scalars.iter().copied().map(KernelArgument::Int));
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
        let RunWorkspace { queue, buffers, .. } = &self.workspace;
        let map =
            |&(frame, _): &(usize, _)| queue.map(&buffers[frame], self.frames[frame].end, true);
        let mut outputs: Vec<_> = self.stores.iter().map(map).collect::<Result<_>>()?;
        for (mapped, &(frame, image)) in outputs.iter_mut().zip(&self.stores) {
            image.copy_from(&mapped.bytes()[MARGIN..], self.frames[frame].pitch);
        }
        *stored = true;
        outputs.into_iter().try_for_each(|mapped| mapped.unmap())
    }

    /// Stores the outputs and gives the workspace back. Returns whether the images were stored.
    pub(super) fn end(mut self) -> bool {
        let mut stored = false;
        self.attempt(|run| run.store(&mut stored));
        // A driver may crash if the process exits while it has commands to run.
        let idle = self.workspace.queue.wait();
        let fault = idle.err().or(self.fault);
        fault.iter().for_each(report);
        if !matches!(fault, Some(DeviceFault::Device(_))) {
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
