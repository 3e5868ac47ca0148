//! The entry of the microcode that does each operation.

use super::machine::Margins;
use freia_graph::{Freia, Measure, Morph, Op, Point};

#[derive(Clone, Debug)]
pub(super) struct Entry {
    /// What follows `TERAPIX_UCODE_`.
    pub name: &'static str,
    /// For one row.
    pub cycles: usize,
    /// What it spoils. Zero unless it reads neighbours.
    pub reach: Margins,
    pub works_in_place: bool,
    /// The width and height of its parameters in GRAM.
    pub block: Option<(usize, usize)>,
    /// The cells of its accumulator, if it is a reduction.
    pub cells: usize,
}

/// With two images, with a constant on the right, and with one on the left.
#[rustfmt::skip]
fn names(point: Point) -> [&'static str; 3] {
    match point {
        Point::Add     => ["ADD3",      "ADD_CONST",     "ADD_CONST"],
        Point::Sub     => ["SUB3",      "SUB_CONST",     "CONST_SUB"],
        Point::Mul     => ["MUL3",      "MUL_CONST",     "MUL_CONST"],
        Point::Div     => ["DIV3",      "DIV_CONST",     "CONST_DIV"],
        Point::AddSat  => ["ADDSAT",    "ADDSAT_CONST",  "ADDSAT_CONST"],
        Point::SubSat  => ["SUBSAT",    "SUBSAT_CONST",  "CONST_SUBSAT"],
        Point::AbsDiff => ["ABS_DIFF3", "ABSDIFF_CONST", "ABSDIFF_CONST"],
        Point::Inf     => ["INF3",      "INF_CONST",     "INF_CONST"],
        Point::Sup     => ["SUP3",      "SUP_CONST",     "SUP_CONST"],
        Point::And     => ["AND3",      "AND_CONST",     "AND_CONST"],
        Point::Or      => ["OR3",       "OR_CONST",      "OR_CONST"],
        Point::Xor     => ["XOR3",      "XOR_CONST",     "XOR_CONST"],
    }
}

/// What an entry depends on in an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operand {
    Image,
    Constant(i128),
    Variable,
}

impl Entry {
    pub const COPY: Entry = Entry::plain("COPY", 3);
    pub const FILL: Entry = Entry {
        block: Some((1, 1)),
        ..Entry::plain("SET_CONST", 2)
    };

    const fn plain(name: &'static str, cycles: usize) -> Entry {
        Entry {
            name,
            cycles,
            reach: Margins::NONE,
            works_in_place: true,
            block: None,
            cells: 0,
        }
    }

    /// For an operation of a piece.
    pub fn of(op: Op, operands: &[Operand]) -> Entry {
        let with_block = |name, cycles, width| Entry {
            block: Some((width, 1)),
            ..Entry::plain(name, cycles)
        };
        let reduction = |name, cells| Entry {
            cells,
            ..Entry::plain(name, 3)
        };
        let neighbours = |name, cycles, size, touches: &dyn Fn(usize) -> bool| Entry {
            reach: reach(size, touches),
            works_in_place: false,
            block: Some(size),
            ..Entry::plain(name, cycles)
        };
        match op {
            Op::Freia(Freia::Cast) => Entry::COPY,
            Op::Freia(Freia::Not) => Entry::plain("NOT", 4),
            Op::Freia(Freia::Log2) => Entry::plain("LOG2", 3),
            Op::Freia(Freia::Fill) => Entry::FILL,
            Op::Freia(Freia::Threshold) => with_block("THRESHOLD", 5, 3),
            Op::Freia(Freia::Replace) => with_block("CONV_REPLACE_EQ_CONST", 3, 1),
            Op::Freia(Freia::Point(point)) => match operands {
                [Operand::Image, Operand::Image] => Entry::plain(names(point)[0], 4),
                [Operand::Image, _] => with_block(names(point)[1], 3, 1),
                _ => with_block(names(point)[2], 3, 1),
            },
            Op::Freia(Freia::Morph(morph)) => {
                let name = match morph {
                    Morph::Erode => "ERODE_3_3",
                    Morph::Dilate => "DILATE_3_3",
                };
                neighbours(name, 15, (3, 3), &|at| match operands[1] {
                    Operand::Constant(bits) => bits >> at & 1 != 0,
                    _ => true,
                })
            }
            Op::Freia(Freia::Convolve { width, height }) => {
                let touches = |at: usize| operands[1 + at] != Operand::Constant(0);
                neighbours("CONV", 8 + 3 * width * height, (width, height), &touches)
            }
            Op::Freia(Freia::Measure(Measure::Min)) => reduction("GLOBAL_MIN", 1),
            Op::Freia(Freia::Measure(Measure::Max)) => reduction("GLOBAL_MAX", 1),
            Op::Freia(Freia::Measure(Measure::Vol)) => reduction("GLOBAL_VOL", 2),
            Op::Freia(Freia::Measure(Measure::MinAt)) => reduction("GLOBAL_MIN_COORD", 5),
            Op::Freia(Freia::Measure(Measure::MaxAt)) => reduction("GLOBAL_MAX_COORD", 5),
            _ => unreachable!("a piece has no {op:?}"),
        }
    }
}

/// How far from its centre a kernel has entries that count, row by row from north-west.
fn reach((width, height): (usize, usize), touches: &dyn Fn(usize) -> bool) -> Margins {
    let of_entry = |at: usize| Margins {
        top: (height / 2).saturating_sub(at / width),
        bottom: (at / width).saturating_sub(height / 2),
        left: (width / 2).saturating_sub(at % width),
        right: (at % width).saturating_sub(width / 2),
    };
    let entries = (0..width * height).filter(|&at| touches(at));
    entries.map(of_entry).fold(Margins::NONE, Margins::max)
}
