/* Takes a width, a height and a number from which kernels and bounds are made. */
#include <stdlib.h>

#include "freia.h"

void filter(freia_data2d *out, freia_data2d *in, const int32_t *kernel, int32_t low, bool binarize)
{
    static const int32_t upright[3] = {1, 4, 2};
    freia_data2d *closed = freia_common_create_data(8, in->widthWa, in->heightWa);
    int32_t peak;
    uint32_t x, y;

    freia_cipo_close(closed, in, 8, 20);
    freia_aipo_sub(closed, closed, in);
    freia_aipo_erode_8c(closed, closed, kernel);
    freia_aipo_convolution(closed, closed, upright, 1, 3);
    freia_aipo_global_max_coord(closed, &peak, &x, &y);
    freia_aipo_threshold(out, closed, low, peak - 9, binarize);
    freia_common_destruct_data(closed);
    printf("%d at %u, %u\n", peak, x, y);
}

int main(int argc, char **argv)
{
    uint32_t width = atoi(argv[1]), height = atoi(argv[2]), number = atoi(argv[3]), sum = 0;
    freia_data2d *image = freia_common_create_data(8, width, height);
    uint8_t *pixels = image->raw;
    int32_t kernel[9];

    for (int i = 0; i < 9; i++)
        kernel[i] = number >> i & 1;
    for (uint32_t i = 0; i < width * height; i++)
        pixels[i] = i * i * 2654435761u >> 24;
    filter(image, image, kernel, number % 100, number % 2);
    for (uint32_t i = 0; i < width * height; i++)
        sum = 31 * sum + pixels[i];
    printf("%u\n", sum);
    return argc != 4;
}
