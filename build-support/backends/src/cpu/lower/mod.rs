//! From the core operations of a pass to operations on lanes.

mod divide;
mod linear;
mod map;
mod mask;
mod median;
mod morph;
mod reduce;
mod sum;
mod window;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use self::mask::TwoValued;
pub(super) use self::reduce::{Reduction, reductions};
use super::lanes::{LaneId, LaneOp, LaneType, Lanes, RowSource};
use super::uniform::Uniform;
use super::views::Views;
use crate::control::variable;
use crate::split::{Pass, PlaneLocation};
use freia_graph::range::{Range, Ranges};
use freia_graph::{Core, Depth, Id, Load, Op};

const BYTE: Range = Range::new(0, 255);

pub(super) struct LoweredPass {
    pub lanes: Lanes,
    /// The tables that the lanes refer to by number.
    pub tables: Vec<Id>,
}

/// How a plane or a scalar operand is held.
#[derive(Clone)]
enum Held {
    /// In lanes that hold its range. They may be narrower or wider than its depth.
    Lanes(LaneId),
    TwoValued(TwoValued),
    Uniform(Uniform),
}

struct PassLowering<'a> {
    graph: &'a Core,
    ranges: &'a Ranges,
    /// Those that the pass computes, and does not read.
    nodes: BTreeSet<Id>,
    lanes: Lanes,
    tables: Vec<Id>,
    values: HashMap<Id, Held>,
    /// How many of the pass's nodes and writes use each node.
    uses: BTreeMap<Id, usize>,
    /// For each node that a comparison may be hoisted above, how many operations it then passes.
    hoistable: HashMap<Id, usize>,
}

/// The ranges of the reads in `speculated` are not proved, so the pass checks them. Each is from 0
/// to a power of two less one.
pub(super) fn lower(
    graph: &Core,
    ranges: &Ranges,
    pass: &Pass,
    views: &Views,
    speculated: &[Id],
) -> LoweredPass {
    let mut lowering = PassLowering {
        graph,
        ranges,
        nodes: pass.nodes.iter().copied().collect(),
        lanes: Lanes::default(),
        tables: vec![],
        values: HashMap::new(),
        uses: BTreeMap::new(),
        hoistable: HashMap::new(),
    };
    let operands = pass.nodes.iter().flat_map(|&id| &graph[id].args);
    for &id in operands.chain(pass.writes.iter().map(|(id, _)| id)) {
        *lowering.uses.entry(id).or_default() += 1;
    }
    for &(id, place) in &pass.reads {
        let source = LaneOp::Source(RowSource::View(views.read(place)));
        let read = lowering.lanes.add(source, &[], lowering.depth(id).into());
        lowering.values.insert(id, Held::Lanes(read));
    }
    lowering.check_ranges(speculated);
    let is_plane = |id: &&Id| graph[**id].ty.image().is_some() && graph[**id].op != Op::Interleave;
    for &id in pass.nodes.iter().filter(is_plane) {
        let value = lowering.plane(id, views);
        lowering.values.insert(id, value);
        assert!(LaneType::holding(ranges[id]) <= lowering.lane_type(id));
        lowering.note_hoistable(id);
    }
    for reduction in reductions(graph, pass) {
        lowering.reduce(reduction);
    }
    for &(id, place) in &pass.writes {
        lowering.write(id, views.written(place));
    }
    LoweredPass {
        lanes: lowering.lanes,
        tables: lowering.tables,
    }
}

impl PassLowering<'_> {
    fn depth(&self, id: Id) -> Depth {
        self.graph.image_type(id).depth
    }

    fn is_scalar(&self, id: Id) -> bool {
        self.graph[id].ty.scalar().is_some()
    }

    fn scalar(&self, id: Id) -> Uniform {
        Uniform::new(format!("(int64_t){}", variable(id)), self.ranges[id])
    }

    fn value(&self, id: Id) -> Held {
        let plane = self.values.get(&id).cloned();
        plane.unwrap_or_else(|| Held::Uniform(self.scalar(id)))
    }

    /// The number by which the lanes refer to a table.
    fn table(&mut self, id: Id) -> usize {
        crate::intern(&mut self.tables, id)
    }

    /// The low bits of a value, in lanes of this type.
    fn pixels(&mut self, id: Id, ty: LaneType) -> LaneId {
        match self.value(id) {
            Held::Lanes(node) => self.lanes.convert(node, self.ranges[id], ty),
            Held::TwoValued(plane) => self.materialise(plane, ty),
            Held::Uniform(value) => self.lanes.splat(ty, value),
        }
    }

    /// The lanes that a plane is in, or the narrowest that hold it if it is in none yet.
    fn lane_type(&self, id: Id) -> LaneType {
        match self.value(id) {
            Held::Lanes(node) => self.lanes[node].ty,
            _ => LaneType::holding(self.ranges[id]),
        }
    }

    /// Those lanes, or wider ones if its pixels do not compare rightly in them.
    fn ordered_type(&self, id: Id) -> LaneType {
        self.lane_type(id).max(LaneType::ordering(self.ranges[id]))
    }

    fn plane(&mut self, id: Id, views: &Views) -> Held {
        if let Some(constant) = self.ranges[id].constant() {
            return Held::Uniform(constant.into());
        }
        match self.graph[id].op {
            Op::Load(load) => Held::Lanes(self.channel(load, self.depth(id).into(), views)),
            Op::Map(prim) => self.map(prim, id),
            Op::Lookup => Held::Lanes(self.lookup(id)),
            Op::Window(window) => self.window(window, id),
            op => unreachable!("{op:?} is not computed in a pass"),
        }
    }

    fn channel(&mut self, load: Load, ty: LaneType, views: &Views) -> LaneId {
        let [across, down] = load.subsampled;
        let source = RowSource::Interleaved {
            view: views.read(PlaneLocation::Parameter(load.image)),
            samples: load.channels >> u8::from(across),
            subsampled: down,
        };
        let source = self.lanes.add(LaneOp::Source(source), &[], ty);
        match load.channels {
            1 => source,
            _ => self.lanes.add(LaneOp::Channel(load), &[source], ty),
        }
    }

    fn lookup(&mut self, id: Id) -> LaneId {
        let (index, depth) = (self.graph[id].args[0], self.depth(id));
        if let Some(entries) = self.reciprocals(id) {
            return entries;
        }
        let op = LaneOp::Lookup(self.table(self.graph[id].args[1]), depth);
        // Lanes beyond the end of a row hold anything, so only the index's depth keeps them inside
        // the table.
        let (bounds, ty) = (Range::of(self.depth(index).int()), self.depth(index).into());
        let index = self.pixels(index, ty);
        if ty == LaneType::U8 && depth.bytes() == 1 {
            return self.lanes.add(op, &[index], ty);
        }
        let index = self.lanes.convert(index, bounds, LaneType::I32);
        let entries = self.lanes.add(op, &[index], LaneType::I32);
        let range = self.ranges[id];
        self.lanes.convert(entries, range, LaneType::holding(range))
    }

    fn write(&mut self, id: Id, view: usize) {
        let (node, ty) = (&self.graph[id], self.depth(id).into());
        let planes = match node.op {
            Op::Interleave => &node.args[..],
            _ => &[id],
        };
        let channels = Vec::from_iter(planes.iter().map(|&plane| self.pixels(plane, ty)));
        self.lanes.add(LaneOp::Write(view), &channels, ty);
    }
}
