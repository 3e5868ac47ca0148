#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cases.h"

#define CHECK(call) \
    do { \
        freia_status status = (call); \
        if (status != FREIA_OK) { \
            fprintf(stderr, "%s:%d: %s failed\n", __FILE__, __LINE__, #call); \
            exit(1); \
        } \
    } while (0)

CASE(error_blocks)
{
    image *t = NULL;
    freia_status ret;
    assert(out && a);
    if (!a || !b || a->bpp != b->bpp || n < 0) {
        FREIA_ERROR("bad arguments\n");
        return FREIA_INVALID_PARAM;
    }
    if (!freia_common_check_image_window_compat(out, a, b, NULL))
        return FREIA_SIZE_ERROR;
    if (!(t = LIKE(a)))
        goto fail;
    ret = freia_aipo_absdiff(t, a, b);
    if (ret != FREIA_OK) {
        opaque();
        goto fail;
    }
    CHECK(freia_cipo_open(out, t, 8, 1));
    freia_common_destruct_data(t);
    return FREIA_OK;
fail:
    freia_common_destruct_data(t);
    return FREIA_UNDEF_ERROR;
}

CASE(prints_and_scalars)
{
    int32_t most, volume;
    uint32_t x, y;
    printf("%s starts with %d\n", __func__, n);
    freia_aipo_sub(out, a, b);
    freia_aipo_global_max_coord(out, &most, &x, &y);
    printf("%d at %u,%u\n", most, x, y);
    if (most > 100)
        puts("bright");
    image *t = LIKE(a);
    freia_aipo_threshold(t, out, abs(most / 2 - n), most, false);
    freia_aipo_global_vol(t, &volume);
    freia_common_destruct_data(t);
    return volume;
}

struct stage {
    image *from[2], *to;
    int32_t kernel[9], total;
};

static image *global_image;

__attribute__((noinline)) static void run_stage(void *context)
{
    struct stage *stage = context;
    freia_aipo_inf(stage->to, stage->from[0], global_image);
    freia_aipo_dilate_8c(stage->to, stage->to, stage->kernel);
    freia_aipo_global_vol(stage->to, &stage->total);
}

CASE(fields_and_globals)
{
    struct stage stage = {.from = {a, b}, .to = out, .kernel = {1, 1, 0, 0, 1}};
    void (*volatile run)(void *) = run_stage;
    global_image = b;
    run(&stage);
    return stage.total;
}

CASE(run_time_parameters)
{
    int32_t kernel[9];
    for (int i = 0; i < 9; i++)
        kernel[i] = n >> i % 3 & 1;
    freia_cipo_close(out, a, connexity, n);
    for (int i = 0; i < n; i++)
        freia_aipo_erode_8c(out, out, kernel);
    return freia_aipo_addsat_const(out, out, n * connexity);
}

CASE(options)
{
    freia_aipo_not(out, a);
    if (n == 0)
        return FREIA_OK;
    switch (connexity) {
    case 4:
        freia_aipo_sup(out, out, b);
        break;
    default:
        freia_aipo_inf(out, out, b);
    }
    return freia_aipo_xor_const(out, out, 5);
}

static int larger(int one, int other)
{
    if (one > other)
        return one;
    return other;
}

CASE(swaps_and_scalar_pointers)
{
    image *from = LIKE(a), *to = LIKE(a), *swap;
    int32_t least, *p = &least, line[9];
    memset(line, 0, sizeof line);
    memcpy(line + 3, (const int32_t[]){1, 1, 1}, 3 * sizeof *line);
    freia_aipo_copy(from, a);
    for (int i = 0; i < 3; i++) {
        freia_aipo_dilate_8c(to, from, line);
        swap = from, from = to, to = swap;
    }
    freia_aipo_global_min(from, p);
    freia_aipo_subsat_const(out, from, larger(*p, n));
    freia_common_destruct_data(from);
    freia_common_destruct_data(to);
    return least;
}

CASE(swaps_in_a_run_time_loop)
{
    image *ring[3] = {LIKE(a), LIKE(a), LIKE(a)};
    freia_aipo_copy(ring[1], a);
    freia_aipo_copy(ring[2], b);
    for (int i = 0; i < n; i++) {
        image *oldest = ring[0];
        freia_aipo_sub(ring[0], ring[1], ring[2]);
        ring[0] = ring[1], ring[1] = ring[2], ring[2] = oldest;
    }
    freia_aipo_xor(out, ring[0], ring[2]);
    for (int i = 0; i < 3; i++)
        freia_common_destruct_data(ring[i]);
    return 0;
}

CASE(convergence_with_a_break)
{
    int32_t before = -1, after;
    int steps = 0;
    freia_aipo_inf(out, a, b);
    for (;;) {
        freia_cipo_geodesic_dilate(out, out, a, 4, 1);
        freia_aipo_global_vol(out, &after);
        if (after == before)
            break;
        before = after;
        steps++;
    }
    return steps;
}

CASE(measure_decides)
{
    int32_t volume;
    freia_cipo_gradient(out, a, 8, 1);
    freia_aipo_global_vol(out, &volume);
    if (volume > n)
        freia_aipo_not(out, out);
    return freia_aipo_and(out, out, b);
}

CASE(measure_selects)
{
    image *t = LIKE(a);
    int32_t volume, level = 0;
    freia_aipo_absdiff(t, a, b);
    freia_aipo_global_vol(t, &volume);
    if (volume > n) {
        level = 40;
        freia_aipo_threshold(out, t, level, 255, true);
    } else
        freia_aipo_mul_const(out, t, 2);
    freia_aipo_and(out, out, b);
    freia_common_destruct_data(t);
    return level;
}

/* Each side has an image of its own, and the other's need not be valid. */
CASE(measure_picks_an_image)
{
    image *const both[] = {out, (image *)8};
    image *volatile hidden = both[n < 0], *volatile other = both[n >= 0];
    image *dim = hidden, *bright = other;
    int32_t volume;
    opaque();
    image *t = LIKE(a);
    freia_aipo_not(t, b);
    freia_aipo_global_vol(t, &volume);
    if (volume > (n < 0 ? -1 : INT32_MAX))
        freia_aipo_not(bright, t);
    else
        freia_aipo_log2(dim, t);
    return freia_common_destruct_data(t);
}

static int32_t weights[63 * 63];

CASE(convolution_of_any_size)
{
    for (int i = 0; i < n * connexity; i++)
        weights[i] = i % 5 - 1;
    freia_aipo_convolution(out, a, weights, n, connexity);
    return freia_aipo_sub(out, a, out);
}

CASE(convolution_by_a_local_array)
{
    int32_t own[5][5] = {{1, 2, n}, {4, 5}, {-1}, {3, 3, 3}, {0, 0, 0, 0, 7}};
    freia_aipo_convolution(out, a, own[0], n, connexity);
    return freia_aipo_sub(out, a, out);
}

CASE(convolution_by_a_measure)
{
    weights[0] = weights[2] = 9;
    opaque();
    freia_aipo_global_max(a, &weights[1]);
    return freia_aipo_convolution(out, a, weights, n, n);
}

CASE(large_convolution_alone)
{
    static const int32_t sparse[31 * 17] = {1, 2, [250] = 3, [500] = -1};
    return freia_aipo_convolution(out, a, sparse, 31, 17);
}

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

CASE(floating_point)
{
    const float gain = 0.75f;
    image *t = LIKE(a);
    int32_t most;
    freia_cipo_gradient(t, a, 8, 1);
    freia_aipo_global_max(t, &most);
    freia_aipo_threshold(out, t, (int32_t)(most * gain), 255, true);
    double mean = (double)most / a->width + 0.5;
    printf("%.17g %g %d %d\n", mean, -gain * n, mean >= n, 0.0 / (n - 7) <= 1);
    printf("%g %g\n", -(0.0 / (n - 7)), -(double)(n - 7));
    freia_aipo_add_const(out, out, mean < 3 ? n / 1.5 : mean);
    freia_common_destruct_data(t);
    return most;
}

int dilate_after_eroding(image *to, const image *from)
{
    opaque();
    freia_cipo_erode(to, from, 8, 2);
    return freia_cipo_dilate(to, to, 4, 1);
}

CASE(in_place) { return dilate_after_eroding(a, a); }

int top_hat(image *to, const image *from)
{
    opaque();
    return freia_cipo_open_tophat(to, from, 8, 1);
}

CASE(reads_its_own_output) { return top_hat(a, a); }

CASE(lone_operation) { return freia_aipo_add(out, a, b); }

CASE(lone_division) { return freia_aipo_div_const(out, a, n); }

CASE(other_files)
{
    image *t = LIKE(a);
    far_opening(t, a, far_line, 2);
    freia_aipo_dilate_8c(out, t, far_cross);
    return freia_common_destruct_data(t);
}

CASE(global_kernel_edited_elsewhere)
{
    extern int32_t edited_elsewhere[9];
    sscanf("0", "%d", &edited_elsewhere[4]);
    freia_aipo_erode_8c(out, a, edited_elsewhere);
    return freia_aipo_dilate_8c(out, out, edited_elsewhere);
}

int32_t edited_elsewhere[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};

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

CASE(million_iterations)
{
    image *t = freia_common_create_data(8, 2, 1);
    int32_t volume;
    opaque();
    for (int i = 0; i < 1000000; i++)
        freia_aipo_add_const(t, t, i);
    freia_aipo_global_vol(t, &volume);
    return volume;
}

CASE(kernels_in_rows)
{
    static const int32_t blur[3][3] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
    int32_t lines[2][3][3] = {{{1}}, {{0, n, 0}, {0, 1, 0}, {1, 0, 0}}};
    freia_aipo_convolution(out, a, &blur[0][0], 3, 3);
    freia_aipo_convolution(out, out, (const int32_t *)blur, 3, 3);
    freia_aipo_convolution(out, out, blur[1], 3, 1);
    return freia_aipo_erode_8c(out, out, lines[1][0]);
}

CASE(mean_of_the_area)
{
    uint32_t x, y, width, height;
    int32_t volume;
    freia_aipo_global_vol(a, &volume);
    freia_common_get_wa(a, &x, &y, &width, &height);
    printf("%u,%u %ux%u\n", x, y, width, height);
    return freia_aipo_subsat_const(out, a, volume / (width * height));
}

CASE(rounded_measures)
{
    int32_t most;
    freia_aipo_global_max(a, &most);
    printf("%a %a %a\n", floor(n / (double)most), ceil(n / (double)most), fabs(n / -3.0));
    printf("%a %a\n", floorf(most / (float)n), ceilf(1e20f / n));
    freia_aipo_add_const(out, a, (int)floor(most / 7.0 + 0.5));
#ifdef __x86_64__
    freia_aipo_xor_const(out, out, (int)(0.3 * most + 0.5));
#endif
    return 0;
}

static int verbosity;

static void report(int level, const char *format, ...)
{
    va_list rest;
    if (level > verbosity)
        return;
    va_start(rest, format);
    printf("[%d] ", level);
    vfprintf(stdout, format, rest);
    va_end(rest);
}

CASE(own_logger)
{
    int32_t volume;
    verbosity = n;
    opaque();
    freia_aipo_sub(out, a, b);
    freia_aipo_global_vol(out, &volume);
    report(1, "%s: volume %d\n", __func__, volume);
    freia_aipo_not(out, out);
    verbosity = !n;
    report(1, "a call that has to see the new setting\n");
    return 0;
}

static int dump_level;

static void dump(int level, const image *im)
{
    if (level > dump_level)
        return;
    show(im);
}

CASE(dumps_under_a_flag)
{
    dump_level = n;
    opaque();
    image *t = LIKE(a);
    freia_status status = freia_cipo_open(t, a, 8, 2);
    dump(2, t);
    status |= freia_aipo_sub(t, a, t);
    if (connexity == 4) {
        freia_aipo_mul_const(out, t, 9);
        show(out);
    }
    status |= freia_aipo_addsat(out, t, b);
    status |= freia_common_destruct_data(t);
    opaque();
    return status;
}

CASE(dump_in_a_convergence_loop)
{
    int32_t before, after = 0;
    freia_aipo_inf(out, a, b);
    do {
        before = after;
        freia_cipo_geodesic_dilate(out, out, a, 8, 1);
        if (n)
            show(out);
        freia_aipo_global_vol(out, &after);
        if (connexity == 4)
            printf("%d\n", after);
    } while (after != before);
    return after;
}

CASE(dump_in_a_last_loop_without_braces)
{
    freia_cipo_open(out, a, 8, 1);
    for (int i = 0; i < 2; i++)
        if (n == i)
            show(out);
        else
            freia_cipo_gradient(out, out, 8, 1);
    return 0;
}

CASE(stages_that_are_skipped)
{
    freia_cipo_gradient(out, a, 8, 1);
    if (n == 1)
        return 1;
    if (n == 2)
        goto binarise;
    freia_cipo_close(out, out, 8, 1);
binarise:
    return freia_aipo_threshold(out, out, 9, 255, true);
}

struct sizes { int erosion, dilation; };
struct settings {
    struct sizes sizes;
    unsigned clean : 1;
    int offset : 4;
    int32_t volume;
    short bounds[2];
};

static int open_by(image *im, struct sizes sizes)
{
    freia_cipo_erode(im, im, 8, sizes.erosion++);
    return freia_cipo_dilate(im, im, 8, sizes.dilation);
}

int follow_settings(image *out, const image *in, struct settings *settings)
{
    freia_aipo_global_vol(in, &settings->volume);
    freia_aipo_add_const(out, in, settings->offset);
    struct sizes sizes = settings->sizes;
    if (settings->clean)
        open_by(out, sizes);
    settings->sizes = (struct sizes){sizes.dilation, sizes.erosion};
    return freia_aipo_threshold(out, out, settings->bounds[0], settings->bounds[1], settings->clean - 1 < 0);
}

CASE(bit_fields_and_whole_structs)
{
    struct settings settings = {{1, 2}, n, 7 + n, 0, {-5, 200}};
    opaque();
    follow_settings(out, a, &settings);
    return settings.volume + settings.sizes.erosion * 10 + settings.sizes.dilation;
}

typedef freia_status (*morphology)(image *, const image *, const int32_t *);

static void repeat(morphology step, image *im, int count)
{
    while (count-- > 0)
        (*step)(im, im, freia_morpho_kernel_8c);
}

static freia_status invert(image *to, const image *from) { return freia_aipo_not(to, from); }

CASE(pointers_to_functions)
{
    static freia_status (*const stages[])(image *, const image *) = {invert, &freia_aipo_log2};
    freia_aipo_copy(out, a);
    repeat(n ? freia_aipo_erode_8c : freia_aipo_dilate_6c, out, connexity);
    for (int i = 0; i < 2; i++)
        stages[i](out, out);
    return 0;
}

CASE(standard_deviation)
{
    int32_t sum, squares;
    freia_aipo_global_vol(a, &sum);
    freia_aipo_mul(out, a, a);
    freia_aipo_global_vol(out, &squares);
    printf("%a %a %a %ld\n", sqrt(sum - n), sqrtf(n), round(n / 2.0), lroundf(-sum / 2.0f));
    return freia_aipo_threshold(out, a, lround(sqrt(squares)), 255, true);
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

struct gain { int factor; };
struct tuning { struct gain gain; };
struct link { struct gain *gain; };

CASE(structs_of_one_name)
{
    struct tuning tuning = {{n}};
    struct link link = {&tuning.gain};
    freia_aipo_mul_const(out, a, link.gain->factor);
    return far_scaling(out, n);
}
