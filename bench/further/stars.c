/* Star tracker: cut out a patch around each local maximum that stands well above the sky. */
#include "workload.h"

const uint32_t workload_bpp = 16;

static const int32_t mean[9] = {1, 1, 1, 1, 1, 1, 1, 1, 1};

static void local_maxima(freia_data2d *peaks, freia_data2d *image)
{
    freia_cipo_dilate(peaks, image, 8, 2);
    freia_aipo_sub(peaks, peaks, image);
    freia_aipo_threshold(peaks, peaks, 0, 0, true);
}

freia_status workload(freia_data2d *out, freia_data2d *in[3], int32_t *measure)
{
    freia_data2d *signal = NEW_LIKE(out), *peaks = NEW_LIKE(out);
    int32_t brightest;

    freia_aipo_convolution(out, in[0], mean, 3, 3);
    freia_cipo_open_tophat(signal, out, 8, 6);
    freia_aipo_global_max(signal, &brightest);
    local_maxima(peaks, signal);
    freia_aipo_threshold(signal, signal, brightest / 4, 255, true);
    freia_aipo_and(peaks, peaks, signal);
    freia_cipo_dilate(peaks, peaks, 8, 3);
    freia_aipo_and(out, peaks, in[0]);
    *measure = brightest;

    freia_common_destruct_data(signal);
    freia_common_destruct_data(peaks);
    return FREIA_OK;
}
