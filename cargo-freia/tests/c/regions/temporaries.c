/* Images that outlive a region, and need not always be written. */
#include "cases.h"

static image *scratch;

static int through_scratch(image *out, image *in, int connexity)
{
    freia_status status = freia_cipo_dilate(scratch, in, connexity, 1);
    return status ? status : freia_aipo_not(out, scratch);
}

CASE(static_temporary)
{
    scratch = LIKE(a);
    opaque();
    int status = through_scratch(out, a, 8);
    peek();
    return status | through_scratch(out, b, connexity);
}

CASE(static_temporary_after_a_failure)
{
    static image *kept;
    kept = LIKE(a);
    for (int frame = 0; frame < 2; frame++) {
        opaque();
        freia_cipo_dilate(kept, a, frame ? connexity : 8, 1);
        freia_aipo_not(out, kept);
    }
    return 0;
}

CASE(temporary_from_before)
{
    image *t = LIKE(a);
    opaque();
    freia_aipo_add(t, a, b);
    freia_cipo_erode(out, t, 8, 1);
    peek();
    return freia_common_destruct_data(t);
}

CASE(temporary_round_a_loop)
{
    uint32_t width = a->width, height = a->height;
    image *now = freia_common_create_data(8, width, height);
    image *past = freia_common_create_data(8, width, height);
    image *shown = freia_common_create_data(8, width, height);
    image *t = freia_common_create_data(8, width, height);
    for (int frame = 0; frame < n; frame++) {
        image *swap;
        for (uint32_t x = 0; x < width; x++)
            freia_common_set(now, x, frame % height, x * 5 + frame);
        freia_aipo_absdiff(t, now, past);
        freia_cipo_dilate(shown, t, 8, 1);
        swap = now, now = past, past = swap;
        printf("%d\n", freia_common_get(shown, 3, 1));
    }
    peek();
    return 0;
}

CASE(accumulator_round_a_loop)
{
    image *sum = LIKE(a);
    for (int frame = 0; frame < n; frame++) {
        fill(a, frame);
        freia_aipo_addsat(sum, sum, a);
        freia_aipo_div_const(out, sum, 2);
        show(out);
    }
    peek();
    return 0;
}

static void release(image *im)
{
    if (im)
        freia_common_destruct_data(im);
}

/* `out` may change between frames, so that its call fails, but `t` is written before that. */
CASE(temporary_in_a_loop_that_tests_a_status)
{
    image *in = LIKE(a), *t = LIKE(a);
    for (int frame = 0;; frame++) {
        freia_status status = freia_common_draw_line(in, 0, frame, 30, 5, 200) | (frame == n);
        if (status != FREIA_OK) {
            puts("the end");
            break;
        }
        freia_cipo_dilate(t, in, 8, 1);
        freia_aipo_sub(out, t, in);
        show(out);
    }
    peek();
    release(in);
    release(t);
    return 0;
}
