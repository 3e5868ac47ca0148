/* Running a trace: in its helper, or call by call in OpenCV. */

static void cv_invoke_all(const struct freia_call *calls, int count)
{
    int k, y;
    for (; count--; calls++) {
        for (k = 0; calls->clears && k < calls->operands; k++) {
            const struct freia_view *made = &calls->operand[k].made;
            for (y = 0; calls->operand[k].kind == FREIA_OUTPUT && y < made->rows; y++)
                memset(made->data + y * made->step, 0, cv_row_bytes(made));
        }
        calls->invoke(calls);
    }
}

static void cv_replay(const struct freia_call *calls, int count, int is_guard_failure)
{
    if (is_guard_failure)
        freia_rt_count_guard_failure();
    freia_rt_count(FREIA_RT_LIBRARY_OPS, (uint64_t)count);
    cv_invoke_all(calls, count);
}

static void cv_count_library_call(int is_guard_failure)
{
    freia_rt_count(FREIA_RT_LIBRARY_OPS, 1);
    if (is_guard_failure)
        freia_rt_count_guard_failure();
}

static void cv_destroy_recorders(void *list)
{
    struct freia_recorder *recorder = list, *next;
    for (; recorder; recorder = next) {
        next = recorder->next;
        recorder->destroy(recorder);
    }
}

/* A stream that the program made with `fopencookie` has no descriptor. */
static int cv_may_print(void)
{
    return fileno(stdout) >= 0 && fileno(stderr) >= 0;
}

/* The width leaves OpenCV no remainder, which the guards have dealt with. */
enum { CV_SAMPLE_ROWS = 24, CV_SAMPLE_COLS = 64 };

static struct freia_view *cv_view_used(struct freia_operand *it)
{
    return it->kind == FREIA_OUTPUT ? &it->made : it->kind == FREIA_INPUT ? &it->image : NULL;
}

/* Makes a view small, and fills it with patches of noise that morphology does not wipe out. */
static int cv_make_sample(struct freia_view *view, int rows, uint32_t seed)
{
    uint32_t state = seed;
    int y, at;
    view->rows = rows, view->cols = CV_SAMPLE_COLS, view->step = (long)cv_row_bytes(view);
    view->data = malloc((size_t)(rows * view->step));
    for (y = 0; view->data && y < rows; y++)
        for (at = 0; at < view->cols * view->channels; at++) {
            uint32_t patch = (seed * 61 + (uint32_t)(y / 8 * 64 + at / view->channels / 8 * 4 + at % view->channels));
            const uint32_t noise = cv_random(&state) >> 12;
            patch *= patch * 2654435761u;
            cv_put(view, y, at, (cv_random(&patch) >> 16) * 7 / 8 + noise % 32 * (noise >> 10 == 0), noise >> 5);
        }
    return view->data != NULL;
}

/* Moves a copy of some calls to samples. Operands that shared an image share its sample. `owned` gets
 * the memory to free. */
static int cv_move_to_samples(struct freia_call *copy, const struct freia_call *calls, int count, void **owned)
{
    int at, earlier;
    memcpy(copy, calls, (size_t)count * sizeof *copy);
    for (at = 0; at < count * FREIA_OPERANDS; at++) {
        const struct freia_call *call = &calls[at / FREIA_OPERANDS];
        struct freia_operand *it = &copy[at / FREIA_OPERANDS].operand[at % FREIA_OPERANDS];
        struct freia_view *view = at % FREIA_OPERANDS < call->operands ? cv_view_used(it) : NULL;
        const struct freia_operand *second = &call->operand[1];
        for (earlier = 0; view && earlier < at; earlier++) {
            const struct freia_operand *other = &calls[earlier / FREIA_OPERANDS].operand[earlier % FREIA_OPERANDS];
            if (owned[earlier] && cv_is_same_view(view, cv_view_used((struct freia_operand *)other))) {
                *view = *cv_view_used(&copy[earlier / FREIA_OPERANDS].operand[earlier % FREIA_OPERANDS]);
                break;
            }
        }
        if (view && earlier == at) {
            /* Only a 4:2:0 image is taller than what is made of it. */
            const int is_420 = second->kind == FREIA_OUTPUT && second->made.rows < view->rows;
            if (!cv_make_sample(view, CV_SAMPLE_ROWS / 2 * (2 + is_420), (uint32_t)at + 1))
                return 0;
            owned[at] = view->data;
        }
        if (view)
            it->image = *view;
    }
    return 1;
}

/* Whether a helper stores what the linked OpenCV does, on small images. Each call that is known to differ
 * between builds has a probe of its own. This is for the builds, and the replacements, that are not known. */
static int cv_helper_agrees(const struct freia_trace *trace, const struct freia_call *calls)
{
    const int operands = trace->steps * FREIA_OPERANDS;
    const struct freia_call *last = &calls[trace->steps - 1];
    struct freia_call *ours = malloc(2 * (size_t)trace->steps * sizeof *ours), *theirs = ours + trace->steps;
    void **owned = calloc(2 * (size_t)operands, sizeof *owned);
    double answer[256];
    int is_measure = 1, agrees, at;
    for (at = 0; at < last->operands; at++)
        is_measure &= last->operand[at].kind != FREIA_OUTPUT;
    agrees = ours && owned && cv_move_to_samples(ours, calls, trace->steps, owned)
        && cv_move_to_samples(theirs, calls, trace->steps, owned + operands) && trace->run(ours, answer);
    if (agrees)
        cv_invoke_all(theirs, trace->steps - is_measure);
    for (at = 0; agrees && at < trace->stores; at++) {
        const int step = trace->store[at] / FREIA_OPERANDS, k = trace->store[at] % FREIA_OPERANDS;
        const struct freia_view *made = &ours[step].operand[k].made;
        agrees = memcmp(made->data, theirs[step].operand[k].made.data, (size_t)(made->rows * made->step)) == 0;
    }
    for (at = 0; owned && at < 2 * operands; at++)
        free(owned[at]);
    free(owned);
    free(ours);
    return agrees;
}

/* A function that the program defines itself is not OpenCV's, unless all of OpenCV is linked statically. */
#if defined(__ELF__)
FREIA_ADDRESS(cv_version_function, "_ZN2cv15getVersionMajorEv")

static int cv_is_beside_us(void (*function)(void))
{
    const char *file = function ? freia_file_of(function) : NULL, *ours = freia_file_of((void (*)(void))cv_replay);
    return file && ours && strcmp(file, ours) == 0;
}

#define CV_LINK_LIBRARY(test, name) \
    FREIA_LINK_UNWRAPPED(test##_direct, name) \
    FREIA_ADDRESS(test##_found, name) \
    static bool test(void) \
    { \
        return test##_direct() && (!cv_is_beside_us(test##_found) || cv_is_beside_us(cv_version_function)); \
    }
#else
#define CV_LINK_LIBRARY FREIA_LINK_UNWRAPPED
#endif
