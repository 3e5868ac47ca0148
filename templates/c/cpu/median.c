/* The median of any 3x3 element. */

#define FR_USES_MEDIAN

/* Where the present neighbours of pixel x are. `row` holds rows y - 1 to y + 1. */
static int32_t fr_neighbours(const fr_plan *plan, const fr_stage *stage, char **row, ptrdiff_t y,
    int32_t columns, char **found)
{
    int32_t rows = 0070 | (y > 0 ? 0007 : 0) | (y + 1 < plan->job->height ? 0700 : 0);
    int32_t present = *stage->k & rows & columns, count = 0, entry;
    for (entry = 0; entry < 9; entry++)
        if (present >> entry & 1)
            found[count++] = row[entry / 3] + (entry % 3 - 1) * (stage->port->line->spec.bits / 8);
    if (!count)
        found[count++] = row[1];
    return count;
}

static void fr_median_at_side(const fr_plan *plan, const fr_stage *stage, char **row, ptrdiff_t y,
    ptrdiff_t x)
{
    int32_t columns = 0222 | (x > 0 ? 0111 : 0) | (x + 1 < plan->width ? 0444 : 0);
    int32_t bits = stage->port->line->spec.bits, sorted[9] = {0}, i, j;
    char *found[9];
    int32_t count = fr_neighbours(plan, stage, row, y, columns, found);
    for (i = 0; i < count; i++) {
        int32_t pixel = fr_get(found[i], bits, x);
        for (j = i; j && sorted[j - 1] > pixel; j--)
            sorted[j] = sorted[j - 1];
        sorted[j] = pixel;
    }
    fr_set(row[5], bits, x, x + 1, sorted[count / 2]);
}

/* One network for nine serves fewer, with the lowest and highest pixel in the empty places. */
static void fr_run_median(fr_plan *plan, fr_stage *stage, char **row, ptrdiff_t y)
{
    char *operand[10];
    int32_t count = fr_neighbours(plan, stage, row, y, 0777, operand), i;
    for (i = count; i < 9; i++)
        operand[i] = i - count < 4 - count / 2 ? row[3] : row[4];
    operand[9] = row[5];
    stage->kernel(operand, NULL, plan->width, 0);
    fr_median_at_side(plan, stage, row, y, 0);
    fr_median_at_side(plan, stage, row, y, plan->width - 1);
}

FR_SETUP fr_line *fr_median(fr_plan *plan, const fr_op *op, fr_line *line)
{
    fr_stage *stage = fr_new_stage(plan, fr_run_median, 5, 1);
    int32_t bits = line->spec.bits, dy;
    stage->kernel = plan->job->isa.kernel[op->kernel[0]];
    stage->k = plan->job->k + op->k;
    for (dy = -1; dy <= 1; dy++)
        fr_read(plan, &stage->port[dy + 1], line, dy, 1, FR_EDGE);
    stage->port[3].line = fr_constant_line(plan, bits, fr_lowest(bits));
    stage->port[4].line = fr_constant_line(plan, bits, fr_highest(bits));
    return fr_yield(plan, stage, bits);
}
