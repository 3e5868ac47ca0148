//! Builds core nodes, for the libraries whose images are interleaved planes.

use super::Evaluator;
use crate::library::Format;
use freia_graph::{
    Arith, Border, Combine, Depth, Extent, Graph, Id, ImageType, Int, Op, Prim, Reduce, Taps, Type,
    Window,
};

/// A table of weights, its width and height, and its anchor.
pub type Grid = [Id; 5];

/// The planes of an image as a value.
pub(super) fn planes_of(graph: &Graph, image: Id) -> Vec<Id> {
    match graph[image].op {
        Op::Interleave => graph[image].args.clone(),
        _ => vec![image],
    }
}

/// The value of an image that has these planes.
pub(super) fn interleaved(graph: &mut Graph, planes: &[Id]) -> Id {
    match *planes {
        [only] => only,
        _ => graph.add(Op::Interleave, planes, graph[planes[0]].ty, None),
    }
}

pub(super) fn format_of(graph: &Graph, image: Id) -> Format {
    Format {
        channels: planes_of(graph, image).len(),
        depth: graph.image_type(image).depth,
    }
}

/// Adds planes of one size.
pub struct PlaneBuilder<'e, 'a> {
    pub(super) evaluator: &'e mut Evaluator<'a>,
    /// The number of an image of that size.
    pub(super) image: usize,
}

impl PlaneBuilder<'_, '_> {
    pub fn graph(&mut self) -> &mut Graph {
        &mut self.evaluator.path.graph
    }

    pub fn depth(&self, plane: Id) -> Depth {
        self.evaluator.path.graph.image_type(plane).depth
    }

    /// The width and the height, as `u32`s.
    pub fn size(&self) -> [Id; 2] {
        let [_, width, height] = self.evaluator.images[self.image].shape;
        [width, height]
    }

    /// The number of pixels, as a `u64`.
    pub fn area(&mut self) -> Id {
        let [width, height] = self.size().map(|it| self.graph().convert(Int::U64, it));
        self.graph().arith(Arith::Mul, width, height)
    }

    pub fn int(&mut self, value: i128) -> Id {
        self.graph().constant(Int::I32, value)
    }

    pub fn single(&mut self, value: f32) -> Id {
        self.graph().constant(Int::U32, value.to_bits().into())
    }

    pub fn plane(&mut self, depth: Depth, op: Op, operands: &[Id]) -> Id {
        let (extent, origin) = (Extent(self.image), Some(self.evaluator.path.at));
        let ty = Type::Image(ImageType { depth, extent });
        self.graph().add(op, operands, ty, origin)
    }

    /// A primitive on planes of one depth.
    pub fn map(&mut self, prim: Prim, operands: &[Id]) -> Id {
        let depth = match prim {
            Prim::Gt | Prim::Eq | Prim::InRange => Some(Depth::Bool),
            _ => self.graph().operand_depth(prim, operands),
        };
        self.plane(depth.expect("one is a plane"), Op::Map(prim), operands)
    }

    /// A primitive on a plane of integers and a constant.
    pub fn with(&mut self, prim: Prim, plane: Id, constant: i128) -> Id {
        let constant = self.int(constant);
        self.map(prim, &[plane, constant])
    }

    pub fn select(&mut self, depth: Depth, condition: Id, yes: Id, no: Id) -> Id {
        self.plane(depth, Op::Map(Prim::Select), &[condition, yes, no])
    }

    /// A plane of a scalar. A plane is returned as it is.
    pub fn filled(&mut self, value: Id, depth: Depth) -> Id {
        match self.graph()[value].ty {
            Type::Scalar(_) => self.plane(depth, Op::Map(Prim::Fill), &[value]),
            _ => value,
        }
    }

    /// The low bits, or the nearest floats.
    pub fn converted(&mut self, plane: Id, depth: Depth) -> Id {
        let node = self.graph()[plane].clone();
        let are_scalars = |graph: &Graph| {
            node.args[1..]
                .iter()
                .all(|&it| graph[it].ty.scalar().is_some())
        };
        match (node.op, self.depth(plane)) {
            (_, own) if own == depth => plane,
            // Masks stay masks, which a back end can keep as bits.
            (Op::Map(Prim::Select), Depth::I32)
                if depth != Depth::F32 && are_scalars(self.graph()) =>
            {
                self.plane(depth, node.op, &node.args)
            }
            (Op::Map(Prim::Convert), Depth::I32) => self.converted(node.args[0], depth),
            _ => self.narrowed(Prim::Convert, plane, depth),
        }
    }

    /// A primitive that changes the depth.
    pub fn narrowed(&mut self, prim: Prim, plane: Id, depth: Depth) -> Id {
        self.plane(depth, Op::Map(prim), &[plane])
    }

    /// `round() as` an unsigned type. With the float just below a half, no sum is rounded up too far.
    pub fn rounded_half_up(&mut self, plane: Id, depth: Depth) -> Id {
        let half = self.single(0.5f32.next_down());
        let raised = self.map(Prim::Add, &[plane, half]);
        self.narrowed(Prim::Truncate, raised, depth)
    }

    pub fn is_non_zero(&mut self, plane: Id) -> Id {
        let graph = self.graph();
        if let (Op::Map(Prim::Select), &[condition, yes, no]) =
            (graph[plane].op, &graph[plane].args[..])
            && [yes, no].map(|it| graph.as_constant(it)) == [Some(255), Some(0)]
        {
            return condition;
        }
        self.with(Prim::Gt, plane, 0)
    }

    pub fn reduce(&mut self, reduce: Reduce, plane: Id, ty: Int) -> Id {
        let origin = Some(self.evaluator.path.at);
        (self.graph()).add(Op::Reduce(reduce), &[plane], Type::Scalar(ty), origin)
    }

    pub fn table(&mut self, depth: Depth, entries: &[Id]) -> Id {
        (self.graph()).add(Op::Table, entries, Type::Table(depth), None)
    }

    pub fn constant_table(&mut self, depth: Depth, entries: impl Iterator<Item = i128>) -> Id {
        let entries = Vec::from_iter(entries.map(|it| self.int(it)));
        self.table(depth, &entries)
    }

    /// A grid that reaches so far across and down from its centre.
    pub fn centred_grid(&mut self, table: Id, radii: [Id; 2]) -> Grid {
        let [width, height] = radii.map(|radius| {
            let (both, one) = (self.graph().arith(Arith::Add, radius, radius), self.int(1));
            self.graph().arith(Arith::Add, both, one)
        });
        [table, width, height, radii[0], radii[1]]
    }

    pub fn window(
        &mut self,
        plane: Id,
        combine: Combine,
        grid: Grid,
        border: Border,
        to: Depth,
    ) -> Id {
        let taps = Taps::Grid;
        let op = Op::Window(Window {
            combine,
            taps,
            border,
        });
        self.plane(to, op, &[&[plane], &grid[..]].concat())
    }

    /// An `i32` scalar, moved into a range. A back end then knows that range.
    pub(super) fn clamped(&mut self, value: Id, low: i128, high: i128) -> Id {
        let [low, high] = [low, high].map(|it| self.int(it));
        let graph = self.graph();
        let is_below = graph.arith(Arith::Lt, value, low);
        let raised = graph.select(is_below, low, value);
        let is_above = graph.arith(Arith::Lt, high, raised);
        graph.select(is_above, high, raised)
    }
}

/// Whether an integer of any type lies in a range.
pub(super) fn is_within(graph: &mut Graph, value: Id, low: i128, high: i128) -> Id {
    let (ty, mut is_inside) = (graph.int(value), graph.truth(true));
    let own = graph.int(graph.widened(value).unwrap_or(value));
    for (bound, is_upper) in [(low, false), (high, true)] {
        if (own.lowest() < bound && !is_upper) || (bound < own.highest() && is_upper) {
            let bound = graph.constant(ty, bound);
            let [left, right] = if is_upper {
                [bound, value]
            } else {
                [value, bound]
            };
            let is_beyond = graph.arith(Arith::Lt, left, right);
            let holds = graph.negate(is_beyond);
            is_inside = graph.arith(Arith::And, is_inside, holds);
        }
    }
    is_inside
}
