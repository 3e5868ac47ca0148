/* For a file of several workloads. The variable `case` chooses one by its place in the list. */
#include <stdlib.h>

#include "workload.h"

const uint32_t workload_bpp = 8;

#define CASE(name) static freia_status name(freia_data2d *out, freia_data2d *in[3], int32_t *measure)

#define CASES(...)                                                                                        \
    freia_status workload(freia_data2d *out, freia_data2d *in[3], int32_t *measure)                       \
    {                                                                                                     \
        static freia_status (*const cases[])(freia_data2d *, freia_data2d *[3], int32_t *) = {__VA_ARGS__}; \
        static int chosen = -1;                                                                           \
        if (chosen < 0)                                                                                   \
            chosen = atoi(getenv("case"));                                                                \
        return cases[chosen](out, in, measure);                                                           \
    }
