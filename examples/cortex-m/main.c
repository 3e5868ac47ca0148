/* Looks for motion in frames of 160x120, and then says how much memory that took. */
#include "board.h"
#include "motion.h"

/* `cargo freia explain --frame 160x120` says how many are needed. With 0, temporaries come from the heap. */
#ifndef SCRATCH_BYTES
#define SCRATCH_BYTES 8192
#endif

enum { WIDTH = 160, HEIGHT = 120, FRAMES = 4 };

static struct frame {
    freia_data2d image;
    freia_ptr rows[HEIGHT];
    uint8_t pixels[HEIGHT][WIDTH];
} frames[2], marks;

/* Stands for a camera: a bright square that moves over noise. */
static void capture(struct frame *frame, unsigned time)
{
    static uint32_t noise = 1;
    for (unsigned y = 0; y < HEIGHT; y++)
        for (unsigned x = 0; x < WIDTH; x++) {
            noise = noise * 1664525 + 1013904223;
            frame->pixels[y][x] = (uint8_t)((x - 9 * time < 40 && y - 5 * time < 30 ? 180 : 40) + (noise >> 27));
        }
}

static uint32_t checksum(const struct frame *frame)
{
    uint32_t sum = 0;
    for (unsigned y = 0; y < HEIGHT; y++)
        for (unsigned x = 0; x < WIDTH; x++)
            sum = sum * 31 + frame->pixels[y][x];
    return sum;
}

static void describe(struct frame *frame)
{
    freia_common_init_data(&frame->image, frame->pixels, frame->rows, 8, WIDTH, HEIGHT);
}

int main(void)
{
#if SCRATCH_BYTES
    static char scratch[SCRATCH_BYTES];
    freia_set_scratch(scratch, sizeof scratch);
#endif
    describe(&frames[0]), describe(&frames[1]), describe(&marks);
    capture(&frames[0], 0);
    for (unsigned time = 1; time < FRAMES; time++) {
        int32_t count;
        capture(&frames[time % 2], time);
        if (find_motion(&marks.image, &frames[1 - time % 2].image, &frames[time % 2].image, &count) != FREIA_OK)
            return 1;
        board_print("moved", (uint32_t)count);
        board_print("checksum", checksum(&marks));
    }
    board_print("helper_runs", (uint32_t)freia_read_counter(FREIA_HELPER_RUNS));
    board_print("library_ops", (uint32_t)freia_read_counter(FREIA_LIBRARY_OPS));
    board_print("heap", board_heap_peak());
    board_print("scratch", freia_scratch_peak());
    board_print("stack", board_stack_peak());
    return 0;
}
