/* Fits the driver into the life of the process: its signals, `fork`, `exit` and `dlclose`. */

static pid_t rt_cl_owner;
static int rt_cl_is_exiting, rt_cl_runs;
static RT_THREAD_LOCAL bool rt_cl_is_in_run;

/* The device belongs to the first process that asks. A child of `fork` has none of the driver's threads,
 * and may find locks held. */
static bool rt_cl_is_owner(void)
{
    const pid_t self = getpid();
    return rt_replace(&rt_cl_owner, 0, self) || rt_load(&rt_cl_owner) == self;
}

/* Calls of the driver go between these two. Any thread that they start inherits neither the program's
 * signals nor its floating-point traps. */
typedef struct {
    freia_rt_thread_state thread;
    fenv_t floats;
    sigset_t mask;
} rt_cl_caller;

static void rt_cl_enter_driver(rt_cl_caller *saved)
{
    sigset_t mask;
    saved->thread = freia_rt_begin_unnoticed();
    /* The whole environment, since a driver's compiler may use `long double`. */
    feholdexcept(&saved->floats);
    fesetround(FE_TONEAREST);
    freia_rt_all_signals_but_faults(&mask);
    pthread_sigmask(SIG_SETMASK, &mask, &saved->mask);
}

static void rt_cl_leave_driver(const rt_cl_caller *saved)
{
    pthread_sigmask(SIG_SETMASK, &saved->mask, NULL);
    fesetenv(&saved->floats);
    freia_rt_end_unnoticed(saved->thread);
}

#if defined(__linux__)
#include "handlers.inc"
#include "watchdog.inc"
#endif

/* Between those two, runs one of the rare steps in which a driver loads, compiles or starts threads. */
static bool rt_cl_set_up(bool (*step)(void *context), void *context)
{
#if defined(__linux__)
    rt_cl_handlers handlers;
    char name[16] = RT_CL_THREAD_NAME;
    sigset_t all, kept;
    bool succeeded;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &kept);
    rt_cl_save_handlers(&handlers);
    rt_cl_watch_after_this_thread();
    freia_rt_swap_thread_name(name);
    succeeded = step(context);
    freia_rt_swap_thread_name(name);
    rt_cl_restore_handlers(&handlers);
    pthread_sigmask(SIG_SETMASK, &kept, NULL);
    return succeeded;
#else
    return step(context);
#endif
}

static void rt_cl_end_run(void)
{
    rt_add(&rt_cl_runs, -1);
    rt_cl_is_in_run = false;
}

/* Makes `exit` on another thread wait. False during `exit`, and in a signal handler that has interrupted a run. */
static bool rt_cl_begin_run(void)
{
    if (rt_cl_is_in_run)
        return false;
    rt_cl_is_in_run = true;
    rt_add(&rt_cl_runs, 1);
    if (rt_load(&rt_cl_is_exiting))
        rt_cl_end_run();
    return rt_cl_is_in_run;
}

/* A driver's compiler crashes if `exit` destroys its globals under it, so `exit` comes here first. */
static void rt_cl_await_runs(void)
{
    /* The thread that exits may be one that a run waits for. */
    enum { MOST_MILLISECONDS = 30000 };
    const freia_rt_thread_state saved = freia_rt_begin_unnoticed();
    const struct timespec millisecond = {0, 1000000};
    int waited;
    if (!rt_exchange(&rt_cl_is_exiting, 1) && rt_cl_is_owner())
        for (waited = 0; waited < MOST_MILLISECONDS && rt_load(&rt_cl_runs) > (int)rt_cl_is_in_run; waited++)
            nanosleep(&millisecond, NULL);
    freia_rt_end_unnoticed(saved);
}

/* Exit handlers run latest first, so this follows each step in which the driver may add its own. */
static void rt_cl_precede_exit_handlers(void)
{
    atexit(rt_cl_await_runs);
}

#if defined(__linux__) && defined(__GLIBC__)
#include <sys/syscall.h>

/* What C++ registers a thread-local destructor with. glibc has it from 2.18 on. */
extern int __cxa_thread_atexit_impl(void (*destroy)(void *), void *value, void *module) __attribute__((__weak__));

static void rt_cl_end_first_thread(void *unused)
{
    (void)unused;
    rt_cl_await_runs();
}

/* Covers an `exit` on the first thread during such a step too: glibc runs that thread's thread-local
 * destructors before any handler. A plug-in goes without, since one would pin it. */
RT_PUBLIC void freia_rt_cl_start(void)
{
    static bool is_done;
    const freia_rt_thread_state saved = freia_rt_begin_unnoticed();
    if (__cxa_thread_atexit_impl && syscall(SYS_gettid) == getpid() && !is_done) {
        is_done = true;
        if (rt_cl_is_in_executable(&is_done))
            __cxa_thread_atexit_impl(rt_cl_end_first_thread, NULL, &is_done);
    }
    freia_rt_end_unnoticed(saved);
}
#else
RT_PUBLIC void freia_rt_cl_start(void)
{
}
#endif

static void rt_cl_close_device(void);

/* Runs at `exit`, and at `dlclose`. */
__attribute__((__destructor__)) static void rt_cl_unload(void)
{
    rt_cl_caller saved;
    if (rt_load(&rt_cl_owner) != getpid())
        return;
    rt_cl_enter_driver(&saved);
#if defined(__linux__)
    rt_cl_stop_watchdog();
    rt_cl_forget_segments();
#endif
    /* `exit` has run its handlers by now, the driver's too. `dlclose` runs ours only afterwards. */
    if (!rt_exchange(&rt_cl_is_exiting, 1))
        rt_cl_close_device();
    rt_cl_leave_driver(&saved);
}
