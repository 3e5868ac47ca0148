/* Things that programs do around their image work. The argument names one, which prints what it saw. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "pipeline.h"

static sem_t started;
static bool has_destructor;

static pthread_t start(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    pthread_create(&thread, NULL, body, argument);
    return thread;
}

static void show(void)
{
    printf("%08x\n", frame());
}

static void *show_on_thread(void *unused)
{
    return show(), unused;
}

static void *stream(void *unused)
{
    freia_data2d *in = noise(), *out = noise();
    region(out, in, 3);
    for (sem_post(&started);;)
        region(out, in, 3);
    return unused;
}

static void say_goodbye(void)
{
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    printf("goodbye, %d\n", sigismember(&mask, SIGTERM));
}

static void *outlive(void *thread)
{
    pthread_join(*(pthread_t *)thread, NULL);
    usleep(300000);
    return puts("the last thread ends"), NULL;
}

/* main ends first, and the last thread has done no image work. */
static void leave(void)
{
    static pthread_t worker;
    atexit(say_goodbye);
    show();
    worker = start(show_on_thread, NULL);
    start(outlive, &worker);
    pthread_exit(NULL);
}

static void count_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    int count = -2;
    frame();
    while (readdir(tasks))
        count++;
    printf("%d\n", count);
}

static void fork_while_running(void)
{
    unsigned expected = frame();
    start(stream, NULL), sem_wait(&started);
    for (int count = 0, status; count < 4; count++) {
        fflush(stdout);
        if (!fork()) {
            bool is_wrong = frame() != expected;
            if (is_wrong || count % 2)
                exit(is_wrong);
            pthread_exit(NULL);
        }
        wait(&status);
        printf("%d\n", status);
    }
}

static void exit_while_running(void)
{
    start(stream, NULL), start(stream, NULL);
    sem_wait(&started), sem_wait(&started);
    show();
}

static void *stream_at_once(void *in)
{
    for (sem_post(&started);;)
        region(in, in, 3);
    return NULL;
}

/* Most likely while a driver builds the kernels. */
static void exit_while_starting(void)
{
    start(stream_at_once, noise()), sem_wait(&started);
    usleep(400000);
}

static void show_again(void *unused)
{
    (void)unused, show();
}

static void *show_until_the_end(void *unused)
{
    pthread_key_t key;
    show();
    pthread_key_create(&key, show_again);
    pthread_setspecific(key, "");
    return unused;
}

__attribute__((destructor)) static void show_last(void)
{
    if (has_destructor)
        show();
}

static void work_in_destructors(void)
{
    atexit(show);
    has_destructor = true;
    pthread_join(start(show_until_the_end, NULL), NULL);
}

static void ignore(int signal)
{
    (void)signal;
}

/* Most likely while a driver builds the kernels. */
static void *install_late(void *unused)
{
    usleep(300000);
    return signal(SIGURG, ignore), unused;
}

static void keep_signals(void)
{
    pthread_t other;
    static char memory[1 << 13];
    stack_t stack = {memory, 0, sizeof memory};
    struct sigaction action;
    sigset_t mask;
    sigaltstack(&stack, NULL);
    for (int at = 1; at <= SIGRTMAX; at++)
        if (at != SIGALRM && at != SIGCHLD && at != SIGURG && at % 4 != 3)
            signal(at, ignore);
    sigemptyset(&mask), sigaddset(&mask, SIGHUP), sigprocmask(SIG_SETMASK, &mask, NULL);
    other = start(install_late, NULL);
    show();
    pthread_join(other, NULL);
    sigaltstack(NULL, &stack), sigprocmask(SIG_BLOCK, NULL, &mask);
    printf("stack: %d\n", stack.ss_sp == memory);
    for (int at = 1; at <= SIGRTMAX; at++)
        if (!sigaction(at, NULL, &action))
            printf("%d: %d %d %d\n", at, action.sa_handler == ignore, action.sa_handler == SIG_DFL,
                sigismember(&mask, at));

    /* A signal that is blocked only now waits, even one that a fault could have raised. */
    for (int at = 1; at <= SIGRTMAX; at++) {
        const struct timespec now = {0, 0};
        sigemptyset(&mask);
        if (at == SIGKILL || at == SIGSTOP || sigaddset(&mask, at))
            continue;
        sigprocmask(SIG_BLOCK, &mask, NULL), kill(getpid(), at), usleep(2000);
        printf("%d ", sigtimedwait(&mask, NULL, &now));
        sigprocmask(SIG_UNBLOCK, &mask, NULL);
    }
}

static void unprotect(int signal, siginfo_t *fault, void *context)
{
    (void)signal, (void)context;
    mprotect((void *)((uintptr_t)fault->si_addr & -(uintptr_t)getpagesize()), 1, PROT_READ | PROT_WRITE);
}

/* As a program that tracks which pages are written. */
static void handle_faults(void)
{
    struct sigaction action = {.sa_sigaction = unprotect, .sa_flags = SA_SIGINFO};
    freia_data2d *in = noise(), *out = noise();
    uintptr_t page = (uintptr_t)getpagesize();
    sigaction(SIGSEGV, &action, NULL);
    for (int count = 0; count < 3; count++) {
        mprotect((void *)(((uintptr_t)out->raw + page) & -page), 2 * SIDE * SIDE - 2 * page, PROT_READ);
        region(out, in, 3);
        printf("%08x\n", digest(out));
    }
}

static void keep_floats(void)
{
    const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
    freia_data2d *in = noise(), *out = noise();
    for (int at = 0; at < 8; at++) {
        int flags, number;
        fesetround(modes[at % 4]);
        feclearexcept(FE_ALL_EXCEPT);
        if (at < 4)
            feenableexcept(FE_ALL_EXCEPT);
        else
            fedisableexcept(FE_ALL_EXCEPT), feraiseexcept(FE_DIVBYZERO);
        errno = EDOM;
        region(out, in, -7);
        flags = fetestexcept(FE_ALL_EXCEPT), number = errno;
        printf("%08x %d %d %d\n", digest(out), number == EDOM, flags == (at < 4 ? 0 : FE_DIVBYZERO),
            fegetround() == modes[at % 4]);
    }
}

static void *work_while_cancelled(void *hash)
{
    pthread_cancel(pthread_self());
    *(unsigned *)hash = frame();
    pthread_testcancel();
    return NULL;
}

static void cancel(void)
{
    unsigned hash = 0;
    void *result;
    pthread_join(start(work_while_cancelled, &hash), &result);
    printf("%08x %d\n", hash, result == PTHREAD_CANCELED);
}

/* Relaxed, so that ThreadSanitizer sees no order in it. */
static int is_done;

static void *work_and_stay(void *out)
{
    region(out, noise(), 3);
    __atomic_store_n(&is_done, 1, __ATOMIC_RELAXED);
    return pause(), NULL;
}

/* Each of two threads runs the region in turn. They race only if they share its output. */
static void take_turns(bool shares)
{
    freia_data2d *in = noise(), *out = noise();
    pthread_detach(start(work_and_stay, shares ? out : noise()));
    while (!__atomic_load_n(&is_done, __ATOMIC_RELAXED))
        usleep(1000);
    region(in, in, 3);
    /* The last pixel, since ThreadSanitizer forgets older accesses. */
    printf("%d\n", ((int16_t *)out->raw)[SIDE * SIDE - 1]);
}

static void race(void) { take_turns(true); }
static void no_race(void) { take_turns(false); }

int main(int argc, char **argv)
{
#define SCENE(name) if (argc > 1 && !strcmp(argv[1], #name)) return name(), 0
    sem_init(&started, 0, 0);
    SCENE(leave);
    SCENE(count_threads);
    SCENE(fork_while_running);
    SCENE(exit_while_running);
    SCENE(exit_while_starting);
    SCENE(work_in_destructors);
    SCENE(keep_signals);
    SCENE(handle_faults);
    SCENE(keep_floats);
    SCENE(cancel);
    SCENE(race);
    SCENE(no_race);
    return 2;
}
