/* Watches a workload's use of glibc's heap. Link it with -Wl,--wrap=workload.
 * At exit it prints the allocations after the first frame, and the bytes that all frames kept. */
#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "workload.h"

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);
freia_status __real_workload(freia_data2d *, freia_data2d *[3], int32_t *);

static atomic_size_t allocations;
static size_t after_first_frame, kept;

void *malloc(size_t bytes) { return allocations++, __libc_malloc(bytes); }
void *calloc(size_t count, size_t bytes) { return allocations++, __libc_calloc(count, bytes); }
void *realloc(void *old, size_t bytes) { return allocations++, __libc_realloc(old, bytes); }
void *aligned_alloc(size_t to, size_t bytes) { return allocations++, __libc_memalign(to, bytes); }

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

static void report(void) { fprintf(stderr, "%zu %zu\n", after_first_frame, kept); }

freia_status __wrap_workload(freia_data2d *out, freia_data2d *in[3], int32_t *measure)
{
    static size_t frames, at_start;
    bool first = frames++ == 0;

    if (first) {
        atexit(report);
        at_start = bytes_in_use();
    }
    size_t before = allocations;
    freia_status status = __real_workload(out, in, measure);
    if (!first)
        after_first_frame += allocations - before;
    kept = bytes_in_use() - at_start;
    return status;
}
