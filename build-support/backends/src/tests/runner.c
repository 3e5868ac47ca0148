/* Runs the cases in a file on each instruction set named by number, with a stand-in for the runtime
 * that hands out no byte more than is asked for, and can refuse. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int64_t block_pixels, threads, refusal;
static int isa, allocations;
#define FR_BLOCK_PIXELS block_pixels
#define FR_BAND_WORK 1

/* Other targets than `cpu` run on the real library instead, and it is new images that are refused. */
#ifdef ON_LIBRARY
#include "freia.h"
#define freia_common_create_data(...) \
    (++allocations == refusal ? NULL : freia_common_create_data(__VA_ARGS__))
/* Not after a first specialisation of the routine has run, since that may have written. */
#define freia_common_destruct_data(image) \
    (refusal *= allocations >= refusal, freia_common_destruct_data(image))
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
        /* Zeros are what a new page holds, and the worst that a stray divisor can be. */
        memset(block->memory, threads == 2 ? 0 : 0x5a + allocations, block->bytes = bytes);
    }
    return block->memory;
}

void *freia_rt_scratch(size_t bytes) { return grow(&blocks[0], bytes); }
void *freia_rt_lines(size_t bytes) { return grow(&blocks[1], bytes); }
size_t freia_rt_lines_room(void) { return blocks[1].bytes; }
size_t freia_rt_lines_limit(void) { return SIZE_MAX; }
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

static int32_t get_pixel(const freia_rt_image *im, int x, int y)
{
    const void *row = freia_rt_row(im, (size_t)y);
    return im->pixel_bytes == 1 ? ((const uint8_t *)row)[x] : ((const int16_t *)row)[x];
}

static void set_pixel(const freia_rt_image *im, int x, int y, int32_t pixel)
{
    void *row = freia_rt_row(im, (size_t)y);
    if (im->pixel_bytes == 1)
        ((uint8_t *)row)[x] = (uint8_t)pixel;
    else
        ((int16_t *)row)[x] = (int16_t)pixel;
}

void freia_rt_reconstruct(const freia_rt_image *marker, const freia_rt_image *mask,
    int32_t connexity, bool dilate)
{
    int width = (int)marker->width, height = (int)marker->height, sign = dilate ? 1 : -1;
    int32_t *before = malloc(sizeof *before * (size_t)(width * height));
    for (bool moved = true; moved;) {
        moved = false;
        for (int at = 0; at < width * height; at++)
            before[at] = sign * get_pixel(marker, at % width, at / width);
        for (int at = 0; at < width * height; at++) {
            int x = at % width, y = at / width;
            int32_t best = before[at], bound = sign * get_pixel(mask, x, y);
            for (int entry = 0; entry < 9; entry++) {
                int dx = entry % 3 - 1, dy = entry / 3 - 1;
                bool far = connexity == 4 || (connexity == 6 && dx == (y % 2 ? 1 : -1));
                if (!(dx && dy && far) && x + dx >= 0 && x + dx < width && y + dy >= 0 && y + dy < height)
                    best = (int32_t)fr_max(best, before[at + dy * width + dx]);
            }
            best = (int32_t)fr_min(best, bound);
            moved |= best != before[at];
            set_pixel(marker, x, y, sign * best);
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

/* freia_rt_overlap, by trying every pair of rows. */
static int overlap(const freia_rt_image *a, const freia_rt_image *b)
{
    bool same = a->pixel_bytes == b->pixel_bytes && a->width == b->width && a->height == b->height;
    bool meet = false;
    for (uint32_t i = 0; i < a->height; i++)
        for (uint32_t j = 0; j < b->height; j++) {
            uintptr_t from = freia_row_address(a, i), to = freia_row_address(b, j);
            same &= i != j || from == to;
            meet |= from < to + freia_rt_row_bytes(b) && to < from + freia_rt_row_bytes(a);
        }
    return same ? FREIA_SAME : meet ? FREIA_PARTLY : FREIA_APART;
}

static bool guards_are_exact(const freia_rt_image *im, const freia_rt_image *other)
{
    const char *end = freia_rt_row(im, im->height - 1) + freia_rt_row_bytes(im);
    char **rows = malloc(im->height * sizeof *rows);
    freia_rt_image last_row_is_first = *im;
    for (uint32_t y = 0; y < im->height; y++)
        rows[y] = freia_rt_row(im, y + 1 < im->height ? y : 0);
    last_row_is_first.rows = rows, last_row_is_first.row_offset = 0, last_row_is_first.stride = 0;
    bool exact = freia_rt_overlap(im, other) == overlap(im, other) && freia_rt_rows_apart(im)
        && freia_rt_holds(im, end - 1, 4) && !freia_rt_holds(im, &end, 4)
        && freia_rt_rows_apart(&last_row_is_first) == (im->height == 1);
    free(rows);
    return exact;
}

/* Describes an image by a stride instead of a table, if its rows are evenly spaced. */
static void drop_table(freia_rt_image *im)
{
    uintptr_t first = freia_row_address(im, 0), stride = freia_row_address(im, im->height > 1) - first;
    for (uint32_t y = 0; y < im->height; y++)
        if (freia_row_address(im, y) != first + y * stride)
            return;
    im->pixels = (char *)first, im->stride = (ptrdiff_t)stride, im->rows = NULL;
}

/* Returns what went wrong, or NULL. */
static const char *run_case(void)
{
    int64_t routine = number(), scalar[MOST], result[MOST] = {0}, size[8192];
    const char *before[8192], *after[8192], *fault = NULL;
    char *arena[8192];
    freia_rt_image area[MOST];
    char **table[MOST];
#ifdef FREIA_IMAGES
    freia_data2d headers[MOST], *image[MOST];
#else
    freia_rt_image *image = area;
#endif
    block_pixels = number(), threads = number(), refusal = number();
    int64_t arenas = number(), parameters = number(), scalars = number(), results = number();
    for (int64_t i = 0; i < arenas; i++) {
        size[i] = number(), before[i] = take(size[i]), after[i] = take(size[i]);
        arena[i] = memcpy(malloc((size_t)size[i]), before[i], (size_t)size[i]);
    }
    for (int64_t i = 0; i < parameters; i++) {
        uint32_t bytes = number() / 8, left = number(), top = number(), width = number(), height = number();
        table[i] = calloc(top + height, sizeof *table[i]);
        for (uint32_t y = top; y < top + height; y++) {
            char *start = arena[number()];
            table[i][y] = start + number();
        }
        area[i] = (freia_rt_image){.width = width, .height = height, .pixel_bytes = bytes,
            .rows = table[i] + top, .row_offset = left * bytes};
        if ((i + threads) % 3)
            drop_table(&area[i]);
#ifdef FREIA_IMAGES
        headers[i] = (freia_data2d){.row = (freia_ptr *)table[i], .bpp = 8 * bytes,
            .width = left + width, .height = top + height,
            .xStartWa = left, .yStartWa = top, .widthWa = width, .heightWa = height};
        image[i] = &headers[i];
        const freia_rt_image seen = freia_working_area(image[i]);
        if (!freia_holds(image[i], &seen, &table[i][top + height - 1], 1) || freia_holds(image[i], &seen, &top, 4)
            || !guards_are_exact(&seen, &area[0]))
            fault = "a test of FREIA's header is wrong";
#endif
    }
    for (int64_t i = 0; i < scalars; i++)
        scalar[i] = number();

    for (int64_t i = 0; isa <= FREIA_RT_SSE2 && i < parameters * parameters; i++)
        if (!guards_are_exact(&area[i / parameters], &area[i % parameters]))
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
        free(table[i]);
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
