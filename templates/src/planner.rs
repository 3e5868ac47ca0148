//! The two C files that find how much scratch memory the `cpu` target's routines need.

use std::collections::BTreeSet;

use minijinja::context;

use crate::render::render;
use crate::{CpuHelper, OVERLAP};

/// What it takes to call a routine.
#[derive(Debug)]
pub struct PlannedRoutine {
    /// Its C function.
    pub name: String,
    /// For each image, or 0 for a table.
    pub pixel_bytes: Vec<usize>,
    /// It has no more scalars than this, nor results.
    pub numbers: usize,
    /// Whether its plan depends on values that are known only at run time.
    pub depends_on_values: bool,
}

/// Routines that are only planned.
#[derive(Debug)]
pub struct CpuPlanner {
    /// Their functions, without kernels.
    pub helper: CpuHelper,
    /// In the order in which their bytes are printed.
    pub routines: Vec<PlannedRoutine>,
}

impl CpuPlanner {
    /// C for the machine that will run the routines. Its assembly is for [`Self::render`].
    pub fn probe(&self) -> String {
        let driver = self.helper.driver();
        let sized = driver.iter().flat_map(|it| it.split("FR_SIZE(").skip(1));
        let types = BTreeSet::from_iter(sized.filter_map(|it| Some(it.split_once(')')?.0)));
        let types = Vec::from_iter(
            types
                .into_iter()
                .filter(|&it| it != "type")
                .map(str::to_owned),
        );
        let helper = CpuHelper {
            routines: vec![],
            ..self.helper.clone()
        };
        let values = context! { overlap => OVERLAP, helper => helper.render(), types };
        render(include_str!("../c/cpu/probe.c.j2"), values) + "\n"
    }

    /// A program for this machine.
    pub fn render(&self, assembly: &str) -> String {
        let facts = assembly.split("\"freia-fact ").skip(1);
        // Some assemblers put a sign before a number.
        let facts = facts.filter_map(|it| it.split_once('"')?.0.split_once(' '));
        let facts = Vec::from_iter(facts.map(|(name, it)| (name, it.trim_matches(['$', '#']))));
        let lanes = facts.iter().filter(|it| it.0.ends_with("_lanes"));
        let routines = self.routines.iter().map(|it| {
            context! {
                name => it.name.clone(),
                images => it.pixel_bytes.len(),
                pixel_bytes => it.pixel_bytes.clone(),
                numbers => it.numbers,
                depends_on_values => it.depends_on_values,
            }
        });
        let values = context! {
            facts => Vec::from_iter(facts.iter().map(|&(name, value)| vec![name.to_owned(), value.to_owned()])),
            lanes => Vec::from_iter(lanes.map(|it| it.1.to_owned())),
            overlap => OVERLAP,
            driver => self.helper.driver(),
            functions => self.helper.routines.clone(),
            routines => Vec::from_iter(routines),
        };
        render(include_str!("../c/cpu/planner.c.j2"), values) + "\n"
    }
}
