//! The image algorithms, on views of either pixel type. Operands have equal sizes.

#![forbid(unsafe_code)]

pub(crate) mod convolution;
pub(crate) mod draw;
pub(crate) mod measure;
pub(crate) mod pointwise;
pub(crate) mod rank;
pub(crate) mod reconstruct;
mod rows;

/// Which end of the order an operation favours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extreme {
    /// Minimum, erosion.
    Least,
    /// Maximum, dilation.
    Greatest,
}

impl Extreme {
    pub(crate) fn opposite(self) -> Self {
        match self {
            Self::Least => Self::Greatest,
            Self::Greatest => Self::Least,
        }
    }
}

/// How many neighbours a pixel has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Connexity {
    Four,
    Six,
    Eight,
}
