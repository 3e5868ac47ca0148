/* Image work that is worth several threads, and divides in each way that uses floats. */
#include "pipeline.h"

void filter(freia_data2d *out, const freia_data2d *in, int32_t divisor)
{
    freia_data2d *edges = freia_common_create_data(16, in->widthWa, in->heightWa);
    freia_cipo_inner_gradient(edges, in, 4, 1);
    freia_aipo_div(out, in, edges);
    freia_aipo_div_const(out, out, divisor);
    freia_aipo_const_div(edges, edges, 16777215);
    freia_aipo_xor(out, out, edges);
    freia_common_destruct_data(edges);
}

freia_data2d *noise(void)
{
    freia_data2d *im = freia_common_create_data(16, SIDE, SIDE);
    for (uint32_t at = 0; at < SIDE * SIDE; at++)
        ((int16_t *)im->raw)[at] = (int16_t)(at * at % 9973);
    return im;
}

unsigned digest(const freia_data2d *im)
{
    unsigned hash = 0;
    for (uint32_t at = 0; at < SIDE * SIDE; at++)
        hash = 31 * hash + (unsigned)((const int16_t *)im->raw)[at];
    return hash;
}

/* So that the region knows nothing of its arguments. */
void (*volatile region)(freia_data2d *, const freia_data2d *, int32_t) = filter;

unsigned frame(void)
{
    freia_data2d *in = noise(), *out = noise();
    unsigned hash;
    region(out, in, 3);
    hash = digest(out);
    freia_common_destruct_data(in);
    freia_common_destruct_data(out);
    return hash;
}
