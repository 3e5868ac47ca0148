/* Morphological reconstruction. It is apart from `freia_support.inc`, which it needs, so that an
 * object that does not reconstruct need not compile it.
 *
 * By dilation, it applies `marker = max(marker, min(mask, neighbour))` until nothing changes, then
 * bounds the marker by the mask. The rule never lowers a pixel, so every order of applying it reaches
 * the same result. A pixel that starts above the mask lends its full value to its neighbours, as the
 * first step of the definition has it. Erosion exchanges the minimum and the maximum.
 *
 * The rule is applied to a *block*, one vector of pixels, at a time. A *segment* is up to 64 blocks
 * of a row, one for each bit of a word. Sweeps go down and up the image in turn, and after the first few
 * they visit only blocks next to one that changed. */

#include "../include/freia_isa.h"
#include "internal.h"

#define RT_INLINE static inline __attribute__((__always_inline__))

/* For how many rounds the changes along a segment are all followed at once. */
enum { RT_BATCHED_ROUNDS = 4 };

typedef struct {
    const freia_rt_image *marker, *mask;
    int32_t connexity;
    bool dilate;
} rt_reconstruction;

/* What changed: anything, the first pixel, and the last. For a segment, each has a bit a block. */
typedef struct {
    uint64_t any, first, last;
} rt_changes;

/* The functions of `blocks.inc` for one instruction set. */
typedef struct {
    size_t vector_bytes;
    void (*sweep_columns)(const rt_reconstruction *job); /* may be NULL */
    rt_changes (*settle_segment)(const rt_reconstruction *job, size_t y, size_t first_block, uint64_t blocks);
    void (*bound_marker)(const rt_reconstruction *job);
} rt_block_functions;

/* The rows that the blocks of one row of the marker depend on. */
typedef struct {
    char *own;
    const char *above, *below, *mask;
    size_t bytes;
    /* A pixel's bytes if the rows above and below have a neighbour on that side, or else 0. */
    size_t left_diagonal, right_diagonal;
} rt_block_rows;

/* A row stands in for a missing one beside it, which gives no pixel a neighbour that it lacks. */
RT_INLINE rt_block_rows rt_rows_around(const rt_reconstruction *job, size_t y)
{
    const freia_rt_image *marker = job->marker;
    const bool has_left = job->connexity == 8 || (job->connexity == 6 && y % 2 == 1);
    const bool has_right = job->connexity == 8 || (job->connexity == 6 && y % 2 == 0);
    const rt_block_rows rows = {freia_rt_row(marker, y), freia_rt_row(marker, y - (y > 0)),
        freia_rt_row(marker, y + (y + 1 < marker->height)), freia_rt_row(job->mask, y),
        freia_rt_row_bytes(marker), has_left ? marker->pixel_bytes : 0, has_right ? marker->pixel_bytes : 0};
    return rows;
}

#include "reconstruct/queue.inc"

#if FREIA_RT_COMPILES(FREIA_RT_SSE2) || FREIA_RT_COMPILES(FREIA_RT_AVX2) || FREIA_RT_COMPILES(FREIA_RT_AVX512)
#include "reconstruct/x86.inc"
#elif FREIA_RT_COMPILES(FREIA_RT_NEON)
#include "reconstruct/neon.inc"
#endif

/* What every processor that the flags allow can run. */
#if FREIA_RT_BASELINE == FREIA_RT_SSE2 && FREIA_RT_COMPILES(FREIA_RT_SSE2)
#define rt_baseline_functions rt_sse2_functions
#elif FREIA_RT_BASELINE == FREIA_RT_NEON && FREIA_RT_COMPILES(FREIA_RT_NEON)
#define rt_baseline_functions rt_neon_functions
#elif FREIA_RT_COMPILES(FREIA_RT_PLAIN) && !defined(FREIA_RT_NO_VECTORS)
#include "reconstruct/plain.inc"
#define rt_baseline_functions rt_plain_functions
#else
#include "reconstruct/scalar.inc"
#define rt_baseline_functions rt_scalar_functions
#endif

static const rt_block_functions *rt_choose_block_functions(void)
{
#if FREIA_RT_COMPILES(FREIA_RT_AVX512)
    if (FREIA_RT_ALLOWS(FREIA_RT_AVX512))
        return &rt_avx512_functions;
#endif
#if FREIA_RT_COMPILES(FREIA_RT_AVX2)
    if (FREIA_RT_ALLOWS(FREIA_RT_AVX2))
        return &rt_avx2_functions;
#endif
#if FREIA_RT_COMPILES(FREIA_RT_NEON)
    if (FREIA_RT_ALLOWS(FREIA_RT_NEON))
        return &rt_neon_functions;
#endif
    return &rt_baseline_functions;
}

/* Queues the blocks that touch a pixel of a segment that has changed. */
RT_INLINE void rt_queue_neighbours(rt_queue *queue, rt_changes changed, size_t segment, size_t column,
    size_t per_row, bool is_same_row)
{
    if (!is_same_row)
        rt_queue_push(queue, segment, changed.any | changed.first >> 1 | changed.last << 1);
    if (changed.first & 1 && column > 0)
        rt_queue_push(queue, segment - 1, UINT64_C(1) << 63);
    if (changed.last >> 63 && column + 1 < per_row)
        rt_queue_push(queue, segment + 1, 1);
}

static void rt_settle_by_queue(const rt_reconstruction *job, const rt_block_functions *vectors,
    size_t per_row, uint64_t *memory)
{
    const size_t height = job->marker->height;
    rt_queue queue = rt_full_queue(memory, per_row * height);
    uint64_t blocks;
    while ((blocks = rt_queue_pop(&queue))) {
        const size_t segment = queue.position, y = per_row == 1 ? segment : segment / per_row;
        const size_t column = segment - y * per_row;
        const rt_changes changed = vectors->settle_segment(job, y, 64 * column, blocks);
        if (!changed.any)
            continue;
        if (y > 0)
            rt_queue_neighbours(&queue, changed, segment - per_row, column, per_row, false);
        rt_queue_neighbours(&queue, changed, segment, column, per_row, true);
        if (y + 1 < height)
            rt_queue_neighbours(&queue, changed, segment + per_row, column, per_row, false);
    }
}

/* Needs no memory, but visits every block in each sweep. */
static void rt_settle_by_sweeps(const rt_reconstruction *job, const rt_block_functions *vectors,
    size_t per_row)
{
    const size_t segments = per_row * job->marker->height;
    bool changed = true, upwards = false;
    size_t step;
    for (; changed; upwards = !upwards)
        for (changed = false, step = 0; step < segments; step++) {
            const size_t segment = upwards ? segments - 1 - step : step;
            changed |= vectors->settle_segment(job, segment / per_row, 64 * (segment % per_row), UINT64_MAX).any != 0;
        }
}

RT_PUBLIC void freia_rt_reconstruct(const freia_rt_image *marker, const freia_rt_image *mask,
    int32_t connexity, bool dilate)
{
    const rt_reconstruction job = {marker, mask, connexity, dilate};
    const rt_block_functions *vectors = rt_choose_block_functions();
    const size_t per_row = (freia_rt_row_bytes(marker) - 1) / (64 * vectors->vector_bytes) + 1;
    uint64_t *memory = freia_rt_push(rt_queue_bytes(per_row * marker->height));
    if (vectors->sweep_columns)
        vectors->sweep_columns(&job);
    if (memory)
        rt_settle_by_queue(&job, vectors, per_row, memory);
    else
        rt_settle_by_sweeps(&job, vectors, per_row);
    vectors->bound_marker(&job);
    freia_rt_pop(memory);
}
