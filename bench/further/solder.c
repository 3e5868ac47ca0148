/* Circuit boards: light up what lies outside a golden board's grey levels, allowing two pixels of play. */
#include "workload.h"

const uint32_t workload_bpp = 8;

freia_status workload(freia_data2d *out, freia_data2d *in[3], int32_t *measure)
{
    freia_data2d *golden = in[0], *board = in[1];
    freia_data2d *excess = NEW_LIKE(out), *missing = NEW_LIKE(out);
    freia_status ret = FREIA_OK;

    ret |= freia_cipo_dilate(excess, golden, 8, 2);
    ret |= freia_aipo_subsat(excess, board, excess);
    ret |= freia_cipo_erode(missing, golden, 8, 2);
    ret |= freia_aipo_subsat(missing, missing, board);
    ret |= freia_aipo_sup(excess, excess, missing);
    ret |= freia_aipo_threshold(excess, excess, 30, 255, true);
    ret |= freia_cipo_open(excess, excess, 8, 1);
    ret |= freia_aipo_global_vol(excess, &measure[0]);
    ret |= freia_cipo_dilate(excess, excess, 8, 4);
    ret |= freia_aipo_sup(out, board, excess);

    freia_common_destruct_data(excess);
    freia_common_destruct_data(missing);
    return ret;
}
