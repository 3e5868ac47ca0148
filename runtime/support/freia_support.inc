/* What a helper of the `cpu` target needs at run time, except reconstruction, in C99.
 *
 * The runtime crate compiles this file once. An object that must link without the runtime includes
 * it ahead of any header instead. The functions are weak, so the linker uses one copy of each.
 *
 * No file here ends in `.c`, since a converted tree holds them, and its build may compile all such files. */

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "internal.h"

#include "arena.inc"
#include "floats.inc"

#if defined(FREIA_RT_BARE)
#include "bare/scratch.inc"
#include "bare/system.inc"
#else
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if (defined(__unix__) || defined(__APPLE__)) && !defined(FREIA_RT_NO_POSIX)
#include "posix/system.inc"

#include "posix/per_thread.inc"
#include "posix/processors.inc"
#include "posix/totals.inc"
#include "posix/workers.inc"
#else
#include "no_posix.inc"
#endif

#include "routine.inc"
#include "scratch.inc"
#include "settings.inc"
#include "stats.inc"
#endif

RT_PUBLIC void freia_rt_count_run(void)
{
    freia_rt_count(FREIA_RT_HELPER_RUNS, 1);
}

RT_PUBLIC void freia_rt_count_guard_failure(void)
{
    freia_rt_count(FREIA_RT_GUARD_FAILURES, 1);
}

RT_PUBLIC int freia_warm_up(void (*frame)(void *context), void *context)
{
    const size_t earlier = freia_rt_begin_warm_up();
    if (frame)
        frame(context);
    return freia_rt_end_warm_up(earlier, frame != NULL);
}
