/* An image that Rust has lent. It has a stride in place of a table of rows, which would have to be allocated. */

typedef struct {
    freia_data2d data;
    ptrdiff_t stride;
} freia_lent_image;

static FREIA_SPARE bool freia_is_readable(const freia_data2d *im)
{
    return im->widthWa && im->heightWa;
}

static inline FREIA_SPARE freia_rt_image freia_working_area(const freia_data2d *im)
{
    const freia_rt_image area = {im->raw, ((const freia_lent_image *)im)->stride, im->widthWa, im->heightWa, im->bpp / 8, NULL, 0};
    return area;
}

static FREIA_SPARE bool freia_holds(const freia_data2d *im, const freia_rt_image *area, const void *p, size_t n)
{
    (void)im;
    return n && freia_rt_holds(area, p, n);
}
