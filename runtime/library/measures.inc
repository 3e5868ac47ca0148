/* Measures of a whole image. */

#include "loops.h"

/* Each takes whole blocks. Only a distance reads `b`. */
typedef int64_t row_measure(const char *a, const char *b, size_t count);

#define A ((const Input *)a)[x]
#define B ((const Input *)b)[x]

/* A run of pixels sums within `Sum`, which has more lanes than the total. Processors sum distances between bytes in
 * one instruction, so a volume is the distance from a zero that the compiler cannot see. */
#define SUM_FUNCTION(name, attributes, In, Sum, run, term) \
    attributes static int64_t name(const char *a, const char *b, size_t count) \
    { \
        typedef In Input; \
        int64_t total = 0; \
        In zero = 0; \
        __asm__("" : "+r"(zero)); \
        for (size_t length; count; count -= length, a += length * sizeof(In), b += length * sizeof(In)) { \
            Sum sum = 0; \
            length = LIB_MIN(count, run) & -(size_t)LIB_BLOCK; \
            for (size_t x = 0; x < length; x++) \
                sum += (term); \
            total += sum; \
        } \
        return total; \
    }

#define EXTREME_FUNCTION(name, attributes, In, pick) \
    attributes static int64_t name(const char *a, const char *b, size_t count) \
    { \
        typedef In Input; \
        In best = *(const In *)a; \
        (void)b, count &= -(size_t)LIB_BLOCK; \
        for (size_t x = 0; x < count; x++) \
            best = pick(best, A); \
        return best; \
    }

LIB_DEFINE_VARIANTS(SUM_FUNCTION, volume_u8, uint8_t, int32_t, 1 << 15, __builtin_abs(A - zero))
LIB_DEFINE_VARIANTS(SUM_FUNCTION, volume_i16, int16_t, int32_t, 1 << 15, A)
LIB_DEFINE_VARIANTS(SUM_FUNCTION, nonzero_u8, uint8_t, uint16_t, 1 << 15, LIB_MIN(A, 1))
LIB_DEFINE_VARIANTS(SUM_FUNCTION, nonzero_i16, int16_t, uint16_t, 1 << 15, A != 0)
LIB_DEFINE_VARIANTS(SUM_FUNCTION, distance_u8, uint8_t, int32_t, 1 << 15, __builtin_abs(A - B))
LIB_DEFINE_VARIANTS(SUM_FUNCTION, distance_i16, int16_t, int32_t, 1 << 15, lib_word_distance(A, B))
LIB_DEFINE_VARIANTS(EXTREME_FUNCTION, least_u8, uint8_t, LIB_MIN)
LIB_DEFINE_VARIANTS(EXTREME_FUNCTION, least_i16, int16_t, LIB_MIN)
LIB_DEFINE_VARIANTS(EXTREME_FUNCTION, greatest_u8, uint8_t, LIB_MAX)
LIB_DEFINE_VARIANTS(EXTREME_FUNCTION, greatest_i16, int16_t, LIB_MAX)

#define BY_TYPE(name) {LIB_VARIANTS(name##_u8), LIB_VARIANTS(name##_i16)}

int64_t freia_lib_sum(int which, const lib_area *a, const lib_area *b)
{
    static row_measure *const sums[][2][LIB_VARIANT_COUNT] = {BY_TYPE(volume), BY_TYPE(nonzero), BY_TYPE(distance)};
    row_measure *const sum = sums[which][a->pixel_bytes - 1][lib_has_wide_vectors()];
    const size_t rest = a->width % LIB_BLOCK, whole = a->width - rest, size = a->pixel_bytes;
    /* Zeros add nothing. */
    int16_t a_rest[LIB_BLOCK] = {0}, b_rest[LIB_BLOCK] = {0};
    int64_t total = 0;
    for (size_t y = 0; y < a->height; y++) {
        const char *a_row = freia_rt_row(a, y), *b_row = which == LIB_DISTANCE ? freia_rt_row(b, y) : a_row;
        if (rest)
            __builtin_memcpy(a_rest, a_row + whole * size, rest * size);
        if (rest && which == LIB_DISTANCE)
            __builtin_memcpy(b_rest, b_row + whole * size, rest * size);
        total += sum(a_row, b_row, whole);
        if (rest)
            total += sum((char *)a_rest, (char *)b_rest, LIB_BLOCK);
    }
    return total;
}

lib_extremum freia_lib_extremum(int which, const lib_area *in)
{
    static row_measure *const extremes[][2][LIB_VARIANT_COUNT] = {BY_TYPE(least), BY_TYPE(greatest)};
    row_measure *const extreme = extremes[which][in->pixel_bytes - 1][lib_has_wide_vectors()];
    const size_t width = in->width, size = in->pixel_bytes;
    const int32_t sign = which == LIB_LEAST ? -1 : 1;
    lib_extremum found = {lib_get(freia_rt_row(in, 0), size, 0), 0, 0};
    for (uint32_t y = 0; y < in->height; y++) {
        const char *row = freia_rt_row(in, y);
        int32_t best = sign * (int32_t)extreme(row, NULL, width);
        for (size_t x = 0; width < LIB_BLOCK && x < width; x++)
            best = LIB_MAX(best, sign * lib_get(row, size, x));
        if (width > LIB_BLOCK && width % LIB_BLOCK)
            best = LIB_MAX(best, sign * (int32_t)extreme(row + (width - LIB_BLOCK) * size, NULL, LIB_BLOCK));
        if (best > sign * found.value)
            found.value = sign * best, found.y = y;
    }
    while (found.x < width - 1 && lib_get(freia_rt_row(in, found.y), size, found.x) != found.value)
        found.x++;
    return found;
}

/* Pixel x, y is the mean absolute difference between `pattern` and the part of `reference` whose corner is there. */
freia_status freia_lib_correlate(const lib_area *out, const lib_area *pattern, const lib_area *reference, uint32_t horizon)
{
    const uint64_t span = 2 * (uint64_t)horizon;
    const size_t size = out->pixel_bytes;
    if (pattern->pixel_bytes != size || reference->pixel_bytes != size || out->width != span + 1 || out->height != span + 1
        || reference->width != pattern->width + span || reference->height != pattern->height + span)
        return FREIA_SIZE_ERROR;
    /* The output is small, and may overlap the inputs. */
    LIB_TEMPORARY(means, out);
    for (size_t y = 0; y <= span; y++)
        for (size_t x = 0; x <= span; x++) {
            lib_area part = *reference;
            if (part.rows)
                part.rows += y, part.row_offset += x * size;
            else
                part.pixels = freia_rt_row(reference, y) + x * size;
            const uint32_t sum = (uint32_t)freia_lib_sum(LIB_DISTANCE, pattern, &part);
            lib_set(freia_rt_row(&means, y), size, x, (int32_t)(sum / pattern->width / pattern->height));
        }
    freia_lib_copy_apart(*out, &means);
    return FREIA_OK;
}

/* The places for the results may be equal. */
static freia_status call_extremum(int which, const freia_data2d *in, int32_t *value, uint32_t *x, uint32_t *y)
{
    LIB_REQUIRE(value && x && y);
    LIB_AREAS(in);
    const lib_extremum found = freia_lib_extremum(which, area);
    *value = found.value, *x = found.x, *y = found.y;
    return lib_counted(FREIA_OK);
}

#define EXTREMUM(name, which) \
    LIB_BODY(freia_status, name##_coord)(const freia_data2d *in, int32_t *value, uint32_t *x, uint32_t *y) \
    { \
        return call_extremum(which, in, value, x, y); \
    } \
    LIB_BODY(freia_status, name)(const freia_data2d *in, int32_t *value) \
    { \
        uint32_t unused; \
        return call_extremum(which, in, value, &unused, &unused); \
    }
EXTREMUM(freia_aipo_global_min, LIB_LEAST)
EXTREMUM(freia_aipo_global_max, LIB_GREATEST)

LIB_BODY(freia_status, freia_aipo_global_vol)(const freia_data2d *in, int32_t *volume)
{
    LIB_REQUIRE(volume);
    LIB_AREAS(in);
    *volume = (int32_t)freia_lib_sum(LIB_VOLUME, area, area);
    return lib_counted(FREIA_OK);
}

LIB_BODY(freia_status, freia_aipo_global_sad)(const freia_data2d *a, const freia_data2d *b, uint32_t *sad)
{
    LIB_REQUIRE(sad);
    LIB_AREAS(a, b);
    if (!lib_are_alike(&area[0], &area[1]))
        return FREIA_SIZE_ERROR;
    *sad = (uint32_t)freia_lib_sum(LIB_DISTANCE, &area[0], &area[1]);
    return lib_counted(FREIA_OK);
}

LIB_BODY(freia_status, freia_cipo_global_sad)(const freia_data2d *a, const freia_data2d *b, uint32_t *sad)
{
    return __freia_aipo_global_sad(a, b, sad);
}

LIB_BODY(freia_status, freia_aipo_fast_correlation)(freia_data2d *out, const freia_data2d *in, const freia_data2d *reference,
    uint32_t horizon)
{
    LIB_AREAS(out, in, reference);
    return freia_lib_finish(area, lib_counted(freia_lib_correlate(&area[0], &area[1], &area[2], horizon)));
}

LIB_BODY(freia_status, freia_cipo_fast_correlation)(freia_data2d *out, const freia_data2d *in, const freia_data2d *reference,
    uint32_t horizon)
{
    return __freia_aipo_fast_correlation(out, in, reference, horizon);
}
