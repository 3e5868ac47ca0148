/* Preloaded, it makes a driver start threads and take a signal as late as its first kernel. It names
 * one of them as NVIDIA's driver does. */
#define _GNU_SOURCE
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
    pthread_create(&thread, NULL, rest, NULL);
    pthread_setname_np(thread, "cuda-EvtHandlr");
    signal(SIGWINCH, swallow);
    return real(program, name, status);
}
