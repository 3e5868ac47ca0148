//! The rows that the driver gives a kernel. A port is a run of rows of one line.

use std::collections::{BTreeMap, BTreeSet};

use super::super::fuse::RowKernel;
use super::super::lanes::{LaneId, Lanes};
use super::KernelRows;
use freia_graph::Border;

/// Taps on rows that are no further apart share a port.
const MOST_SKIPPED: i32 = 4;

/// For row y, a call reads the rows of a line from y + `dy` to `extra` below that. `reach` pixels beyond
/// each end, and the rows outside the image, must hold `pad`.
#[derive(Clone, Copy)]
pub struct LineRead {
    pub line: LaneId,
    pub dy: i32,
    pub extra: i32,
    pub reach: i32,
    pub pad: Border,
}

impl LineRead {
    /// Of the pixel's own place.
    pub fn of(line: LaneId) -> LineRead {
        LineRead {
            line,
            dy: 0,
            extra: 0,
            reach: 0,
            pad: Border::Replicate,
        }
    }
}

/// A port, and a row of it.
pub type Place = (usize, i32);

/// A line, its padding, the offset of a row, and how far sideways the row is read. The pixel's own
/// place needs no padding.
type TapKey = (LaneId, Option<Border>, i32, i32);

fn key(line: LaneId, (dx, dy): (i32, i32), pad: Border) -> TapKey {
    (line, ((dx, dy) != (0, 0)).then_some(pad), dy, dx.abs())
}

/// The ports are the reads, then the products.
pub struct Ports {
    pub rows: KernelRows,
    pub reads: Vec<LineRead>,
    of_taps: BTreeMap<TapKey, Place>,
    pub of_products: BTreeMap<LaneId, Place>,
}

impl Ports {
    pub fn new(lanes: &Lanes, kernel: &RowKernel, rows: KernelRows) -> Ports {
        let mut taps = BTreeSet::new();
        for node in kernel.nodes.iter().map(|&at| &lanes[at]) {
            let (offsets, pad) = node.offsets();
            let lines = node.args.iter();
            for &line in lines.filter(|arg| node.loads() || !kernel.nodes.contains(arg)) {
                taps.extend(offsets.iter().map(|&offset| key(line, offset, pad)));
            }
        }
        let mut taps = Vec::from_iter(taps);
        taps.sort_by_key(|&(line, pad, ..)| (line, pad.is_none()));
        let (mut reads, mut of_taps) = (Vec::<LineRead>::new(), BTreeMap::new());
        for tap @ (line, pad, dy, reach) in taps {
            let serves = |read: &LineRead| {
                (read.line, read.pad) == (line, pad.unwrap_or(read.pad))
                    && (read.dy..=read.dy + read.extra + MOST_SKIPPED).contains(&dy)
            };
            let at = reads.iter().position(serves).unwrap_or_else(|| {
                let pad = pad.unwrap_or(Border::Replicate);
                reads.push(LineRead {
                    dy,
                    pad,
                    ..LineRead::of(line)
                });
                reads.len() - 1
            });
            let read = &mut reads[at];
            read.extra = read.extra.max(dy - read.dy);
            read.reach = read.reach.max(reach);
            of_taps.insert(tap, (at, dy - read.dy));
        }
        let products = (reads.len()..).map(|port| (port, 0));
        Ports {
            rows,
            of_products: kernel.products.iter().copied().zip(products).collect(),
            reads,
            of_taps,
        }
    }

    /// For a kernel that has one row at each port: finds that row at another place.
    pub fn moved(mut self, place: impl Fn(usize) -> Place) -> Ports {
        for old in (self.of_taps.values_mut()).chain(self.of_products.values_mut()) {
            *old = place(old.0);
        }
        self
    }

    pub fn count(&self) -> usize {
        self.reads.len() + self.of_products.len()
    }

    pub fn of_tap(&self, line: LaneId, offset: (i32, i32), pad: Border) -> Place {
        self.of_taps[&key(line, offset, pad)]
    }

    /// For all the rows that are made at once.
    pub fn places(&self) -> BTreeSet<Place> {
        let first = self.of_taps.values().chain(self.of_products.values());
        let copies =
            |&(port, row): &Place| (0..self.rows.copies()).map(move |copy| (port, row + copy));
        first.flat_map(copies).collect()
    }
}
