/* The arithmetic that helpers have, for the probes to compare with. */

enum cv_formula { CV_SCALED, CV_SCALED_ABS, CV_WEIGHTED, CV_PRODUCT, CV_ACCUMULATED };

/* Where a pointwise call has its images and its factors: each of these is 4 * operand + index. */
struct cv_pointwise {
    enum cv_formula formula;
    int a, b, output, factor[3];
};

static double *cv_factor(const struct freia_call *c, const struct cv_pointwise *it, int which)
{
    return (double *)&c->operand[it->factor[which] / 4].number[it->factor[which] % 4];
}

static float cv_pointwise_model(const struct freia_call *c, int y, int at, const void *context)
{
    const struct cv_pointwise *it = context;
    const float a = cv_get(&c->operand[it->a].image, y, at), b = cv_get(&c->operand[it->b].image, y, at);
    const float alpha = (float)*cv_factor(c, it, 0), beta = (float)*cv_factor(c, it, 1);
    switch (it->formula) {
    case CV_SCALED: return fmaf(a, alpha, beta);
    case CV_SCALED_ABS: return fabsf(fmaf(a, alpha, beta));
    case CV_WEIGHTED: return fmaf(a, alpha, fmaf(b, beta, (float)*cv_factor(c, it, 2)));
    case CV_PRODUCT: return alpha * a * b;
    default: return fmaf(b, (float)(1.0 - *cv_factor(c, it, 0)), a * alpha);
    }
}

/* Tries factors that show up the order of operations, whatever the call's own. `offset` is the last
 * of a weighted sum. Rows of 3 pixels never reach OpenCV's vector loop, and rows of 192 leave it
 * if any multiple of 64 does. */
CV_FUNCTION int cv_has_formula(const struct freia_call *c, struct cv_pointwise it, double offset, int in_remainder)
{
    static const double factors[][2] = {{0.7, 0.3}, {0.1, 0.9}, {1.1, 0.2}, {0.3, 0.1}};
    const int rows = (in_remainder ? 1024 : 24) / c->operand[it.a].image.channels;
    struct cv_trial trial;
    size_t at;
    for (at = 0; at < sizeof factors / sizeof *factors; at++) {
        if (!cv_prepare(&trial, c, rows, in_remainder ? 3 : 192, 1))
            return 0;
        *cv_factor(&trial.call, &it, 2) = offset;
        *cv_factor(&trial.call, &it, 1) = factors[at][1];
        *cv_factor(&trial.call, &it, 0) = factors[at][0];
        if (!cv_agrees(&trial, it.output, cv_pointwise_model, &it))
            return 0;
    }
    return 1;
}

static float cv_zero_model(const struct freia_call *c, int y, int at, const void *context)
{
    (void)c, (void)y, (void)at, (void)context;
    return 0;
}

/* Whether a call makes zeros of an image of NaNs, in its vector loop and in the remainder. */
CV_FUNCTION int cv_clears_nan(const struct freia_call *c, int source, int result)
{
    struct cv_trial trial;
    const struct freia_view *floats = &trial.call.operand[source].image;
    if (!cv_prepare(&trial, c, 2, 131, 1))
        return 0;
    memset(floats->data, 0xff, (size_t)(floats->rows * floats->step));
    return cv_agrees(&trial, result, cv_zero_model, NULL);
}

/* `context` has the place of blue, and the range of hues. */
static float cv_hsv_model(const struct freia_call *c, int y, int at, const void *context)
{
    const struct freia_view *source = &c->operand[0].image;
    const int blue = ((const int *)context)[0], range = ((const int *)context)[1];
    const uint8_t *pixel = cv_place(source, y, at / 3 * source->channels);
    const int b = pixel[blue], g = pixel[1], r = pixel[blue ^ 2];
    const int high = b > g ? b : g, low = b + g - high;
    const int value = r > high ? r : high, spread = value - (r < low ? r : low);
    const int turn = value == r ? g - b : value == g ? b - r + 2 * spread : r - g + 4 * spread;
    int hue;
    if (at % 3 == 2 || !spread)
        return (float)(at % 3 == 2 ? value : 0);
    if (at % 3 == 1)
        return (float)((spread * (int)rint(255 * 4096.0 / value) + 2048) >> 12);
    hue = (turn * (int)rint(range * 4096.0 / (6 * spread)) + 2048) >> 12;
    return (float)(hue < 0 ? hue + range : hue);
}

/* Builds for Arm differ on one colour in 2,500. The odd width gives each row a remainder. */
CV_FUNCTION int cv_has_hsv(const struct freia_call *c, int blue, int range)
{
    const int context[] = {blue, range};
    struct cv_trial trial;
    return cv_prepare(&trial, c, 192, 263, 1) && cv_agrees(&trial, 1, cv_hsv_model, context);
}

/* The pixel that stands for `at` in a row or column, or -1 for a zero. */
static int cv_locate(int at, int length, int border)
{
    const int skips = border != CV_BORDER_REFLECT;
    if (at >= 0 && at < length)
        return at;
    if (border == CV_BORDER_CONSTANT)
        return -1;
    if (border == CV_BORDER_REPLICATE)
        return at < 0 ? 0 : length - 1;
    return at < 0 ? skips - 1 - at : 2 * length - 1 - skips - at;
}

struct cv_gaussian {
    int side[2];
    int32_t taps[2][CV_LONGEST_SIDE];
    /* The sums down each column, around the row that is being compared. */
    int32_t column[(CV_LONGEST_SIDE + 40) * 4];
};

static float cv_gaussian_model(const struct freia_call *c, int y, int at, const void *context)
{
    struct cv_gaussian *it = (struct cv_gaussian *)context;
    const struct freia_view *source = &c->operand[0].image;
    const int border = (int)c->operand[5].number[0] & ~CV_BORDER_ISOLATED, channels = source->channels;
    int32_t sum = 32768;
    int tap, place, x;
    if (at == 0)
        memset(it->column, 0, sizeof it->column);
    for (tap = 0; at == 0 && tap < it->side[1]; tap++)
        if ((place = cv_locate(y + tap - it->side[1] / 2, source->rows, border)) >= 0)
            for (x = 0; x < source->cols * channels; x++)
                it->column[x] += it->taps[1][tap] * source->data[place * source->step + x];
    for (tap = 0; tap < it->side[0]; tap++)
        if ((place = cv_locate(at / channels + tap - it->side[0] / 2, source->cols, border)) >= 0)
            sum += it->taps[0][tap] * it->column[place * channels + at % channels];
    return (float)(sum >> 16);
}

/* KleidiCV rounds twice at some sizes and borders, once an image is as large as the kernel. */
CV_FUNCTION int cv_has_gaussian(const struct freia_call *c)
{
    struct cv_gaussian it;
    struct cv_trial trial;
    it.side[0] = cv_gaussian_side(c, 0), it.side[1] = cv_gaussian_side(c, 1);
    if (!cv_find_gaussian_taps(it.taps[0], c, 0) || !cv_find_gaussian_taps(it.taps[1], c, 1))
        return 0;
    return CV_PROBED(c,
        it.side[0] | it.side[1] << 7 | (int)c->operand[5].number[0] << 14 | c->operand[0].image.channels << 19
            | (cv_sigma(c, 0) > 0) << 22 | (cv_sigma(c, 1) > 0) << 23,
        cv_prepare(&trial, c, it.side[1] + 8, it.side[0] + 40, 0) && cv_agrees(&trial, 1, cv_gaussian_model, &it));
}

struct cv_float_gaussian {
    int side;
    const float *weights;
};

static float cv_float_row(const struct freia_view *source, const struct cv_float_gaussian *it, int y, int x)
{
    float sum = 0;
    int tap;
    y = cv_locate(y, source->rows, CV_BORDER_REPLICATE);
    for (tap = 0; tap < it->side; tap++)
        sum = fmaf(cv_get(source, y, cv_locate(x + tap - it->side / 2, source->cols, CV_BORDER_REPLICATE)),
            it->weights[tap], sum);
    return sum;
}

/* Along the row from the left, then down the column from the centre outwards. */
static float cv_float_gaussian_model(const struct freia_call *c, int y, int x, const void *context)
{
    const struct cv_float_gaussian *it = context;
    const struct freia_view *source = &c->operand[0].image;
    float sum = cv_float_row(source, it, y, x) * it->weights[it->side / 2];
    int away;
    for (away = 1; away <= it->side / 2; away++)
        sum = fmaf(cv_float_row(source, it, y - away, x) + cv_float_row(source, it, y + away, x),
            it->weights[it->side / 2 + away], sum);
    return sum;
}

/* The mean of an adaptive threshold, on rows of this width. */
CV_FUNCTION int cv_has_float_gaussian(const struct freia_call *c, int cols, int side, const float *weights)
{
    const struct cv_float_gaussian it = {side, weights};
    struct freia_call floats = *c;
    struct cv_trial trial;
    floats.operand[0].image.depth = floats.operand[1].made.depth = CV_32F;
    return cv_prepare(&trial, &floats, 4, cols, 0) && cv_agrees(&trial, 1, cv_float_gaussian_model, &it);
}
