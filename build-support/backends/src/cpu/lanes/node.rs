//! The types of lane, and the operations on them.

use super::{Extreme, Luma, RowSum};
use crate::cpu::uniform::Uniform;
use freia_graph::range::Range;
use freia_graph::{Border, Combine, Depth, Int, Load, Morph};

/// What a lane holds: the low bits of a pixel. So 16-bit lanes also hold `u16`, and 32-bit lanes
/// `f32`. A mask is all ones or all zeros in each lane, of any type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum LaneType {
    Bit,
    U8,
    I16,
    I32,
}

impl LaneType {
    /// The narrowest lanes in which the values of a range differ. Beyond 32767, 16-bit lanes hold
    /// them as unsigned numbers.
    pub fn holding(range: Range) -> LaneType {
        match LaneType::ordering(range) {
            LaneType::I32 if range.within(Range::of(Depth::U16.int())) => LaneType::I16,
            ty => ty,
        }
    }

    /// The narrowest lanes in which they also compare as they should.
    pub fn ordering(range: Range) -> LaneType {
        let narrow = [LaneType::U8, LaneType::I16];
        narrow
            .into_iter()
            .find(|ty| range.within(ty.range()))
            .unwrap_or(LaneType::I32)
    }

    pub fn bits(self) -> usize {
        [1, 8, 16, 32][self as usize]
    }

    /// Bits are handled as bytes of eight.
    pub fn bytes(self) -> i32 {
        self.bits().div_ceil(8) as i32
    }

    pub fn int(self) -> Int {
        Int {
            bits: self.bits().max(8) as u8,
            signed: self > LaneType::U8,
        }
    }

    pub fn range(self) -> Range {
        Range::of(self.int())
    }

    /// What erodes or dilates such lanes.
    pub fn extreme(self, morph: Morph) -> Simd {
        match (morph, self) {
            (Morph::Erode, LaneType::Bit) => Simd::And,
            (Morph::Dilate, LaneType::Bit) => Simd::Or,
            (Morph::Erode, _) => Simd::Min,
            (Morph::Dilate, _) => Simd::Max,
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

impl From<Depth> for LaneType {
    fn from(depth: Depth) -> LaneType {
        LaneType::holding(Range::of(depth.int()))
    }
}

/// What every instruction set does in an instruction or a few.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Simd {
    And,
    Or,
    Xor,
    /// The second operand, without the bits of the first.
    AndNot,
    /// The second operand where the first, a mask, is set, and elsewhere the third.
    Select,
    Add,
    Sub,
    /// Not of bytes.
    Mul,
    AddSat,
    SubSat,
    /// Of bytes.
    AbsDiff,
    /// Of 16-bit lanes, which wraps.
    Abs,
    /// Of bytes. A half goes up.
    Average,
    Min,
    Max,
    Eq,
    /// Not of bytes.
    Gt,
    /// Of bytes.
    Ge,
    /// The place of a byte's highest bit, or 0.
    Log2,
    MulHigh,
    MulHighUnsigned,
    /// The product without its low 15 bits, of which a half goes up. Not of two lowest values.
    RoundingMulHigh,
    Shr(u32),
    ShrUnsigned(u32),
    /// Of 16-bit lanes. A half goes up.
    RoundingShr(u32),
    /// Of unsigned 16-bit lanes, by a splat from 0 to 15.
    ShrBy,
    /// The sum of both operands times these weights, in lanes twice as wide. For bytes the weights
    /// are signed bytes, and no sum may pass the lanes.
    Dot([i16; 2]),
    /// Multiplies by the float whose bits are the second operand, and truncates.
    Scale,
    /// Of magnitudes below 2^23. Neither division takes a divisor of 0.
    DivSmall,
    DivLarge,
    Widen,
    WidenMask,
    /// Of 16-bit lanes.
    WidenUnsigned,
    /// Saturates.
    Narrow,
    NarrowMask,
    ToFloat,
    /// Of a float that the lanes can hold, as the next is.
    Round,
    Truncate,
    /// Of any float that is at most 255, or NaN. A negative number or NaN gives at most 0.
    RoundToByte,
    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
    Fma,
    Sqrt,
    FloatGt,
    FloatEq,
    /// The second operand if either is NaN, as for the next.
    FloatMin,
    FloatMax,
}

impl Simd {
    pub fn commutes(self) -> bool {
        use Simd::*;
        matches!(
            self,
            And | Or | Xor | Add | Mul | AddSat | AbsDiff | Average | Min | Max | Eq
        )
    }

    pub fn widens(self) -> bool {
        use Simd::*;
        matches!(self, Widen | WidenMask | WidenUnsigned | Dot(_))
    }

    pub fn narrows(self) -> bool {
        matches!(self, Simd::Narrow | Simd::NarrowMask)
    }

    pub fn is_on_floats(self) -> bool {
        use Simd::*;
        matches!(
            self,
            ToFloat
                | Round
                | Truncate
                | RoundToByte
                | FloatAdd
                | FloatSub
                | FloatMul
                | FloatDiv
                | Fma
                | Sqrt
                | FloatGt
                | FloatEq
                | FloatMin
                | FloatMax
        )
    }
}

/// How the pixels of a pass are folded into one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    /// Wrapped to 32 bits.
    Sum,
    WideSum,
    Least,
    Greatest,
    /// Any bit set shows a pixel outside the range that a speculative pass assumes.
    Violation,
}

impl Fold {
    /// The bits of each lane in the running total of such pixels.
    pub fn total_bits(self, pixels: LaneType) -> usize {
        match self {
            Fold::Sum => 32,
            Fold::WideSum => 64,
            _ => pixels.bits(),
        }
    }

    /// The pixel that changes no such total.
    pub fn identity(self, ty: LaneType) -> i128 {
        match self {
            Fold::Sum | Fold::WideSum | Fold::Violation => 0,
            Fold::Least => ty.range().high,
            Fold::Greatest => ty.range().low,
        }
    }
}

/// Rows that the driver provides.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RowSource {
    View(usize),
    /// A view of interleaved samples, with this many for each pixel. If `subsampled`, each of its
    /// rows serves two.
    Interleaved {
        view: usize,
        samples: usize,
        subsampled: bool,
    },
    /// What a mean divides by at each pixel, given the scalars of its [`DriverStage::Grid`].
    Weights(Vec<Uniform>),
}

/// The rows from `up` above a row to `down` below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ColumnSpan {
    pub up: i32,
    pub down: i32,
}

/// Work that is not fused with its neighbours: the driver runs it from kernels of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DriverStage {
    /// Its scalars are an element and a count.
    Steps(Morph),
    /// Its scalar is an element.
    ElementMedian,
    /// A window that is large, or known only at run time. Its scalars are the grid's width, height
    /// and anchor, and the number of its table. Sums are made in 32-bit lanes. A mean takes 16-bit lanes,
    /// and has two more scalars of 0.
    Grid {
        combine: Combine,
        border: Border,
        on_floats: bool,
        /// Whether a byte can count the taps.
        has_few_taps: bool,
    },
    /// The sum of a rectangle. Its scalars are the width, the height and the anchor.
    Box(Border),
    /// A weighted sum of bytes in 16-bit lanes, or of 16-bit lanes in 32. If those become no wider,
    /// they get its high half, saturated. After a grid's scalars come a bias for each tap and an offset.
    Dots(Border),
    /// A sink: the first place of an extreme, as the total of this number.
    Locate(Fold, usize),
    /// A sink: the 256 totals from this number on.
    Histogram(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LaneOp {
    Source(RowSource),
    Stage(DriverStage, Vec<Uniform>),
    /// The extreme of a column, made for a block of rows at a time.
    Column(Morph, ColumnSpan),
    Splat(Uniform),
    /// One plane of an interleaved source.
    Channel(Load),
    /// The operand at an offset, from its line. The border is never `Skip`.
    Tap {
        dx: i32,
        dy: i32,
        pad: Border,
    },
    Extreme(Extreme),
    RowSum(RowSum),
    Simd(Simd),
    Luma(Luma),
    /// The entries of the pass's table of this number: bytes for bytes, or any for 32-bit lanes.
    Lookup(usize, Depth),
    /// From a mask of bytes to bits, and back.
    Pack,
    Unpack,
    /// The second operand, or the first in the vectors that come this near the border of the image.
    NearBorder {
        columns: usize,
        rows: usize,
    },
    /// A sink: the view of this number, with an operand for each channel.
    Write(usize),
    /// A sink: the total of this number.
    Total(Fold, usize),
}

pub type LaneId = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LaneNode {
    pub op: LaneOp,
    pub args: Vec<LaneId>,
    pub ty: LaneType,
}

impl LaneNode {
    pub fn is_sink(&self) -> bool {
        use DriverStage::{Histogram, Locate};
        matches!(
            self.op,
            LaneOp::Write(_) | LaneOp::Total(..) | LaneOp::Stage(Locate(..) | Histogram(_), _)
        )
    }

    /// Whether this is only ever in memory.
    pub fn is_line(&self) -> bool {
        matches!(
            self.op,
            LaneOp::Source(_) | LaneOp::Stage(..) | LaneOp::Column(..)
        )
    }

    /// Whether this takes its operands from memory.
    pub fn loads(&self) -> bool {
        use LaneOp::*;
        matches!(
            self.op,
            Tap { .. } | Extreme(_) | RowSum(_) | Unpack | Channel(_) | Stage(..) | Column(..)
        )
    }

    /// Where it reads its operands, and what must stand outside the image for that.
    pub fn offsets(&self) -> (Vec<(i32, i32)>, Border) {
        match &self.op {
            &LaneOp::Tap { dx, dy, pad } => (vec![(dx, dy)], pad),
            LaneOp::RowSum(sum) => (
                sum.taps().iter().map(|&(dx, _)| (dx, sum.dy)).collect(),
                sum.pad,
            ),
            LaneOp::Extreme(extreme) => (extreme.taps.clone(), extreme.pad),
            _ => (vec![(0, 0)], Border::Replicate),
        }
    }

    pub fn column(&self) -> Option<(Morph, ColumnSpan)> {
        match self.op {
            LaneOp::Column(morph, span) => Some((morph, span)),
            _ => None,
        }
    }
}
