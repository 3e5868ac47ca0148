/* Shapes, clipped to the image. The time taken depends on the image, never on the shape's size. */

#include "library.h"

typedef struct {
    const lib_area *image;
    int32_t color;
} pen;

/* The coordinates from `a` to `b`, in either order, that are below `size`. */
typedef struct {
    uint32_t start, end;
} span;

static span clip(int64_t a, int64_t b, uint32_t size)
{
    return (span){(uint32_t)lib_clamp(LIB_MIN(a, b), 0, size), (uint32_t)lib_clamp(LIB_MAX(a, b) + 1, 0, size)};
}

static uint64_t magnitude(int64_t value)
{
    return (uint64_t)(value < 0 ? -value : value);
}

static void fill(const pen *with, int64_t x1, int64_t y1, int64_t x2, int64_t y2)
{
    const span columns = clip(x1, x2, with->image->width), rows = clip(y1, y2, with->image->height);
    const uint32_t size = with->image->pixel_bytes;
    for (uint32_t y = rows.start; y < rows.end && columns.start < columns.end; y++) {
        const lib_area part = {
            freia_rt_row(with->image, y) + (size_t)columns.start * size, 0, columns.end - columns.start, 1, size, NULL, 0};
        freia_lib_fill(&part, with->color);
    }
}

/* Bresenham's line in closed form, so that the part outside the image costs nothing. */
static void line(const pen *with, const int64_t from[2], const int64_t to[2])
{
    const int major = magnitude(to[0] - from[0]) < magnitude(to[1] - from[1]), minor = !major;
    const uint64_t run = LIB_MAX(magnitude(to[major] - from[major]), 1), rise = magnitude(to[minor] - from[minor]);
    const span along = clip(from[major], to[major], major ? with->image->height : with->image->width);
    for (int64_t point[2], at = along.start; at < along.end; at++) {
        const uint64_t product = rise * magnitude(at - from[major]);
        const int64_t across = (int64_t)(product / run + (2 * (product % run) >= run));
        point[major] = at, point[minor] = from[minor] + (to[minor] < from[minor] ? -across : across);
        fill(with, point[0], point[1], point[0], point[1]);
    }
}

/* The greatest `dx` inside a disc on the row `dy` from its centre, or -1 if the row misses it. */
static int64_t half_chord(int64_t radius, int64_t dy)
{
    const int64_t square = radius * radius - dy * dy;
    int64_t root = 0;
    for (int64_t bit = 1 << 30; bit; bit /= 2)
        root += (root + bit) * (root + bit) <= square ? bit : 0;
    return square < 0 ? -1 : root;
}

/* A circle is the pixels of the disc that have one of their four neighbours outside it. */
static void disc(const pen *with, int64_t x, int64_t centre_y, int64_t radius, bool is_filled)
{
    const span rows = clip(centre_y - radius, centre_y + radius, with->image->height);
    for (int64_t y = rows.start; radius >= 0 && y < rows.end; y++) {
        const int64_t outer = half_chord(radius, y - centre_y);
        const int64_t inner = is_filled ? 0 : LIB_MIN(half_chord(radius, (int64_t)magnitude(y - centre_y) + 1), outer - 1) + 1;
        fill(with, x - outer, y, x - inner, y);
        fill(with, x + inner, y, x + outer, y);
    }
}

freia_status freia_lib_draw(int shape, const lib_area *image, int32_t x1, int32_t y1, int32_t x2, int32_t y2, int32_t color)
{
    const pen with = {image, color};
    if (shape == LIB_LINE) {
        line(&with, (int64_t[]){x1, y1}, (int64_t[]){x2, y2});
    } else if (shape == LIB_FILLED_RECTANGLE) {
        fill(&with, x1, y1, x2, y2);
    } else if (shape == LIB_RECTANGLE) {
        fill(&with, x1, y1, x1, y2), fill(&with, x2, y1, x2, y2);
        fill(&with, x1, y1, x2, y1), fill(&with, x1, y2, x2, y2);
    } else {
        disc(&with, x1, y1, x2, shape == LIB_DISC);
    }
    return FREIA_OK;
}

#define STRAIGHT(name, shape) \
    LIB_BODY(freia_status, name)(freia_data2d *image, int32_t x1, int32_t y1, int32_t x2, int32_t y2, int32_t color) \
    { \
        LIB_AREAS(image); \
        return freia_lib_draw(shape, area, x1, y1, x2, y2, color); \
    }
#define ROUND(name, shape) \
    LIB_BODY(freia_status, name)(freia_data2d *image, int32_t x, int32_t y, int32_t radius, int32_t color) \
    { \
        LIB_AREAS(image); \
        return freia_lib_draw(shape, area, x, y, radius, 0, color); \
    }
STRAIGHT(freia_common_draw_line, LIB_LINE)
STRAIGHT(freia_common_draw_rect, LIB_RECTANGLE)
STRAIGHT(freia_common_draw_filled_rect, LIB_FILLED_RECTANGLE)
ROUND(freia_common_draw_circle, LIB_CIRCLE)
ROUND(freia_common_draw_disc, LIB_DISC)
