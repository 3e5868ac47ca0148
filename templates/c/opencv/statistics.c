/* From a routine's results to the value of a measure. Each function returns what a trace's `run` does.
 * Products pass through a volatile, so that no compiler fuses them with a sum. */

static double cv_product(double a, double b)
{
    volatile double product = a * b;
    return product;
}

CV_FUNCTION int cv_sums(double *answer, const int64_t *result, int channels)
{
    while (channels--)
        answer[channels] = (double)result[channels];
    return FREIA_RAN;
}

static double cv_reciprocal(int64_t count)
{
    return count ? 1.0 / (double)count : 0;
}

CV_FUNCTION int cv_means(double *answer, const int64_t *result, int channels, int64_t count)
{
    while (channels--)
        answer[channels] = (double)result[channels] * cv_reciprocal(count);
    return FREIA_RAN;
}

static double cv_deviation(int64_t sum, int64_t squares, int64_t count, int is_fused)
{
    const double unit = cv_reciprocal(count), mean = (double)sum * unit, square = cv_product(mean, mean);
    const double variance = is_fused ? fma((double)squares, unit, -square) : cv_product((double)squares, unit) - square;
    return sqrt(variance > 0 ? variance : 0);
}

/* Whether OpenCV's deviations are those of one formula. The call of `meanStdDev` puts one where its
 * second operand says. */
CV_FUNCTION int cv_has_deviation(const struct freia_call *c, int is_fused)
{
    struct freia_call call = *c;
    uint8_t pixels[40];
    uint32_t state = 1;
    int64_t sum = 0, squares = 0;
    double deviation;
    int count;
    call.operand[1].made.data = (unsigned char *)&deviation;
    for (count = 1; count <= (int)sizeof pixels; count++) {
        const int pixel = pixels[count - 1] = (uint8_t)(200 + cv_random(&state) % 9);
        sum += pixel, squares += pixel * pixel;
        call.operand[0].image = (struct freia_view){pixels, count, 1, count, CV_8U, 1};
        call.invoke(&call);
        if (deviation != cv_deviation(sum, squares, count, is_fused))
            return 0;
    }
    return 1;
}

static int cv_fuses_deviation(const struct freia_call *c)
{
    return CV_PROBED(c, 0, cv_has_deviation(c, 1));
}

CV_FUNCTION int cv_has_a_deviation(const struct freia_call *c)
{
    return cv_fuses_deviation(c) || CV_PROBED(c, 0, cv_has_deviation(c, 0));
}

/* The results are the sums, and then the sums of squares. The answer has four means, then the deviations. */
CV_FUNCTION int cv_deviations(double *answer, const int64_t *result, int channels, int64_t count,
    const struct freia_call *c)
{
    int at;
    for (at = 0; at < channels; at++)
        answer[4 + at] = cv_deviation(result[at], result[channels + at], count, cv_fuses_deviation(c));
    return cv_means(answer, result, channels, count);
}

/* The least and the greatest pixel. OpenCV skips a NaN, and takes the first of two zeros. */
CV_FUNCTION int cv_extremes(double *answer, const int64_t *result, int are_floats)
{
    int at;
    for (at = 0; at < 2; at++) {
        const union { uint32_t bits; float value; } pixel = {(uint32_t)result[at]};
        answer[at] = are_floats ? (double)pixel.value : (double)result[at];
    }
    if (are_floats && (!isfinite(answer[0] - answer[1]) || cv_has_bits_of(answer[0], -0.0) || answer[1] == 0))
        return answer[0] == 0 && answer[1] == 0 && !signbit(answer[0]) ? FREIA_RAN : FREIA_ASK_LIBRARY;
    return FREIA_RAN;
}

/* The same, and then x and y of each. Pixels outside a mask count as beyond the other extreme. */
CV_FUNCTION int cv_extremes_and_places(double *answer, const int64_t *result, int are_floats, int has_places)
{
    const int outcome = cv_extremes(answer, result, are_floats), is_empty = answer[0] > answer[1];
    int at;
    for (at = 0; at < 2; at++) {
        answer[at] = is_empty ? 0 : answer[at];
        answer[2 + 2 * at] = is_empty || !has_places ? -1 : (double)(uint32_t)result[2 + at];
        answer[3 + 2 * at] = is_empty || !has_places ? -1 : (double)(result[2 + at] >> 32);
    }
    return outcome;
}

/* The scale and the shift that take the extremes to the bounds, which are operands 1 and 2. */
CV_FUNCTION int cv_normalisation(double *answer, const int64_t *result, int are_floats, int makes_floats,
    const struct freia_call *c)
{
    const double a = c->operand[1].number[0], b = c->operand[2].number[0], low = a > b ? b : a;
    const int outcome = cv_extremes(answer, result, are_floats);
    const double least = answer[0], spread = answer[1] - least;
    const double scale = ((a < b ? b : a) - low) * (spread > 0x1p-52 ? 1 / spread : 0);
    if (makes_floats) {
        answer[0] = (float)scale;
        answer[1] = (float)low - (float)cv_product(least, answer[0]);
        return outcome;
    }
    answer[0] = scale;
    answer[1] = low - cv_product(least, scale);
    /* Builds that fuse the product must end up with the same float. */
    return (float)answer[1] == (float)fma(-least, scale, low) ? outcome : FREIA_ASK_LIBRARY;
}

/* The level with the greatest variance between the two classes. Builds break ties in different ways. */
CV_FUNCTION int cv_otsu(double *answer, const int64_t *counts)
{
    double all = 0, moment = 0, below = 0, moment_below = 0, best = 0, second = 0;
    int level;
    for (level = 0; level < 256; level++)
        all += (double)counts[level], moment += (double)(level * counts[level]);
    answer[0] = 0;
    for (level = 0; level < 255; level++) {
        double gap, score;
        below += (double)counts[level], moment_below += (double)(level * counts[level]);
        if (below == 0 || below == all)
            continue;
        /* OpenCV passes over a class of less than FLT_EPSILON of the pixels, and its sums then go astray. */
        if (below < all * 0x1.1p-23 || all - below < all * 0x1.1p-23)
            return FREIA_ASK_LIBRARY;
        gap = moment_below / below - (moment - moment_below) / (all - below);
        score = below * (all - below) * gap * gap;
        if (score > best)
            second = best, best = score, answer[0] = level;
        else if (score > second)
            second = score;
    }
    return second > best * (1 - 1e-9) ? FREIA_ASK_LIBRARY : FREIA_RAN;
}

/* The level that lies furthest below the line from the histogram's peak to its longer end. */
CV_FUNCTION int cv_triangle(double *answer, const int64_t *counts)
{
    int first = 0, last = 255, peak = 0, is_mirrored, level, at;
    int64_t best = 0;
    while (!counts[first])
        first++;
    while (!counts[last])
        last--;
    first -= first > 0, last += last < 255;
    for (at = 1; at < 256; at++)
        peak = counts[at] > counts[peak] ? at : peak;
    is_mirrored = peak - first < last - peak;
    level = first = is_mirrored ? 255 - last : first;
    for (at = first + 1; at <= (is_mirrored ? 255 - peak : peak); at++) {
        const int width = (is_mirrored ? 255 - peak : peak) - first;
        const int64_t score = counts[peak] * at - width * counts[is_mirrored ? 255 - at : at];
        if (score > best)
            best = score, level = at;
    }
    answer[0] = is_mirrored ? 256 - level : level - 1;
    return FREIA_RAN;
}

/* The table that equalises a histogram. A flat image stays as it is. */
CV_FUNCTION int cv_equalisation(double *answer, const int64_t *counts)
{
    int64_t lighter = 0, sum = 0;
    int darkest = 0, level;
    volatile float raised;
    float scale;
    while (!counts[darkest])
        darkest++;
    for (level = darkest + 1; level < 256; level++)
        lighter += counts[level];
    scale = lighter ? 255.f / (float)lighter : 0;
    for (level = 0; level < 256; level++) {
        sum += level > darkest ? counts[level] : 0;
        /* The sum rounds it, as `rintf` would at the cost of a call. */
        raised = (float)cv_product((float)sum, scale) + 0x1p23f;
        answer[level] = lighter ? raised - 0x1p23f : level;
    }
    return FREIA_RAN;
}
