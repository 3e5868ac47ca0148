/* Another FREIA library, with just enough for fused.c. */
#include <stdlib.h>
#include <string.h>

#include "freia.h"

freia_data2d *freia_common_create_data(uint32_t bpp, uint32_t width, uint32_t height)
{
    freia_data2d *image = calloc(1, sizeof *image);
    uint32_t y;

    image->bpp = bpp;
    image->width = image->widthWa = width;
    image->height = image->heightWa = height;
    image->raw = memset(malloc(height * width), 41, height * width); /* This shows in the result. */
    image->row = calloc(height, sizeof *image->row);
    for (y = 0; y < height; y++)
        image->row[y] = (char *)image->raw + y * width;
    return image;
}

freia_status freia_common_destruct_data(freia_data2d *image)
{
    free(image->raw), free(image->row), free(image);
    return FREIA_OK;
}

freia_status freia_cipo_dilate(freia_data2d *out, const freia_data2d *in, int32_t connexity, uint32_t size) { return FREIA_OK; }
freia_status freia_aipo_add_const(freia_data2d *out, const freia_data2d *in, int32_t value) { return FREIA_OK; }
freia_status freia_aipo_global_max(const freia_data2d *in, int32_t *most) { *most = freia_common_get(in, 0, 0); return FREIA_OK; }
