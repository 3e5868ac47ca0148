/* Stands for the crate `freia-png` where that cannot be built. */

#include <string.h>

#include "freia_png.h"

static bool refuse_png(freia_png_cause *cause)
{
    strcpy(cause->text, "this program has no PNG support, since it was linked without Rust's library "
        "for its machine; install that with `rustup target add` and link again, or use PGM or Y4M");
    return false;
}

bool freia_png_inspect(const uint8_t *file, size_t file_bytes, uint32_t most_pixels,
    freia_png_header *header, freia_png_cause *cause)
{
    (void)file, (void)file_bytes, (void)most_pixels, (void)header;
    return refuse_png(cause);
}

bool freia_png_decode(const uint8_t *file, size_t file_bytes, uint8_t *raster, size_t raster_bytes,
    freia_png_cause *cause)
{
    (void)file, (void)file_bytes, (void)raster, (void)raster_bytes;
    return refuse_png(cause);
}

bool freia_png_encode(const freia_png_header *header, const uint8_t *raster,
    bool (*append)(void *context, const uint8_t *bytes, size_t count), void *context,
    freia_png_cause *cause)
{
    (void)header, (void)raster, (void)append, (void)context;
    return refuse_png(cause);
}
