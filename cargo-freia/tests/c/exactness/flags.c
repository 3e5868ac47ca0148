/* Code whose meaning depends on the compiler's flags. */
#include <math.h>
#include <stdlib.h>

#include "common.h"

#define CASE(name) static int name(image out, image in, int n)
#define ADD(value) (freia_aipo_not(out, in), freia_aipo_add_const(out, out, value))

/* Declared here, since `<fenv.h>` alone would keep floating point as written. */
int fesetround(int), feenableexcept(int);
#ifdef __aarch64__
enum { DOWNWARD = 0x800000, INVALID_OR_BY_ZERO = 3 };
#else
enum { DOWNWARD = 0x400, INVALID_OR_BY_ZERO = 5 };
#endif

enum mode { OFF, ON };
struct loose { char tag; double value; };

CASE(plain)
{
    return ADD(n);
}

CASE(sizes)
{
    return ADD(sizeof(enum mode) + sizeof(struct loose) + (~0ul > 0xffffffff) + n);
}

CASE(conversions)
{
    enum mode wrapped = (enum mode)(256 + n);
    return ADD((int)wrapped / 16 + (char)200 / 8 + '\377' / 2);
}

CASE(precision)
{
    return ADD((int)(0.1 * 1e10) % 251 + n);
}

#ifdef TRAPS
CASE(environment)
{
    int32_t low, level = 0;
    feenableexcept(INVALID_OR_BY_ZERO);
    WORK(out, in);
    freia_aipo_global_min(in, &low);
    if (n)
        level = (int)(low / (double)n);
    if (low > 300)
        level = (int)sqrt(low - 300.0) + (int)(low * 1e30);
    return ADD(level);
}
#else
CASE(environment)
{
#if defined __ROUNDING_MATH__ || defined __clang__
    fesetround(n ? DOWNWARD : 0);
#endif
    float third = 1.0f / 3.0f;
    ADD((int)(third * 3.0f));
    return fesetround(0);
}
#endif

int main(void)
{
    int (*const cases[])(image, image, int) = {plain, sizes, conversions, precision, environment};
    return run_cases(cases, sizeof cases / sizeof *cases);
}
