/* Each case takes an output and two inputs of one size, and two numbers that only the run knows. */
#include "freia.h"

typedef freia_data2d image;

#define CASE(name) int name(image *out, image *a, image *b, int n, int connexity)
#define LIKE(im) freia_common_create_data((im)->bpp, (im)->widthWa, (im)->heightWa)

/* These are in a file that is compiled apart, so the compiler cannot see into them. */
void opaque(void);
void fill(image *im, int seed);
void show(const image *im);
/* Says on standard error whether the image that was created last holds anything. */
void peek(void);

/* These are in another file of the same build. */
extern const int32_t far_line[9];
extern int32_t far_cross[9];
freia_status far_opening(image *out, const image *in, const int32_t *kernel, int steps);
freia_status far_scaling(image *im, int n);
