/* What all kernels share, in OpenCL C 1.2.
 *
 * A work-group makes one tile of TW x TH pixels, in vectors of 16. The runtime sizes the tile for
 * the device, and defines TILE_SIZE before each kernel. On most processors it also defines ALONE: a group is
 * then one work-item, which walks its tile row by row.
 *
 * A frame's rows are whole vectors, and MARGIN bytes before and after them can be read. */

#define WHOLE(pixels) (((pixels) + 15) & ~15)
#define LANES ((int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#define PIXELS(type, frame) ((__global type *)((frame) + MARGIN))

/* A tap's place in a frame, and in a plane. As sums of pointer width, taps differ by constants. */
#define AT(dx, dy) ((ptrdiff_t)(y * pitch) + (dy) * (ptrdiff_t)pitch + (ptrdiff_t)x + (dx))
#define SPOT(dx, dy) \
    ((ptrdiff_t)((y - y0 + UP) * (LEFT + TW + RIGHT) - x0) + (ptrdiff_t)x \
        + ((dy) * (LEFT + TW + RIGHT) + LEFT + (dx)))

/* The place of the vector at (x, y), or of the nearest one, in a frame with `count` samples for each pixel.
 * `shift` is 1 if two rows share their samples. */
#define SAMPLES(count, shift) \
    (((ptrdiff_t)((min(max(y, 0), h - 1) >> (shift)) * pitch) + (ptrdiff_t)min(max(x, 0), pitch - 16)) * (count))

/* The first statement of a kernel. */
#define TILE \
    enum { TILE_SIZE }; \
    const int x0 = (int)get_group_id(0) * TW, y0 = (int)get_group_id(1) * TH; \
    const int pitch = WHOLE(w), tw = min((int)TW, pitch - x0), th = min((int)TH, h - y0)

/* Runs a block for each vector (x, y) of the tile and of a halo around it. */
#ifdef ALONE
#define EACH(left, right, up, down) \
    for (int y = y0 - (up); y < y0 + th + (down); y++) \
        for (int x = x0 - (left); x < x0 + tw + (right); x += 16)
#define WAIT
#else
#define EACH(left, right, up, down) \
    for (int across = (TW + (left) + (right)) / 16, item = (int)get_local_id(0), x, y; \
         x = x0 - (left) + item % across * 16, y = y0 - (up) + item / across, y < y0 + th + (down); \
         item += (int)get_local_size(0)) \
        if (x < x0 + tw + (right))
#define WAIT barrier(CLK_LOCAL_MEM_FENCE)
#endif

/* A tile and its halo in local memory. Lanes that nothing needs may read one vector past it. */
#define PLANE(type, name) \
    __local type##16 name##_vectors[(LEFT + TW + RIGHT) / 16 * (UP + TH + DOWN) + 2]; \
    __local type *const name = (__local type *)(name##_vectors + 1)

/* Fills a plane's halo where that is outside the image. It stands between two barriers. */
#define MIRROR(type, plane, border, across, down) \
    mirror_##type(plane + (UP * (LEFT + TW + RIGHT) + LEFT), LEFT + TW + RIGHT, border, across, down, \
        x0, y0, min(x0 + tw, w), y0 + th, w, h)

/* Whether all pixels this far from the vector at (x, y) are in the image. */
#define INNER(left, right, up, down) \
    LIKELY((uint)(x - (left)) \
        < (uint)(y >= (up) && y < h - (down) && w > 15 + (left) + (right) ? w - 15 - (left) - (right) : 0))

#define FOLD(op, v) \
    op(op(op(op(v.s0, v.s1), op(v.s2, v.s3)), op(op(v.s4, v.s5), op(v.s6, v.s7))), \
        op(op(op(v.s8, v.s9), op(v.sa, v.sb)), op(op(v.sc, v.sd), op(v.se, v.sf))))
#define PLUS(a, b) ((a) + (b))

/* On a processor Clang makes single instructions of these, which a driver's library may not. */
#if defined(ALONE) && defined(__clang__)
typedef uchar16 __attribute__((aligned(1))) loose_uchar16;
typedef short16 __attribute__((aligned(2))) loose_short16;
typedef ushort16 __attribute__((aligned(2))) loose_ushort16;
typedef int16 __attribute__((aligned(4))) loose_int16;
#define LOAD(space, type, from) (*(const space loose_##type##16 *)(from))
#define CONVERT(type, v) __builtin_convertvector(v, type##16)
#define CHOOSE(mask, yes, no) ((mask) ? (yes) : (no))
#define LIKELY(test) __builtin_expect(test, 1)
#define RARE __attribute__((noinline))
#else
#define LOAD(space, type, from) vload16(0, from)
#define CONVERT(type, v) convert_##type##16(v)
#define CHOOSE(mask, yes, no) select(no, yes, mask)
#define LIKELY(test) (test)
#define RARE
#endif
#define ALIGNED(space, type, at) (*(space type##16 *)(at))

/* For a function that takes local memory. If every call passes one array, Clang may name that array inside
 * the function, and PoCL 3.1 then gives the function another copy than the kernel has. */
#if defined(__clang__)
#define INLINED __attribute__((always_inline))
#else
#define INLINED
#endif

/* All ones in the lanes of the vector at (x, y) that are in the image. */
static int16 present(int x, int y, int w, int h)
{
    return as_uint16(LANES + x) < (uint16)(y >= 0 && y < h ? w : 0);
}

/* The place in a row or column that stands for `at`, with a border that repeats the image's pixels. */
static int inside(int border, int at, int length)
{
    const int repeats_edge = border == FC_REFLECT, period = max(2 * (length - 1 + repeats_edge), 1);
    if ((uint)at < (uint)length)
        return at;
    if (border == FC_REPLICATE)
        return at < 0 ? 0 : length - 1;
    at %= period;
    at += at < 0 ? period : 0;
    return at < length ? at : period - at - repeats_edge;
}

/* Towards zero, for dividends below 2^19. A float's error is far less than the half that is added. */
static int16 small_quotient(int16 a, int16 b)
{
    const float16 nudged = CONVERT(float, a + (a >> 31)) + 0.5f;
    const int16 quotient = CONVERT(int, nudged / CONVERT(float, b | (b == 0)));
    return CHOOSE(b == 0, (int16)INT_MAX, quotient);
}

/* Saturated. */
static int16 large_quotient(int16 a, int16 b)
{
    const int16 is_highest = (b == 0) | ((a == INT_MIN) & (b == -1));
    return CHOOSE(is_highest, (int16)INT_MAX, a / CHOOSE(is_highest, (int16)1, b));
}

/* Any number beyond these bounds does to a pixel what the bound does. */
static int16 bounded(int number)
{
    return (int16)clamp(number, -(1 << 17), 1 << 17);
}

/* A convolution's sum, divided by the weights that fall inside the image. */
static RARE int16 border_average(int16 sum, __constant int *weight,
    int left, int right, int up, int down, int x, int y, int w, int h)
{
    int16 total = 0;
    for (int dy = -up; dy <= down; dy++)
        for (int dx = -left; dx <= right; dx++)
            total += CHOOSE(present(x + dx, y + dy, w, h), (int16)*weight++, (int16)0);
    return sum / CHOOSE(total == 0, (int16)1, total);
}

/* Measures. Each group leaves pairs for the host: the high and the low word of a sum, two counts of a
 * histogram, or a least key and where it first is. */

#define TOTAL(slot, slots) \
    (totals + (get_group_id(1) * get_num_groups(0) + get_group_id(0)) * (slots) + (slot))

/* A tile has at most 2^16 pixels, so its sum of 16-bit numbers fits 32 bits. */
static void add_halves(uint16 *low, uint16 *high, int16 pixels)
{
    *low += as_uint16(pixels & 0xffff);
    *high += as_uint16(pixels >> 16);
}

static INLINED void put_sum(__global int2 *total, uint16 lanes, bool is_signed, volatile __local int *shared)
{
    uint sum = FOLD(PLUS, lanes);
#ifndef ALONE
    WAIT;
    if (get_local_id(0) == 0)
        shared[0] = 0;
    WAIT;
    atomic_add((volatile __local uint *)shared, sum);
    WAIT;
    sum = shared[0];
    if (get_local_id(0) == 0)
#endif
        *total = (int2)(is_signed ? as_int(sum) >> 31 : 0, as_int(sum));
}

static INLINED void put_least(__global int2 *total, int16 keys, int16 places, volatile __local int *shared)
{
    int key = FOLD(min, keys);
    places = keys == key ? places : (int16)INT_MAX;
    int place = FOLD(min, places);
#ifndef ALONE
    WAIT;
    if (get_local_id(0) == 0)
        shared[0] = shared[1] = INT_MAX;
    WAIT;
    atomic_min(shared, key);
    WAIT;
    if (key == shared[0])
        atomic_min(shared + 1, place);
    WAIT;
    key = shared[0], place = shared[1];
    if (get_local_id(0) == 0)
#endif
        *total = (int2)(key, place);
}

/* A work-item meets its vectors in raster order, so a tie keeps the earlier place. */
static void locate(int16 *keys, int16 *places, int16 key, int x, int y, int w, int h)
{
    const int16 better = ((key < *keys) | (*places == INT_MAX)) & present(x, y, w, h);
    *keys = better ? key : *keys;
    *places = better ? LANES + (y * w + x) : *places;
}

static INLINED void clear_counts(__local uint *counts)
{
    for (int bin = (int)get_local_id(0); bin < 256; bin += (int)get_local_size(0))
        counts[bin] = 0;
    WAIT;
}

/* Counts the first `lanes` of a vector. */
static INLINED void count_pixels(__local uint *counts, uchar16 pixels, int lanes)
{
    const union { uchar16 vector; uchar lane[16]; } bins = {pixels};
    for (int at = 0; at < lanes; at++)
#ifdef ALONE
        counts[bins.lane[at]]++;
#else
        atomic_inc(counts + bins.lane[at]);
#endif
}

static INLINED void put_counts(__global int2 *totals, const __local uint *counts)
{
    WAIT;
    for (int pair = (int)get_local_id(0); pair < 128; pair += (int)get_local_size(0))
        totals[pair] = (int2)((int)counts[2 * pair], (int)counts[2 * pair + 1]);
}
