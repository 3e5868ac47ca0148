/* Links the channels with `no_png.inc` and the support, and with no other part of the library. */
#define freia_common_open_input __freia_common_open_input
#define freia_common_open_output __freia_common_open_output
#define freia_common_tx_image __freia_common_tx_image

#include <assert.h>
#include <stdlib.h>

#include "freia.h"

int main(void)
{
    uint8_t pixel = 7;
    freia_ptr row = &pixel;
    const freia_data2d image = {.row = &row, .bpp = 8, .widthWa = 1, .heightWa = 1};
    freia_dataio io;

    setenv("FREIA_OUT0", "out.pgm", 1);
    setenv("FREIA_IN0", "out.pgm", 1);
    assert(!freia_common_open_output(&io, 0, 1, 1, 8) && !freia_common_tx_image(&image, &io));
    assert(!freia_common_open_input(&io, 0) && io.framewidth == 1);

    setenv("FREIA_OUT0", "out.png", 1);
    setenv("FREIA_IN0", "in.png", 1);
    assert(!freia_common_open_output(&io, 0, 1, 1, 8) && freia_common_tx_image(&image, &io));
    assert(freia_common_open_input(&io, 0) == FREIA_TRANSMIT_ERROR);
    return 0;
}
