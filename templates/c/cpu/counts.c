/* The histograms of sliding_median.c. Their 16 bins suit the narrowest vectors, so there is one version. */

#if defined(FR_PLAIN)
typedef struct {
    int16_t bin[16];
} fr_window_bins;

static inline fr_plain_target void fr_add_bins(fr_bins *to, const uint8_t *more)
{
    P_INDEPENDENT for (int at = 0; at < 16; at++)
        to->bin[at] += more[at];
}

static inline fr_plain_target void fr_slide_bins(fr_window_bins *sum, const fr_bins *entering, const fr_bins *leaving)
{
    P_INDEPENDENT for (int at = 0; at < 16; at++)
        sum->bin[at] += entering->bin[at] - leaving->bin[at];
}

static inline fr_plain_target int fr_bins_up_to(const fr_window_bins *sum, int16_t most)
{
    int16_t count = 0;
    for (int at = 0; at < 16; at++)
        count += sum->bin[at] <= most;
    return count;
}
#define FR_ISA(name) fr_plain_##name

#else
#if defined(FR_X86)
#define FR_ISA(name) fr_sse2_##name
#define v_widen_signed(a, half) v_shr_i16(V_ZIP_##half(8, a, a), 8)
#define V_LEADING_ZEROS(mask) __builtin_ctz((unsigned)_mm_movemask_epi8(mask))
#else
#define FR_ISA(name) fr_neon_##name
#define v_widen_signed v_widen_mask
#define V_LEADING_ZEROS(mask) (16 + vaddvq_s8(V_AS(s8, mask)))
#endif
typedef struct {
    v_vector half[2];
} fr_window_bins;

static inline void fr_add_bins(fr_bins *to, const uint8_t *more)
{
    v_store(to, v_add_u8(v_load(to), v_load(more)));
}

/* A column has at most 127 rows, so the difference is a signed byte. */
static inline void fr_slide_bins(fr_window_bins *sum, const fr_bins *entering, const fr_bins *leaving)
{
    const v_vector change = v_sub_u8(v_load(entering), v_load(leaving));
    sum->half[0] = v_add_i16(sum->half[0], v_widen_signed(change, 0));
    sum->half[1] = v_add_i16(sum->half[1], v_widen_signed(change, 1));
}

static inline int fr_bins_up_to(const fr_window_bins *sum, int16_t most)
{
    const v_vector bound = v_splat_i16(most);
    return V_LEADING_ZEROS(v_narrow_mask(v_gt_i16(sum->half[0], bound), v_gt_i16(sum->half[1], bound)));
}
#endif

static FR_ISA(target) void fr_count_row(fr_bins *coarse, fr_bins *fine, const uint8_t *row, ptrdiff_t columns, bool leaves)
{
    static const uint8_t steps[2][32] = {{[16] = FR_TIMES_4(FR_TIMES_4(1))}, {[16] = FR_TIMES_4(FR_TIMES_4(255))}};
    const uint8_t *const step = steps[leaves] + 16;
    for (ptrdiff_t x = 0; x < columns; x++) {
        const ptrdiff_t high = row[x] >> 4, low = row[x] & 15;
        fr_add_bins(&coarse[x], step - high);
        fr_add_bins(&fine[high * columns + x], step - low);
    }
}

static FR_ISA(target) void fr_find_medians(uint8_t *median, const fr_bins *coarse, const fr_bins *fine, ptrdiff_t width, const int32_t *k)
{
    static const fr_bins none = {{0}};
    const ptrdiff_t side = k[0], columns = width + side - 1;
    const int16_t half = (int16_t)(side * k[1] / 2);
    fr_window_bins all, kept[16], own;
    ptrdiff_t x, i, start[16];
    int16_t below[17] = {0};
    memset(&all, 0, sizeof all);
    for (i = 0; i < 16; i++)
        start[i] = -side;
    for (i = 0; i < side - 1; i++)
        fr_slide_bins(&all, &coarse[i], &none);
    for (x = 0; x < width; x++) {
        const fr_bins *column;
        int high;
        fr_slide_bins(&all, &coarse[x + side - 1], x ? &coarse[x - 1] : &none);
        high = fr_bins_up_to(&all, half), column = fine + high * columns;
        memcpy(below + 1, &all, sizeof all);
        if (FR_RARELY(x - start[high] >= side)) {
            memset(&own, 0, sizeof own);
            for (i = x; i < x + side; i++)
                fr_slide_bins(&own, &column[i], &none);
        } else {
            for (own = kept[high], i = start[high]; i < x; i++)
                fr_slide_bins(&own, &column[i + side], &column[i]);
        }
        kept[high] = own, start[high] = x;
        median[x] = (uint8_t)(16 * high + fr_bins_up_to(&own, (int16_t)(half - below[high])));
    }
}
#undef FR_ISA
