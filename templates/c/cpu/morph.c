/* Erosion and dilation whose element or count is large, or known only at run time. */

#define FR_USES_MORPH

enum { FR_CENTRE = 0020, FR_CROSS = 0272, FR_HEX = 01000, FR_HEX_ENTRIES = 0676 };

/* From this length on, a column is cheaper by blocks than by taps. */
enum { FR_LONG_COLUMN = 17 };

typedef struct {
    ptrdiff_t dx, dy, odd_shift;
} fr_tap;

static int32_t fr_identity(const fr_op *op, const fr_line *line)
{
    return op->action == FR_ERODE ? fr_highest(line->spec.bits) : fr_lowest(line->spec.bits);
}

/* The least or greatest of up to nine taps. */
FR_SETUP fr_line *fr_extreme(fr_plan *plan, const fr_op *op, fr_line *line, const fr_tap *tap,
    int32_t taps, int64_t pad)
{
    static const int32_t arity[] = {3, 4, 7, 9};
    int32_t which = 0, i;
    fr_stage *stage;
    while (arity[which] < taps)
        which++;
    stage = fr_new_stage(plan, NULL, arity[which], 1);
    stage->kernel = plan->job->isa.kernel[op->kernel[1 + which]];
    for (i = 0; i < stage->reads; i++) {
        fr_tap at = tap[fr_min(i, taps - 1)];
        const int64_t reach = fr_max(fr_abs(at.dx), fr_abs(at.dx + at.odd_shift));
        stage->port[i].dx[0] = at.dx, stage->port[i].dx[1] = at.dx + at.odd_shift;
        fr_read(plan, stage, i, line, (fr_use){0, (int32_t)at.dy, 0, (int32_t)reach, pad});
    }
    return fr_yield(plan, stage, line->spec.bits);
}

/* The pixels from `back` steps of (dx, dy) behind to `forth` ahead, growing fourfold a stage. */
FR_SETUP fr_line *fr_segment(fr_plan *plan, const fr_op *op, fr_line *line, ptrdiff_t dx,
    ptrdiff_t dy, ptrdiff_t back, ptrdiff_t forth, int64_t pad)
{
    ptrdiff_t span = 1;
    while (back + forth) {
        ptrdiff_t growth = fr_min(3 * (int64_t)span, back + forth), behind = fr_min(growth, back);
        fr_tap tap[4];
        int32_t taps;
        for (taps = 0; (taps - 1) * span < growth; taps++) {
            ptrdiff_t at = fr_min(taps * span, growth) - behind;
            tap[taps].dx = at * dx, tap[taps].dy = at * dy, tap[taps].odd_shift = 0;
        }
        line = fr_extreme(plan, op, line, tap, taps, pad);
        span += growth, back -= behind, forth -= growth - behind;
    }
    return line;
}

/* Van Herk, Gil and Werman: a window is the end of one block of rows and the start of the next.
 * Row 0 of the stage's memory is that start. The others hold the ends of the last block, and are
 * replaced one by one with the rows of this block. */
static void fr_run_column(fr_plan *plan, fr_stage *stage)
{
    const ptrdiff_t pitch = stage->port[1].line->pitch, last = stage->own_rows - 1;
    char *const block = stage->memory, *operand[6];
    const fr_rows three[4] = {{operand, 0}, {operand + 1, 0}, {operand + 1, 0}, {operand, 0}};
    fr_call call = stage->call;
    ptrdiff_t i;
    (void)plan;
    call.rows = 1;
    for (i = 0; i < stage->call.rows; i++) {
        ptrdiff_t at = (ptrdiff_t)stage->state;
        operand[0] = FR_ROW(stage->rows[0], i);
        operand[1] = at ? block : operand[0];
        operand[2] = at < last ? block + (at + 1) * pitch : operand[0];
        operand[3] = block + at * pitch;
        operand[4] = block;
        operand[5] = FR_ROW(stage->rows[1], i);
        fr_apply(stage->kernel, operand, &call);
        stage->state = at < last ? at + 1 : 0;
        if (at == last)
            while (--at) {
                operand[0] = block + at * pitch, operand[1] = operand[0] + pitch;
                stage->second(three, &call);
            }
    }
}

FR_SETUP fr_line *fr_column(fr_plan *plan, const fr_op *op, fr_line *line, ptrdiff_t up,
    ptrdiff_t down)
{
    fr_stage *stage;
    if (up + down + 1 < FR_LONG_COLUMN)
        return fr_segment(plan, op, line, 0, 1, up, down, FR_REPLICATE);
    stage = fr_new_stage(plan, fr_run_column, 1, 1);
    stage->kernel = plan->job->isa.kernel[op->kernel[0]];
    stage->second = plan->job->isa.kernel[op->kernel[1]];
    stage->warm_up = up + down;
    stage->own_rows = up + down + 1, stage->cost = 16;
    fr_read(plan, stage, 0, line, (fr_use){0, (int32_t)down, 0, 0, FR_REPLICATE});
    stage->port->filler = fr_constant_line(plan, line->spec.bits, fr_identity(op, line));
    return fr_yield(plan, stage, line->spec.bits);
}

/* The four corners of a diamond grow any diamond that is no smaller. */
FR_SETUP fr_line *fr_diamond(fr_plan *plan, const fr_op *op, fr_line *line, ptrdiff_t radius)
{
    ptrdiff_t done, step;
    for (done = 0; done < radius; done += step) {
        fr_tap tap[5] = {{0, 0, 0}};
        step = fr_clamp(radius - done, 1, fr_max(done, 1));
        tap[0].dx = tap[1].dy = -step;
        tap[2].dx = tap[3].dy = step;
        line = fr_extreme(plan, op, line, tap, done ? 4 : 5, FR_REPLICATE);
    }
    return line;
}

/* The smallest rectangle that holds the centre and the element's four direct neighbours. */
static int32_t fr_rectangle(int32_t element)
{
    int32_t across = (element >> 3 & 7) | 2;
    return (element & 0002 ? across : 0) | across << 3 | (element & 0200 ? across << 6 : 0);
}

static bool fr_is_diagonal(int32_t element)
{
    return element & FR_CENTRE && (!(element & ~0421) || !(element & ~0124));
}

/* Steps of any element end up repeating, with a period that divides 12. */
static int64_t fr_steps(const fr_job *job, const fr_op *op)
{
    int64_t steps = (uint32_t)job->k[op->k + 1];
    int64_t settled = 4 * ((int64_t)job->width + job->height);
    return steps > settled ? settled + (steps - settled) % 12 : steps;
}

FR_SETUP uint64_t fr_most_stages(const fr_job *job, const fr_op *op)
{
    int32_t element = job->k[op->k] & 01777;
    bool doubles = element == fr_rectangle(element) || element == FR_CROSS || fr_is_diagonal(element);
    uint64_t steps = (uint64_t)fr_steps(job, op), stages = 3;
    if (!doubles)
        return steps;
    for (; steps; steps /= 2)
        stages++;
    return stages;
}

FR_SETUP fr_line *fr_morph(fr_plan *plan, const fr_op *op, fr_line *line)
{
    const fr_job *job = plan->job;
    int32_t element = job->k[op->k] & 01777, pad = fr_identity(op, line), entry, taps = 0;
    int64_t steps = fr_steps(job, op);
    ptrdiff_t across = fr_min(steps, job->width - 1), down = fr_min(steps, job->height - 1);
    fr_tap tap[9];

    if (element == fr_rectangle(element)) {
        line = fr_column(plan, op, line, element & 0002 ? down : 0, element & 0200 ? down : 0);
        return fr_segment(plan, op, line, 1, 0, element & 0010 ? across : 0,
            element & 0040 ? across : 0, FR_REPLICATE);
    }
    if (element == FR_CROSS)
        return fr_diamond(plan, op, line, fr_min(steps, across + down));
    if (fr_is_diagonal(element)) {
        /* One side at a time: beyond the image, only that side's pixels are sure to be absent. */
        ptrdiff_t dx = element & 0401 ? 1 : -1, length = fr_min(across, down);
        line = fr_segment(plan, op, line, dx, 1, element & 0005 ? length : 0, 0, pad);
        return fr_segment(plan, op, line, dx, 1, 0, element & 0500 ? length : 0, pad);
    }
    for (entry = 0; entry < 9; entry++)
        if ((element & FR_HEX ? element & FR_HEX_ENTRIES : element) >> entry & 1) {
            tap[taps].dx = entry % 3 - 1, tap[taps].dy = entry / 3 - 1;
            tap[taps].odd_shift = element & FR_HEX && tap[taps].dy ? -1 : 0;
            taps++;
        }
    if (!taps)
        return steps ? fr_constant_line(plan, line->spec.bits, pad) : line;
    while (steps--)
        line = fr_extreme(plan, op, line, tap, taps, pad);
    return line;
}
