//! The operations of the C library in `library/`, on areas of either depth.

pub(crate) mod atomic;
pub(crate) mod composite;
pub(crate) mod ffi;

use crate::area::Area;
use crate::error::Result;

/// The longest side of a convolution's kernel.
pub(crate) const MAX_SIDE: usize = 63;

/// Which end of the order an operation favours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub(crate) enum Extreme {
    /// Minimum, erosion.
    Least,
    /// Maximum, dilation.
    Greatest,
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

impl Connexity {
    fn neighbours(self) -> i32 {
        4 + 2 * self as i32
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PixelGrid {
    Square,
    /// Odd rows sit half a pixel to the left.
    Hexagonal,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Binary {
    Add,
    Sub,
    Mul,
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

#[derive(Clone, Copy, Debug)]
pub(crate) enum Unary {
    /// `pixel OP constant`
    WithConstant(Binary, i32),
    ConstantSub(i32),
    ConstantSubSat(i32),
    ConstantDiv(i32),
    Not,
    Log2,
    Threshold {
        low: i32,
        high: i32,
        binarize: bool,
    },
}

/// A least or greatest value, and the first pixel that has it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Extremum {
    pub(crate) value: i32,
    pub(crate) x: u32,
    pub(crate) y: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum DrawnShape {
    Line,
    Rectangle,
    FilledRectangle,
    Circle,
    Disc,
}

/// `numbers` are two points, or a centre and a radius.
pub(crate) fn paint(image: Area, shape: DrawnShape, numbers: [i32; 4], color: i32) -> Result {
    let [x1, y1, x2, y2] = numbers;
    // SAFETY: an area is valid.
    unsafe { ffi::freia_lib_draw(shape as i32, &image, x1, y1, x2, y2, color) }.result()
}
