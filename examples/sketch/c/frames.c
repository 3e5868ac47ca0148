/* Reads a frame, times `sketch` on it, and writes the result. */
#define _POSIX_C_SOURCE 200809L
#include <stdlib.h>
#include <time.h>

#include "sketch.h"

enum { FRAMES = 500 };

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

bool sketch_file(const char *picture, const char *photo, double *milliseconds)
{
    freia_dataio input, output;

    setenv("FREIA_IN0", photo, 1);
    setenv("FREIA_OUT0", picture, 1);
    if (freia_common_open_input(&input, 0) != FREIA_OK)
        return false;
    freia_data2d *in = freia_common_create_data(8, input.framewidth, input.frameheight);
    freia_data2d *out = freia_common_create_data(8, input.framewidth, input.frameheight);
    freia_status ret = freia_common_rx_image(in, &input);
    freia_common_close_input(&input);

    double start = now_ms();
    for (int frame = 0; frame < FRAMES && ret == FREIA_OK; frame++)
        ret = sketch(out, in);
    *milliseconds = (now_ms() - start) / FRAMES;

    if (ret == FREIA_OK)
        ret = freia_common_open_output(&output, 0, out->width, out->height, 8);
    if (ret == FREIA_OK) {
        ret = freia_common_tx_image(out, &output);
        ret |= freia_common_close_output(&output);
    }
    freia_common_destruct_data(in);
    freia_common_destruct_data(out);
    return ret == FREIA_OK;
}
