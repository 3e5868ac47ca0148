/* Convolution, divided by the sum of the weights that fall inside the image.
 *
 * A kernel with large areas of one weight, such as a box or a disc, is applied by its *corners*: its differences
 * along both axes, of which a box has four. Running sums down and across undo those. */

#include "loops.h"

/* The longest side of a kernel keeps every sum within 64 bits. The running sum across a row is scalar, and takes as long
 * as 12 taps. */
enum { LONGEST_SIDE = 63, RUNNING_SUM_TAPS = 12 };

/* Three taps at a time, since loading and storing the sums costs as much as one. Sums of corners may wrap on the way. */
#define WEIGHED ((uint32_t)K(0) * IN(0) + (uint32_t)K(1) * IN(1) + (uint32_t)K(2) * IN(2))
LIB_LOOP(first_16, 3, uint16_t, uint16_t, uint16_t, WEIGHED)
LIB_LOOP(further_16, 3, uint16_t, uint16_t, uint16_t, OLD + WEIGHED)
LIB_LOOP(first_32, 3, uint32_t, uint32_t, uint32_t, WEIGHED)
LIB_LOOP(further_32, 3, uint32_t, uint32_t, uint32_t, OLD + WEIGHED)
LIB_LOOP(bytes_to_16, 1, int16_t, uint8_t, int, IN(0))
LIB_LOOP(bytes_to_32, 1, int32_t, uint8_t, int, IN(0))
LIB_LOOP(words_to_32, 1, int32_t, int16_t, int, IN(0))
LIB_LOOP(bytes_from_16, 1, uint8_t, int16_t, uint16_t, LIB_DIVIDE_16(IN(0)))
LIB_LOOP(bytes_from_32, 1, uint8_t, int32_t, int32_t, LIB_DIVIDE_32(IN(0), 0, UINT8_MAX))
LIB_LOOP(words_from_32, 1, int16_t, int32_t, int32_t, LIB_DIVIDE_32(IN(0), INT16_MIN, INT16_MAX))

/* The narrowest type that holds every sum has the most lanes. Sums of 64 bits have no vector loops. */
typedef struct {
    size_t bytes;
    const lib_loop *widen, *first, *further, *divide;
} sum_type;

static sum_type sum_type_for(const lib_area *area, int64_t gain)
{
    const int64_t largest = gain * (area->pixel_bytes == 1 ? UINT8_MAX : -INT16_MIN);
    if (largest > INT32_MAX)
        return (sum_type){8, NULL, NULL, NULL, NULL};
    if (area->pixel_bytes == 2)
        return (sum_type){4, &words_to_32, &first_32, &further_32, &words_from_32};
    if (largest > INT16_MAX)
        return (sum_type){4, &bytes_to_32, &first_32, &further_32, &bytes_from_32};
    return (sum_type){2, &bytes_to_16, &first_16, &further_16, &bytes_from_16};
}

/* The kernel's first row and column are 1, since corners start one before them. */
typedef struct {
    int64_t weight;
    uint32_t column, row;
} tap;

typedef struct {
    const int32_t *entries;
    uint32_t width, height;
} weight_grid;

static int64_t entry(const weight_grid *grid, uint32_t column, uint32_t row)
{
    return column - 1 < grid->width && row - 1 < grid->height ? grid->entries[(row - 1) * grid->width + column - 1] : 0;
}

/* Counts the weights or the corners that are not zero, and lists them unless `taps` is NULL. */
static size_t find_taps(tap *taps, const weight_grid *grid, bool are_corners)
{
    size_t count = 0;
    for (uint32_t y = 0; y <= grid->height; y++)
        for (uint32_t x = 0; x <= grid->width; x++) {
            const int64_t weight = entry(grid, x, y)
                + (are_corners ? entry(grid, x + 1, y + 1) - entry(grid, x + 1, y) - entry(grid, x, y + 1) : 0);
            if (weight && taps)
                taps[count] = (tap){weight, x, y};
            count += weight != 0;
        }
    return count;
}

typedef struct {
    const lib_area *out;
    sum_type type;
    uint32_t kernel_width, kernel_height;
    /* The latest rows of the input, between zeros, so that no tap needs a test. Vector loops get them as wide as sums. */
    char *ring;
    size_t slots, pitch, item_bytes;
    /* The kernel enters from above, and a *step* is the row of the image under its last row. These of its rows
     * are over the image then. */
    size_t step, first_inside, end_inside;
} convolution;

static char *ring_row(const convolution *job, size_t y)
{
    return job->ring + (uint32_t)y % (uint32_t)job->slots * job->pitch;
}

static void enter_row(const convolution *job, const char *pixels)
{
    char *const row = ring_row(job, job->step) + job->kernel_width * job->item_bytes;
    if (job->type.widen)
        freia_lib_run_loop(job->type.widen, row, &(lib_operands){.in = {pixels}}, job->out->width);
    else
        __builtin_memcpy(row, pixels, freia_rt_row_bytes(job->out));
}

static bool is_inside(const convolution *job, const tap *one)
{
    return one->row >= job->first_inside && one->row < job->end_inside;
}

/* Adds the taps' terms to `count` sums, or with `starts` stores them there. Both have room for whole blocks. */
static void add_taps(const convolution *job, char *sums, size_t count, const tap *taps, size_t tap_count, size_t skipped,
    bool starts)
{
    const size_t size = job->item_bytes;
    lib_operands operands = {.in = {job->ring, job->ring, job->ring}};
    int held = 0;
    if (starts && !job->type.first)
        __builtin_memset(sums, 0, count * job->type.bytes);
    for (const tap *one = taps; one <= taps + tap_count; one++) {
        const bool has_ended = one == taps + tap_count;
        if (!has_ended && is_inside(job, one)) {
            const char *pixels = ring_row(job, job->step + one->row - job->kernel_height) + (one->column + skipped) * size;
            if (job->type.first)
                operands.in[held] = pixels, operands.constants[held++] = (int32_t)one->weight;
            else
                for (size_t x = 0; x < count; x++)
                    ((uint64_t *)sums)[x] += (uint64_t)one->weight * (uint64_t)lib_get(pixels, size, x);
        }
        if (job->type.first && (held == 3 || (has_ended && (held || starts)))) {
            while (held < 3)
                operands.constants[held++] = 0;
            freia_lib_run_loop(starts ? job->type.first : job->type.further, sums, &operands, count);
            held = 0, starts = false;
        }
    }
}

#define RUN_ACROSS(Sum) \
    do { \
        Sum running = 0; \
        for (size_t x = 0; x < count; x++) \
            ((Sum *)sums)[x] = running += ((const Sum *)columns)[x]; \
    } while (0)

static void run_across(char *sums, const char *columns, size_t count, size_t bytes)
{
    if (bytes == 2)
        RUN_ACROSS(uint16_t);
    else if (bytes == 4)
        RUN_ACROSS(uint32_t);
    else
        RUN_ACROSS(uint64_t);
}

/* Entry `n` becomes the weight of the first `n` columns, in the rows that are inside. */
static void total_columns(int64_t *totals, const convolution *job, const tap *taps, size_t count)
{
    __builtin_memset(totals, 0, (job->kernel_width + 1) * sizeof *totals);
    for (const tap *one = taps; one < taps + count; one++)
        totals[one->column] += is_inside(job, one) ? one->weight : 0;
    for (size_t column = 1; column <= job->kernel_width; column++)
        totals[column] += totals[column - 1];
}

/* The weight of the columns that are over the image at `x`, or 1 for 0. */
static int64_t divisor_at(const convolution *job, const int64_t *totals, size_t x)
{
    const size_t reach = job->kernel_width / 2;
    const int64_t total = totals[LIB_MIN(reach + job->out->width - x, job->kernel_width)] - totals[x < reach ? reach - x : 0];
    return total ? total : 1;
}

static void divide_row(const convolution *job, char *out, const char *sums, const int64_t *totals)
{
    const size_t width = job->out->width, size = job->out->pixel_bytes, bytes = job->type.bytes, reach = job->kernel_width / 2;
    const size_t interior = job->type.divide && width > 2 * reach ? width - 2 * reach : 0;
    for (size_t x = 0; x < width; x++) {
        if (x == reach && (x += interior) == width)
            break;
        const int64_t divisor = divisor_at(job, totals, x);
        const int64_t quotient = bytes == 8 ? ((const int64_t *)sums)[x] / divisor
            : (bytes == 4 ? ((const int32_t *)sums)[x] : ((const int16_t *)sums)[x]) / (int32_t)divisor;
        lib_set(out, size, x, lib_saturate(job->out, quotient));
    }
    if (interior) {
        lib_operands operands = {{sums + reach * bytes}, {(int32_t)divisor_at(job, totals, reach)}};
        if (bytes == 2)
            freia_lib_prepare_division(operands.constants, operands.constants[0]);
        freia_lib_run_loop(job->type.divide, out + reach * size, &operands, interior);
    }
}

static uint64_t round_up(uint64_t count, uint64_t multiple)
{
    return (count + multiple - 1) & -multiple;
}

freia_status freia_lib_convolve(const lib_area *out, const lib_area *input, const int32_t *weights, uint32_t kernel_width,
    uint32_t kernel_height)
{
    const weight_grid grid = {weights, kernel_width, kernel_height};
    if (!lib_are_alike(out, input))
        return FREIA_SIZE_ERROR;
    if (kernel_width % 2 == 0 || kernel_height % 2 == 0 || kernel_width > LONGEST_SIDE || kernel_height > LONGEST_SIDE)
        return FREIA_INVALID_PARAM;
    const size_t tap_count = find_taps(NULL, &grid, false);
    size_t corner_count = tap_count > RUNNING_SUM_TAPS ? find_taps(NULL, &grid, true) : 0;
    if (corner_count + RUNNING_SUM_TAPS >= tap_count)
        corner_count = 0;
    int64_t gain = 0;
    for (size_t at = 0; at < kernel_width * kernel_height; at++)
        gain += weights[at] < 0 ? -(int64_t)weights[at] : weights[at];

    LIB_INPUT(in, out, input);
    const size_t height = out->height, reach_x = kernel_width / 2, reach_y = kernel_height / 2;
    convolution job = {out, sum_type_for(out, gain), kernel_width, kernel_height, .slots = kernel_height + (corner_count > 0)};
    const size_t size = job.item_bytes = job.type.widen ? job.type.bytes : out->pixel_bytes;
    const uint64_t count = round_up((uint64_t)out->width + (corner_count ? reach_x : 0), LIB_BLOCK);
    const uint64_t sum_bytes = round_up(count * job.type.bytes, 8), pitch = (kernel_width + reach_x + count) * size;
    const uint64_t zeroed_bytes = (corner_count ? sum_bytes : 0) + pitch * job.slots;
    const uint64_t list_bytes = round_up((tap_count + corner_count) * sizeof(tap) + (kernel_width + 1) * sizeof(int64_t), 2 * LIB_BLOCK);
    LIB_SCRATCH(memory, list_bytes + sum_bytes + zeroed_bytes);
    tap *const taps = (tap *)memory, *const corners = taps + tap_count;
    int64_t *const totals = (int64_t *)(corners + corner_count);
    char *const sums = memory + list_bytes, *const columns = __builtin_memset(sums + sum_bytes, 0, (size_t)zeroed_bytes);
    job.ring = columns + (corner_count ? sum_bytes : 0), job.pitch = (size_t)pitch;
    LIB_DEFAULT_FLOATS();
    find_taps(taps, &grid, false);
    if (corner_count)
        find_taps(corners, &grid, true);

    for (size_t first_totalled = 0, end_totalled = 0; job.step < height + reach_y; job.step++) {
        if (job.step < height)
            enter_row(&job, freia_rt_row(&in, job.step));
        job.first_inside = job.step < kernel_height ? kernel_height - job.step : 0;
        job.end_inside = kernel_height + (job.step < height ? 1 : height - job.step);
        if (corner_count)
            add_taps(&job, columns, (size_t)count, corners, corner_count, 0, false);
        if (job.step < reach_y)
            continue;
        if (corner_count)
            run_across(sums, columns, reach_x + out->width, job.type.bytes);
        else
            add_taps(&job, sums, (size_t)count, taps, tap_count, reach_x, true);
        if (first_totalled != job.first_inside || end_totalled != job.end_inside)
            total_columns(totals, &job, taps, tap_count);
        first_totalled = job.first_inside, end_totalled = job.end_inside;
        divide_row(&job, freia_rt_row(out, job.step - reach_y), sums + (corner_count ? reach_x * job.type.bytes : 0), totals);
    }
    return FREIA_OK;
}

LIB_BODY(freia_status, freia_aipo_convolution)(freia_data2d *out, const freia_data2d *in, const int32_t *weights,
    uint32_t width, uint32_t height)
{
    LIB_REQUIRE(weights);
    LIB_AREAS(out, in);
    return freia_lib_finish(area, lib_counted(freia_lib_convolve(&area[0], &area[1], weights, width, height)));
}
