/* What guards ask of a call's operands, and how routines get them. `c` is the call, and `k` the
 * number of an operand. */

#define CV_FUNCTION static FREIA_SPARE __attribute__((__noinline__))

enum { CV_8U, CV_8S, CV_16U, CV_16S, CV_32S, CV_32F, CV_64F };
enum { CV_BORDER_CONSTANT, CV_BORDER_REPLICATE, CV_BORDER_REFLECT, CV_BORDER_ISOLATED = 16 };

/* The longest side of a grid. */
enum { CV_LONGEST_SIDE = 127 };

static int cv_depth_bytes(int depth)
{
    return depth == CV_64F ? 8 : 1 << depth / 2;
}

static size_t cv_row_bytes(const struct freia_view *view)
{
    return (size_t)view->cols * (size_t)(view->channels * cv_depth_bytes(view->depth));
}

CV_FUNCTION int cv_is_same_view(const struct freia_view *a, const struct freia_view *b)
{
    return a->data == b->data && a->step == b->step && a->rows == b->rows && a->cols == b->cols
        && a->depth == b->depth && a->channels == b->channels;
}

static int cv_is_image(const struct freia_operand *it)
{
    return (it->kind == FREIA_INPUT || it->kind == FREIA_OUTPUT) && it->image.data;
}

/* An image of this type that no waiting call writes. */
CV_FUNCTION int cv_is_input(const struct freia_call *c, int k, int depth, int channels)
{
    const struct freia_operand *it = &c->operand[k];
    return cv_is_image(it) && it->writer < 0 && it->image.depth == depth && it->image.channels == channels;
}

/* The same pixels that operand `j` of the call `first` read. */
CV_FUNCTION int cv_is_input_of(const struct freia_call *c, int k, const struct freia_call *first, int j)
{
    const struct freia_operand *it = &c->operand[k];
    return cv_is_image(it) && it->writer < 0 && cv_is_same_view(&it->image, &first->operand[j].image);
}

CV_FUNCTION int cv_is_result(const struct freia_call *c, int k, int writer)
{
    return cv_is_image(&c->operand[k]) && c->operand[k].writer == writer;
}

CV_FUNCTION int cv_have_one_size(const struct freia_call *c, int k, int j)
{
    const struct freia_view *a = &c->operand[k].image, *b = &c->operand[j].image;
    return a->rows == b->rows && a->cols == b->cols;
}

CV_FUNCTION int cv_has_numbers(const struct freia_call *c, int k, int count)
{
    return c->operand[k].kind == FREIA_NUMBERS && c->operand[k].count == count;
}

/* Tells the two zeros apart. */
CV_FUNCTION int cv_has_bits_of(double number, double wanted)
{
    return memcmp(&number, &wanted, sizeof number) == 0;
}

CV_FUNCTION int cv_is_within(double number, double low, double high)
{
    return low <= number && number <= high;
}

/* OpenCV's versions break a tie in different ways. */
CV_FUNCTION int cv_is_far_from_a_tie(double number)
{
    return fabs(number - floor(number) - 0.5) > 0.01;
}

/* Says what an output must become. */
CV_FUNCTION int cv_makes(struct freia_call *c, int k, int depth, int channels, int rows, int cols)
{
    c->operand[k].made = (struct freia_view){0, 0, rows, cols, depth, channels};
    return c->operand[k].kind == FREIA_OUTPUT && rows > 0 && cols > 0;
}

/* Whether an output gets a new buffer. */
CV_FUNCTION int cv_is_replaced(const struct freia_call *c, int k)
{
    const struct freia_view *old = &c->operand[k].image, *made = &c->operand[k].made;
    return !old->data || old->rows != made->rows || old->cols != made->cols || old->depth != made->depth
        || old->channels != made->channels;
}

/* Some calls replace their output before they look at their input, and then read garbage. */
CV_FUNCTION int cv_replaces_input(const struct freia_call *c, int k)
{
    return c->operand[k].is_input_too && cv_is_replaced(c, k);
}

CV_FUNCTION int cv_clears(struct freia_call *c, int k)
{
    return c->clears = cv_is_replaced(c, k);
}

/* Whether OpenCV's vector loop takes every value, so that its scalar remainder plays no part. */
CV_FUNCTION int cv_has_no_remainder(const struct freia_call *c, int k)
{
    const struct freia_view *made = &c->operand[k].made;
    int rows = made->rows, j;
    for (j = 0; j < c->operands; j++) {
        const struct freia_view *view = &c->operand[j].image;
        if (cv_is_image(&c->operand[j]) && (size_t)view->step != cv_row_bytes(view))
            rows = 1;
    }
    return (int64_t)rows * made->cols * made->channels % 64 == 0;
}

/* OpenCV's threads may disagree with each other about denormal numbers, once some flush them. */
CV_FUNCTION int cv_keeps_denormals(void)
{
    volatile float least = 0x1p-126f, half = least * 0.5f;
    return half != 0;
}

/* An OpenCV that is built with NEON for 32-bit ARM flushes denormals, estimates quotients and roots, and rounds
 * halves away from zero. The first of those gives it away. */
#if defined(__arm__) && defined(__ELF__)
extern void cv_add_floats(const void *, size_t, const void *, size_t, void *, size_t, int width, int height, void *)
    __asm__("_ZN2cv3hal6add32fEPKfjS2_jPfjiiPv") __attribute__((__weak__));

CV_FUNCTION int cv_has_standard_floats(void)
{
    enum { UNTRIED, KEEPS, FLUSHES, WIDTH = 64 };
    static int verdict;
    if (cv_add_floats && __atomic_load_n(&verdict, __ATOMIC_RELAXED) == UNTRIED) {
        const uint32_t least[WIDTH] = {1};
        uint32_t sum[WIDTH] = {0};
        cv_add_floats(least, sizeof least, least, sizeof least, sum, sizeof sum, WIDTH, 1, NULL);
        __atomic_store_n(&verdict, sum[0] == 2 ? KEEPS : FLUSHES, __ATOMIC_RELAXED);
    }
    return __atomic_load_n(&verdict, __ATOMIC_RELAXED) == KEEPS;
}
#elif defined(__arm__)
#define cv_has_standard_floats() 0
#else
#define cv_has_standard_floats() 1
#endif

CV_FUNCTION freia_rt_image cv_image(const struct freia_view *view)
{
    return (freia_rt_image){.pixels = (char *)view->data, .stride = view->step, .width = (uint32_t)view->cols,
        .height = (uint32_t)view->rows, .pixel_bytes = (uint32_t)(view->channels * cv_depth_bytes(view->depth))};
}

/* The luma of a 4:2:0 image, which is its first two thirds, or else its chroma. */
CV_FUNCTION freia_rt_image cv_part_of_420(const struct freia_view *view, int is_chroma)
{
    struct freia_view part = *view;
    part.rows = view->rows / 3 * (is_chroma ? 1 : 2);
    part.data += is_chroma ? 2 * part.rows * view->step : 0;
    return cv_image(&part);
}

CV_FUNCTION freia_rt_image cv_table(void *entries, int count, int bytes)
{
    return (freia_rt_image){.pixels = entries, .stride = count * bytes, .width = (uint32_t)count, .height = 1,
        .pixel_bytes = (uint32_t)bytes};
}

CV_FUNCTION int64_t cv_bits(double number)
{
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* Value `at` of a view without gaps. */
CV_FUNCTION double cv_any_value(const struct freia_view *view, int at)
{
    const void *data = view->data;
    switch (view->depth) {
    case CV_8U: return ((const uint8_t *)data)[at];
    case CV_8S: return ((const int8_t *)data)[at];
    case CV_16U: return ((const uint16_t *)data)[at];
    case CV_16S: return ((const int16_t *)data)[at];
    case CV_32S: return ((const int32_t *)data)[at];
    case CV_32F: return ((const float *)data)[at];
    default: return ((const double *)data)[at];
    }
}

/* The same, without a call for the bytes that elements have. */
static inline double cv_value(const struct freia_view *view, int at)
{
    return view->depth == CV_8U ? view->data[at] : cv_any_value(view, at);
}

/* What a float beyond the range of `int`, or a NaN, rounds to, as a float's bits. x86 gives the lowest `int`
 * for both, and Arm the nearest or 0. */
#if defined(__x86_64__)
#define CV_TOO_LARGE 0xcf000000u
#define CV_NOT_A_NUMBER 0xcf000000u
#else
#define CV_TOO_LARGE 0x4f000000u
#define CV_NOT_A_NUMBER 0u
#endif

/* Whether that holds for all of a call's output. On Arm, the scalar remainder keeps the low bits of a `long`. */
CV_FUNCTION int cv_knows_overflow(const struct freia_call *c)
{
#if defined(__aarch64__)
    int k = 0;
    while (c->operand[k].kind != FREIA_OUTPUT)
        k++;
    return cv_has_no_remainder(c, k);
#elif defined(__x86_64__)
    return (void)c, 1;
#else
    return (void)c, 0;
#endif
}
