//! Generated C, compiled and run on the runtime's library against the interpreter. The harness
//! overlaps images in every allowed way, and sometimes refuses to create a temporary.

mod examples;

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use super::Aipo;
use crate::graph::arbitrary::{self, Random};
use crate::graph::{Arith, Graph, Int, Op};
use crate::simplify::{Passes, simplify};
use crate::target::Target;
use crate::target::cpu::tests::cases::case;
use crate::target::cpu::tests::harness::{compile, execute, package, write_helpers_for};

/// `libfreia.a`, built where the runtime's own tests build it.
pub(crate) static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let test = env::current_exe().unwrap();
    let folder = test.ancestors().nth(3).unwrap().join("tmp/freia-staticlib");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["rustc", "--quiet", "--lib", "--crate-type=staticlib"]);
    cargo.arg("--target-dir").arg(&folder);
    let status = cargo.current_dir(package().join("../runtime")).status();
    assert!(status.unwrap().success());
    folder.join("debug/libfreia.a")
});

pub(crate) fn check_on(target: &dyn Target, graphs: &[Graph], random: &mut Random) {
    let folder = write_helpers_for(target, graphs);
    let runner = package().join("src/target/cpu/tests/runner.c");
    // A graph that is not simplified may have slots that nothing reads.
    let command = "gcc -c -pedantic -Wno-unused-but-set-variable -Wno-unused-variable \
        -fsanitize=address -DON_LIBRARY";
    let object = compile(command, &runner, folder.path());
    let program = folder.path().join("program");
    let mut link = Command::new("gcc");
    link.args([&object, &*LIBRARY]).arg("-o").arg(&program);
    link.args(["-fsanitize=address", "-lpthread", "-ldl", "-lm"]);
    assert!(link.status().unwrap().success());

    let mut cases = Vec::new();
    for (number, graph) in graphs.iter().enumerate() {
        for _ in 0..8 {
            let (width, height) = (1 + random.below(7), 1 + random.below(5));
            let (images, scalars) = arbitrary::arguments(random, width, height);
            cases.push(case(random, number, graph, &images, &scalars));
        }
    }
    execute(&program, None, &["0"], &cases);
}

/// The library takes every step, so billions of them would not do.
pub(crate) fn with_few_steps(graph: &Graph) -> Graph {
    graph.rebuild(|graph, mut node| {
        if let Op::Morph(_) = node.op {
            let most = graph.constant(Int::U32, 7);
            node.args[2] = graph.arith(Arith::And, node.args[2], most);
        }
        graph.keep(node)
    })
}

#[test]
fn random_graphs_run_right_as_written_and_simplified() {
    let mut random = Random::new(1);
    let both = |size: usize| {
        let written = with_few_steps(&arbitrary::graph(&mut random, 1 + size % 30));
        [simplify(&written, &Passes::default()).0, written]
    };
    let graphs: Vec<Graph> = (0..150).flat_map(both).collect();
    check_on(&Aipo, &graphs, &mut random);
}

/// Writes graphs whose loops pass images between their slots in every way.
struct Shuffler<'a> {
    random: &'a mut Random,
    text: String,
    nodes: usize,
}

impl Shuffler<'_> {
    fn node(&mut self, definition: &str, ty: &str) -> usize {
        self.nodes += 1;
        self.text += &format!("%{} = {definition} : {ty}\n", self.nodes);
        self.nodes
    }

    fn block(&mut self, images: &mut Vec<usize>, nesting: usize) {
        for _ in 0..self.random.below(4) {
            let recent = &images[images.len().saturating_sub(3)..];
            let (a, b) = (self.random.pick(recent), self.random.pick(images));
            let definition = match self.random.below(6) {
                0 if nesting < 3 => return self.repeat(images, nesting),
                1 => format!("dilate %{a} 48 2:u32"),
                2 => format!("dilate_to %{b} %{a} 186"),
                3 => format!("add %{a} 7"),
                _ => format!("sub %{a} %{b}"),
            };
            images.push(self.node(&definition, "u8@0"));
        }
    }

    fn repeat(&mut self, images: &mut Vec<usize>, nesting: usize) {
        let (own, slots) = (self.nodes, 2..3 + self.random.below(4));
        let trips = self.random.below(4);
        let count = self.node(&format!("carried {own} 1"), "i32");
        let count = self.node(&format!("+ %{count} 1"), "i32");
        let go = self.node(&format!("< %{count} {trips}"), "u1");
        let mut inside = images.clone();
        for slot in slots.clone() {
            inside.push(self.node(&format!("carried {own} {slot}"), "u8@0"));
        }
        self.block(&mut inside, nesting + 1);
        let [firsts, nexts] = [&*images, &inside].map(|scope| {
            let reach = self.random.pick(&[2, 6, 20]);
            let near = &scope[scope.len().saturating_sub(reach)..];
            let pick = |_| format!("%{} ", self.random.pick(near));
            slots.clone().map(pick).collect::<String>()
        });
        let enter = u8::from(trips > 0);
        let definition = format!("loop {own} {enter}:u1 0 {firsts} %{go} %{count} {nexts}");
        let all = self.node(&definition, "loop");
        images.extend(slots.map(|slot| self.node(&format!("exit {slot} %{all}"), "u8@0")));
    }

    fn graph(mut self) -> Graph {
        let input = |number| self.node(&format!("input {number}"), "u8@0");
        let mut images = [0, 2, 4].map(input).to_vec();
        self.block(&mut images, 0);
        self.repeat(&mut images, 0);
        self.block(&mut images, 0);
        for image in [0, 2, 6].into_iter().skip(self.random.below(3)) {
            let value = self.random.pick(&images[images.len() - 4..]);
            self.text += &format!("store {image} %{value}\n");
        }
        Graph::parse(&self.text)
    }
}

pub(crate) fn shuffled_loops(random: &mut Random) -> Graph {
    let (text, nodes) = (String::new(), 0);
    Shuffler {
        random,
        text,
        nodes,
    }
    .graph()
}

#[test]
fn loops_pass_images_between_their_slots() {
    let mut random = Random::new(2);
    let both = |_| {
        let written = shuffled_loops(&mut random);
        [simplify(&written, &Passes::default()).0, written]
    };
    let graphs: Vec<Graph> = (0..200).flat_map(both).collect();
    check_on(&Aipo, &graphs, &mut random);
}
