/* The tables that describe a routine to the driver, and the driver's plan of one pass. */

#include <string.h>

#if defined(__x86_64__) && (defined(__clang__) || __GNUC__ >= 8) && defined(__SSE2__)
#define FR_X86
#elif defined(__aarch64__) && defined(__ARM_NEON) && defined(__AARCH64EL__)
#define FR_NEON
#endif

/* FR_SETUP is for what runs once a frame: inlining it would only cost compile time. */
#if defined(__GNUC__)
#define FR_SETUP static __attribute__((__unused__, __noinline__))
#define FR_RARELY(test) __builtin_expect(test, 0)
#define FR_FETCH(address) __builtin_prefetch((const void *)(address), 0, 2)
#else
#define FR_SETUP static
#define FR_RARELY(test) (test)
#define FR_FETCH(address) (void)(address)
#endif

/* How many rows a stage makes before the next one runs. */
enum { FR_BLOCK = 4 };

typedef struct {
    const int32_t *k;         /* its scalars */
    const void *const *table; /* those of its pass */
    ptrdiff_t y, end; /* the rows to make */
    ptrdiff_t width, height;
    ptrdiff_t top, bottom, right; /* pixels that are sure to count in reductions */
    uintptr_t ahead[FR_BLOCK];    /* for row y % FR_BLOCK, memory to fetch on the way */
    ptrdiff_t pace;               /* how many bytes of it for 64 pixels */
} fr_call;

static inline FREIA_SPARE ptrdiff_t fr_counted(const fr_call *call, ptrdiff_t y)
{
    return y >= call->top && y < call->bottom ? call->right : 0;
}

/* Computes rows, rounded up to whole vectors. */
typedef void fr_kernel(char *const *row, const fr_call *call);

typedef struct {
    fr_kernel *const *kernel;
    ptrdiff_t lanes;
} fr_isa;

static fr_isa fr_choose_isa(void);

/* A pad is what stands outside the image: a 32-bit value, or one of these borders. */
#define FR_REPLICATE ((int64_t)1 << 32)
#define FR_REFLECT (FR_REPLICATE + 1)
#define FR_REFLECT_101 (FR_REPLICATE + 2)

typedef enum {
    FR_RING,    /* a line buffer */
    FR_HISTORY, /* a row for each of the last `a` blocks, or `b`; only its writer reads it */
    FR_INPUT,   /* view `a`, whose row y >> b is row y */
    FR_OUTPUT,  /* view `a` */
    FR_FRAME,   /* only for views */
    FR_VALID,   /* `a` at the pixels that a tile answers for, `b` elsewhere */
    FR_WEIGHTS, /* what a mean divides by; its grid starts at k[a] */
    /* The rest are one vector of running totals, for total `a` of the pass. */
    FR_SUM,
    FR_LEAST,
    FR_GREATEST,
    FR_FIRST_LEAST,
    FR_FIRST_GREATEST,
    FR_HISTOGRAM, /* not a vector: 256 counts, for as many totals */
    FR_VIOLATION  /* not zero once a pixel is outside the range that the pass assumes; at most one */
} fr_role;

typedef struct {
    int64_t value;
    uint64_t place; /* y << 32 | x */
} fr_total;

typedef enum {
    FR_KERNEL, FR_COLUMN, FR_LOCATE, FR_COUNT, FR_ERODE, FR_DILATE, FR_MEDIAN,
    FR_BOX_ROW, FR_BOX_COLUMN, FR_GRID_MIN, FR_GRID_MAX, FR_GRID_DOTS, FR_GRID_MEDIAN, FR_GRID_SUM, FR_GRID_MEAN
} fr_action;

typedef struct {
    fr_role role;
    int32_t bits, a, b;
} fr_line_spec;

/* `rows` rows of a line from y + dy, with `pad` for `reach` pixels on each side and for missing rows. */
typedef struct {
    int32_t line, dy, rows, reach;
    int64_t pad;
} fr_use;

typedef struct {
    fr_action action;
    int32_t reads, writes; /* how many uses it takes */
    int32_t k;             /* its first scalar */
    int32_t extent;        /* how far a kernel reaches sideways, or a column's history upwards */
    int32_t kernel[5];
} fr_op;

typedef struct {
    const fr_line_spec *line;
    const fr_use *use;
    const fr_op *op;
    int32_t lines, ops, totals;
    int32_t extent;   /* an image parameter of the pass's size */
    int32_t channels; /* of which each counts as a pixel, if it treats them alike; otherwise 1 */
    bool stores;      /* whether it writes image parameters */
} fr_pass;

enum { FR_NO_PASS = -1, FR_SEVERAL_PASSES = -2 };

typedef struct {
    fr_role role;
    int32_t image; /* the parameter; for a frame, one of its size */
    int32_t bytes; /* of a frame's pixel */
    int32_t pass;  /* the storing pass that uses it */
} fr_view_spec;

typedef struct {
    freia_rt_image image; /* always with `rows` */
    bool padded;      /* its rows hold whole vectors */
    bool contiguous;  /* each row starts where the last ends; only set if they do not hold whole vectors */
    bool overwritten; /* the pass that reads it stores to the same pixels */
} fr_view;

typedef struct fr_plan fr_plan;
typedef struct fr_stage fr_stage;
typedef struct fr_line fr_line;

/* Row y starts at table[y & mask] + offset. */
struct fr_line {
    fr_line_spec spec;
    fr_line *next;
    fr_line *copy;  /* the same pixels with other margins */
    fr_line *freed; /* links the lines whose memory may be reused */
    fr_stage *writer, *last_reader;
    int64_t pad;
    ptrdiff_t reach;
    ptrdiff_t due, oldest; /* the lags by which a row is first, and last, read */
    ptrdiff_t first, last; /* the rows needed */
    ptrdiff_t halo;        /* how far its readers carry a pixel sideways */
    bool kept;             /* a row is read for more than one row of output */
    bool overruns;         /* kernels run on into the image's next row, so the last is kept at `end` */
    ptrdiff_t last_row;
    ptrdiff_t depth, margin, pitch, offset;
    uint64_t rows_at, table_at;
    size_t mask;
    char **table, *begin, *cursor, *end;
};

/* Gives a stage `rows` row pointers. Rows outside [low, low + count) come from `outside`, or if that
 * is NULL from the row that `pad` finds. */
typedef struct {
    char **table;
    size_t mask, count;
    ptrdiff_t dy, rows, low, offset[2];
    char *outside;
    fr_line *line, *filler;
    int64_t pad;
    ptrdiff_t up;   /* the least offset of a row that it may read */
    ptrdiff_t down; /* the greatest */
    ptrdiff_t wait; /* how many steps before it is read a row is written, at least */
    ptrdiff_t dx[2], reach; /* on even and odd rows */
} fr_port;

typedef void fr_runner(fr_plan *plan, fr_stage *stage, char **row, ptrdiff_t y);

/* Makes the block of rows from y at time y + lag. */
struct fr_stage {
    fr_stage *next, *previous;
    ptrdiff_t lag, first, last, halo;
    fr_port *port;
    int32_t reads, writes;
    fr_runner *run; /* called for each row; NULL if `kernel` does it all */
    bool by_block;  /* `run` is called once, for the rows of `call` */
    bool fetches;   /* it has a `run`, whose kernel fetches ahead all the same */
    fr_kernel *kernel, *second;
    fr_call call;
    ptrdiff_t inner_first, inner_last; /* the blocks for which no port leaves the image */
    fr_line *fetched;                  /* the image of whose next row it fetches a part */
    ptrdiff_t fetch_from;
    bool early;        /* must run before anything is stored */
    bool whole;        /* makes whole blocks, of which some rows may not be needed */
    ptrdiff_t warm_up; /* rows before its first */
    ptrdiff_t rows;    /* of memory of its own */
    ptrdiff_t bytes;   /* of that memory, beyond those rows */
    uint64_t memory_at;
    char *memory;
    void *program; /* what `run` has been given to do, or keeps between calls */
    int64_t state;
    fr_total best;
};

/* What the tiles of one run of a pass have in common. */
typedef struct {
    const fr_pass *pass;
    const fr_view *view;
    const int32_t *k;
    const void *const *table;
    fr_isa isa;
    ptrdiff_t width, height;
    ptrdiff_t bands, strips, strip_width, halo, overhang;
    uint64_t plan_bytes, band_bytes;
    char *memory;
} fr_job;

/* A tile answers for rows [top, bottom) and its columns [left, right). It treats the `width`
 * columns from `x` as the whole image, which spoils only those outside [left, right). */
struct fr_plan {
    const fr_job *job;
    ptrdiff_t x, width, left, right, top, bottom;
    char *free; /* the plan's own unused memory */
    fr_line **named, *lines;
    fr_stage *first, *last;
    fr_line *violation;
    char **row, **one_row;
    ptrdiff_t stages, most_rows, most_reach;
    bool misspeculated;
};

static inline int64_t fr_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t fr_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t fr_abs(int64_t a) { return a < 0 ? -a : a; }
static inline int64_t fr_round(int64_t bytes) { return (bytes + 63) / 64 * 64; }

static inline int64_t fr_clamp(int64_t value, int64_t low, int64_t high)
{
    return fr_min(fr_max(value, low), high);
}

/* The place that stands for `at` in a row or column of this length. */
static inline ptrdiff_t fr_locate(int64_t pad, ptrdiff_t at, ptrdiff_t length)
{
    const ptrdiff_t skipped = pad == FR_REFLECT_101;
    while (pad >= FR_REFLECT && length > 1 && (at < 0 || at >= length))
        at = at < 0 ? skipped - 1 - at : 2 * length - 1 - skipped - at;
    return (ptrdiff_t)fr_clamp(at, 0, length - 1);
}

/* The size of a window, its anchor, and its weights in raster order. */
typedef struct {
    int32_t width, height, x, y;
    const char *weights;
} fr_grid;

static inline fr_grid fr_grid_of(const fr_job *job, const int32_t *k)
{
    return (fr_grid){k[0], k[1], k[2], k[3], job->table[k[4]]};
}

/* The bits of the float nearest to (1 + 2^-22) / divisor: multiplying by it divides any integer below
 * 2^20. It is made of integers, since the program's floating-point environment is in force here. */
static inline FREIA_SPARE int32_t fr_reciprocal(int64_t divisor)
{
    const int64_t magnitude = fr_clamp(fr_abs(divisor), 1, INT32_MAX);
    int64_t scaled = ((int64_t)1 << 23) + 2, exponent = 127;
    for (; scaled < magnitude << 23; exponent--)
        scaled *= 2;
    /* The significand's leading 1 adds to the exponent. */
    return (int32_t)(((exponent - 1) << 23) + (scaled + magnitude / 2) / magnitude
        + (divisor < 0 ? INT32_MIN : 0));
}

/* The high half of (pixel + 1) times this divides any byte; it is 0 for a divisor below 1. */
static inline FREIA_SPARE int32_t fr_byte_reciprocal(int64_t divisor)
{
    return divisor > 0 ? (int32_t)(65535 / divisor) : 0;
}

/* Granlund and Montgomery's division of any 16 bits: the bits of the divisor less one, and the factor.
 * A divisor that is not positive is taken as one that gives 0. */
static inline FREIA_SPARE int32_t fr_divisor_bits(int64_t divisor)
{
    int32_t bits = 0;
    while (bits < 16 && (divisor < 1 || divisor > 1 << bits))
        bits++;
    return bits;
}

static inline FREIA_SPARE int32_t fr_divisor_factor(int64_t divisor)
{
    divisor = divisor < 1 ? 65536 : fr_min(divisor, 65536);
    return (int32_t)(65536 * ((1 << fr_divisor_bits(divisor)) - divisor) / divisor + 1);
}

#define FR_TIMES_4(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define FR_RAMP(bits) {FR_TIMES_4(FR_TIMES_4(FR_TIMES_4(FR_TIMES_4(255)))), (1 << (bits)) - 1}

/* Four vectors of the largest size, in which just the first `bits` are set. */
static inline FREIA_SPARE const uint8_t *fr_ones(size_t bits)
{
    static const uint8_t ramps[8][512] = {FR_RAMP(0), FR_RAMP(1), FR_RAMP(2), FR_RAMP(3),
        FR_RAMP(4), FR_RAMP(5), FR_RAMP(6), FR_RAMP(7)};
    return &ramps[bits % 8][256 - bits / 8];
}

static inline int32_t fr_lowest(int32_t bits) { return bits == 8 ? 0 : bits == 16 ? INT16_MIN : INT32_MIN; }
static inline int32_t fr_highest(int32_t bits) { return bits == 8 ? UINT8_MAX : bits == 16 ? INT16_MAX : INT32_MAX; }

static inline int32_t fr_get(const char *row, int32_t bits, ptrdiff_t x)
{
    int16_t half;
    int32_t whole;
    if (bits == 8)
        return (uint8_t)row[x];
    if (bits == 16)
        return memcpy(&half, row + 2 * x, 2), half;
    return memcpy(&whole, row + 4 * x, 4), whole;
}

static inline FREIA_SPARE void fr_put(char *row, int32_t bits, ptrdiff_t x, int32_t pixel)
{
    int16_t half = (int16_t)pixel;
    if (bits == 8)
        row[x] = (char)pixel;
    else if (bits == 16)
        memcpy(row + 2 * x, &half, 2);
    else
        memcpy(row + 4 * x, &pixel, 4);
}

/* Eight bytes of pixels that all have this value. */
static inline uint64_t fr_pattern(int32_t bits, int32_t value)
{
    if (bits <= 8)
        return (uint8_t)value * UINT64_C(0x0101010101010101);
    if (bits == 16)
        return (uint16_t)value * UINT64_C(0x0001000100010001);
    return (uint32_t)value * UINT64_C(0x0000000100000001);
}

/* Sets pixels [from, to). Rows of bits are set in whole bytes. */
FR_SETUP void fr_set(char *row, int32_t bits, ptrdiff_t from, ptrdiff_t to, int32_t value)
{
    uint64_t pattern = fr_pattern(bits, value);
    char *at = row + from * bits / 8, *end = row + to * bits / 8;
    int byte;
    for (; end - at >= 8; at += 8)
        memcpy(at, &pattern, 8);
    for (byte = 0; at < end; byte++)
        *at++ = ((const char *)&pattern)[byte];
}
