/* The cheapest regions, which have the least to gain. */
#include "cases.h"

CASE(absdiff_threshold)
{
    freia_aipo_absdiff(out, in[0], in[1]);
    return freia_aipo_threshold(out, out, 25, 255, true);
}

CASE(not_and)
{
    freia_aipo_not(out, in[0]);
    return freia_aipo_and(out, out, in[1]);
}

CASE(threshold_volume)
{
    freia_aipo_threshold(out, in[0], 100, 255, true);
    return freia_aipo_global_vol(out, measure);
}

CASE(erode_subtract)
{
    freia_aipo_erode_8c(out, in[0], freia_morpho_kernel_8c);
    return freia_aipo_sub(out, in[0], out);
}

CASE(one_dilation) { return freia_aipo_dilate_8c(out, in[0], freia_morpho_kernel_8c); }

CASES(absdiff_threshold, not_and, threshold_volume, erode_subtract, one_dilation)
