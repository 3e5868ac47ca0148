//! Seeded random graphs, and arguments to run them on.
//!
//! Image parameter `n` has the type [`parameter`]`(n)`: two extents, each at both depths.

use super::eval::Image;
use super::*;

pub(crate) const IMAGES: usize = 10;
/// Two each of constants, elements, step counts and weights.
const SCALARS: usize = 8;

/// SplitMix64: the same numbers on every machine and in every version.
pub(crate) struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Random {
        Random(seed)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    pub fn between(&mut self, low: i128, high: i128) -> i128 {
        low + self.below((high - low + 1) as usize) as i128
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn constant(&mut self) -> i128 {
        let limit = self.pick(&[0, 0, 128, 256, 32768, 65536, 1 << 31]);
        match self.below(4) {
            0 => Int::I32.convert(limit * self.pick(&[1, 1, -1]) + self.between(-2, 1)),
            1 => self.between(-3, 12),
            _ => self.between(0, 255),
        }
    }

    pub fn element(&mut self) -> i128 {
        use element::*;
        match self.below(8) {
            0 | 1 => CONNEX_8,
            2 => self.pick(&[CONNEX_4, CONNEX_4, CONNEX_6]),
            3 | 4 => self.pick(&[
                0o070, 0o222, 0o124, 0o421, 0o060, 0o022, 0o420, 0o033, 0o770,
            ]),
            5 => self.between(0, 511) & CONNEX_6 | HEX,
            _ => self.between(0, 511),
        }
    }

    pub fn steps(&mut self) -> i128 {
        match self.below(24) {
            0 => self.pick(&[0, 0, 300, 4_294_967_294, 4_294_967_295]),
            1..=3 => self.between(4, 40),
            4..=7 => self.between(2, 6),
            8..=12 => 2,
            _ => 1,
        }
    }

    fn weight(&mut self) -> i128 {
        match self.below(20) {
            0 => self.constant(),
            _ => self.between(-2, 5),
        }
    }

    /// Noise, patches or a mask, over the whole range of the depth or the low part of it.
    pub fn image(&mut self, depth: Depth, width: usize, height: usize) -> Image {
        let (lowest, highest) = (depth.int().lowest(), depth.int().highest());
        let (low, high) = self.pick(&[(lowest, highest), (0, 255), (0, 255), (0, 9)]);
        let (run, extremes) = (self.pick(&[1, 1, 6, 20]), self.one_in(4));
        let mut pixels: Vec<i32> = Vec::with_capacity(width * height);
        for index in 0..width * height {
            let back = self.pick(&[1, width]);
            pixels.push(match index.checked_sub(back) {
                Some(neighbour) if !self.one_in(run) => pixels[neighbour],
                _ if extremes => self.pick(&[low, high]) as i32,
                _ => self.between(low, high) as i32,
            });
        }
        Image {
            depth,
            width,
            height,
            pixels,
        }
    }
}

pub(crate) fn parameter(number: usize) -> ImageType {
    ImageType {
        depth: Depth::ALL[number % 2],
        extent: Extent(if number < 8 { 0 } else { 8 }),
    }
}

/// Images and scalars for a graph made by [`graph`]. Extent 0 gets the given size.
pub(crate) fn arguments(
    random: &mut Random,
    width: usize,
    height: usize,
) -> (Vec<Image>, Vec<i64>) {
    let other = (1 + random.below(9), 1 + random.below(4));
    let other = random.pick(&[other, (width, height)]);
    let images = (0..IMAGES).map(parameter).map(|ty| {
        let (width, height) = [other, (width, height)][usize::from(ty.extent == Extent(0))];
        random.image(ty.depth, width, height)
    });
    let images = images.collect();
    let kinds = [
        Random::constant,
        Random::element,
        Random::steps,
        Random::weight,
    ];
    let scalars = (0..SCALARS).map(|number| kinds[number / 2](random) as i64);
    (images, scalars.collect())
}

/// A verified graph of about `size` image operations, some of them dead. Its loops all end.
pub(crate) fn graph(random: &mut Random, size: usize) -> Graph {
    let mut builder = Builder {
        graph: Graph::default(),
        images: vec![],
        measures: vec![],
        loops: 0,
        random,
    };
    let depth = builder.random.below(2);
    for number in [depth + 2, depth] {
        builder.input(number);
    }
    builder.grow(size, 0);
    builder.finish()
}

struct Builder<'a> {
    random: &'a mut Random,
    graph: Graph,
    /// The values in scope.
    images: Vec<Id>,
    measures: Vec<Id>,
    loops: usize,
}

impl Builder<'_> {
    fn input(&mut self, number: usize) {
        let ty = Type::Image(parameter(number));
        let input = self.graph.add(Op::Input(number), &[], ty, None);
        self.images.push(input);
    }

    /// Mostly the newest, so that chains grow deep.
    fn image(&mut self) -> Id {
        let newest = *self.images.last().unwrap();
        let any = self.random.pick(&self.images);
        self.random.pick(&[newest, newest, newest, any])
    }

    fn like(&mut self, image: Id) -> Id {
        let alike = |id: &Id| self.graph[*id].ty == self.graph[image].ty;
        let alike: Vec<Id> = self.images.iter().copied().filter(alike).collect();
        self.random.pick(&alike)
    }

    /// A constant from `make`, or sometimes one of the two parameters from `first`.
    fn scalar(&mut self, ty: Int, first: usize, make: fn(&mut Random) -> i128) -> Id {
        if self.random.one_in(5) {
            let param = Op::Param(first + self.random.below(2));
            return self.graph.add(param, &[], Type::Scalar(ty), None);
        }
        self.graph.constant(ty, make(self.random))
    }

    fn constant(&mut self) -> Id {
        let given = self.scalar(Int::I32, 0, Random::constant);
        if self.measures.is_empty() || !self.random.one_in(3) {
            return given;
        }
        let measure = self.random.pick(&self.measures);
        let measure = self.graph.convert(Int::I32, measure);
        use Arith::*;
        match self
            .random
            .pick(&[Add, Sub, Mul, Div, Rem, And, Xor, Shr, Lt, Eq, Eq])
        {
            Eq => measure,
            Lt => {
                let less = self.graph.arith(Lt, measure, given);
                self.graph.select(less, measure, given)
            }
            arith => self.graph.arith(arith, measure, given),
        }
    }

    fn grow(&mut self, size: usize, nesting: usize) {
        for _ in 0..size {
            match self.random.below(40) {
                0 => {
                    let number = self.random.below(IMAGES);
                    self.input(number);
                }
                1 if nesting < 2 => self.repeat(nesting),
                2..=6 => self.measure(),
                _ => self.operation(),
            }
        }
    }

    fn measure(&mut self) {
        use Measure::*;
        let measure = self.random.pick(&[Min, Max, MinAt, MaxAt, Vol, Sad]);
        let mut args = vec![self.image()];
        if measure == Sad {
            args.push(self.like(args[0]));
        }
        let ty = Type::Scalar(measure.int());
        let id = self.graph.add(Op::Measure(measure), &args, ty, None);
        self.measures.push(id);
    }

    fn operation(&mut self) {
        use Point::*;
        let image = self.image();
        let mut ty = self.graph[image].ty.image().unwrap();
        let points = [
            Add, Sub, Mul, Div, AddSat, SubSat, AbsDiff, Inf, Sup, And, Or, Xor,
        ];
        let point = Op::Point(self.random.pick(&points));
        let morph = self.random.pick(&[Morph::Erode, Morph::Dilate]);
        let (op, args) = match self.random.below(40) {
            0 => (Op::Fill, vec![self.constant()]),
            1 | 2 => {
                ty.depth = self.random.pick(&Depth::ALL);
                (Op::Cast, vec![image])
            }
            3 => (Op::Not, vec![image]),
            4 => (Op::Log2, vec![image]),
            5..=14 => (point, vec![image, self.like(image)]),
            15..=18 => (point, vec![image, self.constant()]),
            19 => (point, vec![self.constant(), image]),
            20..=23 => (Op::Threshold, self.threshold(image)),
            24 => (Op::Replace, vec![image, self.like(image), self.constant()]),
            25 => {
                let element = self.scalar(Int::I32, 2, Random::element);
                let square = self.graph.constant(Int::I32, element::CONNEX_8);
                let element = self.graph.arith(Arith::And, element, square);
                (Op::Median, vec![image, element])
            }
            26..=28 => self.convolution(image),
            29 => {
                let connexities = [element::CONNEX_4, element::CONNEX_6, element::CONNEX_8];
                let element = self
                    .graph
                    .constant(Int::I32, self.random.pick(&connexities));
                let args = vec![image, self.like(image), element];
                (Op::Reconstruct(morph), args)
            }
            _ => {
                let element = self.scalar(Int::I32, 2, Random::element);
                let steps = self.scalar(Int::U32, 4, Random::steps);
                (Op::Morph(morph), vec![image, element, steps])
            }
        };
        let id = self.graph.add(op, &args, Type::Image(ty), None);
        self.images.push(id);
    }

    fn threshold(&mut self, image: Id) -> Vec<Id> {
        let (low, high) = (self.constant(), self.constant());
        let top = self.random.pick(&[200, 255, 32767]);
        let top = self.graph.constant(Int::I32, top);
        let binarize = match self.random.below(6) {
            0 => self.graph.arith(Arith::Lt, low, top),
            kind => self.graph.truth(kind > 1),
        };
        vec![image, low, self.random.pick(&[high, top, top]), binarize]
    }

    fn convolution(&mut self, image: Id) -> (Op, Vec<Id>) {
        let [width, height] = [(); 2].map(|()| self.random.pick(&[1, 3, 3, 3, 5, 9]));
        let (kind, least) = (self.random.below(4), self.random.pick(&[-2, 0, 1, 1]));
        let most = self.random.pick(&[1, 4]);
        let factors: Vec<_> = (0..18).map(|_| self.random.between(least, most)).collect();
        let mut args = vec![image];
        for at in 0..width * height {
            let weight = match kind {
                0 => self.random.between(least, most),
                _ => factors[at % width] * factors[9 + at / width],
            };
            args.push(match kind {
                1 => self.scalar(Int::I32, 6, Random::weight),
                _ => self.graph.constant(Int::I32, weight),
            });
        }
        (Op::Convolve { width, height }, args)
    }

    /// A loop of up to three iterations that carries two images and a scalar.
    fn repeat(&mut self, nesting: usize) {
        let of = LoopId(self.loops);
        self.loops += 1;
        let [zero, one, three] = [0, 1, 3].map(|value| self.graph.constant(Int::I32, value));
        let trips = self.constant();
        let trips = self.graph.arith(Arith::And, trips, three);
        let enter = self.graph.arith(Arith::Lt, zero, trips);
        let first = [enter, zero, self.constant(), self.image(), self.image()];
        let types = first.map(|id| self.graph[id].ty);
        let [count, scalar, left, right] = [1, 2, 3, 4].map(|slot| {
            self.graph
                .add(Op::Carried { of, slot }, &[], types[slot], None)
        });
        let scope = (self.images.len(), self.measures.len());
        self.measures.push(scalar);
        self.images.extend([right, left]);
        let size = 1 + self.random.below(4);
        self.grow(size, nesting + 1);
        let count = self.graph.arith(Arith::Add, count, one);
        let again = self.graph.arith(Arith::Lt, count, trips);
        let mut newest = self.images.iter().rev();
        let left = *newest.find(|&&id| self.graph[id].ty == types[3]).unwrap();
        let next = [again, count, self.constant(), left, self.like(right)];
        let all = self
            .graph
            .add(Op::Loop(of), &[first, next].concat(), Type::Loop, None);
        self.images.truncate(scope.0);
        self.measures.truncate(scope.1);
        let [scalar, left, right] =
            [2, 3, 4].map(|slot| self.graph.add(Op::Exit(slot), &[all], types[slot], None));
        self.measures.push(scalar);
        self.images.extend([right, left]);
    }

    fn finish(mut self) -> Graph {
        let mut value = *self.images.last().unwrap();
        for _ in 0..1 + self.random.below(4) {
            let fits = |&number: &usize| Type::Image(parameter(number)) == self.graph[value].ty;
            let image = self.random.pick(&Vec::from_iter((0..IMAGES).filter(fits)));
            if self.graph.stores.iter().all(|store| store.image != image) {
                self.graph.stores.push(Store { image, value });
            }
            value = self.random.pick(&self.images);
        }
        self.measures.retain(|_| !self.random.one_in(3));
        self.graph.results = self.measures;
        self.graph.verify().unwrap();
        self.graph
    }
}
