/* Weighted sums of bytes or halves by a grid that is long, or known only at run time: dot products
 * of pairs of taps. After the grid's scalars come a bias, which is added to each tap, and an offset
 * for the sum. Bytes give the low half of the sum. Halves give all of it, or its high half,
 * which may be saturated to a byte. */

#define FR_USES_DOTS

/* Larger weights on bytes would take too many pairs. */
enum { FR_MOST_BYTE_WEIGHT = 256 };

/* For bytes, a term is two taps and their weights. For halves it is one place, at which two
 * neighbours are loaded, and their weights for an even and for an odd pixel. */
typedef struct {
    int32_t *k; /* the number of terms, the offset, and then the weights */
    struct {
        int32_t row, bytes;
    } *place;
    char **operand; /* the row of sums, and then one for each place */
    int32_t places;
} fr_terms;

static void fr_run_dots(fr_plan *plan, fr_stage *stage)
{
    const fr_terms *terms = stage->program;
    char *const *row = stage->rows->row;
    fr_call call = stage->call;
    ptrdiff_t at;
    int32_t i;
    (void)plan;
    call.k = terms->k;
    for (at = 0; at < call.rows; at++, row++, call.ahead += (uintptr_t)call.pitch) {
        terms->operand[0] = FR_ROW(stage->rows[1], at);
        for (i = 0; i < terms->places; i++)
            terms->operand[1 + i] = row[terms->place[i].row] + terms->place[i].bytes;
        fr_apply(stage->kernel, terms->operand, &call);
    }
}

/* For weights that the kernel cannot take. */
static void fr_run_dots_by_pixel(fr_plan *plan, fr_stage *stage)
{
    const fr_grid grid = fr_grid_of(plan->job, stage->call.k);
    const int32_t from = stage->port[0].line->spec.bits, to = stage->port[1].line->spec.bits;
    char *const *row = stage->rows->row;
    ptrdiff_t at, x, i, j;
    for (at = 0; at < stage->call.rows; at++, row++)
        for (x = 0; x < plan->width; x++) {
            uint32_t sum = (uint32_t)((const fr_terms *)stage->program)->k[1];
            for (j = 0; j < grid.height; j++)
                for (i = 0; i < grid.width; i++)
                    sum += (uint32_t)fr_get(grid.weights, 32, j * grid.width + i)
                        * (uint32_t)fr_get(row[j], from, x + i - grid.x);
            fr_put(FR_ROW(stage->rows[1], at), to, x, to > from ? (int32_t)sum : (int32_t)fr_clamp((int16_t)(sum >> 16), fr_lowest(to), fr_highest(to)));
        }
}

/* Cuts weights into pieces, so that the two of a term come to at most 128 and cannot saturate. */
FR_SETUP void fr_pair_bytes(fr_terms *terms, fr_grid grid)
{
    int32_t room = 0, at, weight, piece;
    for (at = 0; at < grid.width * grid.height; at++)
        for (weight = fr_get(grid.weights, 32, at); weight; weight -= piece) {
            const int32_t second = terms->places & 1;
            room = second ? room : 127;
            piece = (int32_t)fr_clamp(weight, -room, room);
            room = 128 - (int32_t)fr_abs(piece);
            terms->k[2 + terms->places / 2] |= (int32_t)((uint8_t)piece * UINT32_C(0x00010001) << 8 * second);
            terms->place[terms->places].row = at / grid.width;
            terms->place[terms->places++].bytes = at % grid.width - grid.x;
        }
    if (terms->places & 1)
        terms->place[terms->places++] = terms->place[0];
    terms->k[0] = terms->places / 2;
}

FR_SETUP void fr_pair_halves(fr_terms *terms, fr_grid grid)
{
    int32_t i, j, at;
    for (j = 0; j < grid.height; j++)
        for (i = 0; i <= grid.width; i += 2) {
            uint32_t weight[3] = {0};
            for (at = i ? i - 1 : 0; at <= i + 1 && at < grid.width; at++)
                weight[at - i + 1] = (uint16_t)fr_get(grid.weights, 32, j * grid.width + at);
            if (weight[0] | weight[1] | weight[2]) {
                terms->k[2 + 2 * terms->places] = (int32_t)(weight[1] | weight[2] << 16);
                terms->k[3 + 2 * terms->places] = (int32_t)(weight[0] | weight[1] << 16);
                terms->place[terms->places].row = j;
                terms->place[terms->places++].bytes = 2 * (i - grid.x);
            }
        }
    terms->k[0] = terms->places;
}

FR_SETUP fr_line *fr_dots(fr_plan *plan, int32_t kernel, fr_line *line, const int32_t *k, int64_t pad, int32_t bits)
{
    const fr_grid grid = fr_grid_of(plan->job, k);
    fr_stage *stage = fr_new_window_stage(plan, fr_run_dots, kernel, 1, line, grid, pad);
    fr_terms *terms = stage->program = fr_take(plan, FR_SIZE(fr_terms));
    /* A piece may be as small as 1, but the next then takes up to 127. */
    const size_t most = (size_t)(5 * grid.width * grid.height + 1);
    uint32_t offset = (uint32_t)k[6];
    int32_t at;
    terms->k = fr_take(plan, (most + 2) * sizeof *terms->k);
    terms->place = fr_take(plan, most * sizeof *terms->place);
    terms->operand = fr_take(plan, (most + 1) * FR_SIZE(fr_pointer));
    for (at = 0; at < grid.width * grid.height; at++) {
        const int32_t weight = fr_get(grid.weights, 32, at);
        offset += (uint32_t)weight * (uint32_t)k[5];
        if (fr_abs(weight) > (line->spec.bits == 8 ? FR_MOST_BYTE_WEIGHT : INT16_MAX))
            stage->run = fr_run_dots_by_pixel;
    }
    terms->k[1] = (int32_t)offset;
    if (stage->run == fr_run_dots)
        (line->spec.bits == 8 ? fr_pair_bytes : fr_pair_halves)(terms, grid);
    stage->call.k = k, stage->fetches = true;
    stage->cost = 8 + 5 * grid.width * grid.height;
    return fr_yield(plan, stage, bits);
}
