/* A region of several passes, on images that are apart, the same, and partly the same. */
#include "freia.h"

enum { WIDTH = 12, HEIGHT = 9 };

static int32_t level(freia_data2d *out, const freia_data2d *in)
{
    int32_t least = 0, volume = 0;
    freia_cipo_dilate(out, in, 8, 1);
    freia_aipo_global_min(out, &least);
    freia_aipo_sub_const(out, out, least);
    freia_aipo_global_vol(out, &volume);
    return volume;
}

static int32_t (*volatile region)(freia_data2d *, const freia_data2d *) = level;

static void show(int32_t volume, const freia_data2d *im)
{
    for (int at = 0; at < WIDTH * HEIGHT; at++)
        printf("%d ", ((const uint8_t *)im->raw)[at]);
    printf("of %d\n", volume);
}

static freia_data2d *noise(void)
{
    freia_data2d *im = freia_common_create_data(8, WIDTH, HEIGHT);
    for (int at = 0; at < WIDTH * HEIGHT; at++)
        ((uint8_t *)im->raw)[at] = (uint8_t)(20 + at * at % 199);
    return im;
}

int main(void)
{
    freia_data2d *in = noise(), *out = noise(), *window = freia_common_create_data_link(in);
    show(region(out, in), out);
    show(region(out, out), out);
    freia_common_set_wa(in, 0, 0, WIDTH - 2, HEIGHT - 1);
    freia_common_set_wa(window, 2, 1, WIDTH - 2, HEIGHT - 1);
    show(region(window, in), in);
    return 0;
}
