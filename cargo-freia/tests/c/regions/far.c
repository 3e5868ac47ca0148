#include "cases.h"

const int32_t far_line[9] = {0, 0, 0, 1, 1, 1};
int32_t far_cross[9] = {0, 1, 0, 1, 1, 1, 0, 1, 0};

freia_status far_opening(image *out, const image *in, const int32_t *kernel, int steps)
{
    freia_status ret = freia_aipo_copy(out, in);
    for (int i = 0; i < steps; i++)
        ret |= freia_aipo_erode_8c(out, out, kernel);
    for (int i = 0; i < steps; i++)
        ret |= freia_aipo_dilate_8c(out, out, kernel);
    return ret;
}

/* The other file has structs of these names too, with other numbers in them. */
struct gain { float factor; };
struct tuning { struct gain gain; };
struct link { struct gain *gain; };

freia_status far_scaling(image *im, int n)
{
    static struct tuning tuning;
    static struct link link = {&tuning.gain};
    tuning.gain.factor = n / 2.0f;
    opaque();
    freia_aipo_mul_const(im, im, tuning.gain.factor * 2);
    freia_aipo_not(im, im);
    return freia_aipo_add_const(im, im, link.gain->factor * 2);
}
