//! The `cpu` target: fused, line-buffered SIMD C. `docs/internals/cpu.md` gives the design.

mod channels;
mod column;
mod fuse;
mod kernel;
mod lanes;
mod library;
mod lower;
mod planner;
mod routine;
mod schedule;
mod speculate;
mod tables;
#[cfg(test)]
mod tests;
mod uniform;
mod views;

use freia_templates::CpuHelper;

pub use self::planner::planner;
use self::tables::SharedKernels;
use super::settings::InstructionSets;
use super::{Emitted, ImagePassing, Routine, Target};

#[derive(Default)]
pub struct Cpu {
    pub isa: InstructionSets,
}

impl Target for Cpu {
    fn runs_on_host(&self) -> bool {
        true
    }

    fn images(&self) -> ImagePassing {
        ImagePassing::Neutral
    }

    fn emit(&self, routines: &[Routine]) -> Emitted {
        let mut shared = SharedKernels::default();
        let write = |routine| routine::write(routine, &mut shared);
        let (routines, schedules) = routines.iter().map(write).unzip();
        let helper = CpuHelper {
            only_isa: self.isa.only(),
            library: shared.library.into_iter().collect(),
            kernels: shared.kernels,
            routines,
        };
        Emitted {
            code: helper.render(),
            schedules,
            ..Emitted::default()
        }
    }
}
