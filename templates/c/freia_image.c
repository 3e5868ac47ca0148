/* FREIA's image type: its working area as a neutral image, and what a helper tests about it. */

static FREIA_SPARE bool freia_is_readable(const freia_data2d *im)
{
    return im->row && im->widthWa && im->heightWa && (im->bpp == 8 || im->bpp == 16);
}

/* The distance from each row to the next, or 0 if they do not ascend evenly. */
static FREIA_SPARE ptrdiff_t freia_stride_of(char *const *rows, uint32_t height)
{
    const uintptr_t first = (uintptr_t)rows[0], last = (uintptr_t)rows[height - 1];
    const uintptr_t stride = (uintptr_t)rows[height > 1] - first;
    uintptr_t expected = first, wrong = 0;
    char *const *row = rows, *const *const end = rows + height;
    if (last < first || stride > INT32_MAX || last - first != (uint64_t)stride * (height - 1))
        return 0;
    /* An odd row at the end is the last, which was just checked. */
    for (; end - row >= 2; row += 2, expected += 2 * stride)
        wrong |= ((uintptr_t)row[0] - expected) | ((uintptr_t)row[1] - stride - expected);
    return wrong ? 0 : (ptrdiff_t)stride;
}

/* FREIA finds pixels only through `row`, which a program may point anywhere. */
static inline FREIA_SPARE freia_rt_image freia_working_area(const freia_data2d *im)
{
    freia_rt_image area;
    area.width = im->widthWa, area.height = im->heightWa, area.pixel_bytes = im->bpp / 8;
    area.rows = (char *const *)(im->row + im->yStartWa);
    area.row_offset = (size_t)im->xStartWa * area.pixel_bytes;
    area.pixels = area.rows[0] + area.row_offset;
    area.stride = freia_stride_of(area.rows, area.height);
    return area;
}

static FREIA_SPARE int freia_overlap(const freia_data2d *a, const freia_data2d *b)
{
    const freia_rt_image one = freia_working_area(a), other = freia_working_area(b);
    return freia_rt_overlap(&one, &other);
}

/* Whether the `n` bytes at `p` touch the struct, its table of rows or the pixels of its area. */
static FREIA_SPARE bool freia_holds(const freia_data2d *im, const freia_rt_image *area, const void *p, size_t n)
{
    return n
        && (freia_spans_meet((uintptr_t)p, n, (uintptr_t)im, sizeof *im)
            || freia_spans_meet((uintptr_t)p, n, (uintptr_t)im->row, im->height * sizeof *im->row)
            || freia_rt_holds(area, p, n));
}
