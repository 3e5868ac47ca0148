/* What the compiler gives the driver: kernels, and the tables that say how they connect. */

#include "freia_isa.h"

#if defined(FREIA_RT_BARE)
/* There may be no headers but the compiler's own. */
#define memcpy __builtin_memcpy
#define memset __builtin_memset
#define memcmp __builtin_memcmp
#else
#include <string.h>
#endif

/* On 32-bit ARM, a file may have both NEON and plain C. */
#if FREIA_RT_COMPILES(FREIA_RT_SSE2) || FREIA_RT_COMPILES(FREIA_RT_AVX2) || FREIA_RT_COMPILES(FREIA_RT_AVX512)
#define FR_X86
#elif FREIA_RT_COMPILES(FREIA_RT_NEON)
#define FR_NEON
#endif
#if FREIA_RT_COMPILES(FREIA_RT_PLAIN)
#define FR_PLAIN
#endif

/* Memory is given out in multiples of FR_GRAIN bytes, and rows hold a multiple of FR_ROW_PIXELS. Firmware in
 * plain C has no use for whole cache lines. */
#if defined(FREIA_RT_BARE) && !defined(FR_X86) && !defined(FR_NEON)
enum { FR_GRAIN = 8, FR_ROW_PIXELS = 32, FR_SPARE_MARGIN = 0, FR_ODD_PITCH = 0 };
#else
enum { FR_GRAIN = 64, FR_ROW_PIXELS = 64, FR_SPARE_MARGIN = 32, FR_ODD_PITCH = 64 };
#endif

/* FR_SETUP is for what runs once a frame: inlining it would only cost compile time. Firmware has it compiled for size. */
#if defined(__GNUC__)
#if defined(FREIA_RT_BARE)
#define FR_SETUP static __attribute__((__unused__, __noinline__, __cold__))
#else
#define FR_SETUP static __attribute__((__unused__, __noinline__))
#endif
#define FR_RARELY(test) __builtin_expect(test, 0)
#define FR_FETCH(address) __builtin_prefetch((const void *)(address), 0, 2)
#else
#define FR_SETUP static
#define FR_RARELY(test) (test)
#define FR_FETCH(address) (void)(address)
#endif

/* Row i of an operand starts `offset` bytes from `row[i]`. */
typedef struct {
    char *const *row;
    ptrdiff_t offset;
} fr_rows;

/* GCC would keep the two apart, and add them again for each vector. */
static inline char *fr_add_offset(char *row, ptrdiff_t offset)
{
    row += offset;
#if defined(FR_X86) || defined(FR_NEON)
    __asm__("" : "+r"(row));
#endif
    return row;
}

#define FR_ROW(operand, i) fr_add_offset((operand).row[i], (operand).offset)

typedef struct {
    const int32_t *k;         /* its scalars */
    const void *const *table; /* those of its pass */
    ptrdiff_t y, rows;        /* the rows to make */
    ptrdiff_t x, end;         /* the columns to make, which are whole vectors */
    ptrdiff_t ragged_end;     /* where they go on to, if that is further */
    ptrdiff_t width, height;
    ptrdiff_t top, bottom; /* the rows that count in reductions */
    uintptr_t ahead;       /* memory to fetch during the first row */
    ptrdiff_t pace, pitch; /* how many bytes of it for 64 pixels, and how far on that for the next row is */
} fr_call;

typedef void fr_kernel(const fr_rows *port, const fr_call *call);

/* After the whole vectors of a ragged row comes one that ends with the row, and repeats some pixels. */
#define FR_GOES_ON(x, step) (x < call->ragged_end && (x = fr_min(x, call->ragged_end - step), true))

typedef struct {
    fr_kernel *const *kernel;
    ptrdiff_t lanes; /* the most pixels that a kernel makes at once, bits apart */
} fr_isa;

/* It has no kernels if the processor lacks every set that was compiled. */
static fr_isa fr_choose_isa(void);

/* A pad is what stands outside the image: a 32-bit value, or one of these borders. */
#define FR_REPLICATE ((int64_t)1 << 32)
#define FR_REFLECT (FR_REPLICATE + 1)
#define FR_REFLECT_101 (FR_REPLICATE + 2)

/* A column's kernel makes this many rows at once. Every block of rows is a multiple of it. */
enum { FR_GROUP = 4 };

typedef enum {
    FR_RING,     /* a line buffer */
    FR_HISTORY,  /* a row for each of the last `a` groups, or `b`; only its writer reads it */
    FR_INPUT,    /* view `a`, whose row y >> b is row y */
    FR_OUTPUT,   /* view `a` */
    FR_FRAME,    /* only for views */
    FR_WEIGHTS,  /* what a mean divides by; its grid starts at k[a], and with `b` each tap counts 1 */
    FR_CONSTANT, /* `a` everywhere */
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
    FR_KERNEL, FR_STORE, FR_COLUMN, FR_LOCATE, FR_COUNT, FR_ERODE, FR_DILATE, FR_MEDIAN,
    FR_BOX, FR_GRID_MIN, FR_GRID_MAX, FR_GRID_DOTS, FR_GRID_MEDIAN, FR_GRID_SUM, FR_GRID_MEAN
} fr_action;

typedef struct {
    fr_role role;
    int32_t bits, a, b;
} fr_line_spec;

/* For row y, the rows of a line from y + dy to `extra` below that. `pad` stands for missing rows, and for
 * `reach` pixels on each side. */
typedef struct {
    int32_t line, dy, extra, reach;
    int64_t pad;
} fr_use;

typedef struct {
    fr_action action;
    int32_t reads, writes; /* how many uses it takes */
    int32_t k;             /* its first scalar */
    int32_t cost;          /* about how many instructions it takes for a vector of bytes */
    int32_t group;         /* how many rows its kernel makes at once */
    int32_t history;       /* how far up a column's histories reach */
    int32_t alignment;     /* its vectors may start at any multiple of this; if 0, only after whole ones */
    int32_t kernel[5];
} fr_op;

typedef struct {
    const fr_line_spec *line;
    const fr_use *use;
    const fr_op *op;
    int32_t lines, ops, totals;
    int32_t extent;    /* an image parameter of the pass's size */
    int32_t channels;  /* of which each counts as a pixel, if it treats them alike; otherwise 1 */
    bool stores;       /* whether it writes image parameters */
    bool is_pointwise; /* it is one kernel, to which the place of a pixel does not matter */
} fr_pass;

enum { FR_NO_PASS = -1, FR_SEVERAL_PASSES = -2 };

typedef struct {
    fr_role role;
    int32_t image; /* the parameter; for a frame, one of its size */
    int32_t bytes; /* of a frame's pixel */
    int32_t pass;  /* the storing pass that uses it */
} fr_view_spec;

typedef struct {
    freia_rt_image image;
    bool padded;      /* its rows hold whole vectors */
    bool overwritten; /* the pass that reads it stores to the same pixels */
} fr_view;
