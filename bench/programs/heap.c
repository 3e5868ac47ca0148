/* Watches a workload's use of glibc's heap. Link it with -Wl,--wrap=NAME, for either name below.
 * At exit it prints the mean allocations of a frame after the first, and the bytes that all frames kept. */
#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);

static atomic_size_t allocations;
static size_t frames, before_frame, after_first_frame, at_start, kept;

void *malloc(size_t bytes) { return allocations++, __libc_malloc(bytes); }
void *calloc(size_t count, size_t bytes) { return allocations++, __libc_calloc(count, bytes); }
void *realloc(void *old, size_t bytes) { return allocations++, __libc_realloc(old, bytes); }
void *aligned_alloc(size_t to, size_t bytes) { return allocations++, __libc_memalign(to, bytes); }
void *memalign(size_t to, size_t bytes) { return aligned_alloc(to, bytes); }

int posix_memalign(void **block, size_t to, size_t bytes)
{
    *block = aligned_alloc(to, bytes);
    return *block ? 0 : ENOMEM;
}

static size_t bytes_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void report(void) { fprintf(stderr, "%f %zu\n", (double)after_first_frame / (frames - 1), kept); }

static void begin_frame(void)
{
    if (frames == 0) {
        atexit(report);
        at_start = bytes_in_use();
    }
    before_frame = allocations;
}

static void end_frame(void)
{
    if (frames++ > 0)
        after_first_frame += allocations - before_frame;
    kept = bytes_in_use() - at_start;
}

#define WATCH(result, name, parameters, arguments)         \
    __attribute__((weak)) result __real_##name parameters; \
    result __wrap_##name parameters                        \
    {                                                      \
        begin_frame();                                     \
        result value = __real_##name arguments;            \
        end_frame();                                       \
        return value;                                      \
    }

WATCH(int, workload, (void *out, void *in, void *measure), (out, in, measure))
WATCH(double, _Z8workloadRKN2cv3MatERS0_, (void *frame, void *out), (frame, out))
