/* The least or greatest tap of a grid that is large, or known only at run time.
 *
 * The grid is cut into runs along its rows, which are folded by Horner's rule: the longest runs come
 * first, and what has been folded is widened until the next are as long. So a rectangle or an
 * ellipse costs its height, and not its area. */

#define FR_USES_RUNS

enum { FR_FOLD_TAPS = 4, FR_FOLDED = -1, FR_LONGEST_BITS = 25 };

/* From this height on, a rectangle is cheaper after a stage that folds neighbouring rows. */
enum { FR_TALL_RECTANGLE = 12 };

typedef struct {
    int32_t row, dx, length; /* the row is one of the grid's, or FR_FOLDED */
} fr_span;

/* One call of the kernel. The later ones read `rest` pixels beyond the end of its rows. */
typedef struct {
    fr_span tap[FR_FOLD_TAPS];
    int32_t taps, rest;
} fr_fold;

static void fr_run_folds(fr_plan *plan, fr_stage *stage)
{
    const int32_t bits = stage->port->line->spec.bits;
    const ptrdiff_t block = plan->job->block, pitch = stage->bytes / block;
    const fr_fold *fold = stage->program, *last = fold + stage->state;
    char *folded[FR_LONGEST_BLOCK];
    fr_rows port[FR_FOLD_TAPS + 1];
    int32_t tap;
    fr_call call = stage->call;
    ptrdiff_t i;
    for (i = 0; i < call.rows; i++)
        folded[i] = stage->memory + i * pitch;
    for (; fold <= last; fold++) {
        for (tap = 0; tap < FR_FOLD_TAPS; tap++) {
            const fr_span *at = &fold->tap[tap < fold->taps ? tap : 0];
            port[tap] = (fr_rows){at->row == FR_FOLDED ? folded : stage->rows->row + at->row, at->dx * bits >> 3};
        }
        port[FR_FOLD_TAPS] = fold == last ? stage->rows[1] : (fr_rows){folded, 0};
        call.end = plan->width + fold->rest;
        stage->kernel(port, &call);
    }
}

/* Starts a fold of what the one before has made. */
FR_SETUP fr_fold *fr_next_fold(fr_fold *fold)
{
    fold[1].tap[0].row = FR_FOLDED;
    fold[1].taps = 1, fold[1].rest = fold->rest;
    return fold + 1;
}

/* Folds each pixel with the `growth` after it. */
FR_SETUP fr_fold *fr_widen_fold(fr_fold *fold, int32_t growth)
{
    int32_t span, step;
    for (span = 1; growth; span += step, growth -= step) {
        fold = fold->taps > 1 ? fr_next_fold(fold) : fold;
        step = (int32_t)fr_min(growth, (FR_FOLD_TAPS - 1) * span);
        for (; (fold->taps - 1) * span < step; fold->taps++) {
            fold->tap[fold->taps] = fold->tap[0];
            fold->tap[fold->taps].dx += (int32_t)fr_min(fold->taps * span, step);
        }
        fold->rest -= step;
    }
    return fold;
}

/* The same for bits, in one kernel. Its scalars are the number of steps, and three for each: a row, a byte of that
 * and a shift. A step folds in the bits from there on, or with FR_FOLDED for its row, its own so shifted. Only 32
 * bits of each word are kept, which leaves room for runs of FR_LONGEST_BITS. */
FR_SETUP fr_line *fr_fold_bits(fr_plan *plan, const fr_op *op, fr_line *line, fr_grid grid,
    const fr_span *run, int32_t runs, int64_t pad)
{
    fr_stage *stage = fr_new_window_stage(plan, NULL, op->kernel[0], 1, line, grid, pad);
    int32_t *const k = fr_take(plan, (size_t)(3 * (grid.width * grid.height + FR_LONGEST_BITS) + 1) * sizeof *k);
    int32_t *step = k + 1, length, folded = 0, span, i, at;
    for (length = FR_LONGEST_BITS; length > 0; length--)
        for (i = 0; i < runs + (length == 1); i++) {
            if (i < runs && fr_min(run[i].length, FR_LONGEST_BITS) != length)
                continue;
            for (span = 1; folded > length; folded -= step[2], span *= 2, step += 3)
                step[0] = FR_FOLDED, step[2] = (int32_t)fr_min(span, folded - length);
            for (at = 0; i < runs && at < run[i].length; at += length, step += 3) {
                const int32_t dx = run[i].dx + (int32_t)fr_min(at, run[i].length - length);
                step[0] = run[i].row, step[1] = dx >> 3, step[2] = dx & 7;
            }
            folded = length;
        }
    k[0] = (int32_t)(step - k) / 3;
    stage->call.k = k, stage->group = FR_GROUP, stage->cost = k[0];
    return fr_yield(plan, stage, 1);
}

/* The extreme of some runs, which lie within the grid. */
FR_SETUP fr_line *fr_fold_pixels(fr_plan *plan, const fr_op *op, fr_line *line, fr_grid grid,
    const fr_span *run, int32_t runs, int64_t pad)
{
    fr_stage *stage = fr_new_window_stage(plan, fr_run_folds, op->kernel[0], 1, line, grid, pad);
    fr_fold *fold = stage->program = fr_take(plan, (size_t)(runs + 2 * grid.width) * sizeof *fold);
    int32_t length, i;
    for (length = grid.width; length > 0; length--)
        for (i = 0; i < runs; i++)
            if (run[i].length == length) {
                fold = fr_widen_fold(fold, fold->taps ? fold->rest - (length - 1) : 0);
                fold = fold->taps == FR_FOLD_TAPS ? fr_next_fold(fold) : fold;
                fold->tap[fold->taps++] = run[i], fold->rest = length - 1;
            }
    stage->state = fr_widen_fold(fold, fold->rest) - (fr_fold *)stage->program;
    stage->cost = (int32_t)(stage->state + 1) * 12;
    stage->bytes = plan->job->block * (fr_round((plan->width + grid.width) * line->spec.bits / 8) + 128);
    return fr_yield(plan, stage, line->spec.bits);
}

#define fr_fold_runs(plan, op, line, ...) (line->spec.bits == 1 ? fr_fold_bits : fr_fold_pixels)(plan, op, line, __VA_ARGS__)

/* Every partial column holds its own pixel, so the one at the edge stands for those beyond it. */
FR_SETUP fr_line *fr_tall_rectangle(fr_plan *plan, const fr_op *op, fr_line *line, fr_grid grid, fr_span *run)
{
    const fr_grid column = {1, FR_FOLD_TAPS, 0, (int32_t)fr_min(grid.y, FR_FOLD_TAPS - 1), NULL};
    int32_t i;
    for (i = 0; i < FR_FOLD_TAPS; i++)
        run[i] = (fr_span){i, 0, 1};
    line = fr_fold_runs(plan, op, line, column, run, i, FR_REPLICATE);
    grid.height -= FR_FOLD_TAPS - 1, grid.y -= column.y;
    for (i = 0; (i - 1) * FR_FOLD_TAPS < grid.height - 1; i++)
        run[i] = (fr_span){(int32_t)fr_min(i * FR_FOLD_TAPS, grid.height - 1), -grid.x, grid.width};
    return fr_fold_runs(plan, op, line, grid, run, i, FR_REPLICATE);
}

FR_SETUP fr_line *fr_grid_extreme(fr_plan *plan, const fr_op *op, const fr_use *use)
{
    const fr_grid grid = fr_grid_of(plan->job, plan->job->k + op->k);
    fr_line *line = plan->named[use->line];
    const int32_t bits = (int32_t)fr_max(line->spec.bits, 8);
    const int32_t identity = op->action == FR_GRID_MIN ? fr_highest(bits) : fr_lowest(bits);
    fr_span *run = fr_take(plan, (size_t)((grid.width + 1) / 2 * grid.height) * sizeof *run);
    const char *weight = grid.weights;
    int32_t runs = 0, taps = 0, i, j;
    for (j = 0; j < grid.height; j++)
        for (i = 0; i < grid.width; i++, weight++)
            if (*weight) {
                if (!i || !weight[-1])
                    run[runs++] = (fr_span){j, i - grid.x, 0};
                run[runs - 1].length++, taps++;
            }
    if (!runs)
        return fr_constant_line(plan, line->spec.bits, identity);
    if (taps == grid.width * grid.height && grid.height >= FR_TALL_RECTANGLE
        && (use->pad == identity || use->pad == FR_REPLICATE))
        return fr_tall_rectangle(plan, op, line, grid, run);
    return fr_fold_runs(plan, op, line, grid, run, runs, use->pad);
}
