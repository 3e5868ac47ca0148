/* Times each frame of a FREIA workload, after a warm-up. Link it with -Wl,--wrap=workload. At exit it prints the
 * microseconds of the median frame, of the one that 99.9% do not exceed, and of the worst. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "workload.h"

enum { MOST_FRAMES = 10000 };

static double microseconds[MOST_FRAMES], busy;
static size_t frames;

__typeof__(workload) __real_workload;

struct call {
    freia_data2d *out, **in;
    int32_t *measure;
};

static void run(void *context)
{
    const struct call *call = context;
    __real_workload(call->out, call->in, call->measure);
}

static int ascending(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

static void report(void)
{
    qsort(microseconds, frames, sizeof *microseconds, ascending);
    fprintf(stderr, "%f %f %f\n", microseconds[frames / 2], microseconds[frames * 999 / 1000], microseconds[frames - 1]);
}

freia_status __wrap_workload(freia_data2d *out, freia_data2d *in[3], int32_t *measure)
{
    struct timespec start, end;
    if (frames == 0) {
        memset(microseconds, 0, sizeof microseconds);
        if (freia_warm_up(run, &(struct call){out, in, measure}) != 0 || atexit(report) != 0)
            abort();
    }
    clock_gettime(CLOCK_MONOTONIC, &start);
    const freia_status status = __real_workload(out, in, measure);
    clock_gettime(CLOCK_MONOTONIC, &end);
    if (frames < MOST_FRAMES)
        microseconds[frames++] = (end.tv_sec - start.tv_sec) * 1e6 + (end.tv_nsec - start.tv_nsec) / 1e3;
    /* Linux stops a real-time thread that takes more than 95% of the time. */
    if ((busy += microseconds[frames - 1]) > 100000)
        busy = 0, nanosleep(&(struct timespec){0, 10000000}, NULL);
    return status;
}
