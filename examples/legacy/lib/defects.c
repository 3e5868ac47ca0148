/* Scratches are thin dark lines along the belt; dents are dark patches. */
#include "surface.h"

enum { SCRATCH_DEPTH = 25, DENT_LEVEL = 70 };

static const int32_t across[9] = {0, 1, 0, 0, 1, 0, 0, 1, 0};

static freia_status count(freia_data2d *mask, int32_t *area)
{
    freia_status status = freia_aipo_global_vol(mask, area);

    *area /= 255;
    return status;
}

freia_status find_defects(freia_data2d *marks, freia_data2d *clean, verdict *found)
{
    freia_data2d *scratches = IMAGE_LIKE(clean), *dents = IMAGE_LIKE(clean);
    freia_status status = freia_aipo_copy(scratches, clean);
    int i;

    for (i = 0; i < 2; i++)
        status |= freia_aipo_dilate_8c(scratches, scratches, across);
    for (i = 0; i < 2; i++)
        status |= freia_aipo_erode_8c(scratches, scratches, across);
    status |= freia_aipo_subsat(scratches, scratches, clean);
    status |= freia_aipo_threshold(scratches, scratches, SCRATCH_DEPTH, 255, true);
    status |= count(scratches, &found->scratch_area);

    status |= freia_aipo_threshold(dents, clean, 0, DENT_LEVEL, true);
    status |= freia_cipo_open(dents, dents, 8, 2);
    status |= count(dents, &found->dent_area);

    status |= freia_aipo_or(marks, scratches, dents);
    freia_common_destruct_data(scratches);
    freia_common_destruct_data(dents);
    return status;
}
