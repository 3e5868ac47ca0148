/* Branches and arithmetic on measures. */
#include <math.h>
#include <stdlib.h>

#include "cases.h"

CASE(convergence_with_a_break)
{
    int32_t before = -1, after;
    int steps = 0;
    freia_aipo_inf(out, a, b);
    for (;;) {
        freia_cipo_geodesic_dilate(out, out, a, 4, 1);
        freia_aipo_global_vol(out, &after);
        if (after == before)
            break;
        before = after;
        steps++;
    }
    return steps;
}

CASE(measure_decides)
{
    int32_t volume;
    freia_cipo_gradient(out, a, 8, 1);
    freia_aipo_global_vol(out, &volume);
    if (volume > n)
        freia_aipo_not(out, out);
    return freia_aipo_and(out, out, b);
}

CASE(measure_selects)
{
    image *t = LIKE(a);
    int32_t volume, level = 0;
    freia_aipo_absdiff(t, a, b);
    freia_aipo_global_vol(t, &volume);
    if (volume > n) {
        level = 40;
        freia_aipo_threshold(out, t, level, 255, true);
    } else
        freia_aipo_mul_const(out, t, 2);
    freia_aipo_and(out, out, b);
    freia_common_destruct_data(t);
    return level;
}

/* Each side has an image of its own, and the other's need not be valid. */
CASE(measure_picks_an_image)
{
    image *const both[] = {out, (image *)8};
    image *volatile hidden = both[n < 0], *volatile other = both[n >= 0];
    image *dim = hidden, *bright = other;
    int32_t volume;
    opaque();
    image *t = LIKE(a);
    freia_aipo_not(t, b);
    freia_aipo_global_vol(t, &volume);
    if (volume > (n < 0 ? -1 : INT32_MAX))
        freia_aipo_not(bright, t);
    else
        freia_aipo_log2(dim, t);
    return freia_common_destruct_data(t);
}

CASE(floating_point)
{
    const float gain = 0.75f;
    image *t = LIKE(a);
    int32_t most;
    freia_cipo_gradient(t, a, 8, 1);
    freia_aipo_global_max(t, &most);
    freia_aipo_threshold(out, t, (int32_t)(most * gain), 255, true);
    double mean = (double)most / a->width + 0.5;
    printf("%.17g %g %d %d\n", mean, -gain * n, mean >= n, 0.0 / (n - 7) <= 1);
    printf("%g %g\n", -(0.0 / (n - 7)), -(double)(n - 7));
    freia_aipo_add_const(out, out, mean < 3 ? n / 1.5 : mean);
    freia_common_destruct_data(t);
    return most;
}

CASE(mean_of_the_area)
{
    uint32_t x, y, width, height;
    int32_t volume;
    freia_aipo_global_vol(a, &volume);
    freia_common_get_wa(a, &x, &y, &width, &height);
    printf("%u,%u %ux%u\n", x, y, width, height);
    return freia_aipo_subsat_const(out, a, volume / (width * height));
}

CASE(rounded_measures)
{
    int32_t most;
    freia_aipo_global_max(a, &most);
    printf("%a %a %a\n", floor(n / (double)most), ceil(n / (double)most), fabs(n / -3.0));
    printf("%a %a\n", floorf(most / (float)n), ceilf(1e20f / n));
    freia_aipo_add_const(out, a, (int)floor(most / 7.0 + 0.5));
#ifdef __x86_64__
    freia_aipo_xor_const(out, out, (int)(0.3 * most + 0.5));
#endif
    return 0;
}

CASE(standard_deviation)
{
    int32_t sum, squares;
    freia_aipo_global_vol(a, &sum);
    freia_aipo_mul(out, a, a);
    freia_aipo_global_vol(out, &squares);
    printf("%a %a %a %ld\n", sqrt(sum - n), sqrtf(n), round(n / 2.0), lroundf(-sum / 2.0f));
    return freia_aipo_threshold(out, a, lround(sqrt(squares)), 255, true);
}
