/* This is built for a board's own library, which keeps no counts. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

__attribute__((__weak__, __visibility__("hidden"))) void freia_rt_count_guard_failure(void) {}
#define freia_rt_count_run() ((void)0)

/* The image of freia_helper.h, which a board lacks, for the overlap tests. */
typedef struct {
    char *pixels;
    ptrdiff_t stride;
    uint32_t width, height, pixel_bytes;
    char *const *rows;
    size_t row_offset;
} freia_rt_image;

static __attribute__((__unused__)) char *freia_rt_row(const freia_rt_image *image, size_t y)
{
    return image->rows ? image->rows[y] + image->row_offset : image->pixels + (ptrdiff_t)y * image->stride;
}

static __attribute__((__unused__)) size_t freia_rt_row_bytes(const freia_rt_image *image)
{
    return (size_t)image->width * image->pixel_bytes;
}
