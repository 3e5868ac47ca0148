//! The kinds of lane, and the operations on them.

use crate::cpu::uniform::Uniform;
use freia_graph::range::Range;
use freia_graph::{Depth, Int, Morph};

/// What a lane holds. A truth is all ones or all zeros, of any kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Bit,
    U8,
    I16,
    I32,
}

impl Kind {
    pub fn bits(self) -> usize {
        [1, 8, 16, 32][self as usize]
    }

    /// Bits are handled as bytes of eight.
    pub fn int(self) -> Int {
        Int {
            bits: self.bits().max(8) as u8,
            signed: self > Kind::U8,
        }
    }

    pub fn range(self) -> Range {
        Range::of(self.int())
    }

    /// What erodes or dilates such lanes.
    pub fn extreme(self, morph: Morph) -> Prim {
        match (morph, self) {
            (Morph::Erode, Kind::Bit) => Prim::And,
            (Morph::Dilate, Kind::Bit) => Prim::Or,
            (Morph::Erode, _) => Prim::Min,
            (Morph::Dilate, _) => Prim::Max,
        }
    }

    /// The value that changes no such extreme.
    pub fn identity(self, morph: Morph) -> i128 {
        match morph {
            Morph::Erode => self.range().high,
            Morph::Dilate => self.range().low,
        }
    }

    pub fn suffix(self) -> String {
        self.int().to_string()
    }
}

impl From<Depth> for Kind {
    fn from(depth: Depth) -> Kind {
        match depth {
            Depth::U8 => Kind::U8,
            _ => Kind::I16,
        }
    }
}

/// What stands for the pixels outside the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Pad {
    /// The nearest pixel inside.
    Edge,
    Value(i128),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Prim {
    And,
    Or,
    Xor,
    /// The second operand, without the bits of the first.
    AndNot,
    Add,
    Sub,
    Mul,
    AddSat,
    SubSat,
    Min,
    Max,
    Eq,
    /// Of 16-bit lanes.
    Gt,
    /// Of bytes.
    Ge,
    /// The place of a byte's highest bit, or 0.
    Log2,
    MulHigh,
    MulHighUnsigned,
    Shr(u32),
    ShrUnsigned(u32),
    /// Multiplies by the float whose bits are the second operand, and truncates.
    Scale,
    /// Of magnitudes below 2^23. Neither division takes a divisor of 0.
    DivSmall,
    DivLarge,
    Widen,
    WidenTruth,
    /// Saturates.
    Narrow,
    NarrowTruth,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    Sum,
    Least,
    Greatest,
    /// Any bit set refutes what the pass assumes.
    Doubt,
}

impl Fold {
    /// The lanes of the running total of such pixels.
    pub fn total_kind(self, pixels: Kind) -> Kind {
        if self == Fold::Sum { Kind::I32 } else { pixels }
    }

    /// An operation, its operand that keeps a pixel, and the one that stops it from counting.
    pub fn masking(self, kind: Kind) -> (Prim, i128, i128) {
        let Range { low, high } = kind.range();
        match self {
            Fold::Sum | Fold::Doubt => (Prim::And, -1, 0),
            Fold::Least => (Prim::Max, low, high),
            Fold::Greatest => (Prim::Min, high, low),
        }
    }
}

/// The vectors of a row that need a slower way to the same value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Rim {
    /// Those that come this near the border of the image.
    Border { columns: usize, rows: usize },
    /// Those with a pixel that does not count in measures.
    Uncounted,
}

/// Rows that the driver provides.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    View(usize),
    /// Tells the pixels that a tile answers for from the rest.
    Valid {
        inside: i128,
        outside: i128,
    },
    /// What a convolution divides by, given its width, height and weights.
    Weights(Vec<Uniform>),
}

/// The rows from `up` above a row to `down` below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    pub up: i32,
    pub down: i32,
}

/// Work that is not fused with its neighbours: the driver runs it from kernels of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Morph(Morph),
    Median,
    Convolve,
    /// A sink: the first place of an extreme, as the total of this number. Takes `Valid` too.
    Locate(Fold, usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Lane {
    Source(Source),
    Stage(Stage, Vec<Uniform>),
    /// The extreme of a column, made for a block of rows at a time.
    Column(Morph, Window),
    Splat(Uniform),
    /// The operand at an offset, from its line.
    Tap {
        dx: i32,
        dy: i32,
        pad: Pad,
    },
    /// The operand on an endless row, which has this value beyond the sides of the image.
    Within(i128),
    /// An endless row at an offset, from registers. Far from the image, the row is `pad`.
    Slide {
        dx: i32,
        pad: i128,
    },
    Prim(Prim),
    /// From `U8` truths to bits, and back.
    Pack,
    Unpack,
    /// The second operand, or the first in the few vectors that need it.
    Rim(Rim),
    /// A sink: the view of this number.
    Write(usize),
    /// A sink: the total of this number.
    Total(Fold, usize),
}

pub type Ref = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Lane,
    pub args: Vec<Ref>,
    pub kind: Kind,
}

impl Node {
    pub fn is_sink(&self) -> bool {
        matches!(
            self.op,
            Lane::Write(_) | Lane::Total(..) | Lane::Stage(Stage::Locate(..), _)
        )
    }

    /// Whether this is only ever in memory.
    pub fn is_line(&self) -> bool {
        matches!(
            self.op,
            Lane::Source(_) | Lane::Stage(..) | Lane::Column(..)
        )
    }

    /// Whether this takes its operands from memory.
    pub fn loads(&self) -> bool {
        matches!(
            self.op,
            Lane::Tap { .. } | Lane::Unpack | Lane::Stage(..) | Lane::Column(..)
        )
    }

    pub fn column(&self) -> Option<(Morph, Window)> {
        match self.op {
            Lane::Column(morph, window) => Some((morph, window)),
            _ => None,
        }
    }
}
