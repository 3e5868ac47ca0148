/* Calls whose temporary memory cannot be had. Link with `--wrap` for `malloc` and `calloc`. */
#include <assert.h>

#include "freia.h"

void *__real_malloc(size_t bytes), *__real_calloc(size_t count, size_t bytes);

static bool is_exhausted;

void *__wrap_malloc(size_t bytes)
{
    return is_exhausted ? NULL : __real_malloc(bytes);
}

void *__wrap_calloc(size_t count, size_t bytes)
{
    return is_exhausted ? NULL : __real_calloc(count, bytes);
}

static void expect(freia_data2d *out, freia_status status, freia_status expected, int32_t pixel)
{
    int32_t least, greatest;
    assert(status == expected);
    assert(!freia_aipo_global_min(out, &least) && !freia_aipo_global_max(out, &greatest));
    assert(least == pixel && greatest == pixel);
    assert(!freia_aipo_set_constant(out, 7));
}

int main(void)
{
    const int32_t *const ones = freia_morpho_kernel_8c;
    freia_data2d *in = freia_common_create_data(8, 4000, 5), *out = freia_common_create_data(8, 4000, 5);
    freia_data2d *small = freia_common_create_data(8, 9, 5);
    assert(!freia_aipo_set_constant(in, 3) && !freia_aipo_set_constant(out, 7));
    is_exhausted = true;
    expect(out, freia_aipo_convolution(out, in, ones, 3, 3), FREIA_POOL_EXHAUSTED, 0);
    expect(out, freia_aipo_median_8c(out, in, ones), FREIA_POOL_EXHAUSTED, 0);
    expect(out, freia_cipo_dilate(out, in, 8, 2), FREIA_POOL_EXHAUSTED, 0);
    expect(out, freia_cipo_gradient(out, in, 8, 1), FREIA_POOL_EXHAUSTED, 0);
    /* A few short lines fit on the stack. */
    assert(!freia_aipo_set_constant(small, 3));
    expect(small, freia_aipo_convolution(small, small, ones, 3, 3), FREIA_OK, 3);
    expect(small, freia_cipo_gradient(small, small, 8, 1), FREIA_OK, 0);
    /* Operands are checked first. */
    expect(out, freia_aipo_convolution(out, in, ones, 2, 3), FREIA_INVALID_PARAM, 7);
    expect(out, freia_cipo_gradient(out, in, 5, 1), FREIA_INVALID_PARAM, 7);
    expect(out, freia_aipo_copy(out, in), FREIA_OK, 3);
    is_exhausted = false;
    return 0;
}
