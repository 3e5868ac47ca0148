/* Ordinary FREIA calls. `cargo freia explain` shows how they are fused. */
#include "pipeline.h"

freia_status outline(freia_data2d *out, const freia_data2d *frame, int32_t *pixels)
{
    freia_data2d *objects = freia_common_create_data(8, frame->widthWa, frame->heightWa);
    int32_t volume = 0;
    freia_status status;

    status = freia_aipo_threshold(objects, frame, 128, 255, true);
    status |= freia_cipo_open(objects, objects, 8, 1); /* removes specks */
    status |= freia_cipo_inner_gradient(out, objects, 8, 1);
    status |= freia_aipo_global_vol(out, &volume);
    *pixels = volume / 255;

    freia_common_destruct_data(objects);
    return status;
}
