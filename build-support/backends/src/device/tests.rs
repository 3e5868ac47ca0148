//! Runs a machine's routines on the runtime's simulator, against the interpreter.

use crate::Target;
use crate::mapping::Mapping;
use crate::settings::TargetSettings;
use crate::tests::graphs::{shuffled_loops, with_few_steps};
use crate::tests::harness::{check_on_library, emit};
use freia_graph::Graph;
use freia_graph::arbitrary::{self, Random};
use freia_graph::simplify::{Passes, simplify};

/// Settings as `FREIA_SETTINGS` lists them.
pub fn options(list: &str) -> TargetSettings {
    let mut settings = TargetSettings::default();
    settings.set_all(list).unwrap();
    settings
}

/// Random graphs, as written and simplified. `DEVICE_GRAPHS` multiplies their number.
pub fn random_graphs(seed: u64, count: usize) -> Vec<Graph> {
    let factor = std::env::var("DEVICE_GRAPHS").map_or(1, |it| it.parse().unwrap());
    let mut random = Random::new(seed);
    let graph = |number: usize| {
        let written = match number % 5 {
            4 => shuffled_loops(&mut random),
            _ => with_few_steps(&arbitrary::graph(&mut random, 1 + number % 24)),
        };
        match number % 2 {
            0 => simplify(&written, &Passes::default()).0,
            _ => written,
        }
    };
    (0..count * factor).map(graph).collect()
}

/// Each graph, with the parameters of [`arbitrary`], on a few small images that overlap in every way.
pub fn check(target: &dyn Target, graphs: &[Graph]) {
    check_on_library(target, graphs, &mut Random::new(graphs.len() as u64));
}

/// How a graph in text runs.
pub fn mapping(target: &dyn Target, text: &str) -> Mapping {
    let (graph, _) = simplify(&Graph::parse(text), &Passes::default());
    emit(target, &[graph]).mappings.remove(0)
}
