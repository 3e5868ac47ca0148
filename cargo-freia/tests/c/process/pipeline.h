#include "freia.h"

enum { SIDE = 1536 };

extern void (*volatile region)(freia_data2d *out, const freia_data2d *in, int32_t divisor);
freia_data2d *noise(void);
unsigned digest(const freia_data2d *im);
/* All three in turn. */
unsigned frame(void);
