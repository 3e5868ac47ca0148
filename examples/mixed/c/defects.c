#include "defects.h"

freia_status find_defects(freia_data2d *mask, const freia_data2d *surface, int32_t contrast,
    struct defects *found)
{
    freia_data2d *pits = freia_common_create_data(8, surface->widthWa, surface->heightWa);
    int32_t volume = 0, depth = 0;
    freia_status status;

    status = freia_cipo_close_tophat(pits, surface, 8, 4);
    status |= freia_aipo_global_max(pits, &depth);
    status |= freia_aipo_threshold(mask, pits, contrast, 255, true);
    status |= freia_aipo_global_vol(mask, &volume);
    found->pixels = volume / 255;
    found->depth = depth;

    freia_common_destruct_data(pits);
    return status;
}
