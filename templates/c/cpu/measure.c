/* Measures: from a vector of running totals to one number. */

enum { FR_VECTOR_BYTES = 64, FR_PLACE_BITS = 46 };

static bool fr_seeks_least(fr_role role) { return role == FR_LEAST || role == FR_FIRST_LEAST; }

/* What the lanes of a total start from. */
static int32_t fr_neutral(fr_line_spec spec)
{
    if (spec.role == FR_SUM || spec.role == FR_DOUBT)
        return 0;
    return fr_seeks_least(spec.role) ? fr_highest(spec.bits) : fr_lowest(spec.bits);
}

static int64_t fr_combine(fr_role role, int64_t a, int64_t b)
{
    return role == FR_SUM ? a + b : role == FR_GREATEST ? fr_max(a, b) : fr_min(a, b);
}

FR_SETUP int64_t fr_reduce(fr_role role, int32_t bits, const char *lanes)
{
    int64_t total = fr_get(lanes, bits, 0);
    ptrdiff_t lane;
    for (lane = 1; lane < FR_VECTOR_BYTES * 8 / bits; lane++)
        total = fr_combine(role, total, fr_get(lanes, bits, lane));
    return total;
}

/* Searches a row only when it holds a better pixel than all before. The stage's state is least for
 * the best pixel, and then for the first place. */
static void fr_run_locate(fr_plan *plan, fr_stage *stage, char **row, ptrdiff_t y)
{
    fr_line_spec spec = stage->port[2].line->spec;
    bool least = fr_seeks_least(spec.role);
    int64_t best, rank;
    ptrdiff_t x = plan->left;
    char before[FR_VECTOR_BYTES];
    memcpy(before, row[2], sizeof before);
    stage->kernel(row, &stage->call);
    if (y > plan->top && !memcmp(before, row[2], sizeof before))
        return;
    best = fr_reduce(least ? FR_LEAST : FR_GREATEST, spec.bits, row[2]);
    fr_set(row[2], spec.bits, 0, FR_VECTOR_BYTES * 8 / spec.bits, (int32_t)best);
    rank = (32768 + (least ? best : -best)) << FR_PLACE_BITS;
    while (fr_get(row[0], spec.bits, x) != best)
        x++;
    stage->state = rank + (int64_t)y * plan->job->width + plan->x + x;
}

/* Adds what a tile measured to `total`, or starts `total` with it. */
FR_SETUP void fr_collect(const fr_plan *plan, int64_t *total, bool start)
{
    const fr_line *line;
    for (line = plan->lines; line; line = line->next) {
        fr_line_spec spec = line->spec;
        if (spec.role >= FR_SUM && spec.role != FR_DOUBT) {
            int64_t own = spec.role >= FR_FIRST_LEAST ? line->writer->state
                                                      : fr_reduce(spec.role, spec.bits, line->begin);
            total[spec.a] = start ? own : fr_combine(spec.role, total[spec.a], own);
        }
    }
}

/* The total of FR_FIRST_LEAST or FR_FIRST_GREATEST as y << 32 | x. */
FR_SETUP uint64_t fr_place(int64_t total, const freia_rt_image *extent)
{
    uint64_t index = (uint64_t)total & ((UINT64_C(1) << FR_PLACE_BITS) - 1);
    return index / extent->width << 32 | index % extent->width;
}
