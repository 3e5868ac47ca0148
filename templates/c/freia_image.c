/* FREIA's image type: its working area as a neutral image, and what a helper tests about it. */

static FREIA_SPARE bool freia_is_readable(const freia_data2d *im)
{
    return im->row && im->widthWa && im->heightWa && (im->bpp == 8 || im->bpp == 16);
}

/* FREIA finds pixels only through `row`, which a program may point anywhere. */
static FREIA_SPARE freia_rt_image freia_working_area(const freia_data2d *im)
{
    freia_rt_image area = {0};
    area.width = im->widthWa, area.height = im->heightWa, area.pixel_bytes = im->bpp / 8;
    area.rows = (char *const *)(im->row + im->yStartWa);
    area.row_offset = (size_t)im->xStartWa * area.pixel_bytes;
    return area;
}

static FREIA_SPARE bool freia_is_writable(const freia_data2d *im)
{
    freia_rt_image area;
    if (!freia_is_readable(im))
        return false;
    area = freia_working_area(im);
    return freia_rt_rows_apart(&area);
}

static FREIA_SPARE int freia_overlap(const freia_data2d *a, const freia_data2d *b)
{
    const freia_rt_image one = freia_working_area(a), other = freia_working_area(b);
    return freia_rt_overlap(&one, &other);
}

/* Whether the `n` bytes at `p` touch the struct, its table of rows or the pixels of its area. */
static FREIA_SPARE bool freia_holds(const freia_data2d *im, const void *p, size_t n)
{
    const freia_rt_image area = freia_working_area(im);
    return n
        && (freia_spans_meet((uintptr_t)p, n, (uintptr_t)im, sizeof *im)
            || freia_spans_meet((uintptr_t)p, n, (uintptr_t)im->row, im->height * sizeof *im->row)
            || freia_rt_holds(&area, p, n));
}
