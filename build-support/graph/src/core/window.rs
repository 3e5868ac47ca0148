//! Operations that make each pixel from the pixels around it.

use crate::{Depth, Morph};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Window {
    pub combine: Combine,
    pub taps: Taps,
    pub border: Border,
}

/// What is made of the taps. `f32` pixels are ordered as by [`f32::total_cmp`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Combine {
    /// The least tap for an erosion, and the greatest for a dilation. Of no taps, the highest and
    /// the lowest value of the depth.
    Extreme(Morph),
    /// The upper of two middle taps. Of no taps, the pixel itself.
    Median,
    /// The weighted sum, wrapped to the node's depth. `f32` adds to 0 in raster order, and rounds
    /// each product and each sum.
    Sum,
    /// The exact weighted sum over the sum of the weights that took part, or over 1 if that is 0.
    /// Rounded towards zero, and saturated.
    Mean,
}

/// How the operands after the plane say which pixels are taps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Taps {
    /// A 3×3 [`element`](crate::element). An extreme also takes a `u32`: how often it is repeated.
    /// A median is always on the square grid.
    Element,
    /// `weights, width, height, anchor x, anchor y`: a table of the weights in raster order, and the
    /// entry that lies on the pixel itself. Entries of 0 are no taps. Where these are known only at
    /// run time, a guard must check [`Grid::has_valid_shape`], and the table's length.
    Grid,
}

/// What a tap outside the image finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Border {
    /// Nothing: the tap takes no part.
    Skip,
    Constant(i32),
    /// `aaa|abc`
    Replicate,
    /// `cba|abc`
    Reflect,
    /// `dcb|abcd`
    Reflect101,
}

impl Border {
    /// The place that stands for `at` in a row or column of this length, if there is one.
    pub fn locate(self, at: i32, length: i32) -> Option<i32> {
        let mirrored = |period: i32, shift: i32| {
            let at = at.rem_euclid(period);
            if at < length { at } else { period - at - shift }
        };
        match self {
            Border::Skip | Border::Constant(_) => (0..length).contains(&at).then_some(at),
            Border::Replicate => Some(at.clamp(0, length - 1)),
            Border::Reflect => Some(mirrored(2 * length, 1)),
            Border::Reflect101 => Some(mirrored((2 * length - 2).max(1), 0)),
        }
    }
}

impl Window {
    /// Repeated steps of a 3×3 element.
    pub const fn steps(morph: Morph) -> Window {
        Window {
            combine: Combine::Extreme(morph),
            taps: Taps::Element,
            border: Border::Skip,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match (self.taps, self.combine) {
            (Taps::Element, Combine::Extreme(Morph::Erode)) => "element.min",
            (Taps::Element, Combine::Extreme(Morph::Dilate)) => "element.max",
            (Taps::Element, Combine::Median) => "element.median",
            (_, Combine::Extreme(Morph::Erode)) => "window.min",
            (_, Combine::Extreme(Morph::Dilate)) => "window.max",
            (_, Combine::Median) => "window.median",
            (_, Combine::Sum) => "window.sum",
            (_, Combine::Mean) => "window.mean",
        }
    }

    /// Whether it takes a plane of depth `from`, and gives one of depth `to`.
    pub fn is_defined(self, from: Depth, to: Depth) -> bool {
        use Depth::*;
        let skips = self.border == Border::Skip;
        let border_fits = match self.border {
            Border::Constant(value) => from.int().convert(value.into()) == value.into(),
            _ => true,
        };
        border_fits
            && match (self.taps, self.combine) {
                (Taps::Element, Combine::Extreme(_) | Combine::Median) => skips && from == to,
                (Taps::Element, _) => false,
                (_, Combine::Extreme(_)) => from == to,
                (_, Combine::Median) => !skips && from == to,
                (_, Combine::Sum) if from == F32 => !skips && to == F32,
                (_, Combine::Sum) => !skips && matches!(to, I16 | U16 | I32),
                (_, Combine::Mean) => skips && from == to && matches!(to, U8 | I16),
            }
    }

    /// The depth of its table, over a plane of depth `from`.
    pub fn weights(self, from: Depth) -> Depth {
        match self.combine {
            Combine::Extreme(_) | Combine::Median => Depth::U8,
            _ if from == Depth::F32 => Depth::F32,
            _ => Depth::I32,
        }
    }
}

/// The operands of [`Taps::Grid`], once they are known.
#[derive(Clone, Debug)]
pub struct Grid {
    pub width: i32,
    pub height: i32,
    pub anchor: (i32, i32),
    pub weights: Vec<i128>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tap {
    pub dx: i32,
    pub dy: i32,
    pub weight: i128,
}

impl Grid {
    /// A count of taps then fits 16 bits.
    pub const LONGEST_SIDE: i32 = 127;

    /// `numbers` are the operands that follow the table, which may have entries to spare.
    pub fn new(mut weights: Vec<i128>, numbers: [i128; 4]) -> Grid {
        let [width, height, x, y] = numbers.map(|number| number as i32);
        weights.truncate(width.saturating_mul(height) as usize);
        Grid {
            width,
            height,
            anchor: (x, y),
            weights,
        }
    }

    /// Whether a width, a height and an anchor are those of a grid.
    pub fn has_valid_shape([width, height, x, y]: [i128; 4]) -> bool {
        let holds = |side, anchor| side <= Self::LONGEST_SIDE.into() && (0..side).contains(&anchor);
        holds(width, x) && holds(height, y)
    }

    /// In raster order.
    pub fn taps(&self) -> Vec<Tap> {
        let tap = |(at, &weight): (i32, &i128)| Tap {
            dx: at % self.width - self.anchor.0,
            dy: at / self.width - self.anchor.1,
            weight,
        };
        let all = (0..).zip(&self.weights).map(tap);
        all.filter(|tap| tap.weight != 0).collect()
    }
}

#[test]
fn borders_find_the_pixels_that_their_names_say() {
    let row =
        |border: Border, length| Vec::from_iter((-4..6).flat_map(|at| border.locate(at, length)));
    assert_eq!(row(Border::Skip, 3), [0, 1, 2]);
    assert_eq!(row(Border::Replicate, 3), [0, 0, 0, 0, 0, 1, 2, 2, 2, 2]);
    assert_eq!(row(Border::Reflect, 3), [2, 2, 1, 0, 0, 1, 2, 2, 1, 0]);
    assert_eq!(row(Border::Reflect101, 3), [0, 1, 2, 1, 0, 1, 2, 1, 0, 1]);
    assert_eq!(row(Border::Reflect101, 1), [0; 10]);
}
