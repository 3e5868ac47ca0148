//! FREIA's level of the graph: the instructions of its accelerators, which the simplifier also knows.

mod expand;

use crate::{Depth, Description, Footprint, Int, Morph, Operand, Overflow};

impl Depth {
    /// The depths that FREIA's images have.
    pub const FREIA: [Depth; 2] = [Depth::U8, Depth::I16];

    /// The depth of a FREIA image with this many bits a pixel.
    pub fn from_bits(bits: i128) -> Option<Depth> {
        let has_them = |depth: &Depth| i128::from(depth.int().bits) == bits;
        Depth::FREIA.into_iter().find(has_them)
    }
}

/// Arithmetic on two pixels, or on a pixel and a whole 32-bit scalar. Only the result is narrowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Point {
    Add,
    Sub,
    Mul,
    /// Towards zero; the greatest pixel for a divisor of 0.
    Div,
    AddSat,
    SubSat,
    AbsDiff,
    Inf,
    Sup,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Measure {
    Min,
    Max,
    /// Where the first least pixel in raster order is, as the `u64` `y << 32 | x`.
    MinAt,
    MaxAt,
    /// The sum, wrapped to `i32`.
    Vol,
    /// The sum of the saturated absolute differences of two images, wrapped to `u32`.
    Sad,
}

/// Each variant's comment lists its operands. Any scalar operand may be known only at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Freia {
    /// `value`
    Fill,
    /// `image`, at the node's depth.
    Cast,
    /// `image`
    Not,
    /// `image`
    Log2,
    /// `left, right`: two images, or an image and an `i32` in either order.
    Point(Point),
    /// `image, low, high, binarize`
    Threshold,
    /// `mask, image, key`
    Replace,
    /// `image, element, steps`: that many 3×3 steps, each skipping neighbours outside the image.
    Morph(Morph),
    /// `image, element`, never hexagonal.
    Median,
    /// `image, weights…`
    Convolve { width: usize, height: usize },
    /// `image`, or two images for `Sad`.
    Measure(Measure),
}

impl Freia {
    #[rustfmt::skip]
    pub(crate) fn describe(self) -> Description {
        use {Footprint::{Frame, Neighbours, Pixel}, Operand::*, Overflow::*};
        const PIXELS: &[Operand] = &[ImageOrI32, ImageOrI32];
        let (name, operands, footprint, overflow, commutative): (_, &[_], _, _, _) = match self {
            Freia::Fill                    => ("fill",       &[I32],                     Pixel,      Wraps,     false),
            Freia::Cast                    => ("cast",       &[Image],                   Pixel,      Wraps,     false),
            Freia::Not                     => ("not",        &[Image],                   Pixel,      Wraps,     false),
            Freia::Log2                    => ("log2",       &[Image],                   Pixel,      Never,     false),
            Freia::Point(Point::Add)       => ("add",        PIXELS,                     Pixel,      Wraps,     true),
            Freia::Point(Point::Sub)       => ("sub",        PIXELS,                     Pixel,      Wraps,     false),
            Freia::Point(Point::Mul)       => ("mul",        PIXELS,                     Pixel,      Wraps,     true),
            Freia::Point(Point::Div)       => ("div",        PIXELS,                     Pixel,      Saturates, false),
            Freia::Point(Point::AddSat)    => ("addsat",     PIXELS,                     Pixel,      Saturates, true),
            Freia::Point(Point::SubSat)    => ("subsat",     PIXELS,                     Pixel,      Saturates, false),
            Freia::Point(Point::AbsDiff)   => ("absdiff",    PIXELS,                     Pixel,      Saturates, true),
            Freia::Point(Point::Inf)       => ("inf",        PIXELS,                     Pixel,      Saturates, true),
            Freia::Point(Point::Sup)       => ("sup",        PIXELS,                     Pixel,      Saturates, true),
            Freia::Point(Point::And)       => ("and",        PIXELS,                     Pixel,      Wraps,     true),
            Freia::Point(Point::Or)        => ("or",         PIXELS,                     Pixel,      Wraps,     true),
            Freia::Point(Point::Xor)       => ("xor",        PIXELS,                     Pixel,      Wraps,     true),
            Freia::Threshold               => ("threshold",  &[Image, I32, I32, Bool],   Pixel,      Never,     false),
            Freia::Replace                 => ("replace",    &[Image, Image, I32],       Pixel,      Never,     false),
            Freia::Morph(Morph::Erode)     => ("erode",      &[Image, I32, U32],         Neighbours, Never,     false),
            Freia::Morph(Morph::Dilate)    => ("dilate",     &[Image, I32, U32],         Neighbours, Never,     false),
            Freia::Median                  => ("median",     &[Image, I32],              Neighbours, Never,     false),
            Freia::Convolve { .. }         => ("convolve",   &[Image],                   Neighbours, Saturates, false),
            Freia::Measure(Measure::Min)   => ("min",        &[Image],                   Frame,      Never,     false),
            Freia::Measure(Measure::Max)   => ("max",        &[Image],                   Frame,      Never,     false),
            Freia::Measure(Measure::MinAt) => ("min_at",     &[Image],                   Frame,      Never,     false),
            Freia::Measure(Measure::MaxAt) => ("max_at",     &[Image],                   Frame,      Never,     false),
            Freia::Measure(Measure::Vol)   => ("vol",        &[Image],                   Frame,      Wraps,     false),
            Freia::Measure(Measure::Sad)   => ("sad",        &[Image, Image],            Frame,      Wraps,     true),
        };
        let rest = matches!(self, Freia::Convolve { .. }).then_some(I32);
        Description { name, operands, rest, footprint, overflow, commutative }
    }
}

impl Measure {
    /// The type of the result.
    pub fn int(self) -> Int {
        match self {
            Measure::Min | Measure::Max | Measure::Vol => Int::I32,
            Measure::Sad => Int::U32,
            Measure::MinAt | Measure::MaxAt => Int::U64,
        }
    }
}
