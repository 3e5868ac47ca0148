/* Runs the case that is named, and says on standard error how many images it created. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>

#include "cases.h"

static int created;
static image *newest;

image *__real___freia_common_create_data(uint32_t bpp, uint32_t width, uint32_t height);

image *__wrap___freia_common_create_data(uint32_t bpp, uint32_t width, uint32_t height)
{
    created++;
    return newest = __real___freia_common_create_data(bpp, width, height);
}

static uint32_t checksum(const image *im)
{
    uint32_t sum = 0;
    for (uint32_t y = 0; y < im->heightWa; y++)
        for (uint32_t x = 0; x < im->widthWa; x++)
            sum = sum * 31 + freia_common_get(im, x, y);
    return sum;
}

void opaque(void) {}
void show(const image *im) { printf("%08x\n", checksum(im)); }
void peek(void) { fprintf(stderr, "newest is %s\n", checksum(newest) ? "written" : "blank"); }

void fill(image *im, int seed)
{
    for (uint32_t y = 0; y < im->heightWa; y++)
        for (uint32_t x = 0; x < im->widthWa; x++)
            freia_common_set(im, x, y, (x * x * 3 + y * (17 + seed) + (x ^ y) * seed) % 251);
}

int main(int argc, char **argv)
{
    CASE((*run)) = dlsym(RTLD_DEFAULT, argv[1]);
    image *im[3];
    for (int i = 0; i < 3; i++)
        fill(im[i] = freia_common_create_data(8, 37, 11), i + argc);
    created = 0;
    printf("returned %d\n", run(im[0], im[1], im[2], atoi(argv[2]), atoi(argv[3])));
    for (int i = 0; i < 3; i++)
        show(im[i]);
    fprintf(stderr, "created %d\n", created);
    return 0;
}
