/* The rule of reconstruction on vectors. This file is included once for each instruction set, which
 * defines the following. `size` is 1 for lanes of uint8_t and 2 for lanes of int16_t.
 *
 *   RT(name), RT_TARGET      a name of the set's own, and the attribute that enables the set
 *   RT(vector)               the type
 *   RT(load), RT(store)      at any address
 *   RT(splat)                one value in every lane
 *   RT(extreme)              the greater or the lesser of each pair of lanes
 *   RT(window)               one vector out of two that are side by side, from a constant byte that
 *                            is a power of two away from either end
 *   RT(changes)              whether any lanes differ, the first, and the last
 *
 * Positions count bytes. `size` and `dilate` are constants once the functions are inlined. */

#define RT_BYTES sizeof(RT(vector))
#define rt_spread(a, b) RT(extreme)(a, b, size, dilate)
#define rt_bound(a, b) RT(extreme)(a, b, size, !dilate)
/* What is outside the image: the value that spreads to no pixel. */
#define rt_outside() RT(splat)(size == 1 ? (dilate ? 0 : UINT8_MAX) : (dilate ? INT16_MIN : INT16_MAX), size)
#define rt_for_kind_of(job, function, ...) \
    ((job)->marker->pixel_bytes == 1 \
            ? ((job)->dilate ? RT(function)(1, true, __VA_ARGS__) : RT(function)(1, false, __VA_ARGS__)) \
            : ((job)->dilate ? RT(function)(2, true, __VA_ARGS__) : RT(function)(2, false, __VA_ARGS__)))

/* A row's last block may be short. These touch only its `bytes`. */
static RT_TARGET RT(vector) RT(load_short)(const char *pixels, size_t bytes, RT(vector) filler)
{
    memcpy(&filler, pixels, bytes);
    return filler;
}

static RT_TARGET void RT(store_short)(char *pixels, size_t bytes, RT(vector) block)
{
    memcpy(pixels, &block, bytes);
}

/* The block at `at` in a row of `end` bytes, between vectors that end and start with its neighbours. */
RT_INLINE RT_TARGET void RT(load_three)(size_t size, bool dilate, RT(vector) three[3], const char *row,
    size_t at, size_t end)
{
    const char *block = row + at;
    int16_t next = 0;
    three[0] = at ? RT(load)(block - RT_BYTES) : rt_outside();
    three[2] = rt_outside();
    if (at + RT_BYTES > end) {
        three[1] = RT(load_short)(block, end - at, rt_outside());
        return;
    }
    three[1] = RT(load)(block);
    if (at + RT_BYTES < end) {
        if (size == 1)
            next = (uint8_t)block[RT_BYTES];
        else
            memcpy(&next, block + RT_BYTES, sizeof next);
        three[2] = RT(splat)(next, size);
    }
}

/* One step of a scan. `passage` is the tightest bound over the last `distance` bytes. */
RT_INLINE RT_TARGET void RT(scan_step)(size_t size, bool dilate, bool rightwards, size_t distance,
    RT(vector) *values, RT(vector) *passage)
{
#define rt_shift(v) \
    (rightwards ? RT(window)(rt_outside(), v, RT_BYTES - distance) : RT(window)(v, rt_outside(), distance))
    if (distance >= size && distance < RT_BYTES) {
        *values = rt_spread(*values, rt_bound(*passage, rt_shift(*values)));
        *passage = rt_bound(*passage, rt_shift(*passage));
    }
#undef rt_shift
}

/* Carries values across a block in one direction, doubling the distance at each step. */
RT_INLINE RT_TARGET RT(vector) RT(scan)(size_t size, bool dilate, bool rightwards, RT(vector) values,
    RT(vector) mask)
{
    RT(scan_step)(size, dilate, rightwards, 1, &values, &mask);
    RT(scan_step)(size, dilate, rightwards, 2, &values, &mask);
    RT(scan_step)(size, dilate, rightwards, 4, &values, &mask);
    RT(scan_step)(size, dilate, rightwards, 8, &values, &mask);
    RT(scan_step)(size, dilate, rightwards, 16, &values, &mask);
    RT(scan_step)(size, dilate, rightwards, 32, &values, &mask);
    return values;
}

/* Applies the rule to the block at `at` until it is stable. */
RT_INLINE RT_TARGET rt_changes RT(settle_block)(size_t size, bool dilate, const rt_block_rows *rows, size_t at)
{
    const size_t end = rows->bytes;
    const bool is_short = at + RT_BYTES > end;
    RT(vector) own[3], above[3], below[3], mask, centre, left, right, raised;
    if (at && at + 2 * RT_BYTES <= end) {
#define rt_load_inner(three, row) \
    three[0] = RT(load)(row + at - RT_BYTES), three[1] = RT(load)(row + at), three[2] = RT(load)(row + at + RT_BYTES)
        rt_load_inner(own, rows->own), rt_load_inner(above, rows->above), rt_load_inner(below, rows->below);
#undef rt_load_inner
        mask = RT(load)(rows->mask + at);
    } else {
        RT(load_three)(size, dilate, own, rows->own, at, end);
        RT(load_three)(size, dilate, above, rows->above, at, end);
        RT(load_three)(size, dilate, below, rows->below, at, end);
        mask = is_short ? RT(load_short)(rows->mask + at, end - at, rt_outside()) : RT(load)(rows->mask + at);
    }
#define rt_column(i) rt_spread(own[i], rt_spread(above[i], below[i]))
    centre = rt_column(1);
    left = rows->has_left_diagonals ? RT(window)(rt_column(0), centre, RT_BYTES - size)
                                    : RT(window)(own[0], own[1], RT_BYTES - size);
    right = rows->has_right_diagonals ? RT(window)(centre, rt_column(2), size) : RT(window)(own[1], own[2], size);
#undef rt_column
    raised = rt_spread(own[1], rt_bound(mask, rt_spread(centre, rt_spread(left, right))));
    if (!RT(changes)(own[1], raised, size).any)
        return (rt_changes){0, 0, 0};
    raised = rt_spread(RT(scan)(size, dilate, true, raised, mask), RT(scan)(size, dilate, false, raised, mask));
    if (is_short)
        RT(store_short)(rows->own + at, end - at, raised);
    else
        RT(store)(rows->own + at, raised);
    return RT(changes)(own[1], raised, size);
}

RT_INLINE RT_TARGET rt_changes RT(settle_segment_of)(size_t size, bool dilate, const rt_reconstruction *job,
    size_t y, size_t first_block, uint64_t blocks)
{
    const rt_block_rows rows = rt_rows_around(job, y);
    const size_t remaining = (rows.bytes + RT_BYTES - 1) / RT_BYTES - first_block;
    const uint64_t existing = remaining < 64 ? (UINT64_C(1) << remaining) - 1 : UINT64_MAX;
    rt_changes all = {0, 0, 0};
    /* Rightwards through `ahead`, then leftwards through `behind`. */
    uint64_t ahead = blocks & existing, behind = 0;
    while (ahead | behind) {
        const bool rightwards = ahead != 0;
        const size_t index = rightwards ? rt_find_bit(ahead, true) : rt_find_bit(behind, false);
        const uint64_t bit = UINT64_C(1) << index;
        const rt_changes changed = RT(settle_block)(size, dilate, &rows, (first_block + index) * RT_BYTES);
        ahead &= ~bit, behind &= ~bit;
        if (changed.any) {
            const uint64_t first = changed.first << index, last = changed.last << index;
            all.any |= bit, all.first |= first, all.last |= last;
            behind |= first >> 1;
            if (rightwards)
                ahead |= last << 1 & existing;
        }
    }
    return all;
}

RT_INLINE RT_TARGET void RT(sweep_columns_of)(size_t size, bool dilate, const rt_reconstruction *job)
{
    const size_t end = freia_rt_row_bytes(job->marker), height = job->marker->height;
    const size_t reach = job->connexity == 8 ? size : 0;
    size_t sweep, step, at;
    for (sweep = 0; sweep < 4 && 2 * RT_BYTES < end; sweep++)
        for (step = 1; step < height; step++) {
            const size_t y = sweep % 2 ? height - 1 - step : step;
            const char *before = freia_rt_row(job->marker, sweep % 2 ? y + 1 : y - 1);
            const char *mask = freia_rt_row(job->mask, y);
            char *own = freia_rt_row(job->marker, y);
            /* Only blocks that have a pixel on either side. */
            for (at = RT_BYTES; at + RT_BYTES < end; at += RT_BYTES) {
                const RT(vector) sides = rt_spread(RT(load)(before + at - reach), RT(load)(before + at + reach));
                const RT(vector) arriving = rt_bound(RT(load)(mask + at), rt_spread(RT(load)(before + at), sides));
                RT(store)(own + at, rt_spread(RT(load)(own + at), arriving));
            }
        }
}

RT_INLINE RT_TARGET void RT(bound_marker_of)(size_t size, bool dilate, const rt_reconstruction *job)
{
    const size_t end = freia_rt_row_bytes(job->marker);
    size_t y, at;
    for (y = 0; y < job->marker->height; y++) {
        const char *mask = freia_rt_row(job->mask, y);
        char *own = freia_rt_row(job->marker, y);
        for (at = 0; at + RT_BYTES <= end; at += RT_BYTES)
            RT(store)(own + at, rt_bound(RT(load)(own + at), RT(load)(mask + at)));
        if (at < end) {
            const RT(vector) limit = RT(load_short)(mask + at, end - at, rt_outside());
            RT(store_short)(own + at, end - at, rt_bound(RT(load_short)(own + at, end - at, limit), limit));
        }
    }
}

/* Applies the rule to the previous row alone, twice down and up the image. That has no branch and
 * no chain along the row, and leaves far fewer blocks that change. */
static RT_TARGET void RT(sweep_columns)(const rt_reconstruction *job)
{
    rt_for_kind_of(job, sweep_columns_of, job);
}

/* Applies the rule to some blocks of a segment, and follows changes along that segment. */
static RT_TARGET rt_changes RT(settle_segment)(const rt_reconstruction *job, size_t y, size_t first_block,
    uint64_t blocks)
{
    return rt_for_kind_of(job, settle_segment_of, job, y, first_block, blocks);
}

static RT_TARGET void RT(bound_marker)(const rt_reconstruction *job)
{
    rt_for_kind_of(job, bound_marker_of, job);
}

static const rt_block_functions RT(functions) = {
    RT_BYTES, RT(sweep_columns), RT(settle_segment), RT(bound_marker)};

#undef RT
#undef RT_TARGET
