/* What generated helpers call. Only for generated code: it may change with every version.
 * The simulators' functions are in the Rust library, and all others in `support/`. */
#ifndef FREIA_HELPER_H
#define FREIA_HELPER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* With no operating system, memory is scarce, and of the C library only the `mem` functions are used. */
#if !defined(FREIA_RT_BARE) && !defined(__unix__) && !defined(__APPLE__) && !defined(_WIN32)
#define FREIA_RT_BARE
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* When a function's arguments change, its symbol gets a new number. Objects and shared libraries from
 * an earlier release then never meet it. The OpenCL functions share a struct, so they change together. */
#define freia_rt_reconstruct freia_rt_reconstruct_2
#define freia_rt_cl_begin freia_rt_cl_begin_3
#define freia_rt_cl_frame freia_rt_cl_frame_3
#define freia_rt_cl_load freia_rt_cl_load_3
#define freia_rt_cl_launch freia_rt_cl_launch_3
#define freia_rt_cl_store freia_rt_cl_store_3
#define freia_rt_cl_end freia_rt_cl_end_3

/* An image of any library. Row y starts at `pixels + y * stride`, where the stride is in bytes and
 * may be negative. If the library lets rows lie anywhere, `rows` is set instead, and row y starts
 * `row_offset` bytes after `rows[y]`; a stride other than 0 then says that both ways agree.
 * A pixel's bytes include all its interleaved channels. */
typedef struct {
    char *pixels;
    ptrdiff_t stride;
    uint32_t width, height, pixel_bytes;
    char *const *rows;
    size_t row_offset;
} freia_rt_image;

static inline char *freia_rt_row(const freia_rt_image *image, size_t y)
{
    return image->rows ? image->rows[y] + image->row_offset : image->pixels + (ptrdiff_t)y * image->stride;
}

static inline size_t freia_rt_row_bytes(const freia_rt_image *image)
{
    return (size_t)image->width * image->pixel_bytes;
}

/* Adds to a counter of FREIA_STATS. The first call, even with 0, arranges for that file. */
enum {
    FREIA_RT_LIBRARY_OPS, FREIA_RT_HELPER_RUNS, FREIA_RT_GUARD_FAILURES,
    FREIA_RT_DEVICE_PASSES, FREIA_RT_DEVICE_TRANSFERS, FREIA_RT_DEVICE_CYCLES, FREIA_RT_COUNTERS
};
void freia_rt_count(int counter, uint64_t amount);

/* Add one to `helper_runs` and to `guard_failures`. */
void freia_rt_count_run(void);
void freia_rt_count_guard_failure(void);

/* A routine of the `cpu` target runs between these, which keep its memory from being freed. It may
 * not if the first returns false: the thread or the library is ending, memory has run out, or a
 * signal has interrupted another routine. The second returns its argument. */
bool freia_rt_enter(void);
bool freia_rt_leave(bool ran);

/* The same for a simulated target. In between, the program's own machines are set aside. */
bool freia_rt_sim_enter(void);
bool freia_rt_sim_leave(bool ran);

/* For a routine: at least `bytes` of undefined contents, aligned to 64, or NULL if memory runs out.
 * The block belongs to the calling thread and is valid until that thread's next call. */
void *freia_rt_scratch(size_t bytes);

/* A second such block, for line buffers. It shrinks only when it fails to grow. */
void *freia_rt_lines(size_t bytes);

/* The bytes that this block has now, or 0. A request for no more keeps its address and contents. */
size_t freia_rt_lines_room(void);

/* The most that this block can grow to: SIZE_MAX, unless the scratch has a fixed size. */
size_t freia_rt_lines_limit(void);

/* The head of the calling thread's list of OpenCV recorders. `destroy` gets it when the thread or the
 * library ends, but not before the release. NULL, with nothing to release, once either has ended. */
void **freia_rt_hold_recorders(void (*destroy)(void *list));
void freia_rt_release_recorders(void);

/* The vector instructions to use: this processor's best, or those that FREIA_ISA names. */
#define FREIA_RT_PLAIN 0
#define FREIA_RT_SSE2 1
#define FREIA_RT_AVX2 2
#define FREIA_RT_AVX512 3
#define FREIA_RT_NEON 4
int freia_rt_isa(void);

/* The first that is given of `freia_set_threads`, FREIA_THREADS, the default below and the number of
 * processors. At least 1. */
size_t freia_rt_threads(void);

/* A file of helpers that was built with the setting `threads` calls this when it is loaded. */
void freia_rt_set_default_threads(int count);

/* A monotonic clock. On Linux it asks the kernel, so a program whose clock is simulated does not see it read. */
int64_t freia_rt_nanoseconds(void);

/* Calls task(context, i) for each i below `count`, on the caller and on other threads at once.
 * It cannot fail: if no other thread is to be had, the caller does it all. Tasks have the default
 * floating-point environment, and the program's is left as it was. */
void freia_rt_parallel(size_t count, void (*task)(void *context, size_t index), void *context);

/* Morphological reconstruction: repeats a dilation of `marker` that `mask` bounds from above, or an
 * erosion that it bounds from below, until nothing changes. The images have one size and share no
 * bytes. Both hold uint8_t, or both int16_t. `connexity` is 4, 6 or 8. It cannot fail, and leaves
 * the scratch blocks alone. */
void freia_rt_reconstruct(const freia_rt_image *marker, const freia_rt_image *mask,
    int32_t connexity, bool dilate);

/* The `opencl` target. A kernel is `__kernel void`, a name and its `source`. It takes a width, a height,
 * a buffer for its totals, its frames and its scalars. */
typedef struct {
    const char *source;
    uint32_t frames, scalars;
    /* Local memory: bytes for each pixel of a tile, with this many more columns and rows, and other bytes. */
    uint32_t pixel_bytes, halo_columns, halo_rows, other_bytes;
    /* Its totals: first sums, then least keys as `key << 32 | first place`. */
    uint32_t sums, keys;
} freia_rt_cl_kernel;

/* What a device must do exactly. These are bits of OpenCL's `cl_device_fp_config`: denormals, infinities
 * and rounding to nearest; a fused multiply-add; a square root that is correctly rounded. */
enum { FREIA_RT_CL_EXACT_FLOATS = 7, FREIA_RT_CL_EXACT_FMA = 1 << 5, FREIA_RT_CL_EXACT_SQRT = 1 << 7 };

/* How long a routine has taken on each side, for images of up to twice some size. */
enum { FREIA_RT_CL_SIZES = 29 };
typedef struct {
    size_t runs, device, host;
} freia_rt_cl_times;

/* Times one run. It is zero at first, and its fields are the runtime's. */
typedef struct {
    freia_rt_cl_times *times;
    double scale, wasted;
    int64_t start;
    bool is_trial;
} freia_rt_cl_timer;

/* It must be static. */
typedef struct {
    /* A function of a shared library, or of the program if `library` is NULL. NULL if there is none. */
    void *(*lookup)(const char *library, const char *name);
    const char *device, *common;
    const freia_rt_cl_kernel *kernels;
    uint32_t count;
    /* The `FREIA_RT_CL_EXACT_` bits that its kernels need. */
    uint32_t floats;
    /* Zero at first. The runtime keeps there what names the built program. */
    size_t *key;
    /* `FREIA_RT_CL_SIZES` of them, zero at first. With NULL it uses the device even where that is slower. */
    freia_rt_cl_times *times;
} freia_rt_cl_program;

/* One run of a routine. After a failure, every call but the last does nothing. */
typedef struct freia_rt_cl freia_rt_cl;

/* A file of helpers calls this when it is loaded. It opens no device. */
void freia_rt_cl_start(void);
/* NULL if the routine is to run on the host. `pixels` is the size of its images. */
freia_rt_cl *freia_rt_cl_begin(const freia_rt_cl_program *program, uint64_t pixels, freia_rt_cl_timer *timer);
/* The number of a new frame on the device, whose contents are undefined. */
int32_t freia_rt_cl_frame(freia_rt_cl *cl, uint32_t width, uint32_t height, uint32_t pixel_bytes);
/* Copies as many rows, and as many bytes of each, as both have. */
bool freia_rt_cl_load(freia_rt_cl *cl, int32_t frame, const freia_rt_image *image);
/* `arguments` has the numbers of the frames, then the scalars. Waits, unless `totals` is NULL. */
bool freia_rt_cl_launch(freia_rt_cl *cl, int32_t kernel, uint32_t width, uint32_t height,
    const int32_t *arguments, int64_t *totals);
/* Asks the last call to copy a frame to an image. A frame goes to one image at most. */
void freia_rt_cl_store(freia_rt_cl *cl, int32_t frame, const freia_rt_image *image);
/* Stores all images and returns true, or else stores none. */
bool freia_rt_cl_end(freia_rt_cl *cl);
/* Says that the host has now done the work instead. */
void freia_rt_cl_time_host(const freia_rt_cl_timer *timer);

#ifdef __cplusplus
}
#endif

#endif
