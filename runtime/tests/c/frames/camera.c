/* Runs the manual's `wrap` on an NV12 buffer with padded rows. */
#include <assert.h>
#include <string.h>

#include "manual.h"

int main(void)
{
    const struct v4l2_pix_format format = {.width = 2, .height = 2, .bytesperline = 4};
    uint8_t buffer[] = {10, 20, 0, 0, 30, 40, 0, 0, 128, 128, 0, 0};
    const uint8_t expected[] = {11, 21, 0, 0, 31, 41, 0, 0, 128, 128, 0, 0};
    freia_data2d image;
    freia_ptr rows[2];
    int32_t volume;

    assert(wrap(&image, rows, buffer, &format) == FREIA_OK);
    assert(freia_aipo_global_vol(&image, &volume) == FREIA_OK && volume == 100);
    assert(freia_aipo_add_const(&image, &image, 1) == FREIA_OK);
    return memcmp(buffer, expected, sizeof buffer) != 0;
}
