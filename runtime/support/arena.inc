/* Scratch memory of a fixed size. A routine's two blocks lie at its start, and the stack grows down from its end.
 *
 * Without an operating system all tasks and interrupts share it. So nothing here waits: a caller that finds it
 * locked gets no memory. Giving memory back is a single store, and needs no lock. */

typedef struct {
    char *start; /* NULL if there is no arena */
    volatile size_t scratch_bytes, lines_bytes;
    /* The stack is from `top` to `end`. A block follows a header: their bytes together, plus 1 once it is popped. */
    char *top, *end;
    /* The least room that there has been. */
    size_t least_room;
    volatile unsigned is_locked;
} rt_arena;

enum { RT_ARENA_ALIGNMENT = 64 };

#if defined(__ARM_ARCH_6M__) || (defined(FREIA_RT_BARE) && defined(__riscv) && !defined(__riscv_atomic))
/* These processors cannot exchange a word. A system with several cores may supply the function. */
unsigned rt_system_exchange(volatile void *word, unsigned value, int order) __asm__("__atomic_exchange_4")
    __attribute__((__weak__));

static bool rt_try_lock(volatile unsigned *lock)
{
    unsigned before, is_masked;
    bool is_taken;
    if (rt_system_exchange)
        return !rt_system_exchange(lock, 1, __ATOMIC_SEQ_CST);
#if defined(__riscv)
    /* csrrci and csrs on the interrupt bit of mstatus, spelt so that the assembler needs no Zicsr. */
    __asm__ volatile(".insn i 0x73, 7, %0, x8, 0x300" : "=r"(before) : : "memory");
    is_masked = true;
#else
    /* An unprivileged task cannot mask interrupts, and so never gets the lock. */
    __asm__ volatile("mrs %0, primask\n\tcpsid i\n\tmrs %1, primask" : "=&l"(before), "=l"(is_masked) : : "memory");
#endif
    if ((is_taken = is_masked && !*lock))
        *lock = 1;
#if defined(__riscv)
    __asm__ volatile(".insn i 0x73, 2, x0, %0, 0x300" : : "r"(before & 8) : "memory");
#else
    __asm__ volatile("msr primask, %0" : : "l"(before) : "memory");
#endif
    return is_taken;
}
#elif defined(FREIA_RT_BARE) && defined(__arm__) && __ARM_ARCH < 6
#define RT_HAS_ONE_CORE
__attribute__((__target__("arm"), __noinline__)) static bool rt_try_lock(volatile unsigned *lock)
{
    unsigned before;
    __asm__ volatile("swp %0, %1, [%2]" : "=&r"(before) : "r"(1), "r"(lock) : "memory");
    return !before;
}
#elif defined(__GNUC__)
static bool rt_try_lock(volatile unsigned *lock)
{
    return !__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE);
}
#else
static bool rt_try_lock(volatile unsigned *lock)
{
    return !*lock && (*lock = 1);
}
#endif

/* A store that others see only after all that came before it. */
#if defined(RT_HAS_ONE_CORE)
#define rt_publish(variable, value) (__atomic_signal_fence(__ATOMIC_RELEASE), (void)(*(variable) = (value)))
#elif defined(__GNUC__)
#define rt_publish(variable, value) (__atomic_thread_fence(__ATOMIC_RELEASE), (void)(*(variable) = (value)))
#else
#define rt_publish(variable, value) (*(variable) = (value))
#endif

/* SIZE_MAX if that overflows. */
static size_t rt_round_up(size_t bytes, size_t multiple)
{
    return bytes > SIZE_MAX - 2 * multiple ? SIZE_MAX : (bytes + multiple - 1) & ~(multiple - 1);
}

static volatile size_t *rt_header_of(char *memory)
{
    return (volatile size_t *)(void *)memory;
}

/* Takes the lock, and drops the popped blocks from the top of the stack. */
static bool rt_lock_arena(rt_arena *arena)
{
    if (!rt_try_lock(&arena->is_locked))
        return false;
    while (arena->top != arena->end && *rt_header_of(arena->top) & 1)
        arena->top += *rt_header_of(arena->top) - 1;
    return true;
}

static size_t rt_arena_room(const rt_arena *arena)
{
    return (size_t)(arena->top - arena->start) - arena->scratch_bytes - arena->lines_bytes;
}

static void rt_unlock_arena(rt_arena *arena)
{
    if (rt_arena_room(arena) < arena->least_room)
        arena->least_room = rt_arena_room(arena);
    rt_publish(&arena->is_locked, 0);
}

/* The room does not depend on the address, so that a size that was enough once always is. */
static bool rt_replace_arena(rt_arena *arena, void *memory, size_t bytes)
{
    const size_t slack = RT_ARENA_ALIGNMENT - 1;
    bool is_idle;
    if (!rt_lock_arena(arena))
        return false;
    if ((is_idle = arena->top == arena->end)) {
        arena->start = arena->top = arena->end = memory;
        arena->scratch_bytes = arena->lines_bytes = 0, arena->least_room = SIZE_MAX;
        if (memory && bytes > slack) {
            arena->start += (0 - (uintptr_t)memory) & slack;
            arena->top = arena->end = arena->start + ((bytes - slack) & (0 - (size_t)RT_STACK_ALIGNMENT));
        }
    }
    rt_unlock_arena(arena);
    return is_idle;
}

/* The bytes to supply for all that the arena has served. */
static size_t rt_arena_peak(const rt_arena *arena)
{
    const size_t used = (size_t)(arena->end - arena->start) - arena->least_room;
    return used ? used + RT_ARENA_ALIGNMENT - 1 : 0;
}

static void *rt_arena_push(rt_arena *arena, size_t bytes)
{
    void *block = NULL;
    if (!rt_lock_arena(arena))
        return NULL;
    bytes = rt_round_up(bytes, RT_STACK_ALIGNMENT);
    if (bytes < rt_arena_room(arena)) {
        arena->top -= bytes + RT_STACK_ALIGNMENT;
        *rt_header_of(arena->top) = bytes + RT_STACK_ALIGNMENT;
        block = arena->top + RT_STACK_ALIGNMENT;
    }
    rt_unlock_arena(arena);
    return block;
}

/* False if the block is not the arena's. */
static bool rt_arena_pop(const rt_arena *arena, char *block)
{
    if ((uintptr_t)block - (uintptr_t)arena->start - 1 >= (uintptr_t)arena->end - (uintptr_t)arena->start)
        return false;
    block -= RT_STACK_ALIGNMENT;
    rt_publish(rt_header_of(block), *rt_header_of(block) + 1);
    return true;
}

/* Makes one of the routine's blocks hold at least `bytes`. */
static bool rt_arena_grow(rt_arena *arena, volatile size_t *size, size_t bytes)
{
    bytes = rt_round_up(bytes, RT_ARENA_ALIGNMENT);
    if (bytes > *size && rt_lock_arena(arena)) {
        if (bytes - *size <= rt_arena_room(arena))
            *size = bytes;
        rt_unlock_arena(arena);
    }
    return bytes <= *size;
}

/* The first block cannot grow once the second follows it. */
static void *rt_arena_scratch(rt_arena *arena, size_t bytes)
{
    const bool may_grow = !arena->lines_bytes || bytes <= arena->scratch_bytes;
    return may_grow && rt_arena_grow(arena, &arena->scratch_bytes, bytes) ? arena->start : NULL;
}

static void *rt_arena_lines(rt_arena *arena, size_t bytes)
{
    return rt_arena_grow(arena, &arena->lines_bytes, bytes) ? arena->start + arena->scratch_bytes : NULL;
}

static void rt_arena_end_routine(rt_arena *arena)
{
    rt_publish(&arena->lines_bytes, 0);
    rt_publish(&arena->scratch_bytes, 0);
}
