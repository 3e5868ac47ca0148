/* Windows on a grid that is large, or known only at run time. */

typedef struct {
    /* Bytes that say which entries are taps, or else `int32_t` weights. */
    const void *table;
    size_t entry_bytes;
    int32_t columns, rows, anchor_x, anchor_y;
} fc_grid;

static FREIA_SPARE int32_t fc_weight(const fc_grid *grid, int32_t at)
{
    return grid->entry_bytes == 1 ? ((const uint8_t *)grid->table)[at] != 0 : ((const int32_t *)grid->table)[at];
}

/* `kernel` sums in 32 bits and `wide_kernel` in 64. `weights` is a frame for the table. */
static FREIA_SPARE bool fc_mean(freia_rt_cl *cl, int32_t kernel, int32_t wide_kernel, const freia_rt_image *like,
    int32_t from, int32_t to, int32_t weights, const fc_grid *grid)
{
    const int32_t arguments[] = {from, to, weights, grid->anchor_x, grid->columns - 1 - grid->anchor_x,
        grid->anchor_y, grid->rows - 1 - grid->anchor_y};
    int64_t magnitude = 0;
    int32_t at;
    for (at = 0; at < grid->columns * grid->rows; at++)
        magnitude += fc_weight(grid, at) < 0 ? -(int64_t)fc_weight(grid, at) : fc_weight(grid, at);
    return fc_send(cl, weights, grid->table, (size_t)at * grid->entry_bytes)
        && freia_rt_cl_launch(cl, magnitude < 65536 ? kernel : wide_kernel, like->width, like->height,
            arguments, NULL);
}

/* Any other window starts by copying its plane with a border. A chord is a run of equal weights in a row.
 * Level n, which follows level n - 1 in the same frame, combines 4^n pixels from each one on, so that a
 * few taps cover a chord. That would not do for a median, and would add floats in another order. */
enum { FC_EXTREME, FC_SUM, FC_FLOAT_SUM, FC_MEDIAN };
enum { FC_LEVELS = 2, FC_GROWTH = 4, FC_LEVEL_TAPS = FC_LEVELS * FC_GROWTH };

typedef struct {
    int32_t combine, border, pad;
    int32_t border_kernel, taps_kernel;
    /* Frames: for the copy and its levels, and for the list of taps. */
    int32_t bordered, taps;
} fc_window;

typedef struct {
    int32_t offset, weight;
} fc_tap;

/* The pixels in a row of the copy, and from one level to the next. */
typedef struct {
    int32_t pitch, level;
} fc_strides;

/* Lists the taps in raster order, up to level `top`, and returns their number. Those of an extreme may overlap. */
static FREIA_SPARE int32_t fc_list_taps(fc_tap *taps, const fc_grid *grid, int32_t top, bool may_overlap,
    fc_strides strides)
{
    int32_t count = 0, at, length, done, level, span;
    for (at = 0; at < grid->columns * grid->rows; at += length) {
        const int32_t weight = fc_weight(grid, at), x = at % grid->columns, y = at / grid->columns;
        for (length = 1; x + length < grid->columns && fc_weight(grid, at + length) == weight;)
            length++;
        for (done = 0; weight && done < length; done += span) {
            for (level = 0, span = 1; level < top && span * FC_GROWTH <= length - (may_overlap ? 0 : done); level++)
                span *= FC_GROWTH;
            taps[count].offset = level * strides.level + y * strides.pitch + x + (int32_t)fc_min(done, length - span);
            taps[count++].weight = weight;
        }
    }
    return count;
}

/* Lists the taps that make the levels, and then those of the window. Returns the number of the latter. */
static FREIA_SPARE int32_t fc_plan_taps(fc_tap *taps, int32_t *top, int32_t combine, const fc_grid *grid,
    fc_strides strides)
{
    /* A launch costs about as much as this many taps. */
    enum { LAUNCH_TAPS = 16 };
    const int32_t most = combine == FC_EXTREME || combine == FC_SUM ? FC_LEVELS : 0;
    fc_tap *const own = taps + FC_LEVEL_TAPS;
    int32_t level, at, span, count, least = INT32_MAX;
    for (level = 0, span = 1; level < FC_LEVELS; level++, span *= FC_GROWTH)
        for (at = 0; at < FC_GROWTH; at++)
            taps[level * FC_GROWTH + at] = (fc_tap){level * strides.level + at * span, 1};
    for (level = 0; level <= most; level++) {
        const int32_t cost = fc_list_taps(own, grid, level, combine == FC_EXTREME, strides) + level * LAUNCH_TAPS;
        if (cost < least)
            least = cost, *top = level;
    }
    count = fc_list_taps(own, grid, *top, combine == FC_EXTREME, strides);
    /* The median of no taps is the pixel itself. */
    if (!count && combine == FC_MEDIAN)
        own[count++] = (fc_tap){grid->anchor_y * strides.pitch + grid->anchor_x, 1};
    return count;
}

static FREIA_SPARE bool fc_launch_taps(freia_rt_cl *cl, const fc_window *window, const freia_rt_image *like,
    int32_t from, int32_t to, const fc_grid *grid, fc_tap *taps)
{
    const uint32_t width = like->width + (uint32_t)grid->columns - 1, height = like->height + (uint32_t)grid->rows - 1;
    /* A spare row keeps a vector at the end of one level from reaching into the next. */
    const uint32_t pitch = (width + 15) & ~15u;
    const fc_strides strides = {(int32_t)pitch, (int32_t)(pitch * (height + 1))};
    const int32_t copy[] = {from, window->bordered, (int32_t)like->width, (int32_t)like->height, grid->anchor_x,
        grid->anchor_y, window->border, window->pad};
    int32_t top = 0, level, count;
    /* If this succeeds then the frames exist, so offsets in them cannot overflow. */
    if (!freia_rt_cl_launch(cl, window->border_kernel, width, height, copy, NULL))
        return false;
    count = fc_plan_taps(taps, &top, window->combine, grid, strides);
    fc_send(cl, window->taps, taps, (size_t)(FC_LEVEL_TAPS + count) * sizeof *taps);
    for (level = 0; level < top; level++) {
        const int32_t arguments[] = {window->bordered, window->bordered, window->taps, level * FC_GROWTH, FC_GROWTH,
            strides.pitch, (level + 1) * strides.level};
        freia_rt_cl_launch(cl, window->taps_kernel, width, height, arguments, NULL);
    }
    return freia_rt_cl_launch(cl, window->taps_kernel, like->width, like->height,
        (const int32_t[]){window->bordered, to, window->taps, FC_LEVEL_TAPS, count, strides.pitch, 0}, NULL);
}

static FREIA_SPARE bool fc_grid_window(freia_rt_cl *cl, const fc_window *window, const freia_rt_image *like,
    int32_t from, int32_t to, const fc_grid *grid)
{
    fc_tap *taps;
    if (!freia_rt_enter())
        return false;
    taps = freia_rt_scratch((size_t)(FC_LEVEL_TAPS + grid->columns * grid->rows) * sizeof *taps);
    return freia_rt_leave(taps && fc_launch_taps(cl, window, like, from, to, grid, taps));
}
