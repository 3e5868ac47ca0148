/* Scratch memory without an operating system. It comes from the one arena, or else from the program's heap, which
 * gets each block back at once. One routine runs at a time: another task or an interrupt runs as written. */

static rt_arena rt_only_arena;
static volatile unsigned rt_is_in_routine;

#if !defined(FREIA_RT_RUST_HEAP)
/* Weak, so that they bring no heap into a program that has none. */
void *rt_malloc(size_t bytes) __asm__("malloc") __attribute__((__weak__));
void rt_free(void *block) __asm__("free") __attribute__((__weak__));

RT_PRIVATE void *freia_rt_allocate(size_t bytes)
{
    return rt_malloc && rt_free ? rt_malloc(bytes) : NULL;
}

RT_PRIVATE void freia_rt_free(void *block)
{
    if (rt_free)
        rt_free(block);
}
#endif

RT_PRIVATE void *freia_rt_allocate_if_safe(size_t bytes)
{
    unsigned exception = 0;
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
    __asm__ volatile("mrs %0, ipsr" : "=r"(exception));
#endif
    return exception || bytes > SIZE_MAX / 2 ? NULL : freia_rt_allocate(bytes);
}

/* The routine's blocks, where there is no arena. */
static struct rt_heap_block {
    char *memory;
    size_t bytes;
} rt_heap_scratch, rt_heap_lines;

static void rt_free_block(struct rt_heap_block *block)
{
    if (block->memory)
        freia_rt_free(block->memory);
    block->memory = NULL, block->bytes = 0;
}

static void *rt_grow_block(struct rt_heap_block *block, size_t bytes)
{
    if (!block->memory || block->bytes < bytes) {
        rt_free_block(block);
        if (bytes > SIZE_MAX / 2 || !(block->memory = freia_rt_allocate_if_safe(bytes + RT_ARENA_ALIGNMENT - 1)))
            return NULL;
        block->bytes = bytes;
    }
    return block->memory + (0 - (uintptr_t)block->memory) % RT_ARENA_ALIGNMENT;
}

RT_PUBLIC bool freia_rt_enter(void)
{
    return rt_try_lock(&rt_is_in_routine);
}

RT_PUBLIC bool freia_rt_leave(bool ran)
{
    rt_free_block(&rt_heap_lines);
    rt_free_block(&rt_heap_scratch);
    rt_arena_end_routine(&rt_only_arena);
    rt_publish(&rt_is_in_routine, 0);
    return ran;
}

RT_PUBLIC void *freia_rt_scratch(size_t bytes)
{
    return rt_only_arena.start ? rt_arena_scratch(&rt_only_arena, bytes) : rt_grow_block(&rt_heap_scratch, bytes);
}

RT_PUBLIC void *freia_rt_lines(size_t bytes)
{
    return rt_only_arena.start ? rt_arena_lines(&rt_only_arena, bytes) : rt_grow_block(&rt_heap_lines, bytes);
}

RT_PUBLIC size_t freia_rt_lines_room(void)
{
    return rt_only_arena.start ? rt_only_arena.lines_bytes : rt_heap_lines.bytes;
}

/* Helpers ask only in order to share work between threads. */
RT_PUBLIC size_t freia_rt_lines_limit(void)
{
    return SIZE_MAX;
}

RT_PUBLIC void *freia_rt_push(size_t bytes)
{
    return rt_only_arena.start ? rt_arena_push(&rt_only_arena, bytes) : freia_rt_allocate_if_safe(bytes);
}

RT_PUBLIC void freia_rt_pop(void *block)
{
    if (block && !rt_arena_pop(&rt_only_arena, block))
        freia_rt_free(block);
}

RT_PUBLIC int freia_set_scratch(void *memory, size_t bytes)
{
    return freia_rt_enter() && freia_rt_leave(rt_replace_arena(&rt_only_arena, memory, bytes)) ? 0 : -1;
}

RT_PUBLIC size_t freia_scratch_peak(void)
{
    return rt_arena_peak(&rt_only_arena);
}

RT_PUBLIC size_t freia_rt_begin_warm_up(void)
{
    return 0;
}

/* Memory from the heap is not kept here, so only an arena keeps frames from allocating. */
RT_PUBLIC int freia_rt_end_warm_up(size_t earlier, bool has_run_frame)
{
    (void)earlier, (void)has_run_frame;
    return rt_only_arena.start ? 0 : -1;
}
