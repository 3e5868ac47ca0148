/* Counts the calls that take memory or start a thread, on all threads. It needs glibc. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);

static _Atomic long allocations, threads;

long count_allocations(void) { return allocations; }
long count_threads(void) { return threads; }

void *malloc(size_t bytes) { return allocations++, __libc_malloc(bytes); }
void *calloc(size_t count, size_t bytes) { return allocations++, __libc_calloc(count, bytes); }
void *realloc(void *old, size_t bytes) { return allocations++, __libc_realloc(old, bytes); }
void *aligned_alloc(size_t to, size_t bytes) { return allocations++, __libc_memalign(to, bytes); }
int posix_memalign(void **block, size_t to, size_t bytes) { return (*block = aligned_alloc(to, bytes)) ? 0 : ENOMEM; }

#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

void *mmap(void *at, size_t bytes, int protection, int flags, int file, off_t offset)
{
    return allocations++, NEXT(mmap)(at, bytes, protection, flags, file, offset);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *argument)
{
    return threads++, NEXT(pthread_create)(thread, attributes, body, argument);
}
