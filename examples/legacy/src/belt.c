/* Stands in for the camera: a grainy surface with a scratch and a dent that move along. */
#include <stdlib.h>

#include "surface.h"

void paint_belt(freia_data2d *frame, int number)
{
    uint32_t noise = 2463534242u + (uint32_t)number;
    int x, y;

    for (y = 0; y < (int)frame->height; y++) {
        uint8_t *row = frame->row[y];

        for (x = 0; x < (int)frame->width; x++) {
            int dx = x - 40 - 25 * number, dy = y - 150;

            noise = noise * 1664525u + 1013904223u;
            row[x] = (uint8_t)(150 + (noise >> 28) + (noise % 97 ? 0 : 80));
            if (abs(y - 60 - x / 40) < 1 + number % 2 && x > 30 * number)
                row[x] = 100;
            if (dx * dx + dy * dy < 40 * number)
                row[x] = 50;
        }
    }
}
