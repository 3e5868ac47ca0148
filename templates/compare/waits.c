/* Keeps sleeps and deadlines in step with the clocks of clocks.c. A program that paces its frames
 * would otherwise sleep ever longer, and a deadline would be over before the wait began. */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/select.h>

#define IS_STEPPED() (start_date && is_in_program(__builtin_return_address(0)))

static int64_t nanoseconds(struct timespec time) { return time.tv_sec * (int64_t)BILLION + time.tv_nsec; }

/* How often a thread polls differs from run to run, so short and repeated sleeps take no time. */
static void count_sleep(int64_t length)
{
    if (has_looked && length > STEP_NANOSECONDS)
        thread_time += length;
    has_looked = 0;
}

#define REPLACE_SLEEP(type, name, parameters, arguments, length) \
    REPLACE(type, name, parameters) \
    { \
        if (IS_STEPPED()) \
            count_sleep(length); \
        return REAL(name) arguments; \
    }

REPLACE_SLEEP(unsigned, sleep, (unsigned seconds), (seconds), seconds * (int64_t)BILLION)
REPLACE_SLEEP(int, usleep, (useconds_t length), (length), length * INT64_C(1000))
REPLACE_SLEEP(int, nanosleep, (const struct timespec *length, struct timespec *left), (length, left),
              length ? nanoseconds(*length) : 0)
REPLACE_SLEEP(int, poll, (struct pollfd *files, nfds_t count, int length), (files, count, length),
              count ? 0 : length * INT64_C(1000000))
REPLACE_SLEEP(int, select, (int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *length),
              (count, in, out, odd, length),
              in || out || odd || !length ? 0 : length->tv_sec * (int64_t)BILLION + length->tv_usec * INT64_C(1000))

/* A deadline on a real clock, and on the thread's. */
typedef struct {
    struct timespec real;
    int64_t stepped;
} Deadline;

/* Only the size of a deadline tells its clock, since a condition variable does not. */
static Deadline translate(struct timespec deadline)
{
    int is_date = deadline.tv_sec >= start_date / 2;
    struct timespec now, stepped = {deadline.tv_sec - (is_date ? start_date : 0), deadline.tv_nsec};
    if (stepped.tv_sec < 0 || stepped.tv_sec > INT32_MAX)
        return (Deadline){deadline, 0};
    int64_t left = nanoseconds(stepped) - thread_time;
    REAL(clock_gettime)(is_date ? CLOCK_REALTIME : CLOCK_MONOTONIC, &now);
    return (Deadline){as_timespec(now.tv_sec, now.tv_nsec + (left > 0 ? left : 0)), nanoseconds(stepped)};
}

static void reach(Deadline deadline)
{
    if (thread_time < deadline.stepped)
        thread_time = deadline.stepped;
}

REPLACE(int, clock_nanosleep, (clockid_t clock, int flags, const struct timespec *time, struct timespec *left))
{
    if (!IS_STEPPED() || !time)
        return REAL(clock_nanosleep)(clock, flags, time, left);
    if (!(flags & TIMER_ABSTIME))
        return count_sleep(nanoseconds(*time)), REAL(clock_nanosleep)(clock, flags, time, left);
    Deadline deadline = translate(*time);
    reach(deadline);
    return REAL(clock_nanosleep)(clock, flags, &deadline.real, left);
}

/* Asked by name alone, glibc may give a function for its first layout of condition variables. */
static void *newest(const char *name)
{
    void *function = NULL;
#ifdef __GLIBC__
    function = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
#endif
    return function ? function : dlsym(RTLD_NEXT, name);
}

/* `parameters` end with `until`, and the arguments are those before it. */
#define REPLACE_WAIT(name, parameters, ...) \
    REPLACE(int, name, parameters) \
    { \
        __typeof__(&our_##name) real = newest(#name); \
        if (!IS_STEPPED() || !until) \
            return real(__VA_ARGS__, until); \
        Deadline deadline = translate(*until); \
        int status = real(__VA_ARGS__, &deadline.real); \
        if ((status < 0 ? errno : status) == ETIMEDOUT) \
            reach(deadline); \
        return status; \
    }

typedef const struct timespec *Until;
REPLACE_WAIT(sem_timedwait, (sem_t *semaphore, Until until), semaphore)
REPLACE_WAIT(sem_clockwait, (sem_t *semaphore, clockid_t clock, Until until), semaphore, clock)
REPLACE_WAIT(pthread_mutex_timedlock, (pthread_mutex_t *mutex, Until until), mutex)
REPLACE_WAIT(pthread_timedjoin_np, (pthread_t thread, void **result, Until until), thread, result)
REPLACE_WAIT(pthread_cond_timedwait, (pthread_cond_t *condition, pthread_mutex_t *mutex, Until until), condition, mutex)
REPLACE_WAIT(pthread_cond_clockwait, (pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock, Until until),
             condition, mutex, clock)
