/* Whether a routine runs on the device or on the host. Both give the same results, and which is faster
 * depends on the machine, the size and even the pixels, so both are timed.
 *
 * Threads share the times without a lock. A lost update only delays a good choice. */

/* The first runs of a size are two on the device, then two on the host. Each side starts cold. */
enum { RT_CL_DEVICE_TRIALS = 2, RT_CL_TRIALS = 4 };

/* The slower side is tried again once the faster has run for this many times as long as that takes. */
enum { RT_CL_PATIENCE = 64 };

static bool rt_cl_is_forced(void)
{
    enum { UNREAD, NO, YES };
    static int answer;
    if (rt_load(&answer) == UNREAD) {
        const char *given = getenv("FREIA_OPENCL_ALWAYS");
        rt_store(&answer, given && *given && strcmp(given, "0") != 0 ? YES : NO);
    }
    return rt_load(&answer) == YES;
}

/* The user asked for the device, and it frees the processor, so the host has to win clearly. */
static bool rt_cl_host_wins(double device, double host)
{
    return 1.25 * host < device;
}

/* Sets up the timer of one run, and says whether that is for the device. */
static bool rt_cl_place(const freia_rt_cl_program *program, uint64_t pixels, freia_rt_cl_timer *timer)
{
    size_t size = 0, runs;
    double device, host;
    bool on_host;
    if (!program->times || rt_cl_is_forced())
        return true;
    while (size + 1 < FREIA_RT_CL_SIZES && pixels >> (size + 1))
        size++;
    timer->times = &program->times[size];
    /* Times are kept for the least size of their class, in tenths of a microsecond. */
    timer->scale = (double)((uint64_t)1 << size) / (double)(pixels + !pixels) / 100;
    runs = rt_add(&timer->times->runs, 1);
    if (runs < RT_CL_TRIALS)
        return timer->is_trial = true, runs < RT_CL_DEVICE_TRIALS;
    device = (double)rt_load(&timer->times->device), host = (double)rt_load(&timer->times->host);
    on_host = rt_cl_host_wins(device, host);
    if ((double)(runs - RT_CL_TRIALS) * (on_host ? host : device) > RT_CL_PATIENCE * (on_host ? device : host)) {
        rt_store(&timer->times->runs, RT_CL_TRIALS);
        rt_store(on_host ? &timer->times->device : &timer->times->host, 0);
        return timer->is_trial = true, on_host;
    }
    return !on_host;
}

static void rt_cl_start_timer(freia_rt_cl_timer *timer)
{
    if (timer->times)
        timer->start = freia_rt_nanoseconds();
}

static double rt_cl_elapsed(const freia_rt_cl_timer *timer)
{
    return (double)(freia_rt_nanoseconds() - timer->start) * timer->scale;
}

/* Of trials the best counts. Other runs move the figure a little, so that one delay changes no choice. */
static void rt_cl_note_time(const freia_rt_cl_timer *timer, size_t *figure, double time)
{
    const double old = (double)rt_load(figure);
    if (old > 0 && timer->is_trial)
        time = time < old ? time : old;
    else if (old > 0)
        time = (3 * old + (time < 3 * old ? time : 3 * old)) / 4;
    rt_store(figure, time < UINT32_MAX ? (size_t)time + 1 : UINT32_MAX);
}

/* Whether a loop that is still launching should be left to the host. The pixels decide how long a
 * reconstruction takes, so this cannot wait for the next run. */
static bool rt_cl_is_losing(const freia_rt_cl_timer *timer, size_t launches, uint32_t kernels)
{
    enum { FREE_LAUNCHES = 32, FOR_EACH_KERNEL = 4 };
    return timer->times && launches > FREE_LAUNCHES + (size_t)FOR_EACH_KERNEL * kernels
        && rt_cl_elapsed(timer) > 2 * (double)rt_load(&timer->times->host);
}

/* Ends the device's part of a run. If the host takes over, the timer goes on for that. */
static void rt_cl_time_device(freia_rt_cl_timer *timer, bool has_ended)
{
    if (!timer->times)
        return;
    if (has_ended)
        rt_cl_note_time(timer, &timer->times->device, rt_cl_elapsed(timer));
    else
        timer->wasted = rt_cl_elapsed(timer), rt_cl_start_timer(timer);
}

RT_PUBLIC void freia_rt_cl_time_host(const freia_rt_cl_timer *timer)
{
    double time;
    if (!timer->times)
        return;
    time = rt_cl_elapsed(timer);
    rt_cl_note_time(timer, &timer->times->host, time);
    /* That is what it cost to choose the device. */
    if (timer->wasted > 0)
        rt_cl_note_time(timer, &timer->times->device, timer->wasted + time);
}
