/* What routines of plain FREIA calls share. It uses only the public interface. */

typedef freia_status aipo_step(freia_data2d *, const freia_data2d *, const int32_t *);

/* An element has one bit for each kernel entry, and this one for the hexagonal grid. */
enum { AIPO_HEX = 1 << 9 };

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

static inline void aipo_repeat(aipo_step *step, freia_data2d *out, const freia_data2d *in,
    int32_t element, uint32_t steps)
{
    int32_t kernel[9], i;
    for (i = 0; i < 9; i++)
        kernel[i] = element >> i & 1;
    if (!steps && out != in)
        freia_aipo_copy(out, in);
    for (; steps; steps--, in = out)
        step(out, in, kernel);
}

/* For structuring elements and counts that are known only at run time. */

static inline void aipo_erode(freia_data2d *out, const freia_data2d *in, int32_t element,
    uint32_t steps)
{
    aipo_repeat(element & AIPO_HEX ? freia_aipo_erode_6c : freia_aipo_erode_8c, out, in, element,
        steps);
}

static inline void aipo_dilate(freia_data2d *out, const freia_data2d *in, int32_t element,
    uint32_t steps)
{
    aipo_repeat(element & AIPO_HEX ? freia_aipo_dilate_6c : freia_aipo_dilate_8c, out, in, element,
        steps);
}

static inline void aipo_median(freia_data2d *out, const freia_data2d *in, int32_t element)
{
    aipo_repeat(freia_aipo_median_8c, out, in, element, 1);
}

/* Of the three connexities, only 8 has the north-west corner. */
static inline int32_t aipo_connexity(int32_t element)
{
    return element & AIPO_HEX ? 6 : element & 1 ? 8 : 4;
}
