/* An alternating sequential filter of the darker of two frames, with its outlines brightened. */
#include "workload.h"

const uint32_t workload_bpp = 8;

freia_status workload(freia_data2d *out, freia_data2d *in[3], int32_t *measure)
{
    freia_data2d *smooth = NEW_LIKE(out);
    freia_status ret = freia_aipo_inf(smooth, in[0], in[1]);

    (void)measure;
    for (int radius = 1; radius <= 3; radius++) {
        ret |= freia_cipo_open(smooth, smooth, 8, radius);
        ret |= freia_cipo_close(smooth, smooth, 8, radius);
    }
    ret |= freia_cipo_gradient(out, smooth, 8, 1);
    ret |= freia_aipo_addsat(out, out, smooth);
    freia_common_destruct_data(smooth);
    return ret;
}
