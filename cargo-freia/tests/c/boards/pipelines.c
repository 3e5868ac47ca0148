/* Regions that use scratch in different ways. None creates an image, even as written. */
#include "freia.h"

void windows(freia_data2d *out, freia_data2d *in, freia_data2d *spare, int32_t *measure)
{
    static const int32_t weights[15] = {1, 2, 3, 2, 1, 2, 4, 6, 4, 2, 1, 2, 3, 2, 1};
    freia_aipo_convolution(spare, in, weights, 5, 3);
    freia_cipo_gradient(out, spare, 8, 2);
    freia_aipo_median_8c(spare, out, freia_morpho_kernel_8c);
    freia_cipo_open(out, spare, 4, 9);
    freia_aipo_global_vol(out, measure);
}

/* It keeps a whole frame between two passes. */
void two_passes(freia_data2d *out, freia_data2d *in, freia_data2d *spare, int32_t *measure)
{
    freia_cipo_gradient(spare, in, 8, 1);
    freia_aipo_global_max(spare, measure);
    freia_aipo_threshold(out, spare, *measure / 2, 255, true);
    freia_aipo_copy(spare, in);
}

void in_place(freia_data2d *out, freia_data2d *in, freia_data2d *spare, int32_t *measure)
{
    (void)spare, (void)measure;
    freia_aipo_xor(out, out, in);
    freia_cipo_close(out, out, 8, 1);
}

void reconstruction(freia_data2d *out, freia_data2d *in, freia_data2d *spare, int32_t *measure)
{
    (void)spare;
    freia_aipo_subsat_const(out, in, 40);
    freia_cipo_geodesic_reconstruct_dilate(out, in, 8);
    freia_aipo_global_vol(out, measure);
}
