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
use super::scalars::{I16, RangedScalar};
use freia_graph::range::{Range, Ranges};
use freia_graph::{Depth, Freia, Graph, Id, ImageType, Node, Op, Overflow, Point, Store, Type};

const U8: Range = Range::new(0, 255);

/// A graph whose image operations are those that a `Piece` may hold. Those in `host` are left as
/// they were.
#[derive(Clone)]
pub(super) struct LegalGraph {
    pub graph: Graph,
    /// What stays on the host, and why.
    pub host: BTreeMap<Id, String>,
    /// For each node, the number of the library call that it came from. A user's number is never
    /// lower than its operand's.
    pub calls: Vec<usize>,
    /// The type of the image of each store.
    pub stored: Vec<ImageType>,
}

/// An image of the new graph. Unless `exact`, it stands for an 8-bit image and only its low byte is
/// right.
#[derive(Clone, Copy)]
struct LegalImage {
    id: Id,
    exact: bool,
}

fn exact(id: Id) -> LegalImage {
    LegalImage { id, exact: true }
}

/// Lowers one node after another.
struct Legaliser<'a> {
    old: &'a Graph,
    ranges: Ranges,
    machine: &'a dyn Machine,
    graph: Graph,
    values: HashMap<Id, LegalImage>,
    /// The node being lowered.
    at: Id,
    /// For each new node, the number of its library call.
    calls: Vec<usize>,
}

/// The error says why the operation must run on the host.
type Legalised<T> = Result<T, String>;

pub(super) fn legalise(old: &Graph, machine: &dyn Machine) -> LegalGraph {
    let mut legaliser = Legaliser {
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
        legaliser.at = id;
        let value = legaliser.lower().unwrap_or_else(|why| {
            let call = legaliser.on_host();
            host.insert(call, why);
            exact(call)
        });
        legaliser.end_call();
        legaliser.values.insert(id, value);
    }
    let Legaliser {
        mut graph,
        values,
        calls,
        ..
    } = legaliser;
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
    LegalGraph {
        graph,
        host: kept_host,
        calls: kept_calls,
        stored: types.flatten().collect(),
    }
}

impl<'a> Legaliser<'a> {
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

    fn image(&self, at: usize) -> LegalImage {
        self.values[&self.node().args[at]]
    }

    fn range(&self, at: usize) -> Range {
        self.ranges[self.node().args[at]]
    }

    fn scalar(&mut self, at: usize) -> RangedScalar {
        let range = self.range(at);
        match range.constant() {
            Some(value) => RangedScalar::constant(&mut self.graph, value),
            None => RangedScalar {
                id: self.values[&self.node().args[at]].id,
                range,
            },
        }
    }

    fn constant(&mut self, value: i128) -> RangedScalar {
        RangedScalar::constant(&mut self.graph, value)
    }

    /// Adds a device operation. If its result has to be stored between passes, that image has the
    /// depth of the node being lowered, or 16 bits if `wide`.
    fn add(&mut self, op: Op, operands: &[RangedScalar], wide: bool) -> Legalised<Id> {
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

    fn with_scalar(&mut self, point: Point, image: Id, scalar: RangedScalar) -> Legalised<Id> {
        self.add(
            Op::Freia(Freia::Point(point)),
            &[pixels(image), scalar],
            false,
        )
    }

    /// Adds an operation whose result lies in `range`, and saturates that to the node's depth.
    fn saturated(
        &mut self,
        op: Op,
        operands: &[RangedScalar],
        range: Range,
    ) -> Legalised<LegalImage> {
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

    /// Keeps the node for the host, and casts its image operands back to the depths that the
    /// library expects.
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

    fn lower(&mut self) -> Legalised<LegalImage> {
        let node = self.node();
        let value = match node.op {
            Op::Freia(Freia::Cast) => LegalImage {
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
                LegalImage { id, ..image }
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
            // The device binarises to 32767 and not to 255. A minimum with an 8-bit scalar gives
            // the same for both.
            Op::Freia(Freia::Point(Point::Inf)) => {
                self.node().op == Op::Freia(Freia::Threshold) && has_scalar
            }
            op => op.describe().overflow == Overflow::Wraps && user.ty == self.node().ty,
        }
    }
}

/// An image as an operand. The machine is told that it may hold any 16-bit value.
fn pixels(id: Id) -> RangedScalar {
    RangedScalar { id, range: I16 }
}
