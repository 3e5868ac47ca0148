/* The image crate's `ImageBuffer`, which the runtime's glue describes as a neutral image. */

static FREIA_SPARE bool imageproc_is_readable(const freia_rt_image *im)
{
    return im->width && im->height;
}

static inline FREIA_SPARE freia_rt_image imageproc_working_area(const freia_rt_image *im)
{
    return *im;
}

static FREIA_SPARE bool imageproc_holds(const freia_rt_image *im, const freia_rt_image *area, const void *p, size_t n)
{
    (void)im;
    return n && freia_rt_holds(area, p, n);
}
