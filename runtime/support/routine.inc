/* What a routine runs on: its scratch memory, its tasks and its floating-point environment. */

static RT_THREAD_LOCAL bool rt_is_in_routine;

RT_PUBLIC bool freia_rt_enter(void)
{
    /* A signal handler's routine would share its scratch with the routine that it interrupts. */
    if (rt_is_in_routine)
        return false;
    rt_is_in_routine = true;
    return rt_is_in_routine = freia_rt_hold_slots() != NULL;
}

RT_PUBLIC bool freia_rt_leave(bool ran)
{
    freia_rt_release_slots();
    rt_is_in_routine = false;
    return ran;
}

RT_PRIVATE void *freia_rt_reserve(freia_rt_slot *slot, size_t bytes)
{
    if (!slot->value || slot->bytes < bytes) {
        const freia_rt_thread_state saved = freia_rt_begin_unnoticed();
        /* Not realloc, which would copy the old block and might hold both. */
        free(slot->value);
        slot->value = bytes < SIZE_MAX / 2 - 63 ? malloc(bytes + 63) : NULL;
        slot->destroy = free, slot->bytes = bytes;
        freia_rt_end_unnoticed(saved);
    }
    return slot->value ? (char *)slot->value + (0 - (uintptr_t)slot->value) % 64 : NULL;
}

static void *rt_reserve_in_slot(int which, size_t bytes)
{
    freia_rt_slot *slots = freia_rt_hold_slots();
    void *memory = slots ? freia_rt_reserve(&slots[which], bytes) : NULL;
    if (slots)
        freia_rt_release_slots();
    return memory;
}

RT_PUBLIC void *freia_rt_scratch(size_t bytes)
{
    return rt_reserve_in_slot(RT_SLOT_SCRATCH, bytes);
}

RT_PUBLIC void *freia_rt_lines(size_t bytes)
{
    return rt_reserve_in_slot(RT_SLOT_LINES, bytes);
}

RT_PUBLIC size_t freia_rt_lines_room(void)
{
    const freia_rt_slot *slots = freia_rt_hold_slots();
    const size_t bytes = slots && slots[RT_SLOT_LINES].value ? slots[RT_SLOT_LINES].bytes : 0;
    if (slots)
        freia_rt_release_slots();
    return bytes;
}

RT_PRIVATE void **freia_rt_hold_recorders(void (*destroy)(void *list))
{
    freia_rt_slot *slots = freia_rt_hold_slots();
    if (!slots)
        return NULL;
    slots[RT_SLOT_RECORDERS].destroy = destroy;
    return &slots[RT_SLOT_RECORDERS].value;
}

RT_PRIVATE void freia_rt_release_recorders(void)
{
    freia_rt_release_slots();
}

#if defined(__x86_64__) && defined(__SSE2_MATH__)
/* Floats are computed by SSE, which has one register for all this. `fenv.h` would also save the x87
 * unit, which takes ten times as long. */
static uint32_t rt_read_mxcsr(void)
{
    uint32_t mxcsr;
    __asm__ volatile("stmxcsr %0" : "=m"(mxcsr) : : "memory");
    return mxcsr;
}

static void rt_change_mxcsr(uint32_t from, uint32_t to)
{
    if (from != to)
        __asm__ volatile("ldmxcsr %0" : : "m"(to) : "memory");
}

RT_PRIVATE void freia_rt_begin_default_floats(freia_rt_float_state *saved)
{
    enum { NO_TRAPS = 0x1f80, ROUNDING = 0x6000 };
    const uint32_t mxcsr = rt_read_mxcsr();
    saved->room[0] = mxcsr;
    rt_change_mxcsr(mxcsr, (mxcsr | NO_TRAPS) & ~(uint32_t)ROUNDING);
}

RT_PRIVATE void freia_rt_end_default_floats(const freia_rt_float_state *saved)
{
    rt_change_mxcsr(rt_read_mxcsr(), (uint32_t)saved->room[0]);
}
#else
typedef char rt_float_state_has_room[sizeof(fenv_t) <= sizeof(freia_rt_float_state) ? 1 : -1];

RT_PRIVATE void freia_rt_begin_default_floats(freia_rt_float_state *saved)
{
    fenv_t environment;
    feholdexcept(&environment);
    fesetround(FE_TONEAREST);
    memcpy(saved, &environment, sizeof environment);
}

RT_PRIVATE void freia_rt_end_default_floats(const freia_rt_float_state *saved)
{
    fenv_t environment;
    memcpy(&environment, saved, sizeof environment);
    fesetenv(&environment);
}
#endif

RT_PUBLIC void freia_rt_parallel(size_t count, void (*task)(void *context, size_t index), void *context)
{
    freia_rt_float_state floats;
    size_t index;
    /* Workers start after this, and so inherit the default too. */
    freia_rt_begin_default_floats(&floats);
    if (count < 2 || !rt_share_tasks(count, task, context))
        for (index = 0; index < count; index++)
            task(context, index);
    freia_rt_end_default_floats(&floats);
}
