/* Doubles six pixels on the device, if it can, and prints them. */
#include "../../../support/freia_support.inc"

#include "../../../support/freia_opencl.inc"

#include <dlfcn.h>

static void *lookup(const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_LAZY);
    return handle ? dlsym(handle, name) : NULL;
}

static const freia_rt_cl_kernel kernel = {
    .source = "(int w, int h, __global int2 *totals, __global char *frame, int factor)\n"
              "{ for (int at = 0; at < w * h; at++) frame[MARGIN + at / w * 16 + at % w] *= factor; }\n",
    .frames = 1,
    .scalars = 1,
};
static size_t key;
static const freia_rt_cl_program program = {lookup, "cpu", "", &kernel, 1, 0, &key, NULL};

int main(void)
{
    char pixels[] = {1, 2, 3, 4, 5, 6};
    const freia_rt_image image = {.pixels = pixels, .stride = 3, .width = 3, .height = 2, .pixel_bytes = 1};
    freia_rt_cl_timer timer = {0};
    freia_rt_cl *cl;
    freia_rt_cl_start();
    if ((cl = freia_rt_cl_begin(&program, 6, &timer))) {
        const int32_t arguments[] = {freia_rt_cl_frame(cl, 3, 2, 1), 2};
        freia_rt_cl_load(cl, arguments[0], &image);
        freia_rt_cl_launch(cl, 0, 3, 2, arguments, NULL);
        freia_rt_cl_store(cl, arguments[0], &image);
        freia_rt_cl_end(cl);
    }
    for (size_t at = 0; at < sizeof pixels; at++)
        printf("%d%c", pixels[at], at + 1 < sizeof pixels ? ' ' : '\n');
    return 0;
}
