/* Compares reconstruction with its definition, with and without memory for its queue. */
#include "../../../support/freia_support.inc"

#include <assert.h>

static bool refuses_memory;
#define freia_rt_push(bytes) (refuses_memory ? NULL : freia_rt_push(bytes))
#include "../../../support/freia_reconstruct.inc"

static int random_below(int limit)
{
    static uint64_t state;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (int)(state >> 33) % limit;
}

/* Each row is an allocation of its own, so that a sanitizer sees any step outside it. */
static freia_rt_image image_of(const int *pixels, int width, int height, uint32_t size)
{
    char **rows = malloc((size_t)height * sizeof *rows);
    for (int y = 0; y < height; y++) {
        void *row = rows[y] = malloc((size_t)width * size);
        for (int x = 0; x < width; x++)
            if (size == 1)
                ((uint8_t *)row)[x] = (uint8_t)pixels[y * width + x];
            else
                ((int16_t *)row)[x] = (int16_t)pixels[y * width + x];
    }
    return (freia_rt_image){NULL, 0, (uint32_t)width, (uint32_t)height, size, rows, 0};
}

static void free_image(freia_rt_image image)
{
    for (uint32_t y = 0; y < image.height; y++)
        free(image.rows[y]);
    free((void *)image.rows);
}

/* Repeats a step on all pixels at once until nothing changes. `sign` is -1 for an erosion. */
static void by_definition(int *marker, const int *mask, int width, int height, int connexity, int sign)
{
    const size_t bytes = (size_t)(width * height) * sizeof *marker;
    int *before = malloc(bytes);
    do {
        memcpy(before, marker, bytes);
        for (int at = 0; at < width * height; at++) {
            int x = at % width, y = at / width, best = sign * before[at];
            for (int dy = -(y > 0); dy <= (y + 1 < height); dy++)
                for (int dx = -(x > 0); dx <= (x + 1 < width); dx++) {
                    bool touches = !dx || !dy || connexity == 8 || (connexity == 6 && dx == (y % 2 ? -1 : 1));
                    if (touches && sign * before[at + dy * width + dx] > best)
                        best = sign * before[at + dy * width + dx];
                }
            marker[at] = best < sign * mask[at] ? sign * best : mask[at];
        }
    } while (memcmp(before, marker, bytes));
    free(before);
}

static void check(const int *marker, const int *mask, const int *expected, int width, int height,
    uint32_t size, int connexity, bool dilate)
{
    const freia_rt_image bound = image_of(mask, width, height, size), want = image_of(expected, width, height, size);
    for (int refuses = 0; refuses < 2; refuses++) {
        const freia_rt_image got = image_of(marker, width, height, size);
        refuses_memory = refuses;
        freia_rt_reconstruct(&got, &bound, connexity, dilate);
        for (int y = 0; y < height; y++)
            assert(!memcmp(got.rows[y], want.rows[y], freia_rt_row_bytes(&got)));
        free_image(got);
    }
    free_image(bound), free_image(want);
}

enum { WIDEST = 4500, TALLEST = 41, CASES = 120 };
static int marker[WIDEST * TALLEST], mask[WIDEST * TALLEST], expected[WIDEST * TALLEST];

int main(void)
{
    for (int number = 0; number < CASES; number++) {
        const bool is_wide = number % 7 == 0, dilate = random_below(2);
        const int width = number % 5 == 1 ? 8 << random_below(6) : 1 + random_below(is_wide ? WIDEST : 200);
        const int height = 1 + random_below(is_wide ? 6 : 20), connexity = 4 + 2 * random_below(3);
        const uint32_t size = 1 + (uint32_t)random_below(2);
        const int low = size == 1 ? 0 : INT16_MIN, values = 1 << 8 * size;
        for (int at = 0; at < width * height; at++) {
            mask[at] = low + random_below(values);
            expected[at] = marker[at] = low + (!random_below(60) ? random_below(values) : dilate ? 0 : values - 1);
        }
        by_definition(expected, mask, width, height, connexity, dilate ? 1 : -1);
        check(marker, mask, expected, width, height, size, connexity, dilate);
    }

    /* One pixel fills a corridor that winds across several segments. */
    for (int at = 0; at < WIDEST * TALLEST; at++) {
        const int x = at % WIDEST, y = at / WIDEST;
        mask[at] = y % 2 == 0 || x == (y % 4 == 1 ? WIDEST - 1 : 0) ? 200 : 0;
        marker[at] = x == 2000 && y == 20 ? 200 : 0;
    }
    check(marker, mask, mask, WIDEST, TALLEST, 1, 4, true);
    return printf("%d random cases and a corridor agree\n", CASES) < 0;
}
