#ifndef DEFECTS_H
#define DEFECTS_H

#include "freia.h"

#define DEFECTS_DEFAULT_CONTRAST 40

struct defects {
    int32_t pixels; /* how many are darker than their surroundings by the contrast */
    int32_t depth;  /* by how much the darkest is */
};

/* Marks the small dark flaws of `surface` in `mask`. The images have one size and 8 bits. */
freia_status find_defects(freia_data2d *mask, const freia_data2d *surface, int32_t contrast,
    struct defects *found);

#endif
