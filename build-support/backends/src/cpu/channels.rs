//! A pass that treats all channels alike need not separate them. It runs on the samples as they lie,
//! as on one plane that is so many times as wide.

use std::collections::HashMap;

use super::lanes::{Extreme, LaneId, LaneNode, LaneOp, LaneType, Lanes, RowSource, RowSum};
use freia_graph::Border;

/// Loading more taps than this one by one takes longer than separating the channels.
const MOST_LOADED: usize = 24;

fn repeats_margins(node: &LaneNode) -> bool {
    let (offsets, pad) = node.offsets();
    offsets.iter().any(|&(dx, _)| dx != 0) && !matches!(pad, Border::Constant(_))
}

/// Copies what one channel of the result is made of.
struct ChannelCopy<'a> {
    old: &'a Lanes,
    new: &'a mut Lanes,
    channel: usize,
    channels: usize,
    copies: HashMap<LaneId, LaneId>,
}

impl ChannelCopy<'_> {
    /// `None` if it takes another channel, or has no such form.
    fn copy(&mut self, at: LaneId) -> Option<LaneId> {
        if let Some(&copy) = self.copies.get(&at) {
            return Some(copy);
        }
        let (node, stride) = (&self.old[at], self.channels as i32);
        let op = match node.op {
            LaneOp::Channel(load) => {
                let LaneOp::Source(RowSource::Interleaved { view, .. }) = self.old[node.args[0]].op
                else {
                    unreachable!("a channel is of interleaved samples");
                };
                let own = (self.channel, self.channels, [false; 2]);
                return ((load.channel, load.channels, load.subsampled) == own).then(|| {
                    self.new
                        .add(LaneOp::Source(RowSource::View(view)), &[], node.ty)
                });
            }
            // The driver does not repeat several bits in a margin.
            _ if node.ty == LaneType::Bit && repeats_margins(node) => return None,
            LaneOp::Tap { dx, dy, pad } => LaneOp::Tap {
                dx: dx * stride,
                dy,
                pad,
            },
            LaneOp::Extreme(ref extreme) => {
                let spread = Extreme {
                    taps: extreme
                        .taps
                        .iter()
                        .map(|&(dx, dy)| (dx * stride, dy))
                        .collect(),
                    step: stride,
                    ..*extreme
                };
                (spread.taps.len() <= MOST_LOADED || spread.fits_registers(node.ty))
                    .then_some(())?;
                LaneOp::Extreme(spread)
            }
            LaneOp::RowSum(ref sum) => LaneOp::RowSum(RowSum {
                dx: sum.dx * stride,
                step: stride,
                ..sum.clone()
            }),
            LaneOp::Stage(..) | LaneOp::Source(_) | LaneOp::NearBorder { .. } => return None,
            _ => node.op.clone(),
        };
        let args = Option::<Vec<_>>::from_iter(node.args.iter().map(|&arg| self.copy(arg)))?;
        let copy = match (&op, &args[..]) {
            // This puts operands that commute in one order.
            (&LaneOp::Simd(op), &[left, right]) if !op.widens() => self.new.apply(op, left, right),
            _ => self.new.add(op, &args, node.ty),
        };
        self.copies.insert(at, copy);
        Some(copy)
    }
}

/// The lanes of one such plane, and the number of channels in it.
pub(super) fn merged(old: &Lanes) -> Option<(Lanes, usize)> {
    let sinks = Vec::from_iter((0..old.len()).map(|at| &old[at]).filter(|it| it.is_sink()));
    let channels = sinks.first()?.args.len();
    let is_colour = |op: &LaneOp, count| matches!(op, LaneOp::Write(_)) && count == channels;
    (channels > 1 && sinks.iter().all(|it| is_colour(&it.op, it.args.len()))).then_some(())?;
    let mut new = Lanes::default();
    let mut of_channel = |channel: usize| {
        let copies = HashMap::new();
        let mut it = ChannelCopy {
            old,
            new: &mut new,
            channel,
            channels,
            copies,
        };
        Option::<Vec<_>>::from_iter(sinks.iter().map(|sink| it.copy(sink.args[channel])))
    };
    let values = of_channel(0)?;
    (1..channels)
        .all(|it| of_channel(it).as_ref() == Some(&values))
        .then_some(())?;
    for (sink, value) in sinks.iter().zip(values) {
        new.add(sink.op.clone(), &[value], sink.ty);
    }
    Some((new, channels))
}
