/* Something to fuse. `measure`, which MEASURE renames, returns STEP + 1. */
#include "freia.h"

#ifndef STEP
#define STEP 1
#endif
#ifndef MEASURE
#define MEASURE measure
#endif

static freia_status filter(freia_data2d *out, const freia_data2d *in, int32_t *most)
{
    freia_status ret = freia_cipo_dilate(out, in, 8, 1);
    ret |= freia_aipo_add_const(out, out, STEP);
    ret |= freia_aipo_global_max(out, most);
    return ret;
}

int MEASURE(void);

int MEASURE(void)
{
    freia_data2d *in = freia_common_create_data(8, 40, 8), *out = freia_common_create_data(8, 40, 8);
    int32_t most = 0;

    freia_common_set(in, 1, 1, 1);
    filter(out, in, &most);
    freia_common_destruct_data(in);
    freia_common_destruct_data(out);
    return most;
}
