/* Thin dark marks that run straight for at least seven pixels. */
#include "workload.h"

const uint32_t workload_bpp = 8;

static const int32_t directions[4][9] = {
    {0, 0, 0, 1, 1, 1, 0, 0, 0},
    {0, 1, 0, 0, 1, 0, 0, 1, 0},
    {1, 0, 0, 0, 1, 0, 0, 0, 1},
    {0, 0, 1, 0, 1, 0, 1, 0, 0},
};

freia_status workload(freia_data2d *out, freia_data2d *in[3], int32_t *measure)
{
    freia_data2d *dark = NEW_LIKE(out), *straight = NEW_LIKE(out);

    freia_cipo_close_tophat(dark, in[0], 8, 7);
    freia_aipo_threshold(dark, dark, 25, 255, true);
    freia_aipo_set_constant(out, 0);
    for (int d = 0; d < 4; d++) {
        freia_aipo_copy(straight, dark);
        for (int i = 0; i < 3; i++)
            freia_aipo_erode_8c(straight, straight, directions[d]);
        for (int i = 0; i < 3; i++)
            freia_aipo_dilate_8c(straight, straight, directions[d]);
        freia_aipo_sup(out, out, straight);
    }
    freia_common_destruct_data(dark);
    freia_common_destruct_data(straight);
    return freia_aipo_global_vol(out, measure);
}
