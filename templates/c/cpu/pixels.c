/* Pixels of any depth, one at a time. */

#define FR_TIMES_4(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__

static inline bool fr_counts(const fr_call *call, ptrdiff_t y) { return y >= call->top && y < call->bottom; }

/* The last place in row y from which all `step` pixels count in reductions. */
static inline FREIA_SPARE ptrdiff_t fr_last_counted(const fr_call *call, ptrdiff_t y, ptrdiff_t step)
{
    return fr_counts(call, y) ? (call->width & -step) - step : -1;
}

/* A mask of those that count among the `step` pixels from x, which have `size` bytes each. */
static inline FREIA_SPARE const char *fr_counted(const fr_call *call, ptrdiff_t y, ptrdiff_t x, ptrdiff_t step, ptrdiff_t size)
{
    static const uint8_t ramp[768] = {[256] = FR_TIMES_4(FR_TIMES_4(FR_TIMES_4(FR_TIMES_4(255))))};
    const ptrdiff_t repeated = -x & (step - 1), start = repeated ? 256 - size * repeated : 512 - size * fr_clamp(call->width - x, 0, step);
    return (const char *)ramp + (fr_counts(call, y) ? start : 0);
}

/* How many places in row y have `step` pixels that are further than this from the border. */
static inline FREIA_SPARE size_t fr_inner(const fr_call *call, ptrdiff_t y, ptrdiff_t columns, ptrdiff_t rows, ptrdiff_t step)
{
    return y < rows || y >= call->height - rows ? 0 : (size_t)fr_max(call->width - 2 * columns - step + 1, 0);
}

static inline int32_t fr_lowest(int32_t bits) { return bits == 8 ? 0 : bits == 16 ? INT16_MIN : INT32_MIN; }
static inline int32_t fr_highest(int32_t bits) { return bits == 8 ? UINT8_MAX : bits == 16 ? INT16_MAX : INT32_MAX; }

static inline int32_t fr_get(const char *row, int32_t bits, ptrdiff_t x)
{
    int16_t half;
    int32_t whole;
    if (bits == 8)
        return (uint8_t)row[x];
    if (bits == 16)
        return memcpy(&half, row + 2 * x, 2), half;
    return memcpy(&whole, row + 4 * x, 4), whole;
}

static inline FREIA_SPARE void fr_put(char *row, int32_t bits, ptrdiff_t x, int32_t pixel)
{
    int16_t half = (int16_t)pixel;
    if (bits == 8)
        row[x] = (char)pixel;
    else if (bits == 16)
        memcpy(row + 2 * x, &half, 2);
    else
        memcpy(row + 4 * x, &pixel, 4);
}

/* Eight bytes of pixels that all have this value. */
static inline uint64_t fr_pattern(int32_t bits, int32_t value)
{
    if (bits <= 8)
        return (uint8_t)value * UINT64_C(0x0101010101010101);
    if (bits == 16)
        return (uint16_t)value * UINT64_C(0x0001000100010001);
    return (uint32_t)value * UINT64_C(0x0000000100000001);
}

/* Sets pixels [from, to). Rows of bits are set in whole bytes. */
FR_SETUP void fr_set(char *row, int32_t bits, ptrdiff_t from, ptrdiff_t to, int32_t value)
{
    uint64_t pattern = fr_pattern(bits, value);
    char *at = row + from * bits / 8, *end = row + to * bits / 8;
    int byte;
    for (; end - at >= 8; at += 8)
        memcpy(at, &pattern, 8);
    for (byte = 0; at < end; byte++)
        *at++ = ((const char *)&pattern)[byte];
}

/* The place that stands for `at` in a row or column of this length. */
static inline ptrdiff_t fr_locate(int64_t pad, ptrdiff_t at, ptrdiff_t length)
{
    const ptrdiff_t skipped = pad == FR_REFLECT_101;
    while (pad >= FR_REFLECT && length > 1 && (at < 0 || at >= length))
        at = at < 0 ? skipped - 1 - at : 2 * length - 1 - skipped - at;
    return (ptrdiff_t)fr_clamp(at, 0, length - 1);
}
