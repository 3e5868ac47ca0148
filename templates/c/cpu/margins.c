/* What stands beyond the ends of the rows of a line. */

/* Sets `reach` pixels on each side of a row, and up to 8 bytes more. */
static inline void fr_fill_margins(int64_t pad, ptrdiff_t reach, int32_t bits, char *row, ptrdiff_t width)
{
    ptrdiff_t bytes = (reach * bits + 7) >> 3, at = 0;
    int32_t first = (int32_t)pad, last = first;
    char *end = row + (width * bits >> 3);
    uint64_t before, after;
    if (pad == FR_REPLICATE && bits == 1) {
        first = -(*row & 1);
        last = -((uint8_t)row[(width - 1) >> 3] >> ((width - 1) & 7) & 1);
    } else if (pad == FR_REPLICATE) {
        first = fr_get(row, bits, 0);
        last = fr_get(row, bits, width - 1);
    }
    if (bits == 1 && width & 7) {
        int32_t kept = (1 << (width & 7)) - 1;
        *end = (char)((*end & kept) | (last & ~kept));
        end++;
    }
    before = fr_pattern(bits, first), after = fr_pattern(bits, last);
    do {
        memcpy(row - 8 - at, &before, 8);
        memcpy(end + at, &after, 8);
    } while ((at += 8) < bytes);
}

/* Reflects or repeats pixels of `size` bytes. In a narrow image, the margin so far is reflected again. */
static inline void fr_copy_margins(int64_t pad, ptrdiff_t reach, ptrdiff_t size, char *row, ptrdiff_t width)
{
    const ptrdiff_t skipped = pad == FR_REFLECT_101 && width > 1, step = pad == FR_REPLICATE ? 0 : size;
    char *left = row, *right = row + (width - 1) * size;
    const char *from_left = left + skipped * size, *from_right = right - skipped * size;
    for (; reach--; from_left += step, from_right -= step) {
        memcpy(left -= size, from_left, (size_t)size);
        memcpy(right += size, from_right, (size_t)size);
    }
}

FR_SETUP void fr_fill_block_margins(const fr_line *line, char *const *row, const fr_call *call, int32_t channels)
{
    const bool copies = line->pad >= (channels > 1 ? FR_REPLICATE : FR_REFLECT);
    const int32_t bits = line->spec.bits * channels;
    const ptrdiff_t reach = line->reach, width = call->width;
    const int64_t pad = line->pad;
    char *const *const end = row + call->rows;
    /* The common depths get code of their own. */
    if (copies && bits == 8)
        for (; row < end; row++)
            fr_copy_margins(pad, reach, 1, *row, width);
    else if (copies && line->spec.bits == 16 && channels == 1)
        for (; row < end; row++)
            fr_copy_margins(pad, reach, 2, *row, width);
    else if (copies)
        for (; row < end; row++)
            fr_copy_margins(pad, reach / channels, bits / 8, *row, width / channels);
    else if (line->spec.bits == 1)
        for (; row < end; row++)
            fr_fill_margins(pad, reach, 1, *row, width);
    else if (line->spec.bits == 8)
        for (; row < end; row++)
            fr_fill_margins(pad, reach, 8, *row, width);
    else
        for (; row < end; row++)
            fr_fill_margins(pad, reach, line->spec.bits, *row, width);
}
