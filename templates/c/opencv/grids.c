/* Kernels, elements and tables that are known only at run time. Each function that fills `entries`
 * returns them as a routine's table. */

enum { CV_MOST_TAPS = CV_LONGEST_SIDE * CV_LONGEST_SIDE };

/* A morphology takes no element for a 3x3 square. */
CV_FUNCTION int cv_grid_side(const struct freia_call *c, int k, int is_height)
{
    const struct freia_view *grid = &c->operand[k].image;
    return c->operand[k].kind == FREIA_ABSENT ? 3 : is_height ? grid->rows : grid->cols;
}

CV_FUNCTION int cv_anchor(double anchor, int side)
{
    return anchor == -1 ? side / 2 : (int)anchor;
}

CV_FUNCTION int cv_is_anchor(double anchor, int side)
{
    return side >= 1 && side <= CV_LONGEST_SIDE && anchor >= -1 && anchor < side;
}

/* A table of one channel, which holds the anchor that is operand `j`. */
CV_FUNCTION int cv_is_grid(const struct freia_call *c, int k, int j)
{
    const struct freia_view *grid = &c->operand[k].image;
    const double *anchor = c->operand[j].number;
    return c->operand[k].kind == FREIA_TABLE && grid->channels == 1 && cv_is_anchor(anchor[0], grid->cols)
        && cv_is_anchor(anchor[1], grid->rows);
}

CV_FUNCTION int cv_has_entries(const struct freia_call *c, int k, int cols, int rows, const double *entries)
{
    const struct freia_view *grid = &c->operand[k].image;
    int at;
    if (c->operand[k].kind != FREIA_TABLE || grid->channels != 1 || grid->cols != cols || grid->rows != rows)
        return 0;
    for (at = 0; at < cols * rows; at++)
        if (cv_value(grid, at) != entries[at])
            return 0;
    return 1;
}

CV_FUNCTION int cv_is_all_ones(const struct freia_call *c, int k, int cols, int rows)
{
    const struct freia_view *grid = &c->operand[k].image;
    int at = c->operand[k].kind == FREIA_TABLE && grid->channels == 1 && grid->cols == cols && grid->rows == rows ? 0 : -1;
    while (at >= 0 && at < cols * rows && cv_value(grid, at) == 1)
        at++;
    return at == cols * rows;
}

/* OpenCV gives an element of zeros a tap, and takes other types than bytes only for a rectangle. */
CV_FUNCTION int cv_is_element(const struct freia_call *c, int k, int j)
{
    const struct freia_view *grid = &c->operand[k].image;
    int taps = 0, at;
    if (c->operand[k].kind == FREIA_ABSENT)
        return c->operand[j].number[0] == -1 && c->operand[j].number[1] == -1;
    if (!cv_is_grid(c, k, j))
        return 0;
    for (at = 0; at < grid->rows * grid->cols; at++)
        taps += cv_value(grid, at) != 0;
    return taps == grid->rows * grid->cols || (taps && grid->depth == CV_8U);
}

CV_FUNCTION int cv_is_rectangle(const struct freia_call *c, int k)
{
    const struct freia_view *grid = &c->operand[k].image;
    int at;
    for (at = 0; c->operand[k].kind == FREIA_TABLE && at < grid->rows * grid->cols; at++)
        if (cv_value(grid, at) == 0)
            return 0;
    return 1;
}

CV_FUNCTION freia_rt_image cv_ones(uint8_t *entries, int count)
{
    return cv_table(memset(entries, 1, (size_t)count), count, 1);
}

CV_FUNCTION freia_rt_image cv_element(uint8_t *entries, const struct freia_call *c, int k)
{
    const struct freia_view *grid = &c->operand[k].image;
    const int count = cv_grid_side(c, k, 0) * cv_grid_side(c, k, 1);
    if (c->operand[k].kind == FREIA_ABSENT || grid->depth != CV_8U)
        return cv_ones(entries, count);
    return cv_table(grid->data, count, 1);
}

/* Whether a filter's sums of bytes are exact in floats, with weights that are multiples of 1/256.
 * OpenCV may take a kernel of 50 taps or more through a Fourier transform. */
CV_FUNCTION int cv_has_exact_weights(const struct freia_call *c, int k)
{
    const struct freia_view *grid = &c->operand[k].image;
    double total = 0;
    int at;
    for (at = 0; at < grid->rows * grid->cols; at++) {
        const double scaled = cv_value(grid, at) * 256;
        if (scaled != floor(scaled))
            return 0;
        total += fabs(scaled);
    }
    return at < 50 && total <= 1 << 15;
}

CV_FUNCTION freia_rt_image cv_weights(int32_t *entries, const struct freia_call *c, int k)
{
    const struct freia_view *grid = &c->operand[k].image;
    int at;
    for (at = 0; at < grid->rows * grid->cols; at++)
        entries[at] = (int32_t)(cv_value(grid, at) * 256);
    return cv_table(entries, at, 4);
}

CV_FUNCTION int cv_is_lookup_table(const struct freia_call *c, int k, int channels)
{
    const struct freia_view *table = &c->operand[k].image;
    return c->operand[k].kind == FREIA_TABLE && !c->operand[k].is_window && table->depth == CV_8U
        && table->rows * table->cols == 256 && (table->channels == 1 || table->channels == channels);
}

CV_FUNCTION freia_rt_image cv_lookup_table(uint8_t *entries, const struct freia_call *c, int k, int channel)
{
    const struct freia_view *table = &c->operand[k].image;
    int at;
    for (at = 0; at < 256; at++)
        entries[at] = table->data[at * table->channels + channel % table->channels];
    return cv_table(entries, 256, 1);
}

/* Above 256 taps, OpenCV's vector loop divides a box's sum in floats and its remainder in doubles.
 * They can differ only at a tie. */
CV_FUNCTION int cv_box_rounds_alike(int area)
{
    static int last_alike;
    const double unit = 1.0 / area;
    int sum;
    if (__atomic_load_n(&last_alike, __ATOMIC_RELAXED) == area)
        return 1;
    for (sum = area / 2; area % 2 == 0 && sum < 255 * area; sum += area)
        if (rintf((float)sum * (float)unit) != rint(sum * unit))
            return 0;
    __atomic_store_n(&last_alike, area, __ATOMIC_RELAXED);
    return 1;
}

/* The operands of `GaussianBlur` are the images, the size, the two sigmas and the border. */
static double cv_sigma(const struct freia_call *c, int is_down)
{
    const double down = c->operand[4].number[0];
    return is_down && down > 0 ? down : c->operand[3].number[0];
}

CV_FUNCTION int cv_gaussian_side(const struct freia_call *c, int is_down)
{
    const double side = c->operand[2].number[is_down], sigma = cv_sigma(c, is_down);
    if (side > 0)
        return (int)side;
    return sigma > 0 && sigma < CV_LONGEST_SIDE ? (int)rint(sigma * 3 * 2 + 1) | 1 : 0;
}

/* Fills in taps that sum to 256. Fails on a size that is not allowed, and where a tap is so near a
 * tie that it depends on whose `exp` is used. */
CV_FUNCTION int cv_find_gaussian_taps(int32_t *taps, const struct freia_call *c, int is_down)
{
    static const uint8_t fixed[5][4] = {{0}, {64}, {16, 64}, {8, 28, 56}, {4, 13, 30, 51}};
    const int side = cv_gaussian_side(c, is_down), half = side / 2;
    double sigma = cv_sigma(c, is_down), weight[CV_LONGEST_SIDE / 2], total = 1, carry = 0;
    const int is_fixed = sigma <= 0 && side <= 9;
    int at;
    if (side % 2 == 0 || side > CV_LONGEST_SIDE || !(sigma <= 0 || cv_is_within(sigma, 1e-3, 1e6)))
        return 0;
    sigma = sigma > 0 ? sigma : side * 0.15 + 0.35;
    for (at = 0; !is_fixed && at < half; at++)
        total += 2 * (weight[at] = exp((half - at) * (half - at) * (-0.5 / (sigma * sigma))));
    taps[half] = 256;
    for (at = 0; at < half; at++) {
        const double wanted = is_fixed ? fixed[half][at] : weight[at] / total * 256 + carry;
        taps[at] = taps[side - 1 - at] = (int32_t)rint(wanted);
        taps[half] -= 2 * taps[at];
        carry = wanted - taps[at];
        if (fabs(carry) > 0.5 - 1e-9)
            return 0;
    }
    return taps[half] >= 0;
}

CV_FUNCTION freia_rt_image cv_gaussian_taps(int32_t *entries, const struct freia_call *c, int is_down)
{
    cv_find_gaussian_taps(entries, c, is_down);
    return cv_table(entries, cv_gaussian_side(c, is_down), 4);
}
