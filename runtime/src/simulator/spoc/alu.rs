//! The operations of a stage's ALU.

use crate::ops::Binary::{self, *};
use crate::ops::Unary::{self, ConstantDiv, ConstantSub, ConstantSubSat, Log2, Not};
use crate::simulator::operation::UnitOperation;

/// An operation. Each number is the side that its first image operand comes from.
#[derive(Clone, Copy)]
pub(crate) enum Alu {
    Idle,
    Images(Binary, usize),
    WithConstant(Binary, usize),
    ConstantFirst(fn(i32) -> Unary, usize),
    Alone(Unary, usize),
    Replace(usize),
    Constant,
}
use Alu::*;

/// The constants `SPOC_ALU_*`, indexed by their values.
pub(crate) const ALU: &[(&str, Alu)] = &[
    ("NOP", Idle),
    ("ADD_IN0_IN1", Images(Add, 0)),
    ("ADD_IN0_CONST", WithConstant(Add, 0)),
    ("ADD_IN1_CONST", WithConstant(Add, 1)),
    ("ADDSAT_IN0_IN1", Images(AddSat, 0)),
    ("ADDSAT_IN0_CONST", WithConstant(AddSat, 0)),
    ("ADDSAT_IN1_CONST", WithConstant(AddSat, 1)),
    ("ABSSUB_IN0_IN1", Images(AbsDiff, 0)),
    ("ABSSUB_IN0_CONST", WithConstant(AbsDiff, 0)),
    ("ABSSUB_IN1_CONST", WithConstant(AbsDiff, 1)),
    ("MUL_IN0_IN1", Images(Mul, 0)),
    ("MUL_IN0_CONST", WithConstant(Mul, 0)),
    ("MUL_IN1_CONST", WithConstant(Mul, 1)),
    ("INF_IN0_IN1", Images(Inf, 0)),
    ("INF_IN0_CONST", WithConstant(Inf, 0)),
    ("INF_IN1_CONST", WithConstant(Inf, 1)),
    ("SUP_IN0_IN1", Images(Sup, 0)),
    ("SUP_IN0_CONST", WithConstant(Sup, 0)),
    ("SUP_IN1_CONST", WithConstant(Sup, 1)),
    ("AND_IN0_IN1", Images(And, 0)),
    ("AND_IN0_CONST", WithConstant(And, 0)),
    ("AND_IN1_CONST", WithConstant(And, 1)),
    ("OR_IN0_IN1", Images(Or, 0)),
    ("OR_IN0_CONST", WithConstant(Or, 0)),
    ("OR_IN1_CONST", WithConstant(Or, 1)),
    ("XOR_IN0_IN1", Images(Xor, 0)),
    ("XOR_IN0_CONST", WithConstant(Xor, 0)),
    ("XOR_IN1_CONST", WithConstant(Xor, 1)),
    ("SUB_IN0_IN1", Images(Sub, 0)),
    ("SUB_IN0_CONST", WithConstant(Sub, 0)),
    ("SUB_IN1_CONST", WithConstant(Sub, 1)),
    ("SUB_IN1_IN0", Images(Sub, 1)),
    ("SUB_CONST_IN0", ConstantFirst(ConstantSub, 0)),
    ("SUB_CONST_IN1", ConstantFirst(ConstantSub, 1)),
    ("SUBSAT_IN0_IN1", Images(SubSat, 0)),
    ("SUBSAT_IN0_CONST", WithConstant(SubSat, 0)),
    ("SUBSAT_IN1_CONST", WithConstant(SubSat, 1)),
    ("SUBSAT_IN1_IN0", Images(SubSat, 1)),
    ("SUBSAT_CONST_IN0", ConstantFirst(ConstantSubSat, 0)),
    ("SUBSAT_CONST_IN1", ConstantFirst(ConstantSubSat, 1)),
    ("DIV_IN0_IN1", Images(Div, 0)),
    ("DIV_IN0_CONST", WithConstant(Div, 0)),
    ("DIV_IN1_CONST", WithConstant(Div, 1)),
    ("DIV_IN1_IN0", Images(Div, 1)),
    ("DIV_CONST_IN0", ConstantFirst(ConstantDiv, 0)),
    ("DIV_CONST_IN1", ConstantFirst(ConstantDiv, 1)),
    ("NOT_IN0", Alone(Not, 0)),
    ("NOT_IN1", Alone(Not, 1)),
    ("LOG2_IN0", Alone(Log2, 0)),
    ("LOG2_IN1", Alone(Log2, 1)),
    ("REPLACE_IN0_IN1_CONST", Replace(0)),
    ("REPLACE_IN1_IN0_CONST", Replace(1)),
    ("COPY_CONST", Constant),
];

impl Alu {
    /// What it does, and the sides that it reads.
    pub(super) fn operation(self, constant: i32) -> Option<(UnitOperation, Vec<usize>)> {
        Some(match self {
            Idle => return None,
            Images(op, left) => (UnitOperation::Binary(op), vec![left, 1 - left]),
            WithConstant(op, side) => (
                UnitOperation::Unary(Unary::WithConstant(op, constant)),
                vec![side],
            ),
            ConstantFirst(op, side) => (UnitOperation::Unary(op(constant)), vec![side]),
            Alone(op, side) => (UnitOperation::Unary(op), vec![side]),
            Replace(data) => (UnitOperation::Select(constant), vec![1 - data, data]),
            Constant => (UnitOperation::Fill(constant), vec![]),
        })
    }
}
