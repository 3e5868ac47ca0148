//! The `sigmac` target: graphs of agents, one to a core, that stream rows.

mod agents;
mod cost;
pub mod files;
mod link;
mod write;

use std::ops::Range as Run;

use super::kernel::{self, NEIGHBOURHOOD_CYCLES};
use super::order::LinearOrder;
use super::{CLUSTER_ROWS, CLUSTERS, WIDEST};
use crate::Target;
use crate::device::{DevicePass, DeviceTarget, Machine, Piece, Resident};
use crate::settings::TargetSettings;
use agents::Subgraph;
use freia_graph::range::Range;
use freia_graph::{Freia, Op};

/// A program has at most 256 agents in all, of which its root has 7.
const MOST_AGENTS: usize = 256 - 7;

pub struct Sigmac {
    pub(super) cores: usize,
}

impl Sigmac {
    pub fn target(settings: &TargetSettings) -> Box<dyn Target> {
        let cores = settings.sigmac_cores;
        DeviceTarget::target(Sigmac { cores }, settings)
    }

    /// Searches for the longest run from `start` that fits the chip. One operation always fits.
    fn longest(&self, piece: &Piece, order: &LinearOrder, start: usize, rate: u64) -> Subgraph {
        let build = |run: Run<usize>| Subgraph::new(piece, order, run, rate);
        let fits = |it: &Subgraph| {
            it.cores() <= self.cores
                && it.all_agents(&piece.graph) <= MOST_AGENTS
                && it.rows() <= CLUSTERS * CLUSTER_ROWS
        };
        let (mut best, mut too_far) = (build(start..start + 1), order.nodes.len() + 1);
        let mut stride = self.cores;
        while best.run.end + 1 < too_far {
            let longer = build(start..(best.run.end + stride).min(too_far - 1));
            if fits(&longer) {
                (best, stride) = (longer, 2 * stride);
            } else {
                too_far = longer.run.end;
                stride = ((too_far - best.run.end) / 2).max(1);
            }
        }
        best
    }

    /// A launch takes about as long whatever its length, so each gets all that it can hold.
    fn cut(&self, piece: &Piece, order: &LinearOrder, rate: u64) -> Vec<Subgraph> {
        let (mut subgraphs, mut start) = (Vec::new(), 0);
        while start < order.nodes.len() {
            let subgraph = self.longest(piece, order, start, rate);
            start = subgraph.run.end;
            subgraphs.push(subgraph);
        }
        subgraphs
    }
}

impl Machine for Sigmac {
    fn name(&self) -> &'static str {
        "Sigma-C"
    }

    fn preamble(&self) -> String {
        "#include \"freia_sigmac.h\"\n".to_owned()
    }

    fn parameters(&self) -> Vec<(&'static str, usize)> {
        vec![("FREIA_SIM_SIGMAC_CORES", self.cores)]
    }

    fn refuses(&self, op: Op, operands: &[Range]) -> Option<String> {
        match op {
            Op::Freia(Freia::Convolve { width, height }) if width.max(height) > 3 => {
                Some(format!("has no {width}x{height} convolution"))
            }
            _ => kernel::refuses_grid(op, operands),
        }
    }

    /// A step takes two cores, and the queues for its mask grow with each step before it.
    fn unrolling(&self) -> usize {
        (self.cores.saturating_sub(6) / 2).clamp(1, 32)
    }

    /// Passes load the simulator's tables.
    fn is_portable(&self) -> bool {
        false
    }

    fn widest(&self) -> Option<usize> {
        Some(WIDEST)
    }

    /// Tries ever larger merged agents. One that is slower than every other stage slows all rows
    /// down, which pays only if it saves a launch.
    fn map(&self, piece: &Piece) -> Vec<DevicePass> {
        let orders = LinearOrder::candidates(piece);
        let mergeable = piece
            .graph
            .ids()
            .filter(|&id| agents::can_merge(&piece.graph, id));
        let mergeable = mergeable.count() as u64;
        let slower = (0..).map(|doublings| NEIGHBOURHOOD_CYCLES << doublings);
        let mut choices = Vec::new();
        for rate in [1, 2, 4].into_iter().chain(slower) {
            choices.extend(
                orders
                    .iter()
                    .map(|order| (order, self.cut(piece, order, rate))),
            );
            if rate >= mergeable || choices.iter().any(|(_, subgraphs)| subgraphs.len() == 1) {
                break;
            }
        }
        let cost = |subgraphs: &[Subgraph]| -> (u64, usize) {
            let moved = subgraphs
                .iter()
                .map(|it| it.traffic.inputs.len() + it.traffic.outputs.len());
            (subgraphs.iter().map(Subgraph::cycles).sum(), moved.sum())
        };
        let best = choices
            .into_iter()
            .min_by_key(|(_, subgraphs)| cost(subgraphs));
        let (order, subgraphs) = best.expect("there is always the order as written");
        Vec::from_iter(
            subgraphs
                .into_iter()
                .map(|it| write::pass(piece, order, it)),
        )
    }

    fn link(&self, residents: &[Resident]) -> String {
        link::link(residents, self.cores)
    }
}
