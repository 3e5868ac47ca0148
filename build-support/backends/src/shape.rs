//! The shapes of neighbourhoods: what repeated steps of an element grow, and kernels that separate.

use freia_graph::{Grid, element};

/// Whether an element reaches against, and along, a direction.
#[derive(Clone, Copy)]
pub struct Sides {
    pub back: bool,
    pub forth: bool,
}

impl Sides {
    /// How far that many steps reach on each side.
    pub fn reach(self, steps: i32) -> (i32, i32) {
        (i32::from(self.back) * steps, i32::from(self.forth) * steps)
    }
}

/// What repeating an element makes.
#[derive(Clone, Copy)]
pub enum Shape {
    Rectangle {
        across: Sides,
        down: Sides,
    },
    /// Down, and `dx` sideways.
    Diagonal {
        dx: i32,
        sides: Sides,
    },
    Diamond,
    Other,
}

pub fn shape(element: i128) -> Shape {
    let sides = |back: i128, forth: i128| Sides {
        back: element & back != 0,
        forth: element & forth != 0,
    };
    let (across, down) = (sides(0o010, 0o040), sides(0o002, 0o200));
    let row = (element >> 3 & 7) | 2;
    let rectangle = (i128::from(down.back) * row) | row << 3 | (i128::from(down.forth) * row) << 6;
    match element {
        _ if element == rectangle => Shape::Rectangle { across, down },
        element::CONNEX_4 => Shape::Diamond,
        0o021 | 0o420 | 0o421 => Shape::Diagonal {
            dx: 1,
            sides: sides(0o001, 0o400),
        },
        0o024 | 0o120 | 0o124 => Shape::Diagonal {
            dx: -1,
            sides: sides(0o004, 0o100),
        },
        _ => Shape::Other,
    }
}

/// The offsets of each stage that grows a diamond. The four corners of one grow any diamond that is
/// no smaller; the first stage has none to grow, and needs the centre too.
pub fn corners(radius: i32) -> impl Iterator<Item = [(i32, i32); 4]> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let step = done.max(1).min(radius - done);
        done += step;
        (step > 0).then_some([(0, -step), (-step, 0), (step, 0), (0, step)])
    })
}

pub fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

/// A column and a row whose product is the grid.
pub fn separate(grid: &Grid) -> Option<[Grid; 2]> {
    let (weights, width) = (&grid.weights, grid.width as usize);
    let first = weights.iter().position(|&weight| weight != 0)?;
    let (x, row) = (first % width, weights.chunks(width).nth(first / width)?);
    let common = row.iter().copied().fold(0, gcd);
    let row = Vec::from_iter(row.iter().map(|weight| weight / common));
    let column = Vec::from_iter(weights.chunks(width).map(|line| line[x] / row[x]));
    let product = (0..weights.len()).map(|at| column[at / width] * row[at % width]);
    product.eq(weights.iter().copied()).then_some([
        Grid {
            width: 1,
            anchor: (0, grid.anchor.1),
            weights: column,
            ..*grid
        },
        Grid {
            height: 1,
            anchor: (grid.anchor.0, 0),
            weights: row,
            ..*grid
        },
    ])
}
