/* The gradient contains the dilation that is also asked for by itself. */
#include "freia.h"

enum { WIDTH = 64, HEIGHT = 48 };

freia_status analyse(freia_data2d *bright, freia_data2d *edges, const freia_data2d *in,
    int32_t *least, int32_t *volume)
{
    freia_status ret = freia_aipo_global_min(in, least);
    ret |= freia_aipo_global_vol(in, volume);
    ret |= freia_cipo_dilate(bright, in, 8, 10);
    ret |= freia_cipo_gradient(edges, in, 8, 10);
    return ret;
}

int main(void)
{
    freia_data2d *in = freia_common_create_data(8, WIDTH, HEIGHT);
    freia_data2d *bright = freia_common_create_data(8, WIDTH, HEIGHT);
    freia_data2d *edges = freia_common_create_data(8, WIDTH, HEIGHT);
    int32_t least, volume, at;
    freia_status ret;

    for (at = 0; at < WIDTH * HEIGHT; at++)
        freia_common_set(in, at % WIDTH, at / WIDTH, at / 16 + at * at % 53);
    ret = analyse(bright, edges, in, &least, &volume);
    printf("%d %d\n", least, volume);
    for (at = 0; at < WIDTH * HEIGHT; at++)
        printf("%d %d\n", freia_common_get(bright, at % WIDTH, at / WIDTH),
            freia_common_get(edges, at % WIDTH, at / WIDTH));
    return ret != FREIA_OK;
}
