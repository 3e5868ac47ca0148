/* Large windows. A difference follows each, so that there is a region. */
#include "cases.h"

#define TIMES_31(x) x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x

CASE(box_31)
{
    static const int32_t ones[] = {TIMES_31(TIMES_31(1))};
    freia_aipo_convolution(out, in[0], ones, 31, 31);
    return freia_aipo_absdiff(out, out, in[0]);
}

CASE(square_31)
{
    freia_cipo_dilate(out, in[0], 8, 15);
    return freia_aipo_absdiff(out, out, in[0]);
}

CASE(hexagon_31)
{
    freia_cipo_dilate(out, in[0], 6, 15);
    return freia_aipo_absdiff(out, out, in[0]);
}

CASES(box_31, square_31, hexagon_31)
