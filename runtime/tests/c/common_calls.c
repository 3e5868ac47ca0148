/* The calls that are not image operations. Valid as C89 and as C++. */
#include <assert.h>
#include <stdlib.h>

#include <freiaCommon.h>

#define END ((freia_data2d *)NULL)

static void start_first(int argc, char **argv) { printf("first starts %d\n", argc + !argv); }
static void stop_first(void) { puts("first stops"); }
static void stop_second(void) { puts("second stops"); }

static void areas_and_links(freia_data2d *owner, freia_data2d *link)
{
    uint32_t x, y, width, height;

    assert(freia_common_set_wa(link, 1, 1, 3, 2) == FREIA_OK);
    assert(freia_common_set_wa(link, 2, 0, 3, 1) == FREIA_SIZE_ERROR);
    assert(freia_common_set_wa(link, UINT32_MAX, 0, 2, 1) == FREIA_SIZE_ERROR);
    assert(freia_common_get_wa(link, &x, &y, &width, &height) == FREIA_OK);
    assert(x == 1 && y == 1 && width == 3 && height == 2);
    assert(freia_common_check_image_size_compat(owner, link, END));
    assert(freia_common_check_image_bpp_compat(owner, link, owner, END));
    assert(!freia_common_check_image_window_compat(owner, owner, link, END));
    assert(!freia_common_check_image_window_compat(END, END));
}

static void pixels(freia_data2d *owner, freia_data2d *link)
{
    const int16_t wide[6] = {1, 2, 3, -4, 5, 262};
    uint8_t narrow[6];
    int16_t same[6];

    assert(freia_common_import(link, wide) == FREIA_OK);
    assert(freia_common_get(owner, 0, 0) == 0 && freia_common_get_int16_t(owner, 1, 2) == -4);
    assert(freia_common_export_uint8_t(narrow, link) == FREIA_OK);
    assert(narrow[3] == 252 && narrow[5] == 6);
    assert(freia_common_export(same, link) == FREIA_OK && same[5] == 262);
    assert(freia_common_export(NULL, link) == FREIA_NULL_PARAM);

    assert(freia_common_getb(link, -1, 0, 99) == 99 && freia_common_getb(link, 2, 0, 99) == 3);
    assert(freia_common_getu(link, -1, 2) == -4 && freia_common_getu(link, 7, 0) == 2);
    assert(freia_common_protect_coord(INT32_MIN, 1) == 0);
    freia_common_setb(link, -1, 0, 99);
    freia_common_setu_int16_t(link, 3, -1, 8);
}

static void memory(void)
{
    freia_data2d *image = freia_common_create_data(8, 2, 1);

    assert(!freia_common_create_data(12, 1, 1) && !freia_common_create_data(8, 0, 1));
    assert(!freia_common_create_data(16, UINT32_MAX, UINT32_MAX));
    assert(!freia_common_create_data_link(NULL));
    assert(freia_common_destruct_data(NULL) == FREIA_NULL_PARAM);

    free(image->raw);
    image->row[0] = image->raw = malloc(2);
    assert(freia_aipo_set_constant(image, 257) == FREIA_OK);
    assert(freia_common_get_uint8_t(image, 1, 0) == 1);
    assert(freia_common_destruct_buffer(image) == FREIA_OK);
    assert(freia_aipo_set_constant(image, 0) == FREIA_NULL_PARAM);
    free(image);
}

int main(int argc, char **argv)
{
    freia_data2d *owner = freia_common_create_data(16, 4, 3);
    freia_data2d *link = freia_common_create_data_link(owner);

    freia_register_init_shutdown("first", start_first, stop_first);
    freia_register_init_shutdown("second", NULL, stop_second);
    freia_initialize(argc, argv);
    areas_and_links(owner, link);
    pixels(owner, link);
    memory();
    freia_common_reset_wa(link);
    freia_common_print_data(link);
    FREIA_INFO("%s\n", "done");
    freia_shutdown();
    return freia_common_destruct_data_link(link) | freia_common_destruct_data(owner);
}
