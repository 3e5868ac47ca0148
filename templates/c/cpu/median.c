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

/* The same for the square in a row with both its neighbours, where it is the fourth of six pixels. */
static inline int32_t fr_square_at_side(int32_t bits, char *const *row, ptrdiff_t x)
{
    int64_t low[2], middle[2], high[2];
    int32_t i;
    for (i = 0; i < 2; i++) {
        const int32_t a = fr_get(row[0], bits, x + i), b = fr_get(row[1], bits, x + i), c = fr_get(row[2], bits, x + i);
        low[i] = fr_min(fr_min(a, b), c), high[i] = fr_max(fr_max(a, b), c);
        middle[i] = (int64_t)a + b + c - low[i] - high[i];
    }
    return (int32_t)fr_min(fr_max(middle[0], middle[1]), fr_min(fr_max(low[0], high[1]), fr_max(low[1], high[0])));
}

/* One network for nine serves fewer, with the lowest and highest pixel in the empty places. The
 * ports are rows y - 1 to y + 1, those two constants, and the result. The square has a second kernel, which
 * leaves only the border to do. */
static void fr_run_median(fr_plan *plan, fr_stage *stage)
{
    const int32_t bits = stage->port->line->spec.bits;
    const fr_rows *port = stage->rows;
    const ptrdiff_t size = bits >> 3, width = plan->width;
    const fr_rows square[4] = {{port->row, -size}, {port->row, 0}, {port->row, size}, port[3]};
    ptrdiff_t at, y = stage->call.y;
    if (stage->second)
        stage->second(square, &stage->call);
    for (at = 0; at < stage->call.rows && y < plan->job->height; at++, y++) {
        int32_t present = *stage->call.k & (0070 | (y > 0 ? 0007 : 0) | (y + 1 < plan->job->height ? 0700 : 0));
        int32_t dx[9], count = 0, i, j;
        char *operand[10], *const own = FR_ROW(port[0], at + 1);
        operand[9] = FR_ROW(port[3], at);
        if (stage->second && present == 0777) {
            fr_put(operand[9], bits, 0, fr_square_at_side(bits, port->row + at, 0));
            fr_put(operand[9], bits, width - 1, fr_square_at_side(bits, port->row + at, width - 2));
            continue;
        }
        for (j = 0; j < 3; j++)
            for (i = -1; i <= 1; i++, present >>= 1)
                if (present & 1) {
                    dx[count] = i;
                    operand[count++] = FR_ROW(port[0], at + j) + i * size;
                }
        for (i = count; i < 9; i++)
            operand[i] = !count ? own : FR_ROW(port[i - count < 4 - count / 2 ? 1 : 2], 0);
        fr_apply(stage->kernel, operand, &stage->call);
        for (i = 0; i < 2; i++) {
            ptrdiff_t x = i * (width - 1);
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
    if ((*stage->call.k & 0777) == 0777 && plan->width > 1)
        stage->second = plan->job->isa.kernel[op->kernel[1]], stage->group = FR_GROUP, stage->cost = 30;
    stage->port[1].line = fr_constant_line(plan, bits, fr_lowest(bits));
    stage->port[2].line = fr_constant_line(plan, bits, fr_highest(bits));
    return fr_yield(plan, stage, bits);
}
