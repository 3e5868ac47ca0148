/* Convolutions whose sizes or weights only the run knows. */
#include "cases.h"

static int32_t weights[63 * 63];

CASE(convolution_of_any_size)
{
    for (int i = 0; i < n * connexity; i++)
        weights[i] = i % 5 - 1;
    freia_aipo_convolution(out, a, weights, n, connexity);
    return freia_aipo_sub(out, a, out);
}

CASE(convolution_by_a_local_array)
{
    int32_t own[5][5] = {{1, 2, n}, {4, 5}, {-1}, {3, 3, 3}, {0, 0, 0, 0, 7}};
    freia_aipo_convolution(out, a, own[0], n, connexity);
    return freia_aipo_sub(out, a, out);
}

CASE(convolution_by_a_measure)
{
    weights[0] = weights[2] = 9;
    opaque();
    freia_aipo_global_max(a, &weights[1]);
    return freia_aipo_convolution(out, a, weights, n, n);
}

CASE(large_convolution_alone)
{
    static const int32_t sparse[31 * 17] = {1, 2, [250] = 3, [500] = -1};
    return freia_aipo_convolution(out, a, sparse, 31, 17);
}
