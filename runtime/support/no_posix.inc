/* Stands for `posix/` on other systems. There are no workers, and a thread's slots are never freed. */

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

static size_t rt_processors(void)
{
    return 1;
}

static bool rt_share_tasks(size_t count, void (*task)(void *, size_t), void *context)
{
    (void)count, (void)task, (void)context;
    return false;
}
