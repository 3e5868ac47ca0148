//! Reductions, as running totals.

use super::super::lanes::{DriverStage, Fold, LaneId, LaneOp, LaneType, Simd};
use super::{Held, PassLowering};
use crate::split::Pass;
use freia_graph::range::Range;
use freia_graph::{Depth, Graph, Id, Op, Reduce};

#[derive(Clone, Copy)]
pub(in crate::cpu) struct Reduction {
    pub id: Id,
    pub reduce: Reduce,
    /// The number of its first total. An extreme is left there as a [`SortKey`](super::window).
    pub total: usize,
}

impl Reduction {
    /// The number after its last total.
    pub fn end(self) -> usize {
        self.total
            + if self.reduce == Reduce::Histogram {
                256
            } else {
                1
            }
    }
}

pub(in crate::cpu) fn reductions(graph: &Graph, pass: &Pass) -> Vec<Reduction> {
    let mut all: Vec<Reduction> = vec![];
    for &id in &pass.nodes {
        if let Op::Reduce(reduce) = graph[id].op {
            let total = all.last().map_or(0, |last| last.end());
            all.push(Reduction { id, reduce, total });
        }
    }
    all
}

impl PassLowering<'_> {
    /// Gathers the bits that no pixel of these planes may have. The driver watches one such total. From here
    /// on, they are in the narrowest lanes that hold them.
    pub(super) fn check_ranges(&mut self, speculated: &[Id]) {
        let mut strays = None;
        for &id in speculated {
            let pixels = self.pixels(id, LaneType::I16);
            let own = self.lanes.with(Simd::And, pixels, !self.ranges[id].high);
            let narrow = self.pixels(id, LaneType::holding(self.ranges[id]));
            self.values.insert(id, Held::Lanes(narrow));
            strays = Some(strays.map_or(own, |others| self.lanes.apply(Simd::Or, others, own)));
        }
        if let Some(strays) = strays {
            self.total(Fold::Violation, 0, strays);
        }
    }

    fn total(&mut self, fold: Fold, number: usize, pixels: LaneId) {
        (self.lanes).add(
            LaneOp::Total(fold, number),
            &[pixels],
            self.lanes[pixels].ty,
        );
    }

    pub(super) fn reduce(&mut self, Reduction { id, reduce, total }: Reduction) {
        let plane = self.graph[id].args[0];
        let (depth, ty) = (self.depth(plane), self.ordered_type(plane));
        let fold = match reduce {
            Reduce::Histogram => {
                let (bytes, stage) = (
                    self.pixels(plane, LaneType::U8),
                    DriverStage::Histogram(total),
                );
                self.lanes
                    .add(LaneOp::Stage(stage, vec![]), &[bytes], LaneType::U8);
                return;
            }
            Reduce::Sum if self.graph.int(id).bits > 32 => Fold::WideSum,
            Reduce::Sum => Fold::Sum,
            Reduce::Min | Reduce::MinAt => Fold::Least,
            Reduce::Max | Reduce::MaxAt => Fold::Greatest,
        };
        // The routine decodes a key by the depth alone, whatever this pass knows of the range.
        let pixels = match depth {
            Depth::U16 | Depth::F32 if reduce != Reduce::Sum => {
                self.sort_keys(plane, Range::of(depth.int())).0
            }
            _ => self.pixels(plane, ty),
        };
        if matches!(reduce, Reduce::MinAt | Reduce::MaxAt) {
            let (locate, ty) = (DriverStage::Locate(fold, total), self.lanes[pixels].ty);
            self.lanes.add(LaneOp::Stage(locate, vec![]), &[pixels], ty);
        } else {
            self.total(fold, total, pixels);
        }
    }
}
