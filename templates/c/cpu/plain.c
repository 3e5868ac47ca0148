/* Lane operations in plain C. A lane is one pixel, in a loop that the C compiler can vectorise. Masks of bits
 * are held in words, with operations that start with `w`. */

enum { FR_PLAIN_LANES = 32 };

/* No iteration reads what another one writes. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#pragma clang diagnostic ignored "-Wpass-failed"
#define fr_plain_target
#if defined(FREIA_RT_NO_VECTORS)
#define P_INDEPENDENT _Pragma("clang loop unroll(disable)")
#else
#define P_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#endif
#elif defined(__GNUC__) && defined(FREIA_RT_NO_VECTORS)
#define fr_plain_target __attribute__((__optimize__("fp-contract=off")))
#define P_INDEPENDENT
#elif defined(__GNUC__)
#define fr_plain_target __attribute__((__optimize__("O3", "fp-contract=off")))
#define P_INDEPENDENT _Pragma("GCC ivdep")
#else
#define fr_plain_target
#define P_INDEPENDENT
#endif
#define P_EACH(lane) P_INDEPENDENT for (ptrdiff_t lane = 0; lane < FR_PLAIN_LANES; lane++)

typedef uint8_t p_u8;
typedef int16_t p_i16;
typedef int32_t p_i32;
typedef int64_t p_wide;
typedef uint64_t w_vector;

#if defined(FREIA_RT_NO_VECTORS) || defined(FREIA_RT_BARE)
/* Floats would gain nothing here, and may have no unit. The factor is one of fr_reciprocal's. */
static inline FREIA_SPARE fr_plain_target int32_t p_scale(int32_t a, int32_t bits)
{
    const uint32_t magnitude = a < 0 ? 0 - (uint32_t)a : (uint32_t)a, significand = (uint32_t)bits << 8 | 0x80000000u;
    const uint32_t quotient = (uint32_t)((uint64_t)(magnitude << 1) * significand >> 32) >> ((127 - (bits >> 23)) & 31);
    return (int32_t)((a ^ bits) < 0 ? 0 - quotient : quotient);
}

/* Beyond the end of a row, lanes hold anything. */
static inline FREIA_SPARE fr_plain_target int32_t p_div_large(int32_t a, int32_t b)
{
    return b == 0 || b == -1 ? (int32_t)(0 - (uint32_t)a) : a / b;
}
#define p_div_small p_div_large
#else
static inline FREIA_SPARE fr_plain_target int32_t p_scale(int32_t a, int32_t bits)
{
    float factor;
    memcpy(&factor, &bits, sizeof factor);
    return (int32_t)((float)a * factor);
}

/* A division of integers is not vectorised, and could trap on what lanes hold beyond the end of a row. */
#define p_div_small(a, b) (int32_t)((float)(a) / (float)((b) | !(b)))
#define p_div_large(a, b) (int32_t)((double)(a) / (double)((b) | !(b)))
#endif

/* The first byte is the lowest. */
static inline FREIA_SPARE fr_plain_target uint64_t w_in_order(uint64_t word)
{
    const uint16_t one = 1;
    uint64_t reversed = 0;
    int at;
    if (*(const uint8_t *)&one)
        return word;
    for (at = 0; at < 8; at++, word >>= 8)
        reversed = reversed << 8 | (word & 255);
    return reversed;
}

static inline FREIA_SPARE fr_plain_target uint64_t w_load(const void *from)
{
    uint64_t word;
    return memcpy(&word, from, sizeof word), w_in_order(word);
}

static inline FREIA_SPARE fr_plain_target void w_store(void *to, uint64_t word)
{
    word = w_in_order(word);
    memcpy(to, &word, sizeof word);
}

#define W_ONES UINT64_C(0x0101010101010101)
#define W_BIT_OF_BYTE UINT64_C(0x8040201008040201)
#define w_splat_u8(k) ((uint8_t)(k) * W_ONES)
#define w_and p_and
#define w_or p_or
#define w_xor p_xor
#define w_andnot p_andnot
#define w_shr_words(a, count) ((a) >> (count))
#define w_shl_words(a, count) ((a) << (count))
#define w_join_words(low, high, start) ((uint32_t)((low) >> (start)) | (high) >> (start) << 32)
#define w_load_bits(p, shift) (w_load(p) >> (shift) | w_load((p) + 1) << (8 - (shift)))

/* A multiplication adds up the eight bytes, each of which has kept a bit of its own. */
static inline FREIA_SPARE fr_plain_target void p_pack(char *row, ptrdiff_t x, const uint8_t *mask)
{
    int at;
    for (at = 0; at < FR_PLAIN_LANES / 8; at++)
        row[(x >> 3) + at] = (char)((w_load(mask + 8 * at) & W_BIT_OF_BYTE) * W_ONES >> 56);
}

static inline FREIA_SPARE fr_plain_target void p_unpack(uint8_t *mask, const char *row, ptrdiff_t x)
{
    int at;
    for (at = 0; at < FR_PLAIN_LANES / 8; at++) {
        const uint64_t own = w_splat_u8(row[(x >> 3) + at]) & W_BIT_OF_BYTE;
        w_store(mask + 8 * at, ((own + 127 * W_ONES) >> 7 & W_ONES) * 255);
    }
}

#define p_load_u8(p) (*(const uint8_t *)(p))
#define p_load_i16(p) (*(const int16_t *)(const void *)(p))
#define p_load_i32(p) (*(const int32_t *)(const void *)(p))
#define p_store_u8(p, a) (*(uint8_t *)(p) = (uint8_t)(a))
#define p_store_i16(p, a) (*(int16_t *)(void *)(p) = (int16_t)(a))
#define p_store_i32(p, a) (*(int32_t *)(void *)(p) = (a))

#define p_splat_u8(k) (uint8_t)(k)
#define p_splat_i16(k) (int16_t)(k)
#define p_splat_i32(k) (k)
#define p_and(a, b) ((a) & (b))
#define p_or(a, b) ((a) | (b))
#define p_xor(a, b) ((a) ^ (b))
#define p_andnot(a, b) (~(a) & (b))
#define p_select(mask, a, b) (((mask) & (a)) | (~(mask) & (b)))
#define p_blend p_select
#define p_add_u8(a, b) (uint8_t)((a) + (b))
#define p_add_i16(a, b) (int16_t)((a) + (b))
#define p_add_i32(a, b) (int32_t)((uint32_t)(a) + (uint32_t)(b))
#define p_sub_u8(a, b) (uint8_t)((a) - (b))
#define p_sub_i16(a, b) (int16_t)((a) - (b))
#define p_sub_i32(a, b) (int32_t)((uint32_t)(a) - (uint32_t)(b))
#define p_mul_i16(a, b) (int16_t)((a) * (b))
#define p_mul_i32(a, b) (int32_t)((uint32_t)(a) * (uint32_t)(b))
#define p_addsat_u8(a, b) (uint8_t)((a) + p_min_u8(b, (p_u8){(uint8_t)~(a)}))
#define p_addsat_i16(a, b) p_narrow_i32((a) + (b))
#define p_subsat_u8(a, b) (uint8_t)(p_max_u8(a, b) - (b))
#define p_subsat_i16(a, b) p_narrow_i32((a) - (b))
#define p_absdiff_u8(a, b) (uint8_t)(p_max_u8(a, b) - p_min_u8(a, b))
#define p_abs_i16(a) p_max_u8(a, (int16_t)-(a))
#define p_average_u8(a, b) (((a) + (b) + 1) >> 1)
#define p_min_u8(a, b) ((a) < (b) ? (a) : (b))
#define p_max_u8(a, b) ((a) > (b) ? (a) : (b))
#define p_min_i16 p_min_u8
#define p_max_i16 p_max_u8
#define p_min_i32 p_min_u8
#define p_max_i32 p_max_u8
#define p_eq_u8(a, b) ((a) ^ (b) ? 0 : -1)
#define p_eq_i16 p_eq_u8
#define p_eq_i32 p_eq_u8
#define p_ge_u8(a, b) p_eq_u8(p_max_u8(a, b), a)
#define p_gt_i16(a, b) ((a) > (b) ? -1 : 0)
#define p_gt_i32 p_gt_i16
#define p_log2_u8(a) (((a) > 1) + ((a) > 3) + ((a) > 7) + ((a) > 15) + ((a) > 31) + ((a) > 63) + ((a) > 127))
#define p_mulhi_i16(a, b) ((a) * (b) >> 16)
#define p_mulhi_u16(a, b) (int16_t)((uint32_t)(uint16_t)(a) * (uint16_t)(b) >> 16)
#define p_rounding_mulhi_i16(a, b) ((((a) * (b) >> 14) + 1) >> 1)
#define p_shr_i16(a, count) ((a) >> (count))
#define p_shr_i32 p_shr_i16
#define p_shr_u16(a, count) ((uint16_t)(a) >> (count))
#define p_rounding_shr_i16(a, count) (((a) >> ((count) - 1)) - ((a) >> (count)))
#define p_shr_by(a, count) (int16_t)p_shr_u16(a, count)
#define p_widen_u8(a) (a)
#define p_widen_i16(a) (a)
#define p_widen_u16(a) (uint16_t)(a)
#define p_dot_u8(a, b, first, second) ((a) * (first) + (b) * (second))
#define p_dot_i16 p_dot_u8
#define p_widen_mask(a) (int8_t)(a)
#define p_narrow_i16(a) p_min_u8((int16_t)p_max_u8(a, 0), UINT8_MAX)
#define p_narrow_i32(a) p_min_u8(p_max_u8(a, INT16_MIN), INT16_MAX)
#define p_narrow_mask(a) (uint8_t)(a)
#define p_sum_u8 p_add_i32
#define p_sum_i16 p_add_i32
#define p_sum_i32 p_add_i32
#define p_load_wide(p) (*(const int64_t *)(const void *)(p))
#define p_store_wide(p, a) (*(int64_t *)(void *)(p) = (a))
#define p_wide_sum_u8(total, a) (int64_t)((uint64_t)(total) + (uint64_t)(int64_t)(a))
#define p_wide_sum_i16 p_wide_sum_u8
#define p_wide_sum_i32 p_wide_sum_u8
