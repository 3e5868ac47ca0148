//! What a graph means, one pixel at a time: the oracle for passes and targets. It knows only the
//! core level, and expands a graph first.

mod window;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::{Combine, Depth, Graph, Id, ImageType, Load, LoopId, Node, Op, Prim, Reduce, Type};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ImageValue {
    pub depth: Depth,
    pub width: usize,
    pub height: usize,
    pub channels: usize,
    /// In raster order, with the channels interleaved. An `f32` is held as its bits.
    pub pixels: Vec<i32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Scalar(i128),
    Image(Rc<ImageValue>),
    Table(Rc<[i128]>),
    Slots(Vec<Value>),
}

/// All that a run of a graph leaves behind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// By the number of the image parameter.
    pub stores: BTreeMap<usize, ImageValue>,
    pub results: Vec<i128>,
}

impl Graph {
    /// Runs the graph. `images` holds every image parameter, also those that are only stored.
    pub fn evaluate(&self, images: &[ImageValue], scalars: &[i64]) -> Outcome {
        let values = self.values(images, scalars);
        let stored = |store: &super::Store| (store.image, values[&store.value].image().clone());
        Outcome {
            stores: self.stores.iter().map(stored).collect(),
            results: self.results.iter().map(|id| values[id].scalar()).collect(),
        }
    }

    /// Whether float arithmetic gives a NaN in this run. Its bits are then the processor's choice.
    pub fn makes_nan(&self, images: &[ImageValue], scalars: &[i64]) -> bool {
        let computes = |id: Id| match self[id].op {
            _ if self[id].ty.image().is_none_or(|it| it.depth != Depth::F32) => false,
            Op::Map(prim) => !matches!(prim, Prim::Select | Prim::Abs),
            Op::Window(window) => window.combine == Combine::Sum,
            _ => false,
        };
        let is_nan = |&bits: &i32| f32::from_bits(bits as u32).is_nan();
        let has_nan =
            |(&id, value): (&Id, &Value)| computes(id) && value.image().pixels.iter().any(is_nan);
        self.ids().any(computes) && self.values(images, scalars).iter().any(has_nan)
    }

    /// The last value of each node that the stores and results need.
    pub fn values(&self, images: &[ImageValue], scalars: &[i64]) -> BTreeMap<Id, Value> {
        let core = self.expand();
        let mut run = Run {
            graph: &core,
            images,
            scalars,
            loops: core.enclosing_loops(),
            values: BTreeMap::new(),
        };
        run.block(core.roots().collect(), None, &[]);
        let value = |(own, expanded)| Some((own, run.values.get(&expanded)?.clone()));
        core.correspondence().filter_map(value).collect()
    }
}

impl Value {
    fn scalar(&self) -> i128 {
        self.at(0)
    }

    fn image(&self) -> &ImageValue {
        match self {
            Value::Image(image) => image,
            _ => panic!("{self:?} is not an image"),
        }
    }

    fn at(&self, index: usize) -> i128 {
        match self {
            Value::Scalar(value) => *value,
            Value::Table(entries) => entries[index],
            _ => self.image().pixels[index].into(),
        }
    }
}

struct Run<'a> {
    graph: &'a Graph,
    images: &'a [ImageValue],
    scalars: &'a [i64],
    loops: Vec<BTreeSet<LoopId>>,
    values: BTreeMap<Id, Value>,
}

impl Run<'_> {
    /// Computes what `roots` need of the nodes whose innermost loop is `owner`.
    fn block(&mut self, roots: Vec<Id>, owner: Option<LoopId>, slots: &[Value]) {
        for id in self.graph.needed_by(roots) {
            if self.loops[id.index()].last().copied() == owner {
                let value = match self.graph[id].op {
                    Op::Carried { slot, .. } => slots[slot].clone(),
                    Op::Loop(own) => self.iterate(own, &self.graph[id].args),
                    _ => self.node(id),
                };
                self.values.insert(id, value);
            }
        }
    }

    fn read(&self, ids: &[Id]) -> Vec<Value> {
        ids.iter().map(|id| self.values[id].clone()).collect()
    }

    fn iterate(&mut self, own: LoopId, args: &[Id]) -> Value {
        let (first, next) = args.split_at(args.len() / 2);
        let mut slots = self.read(first);
        while slots[0].scalar() != 0 {
            self.block(next.to_vec(), Some(own), &slots);
            slots = self.read(next);
        }
        Value::Slots(slots)
    }

    fn node(&self, id: Id) -> Value {
        let node = &self.graph[id];
        let args = self.read(&node.args);
        match (node.op, node.ty, &args[..]) {
            (Op::Exit(slot), _, [Value::Slots(slots)]) => slots[slot].clone(),
            (op, Type::Scalar(ty), _) => Value::Scalar(ty.convert(match op {
                Op::Const(value) => value,
                Op::Param(number) => self.scalars[number].into(),
                Op::Arith(arith) => arith.apply(ty, args[0].scalar(), args[1].scalar()),
                Op::Real(real) => {
                    let values = Vec::from_iter(args.iter().map(Value::scalar));
                    real.apply(ty, self.graph.int(node.args[0]), &values)
                        .expect("the result is defined")
                }
                Op::Select => args[if args[0].scalar() != 0 { 1 } else { 2 }].scalar(),
                Op::Reduce(it) => reduce(it, args[0].image()),
                Op::Entry => args[0].at(args[1].scalar() as usize),
                _ => args[0].scalar(),
            })),
            (op, Type::Table(depth), _) => Value::Table(match op {
                Op::Table => args
                    .iter()
                    .map(|it| depth.int().convert(it.scalar()))
                    .collect(),
                Op::LoadTable(image) => self.images[image]
                    .pixels
                    .iter()
                    .map(|&it| it.into())
                    .collect(),
                _ => {
                    let mut counts = [0; 256];
                    args[0]
                        .image()
                        .pixels
                        .iter()
                        .for_each(|&it| counts[it as usize] += 1);
                    counts.into()
                }
            }),
            (_, Type::Image(ty), _) => Value::Image(Rc::new(self.image(node, ty, &args))),
            _ => unreachable!("loops are run by `block`"),
        }
    }

    fn image(&self, node: &Node, ty: ImageType, args: &[Value]) -> ImageValue {
        let extent = &self.images[ty.extent.0];
        let index = |x: i32, y: i32| y as usize * extent.width + x as usize;
        match node.op {
            Op::Load(it) => extent.map(ty.depth, |x, y| load(&self.images[it.image], it, x, y)),
            Op::Interleave => interleave(args),
            Op::Map(prim) => {
                let from = self
                    .graph
                    .operand_depth(prim, &node.args)
                    .unwrap_or(ty.depth);
                extent.map(ty.depth, |x, y| {
                    let mut operands = [0; 3];
                    for (operand, arg) in operands.iter_mut().zip(args) {
                        *operand = arg.at(index(x, y));
                    }
                    prim.apply(from, ty.depth, &operands[..args.len()]) as i32
                })
            }
            Op::Lookup => extent.map(ty.depth, |x, y| {
                args[1].at(args[0].at(index(x, y)) as usize) as i32
            }),
            Op::Window(window) => args[0].image().window(window, ty.depth, &args[1..]),
            Op::Reconstruct(morph) => {
                (args[0].image()).reconstruct(morph, args[1].image(), args[2].scalar())
            }
            op => unreachable!("{op:?} makes no plane at the core level"),
        }
    }
}

fn load(image: &ImageValue, load: Load, x: i32, y: i32) -> i32 {
    let [across, down] = load.subsampled;
    let (x, y) = (x as usize >> u8::from(across), y as usize >> u8::from(down));
    image.pixels[y * image.width * image.channels + x * load.channels + load.channel]
}

fn interleave(planes: &[Value]) -> ImageValue {
    let first = planes[0].image();
    let pixel = |at: usize| planes.iter().map(move |plane| plane.image().pixels[at]);
    ImageValue {
        channels: planes.len(),
        pixels: (0..first.pixels.len()).flat_map(pixel).collect(),
        ..*first
    }
}

fn reduce(reduce: Reduce, image: &ImageValue) -> i128 {
    let key = |at: usize| i64::from(image.depth.sort_key(image.pixels[at]));
    let first = |sign: i64| {
        (0..image.pixels.len())
            .min_by_key(|&at| sign * key(at))
            .unwrap()
    };
    let place = |at: usize| (((at / image.width) << 32) | (at % image.width)) as i128;
    match reduce {
        Reduce::Sum => image.pixels.iter().map(|&pixel| i128::from(pixel)).sum(),
        Reduce::Min => image.pixels[first(1)].into(),
        Reduce::Max => image.pixels[first(-1)].into(),
        Reduce::MinAt => place(first(1)),
        Reduce::MaxAt => place(first(-1)),
        Reduce::Histogram => unreachable!("a histogram is a table"),
    }
}

impl ImageValue {
    /// An image of one channel.
    pub fn plane(depth: Depth, width: usize, height: usize, pixels: Vec<i32>) -> ImageValue {
        ImageValue {
            depth,
            width,
            height,
            channels: 1,
            pixels,
        }
    }

    /// A plane of this image's size.
    fn map(&self, depth: Depth, pixel: impl Fn(i32, i32) -> i32) -> ImageValue {
        let pixels = (0..self.width * self.height)
            .map(|at| pixel((at % self.width) as i32, (at / self.width) as i32));
        ImageValue::plane(depth, self.width, self.height, pixels.collect())
    }
}

#[test]
fn a_marker_is_dilated_before_it_is_bounded() {
    let row = |pixels: [i32; 3]| ImageValue::plane(Depth::U8, 3, 1, pixels.into());
    let graph = Graph::parse(
        "%marker = input 0 : u8@0
         %mask = input 1 : u8@0
         %grown = dilate_to %marker %mask 511 : u8@0
         %place = max_at %grown : u64
         store 0 %grown
         result %place",
    );
    let outcome = graph.evaluate(&[row([9, 0, 0]), row([0, 9, 9])], &[]);
    assert_eq!(outcome.stores[&0], row([0, 9, 9]));
    assert_eq!(outcome.results, [1]);
}
