/* Uses what a generated helper uses, among library calls, and leaves through exit(). */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "freia_helper.h"

int main(void)
{
    const uint8_t seed[3] = {9, 0, 0}, limit[3] = {0, 9, 9};
    freia_data2d *marker = freia_common_create_data(8, 3, 1);
    freia_data2d *mask = freia_common_create_data(8, 3, 1);
    char *scratch;

    assert(freia_rt_scratch(0) && !freia_rt_scratch((size_t)-1));
    scratch = (char *)freia_rt_scratch(100000);
    assert((uintptr_t)scratch % 64 == 0 && freia_rt_scratch(10) == scratch);
    strcpy(scratch, "kept");

    freia_common_import(marker, seed);
    freia_common_import(mask, limit);
    freia_rt_reconstruct(marker, mask, 8, true);
    assert(memcmp(marker->raw, limit, 3) == 0 && strcmp(scratch, "kept") == 0);

    freia_rt_count_run();
    freia_rt_count_run();
    freia_rt_count_guard_failure();
    freia_cipo_open_tophat(marker, mask, 4, 2); /* five operations */
    freia_aipo_not(marker, NULL);
    freia_common_draw_disc(marker, 0, 0, 1, 1);
    exit(0);
}
