/* Medians, means and sums of 32-bit taps, whose grid is large or known only at run time.
 *
 * A stage reads each row of the grid, then a line of the value that changes no result, a line of
 * zeros and, for a mean, a line of divisors. */

#define FR_USES_GRID

/* Folds the taps into the row `total`, three at a time, starting from the row `start`. The kernel takes
 * those three taps and the total so far. For a median it then takes the row `level`, and `margin` as
 * its scalar. Otherwise `level` is NULL, and its scalars are the three weights. */
static void fr_fold_taps(const fr_plan *plan, const fr_stage *stage, char **row, char *start,
    char *total, char *level, int32_t margin)
{
    const fr_grid grid = fr_grid_of(plan->job, stage->call.k);
    const int32_t size = stage->port->line->spec.bits / 8, bits = (int32_t)stage->state;
    int32_t weight[3], taps = 0, i, j;
    char *operand[6];
    fr_call call = stage->call;
    call.k = level ? &margin : weight;
    operand[3] = start, operand[4] = level ? level : total, operand[5] = total;
    for (j = 0; j < grid.height; j++)
        for (i = 0; i < grid.width; i++) {
            weight[taps] = fr_get(grid.weights, bits, j * grid.width + i);
            operand[taps] = row[j] + (i - grid.x) * size;
            if (weight[taps] && ++taps == 3) {
                stage->kernel(operand, &call);
                operand[3] = total, taps = 0;
            }
        }
    if (taps || operand[3] != total) {
        for (; taps < 3; taps++)
            weight[taps] = 0, operand[taps] = row[grid.height];
        stage->kernel(operand, &call);
    }
}

static void fr_run_grid_sum(fr_plan *plan, fr_stage *stage, char **row, ptrdiff_t y)
{
    (void)y;
    fr_fold_taps(plan, stage, row, row[stage->call.k[1] + 1], row[stage->reads], NULL, 0);
}

static void fr_run_grid_mean(fr_plan *plan, fr_stage *stage, char **row, ptrdiff_t y)
{
    const int32_t height = stage->call.k[1];
    char *operand[3];
    (void)y;
    fr_fold_taps(plan, stage, row, row[height + 1], stage->memory, NULL, 0);
    operand[0] = stage->memory, operand[1] = row[height + 2], operand[2] = row[stage->reads];
    stage->second(operand, &stage->call);
}

/* For a mean whose sums need more than 32 bits. */
static void fr_run_wide_mean(fr_plan *plan, fr_stage *stage, char **row, ptrdiff_t y)
{
    const fr_grid grid = fr_grid_of(plan->job, stage->call.k);
    const int32_t bits = stage->port->line->spec.bits;
    ptrdiff_t x, i, j;
    for (x = 0; x < plan->width; x++) {
        int64_t sum = 0, total = 0;
        for (j = fr_max(0, grid.y - y); j < grid.height && y + j - grid.y < plan->job->height; j++)
            for (i = fr_max(0, grid.x - x); i < grid.width && x + i - grid.x < plan->width; i++) {
                int64_t weight = fr_get(grid.weights, 32, j * grid.width + i);
                sum += weight * fr_get(row[j], bits, x + i - grid.x);
                total += weight;
            }
        sum = fr_clamp(total ? sum / total : sum, fr_lowest(bits), fr_highest(bits));
        fr_put(row[stage->reads], bits, x, (int32_t)sum);
    }
}

/* Whether a mean of pixels with this many bits may have a sum of more than 32. */
FR_SETUP bool fr_has_wide_sums(fr_grid grid, int32_t bits)
{
    int64_t magnitude = 0;
    int32_t i;
    for (i = 0; i < grid.width * grid.height; i++)
        magnitude += fr_abs(fr_get(grid.weights, 32, i));
    return magnitude * (fr_highest(bits) + 1) > INT32_MAX;
}

/* Radix selection: the median is the greatest value that half of the taps reach. */
static void fr_run_grid_median(fr_plan *plan, fr_stage *stage, char **row, ptrdiff_t y)
{
    const fr_grid grid = fr_grid_of(plan->job, stage->call.k);
    const int32_t bits = stage->port->line->spec.bits;
    int32_t k[2], taps = 0, i;
    char *operand[3];
    fr_call call = stage->call;
    uint32_t bit;
    (void)y;
    for (i = 0; i < grid.width * grid.height; i++)
        taps += grid.weights[i] != 0;
    operand[0] = stage->memory, operand[1] = row[grid.height], operand[2] = row[stage->reads];
    if (!taps)
        memcpy(operand[2], row[grid.y], (size_t)(plan->width * (bits / 8)));
    call.k = k;
    for (bit = taps ? UINT32_C(1) << (bits - 1) : 0; bit; bit /= 2) {
        /* Bytes are compared with >=, and wider lanes with >. */
        const int32_t margin = (int32_t)(bit - (bits > 8));
        fr_fold_taps(plan, stage, row, row[grid.height + 1], stage->memory, operand[1], margin);
        k[0] = taps - taps / 2, k[1] = (int32_t)bit;
        stage->second(operand, &call);
        operand[1] = operand[2];
    }
}

FR_SETUP fr_line *fr_grid_window(fr_plan *plan, const fr_op *op, const fr_use *use)
{
    const fr_job *job = plan->job;
    const fr_grid grid = fr_grid_of(job, job->k + op->k);
    fr_line *line = plan->named[use->line];
    const int32_t bits = line->spec.bits, result_bits = job->pass->line[use[1].line].bits;
    const bool is_mean = op->action == FR_GRID_MEAN, weighs = is_mean || op->action == FR_GRID_SUM;
    const bool is_wide = is_mean && fr_has_wide_sums(grid, bits);
    fr_runner *run = is_wide ? fr_run_wide_mean
        : is_mean            ? fr_run_grid_mean
        : weighs             ? fr_run_grid_sum
                             : fr_run_grid_median;
    fr_stage *stage = fr_new_stage(plan, run, grid.height + 2 + (is_mean && !is_wide), 1);
    fr_port *port = stage->port;
    int32_t i;
    stage->kernel = job->isa.kernel[op->kernel[0]];
    stage->second = job->isa.kernel[op->kernel[1]];
    stage->call.k = job->k + op->k;
    stage->state = weighs ? 32 : 8; /* the bits of a weight */
    stage->rows = 32 / result_bits;
    for (i = 0; i < grid.height; i++)
        fr_read(plan, port++, line, i - grid.y, fr_max(grid.x, grid.width - 1 - grid.x), use->pad);
    port++->line = fr_constant_line(plan, bits, weighs ? 0 : fr_lowest(bits));
    port++->line = fr_constant_line(plan, 32, 0);
    if (is_mean && !is_wide)
        port->line = fr_add_line(plan, FR_WEIGHTS, 32, op->k, 0);
    return fr_yield(plan, stage, result_bits);
}
