/* The threads that share a helper's tasks.
 *
 * The caller takes tasks too, and waits only for those that another thread has started. So a job
 * ends even if no worker could be started.
 *
 * Workers live as long as some thread that has used them. They therefore never keep the process
 * alive, and are gone before the library is unloaded. */

typedef struct {
    void (*task)(void *context, size_t index);
    void *context;
    /* The signals that a worker blocks while it runs a task. At other times it blocks all. */
    sigset_t mask;
    size_t count, started, ended;
} rt_pool_job;

/* All but `rt_pool_owner` belong to the lock. */
static pthread_mutex_t rt_pool_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t rt_job_posted = PTHREAD_COND_INITIALIZER, rt_job_ended = PTHREAD_COND_INITIALIZER;
static pid_t rt_pool_owner;
static struct {
    rt_pool_job *job;
    /* How many living threads have used the pool. */
    size_t callers;
    /* A worker that could not be started is not tried again. */
    size_t tried, running;
    pthread_t workers[RT_MOST_THREADS];
    /* A worker ends when this is no longer the number that it was started with. */
    uintptr_t generation;
} rt_pool;

/* The pool belongs to the first process that asks. A child of `fork` has none of its threads, and
 * may find its lock held. */
static bool rt_owns_pool(void)
{
    const pid_t self = getpid();
    return rt_replace(&rt_pool_owner, 0, self) || rt_load(&rt_pool_owner) == self;
}

/* Runs tasks until none is left to start. The lock is held, except during a task. */
static void rt_run_tasks(bool is_worker)
{
    rt_pool_job *job;
    while ((job = rt_pool.job) && job->started < job->count) {
        const size_t index = job->started++;
        sigset_t all;
        pthread_mutex_unlock(&rt_pool_lock);
        if (is_worker)
            pthread_sigmask(SIG_SETMASK, &job->mask, &all);
        job->task(job->context, index);
        if (is_worker)
            pthread_sigmask(SIG_SETMASK, &all, NULL);
        pthread_mutex_lock(&rt_pool_lock);
        if (++job->ended == job->count)
            pthread_cond_signal(&rt_job_ended);
    }
}

static void *rt_work(void *generation)
{
    pthread_mutex_lock(&rt_pool_lock);
    for (rt_run_tasks(true); rt_pool.generation == (uintptr_t)generation; rt_run_tasks(true))
        pthread_cond_wait(&rt_job_posted, &rt_pool_lock);
    pthread_mutex_unlock(&rt_pool_lock);
    return NULL;
}

/* The destructor of a caller's slot. The last caller stops the workers. */
static void rt_leave_pool(void *unused)
{
    pthread_t workers[RT_MOST_THREADS];
    size_t count = 0;
    (void)unused;
    if (!rt_owns_pool())
        return;
    pthread_mutex_lock(&rt_pool_lock);
    if (--rt_pool.callers == 0) {
        for (; count < rt_pool.running; count++)
            workers[count] = rt_pool.workers[count];
        rt_pool.tried = rt_pool.running = 0;
        rt_pool.generation++;
        pthread_cond_broadcast(&rt_job_posted);
    }
    pthread_mutex_unlock(&rt_pool_lock);
    while (count--)
        pthread_join(workers[count], NULL);
}

/* False if the pool is busy with another job. */
static bool rt_run_job(rt_pool_job *job, freia_rt_slot *slot)
{
    const size_t threads = freia_rt_threads(), wanted = (job->count < threads ? job->count : threads) - 1;
    bool is_free;
    pthread_mutex_lock(&rt_pool_lock);
    rt_pool.callers += !slot->destroy;
    slot->destroy = rt_leave_pool;
    if ((is_free = !rt_pool.job)) {
        for (; rt_pool.tried < wanted; rt_pool.tried++)
            rt_pool.running += freia_rt_start_thread(&rt_pool.workers[rt_pool.running], "freia", rt_work,
                (void *)rt_pool.generation);
        rt_pool.job = job;
        pthread_cond_broadcast(&rt_job_posted);
        rt_run_tasks(false);
        while (job->ended < job->count)
            pthread_cond_wait(&rt_job_ended, &rt_pool_lock);
        rt_pool.job = NULL;
    }
    pthread_mutex_unlock(&rt_pool_lock);
    return is_free;
}

/* Runs all the tasks with the workers' help, or else runs none and returns false. */
static bool rt_share_tasks(size_t count, void (*task)(void *, size_t), void *context)
{
    const freia_rt_thread_state saved = freia_rt_begin_unnoticed();
    freia_rt_slot *slots = rt_owns_pool() ? freia_rt_hold_slots() : NULL;
    bool shared = false;
    if (slots) {
        rt_pool_job job = {.task = task, .context = context, .count = count};
        freia_rt_all_signals_but_faults(&job.mask);
        shared = rt_run_job(&job, &slots[RT_SLOT_WORKERS]);
        freia_rt_release_slots();
    }
    freia_rt_end_unnoticed(saved);
    return shared;
}
