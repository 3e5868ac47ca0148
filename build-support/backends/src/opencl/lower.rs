//! Some operations of a graph as the values of one kernel.

use std::collections::BTreeMap;

use super::values::{Kind, Offset, Ref, Source, Value, Values};
use crate::scalar;
use freia_graph::range::{Range, Ranges};
use freia_graph::{Depth, Freia, Graph, Id, Int, Measure, Op, Overflow, Point};

/// Dividends below this are divided as floats, as `small_quotient` does.
const SMALL_DIVIDEND: i128 = 1 << 19;

pub(super) struct Lowered<'a> {
    pub graph: &'a Graph,
    pub ranges: &'a Ranges,
    pub values: Values,
    /// The images that it reads, which are its first frames.
    pub reads: Vec<Id>,
    /// The values of its other frames.
    pub writes: Vec<Ref>,
    pub scalars: Vec<Id>,
    /// Each with the pixels that it measures. Sums come first.
    pub measures: Vec<(Id, Measure, Ref)>,
    /// The weights of its convolutions.
    pub tables: Vec<Vec<i128>>,
    made: BTreeMap<Id, Ref>,
    /// A plane that holds a node, so that later stages need not compute it again.
    kept: BTreeMap<Id, Source>,
}

pub(super) fn is_sum(measure: Measure) -> bool {
    matches!(measure, Measure::Vol | Measure::Sad)
}

/// The number of `item` in `list`, which it joins if it is new.
pub(super) fn enrol<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter()
        .position(|known| *known == item)
        .unwrap_or_else(|| {
            list.push(item);
            list.len() - 1
        })
}

/// A kernel that computes `nodes` from frames, and writes `writes`.
pub(super) fn lower<'a>(
    graph: &'a Graph,
    ranges: &'a Ranges,
    nodes: &[Id],
    writes: &[Id],
) -> Lowered<'a> {
    let mut kernel = Lowered {
        graph,
        ranges,
        values: Values::default(),
        reads: vec![],
        writes: vec![],
        scalars: vec![],
        measures: vec![],
        tables: vec![],
        made: BTreeMap::new(),
        kept: BTreeMap::new(),
    };
    for (at, &id) in nodes.iter().enumerate() {
        if let Op::Freia(Freia::Measure(measure)) = graph[id].op {
            let pixels = kernel.measured(measure, &graph[id].args);
            kernel.measures.push((id, measure, pixels));
            continue;
        }
        let value = kernel.operation(id);
        kernel.made.insert(id, value);
        let mut readers = nodes[at..]
            .iter()
            .filter(|&&user| graph[user].args.first() == Some(&id));
        if let Some(pad) = readers.find_map(|&user| kernel.pad(user)) {
            let plane = kernel.source(id, pad);
            kernel.kept.insert(id, plane);
        }
    }
    kernel
        .measures
        .sort_by_key(|&(_, measure, _)| !is_sum(measure));
    kernel.writes = writes.iter().map(|&id| kernel.pixels(id)).collect();
    kernel
}

impl Lowered<'_> {
    pub fn depth(&self, id: Id) -> Depth {
        self.graph.image_type(id).depth
    }

    /// An image for taps to read, with `pad` around it.
    pub fn source(&mut self, id: Id, pad: i128) -> Source {
        match self.made.get(&id) {
            Some(&value) => self.values.plane(value, Some(pad)),
            None => Source::Frame(enrol(&mut self.reads, id), pad),
        }
    }

    pub fn pixels(&mut self, id: Id) -> Ref {
        let source = match (self.kept.get(&id), self.made.get(&id)) {
            (Some(&plane), _) => plane,
            (None, Some(&value)) => return value,
            (None, None) => self.source(id, 0),
        };
        self.values
            .add(Value::Tap(source, Offset::default()), self.depth(id).into())
    }

    /// As an `int` expression.
    pub fn scalar(&mut self, id: Id) -> String {
        match self.ranges[id].constant() {
            Some(value) => scalar::literal(Int::I32, value),
            None => format!("k{}", enrol(&mut self.scalars, id)),
        }
    }

    /// An image, or a scalar in every lane, wrapped to `kind`.
    fn operand(&mut self, id: Id, kind: Kind) -> Ref {
        if self.graph[id].ty.image().is_some() {
            let pixels = self.pixels(id);
            return self.values.convert(pixels, kind);
        }
        let text = format!("({kind}16)({kind}){}", self.scalar(id));
        self.values.code(kind, &[], text)
    }

    fn measured(&mut self, measure: Measure, args: &[Id]) -> Ref {
        match measure {
            Measure::Sad => self.point(Point::AbsDiff, self.depth(args[0]), [args[0], args[1]]),
            _ => self.pixels(args[0]),
        }
    }

    fn operation(&mut self, id: Id) -> Ref {
        let (node, depth) = (&self.graph[id], self.depth(id));
        let kind = Kind::from(depth);
        match node.op {
            Op::Freia(Freia::Fill) | Op::Freia(Freia::Cast) => self.operand(node.args[0], kind),
            Op::Freia(Freia::Not) => {
                let pixels = self.pixels(node.args[0]);
                self.values.code(kind, &[pixels], format!("~{pixels}"))
            }
            Op::Freia(Freia::Point(point)) => {
                self.point(point, depth, [node.args[0], node.args[1]])
            }
            Op::Freia(Freia::Log2) | Op::Freia(Freia::Threshold) | Op::Freia(Freia::Replace) => {
                let graph = self.graph;
                let images = Vec::from_iter(graph.images(id).map(|image| self.pixels(image)));
                let scalars = graph.scalars(id).map(|scalar| self.scalar(scalar));
                let all = Vec::from_iter(images.iter().map(Ref::to_string).chain(scalars));
                let name = node.op.describe().name;
                self.values
                    .code(kind, &images, format!("{name}_{kind}({})", all.join(", ")))
            }
            _ => self.neighbourhood(id),
        }
    }

    fn point(&mut self, point: Point, depth: Depth, args: [Id; 2]) -> Ref {
        let (kind, row) = (Kind::from(depth), Op::Freia(Freia::Point(point)).describe());
        let fits = args.map(|arg| self.ranges[arg].within(Range::of(depth.int())));
        let by_constant = self.ranges[args[1]]
            .constant()
            .is_some_and(|divisor| divisor > 0);
        let is_narrow = fits == [true; 2] && (point != Point::Div || by_constant);
        if row.overflow == Overflow::Saturates && !is_narrow {
            return self.wide_point(point, kind, args);
        }
        let [a, b] = args.map(|arg| self.operand(arg, kind));
        let text = match point {
            Point::Add | Point::Sub | Point::Mul | Point::AbsDiff => {
                format!("{}_{kind}({a}, {b})", row.name)
            }
            Point::AddSat => format!("add_sat({a}, {b})"),
            Point::SubSat => format!("sub_sat({a}, {b})"),
            Point::Div => format!("{a} / {b}"),
            Point::Inf => format!("min({a}, {b})"),
            Point::Sup => format!("max({a}, {b})"),
            Point::And => format!("{a} & {b}"),
            Point::Or => format!("{a} | {b}"),
            Point::Xor => format!("{a} ^ {b}"),
        };
        self.values.code(kind, &[a, b], text)
    }

    /// A saturating operation in 32 bits.
    fn wide_point(&mut self, point: Point, kind: Kind, args: [Id; 2]) -> Ref {
        let is_large = point == Point::Div && self.ranges[args[0]].magnitude() >= SMALL_DIVIDEND;
        let [a, b] = args.map(|arg| match self.graph[arg].ty.scalar() {
            Some(_) if point != Point::Div => {
                let text = format!("bounded({})", self.scalar(arg));
                self.values.code(Kind::Int, &[], text)
            }
            _ => self.operand(arg, Kind::Int),
        });
        let exact = match point {
            Point::AddSat => format!("{a} + {b}"),
            Point::SubSat => format!("{a} - {b}"),
            Point::AbsDiff => format!("max({a}, {b}) - min({a}, {b})"),
            Point::Inf => format!("min({a}, {b})"),
            Point::Sup => format!("max({a}, {b})"),
            _ if is_large => format!("large_quotient({a}, {b})"),
            _ => format!("small_quotient({a}, {b})"),
        };
        self.values
            .code(kind, &[a, b], format!("saturate_{kind}({exact})"))
    }
}
