//! A C program that plans routines without running them, and so finds the scratch memory that they need.

use freia_graph::{Core, Graph, Op, Type};
use freia_templates::{CpuHelper, CpuPlanner, PlannedRoutine};

use super::routine;
use super::tables::SharedKernels;
use crate::Routine;

/// The program prints a line for each graph, with its bytes. It prints `?` if they depend on values
/// that are known only at run time.
pub fn planner(graphs: &[&Graph], only_isa: Option<&'static str>) -> CpuPlanner {
    let mut shared = SharedKernels::default();
    let (mut functions, mut routines) = (vec![], vec![]);
    for (number, &graph) in graphs.iter().enumerate() {
        let routine = Routine::new(format!("routine{number}"), graph.clone());
        shared.is_only_planned = true;
        shared.plan_depends_on_values = false;
        functions.push(routine::write(&routine, &mut shared).0);
        let core = graph.expand();
        let scalars = core.ids().filter_map(|id| match core[id].op {
            Op::Param(number) => Some(number + 1),
            _ => None,
        });
        routines.push(PlannedRoutine {
            name: routine.name,
            pixel_bytes: pixel_bytes(&core),
            numbers: scalars.fold(core.results.len(), usize::max),
            depends_on_values: shared.plan_depends_on_values,
        });
    }
    let helper = CpuHelper {
        only_isa,
        library: shared.library.into_iter().collect(),
        kernels: vec![],
        routines: functions,
    };
    CpuPlanner { helper, routines }
}

/// For each image parameter, or 0 for a table. Only an input's can change the plan.
fn pixel_bytes(graph: &Core) -> Vec<usize> {
    let mut all = vec![];
    let mut set = |image: usize, bytes: Option<usize>| {
        all.resize(all.len().max(image + 1), 1);
        all[image] = bytes.unwrap_or(all[image]);
    };
    for id in graph.ids() {
        if let Type::Image(ty) = graph[id].ty {
            set(ty.extent.0, None);
        }
        match graph[id].op {
            Op::Load(load) => {
                let bytes = graph.image_type(id).depth.bytes() * load.channels;
                set(load.image, Some(bytes));
            }
            Op::LoadTable(image) => set(image, Some(0)),
            _ => {}
        }
    }
    graph.stores.iter().for_each(|it| set(it.image, None));
    all
}
