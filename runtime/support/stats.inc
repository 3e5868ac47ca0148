/* The counters that FREIA_STATS=FILE writes at exit. */

/* In halves, since ARMv5 and 32-bit MIPS and RISC-V have no atomics of 64 bits. */
static struct {
    uint32_t low, high;
} rt_counts[FREIA_RT_COUNTERS];
/* Absolute, since the program may change directory before it exits. */
static char rt_stats_path[4096];

static unsigned long long rt_count_of(int counter)
{
    return (uint64_t)rt_load(&rt_counts[counter].high) << 32 | rt_load(&rt_counts[counter].low);
}

static void rt_warn_of_stats(const char *path)
{
    char line[sizeof rt_stats_path + 256];
    snprintf(line, sizeof line, "freia: FREIA_STATS: %s: %s\n", path, strerror(errno));
    freia_rt_print_error(line);
}

static void rt_write_stats(void)
{
    static const char *const keys[FREIA_RT_COUNTERS] = {
        "library_ops", "helper_runs", "guard_failures", "device_passes", "device_transfers", "device_cycles"};
    const freia_rt_thread_state saved = freia_rt_begin_unnoticed();
    uint64_t *const totals = rt_process_totals();
    FILE *file = fopen(rt_stats_path, "w");
    int at;
    for (at = 0; file && at < FREIA_RT_COUNTERS; at++)
        fprintf(file, "%s\"%s\": %llu%s", at ? ", " : "{", keys[at],
            totals ? (unsigned long long)(totals[at] += rt_count_of(at)) : rt_count_of(at), at + 1 < FREIA_RT_COUNTERS ? "" : "}\n");
    if (!file || fclose(file) != 0)
        rt_warn_of_stats(rt_stats_path);
    freia_rt_end_unnoticed(saved);
}

/* The line with which `cargo freia run` ends, aligned as Cargo's own are. */
static void rt_print_cycles(void)
{
    const unsigned long long passes = rt_count_of(FREIA_RT_DEVICE_PASSES);
    const unsigned long long cycles = rt_count_of(FREIA_RT_DEVICE_CYCLES);
    char line[96];
    snprintf(line, sizeof line, "   Simulated %llu pass%s, %llu cycles\n", passes, passes == 1 ? "" : "es", cycles);
    if (cycles)
        freia_rt_print_error(line);
}

/* Returns whether anything will be reported at exit. */
static bool rt_arrange_reports(void)
{
    const freia_rt_thread_state saved = freia_rt_begin_unnoticed();
    const char *path = getenv("FREIA_STATS");
    bool reports = getenv("__FREIA_SAY_CYCLES") && atexit(rt_print_cycles) == 0;
    if (path && *path) {
        errno = ENAMETOOLONG;
        if (rt_make_absolute(rt_stats_path, sizeof rt_stats_path, path))
            reports |= atexit(rt_write_stats) == 0;
        else
            rt_warn_of_stats(path);
    }
    freia_rt_end_unnoticed(saved);
    return reports;
}

/* If nothing is reported or read, threads need not contend for the counters. */
static bool rt_are_counts_read;

RT_PUBLIC void freia_rt_count(int counter, uint64_t amount)
{
    enum { FIRST_USE, COUNTING, IDLE };
    static int state = FIRST_USE;
    if (rt_load(&state) == FIRST_USE && rt_replace(&state, FIRST_USE, COUNTING) && !rt_arrange_reports())
        rt_store(&state, IDLE);
    if (amount && (rt_load(&state) == COUNTING || rt_load(&rt_are_counts_read))) {
        const uint32_t low = (uint32_t)amount, carry = rt_add(&rt_counts[counter].low, low) > UINT32_MAX - low;
        if (amount >> 32 || carry)
            rt_add(&rt_counts[counter].high, (uint32_t)(amount >> 32) + carry);
    }
}

RT_PUBLIC uint64_t freia_read_counter(freia_counter counter)
{
    rt_store(&rt_are_counts_read, true);
    return (unsigned)counter < FREIA_RT_COUNTERS ? rt_count_of((int)counter) : 0;
}
