/* Medians, and sums of 32-bit taps, whose grid is large or known only at run time.
 *
 * A stage reads the rows of the grid, then a line of the value that changes no result, and a line of zeros. */

#define FR_USES_GRID

/* Folds the taps for row `at` of the block into the row `total`, three at a time. The kernel takes those
 * three taps and the total so far. For a median it then takes the row `level`, and `margin` as its scalar.
 * Otherwise `level` is NULL, and its scalars are the three weights. */
static void fr_fold_taps(const fr_plan *plan, const fr_stage *stage, ptrdiff_t at, char *total, char *level,
    int32_t margin)
{
    const fr_grid grid = fr_grid_of(plan->job, stage->call.k);
    const int32_t size = stage->port->line->spec.bits / 8, bits = level ? 8 : 32;
    int32_t weight[3], taps = 0, i, j;
    char *operand[6];
    fr_call call = stage->call;
    call.k = level ? &margin : weight;
    operand[3] = FR_ROW(stage->rows[2], 0), operand[4] = level ? level : total, operand[5] = total;
    for (j = 0; j < grid.height; j++)
        for (i = 0; i < grid.width; i++) {
            weight[taps] = fr_get(grid.weights, bits, j * grid.width + i);
            operand[taps] = FR_ROW(stage->rows[0], at + j) + (i - grid.x) * size;
            if (weight[taps] && ++taps == 3) {
                fr_apply(stage->kernel, operand, &call);
                operand[3] = total, taps = 0;
            }
        }
    if (taps || operand[3] != total) {
        for (; taps < 3; taps++)
            weight[taps] = 0, operand[taps] = FR_ROW(stage->rows[1], 0);
        fr_apply(stage->kernel, operand, &call);
    }
}

static void fr_run_grid_sum(fr_plan *plan, fr_stage *stage)
{
    ptrdiff_t at;
    for (at = 0; at < stage->call.rows; at++)
        fr_fold_taps(plan, stage, at, FR_ROW(stage->rows[3], at), NULL, 0);
}

static int32_t fr_count_taps(const fr_grid *grid)
{
    int32_t taps = 0, i;
    for (i = 0; i < grid->width * grid->height; i++)
        taps += grid->weights[i] != 0;
    return taps;
}

/* Radix selection: the median is the greatest value that half of the taps reach. */
static void fr_run_grid_median(fr_plan *plan, fr_stage *stage)
{
    const fr_grid grid = fr_grid_of(plan->job, stage->call.k);
    const int32_t bits = stage->port->line->spec.bits, taps = fr_count_taps(&grid);
    int32_t k[2];
    char *operand[3];
    fr_call call = stage->call;
    ptrdiff_t at;
    uint32_t bit;
    call.k = k;
    for (at = 0; at < call.rows; at++) {
        operand[0] = stage->memory, operand[1] = FR_ROW(stage->rows[1], 0), operand[2] = FR_ROW(stage->rows[3], at);
        if (!taps)
            memcpy(operand[2], FR_ROW(stage->rows[0], at + grid.y), (size_t)(plan->width * (bits / 8)));
        for (bit = taps ? UINT32_C(1) << (bits - 1) : 0; bit; bit /= 2) {
            /* Bytes are compared with >=, and wider lanes with >. */
            fr_fold_taps(plan, stage, at, stage->memory, operand[1], (int32_t)(bit - (bits > 8)));
            k[0] = taps - taps / 2, k[1] = (int32_t)bit;
            fr_apply(stage->second, operand, &call);
            operand[1] = operand[2];
        }
    }
}

FR_SETUP fr_line *fr_grid_window(fr_plan *plan, const fr_op *op, const fr_use *use)
{
    const fr_job *job = plan->job;
    const fr_grid grid = fr_grid_of(job, job->k + op->k);
    fr_line *line = plan->named[use->line];
    const int32_t bits = line->spec.bits, result_bits = job->pass->line[use[1].line].bits;
    const bool is_sum = op->action == FR_GRID_SUM;
    fr_stage *stage;
#ifdef FR_USES_SLIDING_MEDIAN
    if (!is_sum && bits == 8 && fr_count_taps(&grid) == grid.width * grid.height)
        return fr_sliding_median(plan, line, job->k + op->k, use->pad);
#endif
    stage = fr_new_window_stage(plan, is_sum ? fr_run_grid_sum : fr_run_grid_median, op->kernel[0], 3, line, grid, use->pad);
    stage->second = job->isa.kernel[op->kernel[1]];
    stage->call.k = job->k + op->k;
    stage->own_rows = 32 / result_bits, stage->cost = (is_sum ? 16 : 4 * bits) * grid.width * grid.height;
    stage->port[1].line = fr_constant_line(plan, bits, is_sum ? 0 : fr_lowest(bits));
    stage->port[2].line = fr_constant_line(plan, 32, 0);
    return fr_yield(plan, stage, result_bits);
}
