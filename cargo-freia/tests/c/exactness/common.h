/* Small images with known pixels, and a way to print them. */
#include "freia.h"

typedef freia_data2d *image;

static image noise(uint32_t bits, uint32_t seed)
{
    image im = freia_common_create_data(bits, 9, 4);
    uint32_t i;
    for (i = 0; i < 36; i++)
        freia_common_set(im, i % 9, i / 9, (int32_t)((i + seed) * 2654435761u >> 13));
    return im;
}

static void show(const char *name, const freia_data2d *im)
{
    uint32_t i;
    printf("%s:", name);
    for (i = 0; i < im->widthWa * im->heightWa; i++)
        printf(" %d", freia_common_get(im, i % im->widthWa, i / im->widthWa));
    putchar('\n');
}

/* Enough work for the statements around it to be fused. */
#define WORK(out, in) (freia_aipo_not(out, in), freia_aipo_add(out, out, in))

/* Prints what each case returns and writes, for n from 0 to 2. */
static int run_cases(int (*const *cases)(image out, image in, int n), size_t count)
{
    size_t at;
    int n;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (at = 0; at < count; at++)
        for (n = 0; n < 3; n++) {
            image out = noise(8, 0), in = noise(8, 1);
            printf("case %zu, %d: %d\n", at, n, cases[at](out, in, n));
            show("out", out);
        }
    return 0;
}
