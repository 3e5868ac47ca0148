/* What a helper checks before it runs a routine. */

/* Equal helpers have equal names, so any one of their definitions serves. */
#if defined(__GNUC__)
#define FREIA_HELPER __attribute__((__weak__, __visibility__("hidden"))) int
#else
#define FREIA_HELPER int
#endif

static FREIA_SPARE bool freia_is_readable(const freia_data2d *im)
{
    return im->row && im->widthWa && im->heightWa && (im->bpp == 8 || im->bpp == 16);
}

static FREIA_SPARE bool freia_is_writable(const freia_data2d *im)
{
    return freia_is_readable(im) && freia_rows_apart(im);
}

static FREIA_SPARE bool freia_counted(bool ran)
{
    if (ran)
        freia_rt_count_run();
    return ran;
}
