/* Probes: where builds of OpenCV differ, the linked one is tried on first use. A probe repeats the
 * user's own call on images that are made here. */

enum { CV_VERDICTS = 16 };

/* The verdict of a probe, which runs only for a call with a new `key`. */
#define CV_PROBED(c, key, ...) \
    __extension__({ \
        static uint32_t verdicts[CV_VERDICTS]; \
        const uint32_t tag = (uint32_t)(key) << 3 | (uint32_t)(c)->uses_ipp << 2 | 2; \
        uint32_t *const place = &verdicts[tag * 0x9e3779b1u >> 28]; \
        uint32_t verdict = __atomic_load_n(place, __ATOMIC_RELAXED); \
        if ((verdict & ~1u) != tag) \
            __atomic_store_n(place, verdict = tag | ((__VA_ARGS__) != 0), __ATOMIC_RELAXED); \
        (int)(verdict & 1); \
    })

static uint32_t cv_random(uint32_t *state)
{
    return (*state = *state * 1664525u + 1013904223u) >> 8;
}

static void *cv_place(const struct freia_view *view, int y, int at)
{
    return view->data + y * view->step + at * cv_depth_bytes(view->depth);
}

static float cv_get(const struct freia_view *view, int y, int at)
{
    struct freia_view row = *view;
    row.data += y * view->step;
    return (float)cv_value(&row, at);
}

/* Stores a number from 0 to 255 in bytes, and spreads it over both signs in other depths. */
static void cv_put(const struct freia_view *view, int y, int at, uint32_t byte, uint32_t noise)
{
    const int wide = (int)(byte * 4 + noise % 4) - 300;
    void *place = cv_place(view, y, at);
    if (view->depth == CV_8U)
        *(uint8_t *)place = (uint8_t)byte;
    else if (view->depth == CV_32F)
        *(float *)place = (float)wide * 0.37f;
    else if (view->depth == CV_64F)
        *(double *)place = wide;
    else
        *(int16_t *)place = (int16_t)wide;
}

/* As OpenCV stores a float. */
static float cv_rounded(float value, int depth)
{
    const float low = depth == CV_16S ? -32768 : 0, high = depth == CV_8U ? 255 : 65535 + low;
    return depth == CV_32F ? value : fminf(fmaxf(rintf(value), low), high);
}

/* A call on images of noise. An output starts as `image`, and OpenCV writes into `made`. */
struct cv_trial {
    struct freia_call call;
    unsigned char *memory;
};

/* With `has_gaps`, OpenCV takes each row apart, and so has a remainder in each. */
CV_FUNCTION int cv_prepare(struct cv_trial *trial, const struct freia_call *c, int rows, int cols, int has_gaps)
{
    const size_t bytes = (size_t)rows * (size_t)(cols + 1) * 16;
    unsigned char *free_memory = trial->memory = malloc(4 * bytes);
    uint32_t state = 1;
    int k, y, at;
    trial->call = *c;
    for (k = 0; trial->memory && k < c->operands; k++) {
        struct freia_operand *it = &trial->call.operand[k];
        if (it->kind != FREIA_INPUT && it->kind != FREIA_OUTPUT)
            continue;
        it->image = it->kind == FREIA_OUTPUT ? it->made : it->image;
        it->image.rows = rows, it->image.cols = cols + has_gaps;
        it->image.step = (long)cv_row_bytes(&it->image);
        it->image.cols = cols, it->image.data = free_memory;
        for (y = 0; y < rows; y++)
            for (at = 0; at < cols * it->image.channels; at++) {
                const uint32_t noise = cv_random(&state);
                cv_put(&it->image, y, at, noise >> 16, noise >> 8);
            }
        it->made = it->image;
        free_memory += bytes;
        if (it->kind == FREIA_OUTPUT) {
            it->made.data = memcpy(free_memory, it->image.data, (size_t)(rows * it->image.step));
            free_memory += bytes;
        }
    }
    return trial->memory != NULL;
}

/* What a call should give for value `at` of row `y`. */
typedef float cv_model(const struct freia_call *c, int y, int at, const void *context);

/* Runs a trial, whose output is operand `k`, and frees it. */
CV_FUNCTION int cv_agrees(struct cv_trial *trial, int k, cv_model *model, const void *context)
{
    const struct freia_view *made = &trial->call.operand[k].made;
    int agrees = 1, y, at;
    trial->call.invoke(&trial->call);
    for (y = 0; agrees && y < made->rows; y++)
        for (at = 0; at < made->cols * made->channels; at++)
            agrees &= cv_get(made, y, at) == cv_rounded(model(&trial->call, y, at, context), made->depth);
    free(trial->memory);
    return agrees;
}

/* Has OpenCV make a pointwise call on every byte: in one row, or each in a row of its own, where it
 * never reaches a vector loop. A pixel of `mapped` takes 8 bytes in the second case. */
CV_FUNCTION void cv_map_bytes(uint8_t *mapped, const struct freia_call *c, int from, int to, int is_column)
{
    struct freia_call call = *c;
    const int channels = c->operand[from].image.channels, pitch = is_column ? 8 : channels;
    uint8_t ramp[256 * 8];
    int at;
    for (at = 0; at < 256; at++)
        memset(ramp + at * pitch, at, (size_t)pitch);
    call.operand[from].image = is_column ? (struct freia_view){ramp, pitch, 256, 1, CV_8U, channels}
                                         : (struct freia_view){ramp, 256 * pitch, 1, 256, CV_8U, channels};
    call.operand[to].made = call.operand[from].image;
    call.operand[to].made.data = mapped;
    call.invoke(&call);
}

/* Whether such a call works alike everywhere in a row. On Arm, vectors may round a tie up. */
CV_FUNCTION int cv_is_table(const struct freia_call *c, int from, int to)
{
    const int channels = c->operand[from].image.channels;
    uint8_t row[256 * 4], column[256 * 8];
    int at = 0;
    cv_map_bytes(row, c, from, to, 0);
    cv_map_bytes(column, c, from, to, 1);
    while (at < 256 && memcmp(row + at * channels, column + at * 8, (size_t)channels) == 0)
        at++;
    return at == 256;
}

CV_FUNCTION freia_rt_image cv_ask_for_table(uint8_t *entries, const struct freia_call *c, int from, int to, int channel)
{
    uint8_t mapped[256 * 4];
    int at;
    cv_map_bytes(mapped, c, from, to, 0);
    for (at = 0; at < 256; at++)
        entries[at] = mapped[at * c->operand[from].image.channels + channel];
    return cv_table(entries, 256, 1);
}
