/* Convolution whose weights are many, huge, or known only at run time. A stage's scalars are the
 * width, the height and the weights. */

#define FR_USES_CONVOLVE

/* Adds three taps at a time to a row of 32-bit sums, then divides. */
static void fr_run_convolve(fr_plan *plan, fr_stage *stage, char **row, ptrdiff_t y)
{
    int32_t width = stage->call.k[0], height = stage->call.k[1], size = stage->port->line->spec.bits / 8;
    int32_t weight[3], taps = 0, at;
    char *operand[5];
    fr_call weighing = stage->call;
    (void)plan, (void)y;
    weighing.k = weight;
    operand[3] = row[height + 1];
    operand[4] = stage->memory;
    for (at = 0; at < width * height || taps; at++) {
        bool more = at < width * height;
        weight[taps] = more ? stage->call.k[2 + at] : 0;
        operand[taps] = more ? row[at / width] + (at % width - width / 2) * size : row[0];
        if ((weight[taps] || !more) && ++taps == 3) {
            stage->kernel(operand, &weighing);
            operand[3] = stage->memory;
            taps = 0;
        }
    }
    operand[0] = operand[3];
    operand[1] = row[height];
    operand[2] = row[height + 2];
    stage->second(operand, &stage->call);
}

/* For sums that need more than 32 bits. */
static void fr_run_convolve_wide(fr_plan *plan, fr_stage *stage, char **row, ptrdiff_t y)
{
    int32_t width = stage->call.k[0], height = stage->call.k[1], bits = stage->port->line->spec.bits;
    ptrdiff_t x, i, j;
    for (x = 0; x < plan->width; x++) {
        int64_t sum = 0, total = 0;
        for (j = fr_max(0, height / 2 - y); j < height && y + j - height / 2 < plan->job->height; j++)
            for (i = fr_max(0, width / 2 - x); i < width && x + i - width / 2 < plan->width; i++) {
                int64_t weight = stage->call.k[2 + j * width + i];
                sum += weight * fr_get(row[j], bits, x + i - width / 2);
                total += weight;
            }
        sum = fr_clamp(total ? sum / total : sum, fr_lowest(bits), fr_highest(bits));
        fr_put(row[stage->reads], bits, x, (int32_t)sum);
    }
}

FR_SETUP fr_line *fr_convolve(fr_plan *plan, const fr_op *op, fr_line *line)
{
    const int32_t *k = plan->job->k + op->k;
    int32_t width = k[0], height = k[1], bits = line->spec.bits, i;
    int64_t magnitude = 0;
    bool wide;
    fr_stage *stage;
    for (i = 0; i < width * height; i++)
        magnitude += fr_abs(k[2 + i]);
    wide = magnitude * (fr_highest(bits) + 1) > INT32_MAX;
    stage = fr_new_stage(plan, wide ? fr_run_convolve_wide : fr_run_convolve,
        wide ? height : height + 2, 1);
    stage->kernel = plan->job->isa.kernel[op->kernel[0]];
    stage->second = plan->job->isa.kernel[op->kernel[1]];
    stage->call.k = k;
    stage->rows = 32 / bits;
    for (i = 0; i < height; i++)
        fr_read(plan, &stage->port[i], line, i - height / 2, width / 2, 0);
    if (!wide) {
        stage->port[height].line = fr_add_line(plan, FR_WEIGHTS, 32, op->k, 0);
        stage->port[height + 1].line = fr_constant_line(plan, 32, 0);
    }
    return fr_yield(plan, stage, bits);
}
