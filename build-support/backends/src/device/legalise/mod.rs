//! Rewrites a graph in the operations of a machine whose pixels and constants have 16 bits.
//!
//! An 8-bit result that wraps is masked only if some user could see its high bits: neither further
//! wrapping arithmetic nor a transfer to an 8-bit image can. One that saturates is clamped on the
//! sides that its range reaches.

mod operations;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};

use super::Machine;
use super::scalars::{I16, Scalar};
use freia_graph::range::{Range, Ranges};
use freia_graph::{Depth, Freia, Graph, Id, ImageType, Node, Op, Overflow, Point, Store, Type};

const U8: Range = Range::new(0, 255);

/// Image operations are those of a `Piece`, except for the host's, which keep their meaning.
#[derive(Clone)]
pub(super) struct Legal {
    pub graph: Graph,
    /// What stays on the host, and why.
    pub host: BTreeMap<Id, String>,
    /// By node, a number that the nodes of one library call share. It never falls from operand to user.
    pub calls: Vec<usize>,
    /// The type of the image of each store.
    pub stored: Vec<ImageType>,
}

/// An image. Unless it is exact, it stands for an 8-bit one and only its low byte is right.
#[derive(Clone, Copy)]
struct Value {
    id: Id,
    exact: bool,
}

fn exact(id: Id) -> Value {
    Value { id, exact: true }
}

/// Lowers one node after another.
struct Lowering<'a> {
    old: &'a Graph,
    ranges: Ranges,
    machine: &'a dyn Machine,
    graph: Graph,
    values: HashMap<Id, Value>,
    /// The node being lowered.
    at: Id,
    /// The call of each new node.
    calls: Vec<usize>,
}

type Lowered<T> = Result<T, String>;

pub(super) fn legalise(old: &Graph, machine: &dyn Machine) -> Legal {
    let mut lowering = Lowering {
        old,
        ranges: Ranges::of(old),
        machine,
        graph: Graph::default(),
        values: HashMap::new(),
        at: Id::new(0),
        calls: vec![],
    };
    let mut host = HashMap::new();
    for id in old.ids() {
        lowering.at = id;
        let value = lowering.lower().unwrap_or_else(|why| {
            let call = lowering.on_host();
            host.insert(call, why);
            exact(call)
        });
        lowering.end_call();
        lowering.values.insert(id, value);
    }
    let Lowering {
        mut graph,
        values,
        calls,
        ..
    } = lowering;
    let store = |store: &Store| Store {
        value: values[&store.value].id,
        ..*store
    };
    graph.stores = old.stores.iter().map(store).collect();
    graph.results = old.results.iter().map(|id| values[id].id).collect();

    let mut needed = graph.needed_by(graph.roots()).into_iter();
    let (mut kept_host, mut kept_calls) = (BTreeMap::new(), Vec::new());
    let graph = graph.rebuild(|graph, node| {
        let (before, id) = (
            needed.next().expect("the order is the same"),
            graph.keep(node),
        );
        kept_host.extend(host.remove(&before).map(|why| (id, why)));
        kept_calls.resize(graph.len(), calls[before.index()]);
        id
    });
    let types = old.stores.iter().map(|store| old[store.value].ty.image());
    Legal {
        graph,
        host: kept_host,
        calls: kept_calls,
        stored: types.flatten().collect(),
    }
}

impl<'a> Lowering<'a> {
    fn node(&self) -> &'a Node {
        &self.old[self.at]
    }

    fn end_call(&mut self) {
        let number = self.calls.last().map_or(0, |last| last + 1);
        self.calls.resize(self.graph.len(), number);
    }

    fn is_narrow(&self) -> bool {
        self.node()
            .ty
            .image()
            .is_some_and(|ty| ty.depth == Depth::U8)
    }

    fn image(&self, at: usize) -> Value {
        self.values[&self.node().args[at]]
    }

    fn range(&self, at: usize) -> Range {
        self.ranges[self.node().args[at]]
    }

    fn scalar(&mut self, at: usize) -> Scalar {
        let range = self.range(at);
        match range.constant() {
            Some(value) => Scalar::constant(&mut self.graph, value),
            None => Scalar {
                id: self.values[&self.node().args[at]].id,
                range,
            },
        }
    }

    fn constant(&mut self, value: i128) -> Scalar {
        Scalar::constant(&mut self.graph, value)
    }

    /// Adds a device operation. Its value waits between passes in an image of the depth of the node
    /// being lowered, unless it is `wide`.
    fn add(&mut self, op: Op, operands: &[Operand], wide: bool) -> Lowered<Id> {
        let ranges = Vec::from_iter(operands.iter().map(|operand| operand.range));
        if let Some(why) = self.machine.refuses(op, &ranges) {
            return Err(why);
        }
        let mut ty = self.node().ty;
        if let (Type::Image(ty), true) = (&mut ty, wide) {
            ty.depth = Depth::I16;
        }
        let args = Vec::from_iter(operands.iter().map(|operand| operand.id));
        Ok(self.graph.add(op, &args, ty, self.node().origin))
    }

    fn with_scalar(&mut self, point: Point, image: Id, scalar: Scalar) -> Lowered<Id> {
        self.add(
            Op::Freia(Freia::Point(point)),
            &[pixels(image), scalar],
            false,
        )
    }

    /// Adds an operation whose result lies in `range`, and saturates that to the node's depth.
    fn saturated(&mut self, op: Op, operands: &[Operand], range: Range) -> Lowered<Value> {
        let narrow = self.is_narrow();
        let (low, high) = (narrow && range.low < 0, narrow && range.high > U8.high);
        let mut id = self.add(op, operands, low || high)?;
        if high {
            let bound = self.constant(U8.high);
            id = self.add(
                Op::Freia(Freia::Point(Point::Inf)),
                &[pixels(id), bound],
                low,
            )?;
        }
        if low {
            let bound = self.constant(0);
            id = self.with_scalar(Point::Sup, id, bound)?;
        }
        Ok(exact(id))
    }

    /// The node as it is, with each image operand in the depth that the library expects.
    fn on_host(&mut self) -> Id {
        let node = self.node();
        let operand = |arg: &Id| match (self.values[arg].id, self.old[*arg].ty) {
            (id, ty) if self.graph[id].ty == ty => id,
            (id, ty) => self
                .graph
                .add(Op::Freia(Freia::Cast), &[id], ty, node.origin),
        };
        let args = node.args.iter().map(operand).collect();
        self.graph.keep(Node { args, ..*node })
    }

    fn lower(&mut self) -> Lowered<Value> {
        let node = self.node();
        let value = match node.op {
            Op::Freia(Freia::Cast) => Value {
                exact: self.image(0).exact && (!self.is_narrow() || self.range(0).within(U8)),
                ..self.image(0)
            },
            Op::Freia(Freia::Fill) => {
                let depth = node.ty.image().map_or(Depth::I16, |ty| ty.depth);
                let value = self.scalar(0).wrapped(&mut self.graph, depth.int());
                exact(self.add(Op::Freia(Freia::Fill), &[value], false)?)
            }
            Op::Freia(Freia::Not) if self.is_narrow() => {
                let (image, ones) = (self.image(0), self.constant(U8.high));
                let id = self.with_scalar(Point::Xor, image.id, ones)?;
                Value { id, ..image }
            }
            Op::Freia(Freia::Not) | Op::Freia(Freia::Log2) => {
                exact(self.add(node.op, &[pixels(self.image(0).id)], false)?)
            }
            Op::Freia(Freia::Point(point)) => self.point(point)?,
            Op::Freia(Freia::Threshold) => self.threshold()?,
            Op::Freia(Freia::Replace) => self.replace()?,
            Op::Freia(Freia::Morph(_)) => self.morphology()?,
            Op::Freia(Freia::Convolve { .. }) => self.convolution()?,
            Op::Freia(Freia::Median) => return Err("has no median".to_owned()),
            Op::Call(_) => return Err("has no such instruction".to_owned()),
            Op::Reconstruct(_) => return Err("lacks the steps of this reconstruction".to_owned()),
            _ => {
                let args = node.args.iter().map(|arg| self.values[arg].id).collect();
                exact(self.graph.keep(Node { args, ..*node }))
            }
        };
        if value.exact || self.old.users(self.at).all(|it| self.hides_high_byte(it)) {
            return Ok(value);
        }
        let mask = self.constant(U8.high);
        self.with_scalar(Point::And, value.id, mask).map(exact)
    }

    /// Whether `user` gives the same result whatever the high byte of the node being lowered.
    fn hides_high_byte(&self, user: Id) -> bool {
        let (has_scalar, user) = (self.old.scalars(user).next().is_some(), &self.old[user]);

        match user.op {
            Op::Loop(_) => true,
            // The device binarises to 32767, and a minimum with a pixel's value cannot tell.
            Op::Freia(Freia::Point(Point::Inf)) => {
                self.node().op == Op::Freia(Freia::Threshold) && has_scalar
            }
            op => op.describe().overflow == Overflow::Wraps && user.ty == self.node().ty,
        }
    }
}

/// An image or a scalar, with the range that the machine is told.
type Operand = Scalar;

fn pixels(id: Id) -> Operand {
    Operand { id, range: I16 }
}
