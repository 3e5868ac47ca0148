/* Reductions: from a vector of running totals to one number. */

enum { FR_VECTOR_BYTES = 64, FR_BINS = 256 };

static bool fr_seeks_least(fr_role role) { return role == FR_LEAST || role == FR_FIRST_LEAST; }
static bool fr_adds(fr_role role) { return role == FR_SUM || role == FR_HISTOGRAM; }

/* What the lanes of a total start from. */
static int32_t fr_neutral(fr_line_spec spec)
{
    if (fr_adds(spec.role) || spec.role == FR_VIOLATION)
        return 0;
    return fr_seeks_least(spec.role) ? fr_highest(spec.bits) : fr_lowest(spec.bits);
}

FR_SETUP fr_total fr_combine(fr_role role, fr_total a, fr_total b)
{
    if (fr_adds(role))
        a.value = (int64_t)((uint64_t)a.value + (uint64_t)b.value);
    else if (a.value == b.value ? b.place < a.place : (b.value < a.value) == fr_seeks_least(role))
        return b;
    return a;
}

FR_SETUP fr_total fr_reduce(fr_line_spec spec, const char *lanes)
{
    fr_total total = {0, 0}, own = {0, 0};
    ptrdiff_t lane;
    total.value = fr_neutral(spec);
    for (lane = 0; lane < FR_VECTOR_BYTES * 8 / spec.bits; lane++) {
        if (spec.bits == 64)
            memcpy(&own.value, lanes + 8 * lane, 8);
        else
            own.value = fr_get(lanes, spec.bits, lane);
        if (fr_adds(spec.role))
            total.value = (int64_t)((uint64_t)total.value + (uint64_t)own.value);
        else if ((own.value < total.value) == fr_seeks_least(spec.role))
            total = own;
    }
    return total;
}

/* Searches a row only when it holds a better pixel than all before. */
static void fr_run_locate(fr_plan *plan, fr_stage *stage)
{
    const fr_line_spec spec = stage->port[1].line->spec;
    fr_call call = stage->call;
    char before[FR_VECTOR_BYTES], *operand[2];
    ptrdiff_t i, x;
    for (i = 0; i < call.rows; i++, call.y++) {
        operand[0] = FR_ROW(stage->rows[0], i), operand[1] = FR_ROW(stage->rows[1], 0);
        memcpy(before, operand[1], sizeof before);
        fr_apply(stage->kernel, operand, &call);
        if (call.y > plan->top && !memcmp(before, operand[1], sizeof before))
            continue;
        stage->best = fr_reduce(spec, operand[1]);
        fr_set(operand[1], spec.bits, 0, FR_VECTOR_BYTES * 8 / spec.bits, (int32_t)stage->best.value);
        for (x = 0; fr_get(operand[0], spec.bits, x) != stage->best.value; x++)
            continue;
        stage->best.place = (uint64_t)call.y << 32 | (uint64_t)x;
    }
}

/* Adds what a band reduced to the totals of its pass, or starts them with it. */
FR_SETUP void fr_collect(const fr_plan *plan, fr_total *totals, bool start)
{
    const fr_line *line;
    int32_t i;
    for (line = plan->lines; line; line = line->next) {
        const fr_line_spec spec = line->spec;
        if (spec.role == FR_HISTOGRAM) {
            for (i = 0; i < FR_BINS; i++)
                totals[spec.a + i].value = (uint32_t)fr_get(line->begin, 32, i) + (start ? 0 : totals[spec.a + i].value);
        } else if (spec.role >= FR_SUM && spec.role != FR_VIOLATION) {
            const bool is_located = spec.role == FR_FIRST_LEAST || spec.role == FR_FIRST_GREATEST;
            const fr_total own = is_located ? line->writer->best : fr_reduce(spec, line->begin);
            totals[spec.a] = start ? own : fr_combine(spec.role, totals[spec.a], own);
        }
    }
}

FR_SETUP void fr_read_histogram(int32_t *table, const fr_total *total)
{
    int32_t i;
    for (i = 0; i < FR_BINS; i++)
        table[i] = (int32_t)total[i].value;
}

/* The bits of the float that was ordered by this integer. */
static inline FREIA_SPARE int64_t fr_float_of_key(int64_t key)
{
    return key < 0 ? key ^ INT32_MAX : key;
}
