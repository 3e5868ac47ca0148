/* Puts back the signal handlers and the alternate stack that a driver replaces. PoCL takes SIGFPE when it
 * opens a device, and LLVM a dozen signals when it first compiles. */

#include <link.h>

/* A segment of an executable or a shared library. */
typedef struct rt_cl_segment {
    struct rt_cl_segment *next;
    uintptr_t start, bytes;
    bool is_executable, is_llvm;
} rt_cl_segment;

/* The segments that were loaded during a call of the driver, and so count as its code. */
static rt_cl_segment *rt_cl_driver_segments;
static pthread_mutex_t rt_cl_segments_lock = PTHREAD_MUTEX_INITIALIZER;

static int rt_cl_add_segments(struct dl_phdr_info *object, size_t size, void *list)
{
    const char *file = object->dlpi_name ? object->dlpi_name : "";
    rt_cl_segment **all = list, *segment;
    size_t at;
    (void)size;
    for (at = 0; at < object->dlpi_phnum; at++)
        if (object->dlpi_phdr[at].p_type == PT_LOAD && (segment = malloc(sizeof *segment))) {
            *segment = (rt_cl_segment){*all, object->dlpi_addr + object->dlpi_phdr[at].p_vaddr,
                object->dlpi_phdr[at].p_memsz, !*file, strstr(file, "libLLVM") != NULL};
            *all = segment;
        }
    return 0;
}

static rt_cl_segment *rt_cl_loaded_segments(void)
{
    rt_cl_segment *all = NULL;
    dl_iterate_phdr(rt_cl_add_segments, &all);
    return all;
}

static void rt_cl_free_segments(rt_cl_segment **list)
{
    rt_cl_segment *first;
    while ((first = *list))
        *list = first->next, free(first);
}

static const rt_cl_segment *rt_cl_segment_at(const rt_cl_segment *list, uintptr_t address)
{
    while (list && address - list->start >= list->bytes)
        list = list->next;
    return list;
}

#if defined(__GLIBC__)
static bool rt_cl_is_in_executable(const void *address)
{
    rt_cl_segment *all = rt_cl_loaded_segments();
    const rt_cl_segment *found = rt_cl_segment_at(all, (uintptr_t)address);
    const bool is_inside = found && found->is_executable;
    rt_cl_free_segments(&all);
    return is_inside;
}
#endif

/* A driver may have been loaded already: by the program, or by an earlier copy of a plug-in. */
static bool rt_cl_is_drivers(const rt_cl_segment *segment, const rt_cl_segment *loaded_before)
{
    size_t at;
    for (at = 0; at < RT_CL_FUNCTION_COUNT; at++)
        if ((uintptr_t)rt_cl_api.addresses[at] - segment->start < segment->bytes)
            return true;
    return segment->is_llvm || !rt_cl_segment_at(loaded_before, segment->start);
}

typedef struct {
    struct sigaction actions[_NSIG];
    stack_t stack;
    rt_cl_segment *segments;
} rt_cl_handlers;

static void rt_cl_save_handlers(rt_cl_handlers *saved)
{
    int number;
    memset(saved, 0, sizeof *saved);
    for (number = 1; number < _NSIG; number++)
        sigaction(number, NULL, &saved->actions[number]);
    sigaltstack(NULL, &saved->stack);
    saved->segments = rt_cl_loaded_segments();
}

/* A handler outside the driver's code was installed by another of the program's threads, and stays. */
static void rt_cl_restore_handlers(rt_cl_handlers *saved)
{
    rt_cl_segment *loaded = rt_cl_loaded_segments(), *segment;
    struct sigaction action;
    stack_t stack;
    int number;
    pthread_mutex_lock(&rt_cl_segments_lock);
    while ((segment = loaded)) {
        loaded = segment->next;
        if (rt_cl_is_drivers(segment, saved->segments) && !rt_cl_segment_at(rt_cl_driver_segments, segment->start))
            segment->next = rt_cl_driver_segments, rt_cl_driver_segments = segment;
        else
            free(segment);
    }
    for (number = 1; number < _NSIG; number++)
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != saved->actions[number].sa_handler
            && rt_cl_segment_at(rt_cl_driver_segments, (uintptr_t)action.sa_handler))
            sigaction(number, &saved->actions[number], NULL);
    pthread_mutex_unlock(&rt_cl_segments_lock);
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_sp != saved->stack.ss_sp)
        sigaltstack(&saved->stack, NULL);
    rt_cl_free_segments(&saved->segments);
}

static void rt_cl_forget_segments(void)
{
    if (pthread_mutex_trylock(&rt_cl_segments_lock) == 0) {
        rt_cl_free_segments(&rt_cl_driver_segments);
        pthread_mutex_unlock(&rt_cl_segments_lock);
    }
}
