/* Outlines a test pattern, or your own picture:
 *
 *     FREIA_IN0=photo.png FREIA_OUT0=outlines.png cargo freia run --release
 */
#include <stdlib.h>

#include "pipeline.h"

/* A bright box and a speck. */
static freia_data2d *test_pattern(void)
{
    freia_data2d *frame = freia_common_create_data(8, 640, 480);

    freia_common_draw_filled_rect(frame, 100, 100, 299, 199, 200);
    freia_common_draw_filled_rect(frame, 400, 300, 401, 301, 200);
    return frame;
}

static freia_data2d *load(void)
{
    freia_dataio input;
    freia_data2d *frame;

    if (freia_common_open_input(&input, 0) != FREIA_OK)
        return NULL;
    frame = freia_common_create_data(8, input.framewidth, input.frameheight);
    if (freia_common_rx_image(frame, &input) != FREIA_OK) {
        freia_common_destruct_data(frame);
        frame = NULL;
    }
    freia_common_close_input(&input);
    return frame;
}

static freia_status save(const freia_data2d *image)
{
    freia_dataio output;
    freia_status status = freia_common_open_output(&output, 0, image->width, image->height, 8);

    if (status == FREIA_OK) {
        status = freia_common_tx_image(image, &output);
        status |= freia_common_close_output(&output);
    }
    return status;
}

int main(void)
{
    freia_data2d *frame = getenv("FREIA_IN0") ? load() : test_pattern();
    freia_data2d *out;
    freia_status status;
    int32_t pixels;

    if (!frame)
        return EXIT_FAILURE;
    out = freia_common_create_data(8, frame->width, frame->height);
    status = outline(out, frame, &pixels);
    if (status == FREIA_OK)
        printf("%d pixels of outline\n", (int)pixels);
    if (status == FREIA_OK && getenv("FREIA_OUT0"))
        status = save(out);

    freia_common_destruct_data(frame);
    freia_common_destruct_data(out);
    return status == FREIA_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
