/* Frames. The file `fdescio`, or FREIA_INn and FREIA_OUTn, say where channel n leads. */
#include "freia.h"

#ifndef FREIA_COMMON_IO_H
#define FREIA_COMMON_IO_H

/* Fills in the size and depth of the channel's frames. */
freia_status freia_common_open_input(freia_dataio *io, uint32_t channel);
freia_status freia_common_open_output(freia_dataio *io, uint32_t channel, uint32_t width,
    uint32_t height, uint32_t bpp);

/* Reads the next frame. After the last one the status is not FREIA_OK. */
freia_status freia_common_rx_image(freia_data2d *im, freia_dataio *io);
freia_status freia_common_tx_image(freia_input_ im, freia_dataio *io);

freia_status freia_common_close_input(freia_dataio *io);
freia_status freia_common_close_output(freia_dataio *io);

#endif
