/* Functions that our headers define inline, and that the original headers leave to the library. */

#include "library.h"

LIB_BODY(int32_t, freia_common_protect_coord)(int32_t coordinate, uint32_t size)
{
    return freia_common_protect_coord(coordinate, size);
}

#define ACCESSORS(suffix, Value) \
    LIB_BODY(Value, freia_common_getb##suffix)(const freia_data2d *image, int32_t x, int32_t y, Value border) \
    { \
        return freia_common_getb##suffix(image, x, y, border); \
    } \
    LIB_BODY(Value, freia_common_getu##suffix)(const freia_data2d *image, int32_t x, int32_t y) \
    { \
        return freia_common_getu##suffix(image, x, y); \
    } \
    LIB_BODY(void, freia_common_setu##suffix)(freia_data2d *image, int32_t x, int32_t y, Value value) \
    { \
        freia_common_setu##suffix(image, x, y, value); \
    }
ACCESSORS(, int32_t)
ACCESSORS(_uint8_t, uint8_t)
ACCESSORS(_int16_t, int16_t)

/* `export.inc` calls these for each further image. */
#define CHECK(name) \
    LIB_HIDDEN bool __##name(const freia_data2d *first, const freia_data2d *other) \
    { \
        return name(first, other, (const freia_data2d *)NULL); \
    }
CHECK(freia_common_check_image_window_compat)
CHECK(freia_common_check_image_size_compat)
CHECK(freia_common_check_image_bpp_compat)
