/* Sums of a column or a row of any length, each made from the one before. Their scalars are the
 * length and the anchor. */

#define FR_USES_BOXES

/* The kernel takes a row to add, one to take away, and the sums so far. The stage reads the row above
 * the window too, and then a line of zeros. */
static void fr_run_box_column(fr_plan *plan, fr_stage *stage, char **row, ptrdiff_t y)
{
    const int32_t length = stage->call.k[0];
    char *const zeros = row[stage->port->rows];
    char *operand[4];
    int32_t i;
    (void)plan;
    for (; y < stage->call.end; y++, row++) {
        operand[1] = y == stage->first ? zeros : row[0];
        operand[2] = y == stage->first ? zeros : stage->program;
        operand[3] = stage->program = row[stage->port->rows + FR_BLOCK];
        for (i = y == stage->first ? 1 : length; i <= length; i++) {
            operand[0] = row[i];
            stage->kernel(operand, &stage->call);
            operand[2] = operand[3];
        }
    }
}

/* The sum of the window that is one pixel before the first. */
static inline int32_t fr_box_before(const char *row, int32_t bits, const int32_t *k)
{
    uint32_t sum = 0;
    int32_t i;
    for (i = 0; i < k[0]; i++)
        sum += (uint32_t)fr_get(row, bits, i - k[1] - 1);
    return (int32_t)sum;
}

FR_SETUP fr_line *fr_box(fr_plan *plan, const fr_op *op, const fr_use *use)
{
    const int32_t *k = plan->job->k + op->k;
    const bool is_column = op->action == FR_BOX_COLUMN;
    const fr_grid column = {1, k[0] + 1, 0, k[1] + 1, NULL}, row = {k[0] + 1, 1, k[1] + 1, 0, NULL};
    fr_stage *stage = fr_new_window_stage(plan, op, is_column ? fr_run_box_column : NULL, 1 + is_column,
        plan->named[use->line], is_column ? column : row, use->pad);
    fr_line *sums;
    if (is_column)
        stage->port[1].line = fr_constant_line(plan, 32, 0);
    sums = fr_yield(plan, stage, plan->job->pass->line[use[1].line].bits);
    sums->kept = is_column;
    return sums;
}
