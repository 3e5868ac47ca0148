#include "freia.h"

/* Marks the edges that have moved between two frames, and counts them. */
freia_status find_motion(freia_data2d *out, freia_data2d *before, freia_data2d *after, int32_t *count);
