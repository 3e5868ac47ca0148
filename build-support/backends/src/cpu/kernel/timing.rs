//! When a kernel's loop computes each value.
//!
//! Sideways neighbours never go through memory. A value that is read to the right is computed some
//! iterations *ahead* of the products, and the loop remembers its last few vectors.

use std::collections::{BTreeMap, HashMap};

use super::super::fuse::RowKernel;
use super::super::lanes::{LaneId, LaneOp, LaneType, Lanes};

/// How an iteration holds its pixels: in one vector of the narrowest type, and as many of each
/// wider type as that takes.
#[derive(Clone, Copy)]
pub(super) struct VectorShape {
    /// The size of a vector, or 1 in plain C, where a lane of any type counts as one byte.
    pub bytes: i32,
    pub narrowest: LaneType,
}

impl VectorShape {
    pub fn is_plain(self) -> bool {
        self.bytes == 1
    }

    fn lane_bytes(self, ty: LaneType) -> i32 {
        match self.is_plain() {
            true => 1,
            false => ty.bits().div_ceil(8) as i32,
        }
    }

    pub fn parts(self, ty: LaneType) -> i32 {
        self.lane_bytes(ty) / self.lane_bytes(self.narrowest)
    }

    /// How far an iteration moves: in pixels, or in bytes in a kernel of bits.
    pub fn step(self) -> i32 {
        self.bytes / self.lane_bytes(self.narrowest)
    }

    pub fn pixels(self) -> i32 {
        self.step()
            * if self.narrowest == LaneType::Bit {
                8
            } else {
                1
            }
    }

    /// Where the pixels at `dx` are.
    pub fn offset(self, ty: LaneType, dx: i32) -> SlideOffset {
        let word = self.bytes.min(8);
        match ty {
            LaneType::Bit if dx % 8 == 0 => SlideOffset::Bytes(dx / 8),
            LaneType::Bit => {
                let low = dx.div_euclid(8 * word) * word;
                SlideOffset::Between([low, low + word], dx.rem_euclid(8 * word))
            }
            _ => SlideOffset::Bytes(dx * self.lane_bytes(ty)),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum SlideOffset {
    Bytes(i32),
    /// So many bits into the words at the first offset, going on into those at the second.
    Between([i32; 2], i32),
}

/// The vectors of a value that earlier iterations made.
#[derive(Clone, Copy, Default)]
pub(super) struct DelayLine {
    pub vectors: i32,
    /// What they hold before the row starts.
    pub pad: i128,
}

#[derive(Default)]
pub(super) struct Timing {
    /// For each value that is computed, not loaded, by how many iterations it leads the products.
    pub ahead: HashMap<LaneId, i32>,
    pub delay_lines: BTreeMap<LaneId, DelayLine>,
}

impl Timing {
    /// Each value comes as late as it can. `is_steady` tells those that every iteration computes
    /// from those that are made anew wherever a border needs them.
    pub fn new(
        lanes: &Lanes,
        kernel: &RowKernel,
        shape: VectorShape,
        is_steady: impl Fn(LaneId) -> bool,
    ) -> Timing {
        let mut timing = Timing::default();
        // The first and the last byte that is wanted of a value, from the products' place.
        let mut wanted: HashMap<LaneId, (i32, i32)> = HashMap::new();
        let mut pads = HashMap::new();
        let stride = |at: LaneId| shape.parts(lanes[at].ty) * shape.bytes;
        for &at in kernel.nodes.iter().rev() {
            let node = &lanes[at];
            if node.loads() || lanes.uniform(at).is_some() {
                continue;
            }
            let (mut first, last) = wanted.get(&at).copied().unwrap_or((0, 0));
            if kernel.products.contains(&at) {
                first = first.min(0);
            }
            let ahead = -(-last).div_euclid(stride(at));
            let ahead = ahead.max(0);
            let vectors = -(first - ahead * stride(at)).div_euclid(shape.bytes);
            timing.ahead.insert(at, ahead);
            let mut latest = ahead;
            if !is_steady(at) {
                latest = first / stride(at);
            } else if vectors > 0 {
                let pad = pads.get(&at).copied().unwrap_or(0);
                timing.delay_lines.insert(at, DelayLine { vectors, pad });
            }
            let mut around = [0, 0];
            if let LaneOp::Slide { dx, pad } = node.op {
                pads.insert(node.args[0], pad);
                around = match shape.offset(node.ty, dx) {
                    SlideOffset::Bytes(bytes) => [bytes; 2],
                    SlideOffset::Between(words, _) => words,
                };
            }
            for &arg in &node.args {
                let own = (
                    latest * stride(arg) + around[0],
                    ahead * stride(arg) + around[1],
                );
                let all = wanted.entry(arg).or_insert(own);
                *all = (all.0.min(own.0), all.1.max(own.1));
            }
        }
        timing
    }

    /// How many iterations pass before the first product.
    pub fn lead(&self) -> i32 {
        self.ahead.values().copied().max().unwrap_or(0)
    }
}
