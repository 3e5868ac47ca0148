//! Generated C, compiled and run on the runtime's library against the interpreter.

use super::Aipo;
use crate::tests::graphs::{shuffled_loops, with_few_steps};
use crate::tests::harness::{check_on_library, emit};
use freia_graph::Graph;
use freia_graph::arbitrary::{self, Random};
use freia_graph::filetest::{self, Transformed};
use freia_graph::simplify::{Passes, simplify};

/// Each expectation is the body of the routine, and its schedule.
#[test]
fn filetests() {
    let mut graphs = Vec::new();
    filetest::run("filetests/aipo", |test| {
        let (graph, _) = simplify(&test.graph, &Passes::default());
        let emitted = emit(&Aipo, std::slice::from_ref(&graph));
        let (_, body) = emitted.code.rsplit_once("(void)result;\n").unwrap();
        let (body, _) = body.split_once("\nstatic bool").unwrap();
        graphs.push(graph.clone());
        Transformed {
            text: format!("{body}{}", emitted.schedules[0].join("\n")),
            graph: Some(graph),
        }
    });
    check_on_library(&Aipo, &graphs, &mut Random::new(0));
}

#[test]
fn random_graphs_run_right_as_written_and_simplified() {
    let mut random = Random::new(1);
    let both = |size: usize| {
        let written = with_few_steps(&arbitrary::graph(&mut random, 1 + size % 30));
        [simplify(&written, &Passes::default()).0, written]
    };
    let graphs: Vec<Graph> = (0..150).flat_map(both).collect();
    check_on_library(&Aipo, &graphs, &mut random);
}

#[test]
fn loops_pass_images_between_their_slots() {
    let mut random = Random::new(2);
    let both = |_| {
        let written = shuffled_loops(&mut random);
        [simplify(&written, &Passes::default()).0, written]
    };
    let graphs: Vec<Graph> = (0..200).flat_map(both).collect();
    check_on_library(&Aipo, &graphs, &mut random);
}
