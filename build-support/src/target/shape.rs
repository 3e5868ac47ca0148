//! The shapes that repeated steps of an element grow.

use crate::graph::element;

/// How many steps an element reaches against, and along, a direction.
#[derive(Clone, Copy)]
pub(crate) struct Sides {
    pub back: bool,
    pub forth: bool,
}

/// What repeating an element makes.
#[derive(Clone, Copy)]
pub(crate) enum Shape {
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

pub(crate) fn shape(element: i128) -> Shape {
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
