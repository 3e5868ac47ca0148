//! The functions of the C API that these tests call.

use crate::c_api::types::{In, Out, Status};

macro_rules! declare {
    ($($parameters:tt: $($name:ident)+;)+) => {
        unsafe extern "C" {
            $($(pub(super) fn $name $parameters -> Status;)+)+
        }
    };
}

declare! {
    (out: Out, a: In, b: In):
        freia_aipo_add freia_aipo_sub freia_aipo_mul freia_aipo_div freia_aipo_addsat
        freia_aipo_subsat freia_aipo_absdiff freia_aipo_inf freia_aipo_sup freia_aipo_and
        freia_aipo_or freia_aipo_xor;
    (out: Out, input: In, number: i32):
        freia_aipo_add_const freia_aipo_sub_const freia_aipo_mul_const freia_aipo_div_const
        freia_aipo_addsat_const freia_aipo_subsat_const freia_aipo_absdiff_const
        freia_aipo_inf_const freia_aipo_sup_const freia_aipo_and_const freia_aipo_or_const
        freia_aipo_xor_const freia_aipo_const_sub freia_aipo_const_subsat freia_aipo_const_div
        freia_cipo_geodesic_reconstruct_dilate freia_cipo_geodesic_reconstruct_erode
        freia_cipo_geodesic_reconstruct_dual;
    (out: Out, input: In): freia_aipo_not freia_aipo_log2 freia_aipo_copy freia_aipo_cast;
    (out: Out, constant: i32): freia_aipo_set_constant;
    (out: Out, input: In, low: i32, high: i32, binarize: bool): freia_aipo_threshold;
    (out: Out, mask: In, input: In, constant: i32): freia_aipo_replace_const;
    (out: Out, input: In, kernel: *const i32):
        freia_aipo_erode_8c freia_aipo_dilate_8c freia_aipo_erode_6c freia_aipo_dilate_6c
        freia_aipo_median_8c;
    (out: Out, input: In, weights: *const i32, width: u32, height: u32): freia_aipo_convolution;
    (out: Out, input: In, reference: In, horizon: u32): freia_aipo_fast_correlation;
    (input: In, value: *mut i32): freia_aipo_global_min freia_aipo_global_max freia_aipo_global_vol;
    (input: In, value: *mut i32, x: *mut u32, y: *mut u32):
        freia_aipo_global_min_coord freia_aipo_global_max_coord;
    (a: In, b: In, sad: *mut u32): freia_aipo_global_sad;
    (out: Out, input: In, connexity: i32, size: u32):
        freia_cipo_erode freia_cipo_dilate freia_cipo_open freia_cipo_close freia_cipo_gradient
        freia_cipo_inner_gradient freia_cipo_outer_gradient freia_cipo_open_tophat
        freia_cipo_close_tophat freia_cipo_geodesic_reconstruct_open
        freia_cipo_geodesic_reconstruct_close freia_cipo_geodesic_reconstruct_open_tophat
        freia_cipo_geodesic_reconstruct_close_tophat;
    (out: Out, marker: In, mask: In, connexity: i32, size: u32):
        freia_cipo_geodesic_dilate freia_cipo_geodesic_erode;
    (out: Out, input: In, level: i32, connexity: i32):
        freia_cipo_regional_hminima freia_cipo_regional_hmaxima;
    (image: Out, x1: i32, y1: i32, x2: i32, y2: i32, color: i32):
        freia_common_draw_line freia_common_draw_rect freia_common_draw_filled_rect;
    (image: Out, x: i32, y: i32, radius: i32, color: i32):
        freia_common_draw_circle freia_common_draw_disc;
}
