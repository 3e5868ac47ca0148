/* Three threads hand out jobs at once. Each prints how many of its tasks ran. */
#include "../../../support/freia_support.inc"

#include <assert.h>
#include <pthread.h>
#include <time.h>

/* A program may simulate its clock, as `compare` does, and would then see each reading of ours. */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    (void)clock, (void)now;
    abort();
}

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

#if !defined(FREIA_RT_NO_POSIX)
/* No task ends before all four have started, and a worker's not before the caller sleeps. */
static void meet(void *arrived, size_t index)
{
    rt_add((int *)arrived, 1);
    while (rt_load((int *)arrived) < 4 || (index && !rt_load(&rt_job_ended.sleepers)))
        usleep(100);
}

/* A wake-up that is lost, or a thread that never stops spinning, makes this hang. */
static void sleep_and_wake(void)
{
    alarm(120);
    for (int job = 0; job < 10; job++) {
        int arrived = 0;
        freia_rt_parallel(4, meet, &arrived);
        while (job % 2 && rt_load(&rt_job_posted.sleepers) < 3)
            usleep(100);
    }
}
#else
#define sleep_and_wake()
#endif

int main(void)
{
    const int64_t start = freia_rt_nanoseconds();
    pthread_t callers[3];
    for (int at = 0; at < 3; at++)
        pthread_create(&callers[at], NULL, hand_out_jobs, NULL);
    for (int at = 0; at < 3; at++)
        pthread_join(callers[at], NULL);
    sleep_and_wake();
    assert(start > 0 && freia_rt_nanoseconds() > start);
    return 0;
}
