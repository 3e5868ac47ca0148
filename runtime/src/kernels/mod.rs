//! The image algorithms, on views of either pixel type. Operands have equal sizes.

#![forbid(unsafe_code)]

pub(crate) mod convolution;
pub(crate) mod draw;
pub(crate) mod measure;
pub(crate) mod pointwise;
pub(crate) mod rank;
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
///
/// ```
/// use freia::{Connexity, Image};
///
/// let dot = Image::<u8>::from_rows([[0, 0, 0], [0, 1, 0], [0, 0, 0]]);
/// assert_eq!(dot.dilate(Connexity::Four, 1).global_sum(), 5);
/// assert_eq!(dot.dilate(Connexity::Six, 1).global_sum(), 7);
/// assert_eq!(dot.dilate(Connexity::Eight, 1).global_sum(), 9);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Connexity {
    /// Those that share a side with it.
    Four,
    /// Those of a hexagonal grid, whose odd rows sit half a pixel to the left.
    Six,
    /// Those that share a side or a corner with it.
    Eight,
}
