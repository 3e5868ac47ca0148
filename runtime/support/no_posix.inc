/* Stands for `posix/` on Windows. There are no workers, and a thread's slots are never freed. */

RT_PRIVATE freia_rt_thread_state freia_rt_begin_unnoticed(void)
{
    const freia_rt_thread_state saved = {errno, 0};
    return saved;
}

RT_PRIVATE void freia_rt_end_unnoticed(freia_rt_thread_state saved)
{
    errno = saved.error;
}

RT_PRIVATE void freia_rt_print_error(const char *line)
{
    fputs(line, stderr);
}

RT_PUBLIC int64_t freia_rt_nanoseconds(void)
{
    return (int64_t)clock() * (1000000000 / CLOCKS_PER_SEC);
}

static bool rt_make_absolute(char *absolute, size_t room, const char *path)
{
    return (size_t)snprintf(absolute, room, "%s", path) < room;
}

RT_PRIVATE freia_rt_slot *freia_rt_hold_slots(void)
{
    static RT_THREAD_LOCAL freia_rt_slot slots[RT_SLOTS];
    return slots;
}

RT_PRIVATE void freia_rt_release_slots(void)
{
}

#define rt_process_totals() NULL

static size_t rt_processors(void)
{
    return 1;
}

static bool rt_share_tasks(size_t count, void (*task)(void *, size_t), void *context)
{
    (void)count, (void)task, (void)context;
    return false;
}

static bool rt_start_all_workers(void)
{
    return true;
}
