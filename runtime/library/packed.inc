/* A working area as packed rows. */

#include "library.h"

/* A `pixel_bytes` of 0 means the image's. */
static freia_status transfer(const freia_data2d *image, const void *buffer, uint32_t pixel_bytes, bool is_export)
{
    LIB_REQUIRE(buffer);
    LIB_AREAS(image);
    const lib_area packed = lib_packed((void *)buffer, area, pixel_bytes ? pixel_bytes : area->pixel_bytes);
    return is_export ? freia_lib_cast(&packed, area) : freia_lib_cast(area, &packed);
}

#define TRANSFERS(suffix, Pixel, pixel_bytes) \
    LIB_BODY(freia_status, freia_common_export##suffix)(Pixel *buffer, const freia_data2d *image) \
    { \
        return transfer(image, buffer, pixel_bytes, true); \
    } \
    LIB_BODY(freia_status, freia_common_import##suffix)(freia_data2d *image, const Pixel *buffer) \
    { \
        return transfer(image, buffer, pixel_bytes, false); \
    }
TRANSFERS(, void, 0)
TRANSFERS(_uint8_t, uint8_t, 1)
TRANSFERS(_int16_t, int16_t, 2)
