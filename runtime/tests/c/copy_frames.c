/* Copies input channel 0 to output channel 1, through an image of the depth given as the argument
 * if there is one. Prints the number of frames and the status that ended the loop. */
#include <stdlib.h>

#include "freia.h"

int main(int argc, char **argv)
{
    freia_dataio in, out;
    freia_data2d *frame;
    freia_status status = freia_common_open_input(&in, 0);

    if (status == FREIA_OK)
        status = freia_common_open_output(&out, 1, in.framewidth, in.frameheight, in.framebpp);
    frame = freia_common_create_data(argc > 1 ? (uint32_t)atoi(argv[1]) : in.framebpp,
        in.framewidth, in.frameheight);
    while (status == FREIA_OK && (status = freia_common_rx_image(frame, &in)) == FREIA_OK)
        status = freia_common_tx_image(frame, &out);
    printf("%u %d\n", (unsigned)in.frameindex, (int)status);
    freia_common_destruct_data(frame);
    return freia_common_close_input(&in) | freia_common_close_output(&out);
}
