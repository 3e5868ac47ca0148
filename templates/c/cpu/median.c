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
 * ports are rows y - 1 to y + 1, those two constants, and the result. */
static void fr_run_median(fr_plan *plan, fr_stage *stage)
{
    const int32_t bits = stage->port->line->spec.bits;
    const fr_rows *port = stage->rows;
    ptrdiff_t at, y = stage->call.y;
    for (at = 0; at < stage->call.rows; at++, y++) {
        int32_t present = *stage->call.k & (0070 | (y > 0 ? 0007 : 0) | (y + 1 < plan->job->height ? 0700 : 0));
        int32_t dx[9], count = 0, i, j;
        char *operand[10], *const own = FR_ROW(port[0], at + 1);
        for (j = 0; j < 3; j++)
            for (i = -1; i <= 1; i++, present >>= 1)
                if (present & 1) {
                    dx[count] = i;
                    operand[count++] = FR_ROW(port[0], at + j) + i * (bits >> 3);
                }
        for (i = count; i < 9; i++)
            operand[i] = !count ? own : FR_ROW(port[i - count < 4 - count / 2 ? 1 : 2], 0);
        operand[9] = FR_ROW(port[3], at);
        fr_apply(stage->kernel, operand, &stage->call);
        for (i = 0; i < 2; i++) {
            ptrdiff_t x = i * (plan->width - 1);
            fr_put(operand[9], bits, x, fr_median_at_side(plan, bits, operand, dx, count, own, x));
        }
    }
}

FR_SETUP fr_line *fr_median(fr_plan *plan, const fr_op *op, fr_line *line)
{
    const fr_grid grid = {3, 3, 1, 1, NULL};
    fr_stage *stage = fr_new_window_stage(plan, fr_run_median, op->kernel[0], 3, line, grid, FR_REPLICATE);
    int32_t bits = line->spec.bits;
    stage->call.k = plan->job->k + op->k, stage->cost = 40;
    stage->port[1].line = fr_constant_line(plan, bits, fr_lowest(bits));
    stage->port[2].line = fr_constant_line(plan, bits, fr_highest(bits));
    return fr_yield(plan, stage, bits);
}
