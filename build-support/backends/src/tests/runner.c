/* Runs the cases in a file on each instruction set named by number, with a stand-in for the runtime
 * that hands out no byte more than is asked for, and can refuse. */
#include <stdlib.h>
#include <string.h>

#include "freia.h"

static int64_t cache_bytes, threads, refusal;
static int isa, allocations;
#define FR_CACHE_BYTES ((uint64_t)cache_bytes)
#define FR_STRIP_HALOS 1
#define FR_BAND_WORK 1

/* Other targets than `cpu` run on the real library instead, and it is new images that are refused. */
#ifdef ON_LIBRARY
#define freia_common_create_data(...) \
    (++allocations == refusal ? NULL : freia_common_create_data(__VA_ARGS__))
#endif

#include "helpers.c"

enum { MOST = 64 };

static struct block {
    void *memory;
    size_t bytes;
} blocks[2];

#ifndef ON_LIBRARY
static void *grow(struct block *block, size_t bytes)
{
    if (bytes > block->bytes) {
        free(block->memory);
        *block = (struct block){NULL, 0};
        if (++allocations == refusal || posix_memalign(&block->memory, 64, bytes))
            return NULL;
        memset(block->memory, 0x5a + allocations, block->bytes = bytes);
    }
    return block->memory;
}

void *freia_rt_scratch(size_t bytes) { return grow(&blocks[0], bytes); }
void *freia_rt_lines(size_t bytes) { return grow(&blocks[1], bytes); }
bool freia_rt_enter(void) { return true; }
bool freia_rt_leave(bool ran) { return ran; }
int freia_rt_isa(void) { return isa; }
size_t freia_rt_threads(void) { return (size_t)threads; }

/* One band after the other, in either order: the worst that threads can do to an image in place. */
void freia_rt_parallel(size_t count, void (*task)(void *, size_t), void *context)
{
    for (size_t i = 0; i < count; i++)
        task(context, threads % 2 ? i : count - 1 - i);
}

void freia_rt_reconstruct(freia_data2d *marker, const freia_data2d *mask, int32_t connexity,
    bool dilate)
{
    int width = (int)marker->widthWa, height = (int)marker->heightWa, sign = dilate ? 1 : -1;
    int32_t *before = malloc(sizeof *before * (size_t)(width * height));
    for (bool moved = true; moved;) {
        moved = false;
        for (int at = 0; at < width * height; at++)
            before[at] = sign * freia_common_get(marker, at % width, at / width);
        for (int at = 0; at < width * height; at++) {
            int x = at % width, y = at / width;
            int32_t best = before[at], bound = sign * freia_common_get(mask, x, y);
            for (int entry = 0; entry < 9; entry++) {
                int dx = entry % 3 - 1, dy = entry / 3 - 1;
                bool far = connexity == 4 || (connexity == 6 && dx == (y % 2 ? 1 : -1));
                if (!(dx && dy && far) && x + dx >= 0 && x + dx < width && y + dy >= 0 && y + dy < height)
                    best = (int32_t)fr_max(best, before[at + dy * width + dx]);
            }
            best = (int32_t)fr_min(best, bound);
            moved |= best != before[at];
            freia_common_set(marker, x, y, sign * best);
        }
    }
    free(before);
}
#endif

static const char *cursor;

static const char *take(int64_t bytes)
{
    cursor += bytes;
    return cursor - bytes;
}

static int64_t number(void)
{
    int64_t value;
    memcpy(&value, take(8), 8);
    return value;
}

/* freia_overlap, by trying every pair of rows. */
static int overlap(const freia_data2d *a, const freia_data2d *b)
{
    bool same = a->bpp == b->bpp && a->widthWa == b->widthWa && a->heightWa == b->heightWa, meet = false;
    for (uint32_t i = 0; i < a->heightWa; i++)
        for (uint32_t j = 0; j < b->heightWa; j++) {
            uintptr_t from = freia_row_start(a, i), to = freia_row_start(b, j);
            same &= i != j || from == to;
            meet |= from < to + freia_row_bytes(b) && to < from + freia_row_bytes(a);
        }
    return same ? FREIA_SAME : meet ? FREIA_PARTLY : FREIA_APART;
}

static bool guards_are_exact(freia_data2d *im, const freia_data2d *other)
{
    freia_ptr *last = &im->row[im->height - 1], kept = *last;
    const char *end = (const char *)freia_row_start(im, im->heightWa - 1) + freia_row_bytes(im);
    bool exact = freia_overlap(im, other) == overlap(im, other) && freia_rows_apart(im)
        && freia_holds(im, end - 1, 4) && freia_holds(im, last, 1) && !freia_holds(im, &kept, 4);
    *last = im->row[im->yStartWa];
    exact &= freia_rows_apart(im) == (im->heightWa == 1);
    *last = kept;
    return exact;
}

/* Returns what went wrong, or NULL. */
static const char *run_case(void)
{
    int64_t routine = number(), scalar[MOST], result[MOST] = {0}, size[8192];
    const char *before[8192], *after[8192], *fault = NULL;
    char *arena[8192];
    freia_data2d images[MOST], *image[MOST];
    cache_bytes = number(), threads = number(), refusal = number();
    int64_t arenas = number(), parameters = number(), scalars = number(), results = number();
    for (int64_t i = 0; i < arenas; i++) {
        size[i] = number(), before[i] = take(size[i]), after[i] = take(size[i]);
        arena[i] = memcpy(malloc((size_t)size[i]), before[i], (size_t)size[i]);
    }
    for (int64_t i = 0; i < parameters; i++) {
        freia_data2d *im = image[i] = memset(&images[i], 0, sizeof *im);
        im->bpp = number(), im->xStartWa = number(), im->yStartWa = number();
        im->widthWa = number(), im->heightWa = number();
        im->width = im->xStartWa + im->widthWa, im->height = im->yStartWa + im->heightWa;
        im->row = calloc(im->height, sizeof *im->row);
        for (uint32_t y = im->yStartWa; y < im->height; y++) {
            char *start = arena[number()];
            im->row[y] = start + number();
        }
    }
    for (int64_t i = 0; i < scalars; i++)
        scalar[i] = number();

    for (int64_t i = 0; isa == FREIA_RT_PLAIN && i < parameters * parameters; i++)
        if (!guards_are_exact(image[i / parameters], image[i % parameters]))
            fault = "an overlap test is wrong";

    allocations = 0;
    bool ran = routines[routine](image, scalar, result);
    if (ran != (!refusal || allocations < refusal))
        fault = "it did not fail exactly when memory was refused";
    for (int64_t i = 0; i < results; i++)
        if (number() != result[i] && ran)
            fault = "a result is wrong";
    for (int64_t i = 0; i < arenas; i++)
        if (memcmp(arena[i], ran ? after[i] : before[i], (size_t)size[i]))
            fault = ran ? "a pixel is wrong" : "it failed after writing";
    if (ran && isa == FREIA_RT_SSE2) {
        for (int64_t i = 0; i < arenas; i++)
            memcpy(arena[i], before[i], (size_t)size[i]);
        allocations = refusal = 0;
        if (!routines[routine](image, scalar, result) || allocations)
            fault = "a second run allocated";
    }

    for (int64_t i = 0; i < arenas; i++)
        free(arena[i]);
    for (int64_t i = 0; i < parameters; i++)
        free(images[i].row);
    for (int i = 0; i < 2; i++)
        free(blocks[i].memory), blocks[i] = (struct block){NULL, 0};
    return fault;
}

int main(int argc, char **argv)
{
    FILE *file = fopen(argv[1], "rb");
    fseek(file, 0, SEEK_END);
    size_t bytes = (size_t)ftell(file);
    char *cases = malloc(bytes);
    rewind(file);
    if (fread(cases, 1, bytes, file) != bytes)
        return 2;
    fclose(file);
    for (int arg = 2; arg < argc; arg++) {
        isa = atoi(argv[arg]);
        cursor = cases;
        for (int index = 0; cursor < cases + bytes; index++) {
            printf("%d on instruction set %d\n", index, isa);
            fflush(stdout);
            const char *fault = run_case();
            if (fault)
                return fprintf(stderr, "%s\n", fault), free(cases), 1;
        }
    }
    free(cases);
    return 0;
}
