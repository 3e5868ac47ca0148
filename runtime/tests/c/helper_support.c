/* Uses what a generated helper uses, among library calls, and leaves through exit(). */
#define _POSIX_C_SOURCE 200809L
#include <assert.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "freia.h"
#include "freia_helper.h"

static void rest(void *context, size_t index)
{
    const struct timespec moment = {0, 20000000};
    (void)context, (void)index;
    nanosleep(&moment, NULL);
}

/* No worker takes a signal that the program has since blocked, and its own mask is as it was. */
static void wait_for_a_signal(void)
{
    sigset_t wanted, before;
    int got;
    freia_rt_parallel(3, rest, NULL);
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGTERM);
    sigprocmask(SIG_BLOCK, &wanted, &before);
    assert(!sigismember(&before, SIGTERM));
    kill(getpid(), SIGTERM);
    rest(NULL, 0);
    assert(sigwait(&wanted, &got) == 0 && got == SIGTERM);
}

int main(void)
{
    const uint8_t seed[3] = {9, 0, 0}, limit[3] = {0, 9, 9};
    freia_data2d *marker = freia_common_create_data(8, 3, 1);
    freia_data2d *mask = freia_common_create_data(8, 3, 1);
    freia_rt_image from = {NULL, 0, 3, 1, 1, (char *const *)marker->row, 0};
    freia_rt_image to = {NULL, 0, 3, 1, 1, (char *const *)mask->row, 0};
    char *scratch;

    assert(freia_rt_lines_room() == 0);
    assert(freia_rt_scratch(64) && freia_rt_lines(64)); /* even outside a routine */
    assert(freia_rt_lines(9) && freia_rt_lines_room() == 64);
    assert(!freia_rt_lines((size_t)-1) && freia_rt_lines_room() == 0);
    assert(freia_rt_enter() && !freia_rt_enter());
    assert(freia_rt_scratch(0) && !freia_rt_scratch((size_t)-1));
    scratch = (char *)freia_rt_scratch(100000);
    assert((uintptr_t)scratch % 64 == 0 && freia_rt_scratch(10) == scratch);
    strcpy(scratch, "kept");

    freia_common_import(marker, seed);
    freia_common_import(mask, limit);
    freia_rt_reconstruct(&from, &to, 8, true);
    assert(memcmp(marker->raw, limit, 3) == 0 && strcmp(scratch, "kept") == 0);
    assert(freia_rt_leave(true));

    wait_for_a_signal();

    freia_rt_count_run();
    freia_rt_count_run();
    freia_rt_count_guard_failure();
    freia_cipo_open_tophat(marker, mask, 4, 2); /* five operations */
    freia_aipo_not(marker, NULL);
    freia_common_draw_disc(marker, 0, 0, 1, 1);
    exit(0);
}
