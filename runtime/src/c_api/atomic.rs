//! `freiaAtomicOp.h`

use std::slice;

use super::image_functions;
use super::types::{In, Out};
use crate::error::{Error, Result};
use crate::kernels::Extreme::{Greatest, Least};
use crate::kernels::convolution::{MAX_SIDE, Weights};
use crate::kernels::measure::Extremum;
use crate::kernels::pointwise::Binary::*;
use crate::kernels::pointwise::Unary::*;
use crate::kernels::rank::PixelGrid::{Hexagonal, Square};
use crate::ops::atomic::*;
use crate::ops::check_alike;

image_functions! {
    [out: Out, a: In, b: In] () {
        freia_aipo_add => binary(Add, out, a, b),
        freia_aipo_sub => binary(Sub, out, a, b),
        freia_aipo_mul => binary(Mul, out, a, b),
        freia_aipo_div => binary(Div, out, a, b),
        freia_aipo_addsat => binary(AddSat, out, a, b),
        freia_aipo_subsat => binary(SubSat, out, a, b),
        freia_aipo_absdiff => binary(AbsDiff, out, a, b),
        freia_aipo_inf => binary(Inf, out, a, b),
        freia_aipo_sup => binary(Sup, out, a, b),
        freia_aipo_xor => binary(Xor, out, a, b),
        freia_aipo_and => binary(And, out, a, b),
        freia_aipo_or => binary(Or, out, a, b),
    }
    [out: Out, input: In] (constant: i32) {
        freia_aipo_add_const => unary(WithConstant(Add, constant), out, input),
        freia_aipo_sub_const => unary(WithConstant(Sub, constant), out, input),
        freia_aipo_mul_const => unary(WithConstant(Mul, constant), out, input),
        freia_aipo_div_const => unary(WithConstant(Div, constant), out, input),
        freia_aipo_addsat_const => unary(WithConstant(AddSat, constant), out, input),
        freia_aipo_subsat_const => unary(WithConstant(SubSat, constant), out, input),
        freia_aipo_absdiff_const => unary(WithConstant(AbsDiff, constant), out, input),
        freia_aipo_inf_const => unary(WithConstant(Inf, constant), out, input),
        freia_aipo_sup_const => unary(WithConstant(Sup, constant), out, input),
        freia_aipo_xor_const => unary(WithConstant(Xor, constant), out, input),
        freia_aipo_and_const => unary(WithConstant(And, constant), out, input),
        freia_aipo_or_const => unary(WithConstant(Or, constant), out, input),
        freia_aipo_const_sub => unary(ConstantSub(constant), out, input),
        freia_aipo_const_subsat => unary(ConstantSubSat(constant), out, input),
        freia_aipo_const_div => unary(ConstantDiv(constant), out, input),
    }
    [out: Out, input: In] () {
        freia_aipo_not => unary(Not, out, input),
        freia_aipo_log2 => unary(Log2, out, input),
        freia_aipo_copy => cast(out, input),
        freia_aipo_cast => cast(out, input),
    }
    [out: Out] (constant: i32) {
        freia_aipo_set_constant => fill(out, constant),
    }
    [out: Out, input: In] (low: i32, high: i32, binarize: bool) {
        freia_aipo_threshold => unary(Threshold { low, high, binarize }, out, input),
    }
    [out: Out, mask: In, input: In] (constant: i32) {
        freia_aipo_replace_const => select(out, mask, input, constant),
    }
    [out: Out, input: In] (kernel: *const i32) requires (kernel) {
        // SAFETY: a kernel has nine entries.
        freia_aipo_erode_8c => extreme(Least, Square, out, input, &unsafe { *kernel.cast() }),
        // SAFETY: a kernel has nine entries.
        freia_aipo_dilate_8c => extreme(Greatest, Square, out, input, &unsafe { *kernel.cast() }),
        // SAFETY: a kernel has nine entries.
        freia_aipo_erode_6c => extreme(Least, Hexagonal, out, input, &unsafe { *kernel.cast() }),
        // SAFETY: a kernel has nine entries.
        freia_aipo_dilate_6c => extreme(Greatest, Hexagonal, out, input, &unsafe { *kernel.cast() }),
        // SAFETY: a kernel has nine entries.
        freia_aipo_median_8c => median(out, input, &unsafe { *kernel.cast() }),
    }
    [out: Out, input: In] (weights: *const i32, width: u32, height: u32) requires (weights) {
        freia_aipo_convolution => {
            check_alike(&[out, input])?;
            // SAFETY: C passes as many weights as it says.
            convolve(out, input, &unsafe { read_weights(weights, width, height) }?)
        },
    }
    [out: Out, pattern: In, reference: In] (horizon: u32) {
        freia_aipo_fast_correlation => correlate(out, pattern, reference, horizon),
        freia_cipo_fast_correlation => correlate(out, pattern, reference, horizon),
    }
    [input: In] (value: *mut i32) requires (value) {
        // SAFETY: C passes a place for the result.
        freia_aipo_global_min => extremum(Least, input).map(|it| unsafe { *value = it.value }),
        // SAFETY: C passes a place for the result.
        freia_aipo_global_max => extremum(Greatest, input).map(|it| unsafe { *value = it.value }),
        // SAFETY: C passes a place for the result.
        freia_aipo_global_vol => volume(input).map(|sum| unsafe { *value = sum as i32 }),
    }
    [input: In] (value: *mut i32, x: *mut u32, y: *mut u32) requires (value, x, y) {
        // SAFETY: C passes a place for the result.
        freia_aipo_global_min_coord => extremum(Least, input).map(|it| unsafe { store(it, value, x, y) }),
        // SAFETY: C passes a place for the result.
        freia_aipo_global_max_coord => extremum(Greatest, input).map(|it| unsafe { store(it, value, x, y) }),
    }
    [a: In, b: In] (sad: *mut u32) requires (sad) {
        // SAFETY: C passes a place for the result.
        freia_aipo_global_sad => absolute_difference(a, b).map(|sum| unsafe { *sad = sum as u32 }),
        // SAFETY: C passes a place for the result.
        freia_cipo_global_sad => absolute_difference(a, b).map(|sum| unsafe { *sad = sum as u32 }),
    }
}

/// # Safety
/// If the sides are valid, `entries` has `width * height` items.
unsafe fn read_weights(entries: *const i32, width: u32, height: u32) -> Result<Weights> {
    let (width, height) = (width as usize, height as usize);
    if [width, height]
        .iter()
        .any(|&side| side.is_multiple_of(2) || side > MAX_SIDE)
    {
        return Err(Error::InvalidParam);
    }
    // SAFETY: the sides are valid.
    Weights::new(
        unsafe { slice::from_raw_parts(entries, width * height) },
        width,
    )
}

/// # Safety
/// The pointers can be written. They may be equal.
unsafe fn store(found: Extremum, value: *mut i32, x: *mut u32, y: *mut u32) {
    // SAFETY: as the caller promises.
    unsafe { (*value, *x, *y) = (found.value, found.x as u32, found.y as u32) };
}
