//! What a call does, whichever language it was written in.

use super::{FnId, VarId};
use crate::library::{LibraryCall, PlaneFunction, Semantics};
use freia_graph::{Arith, Real, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Callee {
    Function(FnId),
    /// The pointer to the function follows the arguments.
    Indirect,
    Library(LibraryCall),
    Planes(PlaneFunction),
    /// An image function in a release of this package whose results are not known.
    Untested(String),
    Intrinsic(Intrinsic),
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
    /// `malloc`, `calloc` or `free`, by its name.
    Heap(String),
    Unknown {
        name: Option<String>,
        returns: Returns,
    },
}

/// Operations of the language or its standard library, mostly Rust's. Each comment lists the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// `code of the depth, width, height, pixel`: a new image.
    Blank,
    /// `image`
    Dimensions,
    /// `&image`: its value, moved or cloned to a new owner.
    Take,
    /// `&image, x, y, width, height`: the address of a window in it.
    Window,
    /// What a field holds while its enum is another variant.
    Absent,
    /// A truth that this Rust gives, as a [`GlueCall`](crate::region::GlueCall) does.
    Ask(&'static str),
    /// `&array`
    Length,
    /// `left, right`: arithmetic that may panic. Where no guard can rule that out, the variable is
    /// set to true instead.
    Checked(Arith, VarId),
    /// `real`: the nearest value of the call's integer type, towards zero.
    Saturate,
    /// `real`: the nearest whole number, away from zero in a tie.
    Round,
    /// `real…`: a function such as `powf`, which only a table for each pixel's bytes can hold.
    Tabulated(Real),
    /// `width, height, times`: the test of a loop that runs so many times at each pixel. The variable
    /// is as for `Checked`.
    NextPixel(VarId),
    /// In such a loop, `x`, `y`, or how often it has run at this pixel before.
    Position(usize),
    /// `&image, x, y`: the address of that pixel. The variable has the pixel's type.
    PixelAt(VarId),
    /// `&place, term`: a `+=` on integers or `f64`, which may sum over pixels. The variable is as for `Checked`.
    AddTo(VarId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Returns {
    Never,
    Once,
    /// As `setjmp` does.
    Repeatedly,
}

impl Callee {
    /// What it means, if it is a function of an image library.
    pub fn semantics(&self) -> Option<Semantics> {
        match self {
            Callee::Library(call) => Some(call.function.semantics),
            _ => None,
        }
    }

    pub fn computes_on_images(&self) -> bool {
        matches!(
            self.semantics(),
            Some(Semantics::Compute(_) | Semantics::Pointwise(_))
        ) || matches!(
            self,
            Callee::Planes(_) | Callee::Untested(_) | Callee::Intrinsic(Intrinsic::NextPixel(_))
        )
    }

    /// Whether it only computes a number from numbers.
    pub fn is_arithmetic(&self) -> bool {
        use Callee::*;
        matches!(
            self,
            Abs | Floor | Ceiling | SquareRoot | Intrinsic(self::Intrinsic::Round)
        )
    }

    pub fn creates_image(&self) -> bool {
        matches!(self.semantics(), Some(Semantics::Create))
    }
}
