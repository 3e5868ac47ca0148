//! When a kernel's loop computes each value.
//!
//! Sideways neighbours never go through memory. A value that is read to the right is computed some
//! iterations *ahead* of the products, and the loop remembers its last few vectors.

use std::collections::{BTreeMap, HashMap};

use super::super::fuse::Kernel;
use super::super::lanes::{Kind, Lane, Lanes, Ref};

/// How an iteration holds its pixels: in one vector of the narrowest kind, and as many of each
/// wider kind as that takes.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// The size of a vector, or 1 in plain C, where a lane of any kind counts as one byte.
    pub bytes: i32,
    pub narrowest: Kind,
}

impl Shape {
    pub fn is_plain(self) -> bool {
        self.bytes == 1
    }

    fn lane_bytes(self, kind: Kind) -> i32 {
        match self.is_plain() {
            true => 1,
            false => kind.bits().div_ceil(8) as i32,
        }
    }

    pub fn parts(self, kind: Kind) -> i32 {
        self.lane_bytes(kind) / self.lane_bytes(self.narrowest)
    }

    /// How far an iteration moves: in pixels, or in bytes in a kernel of bits.
    pub fn step(self) -> i32 {
        self.bytes / self.lane_bytes(self.narrowest)
    }

    pub fn pixels(self) -> i32 {
        self.step() * if self.narrowest == Kind::Bit { 8 } else { 1 }
    }

    /// Where the pixels at `dx` are.
    pub fn offset(self, kind: Kind, dx: i32) -> Offset {
        let word = self.bytes.min(8);
        match kind {
            Kind::Bit if dx % 8 == 0 => Offset::Bytes(dx / 8),
            Kind::Bit => {
                let low = dx.div_euclid(8 * word) * word;
                Offset::Between([low, low + word], dx.rem_euclid(8 * word))
            }
            _ => Offset::Bytes(dx * self.lane_bytes(kind)),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Offset {
    Bytes(i32),
    /// So many bits into the words at the first offset, going on into those at the second.
    Between([i32; 2], i32),
}

/// The vectors of a value that earlier iterations made.
#[derive(Clone, Copy, Default)]
pub(super) struct Past {
    pub vectors: i32,
    /// What they hold before the row starts.
    pub pad: i128,
}

#[derive(Default)]
pub(super) struct Timing {
    /// For each value that is computed, not loaded, by how many iterations it leads the products.
    pub ahead: HashMap<Ref, i32>,
    pub pasts: BTreeMap<Ref, Past>,
}

impl Timing {
    /// Each value comes as late as it can. `is_steady` tells those that every iteration computes
    /// from those that are made anew wherever a border needs them.
    pub fn new(
        lanes: &Lanes,
        kernel: &Kernel,
        shape: Shape,
        is_steady: impl Fn(Ref) -> bool,
    ) -> Timing {
        let mut timing = Timing::default();
        // The first and the last byte that is wanted of a value, from the products' place.
        let mut wanted: HashMap<Ref, (i32, i32)> = HashMap::new();
        let mut pads = HashMap::new();
        let stride = |at: Ref| shape.parts(lanes[at].kind) * shape.bytes;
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
                timing.pasts.insert(at, Past { vectors, pad });
            }
            let mut around = [0, 0];
            if let Lane::Slide { dx, pad } = node.op {
                pads.insert(node.args[0], pad);
                around = match shape.offset(node.kind, dx) {
                    Offset::Bytes(bytes) => [bytes; 2],
                    Offset::Between(words, _) => words,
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
