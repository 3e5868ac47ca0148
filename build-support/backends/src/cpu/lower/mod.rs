//! From the image operations of a pass to operations on lanes.

mod convolve;
mod divide;
mod mask;
mod morph;
mod point;

use std::collections::{BTreeMap, HashMap};

use self::mask::Mask;
use super::lanes::{Fold, Kind, Lane, Lanes, Prim, Ref, Rim, Source, Stage};
use super::uniform::Uniform;
use super::views::Views;
use crate::control::variable;
use crate::split::Pass;
use freia_graph::range::{Range, Ranges};
use freia_graph::{Depth, Freia, Graph, Id, Measure, Op, Point};

const BYTE: Range = Range::new(0, 255);

/// How an image or a scalar operand is held.
#[derive(Clone)]
enum Value {
    /// In lanes that hold its range, which may be narrower than its depth.
    Grey(Ref),
    Mask(Mask),
    Uniform(Uniform),
}

struct Lowering<'a> {
    graph: &'a Graph,
    ranges: &'a Ranges,
    lanes: Lanes,
    values: HashMap<Id, Value>,
    /// How many of the pass's nodes and writes use each node.
    uses: BTreeMap<Id, usize>,
    /// For nodes that a threshold may move in front of, how many operations it then passes.
    passable: HashMap<Id, usize>,
}

/// The measures of a pass, in the order of their totals.
pub(super) fn measures(graph: &Graph, pass: &Pass) -> Vec<(Id, Measure)> {
    let measure = |&id: &Id| match graph[id].op {
        Op::Freia(Freia::Measure(measure)) => Some((id, measure)),
        _ => None,
    };
    pass.nodes.iter().filter_map(measure).collect()
}

/// The ranges of the reads in `doubted` are assumptions, which the pass checks. Each is from 0 to
/// a power of two less one.
pub(super) fn lower(
    graph: &Graph,
    ranges: &Ranges,
    pass: &Pass,
    views: &Views,
    doubted: &[Id],
) -> Lanes {
    let mut lowering = Lowering {
        graph,
        ranges,
        lanes: Lanes::default(),
        values: HashMap::new(),
        uses: BTreeMap::new(),
        passable: HashMap::new(),
    };
    let operands = pass.nodes.iter().flat_map(|&id| &graph[id].args);
    for &id in operands.chain(pass.writes.iter().map(|(id, _)| id)) {
        *lowering.uses.entry(id).or_default() += 1;
    }
    for &(id, place) in &pass.reads {
        let source = Lane::Source(Source::View(views.read(place)));
        let read = lowering.lanes.add(source, &[], lowering.depth(id).into());
        lowering.values.insert(id, Value::Grey(read));
    }
    lowering.check(doubted);
    for &id in pass
        .nodes
        .iter()
        .filter(|&&id| graph[id].ty.image().is_some())
    {
        let value = lowering.image(id);
        lowering.values.insert(id, value);
        assert!(ranges[id].within(lowering.kind(id).range()));
        lowering.note_passable(id);
    }
    for (total, (id, measure)) in measures(graph, pass).into_iter().enumerate() {
        lowering.measure(measure, &graph[id].args, total);
    }
    for &(id, place) in &pass.writes {
        let kind = lowering.depth(id).into();
        let pixels = lowering.pixels(id, kind);
        lowering
            .lanes
            .add(Lane::Write(views.written(place)), &[pixels], kind);
    }
    lowering.lanes
}

impl Lowering<'_> {
    fn depth(&self, id: Id) -> Depth {
        self.graph.image_type(id).depth
    }

    fn scalar(&self, id: Id) -> Uniform {
        Uniform::new(format!("(int64_t){}", variable(id)), self.ranges[id])
    }

    fn value(&self, id: Id) -> Value {
        let image = self.values.get(&id).cloned();
        image.unwrap_or_else(|| Value::Uniform(self.scalar(id)))
    }

    /// A value in lanes of a kind that holds it.
    fn pixels(&mut self, id: Id, kind: Kind) -> Ref {
        match self.value(id) {
            Value::Grey(node) => self.lanes.resize(node, kind),
            Value::Mask(mask) => self.expand(mask, kind),
            Value::Uniform(value) => self.lanes.splat(kind, value),
        }
    }

    /// The lanes that an image is in, or the narrowest that hold it if it is in none yet.
    fn kind(&self, id: Id) -> Kind {
        match self.value(id) {
            Value::Grey(node) => self.lanes[node].kind,
            _ => self.narrowest(id),
        }
    }

    fn narrowest(&self, id: Id) -> Kind {
        if self.ranges[id].within(BYTE) {
            Kind::U8
        } else {
            Kind::I16
        }
    }

    fn image(&mut self, id: Id) -> Value {
        let (node, depth) = (&self.graph[id], self.depth(id));
        if let Some(constant) = self.ranges[id].constant() {
            return Value::Uniform(constant.into());
        }
        if let Some(mask) = self.on_masks(id) {
            return mask;
        }
        let args = &node.args[..];
        Value::Grey(match node.op {
            Op::Freia(Freia::Fill) => self.pixels(args[0], depth.into()),
            Op::Freia(Freia::Cast) if depth == Depth::I16 || self.ranges[args[0]].within(BYTE) => {
                let kind = self.kind(args[0]).min(depth.into());
                self.pixels(args[0], kind)
            }
            Op::Freia(Freia::Cast) => {
                let wide = self.pixels(args[0], Kind::I16);
                self.low_bytes(wide)
            }
            Op::Freia(Freia::Not) => {
                let pixels = self.pixels(args[0], depth.into());
                self.lanes.with(Prim::Xor, pixels, -1)
            }
            Op::Freia(Freia::Log2) => self.log2(args[0]),
            Op::Freia(Freia::Point(point)) => self.point(point, depth, args[0], args[1]),
            Op::Freia(Freia::Threshold) => return self.threshold(depth, args),
            Op::Freia(Freia::Replace) => return self.replace(args[0], args[1], args[2]),
            Op::Freia(Freia::Morph(morph)) => return self.morph(morph, args),
            Op::Freia(Freia::Median) => {
                let (kind, element) = (self.narrowest(args[0]), self.scalar(args[1]));
                let pixels = self.pixels(args[0], kind);
                self.lanes
                    .add(Lane::Stage(Stage::Median, vec![element]), &[pixels], kind)
            }
            Op::Freia(Freia::Convolve { width, height }) => self.convolve(id, width, height),
            op => unreachable!("{op:?} is not computed in a pass"),
        })
    }

    fn low_bytes(&mut self, wide: Ref) -> Ref {
        let low = self.lanes.with(Prim::And, wide, 255);
        self.lanes.resize(low, Kind::U8)
    }

    /// Gathers the bits that no pixel of these images may have. The driver watches one such total.
    fn check(&mut self, doubted: &[Id]) {
        let mut strays = None;
        for &id in doubted {
            let pixels = self.pixels(id, Kind::I16);
            let own = self.lanes.with(Prim::And, pixels, !self.ranges[id].high);
            strays = Some(strays.map_or(own, |others| self.lanes.apply(Prim::Or, others, own)));
        }
        if let Some(strays) = strays {
            self.total(Fold::Doubt, 0, strays);
        }
    }

    /// Adds the pixels that count to the total of this number.
    fn total(&mut self, fold: Fold, number: usize, pixels: Ref) {
        let kind = self.lanes[pixels].kind;
        let (prim, valid) = self.lanes.valid(fold, kind);
        let masked = self.lanes.apply(prim, pixels, valid);
        let counted = self
            .lanes
            .add(Lane::Rim(Rim::Uncounted), &[masked, pixels], kind);
        self.lanes.add(Lane::Total(fold, number), &[counted], kind);
    }

    fn measure(&mut self, measure: Measure, args: &[Id], total: usize) {
        let pixels = match measure {
            Measure::Sad => self.point(Point::AbsDiff, self.depth(args[0]), args[0], args[1]),
            _ => self.pixels(args[0], self.kind(args[0])),
        };
        let fold = match measure {
            Measure::Vol | Measure::Sad => Fold::Sum,
            Measure::Min | Measure::MinAt => Fold::Least,
            Measure::Max | Measure::MaxAt => Fold::Greatest,
        };
        if matches!(measure, Measure::MinAt | Measure::MaxAt) {
            let (locate, kind) = (Stage::Locate(fold, total), self.lanes[pixels].kind);
            let args = [pixels, self.lanes.valid(fold, kind).1];
            self.lanes.add(Lane::Stage(locate, vec![]), &args, kind);
        } else {
            self.total(fold, total, pixels);
        }
    }
}
