/* The driver's plan of one pass: stages, and the lines between them. */

enum { FR_LONGEST_BLOCK = 64 };

typedef struct fr_plan fr_plan;
typedef struct fr_stage fr_stage;
typedef struct fr_line fr_line;

/* Row y of a line that is no image is table[y modulo depth]. The table goes on past that, so that the
 * rows of any block are together. */
struct fr_line {
    fr_line_spec spec;
    fr_line *next;
    fr_line *copy;  /* the same pixels with other margins */
    fr_line *freed; /* links the lines whose memory may be reused */
    fr_stage *writer, *last_reader;
    const freia_rt_image *image;
    int64_t pad;
    ptrdiff_t reach, extra; /* the most that a reader asks for */
    ptrdiff_t due, oldest;  /* the lags by which a row is first, and last, read */
    ptrdiff_t above, below; /* how many rows are needed beyond the band's */
    bool kept;              /* a row is read for more than one row of output */
    bool is_ragged;         /* an image whose rows end within a vector */
    ptrdiff_t depth, margin, pitch;
    uint64_t rows_at, table_at;
    char **table, *begin;
};

/* Gives a stage the rows of a line. Those outside [low, high) come from `filler`, or without one from the
 * row that `pad` finds. */
typedef struct {
    fr_line *line, *filler;
    int64_t pad;
    ptrdiff_t dy, extra, low, high;
    ptrdiff_t up;   /* the least offset of a row that it may read */
    ptrdiff_t down; /* the greatest */
    ptrdiff_t wait; /* how many rows before it is read a row is written, at least */
    ptrdiff_t dx[2]; /* on even and odd rows */
    bool lists;      /* its rows are never together in its line's table */
    ptrdiff_t slot;  /* where in that table they start */
    uint64_t list_at;
    char **list; /* room for the rows of a block, and after them for their last vectors */
} fr_port;

/* Makes the rows of the stage's `call`, from and into its `rows`. */
typedef void fr_runner(fr_plan *plan, fr_stage *stage);

/* Makes the block of rows from y at time y + lag. */
struct fr_stage {
    fr_stage *next, *previous;
    ptrdiff_t lag, first, last;
    fr_port *port;
    fr_rows *rows; /* one for each port, and as many again for the last vectors of ragged rows */
    int32_t reads, writes, cost;
    int32_t group;  /* it makes a multiple of so many rows, of which some may not be needed */
    fr_runner *run; /* NULL if `kernel` does it all */
    fr_kernel *kernel, *second;
    fr_call call;
    int32_t alignment; /* as that of an operation */
    bool copies_tails; /* its kernel takes the ends of ragged rows from copies */
    fr_line *fetched;  /* the image of whose next rows it fetches a part */
    ptrdiff_t fetch_from;
    bool fetches;      /* its kernel does that if asked */
    bool early;        /* must run before anything is stored */
    bool has_history;  /* it keeps what it needs of the rows of its warm-up */
    ptrdiff_t warm_up; /* rows before its first */
    ptrdiff_t own_rows, bytes; /* of memory of its own: rows like those that it writes, and more */
    uint64_t memory_at;
    char *memory;
    void *program; /* what `run` has been given to do, or keeps between calls */
    int64_t state;
    fr_total best;
};

/* What the bands of one run of a pass have in common. */
typedef struct {
    const fr_pass *pass;
    const fr_view *view;
    const int32_t *k;
    const void *const *table;
    fr_isa isa;
    ptrdiff_t width, height;
    ptrdiff_t block; /* how many rows a stage makes before the next one runs */
    ptrdiff_t bands, overhang;
    uint64_t band_bytes;
    char *memory;
} fr_job;

/* A band answers for rows [top, bottom). */
struct fr_plan {
    const fr_job *job;
    ptrdiff_t width, top, bottom;
    char *free; /* the plan's own unused memory */
    fr_line **named, *lines;
    fr_stage *first, *last;
    fr_line *violation;
    ptrdiff_t most_reach;
    bool misspeculated;
};

/* The size of a window, its anchor, and its weights in raster order. */
typedef struct {
    int32_t width, height, x, y;
    const char *weights;
} fr_grid;

static inline fr_grid fr_grid_of(const fr_job *job, const int32_t *k)
{
    return (fr_grid){k[0], k[1], k[2], k[3], job->table[k[4]]};
}

/* Calls a kernel that makes one row, and takes all its operands as the rows of one port. */
static inline FREIA_SPARE void fr_apply(fr_kernel *kernel, char *const *operand, const fr_call *call)
{
    const fr_rows all = {operand, 0};
    kernel(&all, call);
}

static inline ptrdiff_t fr_modulo(ptrdiff_t a, ptrdiff_t b)
{
    return a >= 0 && a < b ? a : (a % b + b) % b;
}

static inline ptrdiff_t fr_row_bytes(const fr_plan *plan, const fr_line *line)
{
    return (plan->width * line->spec.bits + 7) >> 3;
}
