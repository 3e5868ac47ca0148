/* Keeps our work from showing in the program's `errno`, streams, cancellation and signals. */

#include <unistd.h>
#if defined(__linux__)
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif

#include "system.h"

RT_PRIVATE freia_rt_thread_state freia_rt_begin_unnoticed(void)
{
    freia_rt_thread_state saved = {errno, 0};
#if !defined(__ANDROID__)
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved.cancellation);
#endif
    return saved;
}

RT_PRIVATE void freia_rt_end_unnoticed(freia_rt_thread_state saved)
{
#if !defined(__ANDROID__)
    pthread_setcancelstate(saved.cancellation, &saved.cancellation);
#endif
    errno = saved.error;
}

/* It avoids `stderr`, which the program may have closed, locked or made wide. */
RT_PRIVATE void freia_rt_print_error(const char *line)
{
    const freia_rt_thread_state saved = freia_rt_begin_unnoticed();
    while (write(STDERR_FILENO, line, strlen(line)) < 0 && errno == EINTR)
        continue;
    freia_rt_end_unnoticed(saved);
}

RT_PUBLIC int64_t freia_rt_nanoseconds(void)
{
    const int error = errno;
#if defined(__linux__) && defined(SYS_clock_gettime)
    /* The kernel's struct, which is not the C library's where that has widened `time_t`. */
    struct { __typeof__(((struct timespec *)0)->tv_nsec) tv_sec, tv_nsec; } now = {0, 0};
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
#elif defined(__linux__) && defined(SYS_clock_gettime64)
    struct { int64_t tv_sec, tv_nsec; } now = {0, 0};
    syscall(SYS_clock_gettime64, CLOCK_MONOTONIC, &now);
#else
    struct timespec now = {0, 0};
    clock_gettime(CLOCK_MONOTONIC, &now);
#endif
    errno = error;
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* False if the path does not fit. */
static bool rt_make_absolute(char *absolute, size_t room, const char *path)
{
    size_t used = 0;
    if (*path != '/') {
        if (!getcwd(absolute, room - 1))
            return false;
        used = strlen(absolute);
        absolute[used++] = '/';
    }
    return (size_t)snprintf(absolute + used, room - used, "%s", path) < room - used;
}

RT_PRIVATE void freia_rt_all_signals_but_faults(sigset_t *mask)
{
    static const int faults[] = {SIGILL, SIGTRAP, SIGBUS, SIGFPE, SIGSEGV, SIGSYS};
    sigset_t current;
    size_t i;
    sigfillset(mask);
    pthread_sigmask(SIG_BLOCK, NULL, &current);
    for (i = 0; i < sizeof faults / sizeof *faults; i++)
        if (!sigismember(&current, faults[i]))
            sigdelset(mask, faults[i]);
}

RT_PRIVATE void freia_rt_swap_thread_name(char name[16])
{
#if defined(__linux__)
    char old[16] = "";
    prctl(PR_GET_NAME, old);
    prctl(PR_SET_NAME, name);
    memcpy(name, old, sizeof old);
#else
    (void)name;
#endif
}

RT_PRIVATE bool freia_rt_start_thread(pthread_t *thread, const char *name, void *(*body)(void *),
    void *argument)
{
    char swapped[16] = "";
    sigset_t all, kept;
    bool started;
    strncat(swapped, name, sizeof swapped - 1);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &kept);
    freia_rt_swap_thread_name(swapped);
    started = pthread_create(thread, NULL, body, argument) == 0;
    freia_rt_swap_thread_name(swapped);
    pthread_sigmask(SIG_SETMASK, &kept, NULL);
    return started;
}
