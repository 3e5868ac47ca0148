/* Keeps the parts of a frame that are in focus: those that a blur changes most. */
#include "workload.h"

const uint32_t workload_bpp = 16;

freia_status workload(freia_data2d *out, freia_data2d *in[3], int32_t *measure)
{
    const int32_t box[9] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
    freia_data2d *detail = NEW_LIKE(out);
    int32_t peak;

    freia_aipo_convolution(detail, in[0], box, 3, 3);
    freia_aipo_convolution(detail, detail, box, 3, 3);
    freia_aipo_absdiff(detail, detail, in[0]);
    freia_aipo_global_max(detail, &peak);
    freia_aipo_threshold(detail, detail, peak / 8, 255, true);
    freia_cipo_close(detail, detail, 8, 5);
    freia_aipo_and(out, detail, in[0]);
    *measure = peak;
    freia_common_destruct_data(detail);
    return FREIA_OK;
}
