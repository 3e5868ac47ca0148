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
 *   RT_SHIFT                 optionally, a cheaper way to move the lanes in a step of a scan
 *
 * Positions count bytes. `size` and `dilate` are constants once the functions are inlined. */

#define RT_BYTES sizeof(RT(vector))
#define rt_spread(a, b) RT(extreme)(a, b, size, dilate)
#define rt_bound(a, b) RT(extreme)(a, b, size, !dilate)
#define rt_limit(is_low) RT(splat)(size == 1 ? (is_low ? 0 : UINT8_MAX) : (is_low ? INT16_MIN : INT16_MAX), size)
/* What is outside the image: the value that spreads to no pixel. */
#define rt_outside() rt_limit(dilate)
#define rt_unbounded() rt_limit(!dilate)
#ifndef RT_SHIFT
#define RT_SHIFT(v, filler, rightwards, distance, size) \
    (rightwards ? RT(window)(filler, v, RT_BYTES - distance) : RT(window)(v, filler, distance))
#endif
#define rt_for_kind_of(job, function, ...) \
    ((job)->marker->pixel_bytes == 1 \
            ? ((job)->dilate ? RT(function)(1, true, __VA_ARGS__) : RT(function)(1, false, __VA_ARGS__)) \
            : ((job)->dilate ? RT(function)(2, true, __VA_ARGS__) : RT(function)(2, false, __VA_ARGS__)))

/* For rows that are narrower than a vector. These touch only their `bytes`. */
RT_INLINE RT_TARGET RT(vector) RT(load_short)(const char *pixels, size_t bytes, RT(vector) filler)
{
    __builtin_memcpy(&filler, pixels, bytes);
    return filler;
}

RT_INLINE RT_TARGET void RT(store_short)(char *pixels, size_t bytes, RT(vector) block)
{
    __builtin_memcpy(pixels, &block, bytes);
}

/* The block at `at` in a row of `end` bytes. */
#define rt_load_block(row) (end < RT_BYTES ? RT(load_short)(row, end, rt_outside()) : RT(load)((row) + at))
#define rt_store_block(row, block) (end < RT_BYTES ? RT(store_short)(row, end, block) : (void)RT(store)((row) + at, block))

/* Where a block starts. A row's last one ends with the row, and so may overlap the one before. */
RT_INLINE size_t RT(place)(size_t block, size_t end)
{
    const size_t last = end < RT_BYTES ? 0 : end - RT_BYTES;
    return block * RT_BYTES < last ? block * RT_BYTES : last;
}

/* One step of a scan. `passage` is the tightest bound over the last `distance` bytes. */
RT_INLINE RT_TARGET void RT(scan_step)(size_t size, bool dilate, bool rightwards, size_t distance,
    RT(vector) *values, RT(vector) *passage)
{
    if (distance >= size && distance < RT_BYTES) {
        *values = rt_spread(*values, rt_bound(*passage, RT_SHIFT(*values, rt_outside(), rightwards, distance, size)));
        *passage = rt_bound(*passage, RT_SHIFT(*passage, rt_unbounded(), rightwards, distance, size));
    }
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

/* Applies the rule once to the block at `at`, into `raised`. Returns whether that changes it. */
RT_INLINE RT_TARGET bool RT(step)(size_t size, bool dilate, const rt_block_rows *rows, size_t at, RT(vector) *raised)
{
    const size_t end = rows->bytes, to_left = at - rows->left_diagonal, to_right = at + rows->right_diagonal;
    RT(vector) own, mask, centre, left, right;
#define rt_column(beside, diagonal) \
    rt_spread(RT(load)(rows->own + (beside)), rt_spread(RT(load)(rows->above + diagonal), RT(load)(rows->below + diagonal)))
    if (at && at + RT_BYTES < end) {
        own = RT(load)(rows->own + at), mask = RT(load)(rows->mask + at);
        centre = rt_column(at, at), left = rt_column(at - size, to_left), right = rt_column(at + size, to_right);
    } else {
        own = rt_load_block(rows->own), mask = rt_load_block(rows->mask);
        centre = rt_spread(own, rt_spread(rt_load_block(rows->above), rt_load_block(rows->below)));
        left = at ? rt_column(at - size, to_left)
                  : RT(window)(rt_outside(), rows->left_diagonal ? centre : own, RT_BYTES - size);
        right = at + RT_BYTES < end ? rt_column(at + size, to_right)
                                    : RT(window)(rows->right_diagonal ? centre : own, rt_outside(), size);
    }
#undef rt_column
    *raised = rt_spread(own, rt_bound(mask, rt_spread(centre, rt_spread(left, right))));
    return RT(changes)(own, *raised, size).any;
}

/* Carries what a step has raised along its block, and stores that. */
RT_INLINE RT_TARGET rt_changes RT(finish)(size_t size, bool dilate, const rt_block_rows *rows, size_t at,
    RT(vector) raised)
{
    const size_t end = rows->bytes;
    const RT(vector) own = rt_load_block(rows->own), mask = rt_load_block(rows->mask);
    rt_changes changed;
    raised = rt_spread(RT(scan)(size, dilate, true, raised, mask), RT(scan)(size, dilate, false, raised, mask));
    /* An overlapping block may have raised some of these pixels since. */
    raised = rt_spread(raised, own);
    rt_store_block(rows->own, raised);
    changed = RT(changes)(own, raised, size);
    /* Any of its pixels may also belong to the block before. */
    changed.first |= at % RT_BYTES != 0;
    return changed;
}

/* Settles each of some blocks against its neighbours as they were. Which ones change is hard to
 * predict, so one loop finds them without a branch, and a second finishes them. */
RT_INLINE RT_TARGET rt_changes RT(settle_blocks)(size_t size, bool dilate, const rt_block_rows *rows,
    size_t first_block, uint64_t blocks)
{
    RT(vector) raised[64];
    rt_changes all = {0, 0, 0};
    for (; blocks; blocks &= blocks - 1) {
        const size_t index = rt_find_bit(blocks, true), at = RT(place)(first_block + index, rows->bytes);
        all.any |= (uint64_t)RT(step)(size, dilate, rows, at, &raised[index]) << index;
    }
    for (blocks = all.any; blocks; blocks &= blocks - 1) {
        const size_t index = rt_find_bit(blocks, true), at = RT(place)(first_block + index, rows->bytes);
        const rt_changes changed = RT(finish)(size, dilate, rows, at, raised[index]);
        all.first |= changed.first << index, all.last |= changed.last << index;
    }
    return all;
}

RT_INLINE RT_TARGET rt_changes RT(settle_segment_of)(size_t size, bool dilate, const rt_reconstruction *job,
    size_t y, size_t first_block, uint64_t blocks)
{
    const rt_block_rows rows = rt_rows_around(job, y);
    const size_t remaining = (rows.bytes + RT_BYTES - 1) / RT_BYTES - first_block;
    const uint64_t existing = remaining < 64 ? (UINT64_C(1) << remaining) - 1 : UINT64_MAX;
    rt_changes all = {0, 0, 0};
    /* The blocks that something enters from the left, and from the right. */
    uint64_t rightwards = blocks & existing, leftwards = 0;
    size_t round;
    for (round = 0; rightwards | leftwards; round++) {
        /* Most changes end within a few blocks. Those that go on are followed one block at a time, so
         * that they do not each cross the whole segment. */
        const uint64_t chosen = round < RT_BATCHED_ROUNDS ? rightwards | leftwards
            : UINT64_C(1) << (rightwards ? rt_find_bit(rightwards, true) : rt_find_bit(leftwards, false));
        const rt_changes changed = RT(settle_blocks)(size, dilate, &rows, first_block, chosen);
        all.any |= changed.any, all.first |= changed.first, all.last |= changed.last;
        rightwards = (rightwards & ~chosen) | (changed.last << 1 & existing);
        leftwards = (leftwards & ~chosen) | changed.first >> 1;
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
            RT(vector) raised = RT(load)(own);
            /* Only blocks that have a pixel on either side. Each is stored after the next is loaded, since
             * a load that overlaps a recent store stalls. */
            for (at = RT_BYTES; at + RT_BYTES < end; at += RT_BYTES) {
                const RT(vector) diagonals = rt_spread(RT(load)(before + at - reach), RT(load)(before + at + reach));
                const RT(vector) sides = rt_spread(RT(load)(own + at - size), RT(load)(own + at + size));
                const RT(vector) arriving = rt_spread(RT(load)(before + at), rt_spread(diagonals, sides));
                RT(store)(own + at - RT_BYTES, raised);
                raised = rt_spread(RT(load)(own + at), rt_bound(RT(load)(mask + at), arriving));
            }
            RT(store)(own + at - RT_BYTES, raised);
        }
}

RT_INLINE RT_TARGET void RT(bound_marker_of)(size_t size, bool dilate, const rt_reconstruction *job)
{
    const size_t end = freia_rt_row_bytes(job->marker);
    size_t y, block;
    for (y = 0; y < job->marker->height; y++) {
        const char *mask = freia_rt_row(job->mask, y);
        char *own = freia_rt_row(job->marker, y);
        for (block = 0; block * RT_BYTES < end; block++) {
            const size_t at = RT(place)(block, end);
            rt_store_block(own, rt_bound(rt_load_block(own), rt_load_block(mask)));
        }
    }
}

/* Applies the rule without the next row, twice down and up the image. That has no branch and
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
#undef RT_SHIFT
#undef RT_TARGET
