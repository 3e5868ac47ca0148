/* Start-up, memory, images, working areas and single pixels. */
#include "freia.h"

#ifndef FREIA_COMMON_DATA_H
#define FREIA_COMMON_DATA_H

void freia_initialize(int argc, char **argv);
void freia_shutdown(void);
typedef void (*freia_init_func_t)(int argc, char **argv);
typedef void (*freia_shutdown_func_t)(void);
freia_status freia_register_init_shutdown(FREIA_CONST char *name, freia_init_func_t init,
    freia_shutdown_func_t shutdown);

/* Two names for one function. */
void freia_common_print_backtrace(void);
void freia_debug_print_backtrace(void);

/* malloc and free. */
freia_ptr freia_common_alloc(size_t bytes);
void freia_common_free(freia_ptr block);

/* A new image holds zeros. NULL if a parameter is bad or memory runs out. */
freia_data2d *freia_common_create_data(uint32_t bpp, uint32_t width, uint32_t height);
freia_status freia_common_init_data(freia_data2d *im, freia_ptr pixels, freia_ptr *rows,
    uint32_t bpp, uint32_t width, uint32_t height);
freia_status freia_common_destruct_data(freia_data2d *im);
freia_status freia_common_destruct_buffer(freia_data2d *im);

/* A link shares its owner's pixels and has its own working area. */
freia_data2d *freia_common_create_data_link(freia_data2d *owner);
freia_status freia_common_init_data_link(freia_data2d *im, freia_data2d *owner);
freia_status freia_common_destruct_data_link(freia_data2d *im);

freia_status freia_common_set_wa(freia_data2d *im, uint32_t x, uint32_t y, uint32_t width,
    uint32_t height);
freia_status freia_common_get_wa(freia_input_ im, uint32_t *x, uint32_t *y, uint32_t *width,
    uint32_t *height);
freia_status freia_common_reset_wa(freia_data2d *im);

/* The working area as packed rows: of the image's own type, or cast to the type named. */
freia_status freia_common_export(void *buffer, freia_input_ im);
freia_status freia_common_export_uint8_t(uint8_t *buffer, freia_input_ im);
freia_status freia_common_export_int16_t(int16_t *buffer, freia_input_ im);
freia_status freia_common_import(freia_data2d *im, FREIA_CONST void *buffer);
freia_status freia_common_import_uint8_t(freia_data2d *im, FREIA_CONST uint8_t *buffer);
freia_status freia_common_import_int16_t(freia_data2d *im, FREIA_CONST int16_t *buffer);

freia_status freia_common_print_data(freia_input_ im);

bool freia_common_check_image_not_null(freia_input_ im);
bool freia_common_check_value_compat(int a, int b);

#if defined(__GNUC__)
#define FREIA_INLINE_ static __inline__ __attribute__((__unused__))
#else
#define FREIA_INLINE_ static inline
#endif

/* freia_common_check_image_{window,size,bpp}_compat(first, ..., NULL): do all the images have the
 * same area size, whole size, or depth? */
#define FREIA_DEFINE_CHECK_(name, differs) \
    FREIA_INLINE_ bool name(const freia_data2d *first, ...) \
    { \
        va_list rest; \
        const freia_data2d *next; \
        if (!first) \
            return false; \
        va_start(rest, first); \
        do \
            next = va_arg(rest, const freia_data2d *); \
        while (next && !(differs)); \
        va_end(rest); \
        return !next; \
    }
FREIA_DEFINE_CHECK_(freia_common_check_image_window_compat,
    next->widthWa != first->widthWa || next->heightWa != first->heightWa)
FREIA_DEFINE_CHECK_(freia_common_check_image_size_compat,
    next->width != first->width || next->height != first->height)
FREIA_DEFINE_CHECK_(freia_common_check_image_bpp_compat, next->bpp != first->bpp)

/* freia_common_{get,set}[_uint8_t,_int16_t]: one pixel, unchecked, from the area's corner. */
#define FREIA_DEFINE_UNCHECKED_(get, set, T) \
    FREIA_INLINE_ T get(const freia_data2d *im, uint32_t x, uint32_t y) \
    { \
        return ((const T *)im->row[y + im->yStartWa])[x + im->xStartWa]; \
    } \
    FREIA_INLINE_ void set(freia_data2d *im, uint32_t x, uint32_t y, T value) \
    { \
        ((T *)im->row[y + im->yStartWa])[x + im->xStartWa] = value; \
    }
FREIA_DEFINE_UNCHECKED_(freia_common_get_uint8_t, freia_common_set_uint8_t, uint8_t)
FREIA_DEFINE_UNCHECKED_(freia_common_get_int16_t, freia_common_set_int16_t, int16_t)

FREIA_INLINE_ int32_t freia_common_get(const freia_data2d *im, uint32_t x, uint32_t y)
{
    if (im->bpp == 8)
        return freia_common_get_uint8_t(im, x, y);
    return freia_common_get_int16_t(im, x, y);
}

FREIA_INLINE_ void freia_common_set(freia_data2d *im, uint32_t x, uint32_t y, int32_t value)
{
    if (im->bpp == 8)
        freia_common_set_uint8_t(im, x, y, (uint8_t)value);
    else
        freia_common_set_int16_t(im, x, y, (int16_t)value);
}

/* Mirrors a coordinate into 0 .. size - 1: -1 gives 0, and size gives size - 1. */
FREIA_INLINE_ int32_t freia_common_protect_coord(int32_t coord, uint32_t size)
{
    uint32_t distance = (uint32_t)(coord < 0 ? -(coord + 1) : coord);
    if (distance < size)
        return (int32_t)distance;
    if (size == 0)
        return 0;
    return (int32_t)(distance / size % 2 ? size - 1 - distance % size : distance % size);
}

/* freia_common_{getb,setb}[_uint8_t,_int16_t]: outside the area, give `border` or do nothing.
 * freia_common_{getu,setu}[_uint8_t,_int16_t]: mirror the coordinates into the area. */
#define FREIA_DEFINE_CHECKED_(getb, setb, getu, setu, get, set, T) \
    FREIA_INLINE_ T getb(const freia_data2d *im, int32_t x, int32_t y, T border) \
    { \
        if (x < 0 || y < 0 || (uint32_t)x >= im->widthWa || (uint32_t)y >= im->heightWa) \
            return border; \
        return get(im, (uint32_t)x, (uint32_t)y); \
    } \
    FREIA_INLINE_ void setb(freia_data2d *im, int32_t x, int32_t y, T value) \
    { \
        if (x >= 0 && y >= 0 && (uint32_t)x < im->widthWa && (uint32_t)y < im->heightWa) \
            set(im, (uint32_t)x, (uint32_t)y, value); \
    } \
    FREIA_INLINE_ T getu(const freia_data2d *im, int32_t x, int32_t y) \
    { \
        return get(im, (uint32_t)freia_common_protect_coord(x, im->widthWa), \
            (uint32_t)freia_common_protect_coord(y, im->heightWa)); \
    } \
    FREIA_INLINE_ void setu(freia_data2d *im, int32_t x, int32_t y, T value) \
    { \
        set(im, (uint32_t)freia_common_protect_coord(x, im->widthWa), \
            (uint32_t)freia_common_protect_coord(y, im->heightWa), value); \
    }
FREIA_DEFINE_CHECKED_(freia_common_getb, freia_common_setb, freia_common_getu, freia_common_setu,
    freia_common_get, freia_common_set, int32_t)
FREIA_DEFINE_CHECKED_(freia_common_getb_uint8_t, freia_common_setb_uint8_t,
    freia_common_getu_uint8_t, freia_common_setu_uint8_t, freia_common_get_uint8_t,
    freia_common_set_uint8_t, uint8_t)
FREIA_DEFINE_CHECKED_(freia_common_getb_int16_t, freia_common_setb_int16_t,
    freia_common_getu_int16_t, freia_common_setu_int16_t, freia_common_get_int16_t,
    freia_common_set_int16_t, int16_t)

#undef FREIA_DEFINE_CHECK_
#undef FREIA_DEFINE_UNCHECKED_
#undef FREIA_DEFINE_CHECKED_
#undef FREIA_INLINE_

#endif
