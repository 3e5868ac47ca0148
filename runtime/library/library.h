/* What the files of the FREIA library share with each other and with the Rust API, in GNU C99.
 *
 * Each `.inc` file here is an archive member of its own, so a program links only the families that it calls. */
#ifndef FREIA_LIBRARY_H
#define FREIA_LIBRARY_H

#define FREIA_CONST const
#include "../include/freia.h"
#include "../support/internal.h"

#if defined(__ELF__) || defined(__APPLE__)
#define LIB_HIDDEN __attribute__((__visibility__("hidden")))
#else
#define LIB_HIDDEN
#endif
#define LIB_INLINE static inline __attribute__((__always_inline__))

/* Starts the body of a function of the C API, with the type that the header gives it. `export.inc` gives it its name. */
#define LIB_BODY(result, name) \
    LIB_HIDDEN __typeof__(name) __##name; \
    result __##name

/* Both have the type of `a`, which `b` must fit. */
#define LIB_MIN(a, b) ({ const __typeof__(a) min_a = (a), min_b = (b); (__typeof__(min_a))(min_a < min_b ? min_a : min_b); })
#define LIB_MAX(a, b) ({ const __typeof__(a) max_a = (a), max_b = (b); (__typeof__(max_a))(max_a > max_b ? max_a : max_b); })

/* Returns from the function unless the status is FREIA_OK. */
#define LIB_TRY(status) \
    do { \
        const freia_status failure = (status); \
        if (failure) \
            return failure; \
    } while (0)

/* A working area: at least 1x1, of `uint8_t` or `int16_t`. Its rows may overlap each other's, or another area's. */
typedef freia_rt_image lib_area;

LIB_INLINE int32_t lib_lowest(const lib_area *area)
{
    return area->pixel_bytes == 1 ? 0 : INT16_MIN;
}

LIB_INLINE int32_t lib_highest(const lib_area *area)
{
    return area->pixel_bytes == 1 ? UINT8_MAX : INT16_MAX;
}

LIB_INLINE int64_t lib_clamp(int64_t value, int64_t low, int64_t high)
{
    return value < low ? low : value > high ? high : value;
}

/* The nearest pixel. */
LIB_INLINE int32_t lib_saturate(const lib_area *area, int64_t value)
{
    return (int32_t)lib_clamp(value, lib_lowest(area), lib_highest(area));
}

LIB_INLINE int32_t lib_get(const char *row, size_t pixel_bytes, size_t x)
{
    return pixel_bytes == 1 ? ((const uint8_t *)row)[x] : ((const int16_t *)row)[x];
}

/* Keeps the low bits. */
LIB_INLINE void lib_set(char *row, size_t pixel_bytes, size_t x, int32_t value)
{
    if (pixel_bytes == 1)
        ((uint8_t *)row)[x] = (uint8_t)value;
    else
        ((int16_t *)row)[x] = (int16_t)value;
}

LIB_INLINE bool lib_are_alike(const lib_area *a, const lib_area *b)
{
    return a->width == b->width && a->height == b->height && a->pixel_bytes == b->pixel_bytes;
}

/* Rows that follow each other without a gap. */
LIB_INLINE lib_area lib_packed(void *pixels, const lib_area *size, uint32_t pixel_bytes)
{
    const lib_area area = {
        pixels, (ptrdiff_t)((size_t)size->width * pixel_bytes), size->width, size->height, pixel_bytes, NULL, 0};
    return area;
}

/* An atomic operation that succeeds counts once in `library_ops`. */
LIB_INLINE freia_status lib_counted(freia_status status)
{
    freia_rt_count(FREIA_RT_LIBRARY_OPS, status == FREIA_OK);
    return status;
}

/* Makes sure that FREIA_STATS is written, even if nothing is ever counted. */
LIB_INLINE void lib_note_use(void)
{
    freia_rt_count(FREIA_RT_LIBRARY_OPS, 0);
}

/* Where the scratch is too small, a few lines go on the stack: no more, since a task's stack is small. Larger blocks
 * then come from the heap, if there is one, since a call that fails is worse than one that allocates. */
enum { LIB_MOST_STACK_BYTES = 2048 };

typedef struct {
    void *memory;
    bool is_on_heap;
} lib_block;
LIB_HIDDEN lib_block freia_lib_take(uint64_t bytes);
LIB_HIDDEN void freia_lib_give_back(const lib_block *block);

/* Declares `char *name`, which has `bytes` until the end of the block, or else returns from the function. */
#define LIB_SCRATCH(name, bytes) \
    const uint64_t name##_size = (bytes); \
    const lib_block name##_block __attribute__((__cleanup__(freia_lib_give_back))) = freia_lib_take(name##_size); \
    if (!name##_block.memory && name##_size > LIB_MOST_STACK_BYTES) \
        return FREIA_POOL_EXHAUSTED; \
    char *const name = name##_block.memory ? name##_block.memory : __builtin_alloca((size_t)name##_size)

LIB_INLINE uint64_t lib_area_bytes(const lib_area *area)
{
    return (uint64_t)freia_rt_row_bytes(area) * area->height;
}

/* Declares an area like another, with undefined pixels. */
#define LIB_TEMPORARY(name, like) \
    LIB_SCRATCH(name##_pixels, lib_area_bytes(like)); \
    const lib_area name = lib_packed(name##_pixels, like, (like)->pixel_bytes)

typedef enum {
    LIB_APART,
    /* Each pixel is the other area's pixel at the same place, and no other. */
    LIB_IN_PLACE,
    LIB_OVERLAPPING
} lib_overlap;

LIB_HIDDEN lib_overlap freia_lib_overlap(const lib_area *a, const lib_area *b);
/* Whether two rows of one area may share memory. */
LIB_HIDDEN bool freia_lib_overlaps_itself(const lib_area *area);
/* Copies between alike areas that are apart, and returns `to`. */
LIB_HIDDEN lib_area freia_lib_copy_apart(lib_area to, const lib_area *from);

/* Declares the area `name`, which has the pixels of `input` and is either apart from `out` or `name_is_in_place`.
 * Only an input that partly overlaps the output is copied for that. */
#define LIB_INPUT(name, out, input) \
    const lib_overlap name##_overlap = freia_lib_overlap(out, input); \
    const bool name##_is_in_place __attribute__((__unused__)) = name##_overlap == LIB_IN_PLACE; \
    LIB_SCRATCH(name##_copy, name##_overlap == LIB_OVERLAPPING ? lib_area_bytes(input) : 0); \
    const lib_area name = name##_overlap != LIB_OVERLAPPING \
        ? *(input) : freia_lib_copy_apart(lib_packed(name##_copy, input, (input)->pixel_bytes), input)

/* The working areas of a call's images. A null pointer is reported before unlike images, and those before a bad
 * parameter. */
LIB_HIDDEN freia_status freia_lib_areas(lib_area *areas, const freia_data2d *const *images, size_t count);

/* Declares `area[]` for the images, or else returns from the function. */
#define LIB_AREAS(...) \
    const freia_data2d *const images[] = {__VA_ARGS__}; \
    lib_area area[sizeof images / sizeof *images]; \
    LIB_TRY(freia_lib_areas(area, images, sizeof images / sizeof *images))

#define LIB_REQUIRE(pointers) LIB_TRY((pointers) ? FREIA_OK : (lib_note_use(), FREIA_NULL_PARAM))

/* Clears the output if memory has run out. So a call with valid operands never leaves old pixels, which a region
 * may not have stored. */
LIB_HIDDEN freia_status freia_lib_finish(const lib_area *out, freia_status status);

/* Operations. Each checks that its areas fit each other, and acts as if it read all before it wrote. `src/ops/ffi.rs`
 * declares them for Rust. The atomic ones do not count themselves, since the simulators run them too. */
enum {
    LIB_ADD, LIB_SUB, LIB_MUL, LIB_DIV, LIB_ADDSAT, LIB_SUBSAT, LIB_ABSDIFF, LIB_INF, LIB_SUP, LIB_AND, LIB_OR, LIB_XOR,
    /* Only with a constant, which the last ignores. */
    LIB_CONST_SUB, LIB_CONST_SUBSAT, LIB_CONST_DIV, LIB_LOG2
};
LIB_HIDDEN freia_status freia_lib_binary(int operation, const lib_area *out, const lib_area *a, const lib_area *b);
LIB_HIDDEN freia_status freia_lib_unary(int operation, const lib_area *out, const lib_area *in, int32_t constant);
LIB_HIDDEN freia_status freia_lib_threshold(const lib_area *out, const lib_area *in, int32_t low, int32_t high,
    bool binarize);
LIB_HIDDEN freia_status freia_lib_select(const lib_area *out, const lib_area *mask, const lib_area *in, int32_t key);
LIB_HIDDEN freia_status freia_lib_cast(const lib_area *out, const lib_area *in);
LIB_HIDDEN freia_status freia_lib_fill(const lib_area *out, int32_t constant);

/* Erosion and the minimum, dilation and the maximum, and the median. */
enum { LIB_LEAST, LIB_GREATEST, LIB_MEDIAN };
LIB_HIDDEN freia_status freia_lib_rank(int which, bool is_hexagonal, const lib_area *out, const lib_area *in,
    const int32_t *kernel);
LIB_HIDDEN freia_status freia_lib_convolve(const lib_area *out, const lib_area *in, const int32_t *weights,
    uint32_t width, uint32_t height);

/* A least or greatest value, and the first pixel that has it. */
typedef struct {
    int32_t value;
    uint32_t x, y;
} lib_extremum;
LIB_HIDDEN lib_extremum freia_lib_extremum(int which, const lib_area *in);

/* Only the last reads `b`, which is like `a`. */
enum { LIB_VOLUME, LIB_NONZERO, LIB_DISTANCE };
LIB_HIDDEN int64_t freia_lib_sum(int which, const lib_area *a, const lib_area *b);
LIB_HIDDEN freia_status freia_lib_correlate(const lib_area *out, const lib_area *pattern, const lib_area *reference,
    uint32_t horizon);

/* A round shape has its radius in `x2`. */
enum { LIB_LINE, LIB_RECTANGLE, LIB_FILLED_RECTANGLE, LIB_CIRCLE, LIB_DISC };
LIB_HIDDEN freia_status freia_lib_draw(int shape, const lib_area *image, int32_t x1, int32_t y1, int32_t x2, int32_t y2,
    int32_t color);

/* Composite operations, which count their steps. They start with an erosion if `which` is LIB_LEAST, else with a
 * dilation. With `is_residue`, the result is how far the operation has moved each pixel. */
typedef freia_status lib_sized_operation(int which, bool is_residue, const lib_area *out, const lib_area *in,
    int32_t connexity, uint32_t size);
LIB_HIDDEN lib_sized_operation freia_lib_morph, freia_lib_filter, freia_lib_geodesic_filter;
LIB_HIDDEN freia_status freia_lib_gradient(const lib_area *out, const lib_area *in, int32_t connexity, uint32_t size);
LIB_HIDDEN freia_status freia_lib_geodesic(int which, const lib_area *out, const lib_area *marker, const lib_area *mask,
    int32_t connexity, uint32_t size);
LIB_HIDDEN freia_status freia_lib_reconstruct(int which, const lib_area *marker, const lib_area *mask, int32_t connexity);
LIB_HIDDEN freia_status freia_lib_reconstruct_dual(const lib_area *marker, const lib_area *mask, int32_t connexity);
LIB_HIDDEN freia_status freia_lib_reconstruct_from_level(int which, const lib_area *out, const lib_area *in, int32_t level,
    int32_t connexity);

/* What `freia_register_init_shutdown` has been given, the latest first. */
typedef struct lib_hooks {
    struct lib_hooks *earlier;
    freia_init_func_t init;
    freia_shutdown_func_t shutdown;
} lib_hooks;
LIB_HIDDEN extern lib_hooks *freia_lib_hooks;

#endif
