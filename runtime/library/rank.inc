/* Erosion, dilation and the median over a 3x3 neighbourhood. */

#include "loops.h"

#define OF_3(pick, a, b, c) pick((Input)pick(a, b), c)
#define FOLDS(name, pick) \
    LIB_ALIKE_LOOPS(name##_of_3, 3, OF_3(pick, IN(0), IN(1), IN(2))) \
    LIB_ALIKE_LOOPS(name##_of_5, 5, OF_3(pick, OF_3(pick, IN(0), IN(1), IN(2)), IN(3), IN(4))) \
    LIB_ALIKE_LOOPS(name##_of_8, 8, \
        OF_3(pick, OF_3(pick, IN(0), IN(1), IN(2)), OF_3(pick, IN(3), IN(4), IN(5)), pick(IN(6), IN(7))))

/* Functions, unlike nested macros, keep each operand's type and evaluate it once. */
#define ORDER(Pixel) \
    LIB_INLINE Pixel least_##Pixel(Pixel a, Pixel b) \
    { \
        return a < b ? a : b; \
    } \
    LIB_INLINE Pixel greatest_##Pixel(Pixel a, Pixel b) \
    { \
        return a > b ? a : b; \
    }
ORDER(uint8_t)
ORDER(int16_t)
#define LEAST __builtin_choose_expr(sizeof(Input) == 1, least_uint8_t, least_int16_t)
#define GREATEST __builtin_choose_expr(sizeof(Input) == 1, greatest_uint8_t, greatest_int16_t)
#define MIDDLE(a, b, c) ({ const Input p = (a), q = (b), r = (c); GREATEST(LEAST(p, q), LEAST(GREATEST(p, q), r)); })

/* Of three sorted triples, it is the middle of the greatest low, the middle middle and the least high. */
#define MEDIAN_OF_9(at) ({ \
    const Input first = MIDDLE(at(0), at(1), at(2)), second = MIDDLE(at(3), at(4), at(5)), third = MIDDLE(at(6), at(7), at(8)); \
    const Input middle = MIDDLE(first, second, third); \
    const Input low = OF_3(GREATEST, OF_3(LEAST, at(0), at(1), at(2)), OF_3(LEAST, at(3), at(4), at(5)), \
        OF_3(LEAST, at(6), at(7), at(8))); \
    const Input high = OF_3(LEAST, OF_3(GREATEST, at(0), at(1), at(2)), OF_3(GREATEST, at(3), at(4), at(5)), \
        OF_3(GREATEST, at(6), at(7), at(8))); \
    MIDDLE(low, middle, high); })

FOLDS(least, LEAST)
FOLDS(greatest, GREATEST)
LIB_ALIKE_LOOPS(median, 9, MEDIAN_OF_9(IN))

/* The chosen neighbours whose row is in the image: each one's row, and its column in the 3x3 square. */
typedef struct {
    const char *row[9];
    uint8_t column[9];
    int count;
} neighbours;

/* Odd rows of a hexagonal grid sit half a pixel to the left. A row outside the image is NULL. */
static void choose_neighbours(neighbours *chosen, const bool kernel[9], bool is_hexagonal, const char *const rows[3], size_t y)
{
    chosen->count = 0;
    for (int row = 0; row < 3; row++) {
        const bool is_slanted = is_hexagonal && row != 1;
        for (int column = is_slanted; rows[row] && column < 3; column++)
            if (kernel[3 * row + column]) {
                chosen->row[chosen->count] = rows[row];
                chosen->column[chosen->count++] = (uint8_t)(column - (is_slanted && y % 2));
            }
    }
}

/* Padding values to nine with this many minima, and maxima for the rest, keeps their upper middle value. */
static int lows_to_centre(int count)
{
    return 4 - count / 2;
}

/* The result for a pixel that may lack neighbours beside it. */
static int32_t rank_at_edge(int which, const neighbours *chosen, const lib_area *area, const char *own, size_t x)
{
    typedef int16_t Input;
    int16_t values[9], extreme = (int16_t)(which == LIB_LEAST ? lib_highest(area) : lib_lowest(area));
    int count = 0;
    for (int at = 0; at < chosen->count; at++) {
        const size_t column = x + chosen->column[at] - 1;
        if (column < area->width) {
            values[count] = (int16_t)lib_get(chosen->row[at], area->pixel_bytes, column);
            extreme = which == LIB_LEAST ? LEAST(extreme, values[count]) : GREATEST(extreme, values[count]);
            count++;
        }
    }
    if (which != LIB_MEDIAN)
        return extreme;
    if (!count)
        return lib_get(own, area->pixel_bytes, x);
    for (int at = count; at < 9; at++)
        values[at] = at - count < lows_to_centre(count) ? INT16_MIN : INT16_MAX;
#define VALUE(at) values[at]
    return MEDIAN_OF_9(VALUE);
}

static void fill_row(const lib_area *like, char *row, int32_t value)
{
    lib_area one = lib_packed(row, like, like->pixel_bytes);
    one.height = 1;
    freia_lib_fill(&one, value);
}

static const lib_loop *fold_of(int which, int count, size_t pixel_bytes)
{
    static const lib_loop *const *const folds[2][3] = {
        {least_of_3, least_of_5, least_of_8}, {greatest_of_3, greatest_of_5, greatest_of_8}};
    return folds[which][(count > 3) + (count > 5)][pixel_bytes - 1];
}

/* For the median, `padding` has a row of minima and then one of maxima. */
static void rank_row(int which, const neighbours *chosen, const lib_area *area, char *out, const char *own, const char *padding)
{
    const size_t size = area->pixel_bytes, width = area->width;
    lib_operands operands;
    if (!chosen->count && which == LIB_MEDIAN)
        __builtin_memcpy(out, own, width * size);
    else if (!chosen->count)
        fill_row(area, out, which == LIB_LEAST ? lib_highest(area) : lib_lowest(area));
    if (!chosen->count)
        return;
    lib_set(out, size, 0, rank_at_edge(which, chosen, area, own, 0));
    lib_set(out, size, width - 1, rank_at_edge(which, chosen, area, own, width - 1));
    if (width < 3)
        return;
    /* Repeating a neighbour changes neither a minimum nor a maximum. */
    for (int at = 0; at < 9; at++)
        if (at < chosen->count)
            operands.in[at] = chosen->row[at] + chosen->column[at] * size;
        else if (which == LIB_MEDIAN)
            operands.in[at] = padding + (at - chosen->count < lows_to_centre(chosen->count) ? 0 : width * size);
        else
            operands.in[at] = operands.in[0];
    freia_lib_run_loop(which == LIB_MEDIAN ? median[size - 1] : fold_of(which, chosen->count, size), out + size, &operands,
        width - 2);
}

/* Columns first, then along the row: six loads for nine neighbours. `columns` has room for two more pixels. */
static void fold_square(int which, const char *const rows[3], const lib_area *area, char *out, char *columns)
{
    const size_t size = area->pixel_bytes, width = area->width;
    const lib_loop *fold = fold_of(which, 3, size);
    lib_operands operands;
    operands.in[0] = rows[0] ? rows[0] : rows[1], operands.in[1] = rows[1], operands.in[2] = rows[2] ? rows[2] : rows[1];
    freia_lib_run_loop(fold, columns + size, &operands, width);
    operands.in[0] = columns, operands.in[1] = columns + size, operands.in[2] = columns + 2 * size;
    freia_lib_run_loop(fold, out, &operands, width);
}

freia_status freia_lib_rank(int which, bool is_hexagonal, const lib_area *out, const lib_area *input, const int32_t *entries)
{
    /* The entries may lie in the output. */
    bool kernel[9], is_square = which != LIB_MEDIAN && !is_hexagonal;
    for (int at = 0; at < 9; at++)
        is_square &= kernel[at] = entries[at];
    if (!lib_are_alike(out, input))
        return FREIA_SIZE_ERROR;
    LIB_INPUT(in, out, input);
    const size_t size = out->pixel_bytes, bytes = freia_rt_row_bytes(out);
    /* In place, this row and the one above are saved before they are written. */
    const uint64_t saved_bytes = in_is_in_place ? 2 * (uint64_t)bytes : 0;
    LIB_SCRATCH(saved, saved_bytes + (is_square ? bytes + (uint64_t)2 * size : which == LIB_MEDIAN ? 2 * (uint64_t)bytes : 0));
    char *const lines = saved + saved_bytes;
    if (is_square) {
        const int32_t neutral = which == LIB_LEAST ? lib_highest(out) : lib_lowest(out);
        lib_set(lines, size, 0, neutral), lib_set(lines, size, (size_t)out->width + 1, neutral);
    } else if (which == LIB_MEDIAN) {
        fill_row(out, lines, lib_lowest(out)), fill_row(out, lines + bytes, lib_highest(out));
    }

    const char *rows[3] = {NULL, NULL, freia_rt_row(&in, 0)};
    for (size_t y = 0; y < out->height; y++) {
        rows[0] = rows[1];
        rows[1] = in_is_in_place ? __builtin_memcpy(saved + y % 2 * bytes, rows[2], bytes) : rows[2];
        rows[2] = y + 1 < out->height ? freia_rt_row(&in, y + 1) : NULL;
        if (is_square) {
            fold_square(which, rows, out, freia_rt_row(out, y), lines);
        } else {
            neighbours chosen;
            choose_neighbours(&chosen, kernel, is_hexagonal, rows, y);
            rank_row(which, &chosen, out, freia_rt_row(out, y), rows[1], lines);
        }
    }
    return FREIA_OK;
}

static freia_status call_rank(int which, bool is_hexagonal, freia_data2d *out, const freia_data2d *in, const int32_t *kernel)
{
    LIB_REQUIRE(kernel);
    LIB_AREAS(out, in);
    return freia_lib_finish(area, lib_counted(freia_lib_rank(which, is_hexagonal, &area[0], &area[1], kernel)));
}

#define RANK(name, which, is_hexagonal) \
    LIB_BODY(freia_status, name)(freia_data2d *out, const freia_data2d *in, const int32_t *kernel) \
    { \
        return call_rank(which, is_hexagonal, out, in, kernel); \
    }
RANK(freia_aipo_erode_8c, LIB_LEAST, false)
RANK(freia_aipo_dilate_8c, LIB_GREATEST, false)
RANK(freia_aipo_erode_6c, LIB_LEAST, true)
RANK(freia_aipo_dilate_6c, LIB_GREATEST, true)
RANK(freia_aipo_median_8c, LIB_MEDIAN, false)
