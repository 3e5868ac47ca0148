/* What routines of plain FREIA calls share. It uses only the public interface. */

#include <stdlib.h>
#include <string.h>

typedef freia_status aipo_step(freia_data2d *, const freia_data2d *, const int32_t *);

/* An element has one bit for each kernel entry, and this one for the hexagonal grid. */
enum { AIPO_HEX = 1 << 9 };

/* The operands have been checked, so a call fails only if memory runs out. */
#define AIPO_CHECK(call) \
    do { \
        if ((call) != FREIA_OK) \
            goto failed; \
    } while (0)

static inline freia_data2d *aipo_create(uint32_t bpp, const freia_data2d *like)
{
    return freia_common_create_data(bpp, like->widthWa, like->heightWa);
}

static inline void aipo_destroy(freia_data2d **images, size_t count)
{
    while (count--)
        if (images[count])
            freia_common_destruct_data(images[count]);
}

static inline void aipo_swap(freia_data2d **a, freia_data2d **b)
{
    freia_data2d *held = *a;
    *a = *b;
    *b = held;
}

/* An image that a routine writes, by its number, and a copy of its pixels if it needs one. */
typedef struct {
    int image;
    bool overlaps_an_input;
    char *backup;
} aipo_output;

static inline void aipo_transfer(const freia_rt_image *im, char *backup, bool restores)
{
    size_t bytes = freia_rt_row_bytes(im), y;
    for (y = 0; y < im->height; y++, backup += bytes) {
        char *row = freia_rt_row(im, y);
        memcpy(restores ? row : backup, restores ? backup : row, bytes);
    }
}

/* If a routine fails, the program's own statements run, and must find their inputs unchanged. */
static inline bool aipo_back_up(aipo_output *output, size_t outputs, freia_data2d *const image[])
{
    for (; outputs--; output++)
        if (output->overlaps_an_input) {
            const freia_rt_image area = freia_working_area(image[output->image]);
            if (!(output->backup = malloc(freia_rt_row_bytes(&area) * area.height)))
                return false;
            aipo_transfer(&area, output->backup, false);
        }
    return true;
}

/* Frees the backups, once it has restored them if the routine failed. */
static inline bool aipo_finish(bool ran, aipo_output *output, size_t outputs,
    freia_data2d *const image[])
{
    for (; outputs--; output++) {
        if (!ran && output->backup) {
            const freia_rt_image area = freia_working_area(image[output->image]);
            aipo_transfer(&area, output->backup, true);
        }
        free(output->backup);
    }
    return ran;
}

static inline freia_status aipo_repeat(aipo_step *step, freia_data2d *out, const freia_data2d *in,
    int32_t element, uint32_t steps)
{
    freia_status status = FREIA_OK;
    int32_t kernel[9], i;
    for (i = 0; i < 9; i++)
        kernel[i] = element >> i & 1;
    if (!steps && out != in)
        return freia_aipo_copy(out, in);
    for (; steps && status == FREIA_OK; steps--, in = out)
        status = step(out, in, kernel);
    return status;
}

/* For structuring elements and counts that are known only at run time. */

static inline freia_status aipo_erode(freia_data2d *out, const freia_data2d *in, int32_t element,
    uint32_t steps)
{
    return aipo_repeat(element & AIPO_HEX ? freia_aipo_erode_6c : freia_aipo_erode_8c, out, in,
        element, steps);
}

static inline freia_status aipo_dilate(freia_data2d *out, const freia_data2d *in, int32_t element,
    uint32_t steps)
{
    return aipo_repeat(element & AIPO_HEX ? freia_aipo_dilate_6c : freia_aipo_dilate_8c, out, in,
        element, steps);
}

static inline freia_status aipo_median(freia_data2d *out, const freia_data2d *in, int32_t element)
{
    return aipo_repeat(freia_aipo_median_8c, out, in, element, 1);
}

/* Of the three connexities, only 8 has the north-west corner. */
static inline int32_t aipo_connexity(int32_t element)
{
    return element & AIPO_HEX ? 6 : element & 1 ? 8 : 4;
}
