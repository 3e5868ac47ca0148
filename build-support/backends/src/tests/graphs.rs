//! Graphs that several targets are tested on.

use freia_graph::arbitrary::Random;
use freia_graph::{Arith, Freia, Graph, Int, Op, filetest};

/// The example of the manual, for which PIPS published its schedules.
pub const GRADIENT: &str = "
    %in = input 0 : i16@0
    %least = min %in : i32
    %volume = vol %in : i32
    %high = dilate %in 511 10:u32 : i16@0
    %low = erode %in 511 10:u32 : i16@0
    %edges = sub %high %low : i16@0
    store 1 %high
    store 2 %edges
    result %least
    result %volume";

pub fn pipelines() -> Vec<Graph> {
    filetest::graphs("filetests/schedules")
}

/// The library takes every step, so billions of them would not do.
pub fn with_few_steps(graph: &Graph) -> Graph {
    graph.rebuild(|graph, mut node| {
        if let Op::Freia(Freia::Morph(_)) = node.op {
            let most = graph.constant(Int::U32, 7);
            node.args[2] = graph.arith(Arith::And, node.args[2], most);
        }
        graph.keep(node)
    })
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

pub fn shuffled_loops(random: &mut Random) -> Graph {
    let (text, nodes) = (String::new(), 0);
    Shuffler {
        random,
        text,
        nodes,
    }
    .graph()
}
