//! The entries of the microcode.

use super::reduction::TerapixReduction;
use crate::ops::Binary::{self, *};
use crate::ops::Extreme::{self, Greatest, Least};
use crate::ops::Unary::{self, ConstantDiv, ConstantSub, ConstantSubSat, Log2, Not};

#[derive(Clone, Copy)]
pub(crate) enum UcodeEntry {
    Images(Binary),
    WithConstant(Binary),
    ConstantFirst(fn(i32) -> Unary),
    Copy,
    Alone(Unary),
    Constant,
    Threshold,
    Morphology(Extreme),
    Convolution,
    SetRegister,
    Replace,
    Reduce(TerapixReduction),
}
use UcodeEntry::*;

/// What a convolution takes for each weight, on top of its entry's cycles.
pub(super) const CYCLES_PER_WEIGHT: u64 = 3;

/// The constants `TERAPIX_UCODE_*`, indexed by their values, each with its cycles for one row.
pub(crate) const ENTRIES: &[(&str, UcodeEntry, u64)] = &[
    ("ADD3", Images(Add), 4),
    ("SUB3", Images(Sub), 4),
    ("MUL3", Images(Mul), 4),
    ("DIV3", Images(Div), 4),
    ("ABS_DIFF3", Images(AbsDiff), 4),
    ("INF3", Images(Inf), 4),
    ("SUP3", Images(Sup), 4),
    ("AND3", Images(And), 4),
    ("OR3", Images(Or), 4),
    ("XOR3", Images(Xor), 4),
    ("ADDSAT", Images(AddSat), 4),
    ("SUBSAT", Images(SubSat), 4),
    ("ADD_CONST", WithConstant(Add), 3),
    ("SUB_CONST", WithConstant(Sub), 3),
    ("MUL_CONST", WithConstant(Mul), 3),
    ("DIV_CONST", WithConstant(Div), 3),
    ("ABSDIFF_CONST", WithConstant(AbsDiff), 3),
    ("INF_CONST", WithConstant(Inf), 3),
    ("SUP_CONST", WithConstant(Sup), 3),
    ("AND_CONST", WithConstant(And), 3),
    ("OR_CONST", WithConstant(Or), 3),
    ("XOR_CONST", WithConstant(Xor), 3),
    ("ADDSAT_CONST", WithConstant(AddSat), 3),
    ("SUBSAT_CONST", WithConstant(SubSat), 3),
    ("CONST_SUB", ConstantFirst(ConstantSub), 3),
    ("CONST_SUBSAT", ConstantFirst(ConstantSubSat), 3),
    ("CONST_DIV", ConstantFirst(ConstantDiv), 3),
    ("COPY", Copy, 3),
    ("LOG2", Alone(Log2), 3),
    ("NOT", Alone(Not), 4),
    ("SET_CONST", Constant, 2),
    ("THRESHOLD", Threshold, 5),
    ("ERODE_3_3", Morphology(Least), 15),
    ("DILATE_3_3", Morphology(Greatest), 15),
    ("CONV", Convolution, 8),
    ("SET_CONST_RAMREG", SetRegister, 0),
    ("CONV_REPLACE_EQ_CONST", Replace, 3),
    ("GLOBAL_MIN", Reduce(TerapixReduction::Extreme(Least)), 3),
    ("GLOBAL_MAX", Reduce(TerapixReduction::Extreme(Greatest)), 3),
    ("GLOBAL_VOL", Reduce(TerapixReduction::Volume), 3),
    (
        "GLOBAL_MIN_COORD",
        Reduce(TerapixReduction::Located(Least)),
        3,
    ),
    (
        "GLOBAL_MAX_COORD",
        Reduce(TerapixReduction::Located(Greatest)),
        3,
    ),
];
