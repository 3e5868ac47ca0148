//! What lanes mean, one pixel at a time. It needs no C compiler, so it can try far more graphs.

use std::collections::BTreeMap;

use super::super::lanes::{Fold, Kind, Lane, Lanes, Node, Pad, Prim, Rim, Source, Stage};
use super::super::uniform::Uniform;
use freia_graph::eval::Image;
use freia_graph::{Depth, Extent, Freia, Graph, ImageType, Int, Op, Type};

/// The lanes of one node, on rows that may reach beyond the sides of the image.
struct Plane {
    margin: i32,
    rows: Vec<Vec<i64>>,
    /// What is further out. Only on an endless row does it mean anything.
    beyond: i64,
}

/// Stands for what no correct pass reads.
const JUNK: i64 = 85;

impl Plane {
    fn at(&self, x: i32, y: i32) -> i64 {
        let lane = self.rows[y as usize].get((x + self.margin) as usize);
        lane.copied().unwrap_or(self.beyond)
    }
}

/// What a pass leaves.
#[derive(Default)]
pub(super) struct Sinks {
    /// By the number of the view.
    pub written: BTreeMap<usize, Vec<i32>>,
    pub totals: BTreeMap<usize, i64>,
    is_refuted: bool,
}

pub(super) struct Machine<'a> {
    pub width: i32,
    pub height: i32,
    pub views: BTreeMap<usize, &'a Image>,
    /// By the index of the graph's node.
    pub scalars: &'a BTreeMap<usize, i64>,
}

impl Machine<'_> {
    /// Whether a pixel is not as the lanes assume. Nothing else that they compute then has meaning.
    pub fn is_refuted(&self, lanes: &Lanes) -> bool {
        let is_doubt = |&at: &usize| matches!(lanes[at].op, Lane::Total(Fold::Doubt, _));
        // The driver watches one such total.
        let doubt = (0..lanes.len()).rfind(is_doubt);
        doubt.is_some_and(|at| self.run_until(lanes, at + 1).is_refuted)
    }

    pub fn run(&self, lanes: &Lanes) -> Sinks {
        self.run_until(lanes, lanes.len())
    }

    fn run_until(&self, lanes: &Lanes, end: usize) -> Sinks {
        let (mut planes, mut sinks) = (BTreeMap::new(), Sinks::default());
        let live = lanes.live();
        for at in (0..end).filter(|&at| live[at]) {
            let node = &lanes[at];
            let args = Vec::from_iter(node.args.iter().map(|arg| &planes[arg]));
            if node.is_sink() {
                self.sink(node, args[0], &mut sinks);
            } else {
                planes.insert(at, self.compute(node, &args));
            }
        }
        sinks
    }

    fn plane(&self, margin: i32, beyond: i64, lane: impl Fn(i32, i32) -> i64) -> Plane {
        let row = |y| (-margin..self.width + margin).map(|x| lane(x, y)).collect();
        let rows = (0..self.height).map(row).collect();
        Plane {
            margin,
            rows,
            beyond,
        }
    }

    fn pixels(&self, plane: &Plane) -> Vec<i32> {
        let row = |y| (0..self.width).map(move |x| plane.at(x, y) as i32);
        (0..self.height).flat_map(row).collect()
    }

    fn load(&self, image: &Image) -> Plane {
        self.plane(0, JUNK, |x, y| {
            image.pixels[(y * self.width + x) as usize].into()
        })
    }

    fn is_inside(&self, x: i32, y: i32) -> bool {
        (0..self.width).contains(&x) && (0..self.height).contains(&y)
    }

    /// As a kernel gets it, in an `int32_t`.
    fn uniform(&self, uniform: &Uniform) -> i64 {
        let value = evaluate(&mut uniform.to_string().as_str(), self.scalars);
        (value as i32).into()
    }

    fn compute(&self, node: &Node, args: &[&Plane]) -> Plane {
        let wrap = |value: i64| node.kind.int().convert(value.into()) as i64;
        let splat = |value| self.plane(0, wrap(value), |_, _| wrap(value));
        match node.op {
            Lane::Source(Source::View(view)) => self.load(self.views[&view]),
            Lane::Source(Source::Valid { inside, .. }) => splat(inside as i64),
            Lane::Source(Source::Weights(ref scalars)) => {
                let scalars = Vec::from_iter(scalars.iter().map(|it| self.uniform(it)));
                self.plane(0, JUNK, |x, y| wrap(self.divisor(&scalars, x, y)))
            }
            Lane::Splat(ref value) => splat(self.uniform(value)),
            Lane::Stage(stage, ref scalars) => self.stage(stage, node.kind, scalars, args[0]),
            Lane::Column(morph, window) => self.plane(0, JUNK, |x, y| {
                let rows = (y - window.up).max(0)..self.height.min(y + window.down + 1);
                let extreme = |a, b| apply(node.kind.extreme(morph), node.kind, a, b);
                rows.map(|y| args[0].at(x, y)).reduce(extreme).unwrap()
            }),
            Lane::Tap { dx, dy, pad } => self.plane(0, JUNK, |x, y| match pad {
                Pad::Value(pad) if !self.is_inside(x + dx, y + dy) => wrap(pad as i64),
                _ => args[0].at(
                    (x + dx).clamp(0, self.width - 1),
                    (y + dy).clamp(0, self.height - 1),
                ),
            }),
            Lane::Within(pad) => self.plane(0, wrap(pad as i64), |x, y| args[0].at(x, y)),
            Lane::Slide { dx, pad } => {
                assert_eq!(args[0].beyond, wrap(pad as i64));
                let margin = args[0].margin + dx.abs();
                self.plane(margin, args[0].beyond, |x, y| args[0].at(x + dx, y))
            }
            Lane::Pack | Lane::Unpack | Lane::Prim(Prim::WidenTruth | Prim::NarrowTruth) => self
                .plane(0, JUNK, |x, y| match args[0].at(x, y) {
                    0 => 0,
                    -1 | 255 => wrap(-1),
                    other => panic!("{other} is no truth"),
                }),
            Lane::Prim(prim) => {
                let (left, right) = (args[0], args[args.len() - 1]);
                let lane = |a, b| wrap(apply(prim, node.kind, a, b));
                let (margin, beyond) = (
                    left.margin.max(right.margin),
                    lane(left.beyond, right.beyond),
                );
                self.plane(margin, beyond, |x, y| lane(left.at(x, y), right.at(x, y)))
            }
            // A vector that touches the rim takes the slow way in all its lanes.
            Lane::Rim(rim) => self.plane(0, JUNK, |x, y| {
                let (columns, rows) = match rim {
                    Rim::Border { columns, rows } => (columns as i32, rows as i32),
                    Rim::Uncounted => (0, 0),
                };
                if self.is_inside(x - columns, y - rows) && self.is_inside(x + columns, y + rows) {
                    assert_eq!(args[0].at(x, y), args[1].at(x, y), "the two ways differ");
                }
                args[0].at(x, y)
            }),
            Lane::Write(_) | Lane::Total(..) => unreachable!("sinks make no lanes"),
        }
    }

    /// What a convolution of this width, height and weights divides by.
    fn divisor(&self, scalars: &[i64], x: i32, y: i32) -> i64 {
        let (width, height) = (scalars[0] as i32, scalars[1] as i32);
        let counts =
            |at: i32| self.is_inside(x + at % width - width / 2, y + at / width - height / 2);
        let weights = (0..).zip(&scalars[2..]).filter(|&(at, _)| counts(at));
        let total = weights.map(|(_, weight)| weight).sum();
        if total == 0 { 1 } else { total }
    }

    /// The driver's stages mean what the graph's operations do, at the depth of their lanes.
    fn stage(&self, stage: Stage, kind: Kind, scalars: &[Uniform], input: &Plane) -> Plane {
        let mut scalars = Vec::from_iter(scalars.iter().map(|it| self.uniform(it)));
        let op = match stage {
            Stage::Morph(morph) => {
                scalars[1] = (scalars[1] as u32).into();
                Op::Freia(Freia::Morph(morph))
            }
            Stage::Median => Op::Freia(Freia::Median),
            _ => Op::Freia(Freia::Convolve {
                width: scalars.remove(0) as usize,
                height: scalars.remove(0) as usize,
            }),
        };
        let depth = Depth::from_bits(kind.bits() as i128).expect("stages take whole pixels");
        let ty = Type::Image(ImageType {
            depth,
            extent: Extent(0),
        });
        let mut graph = Graph::default();
        let mut args = vec![graph.add(Op::Input(0), &[], ty, None)];
        let long = Int {
            bits: 64,
            signed: true,
        };
        args.extend(scalars.iter().map(|&it| graph.constant(long, it.into())));
        let value = graph.add(op, &args, ty, None);
        graph.stores.push(freia_graph::Store { image: 0, value });
        let (width, height, pixels) = (
            self.width as usize,
            self.height as usize,
            self.pixels(input),
        );
        let outcome = graph.evaluate(
            &[Image {
                depth,
                width,
                height,
                channels: 1,
                pixels,
            }],
            &[],
        );
        self.load(&outcome.stores[&0])
    }

    fn sink(&self, node: &Node, input: &Plane, sinks: &mut Sinks) {
        let pixels = self.pixels(input);
        let total = |fold| match fold {
            Fold::Least => *pixels.iter().min().unwrap(),
            Fold::Greatest => *pixels.iter().max().unwrap(),
            _ => pixels.iter().copied().fold(0, i32::wrapping_add),
        };
        match node.op {
            Lane::Total(Fold::Doubt, _) => sinks.is_refuted = pixels.iter().any(|&it| it != 0),
            Lane::Total(fold, number) => _ = sinks.totals.insert(number, total(fold).into()),
            Lane::Stage(Stage::Locate(fold, number), _) => {
                let place = pixels.iter().position(|&it| it == total(fold)).unwrap() as i64;
                let width = i64::from(self.width);
                sinks
                    .totals
                    .insert(number, ((place / width) << 32) | (place % width));
            }
            Lane::Write(view) => _ = sinks.written.insert(view, pixels),
            _ => unreachable!("that is no sink"),
        }
    }
}

/// The result before it is wrapped to `kind`.
fn apply(prim: Prim, kind: Kind, a: i64, b: i64) -> i64 {
    let range = kind.range();
    let saturate = |value: i64| value.clamp(range.low as i64, range.high as i64);
    let truth = |holds: bool| -i64::from(holds);
    match prim {
        Prim::And => a & b,
        Prim::Or => a | b,
        Prim::Xor => a ^ b,
        Prim::AndNot => !a & b,
        Prim::Add => a + b,
        Prim::Sub => a - b,
        Prim::Mul => a * b,
        Prim::AddSat => saturate(a + b),
        Prim::SubSat => saturate(a - b),
        Prim::Min => a.min(b),
        Prim::Max => a.max(b),
        Prim::Eq => truth(a == b),
        Prim::Gt => truth(a > b),
        Prim::Ge => truth(a >= b),
        Prim::Log2 => a.max(1).ilog2().into(),
        Prim::MulHigh => (a * b) >> 16,
        Prim::MulHighUnsigned => ((a & 0xffff) * (b & 0xffff)) >> 16,
        Prim::Shr(count) => a >> count,
        Prim::ShrUnsigned(count) => (a & 0xffff) >> count,
        Prim::Scale => (a as f32 * f32::from_bits(b as u32)) as i64,
        Prim::DivSmall => (a as f32 / b as f32) as i64,
        Prim::DivLarge => a.checked_div(b).unwrap_or(JUNK),
        Prim::Widen | Prim::WidenTruth | Prim::NarrowTruth => a,
        Prim::Narrow => saturate(a),
    }
}

/// Takes one of the C expressions that [`Uniform`] writes from the start of `text`.
fn evaluate(text: &mut &str, scalars: &BTreeMap<usize, i64>) -> i64 {
    fn eat(text: &mut &str, start: &str) -> bool {
        text.strip_prefix(start).map(|rest| *text = rest).is_some()
    }
    let after = |text: &mut &str, separator: &str| {
        assert!(eat(text, separator), "no `{separator}` at `{text}`");
        evaluate(text, scalars)
    };
    let value = if eat(text, "(int64_t)s") {
        return scalars[&(evaluate(text, scalars) as usize)];
    } else if eat(text, "-(") {
        -evaluate(text, scalars)
    } else if eat(text, "fr_clamp(") {
        evaluate(text, scalars).clamp(after(text, ", "), after(text, ", "))
    } else if eat(text, "fr_reciprocal(") {
        let divisor = Some(evaluate(text, scalars))
            .filter(|&it| it != 0)
            .unwrap_or(1);
        let factor = (1.0 + 1.0 / f64::from(1 << 22)) / divisor as f64;
        (factor as f32).to_bits().cast_signed().into()
    } else if eat(text, "fr_byte_reciprocal(") {
        65535_i64
            .checked_div(evaluate(text, scalars).max(0))
            .unwrap_or(0)
    } else if eat(text, "(") {
        let left = evaluate(text, scalars);
        if eat(text, " + ") {
            left + evaluate(text, scalars)
        } else if eat(text, " - ") {
            left - evaluate(text, scalars)
        } else {
            let [right, yes, no] = [" == ", " ? ", " : "].map(|it| after(text, it));
            if left == right { yes } else { no }
        }
    } else {
        let end = text.find(|c: char| c != '-' && !c.is_ascii_digit());
        let (number, rest) = text.split_at(end.unwrap_or(text.len()));
        *text = rest;
        return number.parse().unwrap();
    };
    assert!(eat(text, ")"), "no `)` at `{text}`");
    value
}
