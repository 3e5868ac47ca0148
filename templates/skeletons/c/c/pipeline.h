#ifndef PIPELINE_H
#define PIPELINE_H

#include "freia.h"

/* Draws the outlines of the bright objects of `frame` in `out`, and counts their pixels.
 * The images have one size and 8 bits. */
freia_status outline(freia_data2d *out, const freia_data2d *frame, int32_t *pixels);

#endif
