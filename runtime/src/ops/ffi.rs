//! The functions of `library/library.h`. Each checks that its areas fit each other, and needs no
//! more of its caller than areas, which are always valid, and one of the header's constants.

use core::ffi::c_int;

use super::Extremum;
use crate::area::Area;
use crate::error::{Error, Result};

pub(crate) const LIB_CONST_SUB: c_int = 12;
pub(crate) const LIB_CONST_SUBSAT: c_int = 13;
pub(crate) const LIB_CONST_DIV: c_int = 14;
pub(crate) const LIB_LOG2: c_int = 15;
pub(crate) const LIB_MEDIAN: c_int = 2;
pub(crate) const LIB_VOLUME: c_int = 0;
pub(crate) const LIB_NONZERO: c_int = 1;
pub(crate) const LIB_DISTANCE: c_int = 2;

#[must_use]
#[repr(transparent)]
pub(crate) struct Outcome(i32);

impl Outcome {
    pub(crate) fn result(self) -> Result {
        let errors = [
            Error::InvalidParam,
            Error::Size,
            Error::NullParam,
            Error::OutOfMemory,
        ];
        match self.0 {
            0 => Ok(()),
            status => {
                Err((errors.into_iter().find(|&it| it as i32 == status))
                    .unwrap_or(Error::Undefined))
            }
        }
    }
}

type A<'a> = &'a Area<'a>;

pub(crate) type SizedOperation = unsafe extern "C" fn(c_int, bool, A, A, i32, u32) -> Outcome;

unsafe extern "C" {
    pub(crate) fn freia_lib_binary(operation: c_int, out: A, a: A, b: A) -> Outcome;
    pub(crate) fn freia_lib_unary(operation: c_int, out: A, input: A, constant: i32) -> Outcome;
    pub(crate) safe fn freia_lib_threshold(
        out: A,
        input: A,
        low: i32,
        high: i32,
        binarize: bool,
    ) -> Outcome;
    pub(crate) safe fn freia_lib_select(out: A, mask: A, input: A, key: i32) -> Outcome;
    pub(crate) safe fn freia_lib_cast(out: A, input: A) -> Outcome;
    pub(crate) safe fn freia_lib_fill(out: A, constant: i32) -> Outcome;
    pub(crate) fn freia_lib_rank(
        which: c_int,
        is_hexagonal: bool,
        out: A,
        input: A,
        kernel: &[i32; 9],
    ) -> Outcome;
    pub(crate) fn freia_lib_convolve(
        out: A,
        input: A,
        weights: *const i32,
        width: u32,
        height: u32,
    ) -> Outcome;
    pub(crate) fn freia_lib_extremum(which: c_int, input: A) -> Extremum;
    /// Unlike the others, this does not check that `b` is like `a`.
    pub(crate) fn freia_lib_sum(which: c_int, a: A, b: A) -> i64;
    pub(crate) safe fn freia_lib_correlate(
        out: A,
        pattern: A,
        reference: A,
        horizon: u32,
    ) -> Outcome;
    pub(crate) fn freia_lib_draw(
        shape: c_int,
        image: A,
        x1: i32,
        y1: i32,
        x2: i32,
        y2: i32,
        color: i32,
    ) -> Outcome;

    pub(crate) fn freia_lib_morph(
        which: c_int,
        is_residue: bool,
        out: A,
        input: A,
        connexity: i32,
        size: u32,
    ) -> Outcome;
    pub(crate) fn freia_lib_filter(
        which: c_int,
        is_residue: bool,
        out: A,
        input: A,
        connexity: i32,
        size: u32,
    ) -> Outcome;
    pub(crate) fn freia_lib_geodesic_filter(
        which: c_int,
        is_residue: bool,
        out: A,
        input: A,
        connexity: i32,
        size: u32,
    ) -> Outcome;
    pub(crate) safe fn freia_lib_gradient(out: A, input: A, connexity: i32, size: u32) -> Outcome;
    pub(crate) fn freia_lib_geodesic(
        which: c_int,
        out: A,
        marker: A,
        mask: A,
        connexity: i32,
        size: u32,
    ) -> Outcome;
    pub(crate) fn freia_lib_reconstruct(
        which: c_int,
        marker: A,
        mask: A,
        connexity: i32,
    ) -> Outcome;
    pub(crate) safe fn freia_lib_reconstruct_dual(marker: A, mask: A, connexity: i32) -> Outcome;
    pub(crate) fn freia_lib_reconstruct_from_level(
        which: c_int,
        out: A,
        input: A,
        level: i32,
        connexity: i32,
    ) -> Outcome;
}
