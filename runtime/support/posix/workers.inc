/* The threads that share a helper's tasks.
 *
 * The caller takes tasks too, and waits only for those that another thread has started. So a job
 * ends even if no worker could be started, or none gets a processor.
 *
 * Waking a thread takes as long as a small pass. So a thread that waits spins for a moment before it
 * sleeps, and a job that finds the workers awake takes no lock.
 *
 * Workers live as long as some thread that has used them. They therefore never keep the process
 * alive, and are gone before the library is unloaded. */

#include <sched.h>

/* About 0.1 ms, which bridges the gaps between the passes of a frame, and costs a worker 0.3% of its time at
 * 30 frames a second. Polls are counted, since a program whose clock is simulated would see us read it. */
enum { RT_SPIN_ROUNDS = 32, RT_POLLS_PER_ROUND = 128 };

/* The caller takes tasks from the first on, and workers from the last back. So with two threads each
 * keeps to its own rows from one pass to the next, and finds them in its cache. */
typedef struct {
    void (*task)(void *context, size_t index);
    void *context;
    /* The signals that a worker blocks while it runs tasks. At other times it blocks all. */
    sigset_t mask;
    size_t last_taken;
} rt_pool_job;

/* Where threads sleep. `sleepers` is raised under the pool's lock, before a last look at what they wait for. */
typedef struct {
    pthread_cond_t signal;
    size_t sleepers;
} rt_pool_event;

static pthread_mutex_t rt_pool_lock = PTHREAD_MUTEX_INITIALIZER;
static rt_pool_event rt_job_posted = {PTHREAD_COND_INITIALIZER, 0}, rt_job_ended = {PTHREAD_COND_INITIALIZER, 0};
static pid_t rt_pool_owner;
static struct {
    /* The caller that sets `job` has the pool to itself, and clears it when no task is unfinished. */
    rt_pool_job *job;
    size_t unstarted, unfinished;
    /* A worker ends when this is no longer the number that it was started with. */
    uintptr_t generation;
    /* The rest changes under the lock. First, how many living threads have used the pool. */
    size_t callers;
    /* A worker that could not be started is not tried again. */
    size_t tried, running;
    pthread_t workers[RT_MOST_THREADS];
} rt_pool;

/* The pool belongs to the first process that asks. A child of `fork` has none of its threads, and
 * may find its lock held. It may post a job, and then runs every task itself. */
static bool rt_lock_own_pool(void)
{
    const pid_t self = getpid();
    return (rt_replace(&rt_pool_owner, 0, self) || rt_load(&rt_pool_owner) == self)
        && pthread_mutex_lock(&rt_pool_lock) == 0;
}

static void rt_pause(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __asm__ volatile("pause");
#elif defined(__aarch64__) || (defined(__arm__) && __ARM_ARCH >= 7)
    __asm__ volatile("isb");
#endif
}

/* Whether a worker of that generation has something to do. */
static bool rt_is_needed(uintptr_t generation)
{
    return rt_load(&rt_pool.unstarted) || rt_load(&rt_pool.generation) != generation;
}

static bool rt_has_job_ended(uintptr_t unused)
{
    (void)unused;
    return !rt_load(&rt_pool.unfinished);
}

/* Returns when `has_come(argument)` holds, or when the thread is woken. */
static void rt_await(rt_pool_event *event, bool (*has_come)(uintptr_t), uintptr_t argument)
{
    int round, polls;
    for (round = 0; round < RT_SPIN_ROUNDS; round++) {
        for (polls = 0; polls < RT_POLLS_PER_ROUND; polls++, rt_pause())
            if (has_come(argument))
                return;
        /* An idle worker must not keep a thread that has work from its processor. */
        if (event == &rt_job_posted)
            sched_yield();
    }
    pthread_mutex_lock(&rt_pool_lock);
    rt_add(&event->sleepers, 1);
    if (!has_come(argument))
        pthread_cond_wait(&event->signal, &rt_pool_lock);
    rt_add(&event->sleepers, (size_t)-1);
    pthread_mutex_unlock(&rt_pool_lock);
}

/* Wakes up to `most` sleepers. What they wait for has come already. */
static void rt_wake(rt_pool_event *event, size_t most)
{
    const size_t sleepers = rt_load(&event->sleepers);
    if (!sleepers || !rt_lock_own_pool())
        return;
    /* All that were counted are asleep by now, and will find the lock free. */
    pthread_mutex_unlock(&rt_pool_lock);
    if (most >= sleepers)
        pthread_cond_broadcast(&event->signal);
    else
        while (most--)
            pthread_cond_signal(&event->signal);
}

/* Takes the right to run one task. The job then lasts until that is reported as finished. */
static bool rt_claim_task(void)
{
    size_t left;
    while ((left = rt_load(&rt_pool.unstarted)))
        if (rt_replace(&rt_pool.unstarted, left, left - 1))
            return true;
    return false;
}

/* A worker's share of a job, of which it has claimed a task. */
static void rt_help(rt_pool_job *job)
{
    size_t finished = 0;
    sigset_t all;
    pthread_sigmask(SIG_SETMASK, &job->mask, &all);
    do {
        job->task(job->context, rt_add(&job->last_taken, (size_t)-1) - 1);
        finished++;
    } while (rt_claim_task());
    /* Before the caller goes on, since the program may then block one of these signals. */
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    if (rt_add(&rt_pool.unfinished, 0 - finished) == finished)
        rt_wake(&rt_job_ended, 1);
}

static void *rt_work(void *generation)
{
    while (rt_load(&rt_pool.generation) == (uintptr_t)generation)
        if (rt_claim_task())
            rt_help(rt_load(&rt_pool.job));
        else
            rt_await(&rt_job_posted, rt_is_needed, (uintptr_t)generation);
    return NULL;
}

/* The destructor of a caller's slot. The last caller stops the workers. */
static void rt_leave_pool(void *unused)
{
    pthread_t workers[RT_MOST_THREADS];
    size_t count = 0;
    (void)unused;
    if (!rt_lock_own_pool())
        return;
    if (--rt_pool.callers == 0) {
        for (; count < rt_pool.running; count++)
            workers[count] = rt_pool.workers[count];
        rt_pool.tried = rt_pool.running = 0;
        rt_add(&rt_pool.generation, 1);
        pthread_cond_broadcast(&rt_job_posted.signal);
    }
    pthread_mutex_unlock(&rt_pool_lock);
    while (count--)
        pthread_join(workers[count], NULL);
}

/* Counts the thread that has the pool among its callers, and starts the workers that it lacks. */
static void rt_start_workers(size_t wanted, freia_rt_slot *slot)
{
    if ((slot->destroy && rt_pool.tried >= wanted) || !rt_lock_own_pool())
        return;
    rt_pool.callers += !slot->destroy;
    slot->destroy = rt_leave_pool;
    for (; rt_pool.tried < wanted; rt_pool.tried++)
        rt_pool.running += freia_rt_start_thread(&rt_pool.workers[rt_pool.running], "freia", rt_work,
            (void *)rt_pool.generation);
    pthread_mutex_unlock(&rt_pool_lock);
}

/* False if the pool is busy with another job. */
static bool rt_run_job(rt_pool_job *job, size_t count, freia_rt_slot *slot)
{
    const size_t threads = freia_rt_threads(), wanted = (count < threads ? count : threads) - 1;
    size_t finished = 0;
    if (!rt_replace(&rt_pool.job, NULL, job))
        return false;
    rt_start_workers(wanted, slot);
    freia_rt_all_signals_but_faults(&job->mask);
    job->last_taken = count;
    rt_store(&rt_pool.unfinished, count - 1);
    rt_store(&rt_pool.unstarted, count - 1);
    rt_wake(&rt_job_posted, wanted);
    job->task(job->context, 0);
    while (rt_claim_task())
        job->task(job->context, ++finished);
    rt_add(&rt_pool.unfinished, 0 - finished);
    while (rt_load(&rt_pool.unfinished))
        rt_await(&rt_job_ended, rt_has_job_ended, 0);
    rt_store(&rt_pool.job, NULL);
    return true;
}

/* Runs all the tasks with the workers' help, or else runs none and returns false. */
static bool rt_share_tasks(size_t count, void (*task)(void *, size_t), void *context)
{
    const freia_rt_thread_state saved = freia_rt_begin_unnoticed();
    freia_rt_slot *slots = freia_rt_hold_slots();
    bool shared = false;
    if (slots) {
        rt_pool_job job = {.task = task, .context = context};
        shared = rt_run_job(&job, count, &slots[RT_SLOT_WORKERS]);
        freia_rt_release_slots();
    }
    freia_rt_end_unnoticed(saved);
    return shared;
}

static void rt_do_nothing(void *context, size_t index)
{
    (void)context, (void)index;
}

/* Starts the workers that any later job of this thread could ask for. False if another thread's jobs keep the
 * pool busy for a second. */
static bool rt_start_all_workers(void)
{
    const struct timespec millisecond = {0, 1000000};
    const size_t threads = freia_rt_threads();
    int waited;
    for (waited = 0; threads > 1 && !rt_share_tasks(threads, rt_do_nothing, NULL); waited++) {
        if (waited == 1000)
            return false;
        nanosleep(&millisecond, NULL);
    }
    return true;
}
