/* What only a C program can do to a stream. It is built with ASan. */
#define _GNU_SOURCE
#include <assert.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "freia.h"

int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
    void (*)(const volatile void *));

/* A frame is more than a pipe holds. */
enum { WIDTH = 301, HEIGHT = 400, FRAMES = 5 };

static freia_data2d *frame, *dot;
static freia_dataio in, out;
static volatile int allocations;

static void on_malloc(const volatile void *block, size_t bytes) { (void)block, (void)bytes, allocations++; }
static void on_free(const volatile void *block) { (void)block; }
static void on_signal(int number) { (void)number; }

static void lead(const char *name, const char *format)
{
    setenv("FREIA_IN0", name, 1);
    setenv("FREIA_OUT0", name, 1);
    setenv("FREIA_IN0_FORMAT", format, 1);
    setenv("FREIA_OUT0_FORMAT", format, 1);
}

static freia_status send(freia_data2d *image, uint32_t value)
{
    for (uint32_t y = 0; y < image->height; y++)
        for (uint32_t x = 0; x < image->width; x++)
            ((uint8_t *)image->row[y])[x] = (uint8_t)(value + x * y);
    return freia_common_tx_image(image, &out);
}

static bool receives(freia_data2d *image, uint32_t value)
{
    bool is_same = freia_common_rx_image(image, &in) == FREIA_OK;
    for (uint32_t y = 0; y < image->height; y++)
        for (uint32_t x = 0; x < image->width; x++)
            is_same &= ((uint8_t *)image->row[y])[x] == (uint8_t)(value + x * y);
    return is_same;
}

static void open_both(const freia_data2d *image, bool is_input)
{
    assert((is_input ? freia_common_open_input(&in, 0)
                     : freia_common_open_output(&out, 0, image->width, image->height, 8)) == FREIA_OK);
}

static void seek_in_a_file(const char *format)
{
    static const uint32_t order[] = {3, 0, 4, 4, 2, 1};
    int status;
    lead("film", format);
    open_both(frame, false);
    for (uint32_t i = 0; i < FRAMES; i++)
        assert(send(frame, i == 2 ? 99 : i) == FREIA_OK);
    out.frameindex = 9;
    assert(send(frame, 9) == FREIA_TRANSMIT_ERROR);
    out.frameindex = 2;
    assert(send(frame, 2) == FREIA_OK && freia_common_close_output(&out) == FREIA_OK);

    open_both(frame, true);
    /* A child's reading does not move its parent. */
    if (!fork())
        _exit(!receives(frame, 0));
    assert(wait(&status) > 0 && status == 0 && receives(frame, 0));
    for (size_t i = 0; i < sizeof order / sizeof *order; i++)
        assert(receives(frame, in.frameindex = order[i]));
    in.frameindex = UINT32_MAX;
    assert(freia_common_rx_image(frame, &in) == FREIA_TRANSMIT_ERROR);
    assert(receives(frame, in.frameindex = 0) && freia_common_close_input(&in) == FREIA_OK);
}

static void seek_among_frames_of_unlike_lengths(void)
{
    FILE *file = fopen("uneven", "w");
    fputs("YUV4MPEG2 W1 H1\nFRAME\nauvFRAME Ib XNOTE\nbuvFRAME\ncuvFRAME\nduv", file);
    fclose(file);
    lead("uneven", "");
    open_both(dot, true);
    for (uint32_t i = 4; i--;)
        assert(receives(dot, 'a' + (in.frameindex = i)));
}

static void interrupt_often(suseconds_t microseconds)
{
    const struct sigaction action = {.sa_handler = on_signal};
    const struct itimerval timer = {{0, microseconds}, {0, microseconds}};
    assert(sigaction(SIGALRM, &action, NULL) == 0 && setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

/* A child writes and its parent reads. Neither allocates after its first frame. */
static void pass_through_a_pipe(const char *name, const char *format, int flags)
{
    int ends[2], status;
    pid_t child;
    assert(pipe2(ends, flags) == 0);
    lead(name, format);
    child = fork();
    dup2(ends[!child], !child);
    close(ends[0]), close(ends[1]);
    interrupt_often(500);
    open_both(frame, child);
    for (uint32_t i = 0; i < FRAMES; i++) {
        assert(child ? receives(frame, i) : send(frame, i) == FREIA_OK);
        assert(i == 0 || allocations == 0);
        allocations = 0;
    }
    if (!child)
        _exit(0);
    assert(freia_common_rx_image(frame, &in) == FREIA_TRANSMIT_ERROR);
    interrupt_often(0);
    assert(wait(&status) == child && status == 0);
}

static void *wait_for_a_frame(void *unused)
{
    freia_common_rx_image(dot, &in);
    return unused;
}

static void use_a_named_pipe(void)
{
    static const char frames[] = "P5 1 1 255 aP5 1 1 255 bP5 1 1 255 cP5 1 1 255 d";
    const int writer = open("pipe", O_RDWR);
    freia_dataio copy;
    pthread_t thread;
    assert(write(writer, frames, strlen(frames)) > 0);
    lead("pipe", "");
    open_both(dot, true);
    copy = in;
    /* A frame of the wrong size waits for the right image. */
    assert(freia_common_rx_image(frame, &in) == FREIA_SIZE_ERROR && receives(dot, 'a'));
    assert(freia_common_rx_image(dot, &copy) == FREIA_TRANSMIT_ERROR);
    in.frameindex = 2;
    assert(receives(dot, 'c'));
    open_both(dot, true);
    assert(receives(dot, 'd'));

    assert(pthread_create(&thread, NULL, wait_for_a_frame, NULL) == 0);
    assert(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
    assert(freia_common_close_input(&in) == FREIA_OK && freia_common_close_input(&copy) == FREIA_OK);
    close(writer);
    /* The channel has let go of its end. */
    assert(open("pipe", O_WRONLY | O_NONBLOCK) < 0);
}

/* The Y4M's first line comes once, though the channel is opened for each frame. */
static void print_around_frames(void)
{
    lead("-", "y4m");
    for (uint32_t value = 'a'; value <= 'b'; value++) {
        open_both(dot, false);
        printf("<");
        assert(send(dot, value) == FREIA_OK && freia_common_close_output(&out) == FREIA_OK);
        printf(">");
    }
}

int main(void)
{
    frame = freia_common_create_data(8, WIDTH, HEIGHT);
    dot = freia_common_create_data(8, 1, 1);
    assert(__sanitizer_install_malloc_and_free_hooks(on_malloc, on_free) && mkfifo("pipe", 0600) == 0);
    seek_in_a_file("y4m");
    seek_in_a_file("nv12:301x400");
    seek_among_frames_of_unlike_lengths();
    pass_through_a_pipe("-", "pgm", 0);
    pass_through_a_pipe("-", "y4m", O_NONBLOCK);
    pass_through_a_pipe("pipe", "yuyv:301x400", 0);
    use_a_named_pipe();
    print_around_frames();
    return 0;
}
