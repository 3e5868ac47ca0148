#ifndef SURFACE_H
#define SURFACE_H

#include "freia.h"

/* Bright specks up to this radius are the material's own grain. */
#ifndef GRAIN_SIZE
#define GRAIN_SIZE 1
#endif

#define IMAGE_LIKE(im) freia_common_create_data((im)->bpp, (im)->widthWa, (im)->heightWa)

#define TRY(call) \
    do { \
        if ((status = (call)) != FREIA_OK) { \
            fprintf(stderr, "%s:%d: status %d\n", __FILE__, __LINE__, (int)status); \
            goto done; \
        } \
    } while (0)

typedef struct {
    int32_t scratch_area, dent_area, sharpness;
} verdict;

freia_status remove_grain(freia_data2d *clean, freia_data2d *frame);
freia_status find_defects(freia_data2d *marks, freia_data2d *clean, verdict *found);
freia_status measure_focus(freia_data2d *frame, verdict *found);

void paint_belt(freia_data2d *frame, int number);
void print_verdict(int number, const verdict *found, const freia_data2d *marks);

#endif
