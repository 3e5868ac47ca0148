/* The median of any 3x3 element. */

#define FR_USES_MEDIAN

/* The median of pixel x, from the neighbours found for the whole row, less those beyond its ends. */
static inline int32_t fr_median_at_side(const fr_plan *plan, int32_t bits, char *const *neighbour,
    const int32_t *dx, int32_t count, const char *own, ptrdiff_t x)
{
    int32_t sorted[9], present = 0, i, j;
    for (i = 0; i < count; i++)
        if ((size_t)(x + dx[i]) < (size_t)plan->width) {
            int32_t pixel = fr_get(neighbour[i], bits, x);
            for (j = 0; j < present; j++) {
                int32_t lower = pixel < sorted[j] ? pixel : sorted[j];
                pixel ^= sorted[j] ^ lower;
                sorted[j] = lower;
            }
            sorted[present++] = pixel;
        }
    return present ? sorted[present / 2] : fr_get(own, bits, x);
}

/* One network for nine serves fewer, with the lowest and highest pixel in the empty places. The
 * rows are y - 1 to y + 1, those two constants, and the result. */
static void fr_run_median(fr_plan *plan, fr_stage *stage, char **row, ptrdiff_t y)
{
    int32_t rows = 0070 | (y > 0 ? 0007 : 0) | (y + 1 < plan->job->height ? 0700 : 0);
    int32_t bits = stage->port->line->spec.bits, present = *stage->call.k & rows;
    int32_t dx[9], count = 0, i, j;
    char *operand[10];
    for (j = 0; j < 3; j++)
        for (i = -1; i <= 1; i++, present >>= 1)
            if (present & 1) {
                dx[count] = i;
                operand[count++] = row[j] + i * (bits >> 3);
            }
    for (i = count; i < 9; i++)
        operand[i] = !count ? row[1] : i - count < 4 - count / 2 ? row[3] : row[4];
    operand[9] = row[5];
    stage->kernel(operand, &stage->call);
    for (i = 0; i < 2; i++) {
        ptrdiff_t x = i * (plan->width - 1);
        fr_put(row[5], bits, x, fr_median_at_side(plan, bits, operand, dx, count, row[1], x));
    }
}

FR_SETUP fr_line *fr_median(fr_plan *plan, const fr_op *op, fr_line *line)
{
    fr_stage *stage = fr_new_stage(plan, fr_run_median, 5, 1);
    int32_t bits = line->spec.bits, dy;
    stage->kernel = plan->job->isa.kernel[op->kernel[0]];
    stage->call.k = plan->job->k + op->k;
    for (dy = -1; dy <= 1; dy++)
        fr_read(plan, &stage->port[dy + 1], line, dy, 1, FR_REPLICATE);
    stage->port[3].line = fr_constant_line(plan, bits, fr_lowest(bits));
    stage->port[4].line = fr_constant_line(plan, bits, fr_highest(bits));
    return fr_yield(plan, stage, bits);
}
