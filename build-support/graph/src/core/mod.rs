//! The core level of the graph: a few operations on planes, which name no library.
//!
//! Every call expands to these, and the interpreter, range analysis, `cpu` and `opencl` read
//! nothing else. `docs/internals/graph.md` is the reference.

mod prim;
mod window;

pub use self::prim::Prim;
pub use self::window::{Border, Combine, Grid, Tap, Taps, Window};
use crate::{Depth, Int, Type};

/// Where one plane is in an image parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Load {
    pub image: usize,
    pub channel: usize,
    /// How many channels are interleaved.
    pub channels: usize,
    /// Across and down: whether two pixels share a sample, as chroma does in YUYV and NV12. The
    /// extent must then be even in that direction.
    pub subsampled: [bool; 2],
}

impl Load {
    /// All of an image of one channel.
    pub fn whole(image: usize) -> Load {
        Load {
            image,
            channel: 0,
            channels: 1,
            subsampled: [false; 2],
        }
    }

    pub fn is_whole(self) -> bool {
        self == Load::whole(self.image)
    }
}

/// What is made of all the pixels of a plane. `f32` pixels are ordered as by [`f32::total_cmp`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reduce {
    /// Wrapped to the node's type, of 32 or 64 bits. The sum of a `bool` plane is a count.
    Sum,
    Min,
    Max,
    /// Where the first least pixel in raster order is, as the `u64` `y << 32 | x`.
    MinAt,
    MaxAt,
    /// Of a `u8` plane: a table of 256 counts.
    Histogram,
}

impl Reduce {
    pub const ALL: [Reduce; 6] = {
        use Reduce::*;
        [Sum, Min, Max, MinAt, MaxAt, Histogram]
    };

    pub(crate) fn name(self) -> &'static str {
        match self {
            Reduce::Sum => "reduce.sum",
            Reduce::Min => "reduce.min",
            Reduce::Max => "reduce.max",
            Reduce::MinAt => "reduce.min_at",
            Reduce::MaxAt => "reduce.max_at",
            Reduce::Histogram => "reduce.histogram",
        }
    }

    /// Whether a plane of this depth can be reduced to that type.
    pub(crate) fn gives(self, from: Depth, to: Type) -> bool {
        match (self, to) {
            (Reduce::Sum, Type::Scalar(int)) => from != Depth::F32 && int.bits >= 32,
            (Reduce::Min | Reduce::Max, Type::Scalar(int)) => {
                from != Depth::Bool && int == from.scalar()
            }
            (Reduce::MinAt | Reduce::MaxAt, Type::Scalar(Int::U64)) => true,
            (Reduce::Histogram, Type::Table(Depth::I32)) => from == Depth::U8,
            _ => false,
        }
    }
}
