/* An interrupt runs pipelines while the program does, first with scratch and then without. All results must be those
 * of an undisturbed run. */
#include "board.h"
#include "frames.h"

static frames own, interrupts;
static uint32_t right[PIPELINES];
static volatile uint32_t ticks, wrong, turned_away;

/* Its control, its period and its count. */
static volatile uint32_t *const timer = (uint32_t *)0xe000e010;

static void start_timer(void)
{
    timer[1] = 500 + ticks * 7919 % 9000, timer[2] = 0, timer[0] = 7;
}

void board_tick(void)
{
    const uint64_t runs = freia_read_counter(FREIA_HELPER_RUNS);
    const int which = (int)(ticks++ % PIPELINES);
    timer[0] = 0;
    wrong += run(&interrupts, which, 1) != right[which];
    turned_away += freia_read_counter(FREIA_HELPER_RUNS) == runs;
    start_timer();
}

int main(void)
{
    static char scratch[100000];
    for (int which = 0; which < PIPELINES; which++)
        right[which] = run(&own, which, 1);
    for (int has_scratch = 1; has_scratch >= 0; has_scratch--) {
        if (freia_set_scratch(has_scratch ? scratch : NULL, sizeof scratch) != 0)
            return 1;
        ticks = turned_away = 0;
        start_timer();
        for (int turn = 0; ticks < 60; turn++) {
            const uint32_t sum = run(&own, turn % PIPELINES, 1);
            if (sum != right[turn % PIPELINES])
                return 1;
        }
        timer[0] = 0;
        board_print("ticks", ticks);
        board_print("turned_away", turned_away);
    }
    return wrong != 0;
}
