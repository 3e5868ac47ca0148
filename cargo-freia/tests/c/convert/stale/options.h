#include "freia.h"

#define LEVEL 10
#define WRAPPED(x) INNER(x)
#define INNER(x) ((x) + 1)
#define USES_NOT 1

enum step { FIRST = 3, SECOND };
typedef unsigned char narrow;
struct gains {
    int low, high;
};

static inline void soften(freia_data2d *image)
{
    freia_aipo_div_const(image, image, 2);
}
