/* Ends the process when only a driver's threads are left.
 *
 * If `main` leaves by `pthread_exit`, the process ends with its last thread. OpenCL has no call that
 * stops a driver's threads, so a thread of ours watches for that moment and calls `exit`. */

#include <dirent.h>
#include <fcntl.h>

/* Of the watchdog, and of the threads that a driver starts while it is set up. */
#define RT_CL_THREAD_NAME "freia-opencl"

static pthread_mutex_t rt_cl_watchdog_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    bool is_started, is_stopped;
    pthread_t thread;
    pthread_cond_t stopped;
    /* The signals that a thread of the program blocked. */
    sigset_t programs_mask;
} rt_cl_watchdog;

/* The start of a file, or nothing. */
static void rt_cl_read_file(char *text, size_t room, const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = file < 0 ? 0 : read(file, text, room - 1);
    text[length < 0 ? 0 : length] = '\0';
    if (file >= 0)
        close(file);
}

/* Whether a thread has inherited our name, or has the one that NVIDIA's driver gives it. */
static bool rt_cl_is_drivers_thread(long thread)
{
    char path[64], name[32];
    snprintf(path, sizeof path, "/proc/self/task/%ld/comm", thread);
    rt_cl_read_file(name, sizeof name, path);
    return strcmp(name, RT_CL_THREAD_NAME "\n") == 0 || strcmp(name, "cuda-EvtHandlr\n") == 0;
}

/* Whether the first thread has ended, and all others are the driver's. */
static bool rt_cl_is_program_over(void)
{
    DIR *tasks = opendir("/proc/self/task");
    const struct dirent *task;
    char status[8192], all[64];
    long *named = NULL, *grown;
    size_t count = 0;
    bool is_over;
    if (!tasks)
        return false;
    while ((task = readdir(tasks))) {
        const long thread = strtol(task->d_name, NULL, 10);
        if (rt_cl_is_drivers_thread(thread) && (grown = realloc(named, (count + 1) * sizeof *named)))
            (named = grown)[count++] = thread;
    }
    closedir(tasks);
    /* A listing can miss threads that come and go. This count is of one moment, and the named threads
     * were alive both before it and after. */
    rt_cl_read_file(status, sizeof status, "/proc/self/status");
    snprintf(all, sizeof all, "\nThreads:\t%zu\n", count + 1);
    is_over = strstr(status, "\nState:\tZ") && strstr(status, all);
    while (is_over && count)
        is_over = rt_cl_is_drivers_thread(named[--count]);
    free(named);
    return is_over;
}

/* Sleeps for a tenth of a second. False if the watchdog is to stop. */
static bool rt_cl_watchdog_sleeps(void)
{
    enum { PERIOD = 100000000, SECOND = 1000000000 };
    struct timespec until;
    bool is_stopped;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + PERIOD) / SECOND;
    until.tv_nsec = (until.tv_nsec + PERIOD) % SECOND;
    pthread_mutex_lock(&rt_cl_watchdog_lock);
    if (!rt_cl_watchdog.is_stopped)
        pthread_cond_timedwait(&rt_cl_watchdog.stopped, &rt_cl_watchdog_lock, &until);
    is_stopped = rt_cl_watchdog.is_stopped;
    pthread_mutex_unlock(&rt_cl_watchdog_lock);
    return !is_stopped;
}

static void *rt_cl_watch(void *unused)
{
    char target;
    while (rt_cl_watchdog_sleeps())
        /* The link goes with the first thread. Unlike the listing, reading it takes no descriptor. */
        if (readlink("/proc/self/exe", &target, 1) < 0 && rt_cl_is_program_over()) {
            /* The C library would have done this on the program's last thread. */
            pthread_sigmask(SIG_SETMASK, &rt_cl_watchdog.programs_mask, NULL);
            exit(0);
        }
    return unused;
}

static void rt_cl_start_watchdog(void *unused)
{
    pthread_condattr_t monotonic;
    (void)unused;
    if (!rt_cl_is_owner())
        return;
    pthread_mutex_lock(&rt_cl_watchdog_lock);
    if (!rt_cl_watchdog.is_started && !rt_cl_watchdog.is_stopped) {
        pthread_condattr_init(&monotonic);
        pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
        pthread_cond_init(&rt_cl_watchdog.stopped, &monotonic);
        pthread_condattr_destroy(&monotonic);
        pthread_sigmask(SIG_BLOCK, NULL, &rt_cl_watchdog.programs_mask);
        rt_cl_watchdog.is_started = freia_rt_start_thread(&rt_cl_watchdog.thread, RT_CL_THREAD_NAME, rt_cl_watch, NULL);
    }
    pthread_mutex_unlock(&rt_cl_watchdog_lock);
}

/* Nothing needs watching until a thread that has used the driver ends. */
static void rt_cl_watch_after_this_thread(void)
{
    freia_rt_slot *slots = freia_rt_hold_slots();
    if (slots) {
        slots[RT_SLOT_OPENCL].destroy = rt_cl_start_watchdog;
        freia_rt_release_slots();
    }
}

static void rt_cl_stop_watchdog(void)
{
    bool is_running;
    pthread_mutex_lock(&rt_cl_watchdog_lock);
    rt_cl_watchdog.is_stopped = true;
    if ((is_running = rt_cl_watchdog.is_started))
        pthread_cond_signal(&rt_cl_watchdog.stopped);
    pthread_mutex_unlock(&rt_cl_watchdog_lock);
    if (is_running && !pthread_equal(rt_cl_watchdog.thread, pthread_self()))
        pthread_join(rt_cl_watchdog.thread, NULL);
}
