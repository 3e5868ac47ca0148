/* Atomic operations. Each reads all its input before it writes, and writes nothing if it fails. */
#include "freia.h"

#ifndef FREIA_ATOMIC_OP_H
#define FREIA_ATOMIC_OP_H

/* Pixel by pixel, on two images. */
freia_status freia_aipo_add(freia_data2d *out, freia_input_ a, freia_input_ b);
freia_status freia_aipo_sub(freia_data2d *out, freia_input_ a, freia_input_ b);
freia_status freia_aipo_mul(freia_data2d *out, freia_input_ a, freia_input_ b);
freia_status freia_aipo_div(freia_data2d *out, freia_input_ a, freia_input_ b);
freia_status freia_aipo_addsat(freia_data2d *out, freia_input_ a, freia_input_ b);
freia_status freia_aipo_subsat(freia_data2d *out, freia_input_ a, freia_input_ b);
freia_status freia_aipo_absdiff(freia_data2d *out, freia_input_ a, freia_input_ b);
freia_status freia_aipo_inf(freia_data2d *out, freia_input_ a, freia_input_ b);
freia_status freia_aipo_sup(freia_data2d *out, freia_input_ a, freia_input_ b);
freia_status freia_aipo_and(freia_data2d *out, freia_input_ a, freia_input_ b);
freia_status freia_aipo_or(freia_data2d *out, freia_input_ a, freia_input_ b);
freia_status freia_aipo_xor(freia_data2d *out, freia_input_ a, freia_input_ b);

/* `in OP constant` */
freia_status freia_aipo_add_const(freia_data2d *out, freia_input_ in, int32_t constant);
freia_status freia_aipo_sub_const(freia_data2d *out, freia_input_ in, int32_t constant);
freia_status freia_aipo_mul_const(freia_data2d *out, freia_input_ in, int32_t constant);
freia_status freia_aipo_div_const(freia_data2d *out, freia_input_ in, int32_t constant);
freia_status freia_aipo_addsat_const(freia_data2d *out, freia_input_ in, int32_t constant);
freia_status freia_aipo_subsat_const(freia_data2d *out, freia_input_ in, int32_t constant);
freia_status freia_aipo_absdiff_const(freia_data2d *out, freia_input_ in, int32_t constant);
freia_status freia_aipo_inf_const(freia_data2d *out, freia_input_ in, int32_t constant);
freia_status freia_aipo_sup_const(freia_data2d *out, freia_input_ in, int32_t constant);
freia_status freia_aipo_and_const(freia_data2d *out, freia_input_ in, int32_t constant);
freia_status freia_aipo_or_const(freia_data2d *out, freia_input_ in, int32_t constant);
freia_status freia_aipo_xor_const(freia_data2d *out, freia_input_ in, int32_t constant);

/* `constant OP in` */
freia_status freia_aipo_const_sub(freia_data2d *out, freia_input_ in, int32_t constant);
freia_status freia_aipo_const_subsat(freia_data2d *out, freia_input_ in, int32_t constant);
freia_status freia_aipo_const_div(freia_data2d *out, freia_input_ in, int32_t constant);

freia_status freia_aipo_not(freia_data2d *out, freia_input_ in);
freia_status freia_aipo_log2(freia_data2d *out, freia_input_ in);

/* The only calls that mix depths. From 16 bits to 8 they keep the low byte. */
freia_status freia_aipo_copy(freia_data2d *out, freia_input_ in);
freia_status freia_aipo_cast(freia_data2d *out, freia_input_ in);

freia_status freia_aipo_set_constant(freia_data2d *out, int32_t constant);

/* 0 outside low .. high; inside, the type's maximum if `binarize`, else the pixel. */
freia_status freia_aipo_threshold(freia_data2d *out, freia_input_ in, int32_t low,
    int32_t high, bool binarize);

/* `in` where `mask` equals `constant`, else 0. */
freia_status freia_aipo_replace_const(freia_data2d *out, freia_input_ mask,
    freia_input_ in, int32_t constant);

/* A kernel is 3x3, row by row from north-west. Non-zero entries choose the neighbours. */
extern const int32_t freia_morpho_kernel_8c[9];
extern const int32_t freia_morpho_kernel_6c[9];
extern const int32_t freia_morpho_kernel_4c[9];
freia_status freia_aipo_erode_8c(freia_data2d *out, freia_input_ in, const int32_t *kernel);
freia_status freia_aipo_dilate_8c(freia_data2d *out, freia_input_ in, const int32_t *kernel);
freia_status freia_aipo_erode_6c(freia_data2d *out, freia_input_ in, const int32_t *kernel);
freia_status freia_aipo_dilate_6c(freia_data2d *out, freia_input_ in, const int32_t *kernel);
freia_status freia_aipo_median_8c(freia_data2d *out, freia_input_ in, const int32_t *kernel);

/* Divides by the sum of the weights inside the area. `width` and `height` are odd, at most 63. */
freia_status freia_aipo_convolution(freia_data2d *out, freia_input_ in,
    FREIA_CONST int32_t *weights, uint32_t width, uint32_t height);

/* The mean absolute difference at each of (2 * horizon + 1)^2 shifts of `in` over `reference`. */
freia_status freia_aipo_fast_correlation(freia_data2d *out, freia_input_ in,
    freia_input_ reference, uint32_t horizon);

/* Ties go to the first pixel in raster order. Sums wrap to 32 bits. */
freia_status freia_aipo_global_min(freia_input_ in, int32_t *value);
freia_status freia_aipo_global_max(freia_input_ in, int32_t *value);
freia_status freia_aipo_global_min_coord(freia_input_ in, int32_t *value, uint32_t *x,
    uint32_t *y);
freia_status freia_aipo_global_max_coord(freia_input_ in, int32_t *value, uint32_t *x,
    uint32_t *y);
freia_status freia_aipo_global_vol(freia_input_ in, int32_t *volume);
freia_status freia_aipo_global_sad(freia_input_ a, freia_input_ b, uint32_t *sad);

#endif
