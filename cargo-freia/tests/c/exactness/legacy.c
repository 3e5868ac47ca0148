/* Habits of old C. Only freia.h is included, so most of the C library is declared implicitly. */
#include <signal.h>
#include <sys/time.h>

#include "common.h"

#define CASE(name) int name(image out, image in, int n)

CASE(undeclared_abs_of_an_unsigned_difference)
{
    int32_t top;
    uint32_t x, y, last = 100;
    freia_aipo_global_max_coord(in, &top, &x, &y);
    freia_aipo_add_const(out, in, abs(x - last) / 2 + n);
    return WORK(out, out);
}

CASE(undeclared_rounding)
{
    int32_t top;
    freia_aipo_global_max(in, &top);
    freia_aipo_add_const(out, in, floor(top / 2.0 + n) / 4 * 4);
    WORK(out, out);
    freia_aipo_add_const(out, out, fabs(n - top) / 8 * 8);
    return WORK(out, out);
}

static old_style(out, in, narrow, gain)
image out, in;
char narrow;
float gain;
{
    freia_aipo_add_const(out, in, narrow / 2);
    return freia_aipo_mul_const(out, out, gain * 10);
}

CASE(old_style_definition)
{
    old_style(out, in, 300 + n, 0.7);
    return called_before_its_definition(out, out, n);
}

CASE(called_before_its_definition)
{
    freia_aipo_xor_const(out, in, n);
    return freia_aipo_not(out, out);
}

CASE(names_like_those_of_inserted_code)
{
    int freia_in0 = n + 1, freia_in1 = n + 2, freia_in2 = n + 3, freia_result = n + 4;
    show("cut", out);
    freia_aipo_add_const(out, in, freia_in0 * freia_in1 + freia_in2);
    return freia_aipo_xor_const(out, out, freia_result);
}

static image reference;

void freia_common_set_reference(image im) { reference = im; }

CASE(own_function_named_like_the_library)
{
    image t = freia_common_create_data(8, 9, 4);
    freia_common_set_reference(t);
    WORK(t, in);
    freia_aipo_add_const(out, t, n);
    show("reference", reference);
    return freia_common_destruct_data(t);
}

static int interrupted;

static void interrupt(int signal) { interrupted = signal; }

CASE(flag_that_should_be_volatile)
{
    struct itimerval soon = {{0, 0}, {0, 20000}};
    interrupted = 0;
    signal(SIGALRM, interrupt);
    setitimer(ITIMER_REAL, &soon, NULL);
    do {
        freia_aipo_sup(out, out, in);
        freia_cipo_dilate(out, out, 8, 9);
    } while (!interrupted);
    return interrupted + n;
}

CASE(promotions)
{
    unsigned char level = 250;
    short delta = -32768;
    unsigned wrapped = n - 1;
    long long wide = (long long)wrapped << 31;
    int32_t volume;
    freia_aipo_global_vol(in, &volume);
    level += volume, level >>= n, delta -= n, delta /= -1;
    freia_aipo_addsat_const(out, in, (level << 1) - delta % 7 + (wrapped > -2) + (-1 < sizeof n));
    freia_aipo_threshold(out, out, wide >> 60, (char)volume & 0xff, wide);
    return ~level + (volume - wrapped) / 3 + (unsigned short)delta + '\377';
}

CASE(statuses_of_calls_that_fail)
{
    image deep = noise(16, n), small = freia_common_create_data(8, 9 - n, 4), none = NULL;
    freia_status status = freia_aipo_not(out, in);
    status |= freia_aipo_copy(small, out);
    status |= freia_aipo_add(out, out, small);
    status |= freia_aipo_add(out, out, n == 2 ? deep : in);
    status |= freia_cipo_close(out, out, 8 - 3 * n, 0);
    freia_common_destruct_data(deep);
    freia_common_destruct_data(small);
    return status * 100 + freia_common_destruct_data(none);
}

CASE(negative_size)
{
    image t = freia_common_create_data(8, n - 1, n - 1);
    if (!t)
        return FREIA_POOL_EXHAUSTED;
    freia_aipo_set_constant(t, 1);
    WORK(out, in);
    return freia_common_destruct_data(t);
}

CASE(old_pixels_after_a_call_that_fails)
{
    image t = freia_common_create_data(8, 9, 4), u = freia_common_create_data(8, 9, 4);
    image own = freia_common_create_data(8, 9, 4);
    int frame;
    for (frame = 0; frame < 3; frame++) {
        freia_common_set_wa(in, 0, 0, frame == n ? 5 : 9, 4);
        freia_aipo_add_const(u, own, frame + 1);
        freia_aipo_add(t, in, u);
        freia_aipo_xor(out, t, u);
        show("frame", out);
    }
    return 0;
}

CASE(working_areas_and_links)
{
    image link = freia_common_create_data_link(out), t = freia_common_create_data(8, 9, 4);
    freia_data2d copy = *in;
    WORK(t, in);
    copy.widthWa = 5, copy.xStartWa = 2 * n;
    freia_common_set_wa(link, n, 0, 5, 4);
    freia_common_set_wa(out, 2, 0, 5, 4);
    t->widthWa = 5;
    int status = freia_cipo_dilate(link, &copy, 6, 1);
    status |= freia_aipo_add(t, t, out);
    status |= freia_aipo_sub(out, link, t);
    freia_common_reset_wa(out);
    freia_common_reset_wa(t);
    freia_aipo_xor(out, out, t);
    freia_common_destruct_data_link(link);
    return status | freia_common_destruct_data(t);
}

CASE(state_in_statics)
{
    static image background;
    static int frames, rate = 4;
    if (!background) {
        background = freia_common_create_data(in->bpp, in->width, in->height);
        freia_aipo_copy(background, in);
    }
    freia_aipo_div_const(out, out, rate++);
    freia_aipo_absdiff(background, background, out);
    freia_aipo_add_const(out, background, frames++ + n);
    return frames;
}

CASE(arrays_of_variable_length)
{
    int32_t weights[2 * n + 1], volumes[n + 1];
    int i;
    for (i = 0; i < 2 * n + 1; i++)
        weights[i] = i + 1;
    freia_aipo_convolution(out, in, weights, 2 * n + 1, 1);
    freia_aipo_global_vol(out, &volumes[n]);
    freia_aipo_add_const(out, out, ({ int size = sizeof volumes; size + volumes[n]; }));
    return WORK(out, out);
}

CASE(switch_that_falls_through)
{
    int i;
    for (i = 0; i < 3; i++) {
        switch (n + i) {
        case 0:
            freia_aipo_not(out, in);
        default:
            freia_aipo_add(out, out, in);
            if (n)
                continue;
        case 3:
            freia_aipo_log2(out, out);
            break;
        }
        freia_aipo_mul_const(out, out, 3);
    }
    return 0;
}

int main(void)
{
    static CASE((*const cases[])) = {undeclared_abs_of_an_unsigned_difference, undeclared_rounding,
        old_style_definition, names_like_those_of_inserted_code,
        own_function_named_like_the_library, flag_that_should_be_volatile, promotions,
        statuses_of_calls_that_fail, negative_size, old_pixels_after_a_call_that_fails,
        working_areas_and_links, state_in_statics,
        arrays_of_variable_length, switch_that_falls_through};
    return run_cases(cases, sizeof cases / sizeof *cases);
}
