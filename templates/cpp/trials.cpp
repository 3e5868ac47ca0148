/* Where it is not known that a helper is faster, it is timed against OpenCV, and the loser runs no more.
 *
 * Sizes within a factor of two share a verdict. Threads share all this, and any result of their races will do. */

inline unsigned load(const unsigned &shared)
{
    enum { RELAXED };
    return __atomic_load_n(&shared, RELAXED);
}

inline void store(unsigned &shared, unsigned value)
{
    enum { RELAXED };
    __atomic_store_n(&shared, value, RELAXED);
}

enum { SIZE_CLASSES = 32 };

inline int size_class(int rows, int cols)
{
    return 31 - __builtin_clz(unsigned(rows) * unsigned(cols) | 1);
}

/* For each site, a bit for each size class at which its calls go straight to OpenCV. */
unsigned left_sizes[SITES];

/* Of one trace at one size class. */
struct Trial {
    unsigned runs;
    /* For the helper and for OpenCV: the shortest time, in picoseconds a pixel. */
    unsigned best[2];
} trials[TRACES][SIZE_CLASSES];

/* One run of a trace. It has no constructor, since it is part of a thread's state. */
class Timing {
public:
    /* Returns whether it is OpenCV's turn. */
    bool start(int number, const freia_view &image)
    {
        size = size_class(image.rows, image.cols);
        Trial &own = trials[number][size];
        const unsigned runs = load(own.runs);
        if (runs >= LAST_RUN || (size >= SURE_SIZE && traces.is_surely_faster(number)))
            return false;
        store(own.runs, runs + 1);
        if (runs < UNTIMED_RUNS)
            return false;
        trace = &traces.trace[number], trial = &own, pixels = double(image.rows) * image.cols;
        is_library = runs >= UNTIMED_RUNS + TURNS, is_last = runs + 1 == LAST_RUN;
        started = freia_rt_nanoseconds();
        return is_library;
    }

    void stop()
    {
        if (trial)
            finish();
    }

private:
    /* A program of a few frames is not worth it, and caches need to warm up. Below the sure size, fixed costs decide. */
    enum { UNTIMED_RUNS = 16, TURNS = 4, LAST_RUN = UNTIMED_RUNS + 2 * TURNS, SURE_SIZE = 14 };
    /* About what it costs to record a call and to replay it, which the program as written is spared. */
    enum { NANOSECONDS_A_CALL = 400 };

    __attribute__((__noinline__)) void finish()
    {
        const double nanoseconds = double(freia_rt_nanoseconds() - started);
        const double time = (nanoseconds + (is_library ? 0 : NANOSECONDS_A_CALL * trace->steps)) * 1e3 / pixels;
        const unsigned known = load(trial->best[is_library]), own = time < 4e9 ? unsigned(time) + 1 : ~0u;
        store(trial->best[is_library], known && known < own ? known : own);
        if (is_last && load(trial->best[1]) < load(trial->best[0]))
            for (int at = 0; at < trace->steps; at++)
                leave(trace->step[at].site);
        trial = nullptr;
    }

    /* A function may serve several traces, and one that gains much must still start. */
    void leave(int site) const
    {
        for (int at = 0; size >= SURE_SIZE && at < TRACES; at++)
            if (traces.trace[at].step[0].site == site && traces.is_surely_faster(at))
                return;
        store(left_sizes[site], load(left_sizes[site]) | 1u << size);
    }

    const freia_trace *trace;
    Trial *trial;
    int size;
    bool is_library, is_last;
    double pixels;
    int64 started;
};
