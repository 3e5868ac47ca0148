/* A thread's scratch memory. Each block has a slot, which grows on the heap and never shrinks, so that a second
 * frame allocates nothing. Once the thread has an arena, all comes from that. */

static RT_THREAD_LOCAL rt_arena rt_own_arena;
static RT_THREAD_LOCAL volatile bool rt_is_in_routine;
/* How many slots of the stack are in use. A signal handler goes on from there. */
static RT_THREAD_LOCAL volatile unsigned rt_stack_levels;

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
    if (rt_own_arena.start)
        rt_arena_end_routine(&rt_own_arena);
    freia_rt_release_slots();
    rt_is_in_routine = false;
    return ran;
}

static void rt_empty_slot(freia_rt_slot *slot)
{
    const freia_rt_thread_state saved = freia_rt_begin_unnoticed();
    free(slot->value);
    slot->value = NULL, slot->bytes = 0;
    freia_rt_end_unnoticed(saved);
}

/* Makes a slot hold at least `bytes`, and returns them aligned. If memory runs out it empties the slot. */
static void *rt_reserve(freia_rt_slot *slot, size_t bytes)
{
    if (!slot->value || slot->bytes < bytes) {
        const freia_rt_thread_state saved = freia_rt_begin_unnoticed();
        /* Not realloc, which would copy the old block and might hold both. */
        rt_empty_slot(slot);
        slot->value = bytes < SIZE_MAX / 2 - 63 ? malloc(bytes + 63) : NULL;
        slot->destroy = free, slot->bytes = slot->value ? bytes : 0;
        freia_rt_end_unnoticed(saved);
    }
    return slot->value ? (char *)slot->value + (0 - (uintptr_t)slot->value) % 64 : NULL;
}

static void *rt_reserve_in_slot(int which, size_t bytes)
{
    freia_rt_slot *slots = freia_rt_hold_slots();
    void *memory = slots ? rt_reserve(&slots[which], bytes) : NULL;
    if (slots)
        freia_rt_release_slots();
    return memory;
}

RT_PUBLIC void *freia_rt_scratch(size_t bytes)
{
    return rt_own_arena.start ? rt_arena_scratch(&rt_own_arena, bytes) : rt_reserve_in_slot(RT_SLOT_SCRATCH, bytes);
}

RT_PUBLIC void *freia_rt_lines(size_t bytes)
{
    return rt_own_arena.start ? rt_arena_lines(&rt_own_arena, bytes) : rt_reserve_in_slot(RT_SLOT_LINES, bytes);
}

RT_PUBLIC size_t freia_rt_lines_room(void)
{
    const freia_rt_slot *slots = rt_own_arena.start ? NULL : freia_rt_hold_slots();
    const size_t bytes = slots ? slots[RT_SLOT_LINES].bytes : rt_own_arena.lines_bytes;
    if (slots)
        freia_rt_release_slots();
    return bytes;
}

RT_PUBLIC size_t freia_rt_lines_limit(void)
{
    rt_arena *arena = &rt_own_arena;
    if (!arena->start)
        return SIZE_MAX;
    if (rt_lock_arena(arena))
        rt_unlock_arena(arena);
    return arena->lines_bytes + rt_arena_room(arena);
}

RT_PUBLIC void *freia_rt_push(size_t bytes)
{
    freia_rt_slot *slots = freia_rt_hold_slots();
    void *block = NULL;
    if (!slots)
        return NULL;
    if (rt_own_arena.start)
        block = rt_arena_push(&rt_own_arena, bytes);
    else if (rt_stack_levels < RT_SLOTS - RT_SLOT_STACK && !(block = rt_reserve(&slots[RT_SLOT_STACK + rt_stack_levels++], bytes)))
        rt_stack_levels--;
    if (!block)
        freia_rt_release_slots();
    return block;
}

RT_PUBLIC void freia_rt_pop(void *block)
{
    if (!block)
        return;
    if (!rt_arena_pop(&rt_own_arena, block))
        rt_stack_levels--;
    freia_rt_release_slots();
}

/* Makes `memory` the arena, and frees all other scratch. Returns the bytes of an arena that would hold that, or
 * SIZE_MAX if any is in use. */
static size_t rt_switch_scratch(void *memory, size_t bytes)
{
    freia_rt_slot *slots = rt_is_in_routine || rt_stack_levels ? NULL : freia_rt_hold_slots();
    size_t freed = SIZE_MAX;
    int at;
    if (slots && rt_replace_arena(&rt_own_arena, memory, bytes))
        for (freed = 0, at = RT_SLOT_ARENA; at < RT_SLOTS; rt_empty_slot(&slots[at++]))
            if (slots[at].value)
                freed += rt_round_up(slots[at].bytes, RT_ARENA_ALIGNMENT) + (at > RT_SLOT_ARENA ? RT_STACK_ALIGNMENT : 0);
    if (slots)
        freia_rt_release_slots();
    return freed;
}

RT_PUBLIC int freia_set_scratch(void *memory, size_t bytes)
{
    return rt_switch_scratch(memory, bytes) == SIZE_MAX ? -1 : 0;
}

RT_PUBLIC size_t freia_scratch_peak(void)
{
    return rt_arena_peak(&rt_own_arena);
}

/* Whether the arena is the program's own memory, and not that of an earlier warm-up. */
static bool rt_is_scratch_supplied(void)
{
    const freia_rt_slot *slots = freia_rt_hold_slots();
    const bool is_supplied = slots && rt_own_arena.start && !slots[RT_SLOT_ARENA].value;
    if (slots)
        freia_rt_release_slots();
    return is_supplied;
}

/* Replaces the blocks that have grown by one arena of at least that size, whose pages are all mapped. */
static bool rt_fix_scratch(size_t least)
{
    size_t bytes = rt_switch_scratch(NULL, 0);
    char *memory;
    bytes = bytes > least ? bytes : least;
    if (bytes == SIZE_MAX || !(memory = rt_reserve_in_slot(RT_SLOT_ARENA, bytes)))
        return false;
    memset(memory, 1, bytes);
    rt_own_arena.top = rt_own_arena.end = memory + bytes, rt_own_arena.least_room = bytes;
    rt_publish(&rt_own_arena.start, memory);
    return true;
}

RT_PUBLIC size_t freia_rt_begin_warm_up(void)
{
    /* These read the environment when they are first called. */
    freia_rt_isa();
    freia_rt_count(FREIA_RT_HELPER_RUNS, 0);
    return rt_is_scratch_supplied() ? 0 : rt_switch_scratch(NULL, 0);
}

RT_PUBLIC int freia_rt_end_warm_up(size_t earlier, bool has_run_frame)
{
    const freia_rt_thread_state saved = freia_rt_begin_unnoticed();
    const bool has_workers = rt_start_all_workers();
    freia_rt_end_unnoticed(saved);
    /* Without any frame, nothing tells how much is needed. */
    return (rt_is_scratch_supplied() || ((has_run_frame || earlier) && rt_fix_scratch(earlier))) && has_workers ? 0 : -1;
}
