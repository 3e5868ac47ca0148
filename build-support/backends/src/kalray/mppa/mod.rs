//! The `mppa` target: lists of commands that each cluster runs on its tiles.

mod cost;
mod list;
mod write;

use std::ops::Range as Run;

use super::order::LinearOrder;
use super::{WIDEST, kernel};
use crate::Target;
use crate::device::{DevicePass, DeviceTarget, Machine, Piece};
use crate::mapping::FRAME;
use crate::settings::TargetSettings;
use freia_graph::range::Range;
use freia_graph::{Freia, Op};
use list::{CommandList, ListBuilder};

pub struct Mppa {
    pub(super) slots: usize,
}

impl Mppa {
    pub fn target(settings: &TargetSettings) -> Box<dyn Target> {
        let slots = settings.mppa_slots;
        DeviceTarget::target(Mppa { slots }, settings)
    }
}

/// The positions at which a cut is tried. Those within a chain cost much the same, so a long order
/// tries only some of them.
fn places(order: &LinearOrder) -> Vec<usize> {
    let length = order.nodes.len();
    let stride = length.div_ceil(128).clamp(1, 4);
    let inner = (0..length).filter(|&place| place % stride == 0 || !order.continues_chain(place));
    inner.chain([length]).collect()
}

/// The runs of one order that take the fewest cycles, and among those the fewest transfers. Also
/// returns that cost.
fn cheapest_runs(builder: &ListBuilder) -> ((u64, usize), Vec<Run<usize>>) {
    let places = places(builder.order);
    // For each place, the least cost of all before it, and where the last run of that starts.
    let mut best = vec![((u64::MAX, 0), 0); places.len()];
    best[0].0 = (0, 0);
    for start in 0..places.len() {
        let (cycles, moved) = best[start].0;
        let list = |end: usize| Some((end, builder.list(places[start]..places[end])?));
        for (end, list) in (start + 1..places.len()).map_while(list) {
            let cost = (cycles + list.cost.cycles(FRAME), moved + list.transfers);
            best[end] = best[end].min((cost, start));
        }
    }
    let (mut runs, mut end) = (Vec::new(), places.len() - 1);
    let least = best[end].0;
    while end > 0 {
        runs.push(places[best[end].1]..places[end]);
        end = best[end].1;
    }
    runs.reverse();
    (least, runs)
}

impl Machine for Mppa {
    fn name(&self) -> &'static str {
        "MPPA"
    }

    fn preamble(&self) -> String {
        freia_templates::MPPA.to_owned()
    }

    fn parameters(&self) -> Vec<(&'static str, usize)> {
        Vec::new()
    }

    fn refuses(&self, op: Op, operands: &[Range]) -> Option<String> {
        match op {
            Op::Freia(Freia::Convolve { .. }) => Some("has no convolution".to_owned()),
            _ => kernel::refuses_grid(op, operands),
        }
    }

    /// Beyond this, the halo costs more than the transfers that are saved.
    fn unrolling(&self) -> usize {
        8
    }

    /// Lists name an image by its address, as only the simulator does.
    fn is_portable(&self) -> bool {
        false
    }

    fn widest(&self) -> Option<usize> {
        Some(WIDEST)
    }

    fn map(&self, piece: &Piece) -> Vec<DevicePass> {
        let orders = LinearOrder::candidates(piece);
        let builders = orders
            .iter()
            .map(|order| ListBuilder::new(piece, order, self.slots));
        let choices = builders.map(|builder| (cheapest_runs(&builder), builder));
        let best = choices.min_by_key(|((cost, _), _)| *cost);
        let ((_, runs), builder) = best.expect("there is always the order as written");
        let pass = |run: Run<usize>| {
            let list: CommandList = builder
                .list(run.clone())
                .expect("the search found that it fits");
            write::pass(piece, builder.order, run, &list)
        };
        runs.into_iter().map(pass).collect()
    }
}
