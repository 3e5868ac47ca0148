/* Preloaded, it makes a driver start a thread and take a signal as late as its first kernel. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static void *rest(void *unused)
{
    while (pause())
        ;
    return unused;
}

static void swallow(int number)
{
    (void)number;
}

void *clCreateKernel(void *program, const char *name, int *status)
{
    __typeof__(clCreateKernel) *real = dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), __func__);
    pthread_t thread;
    pthread_create(&thread, NULL, rest, NULL);
    signal(SIGWINCH, swallow);
    return real(program, name, status);
}
