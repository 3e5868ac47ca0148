/* Motion over a ring of five frames, with every size from the command line. */
#include <stdlib.h>

#include "freia.h"

#define CHECK(call) \
    do { \
        if ((ret = (call)) != FREIA_OK) { \
            fprintf(stderr, "%s failed: %d\n", #call, ret); \
            goto done; \
        } \
    } while (0)

int main(int argc, char **argv)
{
    freia_dataio in, out;
    freia_data2d *frame[5], *change, *result;
    freia_status ret;
    int32_t moved;
    int i, size, level;

    if (argc != 3)
        return 2;
    size = atoi(argv[1]);
    level = atoi(argv[2]);
    CHECK(freia_common_open_input(&in, 0));
    CHECK(freia_common_open_output(&out, 0, in.framewidth, in.frameheight, in.framebpp));
    for (i = 0; i < 5; i++)
        frame[i] = freia_common_create_data(in.framebpp, in.framewidth, in.frameheight);
    change = freia_common_create_data(in.framebpp, in.framewidth, in.frameheight);
    result = freia_common_create_data(in.framebpp, in.framewidth, in.frameheight);
    CHECK(freia_aipo_set_constant(frame[4], 100));

    while (freia_common_rx_image(frame[0], &in) == FREIA_OK) {
        freia_data2d *oldest = frame[4];
        CHECK(freia_aipo_set_constant(result, 0));
        for (i = 1; i < 5; i++) {
            CHECK(freia_aipo_absdiff(change, frame[0], frame[i]));
            CHECK(freia_aipo_sup(result, result, change));
        }
        CHECK(freia_cipo_open(result, result, 8, size));
        CHECK(freia_aipo_threshold(result, result, level, 255, true));
        CHECK(freia_aipo_global_vol(result, &moved));
        printf("frame %u: %d\n", in.frameindex, moved);
        CHECK(freia_common_tx_image(result, &out));
        for (i = 4; i > 0; i--)
            frame[i] = frame[i - 1];
        frame[0] = oldest;
    }
done:
    return ret != FREIA_OK;
}
