#include "freia.h"

/* Draws `photo` in `out`, which has the same size and 8 bits. */
freia_status sketch(freia_data2d *out, const freia_data2d *photo);
