//! The least or greatest of some taps of a line, and the runs that they lie in.

use super::LaneType;
use freia_graph::{Border, Morph};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Extreme {
    pub morph: Morph,
    /// Each is `(dx, dy)`. They are in raster order, and there is at least one.
    pub taps: Vec<(i32, i32)>,
    /// How far apart the taps of a run are: 1, or the number of interleaved channels.
    pub step: i32,
    /// Never `Skip`.
    pub pad: Border,
}

/// Taps that follow each other in a row.
pub struct Run {
    pub dx: i32,
    pub dy: i32,
    pub length: i32,
}

impl Extreme {
    pub fn new(morph: Morph, taps: impl IntoIterator<Item = (i32, i32)>, pad: Border) -> Extreme {
        let mut taps = Vec::from_iter(taps);
        taps.sort_by_key(|&(dx, dy)| (dy, dx));
        taps.dedup();
        Extreme {
            morph,
            taps,
            step: 1,
            pad,
        }
    }

    /// From the longest on, and then from the left.
    pub fn runs(&self) -> Vec<Run> {
        let runs = self.taps.chunk_by(|a, b| (a.0 + self.step, a.1) == *b);
        let run = |taps: &[(i32, i32)]| Run {
            dx: taps[0].0,
            dy: taps[0].1,
            length: taps.len() as i32,
        };
        let mut runs = Vec::from_iter(runs.map(run));
        runs.sort_by_key(|run| (-run.length, run.dx));
        runs
    }

    pub fn leftmost(&self) -> i32 {
        self.taps.iter().map(|tap| tap.0).min().unwrap_or(0)
    }

    /// Whether a kernel can make its runs from two vectors each: bits within half a word, and pixels
    /// within 16 bytes.
    pub fn fits_registers(&self, ty: LaneType) -> bool {
        let (rightmost, size) = (
            self.taps.iter().map(|tap| tap.0).max(),
            self.step * ty.bytes(),
        );
        match ty {
            LaneType::Bit => rightmost.unwrap_or(0) - (self.leftmost() & -8) <= 32,
            _ => size < 16 && self.runs().iter().all(|run| (run.length - 1) * size <= 16),
        }
    }
}
