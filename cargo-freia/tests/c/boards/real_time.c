/* Usage: real_time THREADS [SCRATCH_BYTES]
 * Warms up, runs more frames, and prints their checksum and what they took from the system. */
#include <assert.h>
#include <stdlib.h>

#include "frames.h"

long count_allocations(void), count_threads(void);

static frames images;

static void run_all(void *sum)
{
    for (int which = 0; which < PIPELINES; which++)
        *(uint32_t *)sum = run(&images, which, *(uint32_t *)sum);
}

int main(int argc, char **argv)
{
    uint32_t sum = 1, unused = 2;
    freia_read_counter(FREIA_HELPER_RUNS);
    freia_set_threads((unsigned)atoi(argv[1]));
    if (argc > 2) {
        const size_t bytes = (size_t)atol(argv[2]);
        assert(freia_set_scratch((char *)malloc(bytes + 1) + 1, bytes) == 0 && freia_warm_up(NULL, NULL) == 0);
    } else {
        assert(freia_warm_up(NULL, NULL) == -1 && freia_warm_up(run_all, &unused) == 0);
        /* A second warm-up keeps what the first found. */
        assert(freia_warm_up(NULL, NULL) == 0);
    }
    const long allocations = count_allocations(), workers = count_threads();
    const uint64_t runs = freia_read_counter(FREIA_HELPER_RUNS);
    for (int frame = 0; frame < 3; frame++)
        run_all(&sum);
    const long taken = count_allocations() - allocations + count_threads() - workers;
    printf("checksum %u\nworkers %ld\ntaken %ld\n", sum, workers, taken);
    printf("helper_runs %d\n", (int)(freia_read_counter(FREIA_HELPER_RUNS) - runs));
    return 0;
}
