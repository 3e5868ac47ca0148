/* Ordinary FREIA code, one call at a time. Nothing in it asks to be accelerated. */
#include "sketch.h"

freia_status sketch(freia_data2d *out, const freia_data2d *photo)
{
    freia_data2d *smooth = freia_common_create_data(8, photo->widthWa, photo->heightWa);
    freia_data2d *ink = freia_common_create_data(8, photo->widthWa, photo->heightWa);
    freia_status ret;

    /* Flatten the grain, so that only outlines get ink. */
    ret = freia_cipo_open(smooth, photo, 8, 1);
    ret |= freia_cipo_close(smooth, smooth, 8, 1);

    ret |= freia_cipo_gradient(ink, smooth, 8, 1);
    ret |= freia_aipo_subsat_const(ink, ink, 8);
    ret |= freia_aipo_addsat(ink, ink, ink);

    /* A pale wash of the photograph, with the ink on top. */
    ret |= freia_aipo_div_const(out, smooth, 2);
    ret |= freia_aipo_addsat_const(out, out, 150);
    ret |= freia_aipo_subsat(out, out, ink);

    freia_common_destruct_data(smooth);
    freia_common_destruct_data(ink);
    return ret;
}
