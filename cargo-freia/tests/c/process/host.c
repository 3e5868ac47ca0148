/* Loads each plug-in that it is given under the same name, and uses it on two threads that outlive it.
 * A first argument of "1" also checks that it leaves no thread and little memory behind. */
#include <assert.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static unsigned (*frame)(void);
static sem_t used, unloaded;

static void *use(void *unused)
{
    printf("%08x\n", frame());
    sem_post(&used), sem_wait(&unloaded);
    return unused;
}

static size_t allocated(void)
{
    return mallinfo2().uordblks + mallinfo2().hblkhd;
}

/* A thread that has been joined stays in the list for a moment. */
static void await_one_thread(void)
{
    struct stat tasks;
    while (!stat("/proc/self/task", &tasks) && tasks.st_nlink > 3)
        usleep(1000);
}

int main(int argc, char **argv)
{
    size_t before = 0;
    sem_init(&used, 0, 0), sem_init(&unloaded, 0, 0);
    for (int at = 2; at < argc; at++) {
        pthread_t thread;
        void *plugin;
        unlink("plugin.so");
        assert(!link(argv[at], "plugin.so") && (plugin = dlopen("./plugin.so", RTLD_NOW)));
        frame = (unsigned (*)(void))dlsym(plugin, "run");
        printf("%08x\n", frame());
        pthread_create(&thread, NULL, use, NULL), sem_wait(&used);
        dlclose(plugin);
        assert(!dlopen("./plugin.so", RTLD_NOW | RTLD_NOLOAD));
        sem_post(&unloaded), pthread_join(thread, NULL);
        if (*argv[1] == '1')
            await_one_thread();
        /* A driver keeps some memory for each program that it builds, but less than a frame. */
        assert(!before || allocated() < before + (*argv[1] == '1' ? 16 << 10 : 4 << 20));
        before = allocated();
    }
    return 0;
}
