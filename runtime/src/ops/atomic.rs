//! Atomic operations. They do not count in `library_ops`, since the simulators run them too.

use super::ffi::*;
use super::{Binary, Extreme, Extremum, PixelGrid, Unary};
use crate::area::Area;
use crate::error::{Error, Result};

pub(crate) fn binary(op: Binary, out: Area, a: Area, b: Area) -> Result {
    // SAFETY: `Binary` is numbered as in the header.
    unsafe { freia_lib_binary(op as i32, &out, &a, &b) }.result()
}

pub(crate) fn unary(op: Unary, out: Area, input: Area) -> Result {
    let (operation, constant) = match op {
        Unary::WithConstant(op, constant) => (op as i32, constant),
        Unary::ConstantSub(constant) => (LIB_CONST_SUB, constant),
        Unary::ConstantSubSat(constant) => (LIB_CONST_SUBSAT, constant),
        Unary::ConstantDiv(constant) => (LIB_CONST_DIV, constant),
        Unary::Not => (Binary::Xor as i32, -1),
        Unary::Log2 => (LIB_LOG2, 0),
        Unary::Threshold {
            low,
            high,
            binarize,
        } => {
            return freia_lib_threshold(&out, &input, low, high, binarize).result();
        }
    };
    // SAFETY: the operation is one of the header's.
    unsafe { freia_lib_unary(operation, &out, &input, constant) }.result()
}

/// `input` where `mask` equals `key`, else 0.
pub(crate) fn select(out: Area, mask: Area, input: Area, key: i32) -> Result {
    freia_lib_select(&out, &mask, &input, key).result()
}

pub(crate) fn fill(out: Area, constant: i32) -> Result {
    freia_lib_fill(&out, constant).result()
}

/// Copies, between any depths.
pub(crate) fn transfer(out: Area, input: Area) -> Result {
    freia_lib_cast(&out, &input).result()
}

/// Erodes or dilates.
pub(crate) fn extreme(
    which: Extreme,
    grid: PixelGrid,
    out: Area,
    input: Area,
    kernel: &[i32; 9],
) -> Result {
    let is_hexagonal = grid == PixelGrid::Hexagonal;
    // SAFETY: `Extreme` is numbered as in the header.
    unsafe { freia_lib_rank(which as i32, is_hexagonal, &out, &input, kernel) }.result()
}

pub(crate) fn median(out: Area, input: Area, kernel: &[i32; 9]) -> Result {
    // SAFETY: the operation is one of the header's.
    unsafe { freia_lib_rank(LIB_MEDIAN, false, &out, &input, kernel) }.result()
}

/// `weights` is rows of `width`.
pub(crate) fn convolve(out: Area, input: Area, weights: &[i32], width: usize) -> Result {
    let (width, height) = (width as u32, (weights.len() / width) as u32);
    // SAFETY: there are at least that many weights.
    unsafe { freia_lib_convolve(&out, &input, weights.as_ptr(), width, height) }.result()
}

pub(crate) fn extremum(which: Extreme, input: Area) -> Extremum {
    // SAFETY: `Extreme` is numbered as in the header.
    unsafe { freia_lib_extremum(which as i32, &input) }
}

pub(crate) fn volume(input: Area) -> i64 {
    // SAFETY: an area is like itself.
    unsafe { freia_lib_sum(LIB_VOLUME, &input, &input) }
}

pub(crate) fn count_nonzero(input: Area) -> u64 {
    // SAFETY: an area is like itself.
    unsafe { freia_lib_sum(LIB_NONZERO, &input, &input) }.cast_unsigned()
}

pub(crate) fn absolute_difference(a: Area, b: Area) -> Result<i64> {
    if !a.is_like(b) {
        return Err(Error::Size);
    }
    // SAFETY: the areas are alike.
    Ok(unsafe { freia_lib_sum(LIB_DISTANCE, &a, &b) })
}

pub(crate) fn correlate(out: Area, pattern: Area, reference: Area, horizon: u32) -> Result {
    freia_lib_correlate(&out, &pattern, &reference, horizon).result()
}
