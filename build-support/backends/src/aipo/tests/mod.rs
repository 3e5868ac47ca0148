//! Generated C, compiled and run on the runtime's library against the interpreter.

mod examples;

use super::Aipo;
use crate::tests::graphs::{shuffled_loops, with_few_steps};
use crate::tests::harness::check_on_library;
use freia_graph::Graph;
use freia_graph::arbitrary::{self, Random};
use freia_graph::simplify::{Passes, simplify};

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
