/* Helpers written directly against the accelerators' interfaces, and checked against the library.
 * The argument names the group to run. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "freiaCommon.h"
#include "freiaMediumGrain.h"
#include "freiaCoarseGrain.h"
#include "freia_simulator.h"

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(1)))
#define OK(call) CHECK((call) == FREIA_OK)
#define REFUSED(call) CHECK((call) != FREIA_OK)
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define PAYLOAD(object) (&(freia_microcode){&(object), (int32_t)sizeof(object)})
/* What a field that was never set may hold. */
#define GARBLE(object) memset(&(object), 0xa5, sizeof(object))

static const int32_t lopsided[9] = {1, 1, 0, 0, 1, 0, 0, 0, 0};
static const int32_t weights[15] = {1, 2, -1, 0, 5, 3, 1, 1, 2, -2, 4, 0, 1, 3, 1};

static freia_data2d *a, *b, *got, *other, *wanted;

/* Half the pixels are small, so that there are ties, zeros and equal pairs. */
static freia_data2d *noise(uint32_t bpp, uint32_t width, uint32_t height)
{
    static uint32_t state = 1;
    freia_data2d *image = freia_common_create_data(bpp, width, height);
    for (uint32_t y = 0; y < height; y++)
        for (uint32_t x = 0; x < width; x++) {
            state = state * 1664525u + 1013904223u;
            int32_t value = state >> 31 ? (int16_t)(state >> 12) : (int32_t)(state >> 12 & 7);
            freia_common_set(image, x, y, bpp == 8 ? value & 255 : value);
        }
    return image;
}

static void new_images(uint32_t width, uint32_t height)
{
    freia_data2d **all[] = {&a, &b, &got, &other, &wanted};
    for (int i = 0; i < COUNT(all); i++) {
        if (*all[i])
            freia_common_destruct_data(*all[i]);
        *all[i] = noise(16, width, height);
    }
}

static bool same(const freia_data2d *left, const freia_data2d *right)
{
    for (uint32_t y = 0; y < left->heightWa; y++)
        for (uint32_t x = 0; x < left->widthWa; x++)
            if (freia_common_get(left, x, y) != freia_common_get(right, x, y))
                return false;
    return true;
}

#include "simulators/mppa.c"
#include "simulators/sigmac.c"
#include "simulators/spoc.c"
#include "simulators/terapix.c"

int main(int argc, char **argv)
{
#define GROUP(name) {#name, name}
    static const struct { const char *name; void (*run)(void); } groups[] = {
        GROUP(mppa_kernels), GROUP(mppa_tiles), GROUP(mppa_counts), GROUP(mppa_refusals),
        GROUP(sigmac_agents), GROUP(sigmac_counts), GROUP(sigmac_refusals),
        GROUP(spoc_units), GROUP(spoc_counts), GROUP(spoc_refusals),
        GROUP(terapix_entries), GROUP(terapix_tiles), GROUP(terapix_counts), GROUP(terapix_refusals)};
    for (int i = 0; argc == 2 && i < COUNT(groups); i++)
        if (!strcmp(argv[1], groups[i].name))
            return groups[i].run(), 0;
    return 2;
}
