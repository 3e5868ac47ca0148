/* Drawing, clipped to the working area. End points and corners are included. */
#include "freia.h"

#ifndef FREIA_COMMON_DRAW_H
#define FREIA_COMMON_DRAW_H

freia_status freia_common_draw_line(freia_data2d *im, int32_t x1, int32_t y1,
    int32_t x2, int32_t y2, int32_t color);
freia_status freia_common_draw_rect(freia_data2d *im, int32_t x1, int32_t y1,
    int32_t x2, int32_t y2, int32_t color);
freia_status freia_common_draw_filled_rect(freia_data2d *im, int32_t x1, int32_t y1,
    int32_t x2, int32_t y2, int32_t color);

freia_status freia_common_draw_circle(freia_data2d *im, int32_t x, int32_t y, int32_t radius,
    int32_t color);
freia_status freia_common_draw_disc(freia_data2d *im, int32_t x, int32_t y, int32_t radius,
    int32_t color);

#endif
