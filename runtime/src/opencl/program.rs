//! A routine's kernels, built once for the device.

use std::collections::HashSet;
use std::fmt::Write;
use std::sync::{Arc, OnceLock, PoisonError};

use super::calls::{KernelSpec, ProgramSpec};
use super::device::{DeviceLimits, OpenedDevice, report};
use super::driver::{self, ClKernel};
use super::lifetime::{precede_exit_handlers, setting_up};
use super::run::MARGIN;
use super::tiles::{GroupTile, LANES};
use super::{DeviceFault, Result};

/// A size of work-group that embedded GPUs run well with 16-lane vectors in their registers.
const GROUP_ITEMS: u64 = 128;

/// Holds `None` if the program cannot be built, so that it is tried only once.
pub(super) type ProgramCell = OnceLock<Option<Arc<BuiltProgram>>>;

pub(super) struct BuiltProgram {
    built: driver::ClProgram,
    tiles: Vec<GroupTile>,
}

/// A kernel with its arguments, which only one thread may set.
pub(super) struct KernelInstance {
    pub kernel: ClKernel,
    pub tile: GroupTile,
    pub items: usize,
    /// The columns and rows of groups that it has been launched with.
    pub grids: HashSet<[usize; 2]>,
}

fn lacks(limits: &DeviceLimits, what: &str) -> DeviceFault {
    DeviceFault::Unfit(format!(
        "{:?} has too little {what} for a kernel",
        limits.name
    ))
}

fn tile(kernel: &KernelSpec, limits: &DeviceLimits) -> Result<GroupTile> {
    let bytes = 8 * (2 + kernel.frames) + 4 * kernel.scalars;
    if u64::from(bytes) > limits.parameter_bytes {
        return Err(lacks(limits, "room for arguments"));
    }
    GroupTile::choose(kernel, limits).ok_or_else(|| lacks(limits, "local memory"))
}

impl BuiltProgram {
    /// Other threads wait only if they need the same program.
    pub(super) fn get(device: &OpenedDevice, spec: &ProgramSpec) -> Option<Arc<BuiltProgram>> {
        let mut programs = device
            .programs
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let shelf = programs.entry(spec.key()).or_default().clone();
        drop(programs);
        let build = || {
            let program = setting_up(|| BuiltProgram::build(device, spec));
            precede_exit_handlers();
            program.inspect_err(report).ok().map(Arc::new)
        };
        shelf.get_or_init(build).clone()
    }

    fn build(device: &OpenedDevice, spec: &ProgramSpec) -> Result<BuiltProgram> {
        let tiles = spec
            .kernels()
            .iter()
            .map(|kernel| tile(kernel, &device.limits));
        let tiles: Vec<GroupTile> = tiles.collect::<Result<_>>()?;
        let alone = if device.limits.is_processor() {
            "#define ALONE\n"
        } else {
            ""
        };
        let mut source = format!("{alone}#define MARGIN {MARGIN}\n{}", spec.common());
        for (number, (kernel, GroupTile { width, height })) in
            spec.kernels().iter().zip(&tiles).enumerate()
        {
            let head = format!("#undef TILE_SIZE\n#define TILE_SIZE TW = {width}, TH = {height}");
            write!(source, "{head}\n__kernel void k{number}{}", kernel.source()).ok();
        }
        let built = device.context.build(&source)?;
        Ok(BuiltProgram { built, tiles })
    }

    pub(super) fn instantiate(&self, device: &OpenedDevice) -> Result<Vec<KernelInstance>> {
        let limits = &device.limits;
        let instance = |(number, &tile): (usize, &GroupTile)| {
            let kernel = device.context.kernel(&self.built, &format!("k{number}"))?;
            if kernel.local_bytes > limits.local_bytes {
                return Err(lacks(limits, "local memory"));
            }
            let most = [GROUP_ITEMS, limits.group_items, kernel.most_items];
            let items = most
                .into_iter()
                .fold(tile.width * tile.height / LANES as u64, u64::min);
            let items = if limits.is_processor() {
                1
            } else {
                items.max(1) as usize
            };
            Ok(KernelInstance {
                kernel,
                tile,
                items,
                grids: HashSet::new(),
            })
        };
        self.tiles.iter().enumerate().map(instance).collect()
    }
}
