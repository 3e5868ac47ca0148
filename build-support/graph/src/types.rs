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

/// The type of a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Depth {
    U8,
    I16,
}

impl Depth {
    pub const ALL: [Depth; 2] = [Depth::U8, Depth::I16];

    pub fn from_bits(bits: i128) -> Option<Depth> {
        Depth::ALL
            .into_iter()
            .find(|depth| i128::from(depth.int().bits) == bits)
    }

    pub fn int(self) -> Int {
        match self {
            Depth::U8 => Int {
                bits: 8,
                signed: false,
            },
            Depth::I16 => Int {
                bits: 16,
                signed: true,
            },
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
    Image(ImageType),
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
            Type::Image(image) => write!(f, "{}@{}", image.depth.int(), image.extent.0),
            Type::Loop => write!(f, "loop"),
        }
    }
}
