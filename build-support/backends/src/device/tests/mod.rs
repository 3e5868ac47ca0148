//! Runs a machine's routines on the runtime's simulator, against the interpreter.

pub mod exhaustive;
mod loops;
mod specialisations;

use crate::Target;
use crate::kalray::{mppa::Mppa, sigmac::Sigmac};
use crate::mapping::Mapping;
use crate::settings::TargetSettings;
use crate::spoc::Spoc;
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

/// `DEVICE_GRAPHS` multiplies the number of random graphs.
fn sweep_factor() -> usize {
    std::env::var("DEVICE_GRAPHS").map_or(1, |it| it.parse().unwrap())
}

/// Each accelerator, small enough for the loops of the test images to run more than once.
fn machines() -> [Box<dyn Target>; 4] {
    let settings = options("spoc.depth=4,sigmac.cores=14");
    [
        Spoc::target,
        crate::terapix::target,
        Mppa::target,
        Sigmac::target,
    ]
    .map(|it| it(&settings))
}

/// A simplified graph from a text in which `{a|b}` is either. `$T` and
/// `$U` are one depth at two extents, and `$0` to `$8` the numbers of such images.
fn pick_among(shape: &str, random: &mut Random) -> Graph {
    let mut text = shape.replace(';', "\n");
    while let (Some(open), Some(close)) = (text.find('{'), text.find('}')) {
        let choice = random.pick(&Vec::from_iter(text[open + 1..close].split('|')));
        text = [&text[..open], choice, &text[close + 1..]].concat();
    }
    let depth = random.below(2);
    for image in [0, 2, 4, 6, 8] {
        text = text.replace(&format!("${image}"), &(image + depth).to_string());
    }
    let ty = ["u8", "i16"][depth];
    text = text.replace("$T", &format!("{ty}@0"));
    text = text.replace("$U", &format!("{ty}@8"));
    simplify(&Graph::parse(&text), &Passes::default()).0
}

/// Random graphs, as written and simplified.
pub fn random_graphs(seed: u64, count: usize) -> Vec<Graph> {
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
    (0..count * sweep_factor()).map(graph).collect()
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
