/* Two objects that each carry the support. One runs the routine of the graph EDGES in place, on rows
 * that go up in memory. The other reconstructs, and only it carries that part. */
#include "freia_support.inc"

void reconstruct_in_other_object(const freia_rt_image *marker, const freia_rt_image *mask);

#ifndef MAIN
#include "freia_reconstruct.inc"

void reconstruct_in_other_object(const freia_rt_image *marker, const freia_rt_image *mask)
{
    freia_rt_reconstruct(marker, mask, 8, true);
    freia_rt_count_guard_failure();
}
#else
#include <sys/stat.h>

#include "helpers.c"

enum { WIDTH = 2001, HEIGHT = 1100, PITCH = 2010, REACH = 3 };
static uint8_t before[HEIGHT][PITCH], after[HEIGHT][PITCH], filled[HEIGHT][PITCH];

static freia_rt_image bottom_up(uint8_t (*rows)[PITCH])
{
    return (freia_rt_image){.pixels = (char *)rows[HEIGHT - 1], .stride = -PITCH,
        .width = WIDTH, .height = HEIGHT, .pixel_bytes = 1};
}

static int gradient(int x, int y)
{
    int low = 255, high = 0;
    for (int v = y < REACH ? 0 : y - REACH; v <= y + REACH && v < HEIGHT; v++)
        for (int u = x < REACH ? 0 : x - REACH; u <= x + REACH && u < WIDTH; u++) {
            low = before[v][u] < low ? before[v][u] : low;
            high = before[v][u] > high ? before[v][u] : high;
        }
    return high - low;
}

int main(void)
{
    const freia_rt_image image = bottom_up(after), marker = bottom_up(filled);
    int64_t result[2];
    struct stat tasks;
    int wrong = 0;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < PITCH; x++)
            after[y][x] = before[y][x] = (uint8_t)(x * y / 64 + (x + y) % 2 * 9);
    if (!routines[0](&image, NULL, result))
        return 1;
    freia_rt_count_run();

    /* The gradient is nowhere 0, so a single 1 spreads everywhere. */
    filled[HEIGHT / 2][WIDTH / 2] = 1;
    reconstruct_in_other_object(&marker, &image);
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < PITCH; x++)
            wrong += after[y][x] != (x < WIDTH ? gradient(x, y) : before[y][x]) || filled[y][x] != (x < WIDTH);
    stat("/proc/self/task", &tasks);
    return printf("%d wrong pixels on %d threads\n", wrong, (int)tasks.st_nlink - 2) < 0;
}
#endif
