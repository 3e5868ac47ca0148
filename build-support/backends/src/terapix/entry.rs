//! The microcode entry point for each operation.

use super::machine::Margins;
use freia_graph::{Freia, Measure, Morph, Op, Point};

#[derive(Clone, Debug)]
pub(super) struct MicrocodeEntry {
    /// What follows `TERAPIX_UCODE_`.
    pub name: &'static str,
    /// The cycles for one row of a tile.
    pub cycles: usize,
    /// How many pixels it invalidates on each side of a tile. Zero unless it reads neighbours.
    pub reach: Margins,
    pub works_in_place: bool,
    /// The width and height of its parameters in GRAM.
    pub block: Option<(usize, usize)>,
    /// The cells of its accumulator, if it is a reduction.
    pub cells: usize,
}

/// The entries for two images, for a constant on the right, and for a constant on the left.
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

/// All that the choice of an entry needs to know about an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OperandKind {
    Image,
    Constant(i128),
    Variable,
}

impl MicrocodeEntry {
    pub const COPY: MicrocodeEntry = MicrocodeEntry::plain("COPY", 3);
    pub const FILL: MicrocodeEntry = MicrocodeEntry {
        block: Some((1, 1)),
        ..MicrocodeEntry::plain("SET_CONST", 2)
    };

    const fn plain(name: &'static str, cycles: usize) -> MicrocodeEntry {
        MicrocodeEntry {
            name,
            cycles,
            reach: Margins::NONE,
            works_in_place: true,
            block: None,
            cells: 0,
        }
    }

    /// The entry for an operation of a piece.
    pub fn of(op: Op, operands: &[OperandKind]) -> MicrocodeEntry {
        let with_block = |name, cycles, width| MicrocodeEntry {
            block: Some((width, 1)),
            ..MicrocodeEntry::plain(name, cycles)
        };
        let reduction = |name, cells| MicrocodeEntry {
            cells,
            ..MicrocodeEntry::plain(name, 3)
        };
        let neighbours = |name, cycles, size, touches: &dyn Fn(usize) -> bool| MicrocodeEntry {
            reach: reach(size, touches),
            works_in_place: false,
            block: Some(size),
            ..MicrocodeEntry::plain(name, cycles)
        };
        match op {
            Op::Freia(Freia::Cast) => MicrocodeEntry::COPY,
            Op::Freia(Freia::Not) => MicrocodeEntry::plain("NOT", 4),
            Op::Freia(Freia::Log2) => MicrocodeEntry::plain("LOG2", 3),
            Op::Freia(Freia::Fill) => MicrocodeEntry::FILL,
            Op::Freia(Freia::Threshold) => with_block("THRESHOLD", 5, 3),
            Op::Freia(Freia::Replace) => with_block("CONV_REPLACE_EQ_CONST", 3, 1),
            Op::Freia(Freia::Point(point)) => match operands {
                [OperandKind::Image, OperandKind::Image] => {
                    MicrocodeEntry::plain(names(point)[0], 4)
                }
                [OperandKind::Image, _] => with_block(names(point)[1], 3, 1),
                _ => with_block(names(point)[2], 3, 1),
            },
            Op::Freia(Freia::Morph(morph)) => {
                let name = match morph {
                    Morph::Erode => "ERODE_3_3",
                    Morph::Dilate => "DILATE_3_3",
                };
                neighbours(name, 15, (3, 3), &|at| match operands[1] {
                    OperandKind::Constant(bits) => bits >> at & 1 != 0,
                    _ => true,
                })
            }
            Op::Freia(Freia::Convolve { width, height }) => {
                let touches = |at: usize| operands[1 + at] != OperandKind::Constant(0);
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

/// How far a kernel extends from its centre on each side. `touches` says which of its entries
/// count, numbered row by row.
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
