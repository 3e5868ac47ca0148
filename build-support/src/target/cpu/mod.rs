//! The `cpu` target: fused, line-buffered SIMD C.

use super::{Emitted, Routine, Target};

pub(crate) struct Cpu;

impl Target for Cpu {
    fn emit(&self, routines: &[Routine]) -> Emitted {
        let decline = |routine: &Routine| {
            format!(
                "static bool {}(freia_data2d *const image[], const int64_t scalar[], \
                 int64_t result[])\n{{\n    (void)image, (void)scalar, (void)result;\n    \
                 return false;\n}}\n",
                routine.name
            )
        };
        Emitted {
            code: routines.iter().map(decline).collect(),
            schedules: vec![vec![]; routines.len()],
        }
    }
}
