/* Runs a workload at each small size. Every row is a block of its own, so that a sanitizer sees
 * any access beside it. */
#include <stdlib.h>

#include "workload.h"

static freia_data2d *with_separate_rows(uint32_t width, uint32_t height, uint32_t seed)
{
    freia_data2d *im = freia_common_create_data(workload_bpp, width, height);
    for (uint32_t y = 0; y < height; y++) {
        im->row[y] = malloc(width * workload_bpp / 8);
        for (uint32_t x = 0; x < width; x++)
            freia_common_set(im, x, y, ((x / 9 + y / 3 + seed) * 2654435761u >> 24) ^ (x * y % 7));
    }
    return im;
}

static uint32_t checksum_and_destroy(freia_data2d *im)
{
    uint32_t sum = 0;
    for (uint32_t y = 0; y < im->height; y++) {
        for (uint32_t x = 0; x < im->width; x++)
            sum = sum * 31 + freia_common_get(im, x, y);
        free(im->row[y]);
    }
    freia_common_destruct_data(im);
    return sum;
}

int main(void)
{
    for (uint32_t height = 1; height <= 9; height++)
        for (uint32_t width = 1; width <= 130; width++) {
            freia_data2d *in[3], *out = with_separate_rows(width, height, 3);
            int32_t measure[2] = {0, 0};
            for (uint32_t i = 0; i < 3; i++)
                in[i] = with_separate_rows(width, height, i);
            printf("%d", workload(out, in, measure));
            printf(" %08x %d %d\n", checksum_and_destroy(out), measure[0], measure[1]);
            for (uint32_t i = 0; i < 3; i++)
                checksum_and_destroy(in[i]);
        }
    return 0;
}
