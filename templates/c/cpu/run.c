/* Runs a pass, in a band of rows for each thread. */

/* A stage makes about this many pixels at a call, which hides the cost of the call. Firmware takes the least
 * block instead, and so the least memory. */
#if !defined(FR_BLOCK_PIXELS) && defined(FREIA_RT_BARE)
#define FR_BLOCK_PIXELS 0
#elif !defined(FR_BLOCK_PIXELS)
#define FR_BLOCK_PIXELS 16384
#endif

/* Up to this width and height, no count of a line's bits overflows. That is 131,071 where a pointer has 32 bits. */
#define FR_LONGEST_SIDE (PTRDIFF_MAX >> 14)

/* The instructions that pay for waking a thread. */
#ifndef FR_BAND_WORK
#define FR_BAND_WORK 400000
#endif

/* Under ThreadSanitizer all work stays on the calling thread. It does not see how other threads are
 * synchronised, and if it did, they would order the program's threads and so hide their races. */
#if defined(FREIA_RT_BARE)
#define fr_is_race_checked() false
#elif defined(__GNUC__) && defined(__ELF__)
extern void __tsan_acquire(void *) __attribute__((__weak__));
#define fr_is_race_checked() (&__tsan_acquire != NULL)
#elif defined(__has_feature)
#define fr_is_race_checked() __has_feature(thread_sanitizer)
#else
#define fr_is_race_checked() false
#endif

static fr_plan *fr_band_plan(const fr_job *job, ptrdiff_t band)
{
    return (fr_plan *)(void *)(job->memory + (size_t)band * (size_t)job->band_bytes);
}

/* Returns the bytes that the band needs. */
FR_SETUP uint64_t fr_plan_band(const fr_job *job, ptrdiff_t band)
{
    fr_plan *plan = memset(fr_band_plan(job, band), 0, sizeof *plan);
    plan->job = job, plan->free = (char *)plan + FR_SIZE(fr_plan), plan->width = job->width;
    plan->top = band ? (int64_t)job->height * band / job->bands : 0;
    plan->bottom = band + 1 < job->bands ? (int64_t)job->height * (band + 1) / job->bands : job->height;
    fr_build(plan);
    fr_schedule(plan);
    return fr_lay_out(plan);
}

static void fr_run_band(void *job, size_t band)
{
    fr_stream(fr_band_plan(job, (ptrdiff_t)band));
}

/* How many threads to share the work between, if each vector takes `cost` instructions and each band
 * must make `overhang` rows of its neighbours. */
FR_SETUP ptrdiff_t fr_count_bands(const fr_job *job, int64_t cost, ptrdiff_t overhang)
{
    const int64_t work = (int64_t)job->width * job->height * cost, least = FR_BAND_WORK * job->isa.lanes;
    if (work < 2 * least || fr_is_race_checked())
        return 1;
    return fr_clamp(fr_min(work / least, job->height / (overhang + 1)), 1, (int64_t)freia_rt_threads());
}

/* Chooses the bands from a plan of the whole image. */
FR_SETUP void fr_choose_bands(fr_job *job, const fr_plan *plan)
{
    int64_t cost = 0, above = 0, below = 0;
    const fr_stage *stage;
    const fr_line *line;
    for (stage = plan->first; stage; stage = stage->next)
        cost += stage->cost;
    for (line = plan->lines; line; line = line->next)
        above = fr_max(above, line->above), below = fr_max(below, line->below);
    job->bands = fr_count_bands(job, cost, above + below);
    job->overhang = job->bands > 1 ? above + below : 0;
}

static bool fr_is_contiguous(const freia_rt_image *image)
{
    return image->stride == (ptrdiff_t)freia_rt_row_bytes(image);
}

/* Whether a pass may take its images as one long row, which then has only one ragged end. */
FR_SETUP bool fr_is_flat(const fr_job *job)
{
    const fr_line_spec *line = job->pass->line;
    for (; job->pass->is_pointwise && line < job->pass->line + job->pass->lines; line++)
        if (line->role < FR_SUM && (job->view[line->a].padded || !fr_is_contiguous(&job->view[line->a].image)))
            return false;
    return job->pass->is_pointwise && (int64_t)job->width * job->height < PTRDIFF_MAX / 256
        && fr_count_bands(job, job->pass->op->cost, 0) == 1;
}

FR_SETUP bool fr_get_memory(fr_job *job, uint64_t bytes)
{
    job->memory = bytes < SIZE_MAX / 2 ? freia_rt_lines((size_t)bytes) : NULL;
    return job->memory;
}

/* Finds the memory for a pass, so that running it cannot fail. */
FR_SETUP bool fr_prepare(fr_job *job, const fr_pass *pass, const freia_rt_image image[],
    const fr_view *view, const int32_t *k, const void *const *table)
{
    const fr_isa isa = fr_choose_isa();
    if (!isa.kernel || fr_max((int64_t)image[pass->extent].width * pass->channels, image[pass->extent].height) > FR_LONGEST_SIDE)
        return false;
    *job = (fr_job){pass, view, k, table, isa, (ptrdiff_t)image[pass->extent].width * pass->channels,
        (ptrdiff_t)image[pass->extent].height, FR_GROUP, 1, 0, 0, NULL};
    if (fr_is_flat(job))
        job->width *= job->height, job->height = 1;
    else
        job->block = fr_clamp(fr_min(FR_BLOCK_PIXELS / job->width, job->height + 2 * FR_GROUP), FR_GROUP, FR_LONGEST_BLOCK) & -FR_GROUP;
    if (!fr_get_memory(job, fr_plan_bytes(job)))
        return false;
    job->band_bytes = fr_plan_band(job, 0);
    fr_choose_bands(job, fr_band_plan(job, 0));
    if (job->bands > 1)
        job->band_bytes = fr_plan_band(job, 0);
    /* Scratch of a fixed size may have room for fewer bands. */
    while (job->bands > 1 && (uint64_t)job->bands * job->band_bytes > freia_rt_lines_limit()) {
        job->overhang = --job->bands > 1 ? job->overhang : 0;
        job->band_bytes = fr_plan_band(job, 0);
    }
    /* The plan is lost if the block has to grow, as it does for the first frame. */
    if ((uint64_t)job->bands * job->band_bytes <= freia_rt_lines_room())
        return true;
    if (!fr_get_memory(job, (uint64_t)job->bands * job->band_bytes))
        return false;
    fr_band_plan(job, 0)->job = NULL;
    return true;
}

/* Runs a prepared pass. False if a pixel was outside the range that it assumes: what it wrote is
 * then to be written again. */
FR_SETUP bool fr_run(fr_job *job, fr_total *total)
{
    ptrdiff_t band;
    /* Another pass may have been prepared since, and the block moved; it never shrinks. */
    fr_get_memory(job, (uint64_t)job->bands * job->band_bytes);
    for (band = 0; band < job->bands; band++) {
        if (band || fr_band_plan(job, 0)->job != job)
            fr_plan_band(job, band);
        fr_start(fr_band_plan(job, band));
    }
    /* Also for one band, since kernels may divide as floats. */
    freia_rt_parallel((size_t)job->bands, fr_run_band, job);
    for (band = 0; band < job->bands; band++) {
        if (fr_band_plan(job, band)->misspeculated)
            return false;
        fr_collect(fr_band_plan(job, band), total, !band);
    }
    return true;
}

/* Runs a pass that assumes a range, unless it would spoil its own input for the next to try. */
FR_SETUP bool fr_try(fr_job *job, fr_total *total)
{
    const fr_line_spec *line = job->pass->line;
    for (; job->pass->stores && line < job->pass->line + job->pass->lines; line++)
        if (line->role == FR_INPUT && job->view[line->a].overwritten)
            return false;
    return fr_run(job, total);
}
