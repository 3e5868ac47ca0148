//! The `mppa` target: lists of commands that each cluster runs on its tiles.

mod list;
mod write;

use std::ops::Range as Run;

use super::order::Order;
use super::{WIDEST, kernel};
use crate::graph::Op;
use crate::graph::range::Range;
use crate::target::Target;
use crate::target::device::{Device, Machine, Pass, Piece};
use crate::target::options::Options;
use list::{List, Lister};

pub(crate) struct Mppa {
    slots: usize,
}

impl Mppa {
    pub fn target(options: &Options) -> Box<dyn Target> {
        let slots = options.number("mppa.slots");
        Device::target(Mppa { slots }, options)
    }
}

/// The cuts of one order that cost least, as cycles and then as images moved.
fn cheapest_runs(lister: &Lister) -> ((u64, usize), Vec<Run<usize>>) {
    let length = lister.order.nodes.len();
    // For each place, the least cost of all before it, and where the last run of that starts.
    let mut best = vec![((u64::MAX, 0), 0); length + 1];
    best[0].0 = (0, 0);
    for start in 0..length {
        let (cycles, moved) = best[start].0;
        let fitting = (start + 1..=length).map_while(|end| Some((end, lister.list(start..end)?)));
        for (end, list) in fitting {
            let cost = (cycles + list.cycles, moved + list.transfers);
            best[end] = best[end].min((cost, start));
        }
    }
    let (mut runs, mut end) = (Vec::new(), length);
    while end > 0 {
        runs.push(best[end].1..end);
        end = best[end].1;
    }
    runs.reverse();
    (best[length].0, runs)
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
            Op::Convolve { .. } => Some("has no convolution".to_owned()),
            _ => kernel::refuses_grid(op, operands),
        }
    }

    /// Beyond this, the halo costs more than the transfers that are saved.
    fn unrolling(&self) -> usize {
        8
    }

    fn widest(&self) -> Option<usize> {
        Some(WIDEST)
    }

    fn map(&self, piece: &Piece) -> Vec<Pass> {
        let orders = Order::candidates(piece);
        let listers = orders
            .iter()
            .map(|order| Lister::new(piece, order, self.slots));
        let choices = listers.map(|lister| (cheapest_runs(&lister), lister));
        let best = choices.min_by_key(|((cost, _), _)| *cost);
        let ((_, runs), lister) = best.expect("there is always the order as written");
        let pass = |run: Run<usize>| {
            let list: List = lister
                .list(run.clone())
                .expect("the search found that it fits");
            write::pass(piece, lister.order, run, &list)
        };
        runs.into_iter().map(pass).collect()
    }
}
