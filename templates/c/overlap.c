/* How images share bytes. Rows may lie anywhere, and nothing here allocates. */

#if defined(__GNUC__)
#define FREIA_SPARE __attribute__((__unused__))
#else
#define FREIA_SPARE
#endif

enum { FREIA_APART, FREIA_SAME, FREIA_PARTLY };

/* Rows in no order are sorted on the stack, this many at a time. */
#if defined(FREIA_RT_BARE)
enum { FREIA_SORTED_ROWS = 32 };
#else
enum { FREIA_SORTED_ROWS = 512 };
#endif

static FREIA_SPARE uintptr_t freia_row_address(const freia_rt_image *im, size_t y)
{
    return (uintptr_t)freia_rt_row(im, y);
}

static FREIA_SPARE bool freia_spans_meet(uintptr_t a, size_t a_bytes, uintptr_t b, size_t b_bytes)
{
    return a < b + b_bytes && b < a + a_bytes;
}

/* Whether its rows lie one stride after another, so that the first and the last tell where all are. */
static FREIA_SPARE bool freia_has_stride(const freia_rt_image *im)
{
    return im->stride > 0 && im->height;
}

/* The start of the lowest row; `bytes` reach from there to the end of the highest. */
static inline FREIA_SPARE uintptr_t freia_hull(const freia_rt_image *im, size_t *bytes)
{
    uintptr_t low = UINTPTR_MAX, high = 0;
    size_t y;
    if (freia_has_stride(im)) {
        *bytes = (size_t)im->stride * (im->height - 1) + freia_rt_row_bytes(im);
        return (uintptr_t)im->pixels;
    }
    for (y = 0; y < im->height; y++) {
        uintptr_t row = freia_row_address(im, y);
        low = row < low ? row : low;
        high = row > high ? row : high;
    }
    *bytes = high - low + freia_rt_row_bytes(im);
    return low;
}

/* 1 if each row lies wholly after the one above it, -1 if wholly before, otherwise 0. */
static FREIA_SPARE int freia_row_order(const freia_rt_image *im)
{
    size_t bytes = freia_rt_row_bytes(im), y;
    uintptr_t above = freia_row_address(im, 0);
    int order = im->height > 1 && freia_row_address(im, 1) < above ? -1 : 1;
    if (freia_has_stride(im) && (size_t)im->stride >= bytes)
        return 1;
    for (y = 1; y < im->height; y++) {
        uintptr_t row = freia_row_address(im, y);
        if (order > 0 ? row < above + bytes : above < row + bytes)
            return 0;
        above = row;
    }
    return order;
}

/* The starts of the batch of rows from `first`, ascending. Returns how many there are. */
static FREIA_SPARE size_t freia_sort_rows(uintptr_t *sorted, const freia_rt_image *im, size_t first)
{
    size_t count = im->height - first, gap, i, j;
    if (count > FREIA_SORTED_ROWS)
        count = FREIA_SORTED_ROWS;
    for (i = 0; i < count; i++)
        sorted[i] = freia_row_address(im, first + i);
    for (gap = 121; gap; gap /= 3)
        for (i = gap; i < count; i++) {
            uintptr_t start = sorted[i];
            for (j = i; j >= gap && sorted[j - gap] > start; j -= gap)
                sorted[j] = sorted[j - gap];
            sorted[j] = start;
        }
    return count;
}

/* Whether a row of `im`, from `first` on, meets one of the sorted rows, which are `bytes` long. */
static FREIA_SPARE bool freia_rows_meet(const uintptr_t *sorted, size_t count, size_t bytes,
    const freia_rt_image *im, size_t first)
{
    size_t y;
    for (y = first; y < im->height; y++) {
        uintptr_t start = freia_row_address(im, y);
        size_t low = 0, high = count;
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (sorted[middle] + bytes <= start)
                low = middle + 1;
            else
                high = middle;
        }
        if (low < count && sorted[low] < start + freia_rt_row_bytes(im))
            return true;
    }
    return false;
}

static FREIA_SPARE int freia_overlap_of_rows(const freia_rt_image *a, const freia_rt_image *b)
{
    size_t a_bytes = freia_rt_row_bytes(a), b_bytes = freia_rt_row_bytes(b), i = 0, j = 0;
    uintptr_t sorted[FREIA_SORTED_ROWS];
    int a_order, b_order;

    if (a->pixel_bytes == b->pixel_bytes && a_bytes == b_bytes && a->height == b->height) {
        if (freia_has_stride(a) && a->stride == b->stride && a->pixels == b->pixels)
            return FREIA_SAME;
        while (i < a->height && freia_row_address(a, i) == freia_row_address(b, i))
            i++;
        if (i)
            return i == a->height ? FREIA_SAME : FREIA_PARTLY;
    }
    a_order = freia_row_order(a);
    b_order = freia_row_order(b);
    if (a_order && b_order) {
        while (i < a->height && j < b->height) {
            uintptr_t a_row = freia_row_address(a, a_order > 0 ? i : a->height - 1 - i);
            uintptr_t b_row = freia_row_address(b, b_order > 0 ? j : b->height - 1 - j);
            if (a_row + a_bytes <= b_row)
                i++;
            else if (b_row + b_bytes <= a_row)
                j++;
            else
                return FREIA_PARTLY;
        }
        return FREIA_APART;
    }
    for (; i < a->height; i += FREIA_SORTED_ROWS)
        if (freia_rows_meet(sorted, freia_sort_rows(sorted, a, i), a_bytes, b, 0))
            return FREIA_PARTLY;
    return FREIA_APART;
}

/* FREIA_SAME: the very same pixels of the same size. FREIA_APART: not one byte in common. */
static FREIA_SPARE int freia_rt_overlap(const freia_rt_image *a, const freia_rt_image *b)
{
    size_t a_hull, b_hull;
    const uintptr_t a_low = freia_hull(a, &a_hull), b_low = freia_hull(b, &b_hull);
    return freia_spans_meet(a_low, a_hull, b_low, b_hull) ? freia_overlap_of_rows(a, b) : FREIA_APART;
}

/* Whether no two rows of the image share a byte. */
static FREIA_SPARE bool freia_rt_rows_apart(const freia_rt_image *im)
{
    size_t bytes = freia_rt_row_bytes(im), first, i;
    uintptr_t sorted[FREIA_SORTED_ROWS];
    if (freia_row_order(im))
        return true;
    for (first = 0; first < im->height; first += FREIA_SORTED_ROWS) {
        size_t count = freia_sort_rows(sorted, im, first);
        for (i = 1; i < count; i++)
            if (sorted[i] < sorted[i - 1] + bytes)
                return false;
        if (freia_rows_meet(sorted, count, bytes, im, first + count))
            return false;
    }
    return true;
}

/* Whether the `n` bytes at `p` touch a pixel. */
static FREIA_SPARE bool freia_rt_holds(const freia_rt_image *im, const void *p, size_t n)
{
    size_t hull, y;
    const uintptr_t low = freia_hull(im, &hull);
    if (!freia_spans_meet((uintptr_t)p, n, low, hull))
        return false;
    for (y = 0; n && y < im->height; y++)
        if (freia_spans_meet((uintptr_t)p, n, freia_row_address(im, y), freia_rt_row_bytes(im)))
            return true;
    return false;
}
