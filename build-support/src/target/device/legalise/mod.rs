//! Rewrites a graph in the operations of a machine whose pixels and constants have 16 bits.
//!
//! An 8-bit result that wraps is masked only if some user could see its high bits: neither further
//! wrapping arithmetic nor a transfer to an 8-bit image can. One that saturates is clamped on the
//! sides that its range reaches.

use std::collections::{BTreeMap, HashMap};

use super::Machine;
use super::scalars::{I16, Scalar};
use crate::graph::range::{Range, Ranges};
use crate::graph::{
    Arith, Depth, Graph, Id, ImageType, Int, Node, Op, Overflow, Point, Store, Type,
};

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
        self.add(Op::Point(point), &[pixels(image), scalar], false)
    }

    /// Adds an operation whose result lies in `range`, and saturates that to the node's depth.
    fn saturated(&mut self, op: Op, operands: &[Operand], range: Range) -> Lowered<Value> {
        let narrow = self.is_narrow();
        let (low, high) = (narrow && range.low < 0, narrow && range.high > U8.high);
        let mut id = self.add(op, operands, low || high)?;
        if high {
            let bound = self.constant(U8.high);
            id = self.add(Op::Point(Point::Inf), &[pixels(id), bound], low)?;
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
            (id, ty) => self.graph.add(Op::Cast, &[id], ty, node.origin),
        };
        let args = node.args.iter().map(operand).collect();
        self.graph.keep(Node { args, ..*node })
    }

    fn lower(&mut self) -> Lowered<Value> {
        let node = self.node();
        let value = match node.op {
            Op::Cast => Value {
                exact: self.image(0).exact && (!self.is_narrow() || self.range(0).within(U8)),
                ..self.image(0)
            },
            Op::Fill => {
                let depth = node.ty.image().map_or(Depth::I16, |ty| ty.depth);
                let value = self.scalar(0).wrapped(&mut self.graph, depth.int());
                exact(self.add(Op::Fill, &[value], false)?)
            }
            Op::Not if self.is_narrow() => {
                let (image, ones) = (self.image(0), self.constant(U8.high));
                let id = self.with_scalar(Point::Xor, image.id, ones)?;
                Value { id, ..image }
            }
            Op::Not | Op::Log2 => exact(self.add(node.op, &[pixels(self.image(0).id)], false)?),
            Op::Point(point) => self.point(point)?,
            Op::Threshold => self.threshold()?,
            Op::Replace => self.replace()?,
            Op::Morph(_) => self.morphology()?,
            Op::Convolve { .. } => self.convolution()?,
            Op::Median => return Err("has no median".to_owned()),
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
        let (old, user) = (self.old, &self.old[user]);
        let has_scalar = user.args.iter().any(|&arg| old[arg].ty.scalar().is_some());
        match user.op {
            Op::Loop(_) => true,
            // The device binarises to 32767, and a minimum with a pixel's value cannot tell.
            Op::Point(Point::Inf) => self.node().op == Op::Threshold && has_scalar,
            op => op.describe().overflow == Overflow::Wraps && user.ty == self.node().ty,
        }
    }

    fn point(&mut self, point: Point) -> Lowered<Value> {
        let (op, node) = (Op::Point(point), self.node());
        let scalar_at = (0..2).find(|&at| self.old[node.args[at]].ty.scalar().is_some());
        let wraps = op.describe().overflow == Overflow::Wraps;
        let mut operands = [0, 1].map(|at| pixels(self.image(at).id));
        let mut ranges = [0, 1].map(|at| self.range(at));
        if let Some(at) = scalar_at {
            let (scalar, narrow) = (self.scalar(at), self.is_narrow());
            let (graph, full) = (&mut self.graph, if narrow { U8 } else { I16 });
            operands[at] = match point {
                _ if wraps => scalar.wrapped(graph, Depth::I16.int()),
                Point::Inf | Point::Sup => scalar.clamped(graph, full),
                _ if scalar.fits() => scalar,
                Point::Div if at == 0 && !(narrow && scalar.range.high <= I16.high) => {
                    return Err("has no dividend wider than 16 bits".to_owned());
                }
                // Any scalar beyond these bounds gives the same bytes as they do.
                _ if narrow => scalar.clamped(graph, I16),
                _ => return self.with_wide_scalar(point, at, scalar).map(exact),
            };
            ranges[at] = operands[at].range;
        }
        let range = point.exact_range(Depth::I16, ranges[0], ranges[1]);
        let is_exact = [0, 1].map(|at| self.image(at).exact);
        let is_byte = |at: usize| is_exact[at] && ranges[at].within(U8);
        if scalar_at == Some(0) && op.describe().commutative {
            operands.reverse();
        }
        if !wraps {
            return self.saturated(op, &operands, range);
        }
        Ok(Value {
            id: self.add(op, &operands, false)?,
            exact: !self.is_narrow()
                || is_exact == [true; 2] && range.within(U8)
                || point == Point::And && (is_byte(0) || is_byte(1)),
        })
    }

    /// A saturating 16-bit operation in two steps: with what fits of the scalar, then with the rest.
    fn with_wide_scalar(&mut self, point: Point, at: usize, scalar: Scalar) -> Lowered<Id> {
        let (image, graph) = (self.image(1 - at).id, &mut self.graph);
        if point == Point::Div {
            // Of the wide divisors only 32768 gives anything but 0.
            let (is_wide, is_edge) = (scalar.is_wide(graph), graph.equals(scalar.id, -I16.low));
            let divisor = scalar.unless(graph, is_wide, I16.low);
            let divisor = Scalar {
                range: divisor.range.clamp(I16),
                ..divisor
            };
            let factor = Scalar::constant(graph, 1).unless(graph, is_wide, 0);
            let factor = factor.unless(graph, is_edge, -1);
            let quotient = self.with_scalar(point, image, divisor)?;
            return self.with_scalar(Point::Mul, quotient, factor);
        }
        let whole = scalar.clamped(graph, Range::new(-65536, 65535));
        let part = whole.clamped(graph, I16);
        let (more, less) = (whole.minus(graph, part), part.minus(graph, whole));
        let mut operands = [pixels(image), part];
        let (then, rest) = match point {
            Point::AddSat => (Point::SubSat, less),
            Point::SubSat if at == 1 => (Point::AddSat, less),
            Point::SubSat => {
                operands.reverse();
                (Point::AddSat, more)
            }
            _ => {
                let is_negative = more.below(graph, 0);
                let id = graph.select(is_negative, less.id, more.id);
                let range = more.range.union(less.range);
                (Point::AddSat, Scalar { id, range })
            }
        };
        let rest = rest.clamped(graph, I16);
        let first = self.add(Op::Point(point), &operands, false)?;
        self.with_scalar(then, first, rest)
    }

    fn threshold(&mut self) -> Lowered<Value> {
        let [low, high, binarize] = [1, 2, 3].map(|at| self.scalar(at));
        let graph = &mut self.graph;
        let (above, below) = (low.above(graph, I16.high), high.below(graph, I16.low));
        let is_empty = graph.arith(Arith::Or, above, below);
        let low = low.clamped(graph, I16).unless(graph, is_empty, 1);
        let high = high.clamped(graph, I16).unless(graph, is_empty, 0);
        let operands = [pixels(self.image(0).id), low, high, binarize];
        Ok(Value {
            id: self.add(Op::Threshold, &operands, false)?,
            exact: !self.is_narrow() || binarize.range.high == 0,
        })
    }

    fn replace(&mut self) -> Lowered<Value> {
        let (whole, mask) = (self.scalar(2), self.range(0));
        let key = whole.clamped(&mut self.graph, I16);
        let operands = [pixels(self.image(0).id), pixels(self.image(1).id), key];
        let id = self.add(Op::Replace, &operands, false)?;
        if whole.fits() || !(mask.contains(I16.low) || mask.contains(I16.high)) {
            return Ok(exact(id));
        }
        let is_wide = whole.is_wide(&mut self.graph);
        let kept = self.constant(-1).unless(&mut self.graph, is_wide, 0);
        self.with_scalar(Point::And, id, kept).map(exact)
    }

    fn morphology(&mut self) -> Lowered<Value> {
        let (node, mut image, element) = (self.node(), self.image(0).id, self.scalar(1));
        let one = Scalar {
            id: self.graph.constant(Int::U32, 1),
            range: Range::exactly(1),
        };
        if let Some(why) = self
            .machine
            .refuses(node.op, &[I16, element.range, one.range])
        {
            return Err(why);
        }
        let steps = self.range(2).constant();
        let steps = steps.expect("any other count has become a loop");
        // Where an element meets no pixel, the device gives the limit of 16 bits.
        let range = match node.op {
            _ if self.ranges.has_centre(self.old, node.args[1]) => self.range(0),
            Op::Morph(crate::graph::Morph::Erode) => Range::new(0, I16.high),
            _ => Range::new(I16.low, 0),
        };
        for _ in 1..steps {
            image = self.add(node.op, &[pixels(image), element, one], !range.within(U8))?;
            self.end_call();
        }
        match steps {
            0 => Ok(exact(image)),
            _ => self.saturated(node.op, &[pixels(image), element, one], range),
        }
    }

    fn convolution(&mut self) -> Lowered<Value> {
        let node = self.node();
        let weights = Vec::from_iter((1..node.args.len()).map(|at| self.scalar(at)));
        if !weights.iter().all(|weight| weight.fits()) {
            return Err("has no weights that may be wider than 16 bits".to_owned());
        }
        let is_average = weights.iter().all(|weight| weight.range.low >= 0);
        let operands = [vec![pixels(self.image(0).id)], weights].concat();
        self.saturated(node.op, &operands, if is_average { U8 } else { I16 })
    }
}

/// An image or a scalar, with the range that the machine is told.
type Operand = Scalar;

fn pixels(id: Id) -> Operand {
    Operand { id, range: I16 }
}

#[cfg(test)]
mod tests;
