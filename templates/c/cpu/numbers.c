/* Arithmetic on scalars, for the driver and for the numbers that kernels are given. */

static inline int64_t fr_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t fr_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t fr_abs(int64_t a) { return a < 0 ? -a : a; }
static inline int64_t fr_round(int64_t bytes) { return (bytes + FR_GRAIN - 1) & -FR_GRAIN; }
static inline int64_t fr_round_width(int64_t pixels) { return (pixels + FR_ROW_PIXELS - 1) & -FR_ROW_PIXELS; }

static inline int64_t fr_clamp(int64_t value, int64_t low, int64_t high)
{
    return fr_min(fr_max(value, low), high);
}

/* The bits of the float nearest to (1 + 2^-22) / divisor: multiplying by it divides any integer below
 * 2^20. It is made of integers, since the program's floating-point environment is in force here. */
static inline FREIA_SPARE int32_t fr_reciprocal(int64_t divisor)
{
    const int64_t magnitude = fr_clamp(fr_abs(divisor), 1, INT32_MAX);
    int64_t scaled = ((int64_t)1 << 23) + 2, exponent = 127;
    for (; scaled < magnitude << 23; exponent--)
        scaled *= 2;
    /* The significand's leading 1 adds to the exponent. */
    return (int32_t)(((exponent - 1) << 23) + (scaled + magnitude / 2) / magnitude
        + (divisor < 0 ? INT32_MIN : 0));
}

/* The high half of (pixel + 1) times this divides any byte; it is 0 for a divisor below 1. */
static inline FREIA_SPARE int32_t fr_byte_reciprocal(int64_t divisor)
{
    return divisor > 0 ? (int32_t)(65535 / divisor) : 0;
}

/* Granlund and Montgomery's division of any 16 bits: the bits of the divisor less one, and the factor.
 * A divisor that is not positive is taken as one that gives 0. */
static inline FREIA_SPARE int32_t fr_divisor_bits(int64_t divisor)
{
    int32_t bits = 0;
    while (bits < 16 && (divisor < 1 || divisor > 1 << bits))
        bits++;
    return bits;
}

static inline FREIA_SPARE int32_t fr_divisor_factor(int64_t divisor)
{
    divisor = divisor < 1 ? 65536 : fr_min(divisor, 65536);
    return (int32_t)(65536 * ((1 << fr_divisor_bits(divisor)) - divisor) / divisor + 1);
}
