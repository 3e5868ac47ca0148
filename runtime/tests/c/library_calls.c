/* Makes as many seeded random calls as its argument says, on windows that may overlap, and prints a digest after each. */
#include <stdlib.h>

#define FREIA_CONST const
#include "freia.h"

#define PICK(list) list[below(sizeof list / sizeof *list)]

static uint32_t state = 1;

static uint32_t below(size_t limit)
{
    state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    return (uint32_t)(state % limit);
}

/* Small numbers, and those at the ends of each type. */
static int32_t number(void)
{
    static const int32_t ends[] = {0, 0, 255, 256, 32767, 32768, 65535, 1 << 24, INT32_MAX - 2};
    const int32_t near = PICK(ends);
    const int32_t magnitude = below(3) ? near - 2 + (int32_t)below(5) : (int32_t)below(300);
    return below(3) ? magnitude : -magnitude - 1;
}

static freia_status convolve(freia_data2d *out, const freia_data2d *in)
{
    const uint32_t width = 1 + 2 * below(5), height = 1 + 2 * below(5), kind = below(4);
    const int32_t even = number();
    int32_t weights[81];
    for (int at = 0; at < 81; at++)
        weights[at] = kind == 0 ? even : kind == 1 ? number() : kind == 2 ? (int32_t)below(4) - 1 : (int32_t)below(99);
    return freia_aipo_convolution(out, in, weights, width, height);
}

static int32_t call(freia_data2d *out, freia_data2d *a, freia_data2d *b)
{
    static __typeof__(freia_aipo_add) *const binary[] = {freia_aipo_add, freia_aipo_sub, freia_aipo_mul, freia_aipo_div,
        freia_aipo_addsat, freia_aipo_subsat, freia_aipo_absdiff, freia_aipo_inf, freia_aipo_sup, freia_aipo_xor};
    static __typeof__(freia_aipo_add_const) *const unary[] = {freia_aipo_add_const, freia_aipo_sub_const,
        freia_aipo_mul_const, freia_aipo_div_const, freia_aipo_addsat_const, freia_aipo_subsat_const,
        freia_aipo_absdiff_const, freia_aipo_inf_const, freia_aipo_sup_const, freia_aipo_or_const, freia_aipo_const_sub,
        freia_aipo_const_subsat, freia_aipo_const_div};
    static __typeof__(freia_aipo_erode_8c) *const ranks[] = {
        freia_aipo_erode_8c, freia_aipo_dilate_8c, freia_aipo_erode_6c, freia_aipo_dilate_6c, freia_aipo_median_8c};
    static __typeof__(freia_cipo_open) *const sized[] = {
        freia_cipo_open, freia_cipo_gradient, freia_cipo_close_tophat, freia_cipo_geodesic_reconstruct_open};
    const int32_t first = number(), second = number(), connexity = 4 + 2 * (int32_t)below(3);
    const uint32_t density = 1 + below(4), size = below(3);
    int32_t kernel[9], value = 0;
    uint32_t x = 0, y = 0;
    for (int at = 0; at < 9; at++)
        kernel[at] = below(4) < density;
    switch (below(16)) {
    case 0: case 1: return PICK(binary)(out, a, b);
    case 2: case 3: case 4: case 5: return PICK(unary)(out, a, first);
    case 6: case 7: return PICK(ranks)(out, a, kernel);
    case 8: case 9: return convolve(out, a);
    case 10: return PICK(sized)(out, a, connexity, size);
    case 11: return size ? freia_aipo_threshold(out, a, first, second, size == 1) : freia_aipo_log2(out, a);
    case 12: return freia_aipo_replace_const(out, a, b, first) | freia_common_draw_line(out, first, 2, 9, second, 7);
    case 13: return freia_aipo_global_vol(a, &value), freia_aipo_global_sad(a, b, &x), value ^ (int32_t)x;
    case 14: return freia_aipo_global_min_coord(a, &value, &x, &y), value ^ (int32_t)(x << 16 | y << 24);
    default: return freia_aipo_global_max_coord(a, &value, &x, &y), value ^ (int32_t)(x << 16 | y << 24);
    }
}

int main(int argc, char **argv)
{
    for (int calls = argc > 1 ? atoi(argv[1]) : 0; calls > 0; calls--) {
        const uint32_t bpp = 8u << below(2), width = 1 + below(100), height = 1 + below(7), margin = below(2);
        freia_data2d *images[2], windows[3];
        uint32_t digest;
        for (int at = 0; at < 2; at++) {
            images[at] = freia_common_create_data(bpp, width + margin, height + margin);
            for (uint32_t pixel = 0; pixel < (width + margin) * (height + margin); pixel++)
                freia_common_set(images[at], pixel % (width + margin), pixel / (width + margin), number());
        }
        for (int at = 0; at < 3; at++) {
            const uint32_t left = below(1 + margin);
            freia_common_init_data_link(&windows[at], at ? PICK(images) : images[0]);
            freia_common_set_wa(&windows[at], left, below(1 + margin), width, height);
        }
        digest = (uint32_t)call(&windows[0], &windows[1], &windows[2]);
        for (size_t at = 0; at < (width + margin) * (height + margin) * bpp / 8; at++)
            digest = digest * 31 + ((uint8_t *)images[0]->raw)[at];
        printf("%08lx\n", (unsigned long)digest);
        freia_common_destruct_data(images[0]), freia_common_destruct_data(images[1]);
    }
    return 0;
}
