/* What generated helpers call. Only for generated code: it may change with every version. */
#ifndef FREIA_HELPER_H
#define FREIA_HELPER_H

#include "freia.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Add one to `helper_runs` and to `guard_failures` in FREIA_STATS. */
void freia_rt_count_run(void);
void freia_rt_count_guard_failure(void);

/* At least `bytes` of undefined contents, aligned to 64, or NULL if memory runs out.
 * The block belongs to the calling thread and is valid until that thread's next call. */
void *freia_rt_scratch(size_t bytes);

/* A second such block, for line buffers. It shrinks only when it fails to grow. */
void *freia_rt_lines(size_t bytes);

/* The vector instructions to use: this processor's best, or those that FREIA_ISA names. */
enum { FREIA_RT_PLAIN, FREIA_RT_SSE2, FREIA_RT_AVX2, FREIA_RT_AVX512, FREIA_RT_NEON };
int freia_rt_isa(void);

/* FREIA_THREADS, or else the number of processors. At least 1. */
size_t freia_rt_threads(void);

/* Calls task(context, i) for each i below `count`, on the caller and on other threads at once.
 * It cannot fail: if no other thread is to be had, the caller does it all. */
void freia_rt_parallel(size_t count, void (*task)(void *context, size_t index), void *context);

/* freia_cipo_geodesic_reconstruct_dilate, or _erode, on valid images of one area size and depth
 * that share no pixels. `connexity` is 4, 6 or 8. It cannot fail, leaves the scratch block alone
 * and is not counted in `library_ops`. */
void freia_rt_reconstruct(freia_data2d *marker, const freia_data2d *mask, int32_t connexity,
    bool dilate);

#ifdef __cplusplus
}
#endif

#endif
