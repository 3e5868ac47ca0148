//! Some operations of a graph as the values of one kernel.

use std::collections::BTreeMap;

use super::channels::ParameterLayout;
use super::reduce::KernelReduction;
use super::values::{ClType, KernelValue, KernelValues, TapOffset, TapSource, ValueId};
use crate::intern;
use freia_graph::range::Ranges;
use freia_graph::{Border, Depth, Graph, Id, Op, Type};

/// What a frame that a kernel reads holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum KernelInput {
    Plane(Id),
    /// An interleaved or subsampled image.
    Parameter(ParameterLayout),
    /// A table, and how many of its entries may be read.
    Table(Id, usize),
}

impl KernelInput {
    pub fn depth(self, graph: &Graph) -> Depth {
        match self {
            KernelInput::Plane(id) => graph.image_type(id).depth,
            KernelInput::Parameter(layout) => layout.ty.depth,
            KernelInput::Table(id, _) => match graph[id].ty {
                Type::Table(depth) => depth,
                ty => unreachable!("{ty} is no table"),
            },
        }
    }
}

pub(super) struct LoweredKernel<'a> {
    pub graph: &'a Graph,
    pub ranges: &'a Ranges,
    pub values: KernelValues,
    /// Its first frames.
    pub reads: Vec<KernelInput>,
    /// What its other frames get for 16 pixels: a vector for each channel.
    pub writes: Vec<Vec<ValueId>>,
    pub scalars: Vec<Id>,
    /// Sums come first.
    pub reductions: Vec<KernelReduction>,
    /// The weights of each of its means.
    pub means: Vec<Vec<i128>>,
    /// How many pairs of its values are exchanges of a sorting network.
    pub exchanges: usize,
    made: BTreeMap<Id, ValueId>,
    /// A plane that holds a node, so that later stages need not compute it again.
    kept: BTreeMap<Id, TapSource>,
}

/// A kernel that computes `nodes` from frames, and writes `writes`.
pub(super) fn lower<'a>(
    graph: &'a Graph,
    ranges: &'a Ranges,
    nodes: &[Id],
    writes: &[Id],
) -> LoweredKernel<'a> {
    let mut kernel = LoweredKernel {
        graph,
        ranges,
        values: KernelValues::default(),
        reads: vec![],
        writes: vec![],
        scalars: vec![],
        reductions: vec![],
        means: vec![],
        exchanges: 0,
        made: BTreeMap::new(),
        kept: BTreeMap::new(),
    };
    for (at, &id) in nodes.iter().enumerate() {
        let value = match graph[id].op {
            // These are lowered where they are read or written.
            Op::Load(_) | Op::Interleave => continue,
            Op::Reduce(reduce) => {
                let reduction = kernel.reduction(id, reduce);
                kernel.reductions.push(reduction);
                continue;
            }
            Op::Map(prim) => kernel.map(prim, id),
            Op::Lookup => kernel.lookup(id),
            Op::Window(window) => kernel.window(id, window),
            op => unreachable!("{op:?} is not part of a pass"),
        };
        kernel.made.insert(id, value);
        let mut readers = nodes[at..]
            .iter()
            .filter(|&&user| graph[user].args.first() == Some(&id));
        if let Some(border) = readers.find_map(|&user| kernel.operand_border(user)) {
            let plane = kernel.source(id, border);
            kernel.kept.insert(id, plane);
        }
    }
    kernel.reductions.sort_by_key(|it| !it.is_sum());
    let vectors = |&id: &Id| match graph[id].op {
        Op::Interleave => kernel.interleave(&graph[id].args),
        _ => vec![kernel.pixels(id)],
    };
    kernel.writes = writes.iter().map(vectors).collect();
    kernel
}

impl LoweredKernel<'_> {
    pub fn depth(&self, id: Id) -> Depth {
        self.graph.image_type(id).depth
    }

    /// The value of a plane, unless it is in a frame. Each kernel takes a channel from its image anew.
    fn computed(&mut self, id: Id) -> Option<ValueId> {
        match self.graph[id].op {
            Op::Load(load) if !load.is_whole() => Some(self.channel(id, load)),
            _ => self.made.get(&id).copied(),
        }
    }

    /// A plane for taps to read, with a border that skips nothing.
    pub fn source(&mut self, id: Id, border: Border) -> TapSource {
        match self.computed(id) {
            Some(value) => self.values.plane(value, Some(border)),
            None => TapSource::Frame(intern(&mut self.reads, KernelInput::Plane(id)), border),
        }
    }

    pub fn pixels(&mut self, id: Id) -> ValueId {
        let source = match (self.kept.get(&id).copied(), self.computed(id)) {
            (Some(plane), _) => plane,
            (None, Some(value)) => return value,
            (None, None) => self.source(id, Border::Constant(0)),
        };
        self.values.add(
            KernelValue::Tap(source, TapOffset::default()),
            self.depth(id).into(),
        )
    }

    /// As an `int` expression. A float is its bits.
    pub fn scalar(&mut self, id: Id) -> String {
        match self.ranges[id].constant() {
            Some(value) => ClType::literal(value as i32),
            None => format!("k{}", intern(&mut self.scalars, id)),
        }
    }
}
