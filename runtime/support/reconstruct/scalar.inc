/* The functions of `blocks.inc` a pixel at a time, in little code. They serve processors without vectors, and those
 * that lack the only set that was compiled. */

enum { RT_SCALAR_BLOCK = 16 };

/* `flip` is 0 or -1. With all bits flipped, an erosion is a dilation. */
RT_INLINE int rt_scalar_get(size_t size, int flip, const char *row, size_t at)
{
    int16_t half;
    if (size == 1)
        return (uint8_t)row[at] ^ flip;
    __builtin_memcpy(&half, row + at, 2);
    return half ^ flip;
}

RT_INLINE void rt_scalar_put(size_t size, int flip, char *row, size_t at, int value)
{
    const int16_t half = (int16_t)(value ^ flip);
    if (size == 1)
        row[at] = (char)half;
    else
        __builtin_memcpy(row + at, &half, 2);
}

RT_INLINE int rt_scalar_spread(size_t size, int flip, int best, const char *row, size_t at)
{
    const int pixel = rt_scalar_get(size, flip, row, at);
    return pixel > best ? pixel : best;
}

/* Applies the rule along a block, from the left and then from the right. Nothing more can then spread within it. */
RT_INLINE rt_changes rt_scalar_settle_block(size_t size, int flip, const rt_block_rows *rows, size_t start)
{
    const size_t last = (rows->bytes - start < RT_SCALAR_BLOCK ? rows->bytes : start + RT_SCALAR_BLOCK) - size;
    bool any = false, first = false, at_last = false, goes_back = false;
    size_t at = start;
    for (;;) {
        const int own = rt_scalar_get(size, flip, rows->own, at), bound = rt_scalar_get(size, flip, rows->mask, at);
        if (own < bound) {
            const size_t left = at ? size : 0, right = at + size < rows->bytes ? size : 0;
            int best = rt_scalar_spread(size, flip, own, rows->own, at + right);
            if (!goes_back) {
                const size_t to_left = at - (left & rows->left_diagonal), to_right = at + (right & rows->right_diagonal);
                best = rt_scalar_spread(size, flip, best, rows->own, at - left);
                best = rt_scalar_spread(size, flip, rt_scalar_spread(size, flip, best, rows->above, at), rows->below, at);
                best = rt_scalar_spread(size, flip, rt_scalar_spread(size, flip, best, rows->above, to_left), rows->below, to_left);
                best = rt_scalar_spread(size, flip, rt_scalar_spread(size, flip, best, rows->above, to_right), rows->below, to_right);
            }
            if (best > own) {
                rt_scalar_put(size, flip, rows->own, at, best < bound ? best : bound);
                any = true, first |= at == start, at_last |= at == last;
            }
        }
        goes_back |= at == last;
        if (goes_back && (!any || at == start))
            return (rt_changes){any, first, at_last};
        at = goes_back ? at - size : at + size;
    }
}

static rt_changes rt_scalar_settle_segment(const rt_reconstruction *job, size_t y, size_t first_block, uint64_t blocks)
{
    const rt_block_rows rows = rt_rows_around(job, y);
    const size_t remaining = (rows.bytes + RT_SCALAR_BLOCK - 1) / RT_SCALAR_BLOCK - first_block;
    const uint64_t existing = remaining < 64 ? (UINT64_C(1) << remaining) - 1 : UINT64_MAX;
    const int flip = job->dilate ? 0 : -1;
    rt_changes all = {0, 0, 0};
    /* The blocks that something enters from the left, and from the right. */
    uint64_t rightwards = blocks & existing, leftwards = 0;
    while (rightwards | leftwards) {
        const size_t index = rt_find_bit(rightwards ? rightwards : leftwards, rightwards != 0);
        const size_t start = (first_block + index) * RT_SCALAR_BLOCK;
        const uint64_t bit = UINT64_C(1) << index;
        const rt_changes changed = job->marker->pixel_bytes == 1 ? rt_scalar_settle_block(1, flip, &rows, start)
                                                                 : rt_scalar_settle_block(2, flip, &rows, start);
        rightwards &= ~bit, leftwards &= ~bit;
        if (changed.any)
            all.any |= bit;
        if (changed.first)
            all.first |= bit, leftwards |= bit >> 1;
        if (changed.last)
            all.last |= bit, rightwards |= bit << 1 & existing;
    }
    return all;
}

static void rt_scalar_bound_marker(const rt_reconstruction *job)
{
    const size_t size = job->marker->pixel_bytes, end = freia_rt_row_bytes(job->marker);
    const int flip = job->dilate ? 0 : -1;
    size_t y, at;
    for (y = 0; y < job->marker->height; y++) {
        const char *mask = freia_rt_row(job->mask, y);
        char *own = freia_rt_row(job->marker, y);
        for (at = 0; at < end; at += size)
            if (rt_scalar_get(size, flip, own, at) > rt_scalar_get(size, flip, mask, at))
                rt_scalar_put(size, flip, own, at, rt_scalar_get(size, flip, mask, at));
    }
}

static const rt_block_functions rt_scalar_functions = {
    RT_SCALAR_BLOCK, NULL, rt_scalar_settle_segment, rt_scalar_bound_marker};
