/* Stores take place after the helper, and must leave what they would have left in order. */
#include "common.h"

#define CASE(name) void name(image out, image in, int32_t *p, int32_t *q, int n)

CASE(store_that_may_not_happen)
{
    freia_aipo_global_max(in, p);
    freia_aipo_global_min(in, q);
    if (n)
        *p = 3;
    WORK(out, in);
}

CASE(store_in_a_loop_that_may_not_run)
{
    *p = 1;
    *q = 2;
    for (int i = 0; i < n; i++)
        *p = i;
    WORK(out, in);
}

CASE(same_value_again_in_a_loop)
{
    *p = 1;
    *q = 2;
    for (int i = 0; i < n; i++)
        *p = 1;
    WORK(out, in);
}

CASE(stores_in_a_loop_in_their_own_order)
{
    *p = *q = 0;
    int i = 0;
    do {
        *q = i;
        *p = 7;
    } while (++i < n);
    WORK(out, in);
}

int main(void)
{
    static CASE((*const cases[])) = {store_that_may_not_happen, store_in_a_loop_that_may_not_run,
        same_value_again_in_a_loop, stores_in_a_loop_in_their_own_order};
    image out = noise(8, 0), in = noise(8, 1);
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++)
        for (int n = 0; n < 6; n++) {
            int32_t cells[2] = {-1, -1};
            cases[at](out, in, cells, cells + n % 2, n / 2);
            printf("case %zu, %d: %d %d\n", at, n, cells[0], cells[1]);
        }
    show("out", out);
    return 0;
}
