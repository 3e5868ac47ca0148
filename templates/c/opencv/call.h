/* What the recorder, which is C++, shares with the traces, which are C. Both get this very text, and
 * the C++ is already preprocessed, so it has no directives. */

/* Pixels of no owner. `depth` is OpenCV's code. */
struct freia_view {
    unsigned char *data;
    long step;
    int rows, cols, depth, channels;
};

enum { FREIA_ABSENT, FREIA_NUMBERS, FREIA_INPUT, FREIA_OUTPUT, FREIA_TABLE, FREIA_OTHER };

/* One argument of a call. A size, a point or a `Scalar` is several numbers. */
struct freia_operand {
    int kind, count;
    double number[4];
    /* What an input, a table or an output holds when the call starts. */
    struct freia_view image;
    /* The operand of a waiting call that makes those pixels, counted over all calls. Otherwise -1. */
    int writer;
    /* It is part of a larger image, whose pixels a filter would read. */
    int is_window;
    /* For an output: an input is the very same `Mat`. */
    int is_input_too;
    /* For an output: what it holds afterwards. A guard sets all but the address and the step. */
    struct freia_view made;
};

enum { FREIA_OPERANDS = 10 };

struct freia_call {
    int site, operands;
    /* Whether OpenCV may use IPP, which has arithmetic of its own. */
    int uses_ipp;
    /* A guard sets this if a mask selects pixels of a new output, which OpenCV zeroes first. */
    int clears;
    /* Makes the call in OpenCV. Its outputs must exist. */
    void (*invoke)(const struct freia_call *);
    struct freia_operand operand[FREIA_OPERANDS];
};

/* A guard's call follows the earlier calls of its trace in one array. */
struct freia_step {
    int site;
    int (*accepts)(struct freia_call *);
};

enum { FREIA_NOT_RUN, FREIA_RAN, FREIA_ASK_LIBRARY };

/* A sequence of calls that has a helper. If the last is a measure, `run` puts its value in `answer`,
 * or else returns FREIA_ASK_LIBRARY. */
struct freia_trace {
    int steps;
    const struct freia_step *step;
    /* The outputs that it writes, numbered like `writer`. */
    int stores;
    const int *store;
    /* With AVX2 or better, it is known to be faster than OpenCV on a large image. */
    int is_faster;
    int (*run)(const struct freia_call *, double *answer);
};

/* What one file's recorder keeps for a thread starts with this. */
struct freia_recorder {
    struct freia_recorder *next;
    void (*destroy)(struct freia_recorder *);
};

/* All the traces of one file. */
struct freia_traces {
    int count;
    const struct freia_trace *trace;
    /* Returns the head of the thread's list of recorders, or null if no trace may start now. They stay
     * alive until `end`. */
    void **(*start)(void);
    void (*end)(void);
    /* Whether `printf` runs none of the program's own code. */
    int (*may_print)(void);
    /* Runs a trace, and counts that. */
    int (*run)(int trace, const struct freia_call *, double *answer);
    int (*is_surely_faster)(int trace);
    void (*replay)(const struct freia_call *, int count, int is_guard_failure);
    void (*count_library_call)(int is_guard_failure);
};

/* As in freia_helper.h. */
int64_t freia_rt_nanoseconds(void);

/* Defined beside the recorder, so that helpers use OpenCV's threads. */
int freia_opencv_threads(void);
void freia_opencv_parallel(int count, void (*task)(void *context, int index), void *context);
