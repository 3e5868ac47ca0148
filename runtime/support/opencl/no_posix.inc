/* Stands for the other files on a system without POSIX, where no driver is looked for. Since no run
 * begins, helpers never call the functions that take one. */

RT_PUBLIC void freia_rt_cl_start(void)
{
}

RT_PUBLIC freia_rt_cl *freia_rt_cl_begin(const freia_rt_cl_program *program, uint64_t pixels, freia_rt_cl_timer *timer)
{
    char wanted[RT_CL_TEXT_BYTES];
    if (!rt_load(&rt_cl_is_off) && rt_cl_wants_device(wanted, program))
        rt_cl_fall_back(RT_CL_FOR_GOOD, "a driver is loaded only on POSIX systems");
    return (void)pixels, (void)timer, NULL;
}

RT_PUBLIC int32_t freia_rt_cl_frame(freia_rt_cl *cl, uint32_t width, uint32_t height, uint32_t pixel_bytes)
{
    return (void)cl, (void)width, (void)height, (void)pixel_bytes, 0;
}

RT_PUBLIC bool freia_rt_cl_load(freia_rt_cl *cl, int32_t frame, const freia_rt_image *image)
{
    return (void)cl, (void)frame, (void)image, false;
}

RT_PUBLIC bool freia_rt_cl_launch(freia_rt_cl *cl, int32_t kernel, uint32_t width, uint32_t height,
    const int32_t *arguments, int64_t *totals)
{
    return (void)cl, (void)kernel, (void)width, (void)height, (void)arguments, (void)totals, false;
}

RT_PUBLIC void freia_rt_cl_store(freia_rt_cl *cl, int32_t frame, const freia_rt_image *image)
{
    (void)cl, (void)frame, (void)image;
}

RT_PUBLIC bool freia_rt_cl_end(freia_rt_cl *cl)
{
    return (void)cl, false;
}

RT_PUBLIC void freia_rt_cl_time_host(const freia_rt_cl_timer *timer)
{
    (void)timer;
}
