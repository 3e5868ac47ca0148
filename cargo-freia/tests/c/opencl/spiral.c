/* SIDE FRAMES: floods a spiral from its outer end, which takes a device a launch for every few pixels.
 * Prints the volume of each frame, and on the standard error its milliseconds. */
#include <stdlib.h>
#include <time.h>

#include "freia.h"

void flood(freia_data2d *marker, freia_data2d *mask, int32_t *volume)
{
    freia_cipo_geodesic_reconstruct_dilate(marker, mask, 4);
    freia_aipo_global_vol(marker, volume);
}

void (*volatile region)(freia_data2d *, freia_data2d *, int32_t *) = flood;

int main(int argc, char **argv)
{
    const int side = atoi(argv[1]);
    freia_data2d *mask = freia_common_create_data(8, side, side), *marker = freia_common_create_data(8, side, side);
    uint8_t *const walls = mask->raw, *const water = marker->raw;
    int x = 0, y = 0, dx = 1, dy = 0;
    for (int at = 0; at < side * side; at++)
        walls[at] = !at ? 200 : 0;
    for (int turn = 0, length = side - 1; length > 0; length -= turn >= 2 && turn % 2 == 0 ? 2 : 0, turn++) {
        const int was = dx;
        for (int step = 0; step < length; step++)
            walls[(y += dy) * side + (x += dx)] = 200;
        dx = -dy, dy = was;
    }
    for (int frame = 0; frame < atoi(argv[2]); frame++) {
        struct timespec start, end;
        int32_t volume = 0;
        for (int at = 0; at < side * side; at++)
            water[at] = at ? 0 : 100 + frame;
        clock_gettime(CLOCK_MONOTONIC, &start);
        region(marker, mask, &volume);
        clock_gettime(CLOCK_MONOTONIC, &end);
        printf("%d\n", volume);
        fprintf(stderr, "%.2f ", (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) / 1e6);
    }
    return argc != 3;
}
