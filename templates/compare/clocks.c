/* Where __FREIA_DATE gives the seconds to start from, a thread's clocks move one step each time it
 * reads one. Printed times, dated names and seeds are then the same in every run. */
#include <link.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>

enum { BILLION = 1000000000, STEP_NANOSECONDS = 1000000, MOST_SEGMENTS = 1024 };

static int64_t start_date;

/* The code that was loaded with the program. A device's driver comes later and keeps the real
 * clocks, or its readings would move the program's. */
static struct {
    uintptr_t start, size;
} segments[MOST_SEGMENTS];
static int segment_count;

static int add_segments(struct dl_phdr_info *object, size_t size, void *unused)
{
    for (int i = 0; i < object->dlpi_phnum && segment_count < MOST_SEGMENTS; i++)
        if (object->dlpi_phdr[i].p_type == PT_LOAD && object->dlpi_phdr[i].p_flags & PF_X) {
            segments[segment_count].start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
            segments[segment_count++].size = object->dlpi_phdr[i].p_memsz;
        }
    return 0;
}

__attribute__((constructor)) static void start_clocks(void)
{
    const char *date = getenv("__FREIA_DATE");
    start_date = date ? atoll(date) : 0;
    dl_iterate_phdr(add_segments, NULL);
}

static int is_in_program(void *caller)
{
    for (int i = 0; i < segment_count; i++)
        if ((uintptr_t)caller - segments[i].start < segments[i].size)
            return 1;
    return 0;
}

/* What this thread's clocks show, in nanoseconds, and whether it has looked since it last slept. */
static __thread int64_t thread_time;
static __thread int has_looked;

/* The nanoseconds that have passed for `caller`, or 0 if it is to read the real clock. */
static int64_t step_for(void *caller)
{
    static int is_noted;
    if (!is_in_program(caller))
        return 0;
    if (*folder && !__atomic_exchange_n(&is_noted, 1, __ATOMIC_RELAXED))
        record('C', "", "");
    has_looked = 1;
    return start_date ? thread_time += STEP_NANOSECONDS : 0;
}

#define STEP() step_for(__builtin_return_address(0))

static struct timespec as_timespec(int64_t start, int64_t passed)
{
    return (struct timespec){start + passed / BILLION, passed % BILLION};
}

static struct timeval as_timeval(int64_t start, int64_t passed)
{
    return (struct timeval){start + passed / BILLION, passed % BILLION / 1000};
}

REPLACE(int, clock_gettime, (clockid_t clock, struct timespec *now))
{
    static __typeof__(&our_clock_gettime) real;
    int64_t passed = STEP();
    if (!real)
        real = REAL(clock_gettime);
    if (!passed)
        return real(clock, now);
    int is_date = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
    *now = as_timespec(is_date ? start_date : 0, passed);
    return 0;
}

REPLACE(int, timespec_get, (struct timespec *now, int base))
{
    int64_t passed = STEP();
    return passed ? (*now = as_timespec(start_date, passed), base) : REAL(timespec_get)(now, base);
}

REPLACE(int, gettimeofday, (struct timeval *now, void *zone))
{
    int64_t passed = STEP();
    int status = REAL(gettimeofday)(now, zone);
    if (passed && now)
        *now = as_timeval(start_date, passed);
    return status;
}

REPLACE(time_t, time, (time_t *copy))
{
    int64_t passed = STEP();
    time_t now = passed ? start_date + passed / BILLION : REAL(time)(NULL);
    return copy ? *copy = now : now;
}

REPLACE(clock_t, clock, (void))
{
    int64_t passed = STEP();
    return passed ? passed / (BILLION / CLOCKS_PER_SEC) : REAL(clock)();
}

REPLACE(clock_t, times, (struct tms *used))
{
    int64_t passed = STEP();
    if (!passed)
        return REAL(times)(used);
    clock_t ticks = passed / (BILLION / sysconf(_SC_CLK_TCK));
    if (used)
        *used = (struct tms){.tms_utime = ticks};
    return ticks;
}

REPLACE(int, getrusage, (int who, struct rusage *used))
{
    int64_t passed = STEP();
    return passed ? (*used = (struct rusage){.ru_utime = as_timeval(0, passed)}, 0) : REAL(getrusage)(who, used);
}
