//! Draws a graph of FREIA's operations.

use super::{IMAGES, Random, parameter};
use crate::*;

/// A verified graph of about `size` image operations, some of them dead. Its loops all end.
pub fn graph(random: &mut Random, size: usize) -> Graph {
    let mut builder = FreiaBuilder {
        graph: Graph::default(),
        images: vec![],
        measures: vec![],
        loops: 0,
        choices: menu(random, &CHOICES),
        points: menu(random, &POINTS.map(|point| (point, 1))),
        random,
    };
    let depth = builder.random.below(2);
    for number in [depth + 2, depth] {
        builder.input(number);
    }
    builder.grow(size, 0);
    builder.finish()
}

struct FreiaBuilder<'a> {
    random: &'a mut Random,
    graph: Graph,
    /// The values in scope.
    images: Vec<Id>,
    measures: Vec<Id>,
    loops: usize,
    /// What this graph's operations are drawn from.
    choices: Vec<Choice>,
    points: Vec<Point>,
}

#[derive(Clone, Copy)]
enum Choice {
    Fill,
    Cast,
    Not,
    Log2,
    TwoImages,
    ImageAndScalar,
    ScalarAndImage,
    Threshold,
    Replace,
    Median,
    Convolve,
    Reconstruct,
    Morph,
}

/// Each with its share of a graph that draws from them all.
const CHOICES: [(Choice, usize); 13] = [
    (Choice::Fill, 1),
    (Choice::Cast, 2),
    (Choice::Not, 1),
    (Choice::Log2, 1),
    (Choice::TwoImages, 10),
    (Choice::ImageAndScalar, 4),
    (Choice::ScalarAndImage, 1),
    (Choice::Threshold, 4),
    (Choice::Replace, 1),
    (Choice::Median, 1),
    (Choice::Convolve, 3),
    (Choice::Reconstruct, 1),
    (Choice::Morph, 10),
];

const POINTS: [Point; 12] = {
    use Point::*;
    [
        Add, Sub, Mul, Div, AddSat, SubSat, AbsDiff, Inf, Sup, And, Or, Xor,
    ]
};

/// All the choices in their shares, or else a few in equal ones. Rare operations then meet each
/// other, which is where faults hide.
fn menu<T: Copy>(random: &mut Random, shares: &[(T, usize)]) -> Vec<T> {
    if random.one_in(2) {
        return (0..4).map(|_| random.pick(shares).0).collect();
    }
    let copies = |&(choice, share): &(T, usize)| std::iter::repeat_n(choice, share);
    shares.iter().flat_map(copies).collect()
}

impl FreiaBuilder<'_> {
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
        let id = self
            .graph
            .add(Op::Freia(Freia::Measure(measure)), &args, ty, None);
        self.measures.push(id);
    }

    fn operation(&mut self) {
        let image = self.image();
        let mut ty = self.graph[image].ty.image().unwrap();
        let point = Op::Freia(Freia::Point(self.random.pick(&self.points)));
        let morph = self.random.pick(&[Morph::Erode, Morph::Dilate]);
        let (op, args) = match self.random.pick(&self.choices) {
            Choice::Fill => (Op::Freia(Freia::Fill), vec![self.constant()]),
            Choice::Cast => {
                ty.depth = self.random.pick(&Depth::FREIA);
                (Op::Freia(Freia::Cast), vec![image])
            }
            Choice::Not => (Op::Freia(Freia::Not), vec![image]),
            Choice::Log2 => (Op::Freia(Freia::Log2), vec![image]),
            Choice::TwoImages => (point, vec![image, self.like(image)]),
            Choice::ImageAndScalar => (point, vec![image, self.constant()]),
            Choice::ScalarAndImage => (point, vec![self.constant(), image]),
            Choice::Threshold => (Op::Freia(Freia::Threshold), self.threshold(image)),
            Choice::Replace => (
                Op::Freia(Freia::Replace),
                vec![image, self.like(image), self.constant()],
            ),
            Choice::Median => {
                let element = self.scalar(Int::I32, 2, Random::element);
                let square = self.graph.constant(Int::I32, element::CONNEX_8);
                let element = self.graph.arith(Arith::And, element, square);
                (Op::Freia(Freia::Median), vec![image, element])
            }
            Choice::Convolve => self.convolution(image),
            Choice::Reconstruct => {
                let connexities = [element::CONNEX_4, element::CONNEX_6, element::CONNEX_8];
                let element = self
                    .graph
                    .constant(Int::I32, self.random.pick(&connexities));
                let args = vec![image, self.like(image), element];
                (Op::Reconstruct(morph), args)
            }
            Choice::Morph => {
                let element = self.element();
                let steps = self.scalar(Int::U32, 4, Random::steps);
                (Op::Freia(Freia::Morph(morph)), vec![image, element, steps])
            }
        };
        let id = self.graph.add(op, &args, Type::Image(ty), None);
        self.images.push(id);
    }

    /// Sometimes one of two, as for a connexity that is known only at run time.
    fn element(&mut self) -> Id {
        let first = self.scalar(Int::I32, 2, Random::element);
        if !self.random.one_in(8) {
            return first;
        }
        let second = self.scalar(Int::I32, 2, Random::element);
        let param = self
            .graph
            .add(Op::Param(0), &[], Type::Scalar(Int::I32), None);
        let middle = self.graph.constant(Int::I32, 100);
        let is_first = self.graph.arith(Arith::Lt, param, middle);
        self.graph.select(is_first, first, second)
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
        (Op::Freia(Freia::Convolve { width, height }), args)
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
