/* Control flow, pointers and calls. The files beside this one have the other subjects. */
#include <assert.h>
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
