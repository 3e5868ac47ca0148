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
