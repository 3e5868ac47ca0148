/* Reconstructs a spiral one pixel wide from its outer end: by the library's call, or with LOOP by
 * a loop that stops when the volume repeats. Fails unless the whole spiral is filled. */
#include "workload.h"

const uint32_t workload_bpp = 8;

/* Returns the number of pixels drawn. */
static int32_t draw_spiral(freia_data2d *square)
{
    int x = 0, y = 0, dx = 1, dy = 0, side = (int)square->width - 1, length = 1;

    freia_common_set(square, x, y, 255);
    for (int turn = 0; side > 0; turn++) {
        for (int i = 0; i < side; i++, length++)
            freia_common_set(square, x += dx, y += dy, 255);
        int across = dx;
        dx = -dy;
        dy = across;
        if (turn >= 2 && turn % 2 == 0)
            side -= 2;
    }
    return length;
}

static int32_t reconstruct(freia_data2d *marker, const freia_data2d *mask)
{
    int32_t after;
#ifdef LOOP
    int32_t before;
    freia_aipo_global_vol(marker, &after);
    do {
        before = after;
        freia_cipo_geodesic_dilate(marker, marker, mask, 8, 1);
        freia_aipo_global_vol(marker, &after);
    } while (after != before);
#else
    freia_cipo_geodesic_reconstruct_dilate(marker, mask, 8);
    freia_aipo_global_vol(marker, &after);
#endif
    return after;
}

freia_status workload(freia_data2d *out, freia_data2d *in[3], int32_t *measure)
{
    static freia_data2d *mask;
    static int32_t length;

    (void)in;
    if (!mask) {
        mask = NEW_LIKE(out);
        length = draw_spiral(mask);
    }
    freia_aipo_set_constant(out, 0);
    freia_common_set(out, 0, 0, 255);
    measure[0] = reconstruct(out, mask) / 255;
    return measure[0] == length ? FREIA_OK : FREIA_INVALID_PARAM;
}
