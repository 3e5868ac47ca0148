/* Means whose weights are many, or known only at run time: sums of 16-bit pixels in 32 bits, which are then
 * divided. The kernels are those of dots.c and boxes.c, and two divisions. The scalars
 * are those of dots.c. */

#define FR_USES_MEAN

/* Sums below this are exact in floats. */
enum { FR_SMALL_SUM = 1 << 23 };

/* From this area on, equal weights are cheaper as running sums. */
enum { FR_LARGE_BOX = 16 };

/* For sums that need more than 32 bits. */
static void fr_run_wide_mean(fr_plan *plan, fr_stage *stage)
{
    const fr_grid grid = fr_grid_of(plan->job, stage->call.k);
    const int32_t bits = stage->port[1].line->spec.bits;
    ptrdiff_t at, x, y = stage->call.y, i, j;
    for (at = 0; at < stage->call.rows; at++, y++)
        for (x = 0; x < plan->width; x++) {
            int64_t sum = 0, total = 0;
            for (j = fr_max(0, grid.y - y); j < grid.height && y + j - grid.y < plan->job->height; j++)
                for (i = fr_max(0, grid.x - x); i < grid.width && x + i - grid.x < plan->width; i++) {
                    int64_t weight = fr_get(grid.weights, 32, j * grid.width + i);
                    sum += weight * fr_get(FR_ROW(stage->rows[0], at + j), 16, x + i - grid.x);
                    total += weight;
                }
            sum = fr_clamp(total ? sum / total : sum, fr_lowest(bits), fr_highest(bits));
            fr_put(FR_ROW(stage->rows[1], at), bits, x, (int32_t)sum);
        }
}

FR_SETUP fr_line *fr_mean(fr_plan *plan, const fr_op *op, const fr_use *use)
{
    const int32_t *k = plan->job->k + op->k, bits = plan->job->pass->line[use[1].line].bits;
    const fr_grid grid = fr_grid_of(plan->job, k);
    const int32_t area = grid.width * grid.height, first = fr_get(grid.weights, 32, 0);
    fr_line *line = plan->named[use->line];
    bool is_box = area >= FR_LARGE_BOX && first;
    int64_t greatest = 0;
    fr_stage *stage;
    int32_t i;
    for (i = 0; i < area; i++)
        greatest += fr_abs(fr_get(grid.weights, 32, i)), is_box &= fr_get(grid.weights, 32, i) == first;
    greatest = (is_box ? area : greatest) * (fr_highest(bits) + 1);
    if (greatest > INT32_MAX) {
        stage = fr_new_window_stage(plan, fr_run_wide_mean, op->kernel[0], 1, line, grid, 0);
        stage->call.k = k, stage->cost = 100 * area;
        return fr_yield(plan, stage, bits);
    }
    line = (is_box ? fr_box : fr_dots)(plan, op->kernel[is_box], line, k, 0, 32);
    stage = fr_new_stage(plan, NULL, 2, 1);
    stage->kernel = plan->job->isa.kernel[op->kernel[greatest < FR_SMALL_SUM ? 2 : 3]], stage->cost = 40;
    stage->port[0].line = line, stage->port[1].line = fr_add_line(plan, FR_WEIGHTS, 32, op->k, is_box);
    return fr_yield(plan, stage, bits);
}
