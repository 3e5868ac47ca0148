//! Short words for a graph's nodes, in the user's names.

use std::collections::HashMap;

use freia_graph::{Arith, Freia, Graph, Id, Op, Slot, Type, element};
use freia_regions::emit::{Interface, Phrase};

/// Labels are cut to this many characters.
const LONGEST: usize = 44;

/// The letters that tell an operation's image operands apart.
pub const OPERANDS: [&str; 2] = ["a", "b"];

pub struct Labels<'a> {
    graph: &'a Graph,
    names: &'a Interface,
    /// By index: each scalar as an expression.
    scalars: Vec<Phrase>,
}

pub fn shortened(text: String) -> String {
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// Names for the measures, and for the numbers that loops carry.
fn given_names(graph: &Graph) -> HashMap<Id, String> {
    let measures = graph
        .ids()
        .filter(|&id| matches!(graph[id].op, Op::Freia(Freia::Measure(_))));
    let mut names: HashMap<_, _> = measures
        .zip(1..)
        .map(|(id, n)| (id, format!("m{n}")))
        .collect();
    let slots = graph.loop_slots().into_iter().flat_map(|(_, slots)| slots);
    let is_read = |slot: &Slot| slot.carried.or(slot.exit).is_some();
    let numbers = slots.filter(|slot| is_read(slot) && graph[slot.next].ty.scalar().is_some());
    for (slot, number) in numbers.zip(1..) {
        let (inside, name) = match graph[slot.next].op {
            Op::Freia(Freia::Measure(_)) => ("previous ", names[&slot.next].clone()),
            _ => ("", format!("v{number}")),
        };
        names.extend(slot.carried.map(|id| (id, format!("{inside}{name}"))));
        names.extend(slot.exit.map(|id| (id, format!("last {name}"))));
    }
    names
}

impl<'a> Labels<'a> {
    pub fn new(graph: &'a Graph, names: &'a Interface) -> Self {
        let mut labels = Labels {
            graph,
            names,
            scalars: Vec::with_capacity(graph.len()),
        };
        let given = given_names(graph);
        for id in graph.ids() {
            let mut phrase = given
                .get(&id)
                .map_or_else(|| labels.phrase(id), Phrase::simple);
            phrase.text = shortened(phrase.text);
            labels.scalars.push(phrase);
        }
        labels
    }

    fn phrase(&self, id: Id) -> Phrase {
        let (graph, of) = (self.graph, |id: Id| self.scalars[id.index()].clone());
        // A position is one number, with y in its high half.
        let is_position = |id: Id| graph[id].op.describe().name.ends_with("_at");
        match (graph[id].op, graph[id].args.as_slice()) {
            (Op::Param(number), _) => match self.names.scalars[number].clone() {
                name if name.contains(' ') => Phrase::compound(name),
                name => Phrase::simple(name),
            },
            (Op::Convert, &[at]) if is_position(at) => Phrase::simple(of(at).text + ".x"),
            (Op::Arith(Arith::Shr), &[at, _]) if is_position(at) => {
                Phrase::simple(of(at).text + ".y")
            }
            _ => Phrase::of_node(graph, id, self.names.language, &of),
        }
    }

    pub fn scalar(&self, id: Id) -> &str {
        &self.scalars[id.index()].text
    }

    pub fn image(&self, number: usize) -> String {
        shortened(self.names.images[number].clone())
    }

    /// Whether the label of this operation names its operands by letter.
    pub fn has_letters(&self, id: Id) -> bool {
        let node = &self.graph[id];
        let images = node.args.iter().filter(|&&arg| self.is_image(arg));
        images.count() > 1 && !node.op.describe().commutative
    }

    pub fn is_image(&self, id: Id) -> bool {
        self.graph[id].ty.image().is_some()
    }

    pub fn operation(&self, id: Id) -> String {
        let node = &self.graph[id];
        let name = node.op.describe().name;
        let scalar = |at: usize| self.scalar(node.args[at]);
        let element = |at: usize| self.element(node.args[at]);
        shortened(match (node.op, node.ty) {
            (Op::Freia(Freia::Morph(_)), _) if scalar(2) == "1" => format!("{name} {}", element(1)),
            (Op::Freia(Freia::Morph(_)), _) => format!("{name} {} ×{}", element(1), scalar(2)),
            (Op::Freia(Freia::Median), _) => format!("{name} {}", element(1)),
            (Op::Reconstruct(_), _) => format!("{name}(a, b) {}", element(2)),
            (Op::Freia(Freia::Convolve { width, height }), _) => format!("{name} {width}×{height}"),
            (Op::Freia(Freia::Cast), ty) if ty == self.graph[node.args[0]].ty => "copy".to_owned(),
            (Op::Freia(Freia::Cast), Type::Image(image)) => {
                format!("{name} to {}-bit", image.depth.int().bits)
            }
            (Op::Freia(Freia::Measure(_)), _) => format!("{} = {name}", self.scalar(id)),
            (Op::Freia(Freia::Replace), _) => format!("{name}(a, b, {})", scalar(2)),
            (Op::Freia(Freia::Threshold), _) => {
                let range = format!("{name} [{}, {}]", scalar(1), scalar(2));
                match scalar(3) {
                    "0" => range,
                    "1" => format!("{range} binary"),
                    when => format!("{range} binary if {when}"),
                }
            }
            _ if self.has_letters(id) => format!("{name}(a, b)"),
            _ => match node.args.iter().position(|&arg| !self.is_image(arg)) {
                Some(0) if node.args.len() > 1 && !node.op.describe().commutative => {
                    format!("{name} {}, image", scalar(0))
                }
                Some(at) => format!("{name} {}", scalar(at)),
                None => name.to_owned(),
            },
        })
    }

    /// A connexity, or the kernel's rows.
    fn element(&self, id: Id) -> String {
        match self.graph.as_constant(id) {
            None => "(run-time kernel)".to_owned(),
            Some(element::CONNEX_4) => "4c".to_owned(),
            Some(element::CONNEX_6) => "6c".to_owned(),
            Some(element::CONNEX_8) => "8c".to_owned(),
            Some(bits) => {
                let row = |first: u32| (first..first + 3).map(|bit| (bits >> bit & 1).to_string());
                let rows = [0, 3, 6].map(|first| row(first).collect::<String>());
                let grid = if bits & element::HEX == 0 { "" } else { " hex" };
                format!("{}{grid}", rows.join("/"))
            }
        }
    }
}
