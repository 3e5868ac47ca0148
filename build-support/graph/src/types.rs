//! The types of a graph's values.

use std::fmt;

/// An integer type. One unsigned bit is a truth value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Int {
    pub bits: u8,
    pub signed: bool,
}

impl Int {
    pub const BOOL: Int = Int {
        bits: 1,
        signed: false,
    };
    pub const I32: Int = Int {
        bits: 32,
        signed: true,
    };
    pub const U32: Int = Int {
        bits: 32,
        signed: false,
    };
    pub const I64: Int = Int {
        bits: 64,
        signed: true,
    };
    pub const U64: Int = Int {
        bits: 64,
        signed: false,
    };

    pub fn lowest(self) -> i128 {
        if self.signed {
            -(1 << (self.bits - 1))
        } else {
            0
        }
    }

    pub fn highest(self) -> i128 {
        (1 << (self.bits - u8::from(self.signed))) - 1
    }

    /// Converts as C does: to a truth value by testing, otherwise by keeping the low bits.
    pub fn convert(self, value: i128) -> i128 {
        if self == Int::BOOL {
            return i128::from(value != 0);
        }
        let low = value & ((1 << self.bits) - 1);
        if low > self.highest() {
            low - (1 << self.bits)
        } else {
            low
        }
    }

    /// Whether every value of `other` is also one of `self`.
    pub fn holds(self, other: Int) -> bool {
        self.lowest() <= other.lowest() && other.highest() <= self.highest()
    }
}

/// The type of a pixel in a plane, or of an entry in a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Depth {
    Bool,
    U8,
    I16,
    U16,
    I32,
    F32,
}

impl Depth {
    pub const ALL: [Depth; 6] = {
        use Depth::*;
        [Bool, U8, I16, U16, I32, F32]
    };

    /// The integer type that holds a pixel. For `F32` it holds the bits.
    pub fn int(self) -> Int {
        let (bits, signed) = match self {
            Depth::Bool => (1, false),
            Depth::U8 => (8, false),
            Depth::I16 => (16, true),
            Depth::U16 => (16, false),
            Depth::I32 | Depth::F32 => (32, true),
        };
        Int { bits, signed }
    }

    /// The bytes of a pixel in memory. A `bool` is a byte of 0 or 1.
    pub fn bytes(self) -> usize {
        usize::from(self.int().bits.div_ceil(8))
    }

    /// The type of a scalar that stands beside such pixels. A `u32` holds the bits of an `f32`.
    pub fn scalar(self) -> Int {
        match self {
            Depth::Bool => Int::BOOL,
            Depth::F32 => Int::U32,
            _ => Int::I32,
        }
    }

    /// An integer that is ordered as the pixel is. The key of a key is the pixel again.
    pub fn sort_key(self, pixel: i32) -> i32 {
        match self {
            Depth::F32 => pixel ^ (pixel >> 31 & i32::MAX),
            _ => pixel,
        }
    }
}

impl fmt::Display for Depth {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Depth::Bool => f.write_str("bool"),
            Depth::F32 => f.write_str("f32"),
            _ => self.int().fmt(f),
        }
    }
}

/// A width and height, named by an image parameter that has them. Both are at least 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Extent(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ImageType {
    pub depth: Depth,
    pub extent: Extent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    Scalar(Int),
    /// One plane, or the interleaved ones that a store takes.
    Image(ImageType),
    /// A row of entries, of which each reader says how many it needs.
    Table(Depth),
    /// All the values that a loop ends with.
    Loop,
}

impl Type {
    pub fn scalar(self) -> Option<Int> {
        if let Type::Scalar(int) = self {
            Some(int)
        } else {
            None
        }
    }

    pub fn image(self) -> Option<ImageType> {
        if let Type::Image(image) = self {
            Some(image)
        } else {
            None
        }
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.signed { 'i' } else { 'u' }, self.bits)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Scalar(int) => write!(f, "{int}"),
            Type::Image(image) => write!(f, "{}@{}", image.depth, image.extent.0),
            Type::Table(depth) => write!(f, "[{depth}]"),
            Type::Loop => write!(f, "loop"),
        }
    }
}
