/* What generated functions share with their driver. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "freia.h"

typedef freia_data2d *image;

struct state {
    image borrowed, frames[3];
    /* Never null, and no argument is an alias of it. */
    image kept;
    int32_t kernel[9], level;
    uint32_t count;
    int8_t small;
    uint16_t half;
    int64_t wide;
    bool flag;
    unsigned bits : 3;
    char name[4];
};

/* Only the images other than `in`, and `element`, can be null. `k` has 49 entries. `n` and `mode`
 * are from 0 to 3, and `c` is usually a connexity. */
#define PARAMETERS \
    image out, image in, image aux, struct state *s, int32_t *k, const int32_t *element, \
    int32_t *r, uint32_t *u, int n, int c, int mode, int32_t v

extern image shared_image, shared_kept;
extern int32_t shared_level;

#define NEW(bits) freia_common_create_data(bits, in->widthWa, in->heightWa)
#define DROP(im) freia_common_destruct_data(im)
#define SWAP(a, b) do { image swapped = a; a = b; b = swapped; } while (0)
#define CHECK(call, leave) \
    if ((ret = (call)) != FREIA_OK) { printf("%s: %d\n", __func__, ret); leave } else (void)0
#define TRY(call, unwind) \
    do { freia_status status = (call); if (status) { unwind return status; } } while (0)

static inline void note(const char *format, ...)
{
    va_list rest;
    va_start(rest, format);
    printf("%d: ", shared_level);
    vprintf(format, rest);
    va_end(rest);
}

/* What GCC reads and libclang does not. */
#ifdef __clang__
#define UNPARSED
#define UNPARSED_ZERO 0
#else
#define UNPARSED void nested(void) {}
#define UNPARSED_ZERO __builtin_has_attribute(shared_level, weak)
#endif

/* The second file defines it, and some ways of linking put the driver's in its place. */
int32_t replaced(int32_t a, int32_t b);

/* Prints a checksum of the working area and of all pixels. */
void show(const freia_data2d *im);

/* Changes a global, the shared image's working area or its pixels. */
void meddle(int how);
