/* Histograms of bytes. No instruction set counts in vectors, and each count waits for a store. */

#define FR_USES_HISTOGRAM

/* Neighbours are often equal. In histograms of their own, they do not wait for each other's counts. */
enum { FR_HISTOGRAMS = 8 };

static inline void fr_add_histograms(uint32_t *restrict total, const uint32_t *restrict count)
{
    int32_t i, j;
    for (j = 0; j < FR_HISTOGRAMS; j++)
        for (i = 0; i < FR_BINS; i++)
            total[i] += count[FR_BINS * j + i];
}

static void fr_run_histogram(fr_plan *plan, fr_stage *stage)
{
    uint32_t *const count = (uint32_t *)(void *)stage->memory;
    ptrdiff_t i;
    if (stage->call.y == stage->first)
        memset(count, 0, (size_t)stage->bytes);
    for (i = 0; i < stage->call.rows; i++) {
        const uint8_t *pixel = (const uint8_t *)FR_ROW(stage->rows[0], i), *const end = pixel + plan->width;
        for (; end - pixel >= FR_HISTOGRAMS; pixel += FR_HISTOGRAMS) {
#define FR_COUNT_PIXEL(at) count[FR_BINS * (at) + (size_t)pixel[at]]++
            FR_COUNT_PIXEL(0), FR_COUNT_PIXEL(1), FR_COUNT_PIXEL(2), FR_COUNT_PIXEL(3);
            FR_COUNT_PIXEL(4), FR_COUNT_PIXEL(5), FR_COUNT_PIXEL(6), FR_COUNT_PIXEL(7);
        }
        for (; pixel < end; pixel++)
            count[*pixel]++;
    }
    if (stage->call.y + stage->call.rows > stage->last)
        fr_add_histograms((uint32_t *)(void *)FR_ROW(stage->rows[1], 0), count);
}

/* It reads no further than the row's end, so a ragged image needs no copy. */
FR_SETUP void fr_histogram(fr_plan *plan, fr_line *line, fr_line *total)
{
    fr_stage *stage = fr_new_stage(plan, fr_run_histogram, 1, 1);
    stage->port[0].line = line, stage->port[1].line = total;
    stage->bytes = 4 * FR_BINS * FR_HISTOGRAMS, stage->cost = 96;
    fr_append(plan, stage);
}
