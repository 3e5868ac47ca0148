//! What a call does, whichever image API or language it was written in.

use super::{FnId, VarId};
use freia_graph::Span;
use freia_graph::{Arith, Measure, Morph, Point};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Callee {
    Function(FnId),
    /// The pointer to the function follows the arguments.
    Indirect,
    /// Where images are values, the result takes the place of `out` and of pointers to results.
    /// `Copy` and `Fill` keep their `out`, and `Cast` takes the new number of bits last.
    Image(ImageCall),
    Intrinsic(Intrinsic),
    /// `bits, width, height`
    Create,
    /// `image`
    Destroy,
    Check(Check),
    /// `image, &x, &y, &width, &height`
    ReadArea,
    /// Reads or writes pixels, but keeps no pointer and changes no descriptor.
    Touch(String),
    /// Writes its arguments to a stream and does nothing else. It can be named within `declared`.
    Print {
        name: String,
        declared: Span,
    },
    /// Starts, prints or ends the list of a variadic function's arguments.
    PassArguments(String),
    Abs,
    /// The floating-point number below or above, without a fraction.
    Floor,
    Ceiling,
    SquareRoot,
    /// `to, from, bytes`
    CopyBytes,
    /// `to, byte, bytes`
    SetBytes,
    Unknown {
        name: Option<String>,
        returns: Returns,
    },
}

/// Operations of the language or its standard library, mostly Rust's. Each comment lists the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// `bits, width, height, pixel`: a new image.
    Blank,
    /// `image`
    Dimensions,
    /// `&image`: its value, for a new owner who could tell if it had padding.
    Take,
    /// `&array`
    Length,
    /// `left, right`: arithmetic that may panic. Where no guard can rule that out, the variable is
    /// set to true instead.
    Checked(Arith, VarId),
    /// `real`: the nearest value of the call's integer type, towards zero.
    Saturate,
    /// `real`: the nearest whole number, away from zero in a tie.
    Round,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Returns {
    Never,
    Once,
    /// As `setjmp` does.
    Repeatedly,
}

/// A test of its arguments. Those on several images take a list that ends with a null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    NotNull,
    SameValue,
    SameArea,
    SameSize,
    SameDepth,
}

/// A call that computes on images and gives a status. Each comment lists the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageCall {
    /// `out, left, right`
    Point(Point),
    /// `out, left, constant`
    PointConst(Point),
    /// `out, right, constant`
    ConstPoint(Point),
    /// `out, in`, as are the next three.
    Not,
    Log2,
    Copy,
    Cast,
    /// `out, constant`
    Fill,
    /// `out, in, low, high, binarize`
    Threshold,
    /// `out, mask, in, key`
    Replace,
    /// `out, in, kernel`, as is the next.
    Step {
        morph: Morph,
        hexagonal: bool,
    },
    Median,
    /// `out, in, weights, width, height`
    Convolve,
    /// `in, &value`, with a second image for `Sad`.
    Measure(Measure),
    /// `in, &value, &x, &y`
    Locate {
        value: Measure,
        position: Measure,
    },
    /// `out, in, reference, horizon`
    Correlate,
    /// `out, in, connexity, size`, starting with this morphology.
    Sized(SizedCall, Morph),
    /// `out, marker, mask, connexity, size`
    Geodesic(Morph),
    /// `marker, mask, connexity`, as is the next.
    Reconstruct(Morph),
    ReconstructDual,
    /// `out, in, level, connexity`, reconstructed with this morphology.
    Regional(Morph),
}

/// The composite calls that take a connexity and a size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SizedCall {
    Alone,
    /// How far it moves each pixel: an inner or outer gradient.
    Residue,
    Gradient,
    /// Followed by its dual: an opening or closing.
    Filter {
        by_reconstruction: bool,
    },
    TopHat {
        by_reconstruction: bool,
    },
}

impl ImageCall {
    pub fn arity(self) -> usize {
        use ImageCall::*;
        match self {
            Measure(freia_graph::Measure::Sad) => 3,
            Not | Log2 | Copy | Cast | Fill | Measure(_) => 2,
            Point(_)
            | PointConst(_)
            | ConstPoint(_)
            | Step { .. }
            | Median
            | Reconstruct(_)
            | ReconstructDual => 3,
            Replace | Locate { .. } | Correlate | Sized(..) | Regional(_) => 4,
            Threshold | Convolve | Geodesic(_) => 5,
        }
    }

    /// Whether what the first argument held before can matter to a call that succeeds.
    pub fn reads_first(self) -> bool {
        use ImageCall::*;
        matches!(
            self,
            Measure(_) | Locate { .. } | Reconstruct(_) | ReconstructDual
        )
    }

    /// The position of the argument that points at a kernel, which the call only reads.
    pub fn kernel_argument(self) -> Option<usize> {
        matches!(
            self,
            ImageCall::Step { .. } | ImageCall::Median | ImageCall::Convolve
        )
        .then_some(2)
    }
}
