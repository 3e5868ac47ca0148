//! The `aipo` target: a graph written back as plain FREIA calls, for any FREIA library.

mod calls;
mod overlap;
pub(super) mod plan;
pub(super) mod step;
#[cfg(test)]
mod tests;
mod timeline;
mod write;

use super::{Emitted, ImagePassing, Routine, Target};
use plan::CallPlan;
pub(super) use write::recoverable;

pub struct Aipo;

impl Target for Aipo {
    fn images(&self) -> ImagePassing {
        ImagePassing::Native
    }

    fn is_portable(&self) -> bool {
        true
    }

    fn emit(&self, routines: &[Routine]) -> Emitted {
        let mut code = freia_templates::AIPO.to_owned();
        let mut schedules = Vec::new();
        for routine in routines {
            let plan = CallPlan::new(&routine.graph);
            let hazards = overlap::hazards(&plan.steps);
            let inner = format!("{}_calls", routine.name);
            code += &write::routine(&inner, &plan, &hazards, None);
            let run = format!("{inner}(image, scalar, result)");
            code += &recoverable(&routine.name, &run, &plan);
            schedules.push(write::schedule(&plan, &hazards));
        }
        Emitted {
            code,
            schedules,
            ..Emitted::default()
        }
    }
}

/// The C function for a plan that another target has made. It declines images wider than `widest`.
pub(super) fn routine(name: &str, plan: &CallPlan, widest: Option<usize>) -> String {
    write::routine(name, plan, &overlap::hazards(&plan.steps), widest)
}
