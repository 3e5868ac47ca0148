/* The median of a rectangle of bytes in constant time, after Perreault and Hébert.
 *
 * Each column has a histogram of the window's rows, and a window's is the sum of its columns'. A histogram has 16
 * coarse bins, and 16 fine ones for each of those. Each bin also counts those before it, so the median is found by
 * counting bins. The fine bins of a window are only brought up to date when the median falls among them. */

#define FR_USES_SLIDING_MEDIAN

/* 16 bins of a column. */
typedef struct {
    uint8_t bin[16];
} fr_bins;

/* These are in counts.c.j2. The first adds a row to the columns or takes it away; `fine` has the first 16 fine bins
 * of all `columns`, then the next, and so on. The second makes a row of medians. */
static void fr_count_row(fr_bins *coarse, fr_bins *fine, const uint8_t *row, ptrdiff_t columns, bool leaves);
static void fr_find_medians(uint8_t *median, const fr_bins *coarse, const fr_bins *fine, ptrdiff_t width, const int32_t *k);

static void fr_run_sliding_median(fr_plan *plan, fr_stage *stage)
{
    const int32_t *k = stage->call.k;
    const ptrdiff_t columns = plan->width + k[0] - 1;
    fr_bins *const coarse = (fr_bins *)(void *)stage->memory, *const fine = coarse + columns;
    const fr_rows window = {stage->rows->row, -k[2]};
    ptrdiff_t i;
    if (stage->call.y == stage->first) {
        memset(coarse, 0, (size_t)stage->bytes);
        for (i = 0; i < k[1] - 1; i++)
            fr_count_row(coarse, fine, (const uint8_t *)FR_ROW(window, i), columns, false);
    }
    for (i = 0; i < stage->call.rows; i++) {
        fr_count_row(coarse, fine, (const uint8_t *)FR_ROW(window, i + k[1] - 1), columns, false);
        fr_find_medians((uint8_t *)FR_ROW(stage->rows[1], i), coarse, fine, plan->width, k);
        fr_count_row(coarse, fine, (const uint8_t *)FR_ROW(window, i), columns, true);
    }
}

FR_SETUP fr_line *fr_sliding_median(fr_plan *plan, fr_line *line, const int32_t *k, int64_t pad)
{
    fr_stage *stage = fr_new_window_stage(plan, fr_run_sliding_median, 0, 1, line, fr_grid_of(plan->job, k), pad);
    stage->call.k = k, stage->cost = 1600;
    stage->bytes = 17 * (plan->width + k[0] - 1) * (ptrdiff_t)sizeof(fr_bins);
    return fr_yield(plan, stage, 8);
}
