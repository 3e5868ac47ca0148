/* Statements that a pragma repeats, delays or gives other variables. For OpenMP. */
#include <omp.h>

#include "common.h"

#define CASE(name) static int name(image out, image in, int n)

CASE(once_a_thread)
{
    image sum = freia_common_create_data(8, 9, 4);
    int32_t volume = 0, turns = 0;
#pragma omp parallel num_threads(3)
    {
#pragma omp critical
        {
            turns++;
            freia_aipo_addsat(sum, sum, in);
            freia_aipo_global_vol(sum, &volume);
            freia_aipo_add_const(out, out, turns + n);
        }
    }
    freia_common_destruct_data(sum);
    return volume;
}

CASE(a_task_that_runs_later)
{
    int level = 1;
#pragma omp parallel num_threads(1)
    {
        int late = 0, gate = 0;
#pragma omp task shared(late) depend(out : gate)
        {
            freia_aipo_not(out, in);
            late = 5;
            freia_aipo_add_const(out, out, n);
        }
#pragma omp taskwait
        level += late + gate;
    }
    return level;
}

/* The barrier has no statement after it, and keeps the two threads in step. */
static void step(image own, int *done)
{
    freia_aipo_not(own, own);
    freia_aipo_add_const(own, own, 1);
    *done = 1;
#pragma omp barrier
}

CASE(a_barrier_at_the_end)
{
    int done[2] = {0}, seen = 0;
#pragma omp parallel num_threads(2)
    {
        int me = omp_get_thread_num();
        if (me)
            for (double start = omp_get_wtime(); omp_get_wtime() < start + 0.02;) {}
        step(me ? in : out, &done[me]);
        freia_aipo_add_const(me ? in : out, me ? in : out, n);
        if (!me)
            seen = done[1];
    }
    return seen;
}

CASE(private_copies)
{
    int size = 2;
#pragma omp parallel num_threads(1) reduction(+ : size)
    {
        freia_cipo_dilate(out, in, 8, size);
        freia_aipo_add_const(out, out, n);
    }
    return size;
}

static int slow(image out, image in)
{
    return freia_aipo_add_const(out, in, 50);
}

#pragma omp declare variant(slow) match(construct = {parallel})
static int fast(image out, image in)
{
    return freia_aipo_add_const(out, in, 1);
}

CASE(variants)
{
#pragma omp parallel num_threads(1)
    {
        fast(out, in);
        freia_aipo_add_const(out, out, n);
    }
    return 0;
}

int main(void)
{
    int (*const cases[])(image, image, int) = {once_a_thread, a_task_that_runs_later,
        a_barrier_at_the_end, private_copies, variants};
    return run_cases(cases, sizeof cases / sizeof *cases);
}
