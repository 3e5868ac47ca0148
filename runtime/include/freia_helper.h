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

/* freia_cipo_geodesic_reconstruct_dilate, or _erode, on valid images of one area size and depth
 * that share no pixels. `connexity` is 4, 6 or 8. It cannot fail, leaves the scratch block alone
 * and is not counted in `library_ops`. */
void freia_rt_reconstruct(freia_data2d *marker, const freia_data2d *mask, int32_t connexity,
    bool dilate);

#ifdef __cplusplus
}
#endif

#endif
