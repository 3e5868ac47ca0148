#include "surface.h"

static unsigned long checksum(const freia_data2d *image)
{
    uint32_t sum = 0, x, y;

    for (y = 0; y < image->height; y++)
        for (x = 0; x < image->width; x++)
            sum = sum * 31 + ((const uint8_t *)image->row[y])[x];
    return sum;
}

void print_verdict(int number, const verdict *found, const freia_data2d *marks)
{
    printf("frame %d: scratches %4d, dents %4d, sharpness %3d, marks %08lx\n", number,
        (int)found->scratch_area, (int)found->dent_area, (int)found->sharpness, checksum(marks));
}
