//! What lanes mean, one pixel at a time. It needs no C compiler, so it can try far more graphs.

use std::collections::BTreeMap;

use super::super::lanes::{DriverStage, Fold, LaneNode, LaneOp, LaneType, Lanes, RowSource, Simd};
use super::super::uniform::Uniform;
use freia_graph::eval::ImageValue;
use freia_graph::{
    Border, Combine, Depth, Extent, Graph, Grid, ImageType, Int, Op, Store, Tap, Taps, Type, Window,
};

/// The lanes of one node.
struct LaneRows(Vec<Vec<i64>>);

/// Stands for what no correct pass reads.
const JUNK: i64 = 85;

impl LaneRows {
    fn at(&self, x: i32, y: i32) -> i64 {
        self.0[y as usize][x as usize]
    }
}

/// What a pass leaves.
#[derive(Default)]
pub(super) struct Sinks {
    /// By the number of the view.
    pub written: BTreeMap<usize, Vec<i32>>,
    pub totals: BTreeMap<usize, i64>,
    is_misspeculated: bool,
}

pub(super) struct LaneInterpreter<'a> {
    pub width: i32,
    pub height: i32,
    pub views: BTreeMap<usize, &'a ImageValue>,
    /// By the index of the graph's node.
    pub scalars: &'a BTreeMap<usize, i64>,
    pub tables: Vec<&'a [i128]>,
}

impl LaneInterpreter<'_> {
    /// Whether a pixel is not as the lanes assume. Nothing else that they compute then has meaning.
    pub fn is_misspeculated(&self, lanes: &Lanes) -> bool {
        let is_violation = |&at: &usize| matches!(lanes[at].op, LaneOp::Total(Fold::Violation, _));
        // The driver watches one such total.
        let violation = (0..lanes.len()).rfind(is_violation);
        violation.is_some_and(|at| self.run_until(lanes, at + 1).is_misspeculated)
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
                self.sink(node, &args, &mut sinks);
            } else {
                planes.insert(
                    at,
                    self.compute(
                        node,
                        node.args.first().map_or(node.ty, |&arg| lanes[arg].ty),
                        &args,
                    ),
                );
            }
        }
        sinks
    }

    fn plane(&self, lane: impl Fn(i32, i32) -> i64) -> LaneRows {
        let row = |y| (0..self.width).map(|x| lane(x, y)).collect();
        LaneRows((0..self.height).map(row).collect())
    }

    fn pixels(&self, plane: &LaneRows) -> Vec<i32> {
        let row = |y| (0..self.width).map(move |x| plane.at(x, y) as i32);
        (0..self.height).flat_map(row).collect()
    }

    fn load(&self, image: &ImageValue) -> LaneRows {
        self.plane(|x, y| image.pixels[(y * self.width + x) as usize].into())
    }

    /// The rows of a view, which have `count` samples for each pixel.
    fn samples(&self, view: usize, count: usize, subsampled: bool, ty: LaneType) -> LaneRows {
        let rows = Vec::from_iter(self.views[&view].pixels.chunks(self.width as usize * count));
        let lane = |&sample: &i32| ty.int().convert(sample.into()) as i64;
        let row = |y: i32| {
            rows[y as usize >> u8::from(subsampled)]
                .iter()
                .map(lane)
                .collect()
        };
        LaneRows((0..self.height).map(row).collect())
    }

    fn is_inside(&self, x: i32, y: i32) -> bool {
        (0..self.width).contains(&x) && (0..self.height).contains(&y)
    }

    fn tap(&self, plane: &LaneRows, x: i32, y: i32, pad: Border) -> i64 {
        match (pad.locate(x, self.width), pad.locate(y, self.height), pad) {
            (Some(x), Some(y), _) => plane.at(x, y),
            (.., Border::Constant(pad)) => pad.into(),
            _ => panic!("a tap has no padding"),
        }
    }

    /// As a kernel gets it, in an `int32_t`.
    fn uniform(&self, uniform: &Uniform) -> i64 {
        let value = evaluate(&mut uniform.to_string().as_str(), self.scalars);
        (value as i32).into()
    }

    fn compute(&self, node: &LaneNode, from: LaneType, args: &[&LaneRows]) -> LaneRows {
        let wrap = |value: i64| node.ty.int().convert(value.into()) as i64;
        match node.op {
            LaneOp::Source(RowSource::View(view)) => self.samples(view, 1, false, node.ty),
            LaneOp::Source(RowSource::Interleaved {
                view,
                samples,
                subsampled,
            }) => self.samples(view, samples, subsampled, node.ty),
            LaneOp::Channel(load) => self.plane(|x, y| {
                args[0].at(
                    (x >> u8::from(load.subsampled[0])) * load.channels as i32
                        + load.channel as i32,
                    y,
                )
            }),
            LaneOp::Lookup(table, _) => {
                self.plane(|x, y| wrap(self.tables[table][args[0].at(x, y) as usize] as i64))
            }
            LaneOp::Source(RowSource::Weights(ref scalars)) => {
                let scalars = Vec::from_iter(scalars.iter().map(|it| self.uniform(it)));
                self.plane(|x, y| wrap(self.divisor(&scalars, x, y)))
            }
            LaneOp::Splat(ref value) => {
                let value = wrap(self.uniform(value));
                self.plane(|_, _| value)
            }
            LaneOp::Stage(
                stage @ (DriverStage::Box(border) | DriverStage::Dots(border)),
                ref scalars,
            ) => {
                let k = Vec::from_iter(scalars.iter().map(|it| i128::from(self.uniform(it))));
                let (grid, bias, offset) = match stage {
                    DriverStage::Box(_) => (
                        Grid::new(vec![1; (k[0] * k[1]) as usize], [k[0], k[1], k[2], k[3]]),
                        0,
                        0,
                    ),
                    _ => (
                        Grid::new(self.tables[k[4] as usize].into(), [k[0], k[1], k[2], k[3]]),
                        k[5],
                        k[6],
                    ),
                };
                let is_high = stage == DriverStage::Dots(border) && from >= node.ty;
                let taps = grid.taps();
                self.plane(|x, y| {
                    let term = |it: &Tap| {
                        let tap = self.tap(args[0], x + it.dx, y + it.dy, border);
                        (from.int().convert(tap.into()) + bias) * it.weight
                    };
                    let sum = taps.iter().map(term).sum::<i128>() + offset;
                    match is_high {
                        true => apply(Simd::Narrow, node.ty, i64::from(sum as i32 >> 16), 0),
                        false => wrap(sum as i64),
                    }
                })
            }
            // A mean is saturated to its own depth.
            LaneOp::Stage(
                stage @ DriverStage::Grid {
                    combine: Combine::Mean,
                    ..
                },
                ref scalars,
            ) => self.stage(stage, (node.ty, node.ty), scalars, args[0]),
            // Bits are held as masks of bytes here.
            LaneOp::Stage(stage, ref scalars) if from == LaneType::Bit => {
                self.stage(stage, (LaneType::U8, LaneType::U8), scalars, args[0])
            }
            LaneOp::Stage(stage, ref scalars) => {
                self.stage(stage, (from, node.ty), scalars, args[0])
            }
            LaneOp::Column(morph, window) => self.plane(|x, y| {
                let rows = (y - window.up).max(0)..self.height.min(y + window.down + 1);
                let extreme = |a, b| apply(node.ty.extreme(morph), node.ty, a, b);
                rows.map(|y| args[0].at(x, y)).reduce(extreme).unwrap()
            }),
            LaneOp::Tap { dx, dy, pad } => {
                self.plane(|x, y| wrap(self.tap(args[0], x + dx, y + dy, pad)))
            }
            LaneOp::Extreme(ref extreme) => self.plane(|x, y| {
                let tap =
                    |&(dx, dy): &(i32, i32)| wrap(self.tap(args[0], x + dx, y + dy, extreme.pad));
                let best = |a, b| apply(node.ty.extreme(extreme.morph), node.ty, a, b);
                extreme.taps.iter().map(tap).reduce(best).unwrap()
            }),
            LaneOp::RowSum(ref sum) => self.plane(|x, y| {
                let term = |(dx, weight)| {
                    self.tap(args[0], x + dx, y + sum.dy, sum.pad) * i64::from(weight)
                };
                wrap(sum.taps().into_iter().map(term).sum())
            }),
            LaneOp::Luma(luma) => self.plane(|x, y| {
                let terms = (0..3).map(|at| args[at].at(x, y) * i64::from(luma.weights[at]));
                (terms.sum::<i64>() + (1 << (luma.bits - 1))) >> luma.bits
            }),
            LaneOp::Pack | LaneOp::Unpack | LaneOp::Simd(Simd::WidenMask | Simd::NarrowMask) => {
                self.plane(|x, y| match args[0].at(x, y) {
                    0 => 0,
                    -1 | 255 => wrap(-1),
                    other => panic!("{other} is no mask"),
                })
            }
            LaneOp::Simd(Simd::Select) => self.plane(|x, y| match args[0].at(x, y) {
                0 => args[2].at(x, y),
                -1 | 255 => args[1].at(x, y),
                other => panic!("{other} is no mask"),
            }),
            LaneOp::Simd(Simd::Fma) => self.plane(|x, y| {
                let [a, b, c] = [0, 1, 2].map(|at| float(args[at].at(x, y)));
                wrap(a.mul_add(b, c).to_bits().into())
            }),
            LaneOp::Simd(op) => {
                let (left, right) = (args[0], args[args.len() - 1]);
                self.plane(|x, y| wrap(apply(op, node.ty, left.at(x, y), right.at(x, y))))
            }
            // A vector that touches the border takes the slow way in all its lanes.
            LaneOp::NearBorder { columns, rows } => self.plane(|x, y| {
                let (columns, rows) = (columns as i32, rows as i32);
                if self.is_inside(x - columns, y - rows) && self.is_inside(x + columns, y + rows) {
                    assert_eq!(args[0].at(x, y), args[1].at(x, y), "the two ways differ");
                }
                args[0].at(x, y)
            }),
            LaneOp::Write(_) | LaneOp::Total(..) => unreachable!("sinks make no lanes"),
        }
    }

    /// What a mean with these scalars divides by.
    fn divisor(&self, scalars: &[i64], x: i32, y: i32) -> i64 {
        let grid = Grid::new(
            self.tables[scalars[4] as usize].into(),
            [0, 1, 2, 3].map(|at| scalars[at].into()),
        );
        let present = grid
            .taps()
            .into_iter()
            .filter(|tap| self.is_inside(x + tap.dx, y + tap.dy));
        let total = present.map(|tap| tap.weight as i64).sum();
        if total == 0 { 1 } else { total }
    }

    /// The driver's stages mean what the graph's windows do, at the depth of their lanes.
    fn stage(
        &self,
        stage: DriverStage,
        types: (LaneType, LaneType),
        scalars: &[Uniform],
        input: &LaneRows,
    ) -> LaneRows {
        let mut scalars = Vec::from_iter(scalars.iter().map(|it| self.uniform(it)));
        let depth = |ty: LaneType| match stage {
            DriverStage::Grid {
                on_floats: true, ..
            } => Depth::F32,
            _ => [Depth::U8, Depth::I16, Depth::I32][ty as usize - 1],
        };
        let ty = |ty: LaneType| {
            Type::Image(ImageType {
                depth: depth(ty),
                extent: Extent(0),
            })
        };
        let mut graph = Graph::default();
        let mut args = vec![graph.add(Op::Input(0), &[], ty(types.0), None)];
        let mut images = vec![ImageValue::plane(
            depth(types.0),
            self.width as usize,
            self.height as usize,
            self.pixels(input),
        )];
        let (combine, taps, border) = match stage {
            DriverStage::Steps(morph) => {
                scalars[1] = (scalars[1] as u32).into();
                (Combine::Extreme(morph), Taps::Element, Border::Skip)
            }
            DriverStage::Grid {
                combine, border, ..
            } => {
                scalars.truncate(5);
                let weights = self.tables[scalars.pop().unwrap() as usize]
                    .iter()
                    .map(|&it| it as i32);
                images.push(ImageValue::plane(
                    Depth::I32,
                    weights.len(),
                    1,
                    weights.collect(),
                ));
                args.push(graph.add(Op::LoadTable(1), &[], Type::Table(Depth::I32), None));
                (
                    combine,
                    Taps::Grid,
                    if combine == Combine::Mean {
                        Border::Skip
                    } else {
                        border
                    },
                )
            }
            _ => (Combine::Median, Taps::Element, Border::Skip),
        };
        args.extend(
            scalars
                .iter()
                .map(|&it| graph.constant(Int::I64, it.into())),
        );
        let value = graph.add(
            Op::Window(Window {
                combine,
                taps,
                border,
            }),
            &args,
            ty(types.1),
            None,
        );
        graph.stores.push(Store { image: 0, value });
        self.load(&graph.evaluate(&images, &[]).stores[&0])
    }

    fn sink(&self, node: &LaneNode, inputs: &[&LaneRows], sinks: &mut Sinks) {
        let pixels = self.pixels(inputs[0]);
        let total = |fold| match fold {
            Fold::Least => i64::from(*pixels.iter().min().unwrap()),
            Fold::Greatest => i64::from(*pixels.iter().max().unwrap()),
            Fold::WideSum => pixels.iter().copied().map(i64::from).sum(),
            _ => pixels.iter().copied().fold(0, i32::wrapping_add).into(),
        };
        match node.op {
            LaneOp::Total(Fold::Violation, _) => {
                sinks.is_misspeculated = pixels.iter().any(|&it| it != 0)
            }
            LaneOp::Total(fold, number) => _ = sinks.totals.insert(number, total(fold)),
            LaneOp::Stage(DriverStage::Locate(fold, number), _) => {
                let best = total(fold);
                let place = pixels.iter().position(|&it| i64::from(it) == best).unwrap() as i64;
                let width = i64::from(self.width);
                sinks
                    .totals
                    .insert(number, ((place / width) << 32) | (place % width));
            }
            LaneOp::Stage(DriverStage::Histogram(first), _) => {
                for pixel in pixels {
                    *sinks.totals.entry(first + pixel as usize).or_default() += 1;
                }
            }
            LaneOp::Write(view) => {
                let channels = Vec::from_iter(inputs.iter().map(|input| self.pixels(input)));
                let pixel = |at: usize| channels.iter().map(move |channel| channel[at]);
                sinks
                    .written
                    .insert(view, (0..pixels.len()).flat_map(pixel).collect());
            }
            _ => unreachable!("that is no sink"),
        }
    }
}

fn float(bits: i64) -> f32 {
    f32::from_bits(bits as u32)
}

/// The result before it is wrapped to `ty`.
fn apply(op: Simd, ty: LaneType, a: i64, b: i64) -> i64 {
    let range = ty.range();
    let saturate = |value: i64| value.clamp(range.low as i64, range.high as i64);
    let mask = |holds: bool| -i64::from(holds);
    match op {
        Simd::And => a & b,
        Simd::Or => a | b,
        Simd::Xor => a ^ b,
        Simd::AndNot => !a & b,
        Simd::Add => a + b,
        Simd::Sub => a - b,
        Simd::Mul => a * b,
        Simd::AddSat => saturate(a + b),
        Simd::SubSat => saturate(a - b),
        Simd::AbsDiff => (a - b).abs(),
        Simd::Abs => a.abs(),
        Simd::Average => (a + b + 1) >> 1,
        Simd::RoundingShr(count) => (a + (1 << (count - 1))) >> count,
        Simd::Min => a.min(b),
        Simd::Max => a.max(b),
        Simd::Eq => mask(a == b),
        Simd::Gt => mask(a > b),
        Simd::Ge => mask(a >= b),
        Simd::Log2 => a.max(1).ilog2().into(),
        Simd::MulHigh => (a * b) >> 16,
        Simd::MulHighUnsigned => ((a & 0xffff) * (b & 0xffff)) >> 16,
        Simd::RoundingMulHigh => (a * b + (1 << 14)) >> 15,
        Simd::RoundToByte => (float(a).round_ties_even() as i32).into(),
        Simd::Shr(count) => a >> count,
        Simd::ShrUnsigned(count) => (a & 0xffff) >> count,
        Simd::ShrBy => (a & 0xffff) >> b,
        Simd::Dot([first, second]) => saturate(a * i64::from(first) + b * i64::from(second)),
        Simd::WidenUnsigned => a & 0xffff,
        Simd::FloatDiv => (float(a) / float(b)).to_bits().into(),
        Simd::Scale => (a as f32 * f32::from_bits(b as u32)) as i64,
        Simd::DivSmall => (a as f32 / b as f32) as i64,
        Simd::DivLarge => a.checked_div(b).unwrap_or(JUNK),
        Simd::Widen | Simd::WidenMask | Simd::NarrowMask => a,
        Simd::Narrow => saturate(a),
        Simd::ToFloat => (a as f32).to_bits().into(),
        Simd::Round => float(a).round_ties_even() as i64,
        Simd::Truncate => float(a) as i64,
        Simd::FloatAdd => (float(a) + float(b)).to_bits().into(),
        Simd::FloatSub => (float(a) - float(b)).to_bits().into(),
        Simd::FloatMul => (float(a) * float(b)).to_bits().into(),
        Simd::Sqrt => float(a).sqrt().to_bits().into(),
        Simd::FloatGt => mask(float(a) > float(b)),
        Simd::FloatEq => mask(float(a) == float(b)),
        Simd::FloatMin => [b, a][usize::from(float(a) < float(b))],
        Simd::FloatMax => [b, a][usize::from(float(a) > float(b))],
        Simd::Fma | Simd::Select => unreachable!("it has three operands"),
    }
}

/// The divisor that stands for this one, and the bits of that less one.
fn divisor_bits(divisor: i64) -> (i64, i64) {
    let divisor = if divisor < 1 {
        65536
    } else {
        divisor.min(65536)
    };
    (divisor, (2 * divisor - 1).ilog2().into())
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
    } else if eat(text, "fr_divisor_bits(") {
        divisor_bits(evaluate(text, scalars)).1
    } else if eat(text, "fr_divisor_factor(") {
        let (divisor, bits) = divisor_bits(evaluate(text, scalars));
        65536 * ((1 << bits) - divisor) / divisor + 1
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
