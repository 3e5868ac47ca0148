/* Runs the pipelines with the bytes of scratch that NEEDED lists for them, then with one fewer, and then with none. */
#include "board.h"
#include "frames.h"

static frames images;
static char memory[100000];

int main(void)
{
    static const size_t needed[] = {NEEDED};
    for (int round = 0; round < 3; round++) {
        for (int which = 0; which < PIPELINES; which++) {
            const size_t given = round < 2 ? needed[which] - (size_t)round : 0;
            const uint64_t runs = freia_read_counter(FREIA_HELPER_RUNS);
            char *const start = memory + 1 + 21 * which;
            start[-1] = start[given] = 77;
            if (freia_set_scratch(start, given) != 0)
                return 1;
            board_print("checksum", run(&images, which, 1));
            board_print("helper_runs", (uint32_t)(freia_read_counter(FREIA_HELPER_RUNS) - runs));
            board_print("scratch", (uint32_t)freia_scratch_peak());
            if (start[-1] != 77 || start[given] != 77)
                return 1;
        }
        board_print("heap", (uint32_t)board_heap_peak());
    }
    return 0;
}
