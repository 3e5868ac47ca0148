/* What the support's files share with each other and with the Rust library. Helpers use none of it. */
#ifndef FREIA_RT_INTERNAL_H
#define FREIA_RT_INTERNAL_H

#include "../include/freia_helper.h"
#include "../include/freia_runtime.h"

/* Without an operating system there are no threads, thread-local variables or files. Of the C library, only
 * `memcpy`, `memmove`, `memset` and `memcmp` may be used. */
#if !defined(FREIA_RT_BARE) && !defined(__unix__) && !defined(__APPLE__) && !defined(_WIN32)
#define FREIA_RT_BARE 1
#endif

/* A public function may resolve to the copy in another shared library, so that a process has one
 * set of counters and workers. A private one never does, since it may be handed a function of its
 * caller's library, which `dlclose` can unload.
 *
 * Files call each other's code only through such functions, or through static ones that keep no
 * state. So every call reaches the same copy of the state. */
#if defined(__ELF__) || defined(__APPLE__)
#define RT_PUBLIC __attribute__((__weak__, __visibility__("default")))
#define RT_PRIVATE __attribute__((__weak__, __visibility__("hidden")))
#else
#define RT_PUBLIC
#define RT_PRIVATE
#endif

#if defined(__GNUC__) && !defined(FREIA_RT_BARE)
#define RT_THREAD_LOCAL __thread
#define rt_load(variable) __atomic_load_n(variable, __ATOMIC_SEQ_CST)
#define rt_store(variable, value) __atomic_store_n(variable, value, __ATOMIC_SEQ_CST)
#define rt_exchange(variable, value) __atomic_exchange_n(variable, value, __ATOMIC_SEQ_CST)
#define rt_add(variable, amount) __atomic_fetch_add(variable, amount, __ATOMIC_SEQ_CST)
/* Not the __sync form, for which AArch64 needs a part of libgcc that Rust lacks. */
#define rt_replace(variable, old, value) \
    __atomic_compare_exchange_n(variable, &(__typeof__(*(variable))){old}, value, false, \
        __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)
#else
/* Without atomics, threads that race may lose a count or repeat a warning. */
#if !defined(FREIA_RT_BARE)
#define RT_THREAD_LOCAL _Thread_local
#endif
#define rt_load(variable) (*(variable))
#define rt_store(variable, value) (*(variable) = (value))
#define rt_add(variable, amount) ((*(variable) += (amount)) - (amount))
#define rt_replace(variable, old, value) (*(variable) == (old) && (*(variable) = (value), true))
#endif

enum { RT_MOST_THREADS = 256 };

/* Work that the program as written does not do goes between these two. It then leaves `errno`
 * alone, and its system calls do not act on `pthread_cancel`. */
typedef struct {
    int error, cancellation;
} freia_rt_thread_state;
freia_rt_thread_state freia_rt_begin_unnoticed(void);
void freia_rt_end_unnoticed(freia_rt_thread_state saved);

/* Writes a line to the standard error. */
void freia_rt_print_error(const char *line);

/* Between these two, `float` and `double` have no traps and round to nearest. The second restores the
 * program's traps, flags and rounding. The struct has room for any system's `fenv_t`. */
typedef struct {
    uint64_t room[16];
} freia_rt_float_state;
void freia_rt_begin_default_floats(freia_rt_float_state *saved);
void freia_rt_end_default_floats(const freia_rt_float_state *saved);

/* A stack of scratch memory, for temporaries. A block has undefined contents, and is aligned to
 * RT_STACK_ALIGNMENT. NULL if there is no room, which the caller must survive. A thread pops its blocks
 * in the reverse order, and may pop NULL. */
#if defined(FREIA_RT_BARE)
enum { RT_STACK_ALIGNMENT = 8 };
#else
enum { RT_STACK_ALIGNMENT = 64 };
#endif
void *freia_rt_push(size_t bytes);
void freia_rt_pop(void *block);

/* The halves of `freia_warm_up`, between which Rust runs its closure, since a panic may not cross C. The second
 * takes what the first returns. */
size_t freia_rt_begin_warm_up(void);
int freia_rt_end_warm_up(size_t earlier, bool has_run_frame);

#if defined(FREIA_RT_BARE)
/* The program's heap: `malloc` if it links that, or Rust's global allocator. NULL if there is none. */
void *freia_rt_allocate(size_t bytes);
void freia_rt_free(void *block);
/* Also NULL in an interrupt of a Cortex-M, which may have come in the middle of `malloc`. */
void *freia_rt_allocate_if_safe(size_t bytes);
#else
/* A value that one thread keeps. `destroy`, if set, gets it when the thread ends or the library is
 * unloaded, whichever comes first. All fields start as zero. */
typedef struct {
    void *value;
    void (*destroy)(void *value);
    size_t bytes;
} freia_rt_slot;

/* The first is the Rust library's. The stack has one for each level. */
enum {
    RT_SLOT_LIBRARY, RT_SLOT_WORKERS, RT_SLOT_OPENCL, RT_SLOT_RECORDERS, RT_SLOT_ARENA, RT_SLOT_SCRATCH,
    RT_SLOT_LINES, RT_SLOT_STACK, RT_SLOTS = RT_SLOT_STACK + 16
};

/* The calling thread's slots, which stay alive until the matching release. Holds may nest. NULL,
 * with nothing to release, if the slots are gone or memory has run out. */
freia_rt_slot *freia_rt_hold_slots(void);
void freia_rt_release_slots(void);
#endif

#endif
