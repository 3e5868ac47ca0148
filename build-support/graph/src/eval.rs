//! What a graph means, one pixel at a time: the oracle for passes and targets.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::{Depth, Freia, Graph, Id, LoopId, Measure, Morph, Op, Point, Type, element};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    pub depth: Depth,
    pub width: usize,
    pub height: usize,
    /// In raster order.
    pub pixels: Vec<i32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Scalar(i128),
    Image(Rc<Image>),
    Slots(Vec<Value>),
}

/// All that a run of a graph leaves behind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// By the number of the image parameter.
    pub stores: BTreeMap<usize, Image>,
    pub results: Vec<i128>,
}

impl Graph {
    /// Runs the graph. `images` holds every image parameter, also those that are only stored.
    pub fn evaluate(&self, images: &[Image], scalars: &[i64]) -> Outcome {
        let values = self.values(images, scalars);
        let stored = |store: &super::Store| (store.image, values[&store.value].image().clone());
        Outcome {
            stores: self.stores.iter().map(stored).collect(),
            results: self.results.iter().map(|id| values[id].scalar()).collect(),
        }
    }

    /// The last value of each node that the stores and results need.
    pub fn values(&self, images: &[Image], scalars: &[i64]) -> BTreeMap<Id, Value> {
        let mut run = Run {
            graph: self,
            images,
            scalars,
            loops: self.enclosing_loops(),
            values: BTreeMap::new(),
        };
        run.block(self.roots().collect(), None, &[]);
        run.values
    }
}

impl Value {
    fn scalar(&self) -> i128 {
        self.at(0)
    }

    fn image(&self) -> &Image {
        match self {
            Value::Image(image) => image,
            _ => panic!("{self:?} is not an image"),
        }
    }

    fn at(&self, index: usize) -> i128 {
        match self {
            Value::Scalar(value) => *value,
            _ => self.image().pixels[index].into(),
        }
    }
}

struct Run<'a> {
    graph: &'a Graph,
    images: &'a [Image],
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
                Op::Freia(Freia::Measure(measure)) => measured(measure, &args),
                _ => args[0].scalar(),
            })),
            (op, Type::Image(ty), _) => Value::Image(Rc::new(match op {
                Op::Input(number) => self.images[number].clone(),
                Op::Freia(Freia::Morph(morph)) => {
                    args[0]
                        .image()
                        .repeat(morph, args[1].scalar(), args[2].scalar())
                }
                Op::Freia(Freia::Median) => args[0].image().median(args[1].scalar()),
                Op::Freia(Freia::Convolve { width, .. }) => {
                    args[0].image().convolve(width, &args[1..])
                }
                Op::Reconstruct(morph) => {
                    args[0]
                        .image()
                        .reconstruct(morph, args[1].image(), args[2].scalar())
                }
                _ => pointwise(op, ty.depth, &self.images[ty.extent.0], &args),
            })),
            _ => unreachable!("loops are run by `block`"),
        }
    }
}

fn pointwise(op: Op, depth: Depth, extent: &Image, args: &[Value]) -> Image {
    let pixel = |x: isize, y: isize| {
        let mut operands = [0; 4];
        for (operand, arg) in operands.iter_mut().zip(args) {
            *operand = arg.at(y as usize * extent.width + x as usize);
        }
        let pixel = op.pixel(depth, &operands[..args.len()]);
        pixel.expect("the operation is pointwise") as i32
    };
    Image {
        depth,
        ..extent.map(pixel)
    }
}

fn measured(measure: Measure, args: &[Value]) -> i128 {
    let image = args[0].image();
    let indices = 0..image.pixels.len();
    let pixel = |index: usize| args[0].at(index);
    let first = |sign: i128| indices.clone().min_by_key(|&i| sign * pixel(i)).unwrap();
    let place = |index: usize| (((index / image.width) << 32) | (index % image.width)) as i128;
    match measure {
        Measure::Min => pixel(first(1)),
        Measure::Max => pixel(first(-1)),
        Measure::MinAt => place(first(1)),
        Measure::MaxAt => place(first(-1)),
        Measure::Vol => indices.map(pixel).sum(),
        Measure::Sad => indices
            .map(|i| Point::AbsDiff.apply(image.depth, pixel(i), args[1].at(i)))
            .sum(),
    }
}

impl Image {
    fn map(&self, pixel: impl Fn(isize, isize) -> i32) -> Image {
        let pixels = (0..self.width * self.height)
            .map(|index| pixel((index % self.width) as isize, (index / self.width) as isize));
        Image {
            pixels: pixels.collect(),
            ..*self
        }
    }

    fn get(&self, x: isize, y: isize) -> Option<i32> {
        let (x, y) = (x as usize, y as usize);
        (x < self.width && y < self.height).then(|| self.pixels[y * self.width + x])
    }

    fn neighbours(&self, element: i128, x: isize, y: isize) -> impl Iterator<Item = i32> {
        let hex = element & element::HEX != 0;
        (0..9).filter_map(move |entry: isize| {
            let (dx, dy) = (entry % 3 - 1, entry / 3 - 1);
            let slanted = hex && dy != 0;
            if element >> entry & 1 == 0 || slanted && dx < 0 {
                return None;
            }
            self.get(x + dx - if slanted { y % 2 } else { 0 }, y + dy)
        })
    }

    fn step(&self, morph: Morph, element: i128) -> Image {
        let ty = self.depth.int();
        let (lowest, highest) = (ty.lowest() as i32, ty.highest() as i32);
        self.map(|x, y| match morph {
            Morph::Erode => self.neighbours(element, x, y).fold(highest, i32::min),
            Morph::Dilate => self.neighbours(element, x, y).fold(lowest, i32::max),
        })
    }

    /// Brent's cycle search cuts billions of steps short.
    fn repeat(&self, morph: Morph, element: i128, mut left: i128) -> Image {
        let (mut image, mut saved) = (self.clone(), self.clone());
        let (mut since, mut patience) = (0, 1);
        while left > 0 {
            image = image.step(morph, element);
            (left, since) = (left - 1, since + 1);
            if image == saved {
                left %= since;
            } else if since == patience {
                (saved, since, patience) = (image.clone(), 0, 2 * patience);
            }
        }
        image
    }

    fn median(&self, element: i128) -> Image {
        self.map(|x, y| {
            let mut sorted: Vec<i32> = self.neighbours(element, x, y).collect();
            sorted.sort_unstable();
            let middle = sorted.get(sorted.len() / 2).copied();
            middle.or(self.get(x, y)).unwrap()
        })
    }

    fn convolve(&self, width: usize, weights: &[Value]) -> Image {
        let (width, height) = (width as isize, (weights.len() / width) as isize);
        self.map(|x, y| {
            let (mut sum, mut total) = (0, 0);
            for (at, weight) in (0..).zip(weights) {
                let (dx, dy) = (at % width - width / 2, at / width - height / 2);
                if let Some(pixel) = self.get(x + dx, y + dy) {
                    sum += weight.scalar() * i128::from(pixel);
                    total += weight.scalar();
                }
            }
            self.depth.saturate(sum.checked_div(total).unwrap_or(sum)) as i32
        })
    }

    fn reconstruct(&self, morph: Morph, mask: &Image, element: i128) -> Image {
        let mut marker = self.clone();
        loop {
            let mut next = marker.step(morph, element);
            for (pixel, &bound) in next.pixels.iter_mut().zip(&mask.pixels) {
                *pixel = match morph {
                    Morph::Erode => bound.max(*pixel),
                    Morph::Dilate => bound.min(*pixel),
                };
            }
            if next == marker {
                return next;
            }
            marker = next;
        }
    }
}

#[test]
fn a_marker_is_dilated_before_it_is_bounded() {
    let row = |pixels: [i32; 3]| Image {
        depth: Depth::U8,
        width: 3,
        height: 1,
        pixels: pixels.into(),
    };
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
