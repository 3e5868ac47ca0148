//! One row of the table: how a function is typed, and what it means.

use super::{Releases, Statistic};
use crate::library::ExpandPlanes;
use freia_graph::{Depth, Int};

#[derive(Clone, Copy)]
pub struct Function {
    pub path: &'static str,
    /// What follows its name in its other forms. With `_mut` it writes its first argument.
    pub suffixes: &'static [&'static str],
    pub is_in: fn(Releases) -> bool,
    pub parameters: &'static [Parameter],
    pub gives: Gives,
    pub meaning: Meaning,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Parameter {
    /// A reference to an image.
    Image(Pixels),
    Int(Int),
    F32,
    /// A value of the enum at this path.
    Enum(&'static str),
    /// A `&Mask`.
    Mask,
    /// A slice of numbers.
    Weights,
    /// A `Kernel`.
    Kernel,
    Closure,
}

/// What a parameter's type says about an image's pixels.
#[derive(Clone, Copy, PartialEq)]
pub enum Pixels {
    Any,
    /// So many channels, of any type.
    Channels(usize),
    /// `Luma<u8>`
    Grey,
    /// The image is a `DynamicImage`.
    Dynamic,
}

/// The type of the result. An image is as large as the first argument.
#[derive(Clone, Copy, PartialEq)]
pub enum Gives {
    /// It has only the form that writes its first argument.
    Nothing,
    /// An image with the first argument's type of pixel.
    Same,
    /// An image with so many channels of the first argument's type.
    Channels(usize),
    /// An image with one channel of this type.
    Luma(Depth),
    /// An image with the first argument's channels, of a type that the caller chooses.
    Chosen,
    /// An image of what the closure returns.
    Mapped,
    Byte,
    Statistic(Statistic),
}

#[derive(Clone, Copy)]
pub enum Meaning {
    Expand(ExpandPlanes),
    /// It calls its closure at each pixel.
    Map(Mapping),
}

/// What the closure of a map takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Mapping {
    /// A pixel of each image.
    Pixels,
    /// `x`, `y` and the pixel there.
    Enumerated,
    /// One channel of a pixel.
    Subpixels,
}

impl Function {
    pub(super) const fn new(
        path: &'static str,
        parameters: &'static [Parameter],
        gives: Gives,
        meaning: Meaning,
    ) -> Function {
        Function {
            path,
            suffixes: &[],
            is_in: |_| true,
            parameters,
            gives,
            meaning,
        }
    }

    pub(super) const fn also(mut self, suffixes: &'static [&'static str]) -> Function {
        self.suffixes = suffixes;
        self
    }

    pub(super) const fn only(mut self, is_in: fn(Releases) -> bool) -> Function {
        self.is_in = is_in;
        self
    }
}
