//! The kernels of Kalray's chip, which command lists and Sigma-C agents share, and what they cost.

use std::array;

use super::operation::UnitOperation;
use super::{Result, refuse};
use crate::area::Area;
use crate::ops::Binary::{self, *};
use crate::ops::Extreme::{self, Greatest, Least};
use crate::ops::PixelGrid;
use crate::ops::Unary::{self, ConstantDiv, ConstantSub, ConstantSubSat, Log2, Not};
use crate::ops::atomic;

/// Cycles of one core for a pixel.
pub(super) const POINT_CYCLES: u64 = 1;
pub(super) const NEIGHBOURHOOD_CYCLES: u64 = 9;
/// DMA moves two bytes a cycle.
pub(super) const TRANSFER_CYCLES: u64 = 1;
pub(super) const PIXEL_BYTES: usize = 2;

#[derive(Clone, Copy)]
pub(crate) enum KalrayKernel {
    Images(Binary),
    WithConstant(Binary),
    ConstantFirst(fn(i32) -> Unary),
    Unchanged,
    Alone(Unary),
    Constant,
    Replace,
    /// Whether it binarises, or `None` if a third scalar says so.
    Threshold(Option<bool>),
    Morphology(Extreme),
    Convolution,
    Reduce(KalrayReduction),
}
use KalrayKernel::*;

#[derive(Clone, Copy)]
pub(crate) enum KalrayReduction {
    Extreme(Extreme),
    Located(Extreme),
    Volume,
}

/// How many of [`KERNELS`] are `MPPA_KERNEL_*`. The rest are `SIGMAC_KERNEL_*`.
pub(crate) const MPPA_KERNELS: usize = KERNELS.len() - 2;

/// The kernels, indexed by the values of their constants.
pub(crate) const KERNELS: &[(&str, KalrayKernel)] = &[
    ("ADD", Images(Add)),
    ("SUB", Images(Sub)),
    ("MUL", Images(Mul)),
    ("DIV", Images(Div)),
    ("ADDSAT", Images(AddSat)),
    ("SUBSAT", Images(SubSat)),
    ("ABSDIFF", Images(AbsDiff)),
    ("INF", Images(Inf)),
    ("SUP", Images(Sup)),
    ("AND", Images(And)),
    ("OR", Images(Or)),
    ("XOR", Images(Xor)),
    ("ADD_CONST", WithConstant(Add)),
    ("SUB_CONST", WithConstant(Sub)),
    ("MUL_CONST", WithConstant(Mul)),
    ("DIV_CONST", WithConstant(Div)),
    ("ADDSAT_CONST", WithConstant(AddSat)),
    ("SUBSAT_CONST", WithConstant(SubSat)),
    ("ABSDIFF_CONST", WithConstant(AbsDiff)),
    ("INF_CONST", WithConstant(Inf)),
    ("SUP_CONST", WithConstant(Sup)),
    ("AND_CONST", WithConstant(And)),
    ("OR_CONST", WithConstant(Or)),
    ("XOR_CONST", WithConstant(Xor)),
    ("CONST_SUB", ConstantFirst(ConstantSub)),
    ("CONST_SUBSAT", ConstantFirst(ConstantSubSat)),
    ("CONST_DIV", ConstantFirst(ConstantDiv)),
    ("COPY", Unchanged),
    ("NOT", Alone(Not)),
    ("LOG2", Alone(Log2)),
    ("SET_CONSTANT", Constant),
    ("REPLACE_CONST", Replace),
    ("THRESHOLD", Threshold(Some(false))),
    ("THRESHOLD_BIN", Threshold(Some(true))),
    ("ERODE_8C", Morphology(Least)),
    ("DILATE_8C", Morphology(Greatest)),
    ("GLOBAL_MIN", Reduce(KalrayReduction::Extreme(Least))),
    ("GLOBAL_MAX", Reduce(KalrayReduction::Extreme(Greatest))),
    ("GLOBAL_VOL", Reduce(KalrayReduction::Volume)),
    ("GLOBAL_MIN_COORD", Reduce(KalrayReduction::Located(Least))),
    (
        "GLOBAL_MAX_COORD",
        Reduce(KalrayReduction::Located(Greatest)),
    ),
    ("THRESHOLD", Threshold(None)),
    ("CONVOLUTION", Convolution),
];

/// A kernel with its scalars.
pub(super) enum BoundKernel {
    Pixels(UnitOperation),
    Measure(PartialReduction),
}

impl KalrayKernel {
    /// The kernel of this number, among the first `known`.
    pub(super) fn decode(number: i32, known: usize) -> Result<Self> {
        match KERNELS[..known].get(number as usize) {
            Some(&(_, kernel)) => Ok(kernel),
            None => refuse!("there is no kernel {number}"),
        }
    }

    pub(super) fn inputs(self) -> usize {
        match self {
            Constant => 0,
            Images(_) | Replace => 2,
            _ => 1,
        }
    }

    pub(super) fn scalars(self) -> usize {
        match self {
            Images(_) | Unchanged | Alone(_) | Reduce(_) => 0,
            WithConstant(_) | ConstantFirst(_) | Constant | Replace | Morphology(_) => 1,
            Threshold(Some(_)) => 2,
            Threshold(None) => 3,
            Convolution => 9,
        }
    }

    pub(super) fn reads_neighbours(self) -> bool {
        matches!(self, Morphology(_) | Convolution)
    }

    pub(super) fn cycles(self) -> u64 {
        if self.reads_neighbours() {
            NEIGHBOURHOOD_CYCLES
        } else {
            POINT_CYCLES
        }
    }

    /// Binds the kernel to its scalars, which must be as many as it takes.
    pub(super) fn with(self, scalars: &[i32]) -> Result<BoundKernel> {
        Ok(BoundKernel::Pixels(match self {
            Images(op) => UnitOperation::Binary(op),
            WithConstant(op) => UnitOperation::Unary(Unary::WithConstant(op, scalars[0])),
            ConstantFirst(op) => UnitOperation::Unary(op(scalars[0])),
            Unchanged => UnitOperation::Copy,
            Alone(op) => UnitOperation::Unary(op),
            Constant => UnitOperation::Fill(scalars[0]),
            Replace => UnitOperation::Select(scalars[0]),
            Threshold(binarize) => UnitOperation::Unary(Unary::Threshold {
                low: scalars[0],
                high: scalars[1],
                binarize: binarize.unwrap_or_else(|| scalars[2] != 0),
            }),
            Morphology(which) => {
                let mask = scalars[0];
                if !(0..1 << 9).contains(&mask) {
                    refuse!("the kernel's mask is {mask}, which has more than 9 bits");
                }
                let entries = array::from_fn(|entry| mask >> (8 - entry) & 1);
                UnitOperation::Morphology(which, PixelGrid::Square, entries)
            }
            Convolution => UnitOperation::Convolution(scalars.to_vec(), 3),
            Reduce(reduction) => {
                return Ok(BoundKernel::Measure(PartialReduction {
                    reduction,
                    found: None,
                }));
            }
        }))
    }
}

/// A reduction of the rows so far.
pub(super) struct PartialReduction {
    reduction: KalrayReduction,
    /// The value, x and y.
    found: Option<[i32; 3]>,
}

impl KalrayReduction {
    /// How many numbers it gives: the value alone, or with x and y.
    pub(super) fn results(self) -> usize {
        if let Self::Located(_) = self { 3 } else { 1 }
    }
}

impl PartialReduction {
    /// Accumulates whole rows, the first of which is row `top`. Rows must come in order.
    pub(super) fn add(&mut self, rows: Area, top: usize) {
        self.found = Some(match self.reduction {
            KalrayReduction::Extreme(which) | KalrayReduction::Located(which) => {
                let new = atomic::extremum(which, rows);
                let holds = |old: &[i32; 3]| match which {
                    Least => old[0] <= new.value,
                    Greatest => old[0] >= new.value,
                };
                let new = [new.value, new.x as i32, (top + new.y as usize) as i32];
                self.found.filter(holds).unwrap_or(new)
            }
            _ => {
                let before = self.found.unwrap_or_default()[0];
                [before.wrapping_add(atomic::volume(rows) as i32), 0, 0]
            }
        });
    }

    pub(super) fn results(&self) -> Vec<i32> {
        self.found.unwrap_or_default()[..self.reduction.results()].to_vec()
    }
}
