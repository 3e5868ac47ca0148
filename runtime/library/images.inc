/* The calls of `freiaCommonData.h` that need neither a heap nor a kernel. */

#include "library.h"

lib_hooks *freia_lib_hooks;

/* A hook may register another, which then runs too. */
LIB_BODY(void, freia_initialize)(int argc, char **argv)
{
    lib_note_use();
    for (const lib_hooks *done = NULL, *next; (next = rt_load(&freia_lib_hooks)) != done; done = next) {
        while (next->earlier != done)
            next = next->earlier;
        if (next->init)
            next->init(argc, argv);
    }
}

LIB_BODY(void, freia_shutdown)(void)
{
    lib_note_use();
    for (const lib_hooks *next = rt_load(&freia_lib_hooks); next; next = next->earlier)
        if (next->shutdown)
            next->shutdown();
}

/* It leaves out `mppa_ptr`, for which a struct from the original headers has no room. */
LIB_BODY(freia_status, freia_common_init_data_link)(freia_data2d *link, freia_data2d *owner)
{
    lib_note_use();
    LIB_REQUIRE(link && owner);
    __builtin_memmove(link, owner, offsetof(freia_data2d, clId) + sizeof owner->clId);
    return FREIA_OK;
}

LIB_BODY(freia_status, freia_common_init_data)(freia_data2d *image, freia_ptr pixels, freia_ptr *rows, uint32_t bpp,
    uint32_t width, uint32_t height)
{
    freia_data2d whole = {pixels, rows, bpp, width, height, 0, 0, width, height, width, 0, NULL};
    lib_note_use();
    LIB_REQUIRE(image && pixels && rows);
    if ((bpp != 8 && bpp != 16) || !width || !height)
        return FREIA_INVALID_PARAM;
    for (size_t y = 0; y < height; y++)
        rows[y] = (char *)pixels + y * width * (bpp / 8);
    return __freia_common_init_data_link(image, &whole);
}

LIB_BODY(freia_status, freia_common_set_wa)(freia_data2d *image, uint32_t x, uint32_t y, uint32_t width, uint32_t height)
{
    lib_note_use();
    LIB_REQUIRE(image);
    if (!width || !height || (uint64_t)x + width > image->width || (uint64_t)y + height > image->height)
        return FREIA_SIZE_ERROR;
    image->xStartWa = x, image->yStartWa = y, image->widthWa = width, image->heightWa = height;
    return FREIA_OK;
}

LIB_BODY(freia_status, freia_common_reset_wa)(freia_data2d *image)
{
    LIB_REQUIRE(image);
    return __freia_common_set_wa(image, 0, 0, image->width, image->height);
}

LIB_BODY(freia_status, freia_common_get_wa)(const freia_data2d *image, uint32_t *x, uint32_t *y, uint32_t *width, uint32_t *height)
{
    lib_note_use();
    LIB_REQUIRE(image && x && y && width && height);
    *x = image->xStartWa, *y = image->yStartWa, *width = image->widthWa, *height = image->heightWa;
    return FREIA_OK;
}

LIB_BODY(bool, freia_common_check_image_not_null)(const freia_data2d *image)
{
    return image;
}

LIB_BODY(bool, freia_common_check_value_compat)(int a, int b)
{
    return a == b;
}
