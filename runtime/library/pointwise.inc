/* Operations whose result depends only on the pixels at the same place.
 *
 * Constants have 32 bits, and arithmetic on them is exact. Each is first reduced to values of the pixel's type
 * that give the same result, so that the loops keep all their lanes. */

#include "loops.h"

#if LIB_BLOCK > 1
/* Floats vectorise, and are exact for a dividend below 2^24: rounding cannot carry such a quotient to an integer. */
#define TRUNCATED(dividend, divisor) ((int32_t)((float)(dividend) / (float)(divisor)))

LIB_INLINE int32_t highest_bit(int32_t positive)
{
    const union {
        float value;
        int32_t bits;
    } number = {(float)positive};
    return (number.bits >> 23) - 127;
}
#else
#define TRUNCATED(dividend, divisor) ((dividend) / (divisor))
#define highest_bit(positive) (31 - __builtin_clz(positive))
#endif

LIB_INLINE uint8_t highest_bit_of_byte(uint8_t value)
{
    const uint8_t high = (uint8_t)-(value > 15), nibble = (uint8_t)((value >> 4 & high) | (value & ~high));
    return (uint8_t)((high & 4) + (nibble > 1) + (nibble > 3) + (nibble > 7));
}

/* They saturate, and a divisor of 0 gives the greatest pixel. That is tested in the narrow lanes. */
LIB_INLINE uint8_t byte_quotient(int32_t dividend, uint8_t divisor)
{
    return (uint8_t)LIB_MIN(TRUNCATED(dividend, LIB_MAX(divisor, 1)), UINT8_MAX) | (uint8_t)-(divisor == 0);
}

LIB_INLINE int16_t word_quotient(int32_t dividend, int16_t divisor)
{
    const int16_t is_zero = (int16_t)-(divisor == 0);
    const int16_t exact = (int16_t)LIB_MIN(LIB_MAX(TRUNCATED(dividend, (int16_t)(divisor | is_zero)), INT16_MIN), INT16_MAX);
    return LIB_MAX(exact, (int16_t)(is_zero ^ INT16_MIN));
}

static int64_t large_quotient(int32_t dividend, int32_t divisor)
{
    return divisor ? lib_clamp(divisor == -1 ? -(int64_t)dividend : dividend / divisor, INT16_MIN, INT16_MAX) : INT16_MAX;
}

/* `a + K(2)`, where `K(0)` and `K(1)` limit `a` to where the sum fits. */
#define LIMITED_SUM(a) (LIB_MIN(LIB_MAX(a, K(0)), K(1)) + K(2))

LIB_ALIKE_LOOPS(add, 2, IN(0) + IN(1))
LIB_ALIKE_LOOPS(sub, 2, IN(0) - IN(1))
LIB_ALIKE_LOOPS(mul, 2, IN(0) * IN(1))
LIB_PIXEL_LOOPS(divide, 2, byte_quotient(IN(0), IN(1)), word_quotient(IN(0), IN(1)))
LIB_PIXEL_LOOPS(addsat, 2, IN(0) + LIB_MIN(IN(1), (uint8_t)~IN(0)), lib_add_words(IN(0), IN(1)))
LIB_PIXEL_LOOPS(subsat, 2, IN(0) - LIB_MIN(IN(0), IN(1)), lib_subtract_words(IN(0), IN(1)))
LIB_PIXEL_LOOPS(absdiff, 2, lib_byte_distance(IN(0), IN(1)), lib_word_distance(IN(0), IN(1)))
LIB_ALIKE_LOOPS(inf, 2, LIB_MIN(IN(0), IN(1)))
LIB_ALIKE_LOOPS(sup, 2, LIB_MAX(IN(0), IN(1)))
LIB_ALIKE_LOOPS(both, 2, IN(0) & IN(1))
LIB_ALIKE_LOOPS(either, 2, IN(0) | IN(1))
LIB_ALIKE_LOOPS(differing, 2, IN(0) ^ IN(1))
LIB_ALIKE_LOOPS(selection, 2, IN(1) & -(IN(0) == K(0)))

LIB_ALIKE_LOOPS(limited_sum, 1, LIMITED_SUM((Input)(IN(0) ^ K(3))))
LIB_ALIKE_LOOPS(bitwise, 1, (IN(0) & K(0)) ^ K(1))
LIB_ALIKE_LOOPS(scaled, 1, IN(0) * K(0))
LIB_PIXEL_LOOPS(distance, 1, lib_byte_distance(IN(0), K(0)), lib_word_distance(IN(0), K(0)))
LIB_PIXEL_LOOPS(logarithm, 1, highest_bit_of_byte(IN(0)), highest_bit(LIB_MAX((int32_t)IN(0), 1)))
LIB_ALIKE_LOOPS(within, 1, LIB_MAX(IN(0), K(2)) & -(LIB_MIN(LIB_MAX(IN(0), K(0)), K(1)) == IN(0)))
LIB_LOOP(bytes_by_constant, 1, uint8_t, uint8_t, uint16_t, LIB_DIVIDE_16(IN(0)))
LIB_LOOP(words_by_constant, 1, int16_t, int16_t, int32_t, LIB_DIVIDE_32(IN(0), INT16_MIN, INT16_MAX))
LIB_LOOP(constant_by_bytes, 1, uint8_t, uint8_t, int32_t, byte_quotient(K(0), IN(0)))
LIB_LOOP(constant_by_words, 1, int16_t, int16_t, int32_t, word_quotient(K(0), IN(0)))
LIB_LOOP(large_by_words, 1, int16_t, int16_t, int32_t, large_quotient(K(0), IN(0)))
LIB_LOOP(widened, 1, int16_t, uint8_t, int, IN(0))
LIB_LOOP(narrowed, 1, uint8_t, int16_t, int, IN(0))

/* A loop of one input takes `b == a`. */
static freia_status map(const lib_loop *loop, lib_operands operands, const lib_area *out, const lib_area *a, const lib_area *b)
{
    LIB_INPUT(first, out, a);
    LIB_INPUT(second, out, b == a ? &first : b);
    for (size_t y = 0; y < out->height; y++) {
        operands.in[0] = freia_rt_row(&first, y), operands.in[1] = freia_rt_row(&second, y);
        freia_lib_run_loop(loop, freia_rt_row(out, y), &operands, out->width);
    }
    return FREIA_OK;
}

static freia_status map_with_floats(const lib_loop *loop, lib_operands operands, const lib_area *out, const lib_area *a,
    const lib_area *b)
{
    LIB_DEFAULT_FLOATS();
    return map(loop, operands, out, a, b);
}

#define CONSTANTS(...) ((lib_operands){.constants = {__VA_ARGS__}})

freia_status freia_lib_binary(int operation, const lib_area *out, const lib_area *a, const lib_area *b)
{
    static const lib_loop *const *const loops[] = {
        add, sub, mul, divide, addsat, subsat, absdiff, inf, sup, both, either, differing};
    if (!lib_are_alike(out, a) || !lib_are_alike(out, b))
        return FREIA_SIZE_ERROR;
    return (operation == LIB_DIV ? map_with_floats : map)(loops[operation][out->pixel_bytes - 1], CONSTANTS(0), out, a, b);
}

/* The saturated `in + constant`, or with `inverts` `~in + constant`. */
static freia_status add_saturated(const lib_area *out, const lib_area *in, int64_t constant, bool inverts)
{
    const int32_t low = lib_lowest(in), high = lib_highest(in), term = (int32_t)lib_clamp(constant, low - high, high - low);
    return map(limited_sum[in->pixel_bytes - 1],
        CONSTANTS(lib_saturate(in, low - term), lib_saturate(in, high - term), term, -inverts), out, in, in);
}

/* `constant - a` is `~a` plus a constant. */
static freia_status subtract_from(const lib_area *out, const lib_area *in, int64_t constant)
{
    return add_saturated(out, in, constant - lib_lowest(in) - lib_highest(in), true);
}

static freia_status divide_by(const lib_area *out, const lib_area *in, int32_t constant)
{
    lib_operands operands = CONSTANTS(0);
    if (constant == 0)
        return freia_lib_fill(out, lib_highest(out));
    if (in->pixel_bytes == 2)
        return map_with_floats(&words_by_constant, CONSTANTS(constant), out, in, in);
    freia_lib_prepare_division(operands.constants, (int32_t)lib_clamp(constant, -INT16_MAX, INT16_MAX));
    return map(&bytes_by_constant, operands, out, in, in);
}

static freia_status divide_into(const lib_area *out, const lib_area *in, int32_t constant)
{
    enum { EXACT = (1 << 24) - 1 };
    const int32_t limited = (int32_t)lib_clamp(constant, in->pixel_bytes == 1 ? 0 : -EXACT, EXACT);
    /* Every quotient by a byte has saturated long before. */
    if (in->pixel_bytes == 1 || limited == constant)
        return map_with_floats(in->pixel_bytes == 1 ? &constant_by_bytes : &constant_by_words, CONSTANTS(limited), out, in, in);
    return map(&large_by_words, CONSTANTS(constant), out, in, in);
}

freia_status freia_lib_unary(int operation, const lib_area *out, const lib_area *in, int32_t constant)
{
    if (!lib_are_alike(out, in))
        return FREIA_SIZE_ERROR;
    const size_t type = in->pixel_bytes - 1;
    const int32_t low = lib_lowest(in), high = lib_highest(in), nearest = lib_saturate(in, constant), wrapped = (uint16_t)constant;
    switch (operation) {
    case LIB_ADD: return map(limited_sum[type], CONSTANTS(low, high, wrapped), out, in, in);
    case LIB_SUB: return map(limited_sum[type], CONSTANTS(low, high, -wrapped), out, in, in);
    case LIB_CONST_SUB: return map(limited_sum[type], CONSTANTS(low, high, wrapped + 1, -1), out, in, in);
    case LIB_INF: return map(limited_sum[type], CONSTANTS(low, nearest), out, in, in);
    case LIB_SUP: return map(limited_sum[type], CONSTANTS(nearest, high), out, in, in);
    case LIB_MUL: return map(scaled[type], CONSTANTS(wrapped), out, in, in);
    case LIB_AND: return map(bitwise[type], CONSTANTS(wrapped, 0), out, in, in);
    case LIB_OR: return map(bitwise[type], CONSTANTS(~wrapped, wrapped), out, in, in);
    case LIB_XOR: return map(bitwise[type], CONSTANTS(-1, wrapped), out, in, in);
    case LIB_ADDSAT: return add_saturated(out, in, constant, false);
    case LIB_SUBSAT: return add_saturated(out, in, -(int64_t)constant, false);
    case LIB_CONST_SUBSAT: return subtract_from(out, in, constant);
    case LIB_DIV: return divide_by(out, in, constant);
    case LIB_CONST_DIV: return divide_into(out, in, constant);
    case LIB_ABSDIFF:
        if (constant == nearest)
            return map(distance[type], CONSTANTS(constant), out, in, in);
        return constant > high ? subtract_from(out, in, constant) : add_saturated(out, in, -(int64_t)constant, false);
    default: return map(logarithm[type], CONSTANTS(0), out, in, in);
    }
}

freia_status freia_lib_threshold(const lib_area *out, const lib_area *in, int32_t low, int32_t high, bool binarize)
{
    if (!lib_are_alike(out, in))
        return FREIA_SIZE_ERROR;
    low = LIB_MAX(low, lib_lowest(in)), high = LIB_MIN(high, lib_highest(in));
    if (low > high)
        return freia_lib_fill(out, 0);
    return map(within[in->pixel_bytes - 1], CONSTANTS(low, high, binarize ? lib_highest(in) : lib_lowest(in)), out, in, in);
}

freia_status freia_lib_select(const lib_area *out, const lib_area *mask, const lib_area *in, int32_t key)
{
    if (!lib_are_alike(out, mask) || !lib_are_alike(out, in))
        return FREIA_SIZE_ERROR;
    if (lib_saturate(in, key) != key)
        return freia_lib_fill(out, 0);
    return map(selection[in->pixel_bytes - 1], CONSTANTS(key), out, mask, in);
}

freia_status freia_lib_cast(const lib_area *out, const lib_area *in)
{
    if (out->width != in->width || out->height != in->height)
        return FREIA_SIZE_ERROR;
    if (out->pixel_bytes != in->pixel_bytes)
        return map(in->pixel_bytes == 1 ? &widened : &narrowed, CONSTANTS(0), out, in, in);
    LIB_INPUT(source, out, in);
    if (!source_is_in_place)
        freia_lib_copy_apart(*out, &source);
    return FREIA_OK;
}

#define FINISH(call) freia_lib_finish(area, lib_counted(call))

#define BINARY(name, operation) \
    LIB_BODY(freia_status, freia_aipo_##name)(freia_data2d *out, const freia_data2d *a, const freia_data2d *b) \
    { \
        return call_binary(operation, out, a, b); \
    } \
    WITH_CONSTANT(name##_const, operation)
#define WITH_CONSTANT(name, operation) \
    LIB_BODY(freia_status, freia_aipo_##name)(freia_data2d *out, const freia_data2d *in, int32_t constant) \
    { \
        return call_unary(operation, out, in, constant); \
    }

__attribute__((__noinline__)) static freia_status call_binary(int operation, freia_data2d *out, const freia_data2d *a,
    const freia_data2d *b)
{
    LIB_AREAS(out, a, b);
    return FINISH(freia_lib_binary(operation, &area[0], &area[1], &area[2]));
}

__attribute__((__noinline__)) static freia_status call_unary(int operation, freia_data2d *out, const freia_data2d *in,
    int32_t constant)
{
    LIB_AREAS(out, in);
    return FINISH(freia_lib_unary(operation, &area[0], &area[1], constant));
}

BINARY(add, LIB_ADD)
BINARY(sub, LIB_SUB)
BINARY(mul, LIB_MUL)
BINARY(div, LIB_DIV)
BINARY(addsat, LIB_ADDSAT)
BINARY(subsat, LIB_SUBSAT)
BINARY(absdiff, LIB_ABSDIFF)
BINARY(inf, LIB_INF)
BINARY(sup, LIB_SUP)
BINARY(and, LIB_AND)
BINARY(or, LIB_OR)
BINARY(xor, LIB_XOR)
WITH_CONSTANT(const_sub, LIB_CONST_SUB)
WITH_CONSTANT(const_subsat, LIB_CONST_SUBSAT)
WITH_CONSTANT(const_div, LIB_CONST_DIV)

LIB_BODY(freia_status, freia_aipo_not)(freia_data2d *out, const freia_data2d *in)
{
    return call_unary(LIB_XOR, out, in, -1);
}

LIB_BODY(freia_status, freia_aipo_log2)(freia_data2d *out, const freia_data2d *in)
{
    return call_unary(LIB_LOG2, out, in, 0);
}

LIB_BODY(freia_status, freia_aipo_cast)(freia_data2d *out, const freia_data2d *in)
{
    LIB_AREAS(out, in);
    return FINISH(freia_lib_cast(&area[0], &area[1]));
}

LIB_BODY(freia_status, freia_aipo_copy)(freia_data2d *out, const freia_data2d *in)
{
    return __freia_aipo_cast(out, in);
}

LIB_BODY(freia_status, freia_aipo_set_constant)(freia_data2d *out, int32_t constant)
{
    LIB_AREAS(out);
    return lib_counted(freia_lib_fill(area, constant));
}

LIB_BODY(freia_status, freia_aipo_threshold)(freia_data2d *out, const freia_data2d *in, int32_t low, int32_t high, bool binarize)
{
    LIB_AREAS(out, in);
    return FINISH(freia_lib_threshold(&area[0], &area[1], low, high, binarize));
}

LIB_BODY(freia_status, freia_aipo_replace_const)(freia_data2d *out, const freia_data2d *mask, const freia_data2d *in,
    int32_t constant)
{
    LIB_AREAS(out, mask, in);
    return FINISH(freia_lib_select(&area[0], &area[1], &area[2], constant));
}
