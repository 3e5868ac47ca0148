/* Loops and host calls round an accelerator. Each case prints what it made. */
#include <stdlib.h>

#include "freia.h"

static void show(const freia_data2d *im)
{
    uint32_t sum = 0, x, y;
    for (y = 0; y < im->height; y++)
        for (x = 0; x < im->width; x++)
            sum = 31 * (sum % 1000003) + (uint16_t)freia_common_get((freia_data2d *)im, x, y);
    printf("%u\n", (unsigned)sum);
}

void by_hand(freia_data2d *marker, freia_data2d *mask)
{
    int32_t before, after;
    freia_aipo_global_vol(marker, &after);
    do {
        before = after;
        freia_aipo_dilate_8c(marker, marker, freia_morpho_kernel_8c);
        freia_aipo_inf(marker, marker, mask);
        freia_aipo_global_vol(marker, &after);
    } while (after != before);
}

void by_call(freia_data2d *marker, freia_data2d *mask)
{
    freia_cipo_geodesic_reconstruct_dilate(marker, mask, 8);
}

void by_count(freia_data2d *marker, freia_data2d *mask)
{
    freia_cipo_dilate(marker, marker, 8, mask->width / 2);
}

void with_median(freia_data2d *marker, freia_data2d *mask)
{
    freia_aipo_absdiff(marker, marker, mask);
    freia_aipo_median_8c(marker, marker, freia_morpho_kernel_4c);
    freia_aipo_add(marker, marker, mask);
}

void (*volatile cases[])(freia_data2d *, freia_data2d *) = {by_hand, by_call, by_count, with_median};

/* CASE WIDTH HEIGHT PERIOD: a bright column in the middle of every PERIOD, under a bright mask. */
int main(int argc, char **argv)
{
    int width = atoi(argv[2]), height = atoi(argv[3]), period = atoi(argv[4]), x, y;
    freia_data2d *marker = freia_common_create_data(16, width, height);
    freia_data2d *mask = freia_common_create_data(16, width, height);
    for (y = 0; y < height; y++)
        for (x = 0; x < width; x++) {
            freia_common_set(marker, x, y, x % period == period / 2 ? 16384 : -16384);
            freia_common_set(mask, x, y, 16384);
        }
    freia_common_set(marker, period / 2, 0, 20000);
    cases[atoi(argv[1])](marker, mask);
    show(marker);
    return argc != 5;
}
