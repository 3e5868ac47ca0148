/* The rest of the support without an operating system: one thread, no environment, and counters in memory. */

RT_PRIVATE freia_rt_thread_state freia_rt_begin_unnoticed(void)
{
    const freia_rt_thread_state nothing = {0, 0};
    return nothing;
}

RT_PRIVATE void freia_rt_end_unnoticed(freia_rt_thread_state saved)
{
    (void)saved;
}

RT_PRIVATE void freia_rt_print_error(const char *line)
{
    (void)line;
}

/* Nothing tells what the processor has, beyond the compiler's flags. */
RT_PUBLIC int freia_rt_isa(void)
{
#if defined(__SSE2__)
    return FREIA_RT_SSE2;
#elif defined(__ARM_NEON)
    return FREIA_RT_NEON;
#else
    return FREIA_RT_PLAIN;
#endif
}

RT_PUBLIC void freia_set_threads(unsigned count)
{
    (void)count;
}

RT_PUBLIC void freia_rt_set_default_threads(int count)
{
    (void)count;
}

RT_PUBLIC size_t freia_rt_threads(void)
{
    return 1;
}

RT_PUBLIC void freia_rt_parallel(size_t count, void (*task)(void *context, size_t index), void *context)
{
    freia_rt_float_state floats;
    size_t index;
    freia_rt_begin_default_floats(&floats);
    for (index = 0; index < count; index++)
        task(context, index);
    freia_rt_end_default_floats(&floats);
}

/* Tasks that race may lose a count. */
static volatile uint64_t rt_counts[FREIA_RT_COUNTERS];

RT_PUBLIC void freia_rt_count(int counter, uint64_t amount)
{
    rt_counts[counter] += amount;
}

RT_PUBLIC uint64_t freia_read_counter(freia_counter counter)
{
    return (unsigned)counter < FREIA_RT_COUNTERS ? rt_counts[counter] : 0;
}
