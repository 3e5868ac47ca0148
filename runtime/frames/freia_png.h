/* PNG in memory. The crate `freia-png` defines these functions, or else `no_png.inc` does.
 * One that returns false has put its cause in `cause`. */
#ifndef FREIA_PNG_H
#define FREIA_PNG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char text[256];
} freia_png_cause;

typedef struct {
    uint32_t width, height, sample_bytes;
    /* The depth of a grey PNG that has fewer than 8 bits, or else 0. */
    uint32_t scaled_bits;
    bool is_animated;
} freia_png_header;

#pragma GCC visibility push(hidden)

/* Checks all that comes before the pixels, but stops at the size if that is over `most_pixels`. */
bool freia_png_inspect(const uint8_t *file, size_t file_bytes, uint32_t most_pixels,
    freia_png_header *header, freia_png_cause *cause);

/* A raster has grey samples, row by row, each with its high byte first. */
bool freia_png_decode(const uint8_t *file, size_t file_bytes, uint8_t *raster, size_t raster_bytes,
    freia_png_cause *cause);

/* Hands the file in pieces to `append`, which returns false if memory has run out. */
bool freia_png_encode(const freia_png_header *header, const uint8_t *raster,
    bool (*append)(void *context, const uint8_t *bytes, size_t count), void *context,
    freia_png_cause *cause);

#pragma GCC visibility pop

#endif
