/* Loggers and debug dumps between image calls. */
#include <stdarg.h>

#include "cases.h"

static int verbosity;

static void report(int level, const char *format, ...)
{
    va_list rest;
    if (level > verbosity)
        return;
    va_start(rest, format);
    printf("[%d] ", level);
    vfprintf(stdout, format, rest);
    va_end(rest);
}

CASE(own_logger)
{
    int32_t volume;
    verbosity = n;
    opaque();
    freia_aipo_sub(out, a, b);
    freia_aipo_global_vol(out, &volume);
    report(1, "%s: volume %d\n", __func__, volume);
    freia_aipo_not(out, out);
    verbosity = !n;
    report(1, "a call that has to see the new setting\n");
    return 0;
}

static int dump_level;

static void dump(int level, const image *im)
{
    if (level > dump_level)
        return;
    show(im);
}

CASE(dumps_under_a_flag)
{
    dump_level = n;
    opaque();
    image *t = LIKE(a);
    freia_status status = freia_cipo_open(t, a, 8, 2);
    dump(2, t);
    status |= freia_aipo_sub(t, a, t);
    if (connexity == 4) {
        freia_aipo_mul_const(out, t, 9);
        show(out);
    }
    status |= freia_aipo_addsat(out, t, b);
    status |= freia_common_destruct_data(t);
    opaque();
    return status;
}

CASE(dump_in_a_convergence_loop)
{
    int32_t before, after = 0;
    freia_aipo_inf(out, a, b);
    do {
        before = after;
        freia_cipo_geodesic_dilate(out, out, a, 8, 1);
        if (n)
            show(out);
        freia_aipo_global_vol(out, &after);
        if (connexity == 4)
            printf("%d\n", after);
    } while (after != before);
    return after;
}

CASE(dump_in_a_last_loop_without_braces)
{
    freia_cipo_open(out, a, 8, 1);
    for (int i = 0; i < 2; i++)
        if (n == i)
            show(out);
        else
            freia_cipo_gradient(out, out, 8, 1);
    return 0;
}
