/* Images in static memory, and the functions of pipelines.c. WIDTH and HEIGHT come from the command line. */
#include "freia.h"

typedef void pipeline(freia_data2d *out, freia_data2d *in, freia_data2d *spare, int32_t *measure);
pipeline windows, two_passes, in_place, reconstruction;
static pipeline *const pipelines[] = {windows, two_passes, in_place, reconstruction};
enum { PIPELINES = sizeof pipelines / sizeof *pipelines };

typedef struct {
    freia_data2d image[3];
    freia_ptr rows[3][HEIGHT];
    uint8_t pixels[3][WIDTH * HEIGHT];
} frames;

/* Runs a pipeline on noise, and returns a checksum of all that it can change. */
static uint32_t run(frames *own, int which, uint32_t seed)
{
    int32_t measure = 0;
    for (int at = 0; at < 3; at++) {
        freia_common_init_data(&own->image[at], own->pixels[at], own->rows[at], 8, WIDTH, HEIGHT);
        for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++)
            own->pixels[at][pixel] = (uint8_t)((seed = seed * 1664525 + 1013904223) >> 24);
    }
    pipelines[which](&own->image[0], &own->image[1], &own->image[2], &measure);
    for (int at = 0; at < 3; at++)
        for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++)
            seed = seed * 31 + own->pixels[at][pixel];
    return seed + (uint32_t)measure;
}
