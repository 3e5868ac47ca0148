/* Threads, scratch memory and counters, for programs with deadlines or little memory. These functions are not
 * part of FREIA. None of them changes a result. Parameters have no names, which a program's macros might have too. */
#ifndef FREIA_RUNTIME_H
#define FREIA_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How many threads share a frame's work, the caller included; at most 256. It wins over FREIA_THREADS, which
 * wins over the setting `threads`. 0 goes back to those. */
void freia_set_threads(unsigned /* count */);

/* Gives the memory for all temporaries, in place of the heap. It may have any alignment, and is not the
 * program's to use until it is replaced. What does not fit runs as written. NULL goes back to the heap.
 *
 * With an operating system it serves the calling thread, and without one the whole program.
 * Returns 0, or -1 if the present scratch is in use. */
int freia_set_scratch(void * /* memory */, size_t /* bytes */);

/* The fewest bytes that would have served every call since the present scratch was given. */
size_t freia_scratch_peak(void);

/* Calls `frame(context)` unless that is NULL, and starts all threads. If the program has given no scratch, what
 * the frame needed becomes this thread's. From then on its calls allocate nothing and start no thread.
 * Returns 0, or -1 if that could not be arranged. */
int freia_warm_up(void (* /* frame */)(void *), void * /* context */);

/* A counter of FREIA_STATS. With an operating system and no FREIA_STATS, counting starts at the first reading. */
typedef int freia_counter;
enum {
    FREIA_LIBRARY_OPS, FREIA_HELPER_RUNS, FREIA_GUARD_FAILURES,
    FREIA_DEVICE_PASSES, FREIA_DEVICE_TRANSFERS, FREIA_DEVICE_CYCLES
};
uint64_t freia_read_counter(freia_counter);

#ifdef __cplusplus
}
#endif

#endif
