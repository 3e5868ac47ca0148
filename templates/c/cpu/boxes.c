/* Sums of a column or a row of any length, each made from the one before. Their scalars are the
 * length and the anchor. */

#define FR_USES_BOXES

/* The kernel takes a row to add, one to take away, and the sums so far. The stage's ports are the
 * window and the row above it, a line of zeros, and its own sums for the row before. */
static void fr_run_box_column(fr_plan *plan, fr_stage *stage)
{
    const int32_t length = stage->call.k[0];
    char *const *const window = stage->rows->row;
    fr_rows port[4] = {{window + length, 0}, {window, 0}, stage->rows[2], stage->rows[3]};
    fr_call call = stage->call;
    int32_t i;
    (void)plan;
    if (call.y == stage->first) {
        call.rows = 1;
        for (i = 1; i <= length; i++) {
            const fr_rows first[4] = {{window + i, 0}, stage->rows[1], stage->rows[i > 1 ? 3 : 1], stage->rows[3]};
            stage->kernel(first, &call);
        }
        for (i = 0; i < 4; i++)
            port[i].row++;
        call.rows = stage->call.rows - 1;
    }
    stage->kernel(port, &call);
}

FR_SETUP fr_line *fr_box_column(fr_plan *plan, int32_t kernel, fr_line *line, const int32_t *k, int64_t pad, int32_t bits)
{
    const fr_grid grid = {1, k[0] + 1, 0, k[1] + 1, NULL};
    fr_stage *stage = fr_new_window_stage(plan, fr_run_box_column, kernel, 3, line, grid, pad);
    fr_line *sums = fr_add_line(plan, FR_RING, bits, 0, 0);
    stage->call.k = k, stage->fetches = true, stage->cost = bits / 2 + 4;
    stage->port[1].line = fr_constant_line(plan, 32, 0);
    stage->port[2].line = stage->port[3].line = sums, stage->port[2].dy = -1;
    fr_append(plan, stage);
    return sums;
}

/* The sum of the window that is one pixel before the first. */
static inline FREIA_SPARE int32_t fr_box_before(const char *row, int32_t bits, const int32_t *k)
{
    uint32_t sum = 0;
    int32_t i;
    for (i = 0; i < k[0]; i++)
        sum += (uint32_t)fr_get(row, bits, i - k[1] - 1);
    return (int32_t)sum;
}

FR_SETUP fr_line *fr_box_row(fr_plan *plan, int32_t kernel, fr_line *line, const int32_t *k, int64_t pad, int32_t bits)
{
    fr_stage *stage = fr_new_window_stage(plan, NULL, kernel, 1, line, (fr_grid){k[0] + 1, 1, k[1] + 1, 0, NULL}, pad);
    stage->call.k = k, stage->cost = 2 * bits;
    return fr_yield(plan, stage, bits);
}
