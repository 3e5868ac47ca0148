/* Runs a pass: bands of rows for the threads, strips of columns for the cache. */

/* Line buffers beyond this many bytes are worth narrowing to strips. */
#ifndef FR_CACHE_BYTES
#define FR_CACHE_BYTES (1024 * 1024)
#endif

/* A strip is at least this many times as wide as the columns computed twice on one side of it. */
#ifndef FR_STRIP_HALOS
#define FR_STRIP_HALOS 8
#endif

/* Pixels times stages that pay for waking a thread. */
#ifndef FR_BAND_WORK
#define FR_BAND_WORK (1024 * 1024)
#endif

/* Under ThreadSanitizer all work stays on the calling thread. It does not see how other threads are
 * synchronised, and if it did, they would order the program's threads and so hide their races. */
#if defined(__GNUC__) && defined(__ELF__)
extern void __tsan_acquire(void *) __attribute__((__weak__));
#define fr_is_race_checked() (&__tsan_acquire != NULL)
#elif defined(__has_feature)
#define fr_is_race_checked() __has_feature(thread_sanitizer)
#else
#define fr_is_race_checked() false
#endif

/* Sets `reach` pixels on each side of a row, and up to 8 bytes more. */
static inline void fr_fill_margins(const fr_line *line, int32_t bits, char *row, ptrdiff_t width)
{
    ptrdiff_t bytes = (line->reach * bits + 7) >> 3, at = 0;
    int32_t first = (int32_t)line->pad, last = first;
    char *end = row + (width * bits >> 3);
    uint64_t before, after;
    if (line->pad == FR_REPLICATE && bits == 1) {
        first = -(*row & 1);
        last = -((uint8_t)row[(width - 1) >> 3] >> ((width - 1) & 7) & 1);
    } else if (line->pad == FR_REPLICATE) {
        first = fr_get(row, bits, 0);
        last = fr_get(row, bits, width - 1);
    }
    if (bits == 1 && width & 7) {
        int32_t kept = (1 << (width & 7)) - 1;
        *end = (char)((*end & kept) | (last & ~kept));
        end++;
    }
    before = fr_pattern(bits, first), after = fr_pattern(bits, last);
    do {
        memcpy(row - 8 - at, &before, 8);
        memcpy(end + at, &after, 8);
    } while ((at += 8) < bytes);
}

/* Reflects or repeats pixels of `size` bytes. In a narrow image, the margin so far is reflected again. */
static inline void fr_copy_margins(int64_t pad, ptrdiff_t reach, ptrdiff_t size, char *row, ptrdiff_t width)
{
    const ptrdiff_t skipped = pad == FR_REFLECT_101 && width > 1, step = pad == FR_REPLICATE ? 0 : size;
    char *left = row, *right = row + (width - 1) * size;
    const char *from_left = left + skipped * size, *from_right = right - skipped * size;
    for (; reach--; from_left += step, from_right -= step) {
        memcpy(left -= size, from_left, (size_t)size);
        memcpy(right += size, from_right, (size_t)size);
    }
}

FR_SETUP void fr_find_border_rows(fr_plan *plan, const fr_stage *stage, ptrdiff_t y)
{
    const fr_port *port = stage->port;
    char **row = plan->row;
    ptrdiff_t i;
    for (; port < stage->port + stage->reads + stage->writes; port++)
        for (i = y; i < y + port->rows; i++) {
            ptrdiff_t at = i + port->dy;
            bool outside = (size_t)(at - port->low) >= port->count;
            if (outside && (port < stage->port + stage->reads))
                at = fr_locate(port->pad, at, plan->job->height);
            if (outside && port->outside)
                *row++ = port->outside;
            else if (port->line->overruns && at == port->line->last_row)
                *row++ = port->line->end;
            else
                *row++ = port->table[(size_t)at & port->mask] + port->offset[i & 1];
        }
}

static inline void fr_find_rows(fr_plan *plan, const fr_stage *stage, ptrdiff_t y)
{
    const fr_port *port = stage->port, *end = port + stage->reads + stage->writes;
    char **row = plan->row;
    for (; port < end; row += port++->rows) {
        char *const *table = port->table;
        size_t at = (size_t)(y + port->dy), mask = port->mask;
        ptrdiff_t even = port->offset[y & 1], odd = port->offset[~y & 1], rows = port->rows, i = 0;
        do {
            row[i] = table[(at + i) & mask] + even;
            if (++i == rows)
                break;
            row[i] = table[(at + i) & mask] + odd;
        } while (++i < rows);
    }
}

/* Gives the lines that a stage writes their memory for rows [from, to). */
static inline void fr_assign_rows(const fr_stage *stage, ptrdiff_t from, ptrdiff_t to)
{
    const fr_port *port = stage->port + stage->reads, *end = port + stage->writes;
    for (; port < end; port++) {
        fr_line *line = port->line;
        char *cursor = line->cursor;
        ptrdiff_t y, last = fr_min(to, from + port->rows);
        for (y = from; line->depth > 1 && y < last; y++) {
            port->table[(size_t)y & port->mask] = cursor;
            cursor += line->pitch;
            cursor = cursor == line->end ? line->begin : cursor;
        }
        line->cursor = cursor;
    }
}

static inline void fr_aim_fetch(fr_stage *stage, ptrdiff_t time, ptrdiff_t height)
{
    const fr_line *line = stage->fetched;
    ptrdiff_t y = time + FR_BLOCK - line->due, i;
    for (i = 0; i < FR_BLOCK && y >= 0 && y + FR_BLOCK <= height; i++)
        stage->call.ahead[i] = (uintptr_t)line->table[y + i] + (uintptr_t)(line->offset + stage->fetch_from);
}

/* Calls a stage's runner for each row. All its ports have a block of pointers from `row`. */
FR_SETUP void fr_run_rows(fr_plan *plan, fr_stage *stage, char **row)
{
    ptrdiff_t y, i;
    for (y = stage->call.y; y < stage->call.end; y++, row++) {
        for (i = 0; i < stage->reads + stage->writes; i++)
            plan->one_row[i] = row[i * FR_BLOCK];
        stage->run(plan, stage, plan->one_row, y);
    }
}

FR_SETUP void fr_fill_block_margins(const fr_line *line, const fr_call *call, int32_t channels)
{
    const bool copies = line->pad >= (channels > 1 ? FR_REPLICATE : FR_REFLECT);
    const int32_t bits = line->spec.bits * channels;
    ptrdiff_t y;
    for (y = call->y; y < call->end; y++) {
        char *row = line->table[(size_t)y & line->mask];
        /* The common depths get code of their own. */
        if (copies && bits == 8)
            fr_copy_margins(line->pad, line->reach, 1, row, call->width);
        else if (copies && line->spec.bits == 16 && channels == 1)
            fr_copy_margins(line->pad, line->reach, 2, row, call->width);
        else if (copies)
            fr_copy_margins(line->pad, line->reach / channels, bits / 8, row, call->width / channels);
        else if (line->spec.bits == 1)
            fr_fill_margins(line, 1, row, call->width);
        else if (line->spec.bits == 8)
            fr_fill_margins(line, 8, row, call->width);
        else
            fr_fill_margins(line, line->spec.bits, row, call->width);
    }
}

/* Makes the rows that are needed of the block from y. */
static inline void fr_step(fr_plan *plan, fr_stage *stage, ptrdiff_t y)
{
    fr_call *call = &stage->call;
    int32_t i;
    call->y = stage->whole ? y : fr_max(y, stage->first);
    call->end = stage->whole ? y + FR_BLOCK : fr_min(y + FR_BLOCK, stage->last + 1);
    fr_assign_rows(stage, call->y, call->end);
    if (FR_RARELY(y < stage->inner_first || y > stage->inner_last))
        fr_find_border_rows(plan, stage, y);
    else
        fr_find_rows(plan, stage, y);
    if (stage->fetched)
        fr_aim_fetch(stage, y + stage->lag, call->height);
    if (stage->run && stage->by_block)
        stage->run(plan, stage, plan->row + (call->y - y), call->y);
    else if (stage->run)
        fr_run_rows(plan, stage, plan->row + (call->y - y));
    else
        stage->kernel(plan->row + (call->y - y), call);
    for (i = stage->reads; i < stage->reads + stage->writes; i++)
        if (stage->port[i].line->reach)
            fr_fill_block_margins(stage->port[i].line, call, plan->job->pass->channels);
}

static bool fr_has_violation(const fr_plan *plan)
{
    static const char zeros[FR_VECTOR_BYTES] = {0};
    return plan->violation && memcmp(plan->violation->begin, zeros, sizeof zeros);
}

FR_SETUP void fr_stream(fr_plan *plan)
{
    ptrdiff_t time = PTRDIFF_MAX, end = 0;
    const fr_line *line;
    fr_stage *stage;
    for (stage = plan->first; stage; stage = stage->next) {
        time = fr_min(time, stage->first + stage->lag);
        end = fr_max(end, stage->last + stage->lag);
    }
    for (; time <= end && !plan->misspeculated; time += FR_BLOCK) {
        for (stage = plan->first; stage; stage = stage->next) {
            ptrdiff_t y = time - stage->lag;
            if (y + FR_BLOCK > stage->first && y <= stage->last)
                fr_step(plan, stage, y);
        }
        plan->misspeculated = fr_has_violation(plan);
    }
    for (line = plan->lines; line; line = line->next)
        if (line->overruns && line->spec.role == FR_OUTPUT)
            memcpy(line->table[line->last_row] + line->offset, line->end, (size_t)(plan->width * (line->spec.bits / 8)));
}

static fr_plan *fr_band_plan(const fr_job *job, ptrdiff_t band)
{
    return (fr_plan *)(void *)(job->memory + (size_t)band * (size_t)job->band_bytes);
}

/* Plans rows [top, bottom) of the columns from `left`, and returns the bytes that they need. */
FR_SETUP uint64_t fr_plan_tile(const fr_job *job, fr_plan *plan, ptrdiff_t top, ptrdiff_t bottom,
    ptrdiff_t left)
{
    ptrdiff_t right = fr_min(left + job->strip_width, job->width);
    memset(plan, 0, sizeof *plan);
    plan->job = job;
    plan->free = (char *)(plan + 1);
    plan->top = top, plan->bottom = bottom;
    plan->x = fr_max(left - job->halo, 0);
    plan->width = fr_min(right + job->halo, job->width) - plan->x;
    plan->left = left - plan->x, plan->right = right - plan->x;
    fr_build(plan);
    fr_schedule(plan);
    return fr_lay_out(plan);
}

FR_SETUP void fr_start_tile(const fr_job *job, ptrdiff_t band, ptrdiff_t strip)
{
    fr_plan *plan = fr_band_plan(job, band);
    fr_plan_tile(job, plan, (int64_t)job->height * band / job->bands,
        (int64_t)job->height * (band + 1) / job->bands, strip * job->strip_width);
    fr_start(plan);
}

/* A band's totals outlive the plans of its strips, behind their memory. */
static fr_total *fr_band_totals(const fr_job *job, ptrdiff_t band)
{
    return (fr_total *)(void *)fr_band_plan(job, band + 1) - job->pass->totals;
}

/* Its first strip is started already. */
static void fr_run_band(void *context, size_t band)
{
    const fr_job *job = context;
    fr_plan *plan = fr_band_plan(job, (ptrdiff_t)band);
    ptrdiff_t strip;
    for (strip = 0; strip < job->strips && !plan->misspeculated; strip++) {
        if (strip)
            fr_start_tile(job, (ptrdiff_t)band, strip);
        fr_stream(plan);
        fr_collect(plan, fr_band_totals(job, (ptrdiff_t)band), !strip);
    }
}

FR_SETUP bool fr_is_in_place(const fr_job *job)
{
    const fr_line_spec *line = job->pass->line;
    for (; job->pass->stores && line < job->pass->line + job->pass->lines; line++)
        if (line->role == FR_INPUT && job->view[line->a].overwritten)
            return true;
    return false;
}

/* Chooses the tiles from a plan of the middle row, which shows how far one pixel reaches. */
FR_SETUP void fr_choose_tiles(fr_job *job, const fr_plan *plan, uint64_t bytes)
{
    int64_t work = (int64_t)job->width * job->height * plan->stages, up = 0, down = 0, halo = 0;
    const fr_line *line;
    for (line = plan->lines; line; line = line->next) {
        up = fr_max(up, plan->top - line->first), down = fr_max(down, line->last - plan->top);
        halo = fr_max(halo, line->halo);
    }
    if (up < plan->top && down < job->height - 1 - plan->top) {
        int64_t worthwhile = fr_min(work / FR_BAND_WORK, job->height / (up + down + 1));
        if (worthwhile > 1 && !fr_is_race_checked())
            job->bands = fr_min(worthwhile, (int64_t)freia_rt_threads());
        job->overhang = job->bands > 1 ? up + down : 0;
    }
    if (bytes > FR_CACHE_BYTES && !fr_is_in_place(job) && job->pass->channels == 1) {
        int64_t strips = (int64_t)(bytes / FR_CACHE_BYTES) + 1;
        int64_t width = fr_round(fr_max(job->width / strips + 1, FR_STRIP_HALOS * fr_max(halo, 64)));
        if (width < job->width) {
            job->strips = (job->width + width - 1) / width;
            job->strip_width = width, job->halo = fr_round(halo);
        }
    }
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
    ptrdiff_t middle;
    uint64_t bytes;
    memset(job, 0, sizeof *job);
    job->pass = pass, job->view = view, job->k = k, job->table = table;
    job->isa = fr_choose_isa();
    job->strip_width = job->width = (ptrdiff_t)image[pass->extent].width * pass->channels;
    job->height = (ptrdiff_t)image[pass->extent].height;
    job->bands = job->strips = 1;
    job->plan_bytes = fr_plan_bytes(job);
    if (!fr_get_memory(job, job->plan_bytes))
        return false;
    middle = job->height / 2;
    bytes = fr_plan_tile(job, fr_band_plan(job, 0), middle, middle + 1, 0);
    fr_choose_tiles(job, fr_band_plan(job, 0), bytes - job->plan_bytes);
    /* The widest tile has a halo on both sides, unless the image ends first. */
    if (job->strips > 1 || job->bands > 1)
        bytes = fr_plan_tile(job, fr_band_plan(job, 0), middle, middle + 1, job->halo);
    job->band_bytes = bytes + (uint64_t)fr_round(pass->totals * (int64_t)sizeof(fr_total));
    return fr_get_memory(job, (uint64_t)job->bands * job->band_bytes);
}

/* Runs a prepared pass. False if a pixel was outside the range that it assumes: what it wrote is
 * then to be written again. */
FR_SETUP bool fr_run(fr_job *job, fr_total *total)
{
    const fr_line_spec *line = job->pass->line;
    ptrdiff_t band, i;
    /* Another pass may have been prepared since, and the block moved; it never shrinks. */
    fr_get_memory(job, (uint64_t)job->bands * job->band_bytes);
    for (band = 0; band < job->bands; band++)
        fr_start_tile(job, band, 0);
    /* Also for one band, since kernels may divide as floats. */
    freia_rt_parallel((size_t)job->bands, fr_run_band, job);
    for (band = 0; band < job->bands; band++)
        if (fr_band_plan(job, band)->misspeculated)
            return false;
    for (; line < job->pass->line + job->pass->lines; line++)
        for (i = line->a; i - line->a < fr_total_count(line->role); i++)
            for (band = 0; band < job->bands; band++) {
                fr_total own = fr_band_totals(job, band)[i];
                total[i] = band ? fr_combine(line->role, total[i], own) : own;
            }
    return true;
}
