//! Work on interleaved bytes as they lie, where the same is done to each channel. It spares wide vectors
//! the shuffles that separate the channels and put them together again.

use std::collections::BTreeSet;

use super::super::fuse::RowKernel;
use super::super::lanes::{LaneId, LaneOp, LaneType, Lanes, Luma, Simd};
use super::body::KernelWriter;
use super::names::name;

/// A tree is followed no further down than this.
const DEEPEST: usize = 6;

/// What one channel has.
#[derive(Clone, Copy, PartialEq)]
enum Operand {
    Plane(LaneId),
    Byte(u8),
}

/// What a node has where `mask` is set, and what elsewhere. A choice of a constant is held as logic.
fn choices(lanes: &Lanes, at: LaneId, mask: LaneId) -> Option<[Operand; 2]> {
    use Operand::{Byte, Plane};
    let other = |a: LaneId, b: LaneId| {
        [(a, b), (b, a)]
            .into_iter()
            .find(|it| it.0 == mask)
            .map(|it| Plane(it.1))
    };
    match (&lanes[at].op, &lanes[at].args[..]) {
        _ if at == mask => Some([Byte(255), Byte(0)]),
        (LaneOp::Simd(Simd::Select), &[own, yes, no]) if own == mask => {
            Some([Plane(yes), Plane(no)])
        }
        (LaneOp::Simd(Simd::AndNot), &[own, no]) if own == mask => Some([Byte(0), Plane(no)]),
        (LaneOp::Simd(Simd::And), &[a, b]) => Some([other(a, b)?, Byte(0)]),
        (LaneOp::Simd(Simd::Or), &[a, b]) => Some([Byte(255), other(a, b)?]),
        _ => None,
    }
}

/// One value for each channel, as an expression on their samples.
enum Samples {
    /// The first channels of this source, which has so many.
    Source(LaneId, i32),
    /// The same value in each.
    Repeated(LaneId),
    Splats(Vec<Operand>),
    Apply(Simd, Vec<Samples>),
    /// The bits of the second where the first has them, and elsewhere those of the third.
    Select(Vec<Samples>),
}

impl Samples {
    fn of(
        lanes: &Lanes,
        is_held: &dyn Fn(LaneId) -> bool,
        channels: &[LaneId],
        depth: usize,
    ) -> Option<Samples> {
        let (first, all) = (&lanes[channels[0]], || {
            channels.iter().map(|&at| &lanes[at])
        });
        (first.ty == LaneType::U8 && depth < DEEPEST).then_some(())?;
        if channels.iter().all(|&at| at == channels[0]) {
            return Some(Samples::Repeated(channels[0]));
        }
        channels.iter().all(|&at| is_held(at)).then_some(())?;
        match first.op {
            LaneOp::Splat(_) => Samples::of_operands(
                lanes,
                is_held,
                channels.iter().map(|&it| Operand::Plane(it)).collect(),
                DEEPEST,
            ),
            LaneOp::Channel(load) if load.subsampled == [false; 2] => {
                let is_own = |(channel, it): (usize, &LaneId)| {
                    lanes[*it].op == LaneOp::Channel(freia_graph::Load { channel, ..load })
                };
                channels
                    .iter()
                    .enumerate()
                    .all(is_own)
                    .then(|| Samples::Source(first.args[0], load.channels as i32))
            }
            LaneOp::Simd(op) if all().all(|it| it.op == first.op) => {
                let mut operands = Vec::from_iter(all().map(|it| it.args.clone()));
                // Operands that commute are in the order in which they were made.
                for own in operands.iter_mut().filter(|_| op.commutes()) {
                    own.sort_by_key(|arg| !all().all(|it| it.args.contains(arg)));
                }
                let operand = |at: usize| {
                    Samples::of(
                        lanes,
                        is_held,
                        &Vec::from_iter(operands.iter().map(|it| it[at])),
                        depth + 1,
                    )
                };
                Some(Samples::Apply(
                    op,
                    Option::from_iter((0..first.args.len()).map(operand))?,
                ))
            }
            _ => first.args.iter().find_map(|&mask| {
                let choices = Option::<Vec<_>>::from_iter(
                    channels.iter().map(|&at| choices(lanes, at, mask)),
                )?;
                let [yes, no] = [0, 1].map(|at| {
                    Samples::of_operands(
                        lanes,
                        is_held,
                        choices.iter().map(|it| it[at]).collect(),
                        depth + 1,
                    )
                });
                Some(Samples::Select(vec![Samples::Repeated(mask), yes?, no?]))
            }),
        }
    }

    fn of_operands(
        lanes: &Lanes,
        is_held: &dyn Fn(LaneId) -> bool,
        channels: Vec<Operand>,
        depth: usize,
    ) -> Option<Samples> {
        let plane = |it: &Operand| match *it {
            Operand::Plane(plane) => Some(plane),
            Operand::Byte(_) => None,
        };
        if channels
            .iter()
            .filter_map(plane)
            .all(|it| lanes.uniform(it).is_some())
        {
            return Some(Samples::Splats(channels));
        }
        Samples::of(
            lanes,
            is_held,
            &Option::<Vec<_>>::from_iter(channels.iter().map(plane))?,
            depth,
        )
    }

    fn leaves(&self) -> Vec<&Samples> {
        match self {
            Samples::Apply(_, operands) | Samples::Select(operands) => {
                operands.iter().flat_map(Samples::leaves).collect()
            }
            leaf => vec![leaf],
        }
    }

    /// The number of channels in its sources, if it has any and they agree.
    fn stride(&self) -> Option<i32> {
        let stride = |leaf: &Samples| match leaf {
            Samples::Source(_, channels) => Some(*channels),
            _ => None,
        };
        let all = BTreeSet::from_iter(self.leaves().into_iter().filter_map(stride));
        all.first().copied().filter(|_| all.len() == 1)
    }

    /// For the operands of a [`Luma`].
    fn of_quads(
        lanes: &Lanes,
        is_held: &dyn Fn(LaneId) -> bool,
        channels: &[LaneId],
    ) -> Option<Samples> {
        let is_placed = |leaf: &Samples| match leaf {
            Samples::Repeated(value) => lanes.uniform(*value).is_some(),
            leaf => matches!(leaf, Samples::Source(..)),
        };
        Samples::of(lanes, is_held, channels, 0)
            .filter(|it| it.stride().is_some() && it.leaves().into_iter().all(is_placed))
    }

    /// For the operands of a node, if it can take them so.
    fn for_node(lanes: &Lanes, kernel: &RowKernel, at: LaneId) -> Option<Samples> {
        let (args, is_held) = (&lanes[at].args, |at| kernel.nodes.contains(&at));
        let count = args.len() as i32;
        match lanes[at].op {
            LaneOp::Luma(_) => Samples::of_quads(lanes, &is_held, args),
            LaneOp::Write(_) if count > 2 => Samples::of(lanes, &is_held, args, 0).filter(|it| {
                let has_stride =
                    |leaf: &Samples| !matches!(leaf, Samples::Source(_, own) if *own != count);
                it.leaves().into_iter().all(has_stride)
            }),
            _ => None,
        }
    }
}

/// Whether these are the first channels of an image, or what one expression makes of each.
pub fn are_on_samples(lanes: &Lanes, channels: &[LaneId]) -> bool {
    Samples::of_quads(lanes, &|_| true, channels).is_some()
}

/// The planes that a node needs if it works on samples, which it does if it can.
pub(super) fn planes_beside_samples(
    lanes: &Lanes,
    kernel: &RowKernel,
    at: LaneId,
) -> Option<Vec<LaneId>> {
    let planes = |leaf: &Samples| match leaf {
        Samples::Repeated(plane) => vec![*plane],
        _ => vec![],
    };
    Some(
        Samples::for_node(lanes, kernel, at)?
            .leaves()
            .into_iter()
            .flat_map(planes)
            .collect(),
    )
}

impl KernelWriter<'_> {
    /// Vector `index` of those that hold the samples of an iteration. `load` is the operation that finds it.
    fn samples(&mut self, samples: &Samples, load: &str, count: i32, index: i32) -> String {
        let expression = match samples {
            Samples::Source(source, _) => {
                format!(
                    "{load}({}, {count}, {index})",
                    self.address(self.own_row(*source), count, 0)
                )
            }
            Samples::Repeated(splat) if self.lanes.uniform(*splat).is_some() => {
                return self.operand(*splat).concat();
            }
            Samples::Repeated(plane) => format!(
                "v_repeat({}, {count}, {index})",
                self.operand(*plane).concat()
            ),
            Samples::Splats(splats) => {
                let splat = |it: &Operand| match *it {
                    Operand::Plane(splat) => self.operand(splat).concat(),
                    Operand::Byte(value) => self.splat(LaneType::U8, value),
                };
                let four = Vec::from_iter(splats.iter().cycle().take(4).map(splat));
                format!("v_pattern({}, {count}, {index})", four.join(", "))
            }
            Samples::Select(operands) => {
                let operands = Vec::from_iter(
                    operands
                        .iter()
                        .map(|it| self.samples(it, load, count, index)),
                );
                format!("v_select({})", operands.join(", "))
            }
            Samples::Apply(op, operands) => {
                let operands = Vec::from_iter(
                    operands
                        .iter()
                        .map(|it| self.samples(it, load, count, index)),
                );
                format!("v_{}({})", name(*op, LaneType::U8), operands.join(", "))
            }
        };
        self.define(LaneType::U8, expression)
    }

    fn as_samples(&self, at: LaneId) -> Option<Samples> {
        Samples::for_node(self.lanes, self.kernel, at).filter(|_| self.shape.is_wide())
    }

    /// The vectors that a write of several channels stores, if they can be made directly.
    pub(super) fn written_samples(&mut self, at: LaneId) -> Option<Vec<String>> {
        let (samples, count) = (self.as_samples(at)?, self.lanes[at].args.len() as i32);
        Some(Vec::from_iter((0..count).map(|index| {
            self.samples(&samples, "v_samples", count, index)
        })))
    }

    pub(super) fn luma(&mut self, at: LaneId, luma: Luma) -> String {
        let expression = if let Some(samples) = self.as_samples(at) {
            let count = samples.stride().expect("it has a source");
            let quads =
                Vec::from_iter((0..4).map(|index| self.samples(&samples, "v_quads", count, index)));
            let [picks, bytes, halves] = luma.factors().expect("it was made for that");
            format!(
                "v_luma_of_quads({}, {count}, {picks:#x}, {bytes:#x}, {halves:#x}, {})",
                quads.join(", "),
                luma.bits
            )
        } else {
            let planes = Vec::from_iter(
                self.lanes[at]
                    .args
                    .iter()
                    .map(|&it| self.operand(it).concat()),
            );
            let weights = luma.weights.map(|it| it.to_string()).join(", ");
            format!(
                "{}({}, {weights}, {})",
                self.op("luma"),
                planes.join(", "),
                luma.bits
            )
        };
        self.define(LaneType::U8, expression)
    }
}
