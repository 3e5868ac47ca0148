#include "motion.h"

freia_status find_motion(freia_data2d *out, freia_data2d *before, freia_data2d *after, int32_t *count)
{
    freia_data2d *edges = freia_common_create_data(out->bpp, out->widthWa, out->heightWa);
    freia_status status;
    int32_t volume = 0;

    status = freia_cipo_gradient(edges, before, 8, 1);
    status |= freia_cipo_gradient(out, after, 8, 1);
    status |= freia_aipo_absdiff(out, out, edges);
    status |= freia_aipo_threshold(out, out, 20, 255, true);
    status |= freia_cipo_close(out, out, 8, 1);
    status |= freia_aipo_global_vol(out, &volume);

    freia_common_destruct_data(edges);
    *count = volume / 255;
    return status;
}
