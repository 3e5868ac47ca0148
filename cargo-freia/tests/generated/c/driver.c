/* Calls each generated function on ordinary arguments and then on odd ones, and prints all that it
 * could have changed. */
#include <unistd.h>

#include "driver.h"

#define CASE(seed) int case_##seed(PARAMETERS);
#include "cases.h"
#undef CASE

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { ORDINARY_CALLS = 10, CALLS = 24, MARGIN = 2, SECONDS_PER_FUNCTION = 60 };
enum { OUT, IN, AUX, BORROWED, SHARED, FRAME, KEPT = FRAME + 3, SHARED_KEPT, IMAGES };

image shared_image, shared_kept;
int32_t shared_level;

static uint64_t random_state;

static uint32_t below(uint32_t bound)
{
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(random_state >> 33) % bound;
}

static uint32_t checksum(uint32_t sum, const void *start, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        sum = (sum ^ ((const unsigned char *)start)[i]) * 16777619u;
    return sum;
}

void show(const freia_data2d *im)
{
    uint32_t sum = 0;
    if (im) {
        uint32_t shape[] = {im->bpp, im->xStartWa, im->yStartWa, im->widthWa, im->heightWa, im->clId};
        sum = checksum(1, shape, sizeof shape);
        for (uint32_t y = 0; y < im->height; y++)
            sum = checksum(sum, im->row[y], im->width * im->bpp / 8);
    }
    printf("%08x ", sum);
}

#ifdef INTERPOSE
int32_t replaced(int32_t a, int32_t b)
#else
int32_t __wrap_replaced(int32_t a, int32_t b)
#endif
{
    return a | b;
}

void meddle(int how)
{
    shared_level = (shared_level & 63) + how;
    if (shared_image && how == 1)
        freia_common_set(shared_image, 0, 0, shared_level);
    if (shared_image && how == 2)
        freia_common_set_wa(shared_image, 0, 0, shared_image->widthWa, shared_image->heightWa);
    if (how == 3)
        freia_common_reset_wa(shared_image);
}

/* Noise, small numbers or a mask, perhaps as a window in a larger image, perhaps bottom row first. */
static image new_image(uint32_t bits, uint32_t width, uint32_t height, uint32_t margin)
{
    image im = freia_common_create_data(bits, width + margin, height + margin);
    uint32_t kind = below(4);
    for (uint32_t y = 0; y < im->height; y++)
        for (uint32_t x = 0; x < im->width; x++)
            freia_common_set(im, x, y, kind > 1 ? below(65536) : kind ? below(12) : 255 * !below(3));
    if (!below(8))
        for (uint32_t y = 0; y < im->height; y++)
            im->row[y] = (char *)im->raw + (im->height - 1 - y) * im->width * bits / 8;
    uint32_t left = below(margin + 1), top = below(margin + 1);
    freia_common_set_wa(im, left, top, width, height);
    return im;
}

struct arguments {
    /* Each argument starts as the image that is owned under its number. */
    image owned[IMAGES], images[IMAGES];
    freia_data2d links[IMAGES];
    struct state state;
    int32_t weights[49], result, *k, *r;
    const int32_t *element;
    uint32_t unsigned_result, *u;
    int connexity;
};

static void spoil_an_image(struct arguments *a)
{
    uint32_t at = below(below(3) ? BORROWED : KEPT), other = below(below(3) ? BORROWED : KEPT);
    image model = a->owned[other];
    uint32_t left = below(MARGIN + 1), top = below(MARGIN + 1);
    switch (below(8)) {
    case 0:
        a->images[at] = at == IN ? a->images[IN] : NULL;
        break;
    case 1:
    case 2:
        /* Another depth, or another size. */
        a->links[at] = *a->owned[at];
        a->images[at] = &a->links[at];
        if (model->bpp == 16 && top)
            a->links[at].bpp = 8;
        else
            freia_common_set_wa(&a->links[at], 0, 0, model->widthWa - (left & 1), model->heightWa - !left);
        break;
    case 3:
    case 4:
        freia_common_init_data_link(&a->links[at], model);
        freia_common_set_wa(&a->links[at], left, top, model->widthWa, model->heightWa);
        a->images[at] = &a->links[at];
        break;
    default:
        a->images[at] = a->images[other] ? a->images[other] : model;
    }
}

static void spoil_a_scalar(struct arguments *a)
{
    image holder = a->images[below(BORROWED)];
    int32_t *places[] = {&a->weights[4], &a->weights[1], &a->state.level, &a->state.kernel[3],
        &shared_level, (int32_t *)&a->state.count, holder ? (int32_t *)&holder->clId : a->r};
    int32_t *place = places[below(COUNT(places))];
    switch (below(8)) {
    case 0:
        a->connexity = (int)below(10) - 1;
        break;
    case 1:
        a->element = below(2) ? a->weights + below(3) : below(2) ? a->state.kernel : NULL;
        break;
    case 2:
        a->u = (uint32_t *)a->r;
        break;
    case 3:
        a->u = (uint32_t *)place;
        break;
    case 4:
        /* Bytes may be read through any type. */
        if (holder && a->owned[IN]->bpp == 8 && holder->bpp == 8 && holder->width >= 4)
            a->r = holder->raw;
        break;
    default:
        a->r = place;
    }
}

static void prepare(struct arguments *a, int call)
{
    static const uint32_t sizes[][2] = {{7, 5}, {12, 9}, {33, 6}, {70, 4}, {131, 3}, {3, 17}, {1, 1}, {2, 2}};
    static const int32_t *const elements[] = {freia_morpho_kernel_8c, freia_morpho_kernel_4c, freia_morpho_kernel_6c};
    const uint32_t *size = sizes[below(COUNT(sizes))];
    uint32_t bits = below(3) ? 8 : 16, margin = below(2) * MARGIN;
    for (int at = 0; at < IMAGES; at++) {
        bool differs = call >= ORDINARY_CALLS && !below(24);
        a->owned[at] = a->images[at] = new_image(differs ? 24 - bits : bits, size[0], size[1], margin);
    }
    for (size_t at = 0; at < COUNT(a->weights); at++)
        a->weights[at] = call % 2 ? (int32_t)below(7) - 2 : (int32_t)below(2);
    for (size_t at = 0; at < COUNT(a->state.kernel); at++)
        a->state.kernel[at] = below(4) != 0;
    a->state.level = shared_level = (int32_t)below(200);
    a->state.name[0] = 'a';
    a->k = a->weights;
    a->element = elements[below(COUNT(elements))];
    a->r = &a->result;
    a->u = &a->unsigned_result;
    a->connexity = 4 + 2 * (int)below(3);
    if (call >= ORDINARY_CALLS)
        do
            (below(3) ? spoil_an_image : spoil_a_scalar)(a);
        while (!below(3));
    a->state.borrowed = a->images[BORROWED];
    memcpy(a->state.frames, &a->images[FRAME], sizeof a->state.frames);
    a->state.kept = a->images[KEPT];
    shared_image = a->images[SHARED];
    shared_kept = a->images[SHARED_KEPT];
}

static void report_and_release(struct arguments *a)
{
    const struct state *s = &a->state;
    image held[] = {a->images[OUT], a->images[IN], a->images[AUX], s->borrowed, shared_image,
        s->frames[0], s->frames[1], s->frames[2]};
    printf("r %d u %u level %d %d state %u %d %u %lld %d %u %s kernels %08x %08x\n", a->result,
        a->unsigned_result, shared_level, s->level, s->count, s->small, s->half, (long long)s->wide,
        s->flag, s->bits, s->name, checksum(1, a->weights, sizeof a->weights),
        checksum(1, s->kernel, sizeof s->kernel));
    for (size_t at = 0; at < COUNT(held); at++)
        show(held[at]);
    putchar('\n');
    a->owned[KEPT] = s->kept;
    a->owned[SHARED_KEPT] = shared_kept;
    for (int at = 0; at < IMAGES; at++) {
        show(a->owned[at]);
        DROP(a->owned[at]);
    }
    putchar('\n');
}

static void exercise(unsigned long long seed, int (*function)(PARAMETERS))
{
    static const int32_t values[] = {0, 1, 2, 3, 7, 40, 100, 128, 255, 256, -1, -300, 32767, INT32_MAX, INT32_MIN};
    printf("function %llu\n", seed);
    fflush(stdout);
    /* A function that never returns is a difference too. */
    alarm(SECONDS_PER_FUNCTION);
    random_state = seed;
    for (int call = 0; call < CALLS; call++) {
        struct arguments a = {0};
        prepare(&a, call);
        int n = (int)below(4), mode = (int)below(4);
        int32_t v = values[below(COUNT(values))];
        printf("call %d: %u bits, %ux%u, n %d c %d mode %d v %d\n", call, a.images[IN]->bpp,
            a.images[IN]->widthWa, a.images[IN]->heightWa, n, a.connexity, mode, v);
        printf("status %d\n", function(a.images[OUT], a.images[IN], a.images[AUX], &a.state, a.k,
            a.element, a.r, a.u, n, a.connexity, mode, v));
        report_and_release(&a);
    }
}

int main(void)
{
#define CASE(seed) exercise(seed, case_##seed);
#include "cases.h"
    return 0;
}
