/* Prints sums of three frames that are changed in place, so that a region which had stored anything
 * before it fell back would show. `threads` and `fork` as an argument run it in those ways too. */
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "freia.h"

enum { WIDTH = 150, HEIGHT = 70, THREADS = 4 };

static int32_t sharpen(freia_data2d *frame, freia_data2d *edges)
{
    int32_t volume = 0;
    freia_cipo_gradient(edges, frame, 8, 2);
    freia_aipo_add(frame, frame, edges);
    freia_aipo_global_vol(frame, &volume);
    return volume;
}

static void *run(void *sum)
{
    freia_data2d *frame = freia_common_create_data(8, WIDTH, HEIGHT);
    freia_data2d *edges = freia_common_create_data(8, WIDTH, HEIGHT);
    uint32_t hash = 0;
    for (int at = 0; at < WIDTH * HEIGHT; at++)
        freia_common_set(frame, at % WIDTH, at / WIDTH, at * at / 97 % 256);
    for (int count = 0; count < 3; count++) {
        errno = EDOM;
        hash += (uint32_t)sharpen(frame, edges);
        hash += errno;
        for (int at = 0; at < WIDTH * HEIGHT; at++)
            hash = 31 * hash + ((uint8_t *)frame->raw)[at] + 3 * ((uint8_t *)edges->raw)[at];
    }
    *(uint32_t *)sum = hash;
    return NULL;
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    uint32_t sums[THREADS];
    pthread_t threads[THREADS];
    int status = 0;
    if (!strcmp(mode, "threads")) {
        for (int at = 0; at < THREADS; at++)
            pthread_create(&threads[at], NULL, run, &sums[at]);
        for (int at = 0; at < THREADS; at++)
            status |= pthread_join(threads[at], NULL) || sums[at] != sums[0];
    } else {
        run(sums);
    }
    if (!strcmp(mode, "fork")) {
        if (!fork()) {
            alarm(60);
            run(sums + 1);
            _exit(sums[1] != sums[0]);
        }
        wait(&status);
    }
    printf("%08x\n", sums[0]);
    return status != 0;
}
