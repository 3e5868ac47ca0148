/* The memory floor: reads FRAMES inputs of BPP bits and writes the output, with next to no work. */
#include "workload.h"

const uint32_t workload_bpp = BPP;

static void combine(uint8_t *restrict out, const uint8_t *a, const uint8_t *b, const uint8_t *c,
    size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        out[i] = a[i] | (FRAMES > 1 ? b[i] : 0) | (FRAMES > 2 ? c[i] : 0);
}

freia_status workload(freia_data2d *out, freia_data2d *in[3], int32_t *measure)
{
    (void)measure;
    for (uint32_t y = 0; y < out->height; y++)
        combine(out->row[y], in[0]->row[y], in[1]->row[y], in[2]->row[y], out->width * (BPP / 8));
    return FREIA_OK;
}
