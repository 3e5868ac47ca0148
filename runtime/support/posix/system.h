/* The part of `internal.h` that needs POSIX. */
#ifndef FREIA_RT_SYSTEM_H
#define FREIA_RT_SYSTEM_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* The mask for a thread of ours while it touches the program's pixels. It leaves faults as the
 * calling thread has them, so that a handler for protected memory still runs. */
void freia_rt_all_signals_but_faults(sigset_t *mask);

/* Exchanges the calling thread's name with `name`. Threads inherit the name of their creator. */
void freia_rt_swap_thread_name(char name[16]);

/* Starts a thread that blocks all signals. It would otherwise take one that the program blocks in
 * order to wait for it, and that would end the process. */
bool freia_rt_start_thread(pthread_t *thread, const char *name, void *(*body)(void *),
    void *argument);

#endif
