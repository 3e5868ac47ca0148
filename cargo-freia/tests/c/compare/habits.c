/* Puts out a frame of ones in the way that its argument names. A wrong helper makes them threes. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include <freia.h>

#define WAY(name) else if (!strcmp(argv[1], name))

static void put(FILE *file, int pixel)
{
    fprintf(file, "P5 2 1 255\na%c", pixel);
    fclose(file);
}

int main(int argc, char **argv)
{
    int32_t one;
    char draft[] = "draftXXXXXX";
    freia_dataio out;
    freia_data2d *frame = freia_common_create_data(8, 2, 1);
    memset(frame->row[0], 0, 2);
    freia_cipo_gradient(frame, frame, 8, 1);
    freia_aipo_xor_const(frame, frame, 1);
    freia_aipo_global_max(frame, &one);

    if (argc < 2) {
        return 0;
    } WAY("clocks") {
        struct timeval now;
        struct rusage used;
        time_t date = time(NULL);
        srand(date);
        usleep(1000);
        gettimeofday(&now, NULL);
        getrusage(RUSAGE_SELF, &used);
        printf("%d at %ld %ld %ld %s", rand() % 1000 * 10 + one, (long)now.tv_usec, (long)clock(),
               (long)used.ru_utime.tv_usec, ctime(&date));
    } WAY("waits") {
        struct timespec start, deadline;
        sem_t *done = mmap(NULL, sizeof *done, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        sem_init(done, 1, 0);
        clock_gettime(CLOCK_REALTIME, &start);
        usleep(20000);
        clock_gettime(CLOCK_REALTIME, &deadline);
        long slept = (deadline.tv_nsec - start.tv_nsec) / 1000000;
        clock_gettime(CLOCK_MONOTONIC, &deadline);
        deadline.tv_sec += 30;
        if (fork() == 0)
            return usleep(20000), sem_post(done);
        printf("%d after %ld ms\n", sem_clockwait(done, CLOCK_MONOTONIC, &deadline) ? 0 : one, slept);
    } WAY("for-a-time") {
        /* Processor time, which a busy machine does not shorten. */
        clock_t start = clock();
        int rounds = 0;
        for (; clock() - start < CLOCKS_PER_SEC / 50; rounds++)
            freia_aipo_not(frame, frame);
        printf("%d in %d rounds from %ld\n", one, rounds, (long)start);
    } WAY("pid") {
        printf("%d in process %d\n", one, getpid());
    } WAY("stream") {
        put(fopen("/dev/stdout", "w"), 1);
        put(fopen("/dev/stdout", "w"), one);
        put(fopen("/dev/stdout", "w"), 1);
    } WAY("removed-between") {
        put(fopen("out.pgm", "w"), one);
        remove("out.pgm");
        put(fopen("out.pgm", "w"), 1);
    } WAY("not-truncated") {
        put(fdopen(open("out.pgm", O_WRONLY | O_CREAT, 0666), "w"), one);
        put(fdopen(open("out.pgm", O_WRONLY | O_CREAT, 0666), "w"), 1);
    } WAY("renamed-while-open") {
        FILE *file = fdopen(mkstemp(draft), "w");
        rename(draft, "out.pgm");
        put(file, one);
    } WAY("late-child") {
        if (fork() == 0) {
            usleep(50000);
            put(fopen("out.pgm", "w"), one);
        }
    } WAY("removes") {
        remove(one == 1 ? "in0.pgm" : "in1.pgm");
    } WAY("input") {
        printf("%d\n", getchar() == 'x' ? one : 0);
    } WAY("channel") {
        freia_common_open_output(&out, 1, 2, 1, 8);
        freia_common_tx_image(frame, &out);
        puts("done");
    } WAY("crash") {
        return one == 1 ? 0 : (abort(), 1);
    } WAY("loop") {
        /* With a child, which holds the pipe `alive` open for as long as it lives. */
        if (one != 1 && mkdir("made", 0777) == 0 && fork() == 0)
            open("alive", O_WRONLY);
        while (one != 1)
            pause();
    }
    return 0;
}
