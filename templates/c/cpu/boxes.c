/* Sums of a rectangle of any size, each made from the one above. The scalars are the width, the height and the
 * anchor. The kernel takes the row that enters the window, the one that leaves it, and the sums so far. */

#define FR_USES_BOXES

/* The ports are the window with the row above it, a line of zeros, and the stage's own sums for the row before. */
static void fr_run_box(fr_plan *plan, fr_stage *stage)
{
    const int32_t height = stage->call.k[1];
    char *const *const window = stage->rows->row;
    fr_rows port[4] = {{window + height, 0}, {window, 0}, stage->rows[2], stage->rows[3]};
    fr_call call = stage->call;
    int32_t i;
    (void)plan;
    if (call.y == stage->first) {
        call.rows = 1;
        for (i = 1; i <= height; i++) {
            const fr_rows first[4] = {{window + i, 0}, stage->rows[1], stage->rows[i > 1 ? 3 : 1], stage->rows[3]};
            stage->kernel(first, &call);
        }
        for (i = 0; i < 4; i++)
            port[i].row++;
        call.rows = stage->call.rows - 1;
    }
    stage->kernel(port, &call);
}

FR_SETUP fr_line *fr_box(fr_plan *plan, int32_t kernel, fr_line *line, const int32_t *k, int64_t pad, int32_t bits)
{
    const fr_grid grid = {k[0] + 1, k[1] + 1, k[2] + 1, k[3] + 1, NULL};
    fr_stage *stage = fr_new_window_stage(plan, fr_run_box, kernel, 3, line, grid, pad);
    fr_line *sums = fr_add_line(plan, FR_RING, bits, 0, 0);
    stage->call.k = k, stage->fetches = true, stage->cost = 3 * line->spec.bits + bits;
    stage->port[1].line = fr_constant_line(plan, 32, 0);
    plan->most_reach = fr_max(plan->most_reach, k[0]);
    stage->port[2].line = stage->port[3].line = sums, stage->port[2].dy = -1;
    fr_append(plan, stage);
    return sums;
}

/* How much more a row has than another, in the window that is one pixel before the first. */
static inline FREIA_SPARE int32_t fr_box_before(const char *more, const char *less, int32_t bits, int32_t width)
{
    uint32_t sum = 0;
    while (width--)
        sum += (uint32_t)fr_get(more, bits, width) - (uint32_t)fr_get(less, bits, width);
    return (int32_t)sum;
}
