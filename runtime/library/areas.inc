/* Working areas as C hands them over, temporary ones, and whether they share memory. A table of rows may lead
 * anywhere, so this looks at every row's address. */

#include "library.h"

freia_status freia_lib_areas(lib_area *areas, const freia_data2d *const *images, size_t count)
{
    lib_note_use();
    for (size_t at = 0; at < count; at++)
        if (!images[at])
            return FREIA_NULL_PARAM;
    for (size_t at = 0; at < count; at++) {
        const freia_data2d *image = images[at];
        if (!image->row)
            return FREIA_NULL_PARAM;
        if (image->bpp != 8 && image->bpp != 16)
            return FREIA_INVALID_PARAM;
        if (!image->widthWa || !image->heightWa)
            return FREIA_SIZE_ERROR;
        areas[at] = (lib_area){NULL, 0, image->widthWa, image->heightWa, image->bpp / 8,
            (char *const *)image->row + image->yStartWa, (size_t)image->xStartWa * (image->bpp / 8)};
    }
    return FREIA_OK;
}

#if !defined(FREIA_RT_BARE)
#define freia_rt_allocate_if_safe __builtin_malloc
#define freia_rt_free __builtin_free
#endif

lib_block freia_lib_take(uint64_t bytes)
{
    void *const pushed = bytes && bytes < SIZE_MAX / 2 ? freia_rt_push((size_t)bytes) : NULL;
    if (pushed || bytes <= LIB_MOST_STACK_BYTES || bytes >= SIZE_MAX / 2)
        return (lib_block){pushed, false};
    return (lib_block){freia_rt_allocate_if_safe((size_t)bytes), true};
}

void freia_lib_give_back(const lib_block *block)
{
    if (block->memory && block->is_on_heap)
        freia_rt_free(block->memory);
    else if (block->memory)
        freia_rt_pop(block->memory);
}

freia_status freia_lib_fill(const lib_area *out, int32_t constant)
{
    const size_t bytes = freia_rt_row_bytes(out);
    for (size_t y = 0; y < out->height; y++) {
        char *row = freia_rt_row(out, y);
        if (out->pixel_bytes == 1 || (uint8_t)constant == (uint8_t)(constant >> 8))
            __builtin_memset(row, (uint8_t)constant, bytes);
        else if (y)
            __builtin_memmove(row, freia_rt_row(out, 0), bytes);
        else
            for (size_t x = 0; x < bytes / 2; x++)
                lib_set(row, 2, x, constant);
    }
    return FREIA_OK;
}

freia_status freia_lib_finish(const lib_area *out, freia_status status)
{
    if (status == FREIA_POOL_EXHAUSTED)
        freia_lib_fill(out, 0);
    return status;
}

lib_area freia_lib_copy_apart(lib_area to, const lib_area *from)
{
    for (size_t y = 0; y < to.height; y++)
        __builtin_memcpy(freia_rt_row(&to, y), freia_rt_row(from, y), freia_rt_row_bytes(from));
    return to;
}

static uintptr_t start_of(const lib_area *area, size_t y)
{
    return (uintptr_t)freia_rt_row(area, y);
}

/* Whether each row ends before the next one starts, from the top down or from the bottom up. */
static bool is_in_order(const lib_area *area)
{
    const size_t bytes = freia_rt_row_bytes(area), last = area->height - 1;
    const bool rises = start_of(area, 0) <= start_of(area, last);
    for (size_t y = 0; y < last; y++)
        if (start_of(area, y + !rises) + bytes > start_of(area, y + rises))
            return false;
    return true;
}

/* The same rows by their addresses, in `table`. It is Shell's sort, since there may be no C library. */
static lib_area sorted(const lib_area *area, char **table)
{
    lib_area result = *area;
    for (size_t y = 0; y < area->height; y++)
        table[y] = freia_rt_row(area, y);
    for (size_t gap = area->height; gap > 1;) {
        gap = gap < 5 ? 1 : gap / 9 * 4 + 1;
        for (size_t y = gap, at; y < area->height; y++) {
            char *row = table[y];
            for (at = y; at >= gap && (uintptr_t)table[at - gap] > (uintptr_t)row; at -= gap)
                table[at] = table[at - gap];
            table[at] = row;
        }
    }
    result.rows = table, result.row_offset = 0;
    return result;
}

/* For areas whose rows are sorted, either way. */
static bool rows_meet(const lib_area *a, const lib_area *b)
{
    const bool a_rises = start_of(a, 0) <= start_of(a, a->height - 1), b_rises = start_of(b, 0) <= start_of(b, b->height - 1);
    for (size_t i = 0, j = 0; i < a->height && j < b->height;) {
        const uintptr_t a_start = start_of(a, a_rises ? i : a->height - 1 - i);
        const uintptr_t b_start = start_of(b, b_rises ? j : b->height - 1 - j);
        if (a_start + freia_rt_row_bytes(a) <= b_start)
            i++;
        else if (b_start + freia_rt_row_bytes(b) <= a_start)
            j++;
        else
            return true;
    }
    return false;
}

/* Whether the rows of `a` may meet those of `b`, or without `b` each other. */
static bool may_meet_in_any_order(const lib_area *a, const lib_area *b)
{
    char **table = freia_rt_push(((size_t)a->height + (b ? b->height : 0)) * sizeof *table);
    if (!table)
        return true;
    const lib_area first = sorted(a, table), second = b ? sorted(b, table + a->height) : first;
    const bool meet = b ? rows_meet(&first, &second) : !is_in_order(&first);
    freia_rt_pop(table);
    return meet;
}

bool freia_lib_overlaps_itself(const lib_area *area)
{
    return !is_in_order(area) && may_meet_in_any_order(area, NULL);
}

lib_overlap freia_lib_overlap(const lib_area *a, const lib_area *b)
{
    bool is_same = lib_are_alike(a, b);
    for (size_t y = 0; is_same && y < a->height; y++)
        is_same = start_of(a, y) == start_of(b, y);
    if (is_same)
        return freia_lib_overlaps_itself(a) ? LIB_OVERLAPPING : LIB_IN_PLACE;
    return (is_in_order(a) && is_in_order(b) ? rows_meet(a, b) : may_meet_in_any_order(a, b)) ? LIB_OVERLAPPING : LIB_APART;
}
