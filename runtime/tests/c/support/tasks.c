/* Three threads hand out jobs at once. Each prints how many of its tasks ran. */
#include "../../../support/freia_support.inc"

#include <assert.h>
#include <pthread.h>

static void count_run(void *runs, size_t index)
{
    __atomic_fetch_add((int *)runs + index, 1, __ATOMIC_RELAXED);
}

static void *hand_out_jobs(void *unused)
{
    int total = 0;
    for (size_t job = 0; job < 1500; job++) {
        int runs[9] = {0};
        freia_rt_parallel(job % 9, count_run, runs);
        for (size_t at = 0; at < 9; at++) {
            assert(runs[at] == (at < job % 9));
            total += runs[at];
        }
    }
    printf("%d tasks\n", total);
    return unused;
}

int main(void)
{
    pthread_t callers[3];
    for (int at = 0; at < 3; at++)
        pthread_create(&callers[at], NULL, hand_out_jobs, NULL);
    for (int at = 0; at < 3; at++)
        pthread_join(callers[at], NULL);
    return 0;
}
