//! Draws a graph of core operations, of every depth, border and layout.

mod idioms;

use super::{IMAGES, Random};
use crate::eval::ImageValue;
use crate::*;

const STORED: [Depth; 5] = [Depth::U8, Depth::I16, Depth::U16, Depth::I32, Depth::F32];

/// A verified graph of about `size` operations. Its own image parameters come after those of
/// [`parameter`](super::parameter), so it runs on [`arguments_for`].
pub fn core_graph(random: &mut Random, size: usize) -> Graph {
    let mut builder = CoreBuilder {
        random,
        graph: Graph::default(),
        planes: vec![],
        reductions: vec![],
        histograms: vec![],
        parameters: IMAGES,
        loops: 0,
    };
    if builder.random.one_in(8) {
        return builder.channels_alike(size);
    }
    if builder.random.one_in(8) {
        return builder.colour();
    }
    builder.load();
    for _ in 0..size {
        match builder.random.below(24) {
            0 | 1 => builder.load(),
            2..=4 => builder.reduce(),
            5 => builder.repeat(),
            _ => builder.operation(),
        }
    }
    builder.finish()
}

/// Random arguments for any graph. Extent 0 gets the given size, made even if the graph needs that.
pub fn arguments_for(
    graph: &Graph,
    random: &mut Random,
    width: usize,
    height: usize,
) -> (Vec<ImageValue>, Vec<i64>) {
    let loads = graph.ids().filter_map(|id| match graph[id].op {
        Op::Load(load) => Some((load, graph.image_type(id).depth)),
        _ => None,
    });
    let even = |side: usize, at: usize| {
        side.next_multiple_of(1 + usize::from(loads.clone().any(|it| it.0.subsampled[at])))
    };
    let (width, height) = (even(width, 0), even(height, 1));
    let (mut images, scalars) = super::arguments(random, width, height);

    let mut shapes = std::collections::BTreeMap::new();
    for (load, depth) in loads {
        let [across, down] = load.subsampled.map(u8::from);
        shapes.insert(
            load.image,
            (depth, width >> across, height >> down, load.channels),
        );
    }
    for store in &graph.stores {
        let node = &graph[store.value];
        let channels = if node.op == Op::Interleave {
            node.args.len()
        } else {
            1
        };
        shapes.insert(
            store.image,
            (graph.image_type(store.value).depth, width, height, channels),
        );
    }
    for id in graph.ids() {
        if let (Op::LoadTable(image), Type::Table(depth)) = (graph[id].op, graph[id].ty) {
            let is_long = |user: Id| {
                graph[user].op == Op::Lookup
                    && graph.image_type(graph[user].args[0]).depth == Depth::U16
            };
            shapes.insert(
                image,
                (
                    depth,
                    if graph.users(id).any(is_long) {
                        65536
                    } else {
                        256
                    },
                    1,
                    1,
                ),
            );
        }
    }
    for number in IMAGES..shapes.keys().last().map_or(0, |last| last + 1) {
        let (depth, width, height, channels) =
            shapes.get(&number).copied().unwrap_or((Depth::U8, 1, 1, 1));
        images.push(ImageValue {
            width,
            channels,
            ..random.image(depth, width * channels, height)
        });
    }
    (images, scalars)
}

struct CoreBuilder<'a> {
    random: &'a mut Random,
    graph: Graph,
    planes: Vec<Id>,
    reductions: Vec<Id>,
    histograms: Vec<Id>,
    /// The number of the next image parameter.
    parameters: usize,
    loops: usize,
}

impl CoreBuilder<'_> {
    fn add(&mut self, op: Op, args: &[Id], depth: Depth) -> Id {
        let extent = Extent(0);
        let id = self
            .graph
            .add(op, args, Type::Image(ImageType { depth, extent }), None);
        self.planes.push(id);
        id
    }

    fn depth(&self, plane: Id) -> Depth {
        self.graph.image_type(plane).depth
    }

    fn new_parameter(&mut self) -> usize {
        self.parameters += 1;
        self.parameters - 1
    }

    fn load(&mut self) {
        let (image, any) = (self.new_parameter(), self.random.pick(&STORED));
        let (depth, channels) = (
            self.random.pick(&[Depth::U8, any, any]),
            self.random.pick(&[1, 1, 1, 2, 3, 3, 4]),
        );
        let subsampled = [
            channels % 2 == 0 && self.random.one_in(2),
            self.random.one_in(8),
        ];
        for _ in 0..channels {
            let channel = self.random.below(channels);
            self.add(
                Op::Load(Load {
                    image,
                    channel,
                    channels,
                    subsampled,
                }),
                &[],
                depth,
            );
        }
    }

    /// Mostly the newest, so that chains grow deep.
    fn plane(&mut self) -> Id {
        let (newest, any) = (*self.planes.last().unwrap(), self.random.pick(&self.planes));
        self.random.pick(&[newest, newest, any])
    }

    fn plane_of(&mut self, depth: Depth) -> Id {
        let alike = Vec::from_iter(
            self.planes
                .iter()
                .copied()
                .filter(|&id| self.depth(id) == depth),
        );
        if !alike.is_empty() && !self.random.one_in(6) {
            return self.random.pick(&alike);
        }
        let plane = self.plane();
        self.converted(plane, depth)
    }

    fn converted(&mut self, plane: Id, to: Depth) -> Id {
        let from = self.depth(plane);
        let ways = [
            Prim::Convert,
            Prim::Saturate,
            Prim::Round,
            Prim::Truncate,
            Prim::Gt,
        ];
        match Vec::from_iter(ways.into_iter().filter(|way| way.is_defined(from, to)))[..] {
            _ if from == to => plane,
            [] => {
                let narrow = self.converted(plane, Depth::I16);
                self.converted(narrow, to)
            }
            [Prim::Gt] => {
                let level = self.scalar(from);
                self.add(Op::Map(Prim::Gt), &[plane, level], to)
            }
            ref ways => {
                let way = self.random.pick(ways);
                self.add(Op::Map(way), &[plane], to)
            }
        }
    }

    fn number(&mut self, value: i128) -> Id {
        self.graph.constant(Int::I32, value)
    }

    /// An `i32` that is known only at run time.
    fn unknown(&mut self) -> Id {
        let value = match self.random.below(3) {
            0 if !self.reductions.is_empty() => self.random.pick(&self.reductions),
            number => self
                .graph
                .add(Op::Param(number % 2), &[], Type::Scalar(Int::I32), None),
        };
        self.graph.convert(Int::I32, value)
    }

    /// An unknown number from 0 to `bound` less one.
    fn unknown_below(&mut self, bound: Id) -> Id {
        let (any, mask) = (self.unknown(), self.number(0xfff));
        let natural = self.graph.arith(Arith::And, any, mask);
        self.graph.arith(Arith::Rem, natural, bound)
    }

    /// What may stand beside a plane of this depth.
    fn scalar(&mut self, depth: Depth) -> Id {
        let value = match depth {
            _ if self.random.one_in(4) => self.unknown(),
            Depth::F32 => return self.graph.constant(Int::U32, self.random.float().into()),
            Depth::Bool => return self.graph.truth(self.random.one_in(2)),
            _ => return self.graph.constant(Int::I32, self.random.constant()),
        };
        match depth {
            Depth::F32 => self.graph.real(Real::FromInt, Int::U32, &[value]),
            _ => self.graph.convert(depth.scalar(), value),
        }
    }

    fn operand(&mut self, depth: Depth) -> Id {
        if self.random.one_in(2) {
            self.scalar(depth)
        } else {
            self.plane_of(depth)
        }
    }

    /// A parameter, or constants among which some are unknown.
    fn table(&mut self, depth: Depth, entries: Vec<i128>) -> Id {
        if depth != Depth::Bool && (entries.len() > 256 || self.random.one_in(8)) {
            let parameter = Op::LoadTable(self.new_parameter());
            return self.graph.add(parameter, &[], Type::Table(depth), None);
        }
        let mut entries = Vec::from_iter(
            entries
                .into_iter()
                .map(|it| self.graph.constant(depth.scalar(), it)),
        );
        if self.random.one_in(6) {
            let at = self.random.below(entries.len());
            entries[at] = self.scalar(depth);
        }
        self.graph
            .add(Op::Table, &entries, Type::Table(depth), None)
    }

    fn operation(&mut self) {
        let plane = self.plane();
        match self.random.below(16) {
            12 => self.fixed_point(plane),
            13 => self.fixed_point_window(plane),
            14 | 15 => self.window_and_comparison(plane),
            0 => self.lookup(plane),
            1 => {
                let to = self.random.pick(&Depth::ALL);
                self.converted(plane, to);
            }
            2..=5 => self.window(plane),
            _ => self.map(plane),
        }
    }

    fn map(&mut self, plane: Id) {
        let from = self.depth(plane);
        let typed = Prim::all().filter_map(|prim| {
            Some((
                prim,
                [from, Depth::Bool]
                    .into_iter()
                    .find(|&to| prim.is_defined(from, to))?,
            ))
        });
        let (prim, to) = self.random.pick(&Vec::from_iter(typed));
        let mut args = match prim {
            Prim::Fill => vec![self.scalar(from)],
            Prim::Shr => {
                let most = self.random.pick(&[4, 16, 31]);
                vec![
                    plane,
                    self.graph.constant(Int::I32, self.random.between(0, most)),
                ]
            }
            Prim::InRange => vec![plane, self.scalar(from), self.scalar(from)],
            Prim::Sqrt => vec![self.add(Op::Map(Prim::Abs), &[plane], from)],
            Prim::Select => {
                let (condition, any) = (self.plane_of(Depth::Bool), self.operand(from));
                vec![
                    condition,
                    self.random.pick(&[plane, any]),
                    self.operand(from),
                ]
            }
            _ => vec![plane],
        };
        args.extend((args.len()..prim.arity()).map(|_| self.operand(from)));
        if args.len() == 2 && prim != Prim::Shr && self.random.one_in(3) {
            args.reverse();
        }
        self.add(Op::Map(prim), &args, to);
    }

    fn lookup(&mut self, plane: Id) {
        let is_long = self.depth(plane) == Depth::U16 && self.random.one_in(2);
        let index = self.converted(plane, if is_long { Depth::U16 } else { Depth::U8 });
        let any = self.random.pick(&Depth::ALL[usize::from(is_long)..]);
        let (table, depth) = match self.random.pick(&[Depth::U8, any, any]) {
            _ if !is_long && !self.histograms.is_empty() => (self.histograms.remove(0), Depth::I32),
            _ if !is_long && self.random.one_in(4) => {
                let top = self.random.pick(&[255.0, 122880.0, -1e6]);
                let entry = |at: u8| (top / f64::from(at.max(1))).round_ties_even() as i128;
                (
                    self.table(Depth::I32, (0..=255).map(entry).collect()),
                    Depth::I32,
                )
            }
            depth => {
                let entries = self
                    .random
                    .image(depth, if is_long { 257 } else { 256 }, 1)
                    .pixels;
                (
                    self.table(depth, entries.into_iter().map(i128::from).collect()),
                    depth,
                )
            }
        };
        self.add(Op::Lookup, &[index, table], depth);
    }

    fn window(&mut self, plane: Id) {
        use Combine::*;
        let extremes = [Morph::Erode, Morph::Dilate].map(Extreme);
        self.window_among(plane, &[extremes[0], extremes[1], Median, Sum, Sum, Mean]);
    }

    fn window_among(&mut self, plane: Id, combines: &[Combine]) -> Id {
        use {Border::*, Combine::*};
        let from = self.depth(plane);
        let (window, to) = loop {
            let constant = Constant(self.random.image(from, 1, 1).pixels[0]);
            let window = Window {
                combine: self.random.pick(combines),
                taps: self.random.pick(&[Taps::Grid, Taps::Grid, Taps::Element]),
                border: self
                    .random
                    .pick(&[Skip, Skip, constant, Replicate, Reflect, Reflect101]),
            };
            let any = self.random.pick(&STORED);
            if let Some(to) = [any, from]
                .into_iter()
                .find(|&to| window.is_defined(from, to))
            {
                break (window, to);
            }
        };
        let mut args = vec![plane];
        let element = self.random.element();
        match (window.taps, window.combine) {
            (Taps::Grid, _) => args.extend(self.grid(window.weights(from))),
            (_, Median) => args.push(self.number(element & element::CONNEX_8)),
            _ => args.extend([
                self.number(element),
                self.graph.constant(Int::U32, self.random.steps()),
            ]),
        }
        self.add(Op::Window(window), &args, to)
    }

    /// The operands of a grid: a full rectangle, the product of a row and a column, or noise.
    fn grid(&mut self, depth: Depth) -> [Id; 5] {
        let [width, height] =
            [(); 2].map(|()| self.random.pick(&[1, 1, 2, 3, 3, 3, 4, 5, 5, 7, 7, 14, 14]));
        let (style, least) = (self.random.below(4), self.random.pick(&[-3, 0, 0, 1]));
        let most = self.random.pick(&[1, 1, 4, 300]);
        let factors = Vec::from_iter((0..28).map(|_| self.random.between(least, most)));
        let weights = (0..width * height).map(|at| match style {
            0 => 1,
            1 => factors[at % width] * factors[14 + at / width],
            _ => self.random.between(least, most),
        });
        let weights = weights.map(|weight| match depth {
            Depth::F32 => (weight as f32 / 3.0).to_bits().into(),
            _ => weight,
        });
        let weights = weights.collect();
        let (table, style) = (self.table(depth, weights), self.random.below(10));
        let [(width, x), (height, y)] = [width, height].map(|side| {
            let (anchor, side) = (self.random.below(side), side as i128);
            let (longest, one) = (self.number(side), self.number(1));
            match style {
                0 | 8 | 9 if side > 1 => {
                    let shorter = self.unknown_below(longest);
                    let side = self.graph.arith(Arith::Add, shorter, one);
                    (side, self.unknown_below(side))
                }
                1..=3 => (longest, self.number(anchor as i128)),
                _ => (longest, self.number(side / 2)),
            }
        });
        [table, width, height, x, y]
    }

    fn reduce(&mut self) {
        let plane = self.plane();
        let (reduce, sum) = (
            self.random.pick(&Reduce::ALL),
            self.random.pick(&[Int::I64, Int::I64, Int::U32]),
        );
        let (reduce, ty) = match (reduce, self.depth(plane)) {
            (Reduce::Histogram, _) => return self.histogram(plane),
            (Reduce::MinAt | Reduce::MaxAt, _) => (reduce, Int::U64),
            (_, Depth::Bool) => (Reduce::Sum, sum),
            (Reduce::Sum, Depth::F32) => (Reduce::Max, Int::U32),
            (Reduce::Sum, _) => (reduce, sum),
            (_, depth) => (reduce, depth.scalar()),
        };
        let id = self
            .graph
            .add(Op::Reduce(reduce), &[plane], Type::Scalar(ty), None);
        self.reductions.push(id);
    }

    fn histogram(&mut self, plane: Id) {
        let bytes = self.converted(plane, Depth::U8);
        let counts = self.graph.add(
            Op::Reduce(Reduce::Histogram),
            &[bytes],
            Type::Table(Depth::I32),
            None,
        );
        let most = self.graph.add(
            Op::Reduce(Reduce::Max),
            &[bytes],
            Type::Scalar(Int::I32),
            None,
        );
        let level = self.graph.convert(Depth::U8.int(), most);
        let count = self
            .graph
            .add(Op::Entry, &[counts, level], Type::Scalar(Int::I32), None);
        self.reductions.push(count);
        self.histograms.push(counts);
    }

    /// Two iterations of one operation.
    fn repeat(&mut self) {
        let (first, of) = (self.plane(), LoopId(self.loops));
        self.loops += 1;
        let (depth, scope) = (self.depth(first), self.planes.len());
        let is_first = self.graph.add(
            Op::Carried { of, slot: 1 },
            &[],
            Type::Scalar(Int::BOOL),
            None,
        );
        self.add(Op::Carried { of, slot: 2 }, &[], depth);
        self.operation();
        let next = self.converted(*self.planes.last().unwrap(), depth);
        let [yes, no] = [true, false].map(|it| self.graph.truth(it));
        let all = self.graph.add(
            Op::Loop(of),
            &[yes, yes, first, is_first, no, next],
            Type::Loop,
            None,
        );
        self.planes.truncate(scope);
        self.add(Op::Exit(2), &[all], depth);
    }

    fn finish(mut self) -> Graph {
        let mut plane = *self.planes.last().unwrap();
        for _ in 0..1 + self.random.below(3) {
            let depth = self.depth(plane).max(Depth::U8);
            let mut channels = vec![self.converted(plane, depth)];
            channels
                .extend((1..self.random.pick(&[1, 1, 1, 2, 3, 4])).map(|_| self.plane_of(depth)));
            let value = match channels[..] {
                [only] => only,
                _ => self
                    .graph
                    .add(Op::Interleave, &channels, self.graph[channels[0]].ty, None),
            };
            let image = self.new_parameter();
            self.graph.stores.push(Store { image, value });
            plane = self.random.pick(&self.planes);
        }
        self.verified()
    }

    fn verified(mut self) -> Graph {
        self.graph.results = self.reductions;
        self.graph
            .verify()
            .unwrap_or_else(|fault| panic!("{fault} in\n{}", self.graph));
        self.graph
    }
}
